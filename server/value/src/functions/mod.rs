//! The built-in functions.

mod assumptions;
mod choice;
mod conversion;
mod encodings;
mod files;
mod format;
mod invocation;
mod json;
mod lists;
mod maps;
mod network;
mod numbers;
mod patterns;
mod search;
mod sets;
mod signature;
mod strings;
mod text_shapes;
mod time;
mod verb;
mod yaml;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

pub(crate) use invocation::Invocation;
pub use json::escaped_for_html;
use signature::define;
pub use signature::{Parameter, Signature};

use crate::eval::EvalContext;
use crate::opaque::opaque_result;
use crate::{Site, Type, Value};

static FUNCTIONS: LazyLock<Vec<Signature>> = LazyLock::new(|| {
    let groups = [
        assumptions::functions,
        choice::functions,
        conversion::functions,
        encodings::functions,
        files::functions,
        format::functions,
        json::functions,
        lists::functions,
        maps::functions,
        network::functions,
        numbers::functions,
        patterns::functions,
        search::functions,
        sets::functions,
        strings::functions,
        time::functions,
        yaml::functions,
    ];
    let mut functions: Vec<Signature> = groups.iter().flat_map(|group| group()).collect();
    functions.sort_by_key(|function| function.name);
    functions
});

/// Every built-in function of either engine, in order of name.
pub fn functions() -> impl Iterator<Item = &'static Signature> {
    FUNCTIONS.iter()
}

pub(crate) fn find(name: &str) -> Option<&'static Signature> {
    static BY_NAME: LazyLock<FxHashMap<&str, &Signature>> =
        LazyLock::new(|| functions().map(|it| (it.name, it)).collect());
    BY_NAME.get(name).copied()
}

/// A call whose last arguments come from an opaque collection, as in `merge(list...)`.
pub(crate) fn with_opaque_expansion(
    name: &str,
    mut arguments: Vec<Value>,
    last: &Value,
    context: &EvalContext,
    site: Site,
) -> Value {
    let fallback = opaque_result(Type::Dynamic, arguments.iter().chain([last]), site);
    let (Some(function), Some(opaque)) =
        (find(name).filter(|_| matches!(name, "merge" | "concat" | "setunion")), last.as_opaque())
    else {
        return fallback;
    };
    // Which members exist, and in what order, cannot be determined, so each counts as either present or empty.
    let empty = if name == "merge" { Value::object(Vec::new()) } else { Value::tuple(Vec::new()) };
    let members = opaque.seen_members().into_iter().chain([opaque.other_member()]);
    arguments
        .extend(members.map(|member| crate::opaque::one_of(&[member, empty.clone()], site).limited_to(opaque.at_plan)));
    if !arguments.iter().any(Value::is_opaque) {
        return fallback;
    }
    Invocation { function, context, site }.run(arguments).map_or(fallback, |result| result.with(&last.trail))
}
