//! Finds the secrets of a root, so that no output prints them.
//!
//! Terraform's own sensitive mark only moves forward from a declaration. It misses a plain variable that feeds a
//! password, and it says nothing about source text. So `sinks` and `evident` find where secrets are used, and `flow`
//! follows references back from there. The evaluator then marks the values at the origins with
//! [`Marks::SECRET`](foreplan_value::Marks::SECRET), and carries that mark forward like any other.

mod evident;
mod flow;
mod redefinitions;
mod references;
mod sinks;
mod standalone;
mod template;
mod text;

use std::hash::BuildHasher;

use foreplan_schemas::conventions::is_public_name;
use foreplan_syntax::Name;
use foreplan_value::{Kind, Site, Value};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::Root;
pub use evident::mark_evident_secrets;
pub use text::SecretText;

/// A shorter string is too likely to occur in another one by chance.
const MIN_SEARCHED_LENGTH: usize = 4;

/// Where the secrets of one root are.
#[derive(Debug, Default)]
pub struct Secrets {
    /// For an expression, a variable or a Terragrunt local, the paths to the secret parts of its value.
    parts: FxHashMap<Site, FxHashSet<SecretPath>>,
    /// The secret strings of a Terragrunt unit. Terragrunt is evaluated first, so its values carry no marks.
    unit_strings: Vec<Name>,
    pub text: SecretText,
}

/// One step into a value.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
enum Selector {
    /// An attribute or a key. In a list, it applies to each element.
    Key(Name),
    AnyMember,
    /// Any key that is not a public name, also in each element of a list. It selects nothing in a string.
    NonPublicKey,
}

impl Selector {
    fn selects(&self, key: &str) -> bool {
        match self {
            Selector::Key(wanted) => wanted == key,
            Selector::AnyMember => true,
            Selector::NonPublicKey => !is_public_name(key),
        }
    }
}

/// An empty path selects the whole value.
type SecretPath = Vec<Selector>;

impl Secrets {
    pub(crate) fn of(root: &Root) -> Secrets {
        let mut flow = flow::Flow::new(root);
        sinks::add_all(&mut flow);
        let mut secrets = flow.finish();
        secrets.unit_strings = secrets.strings_in_unit(root);
        secrets
    }

    /// Differs between two loads of a root if they mark different values.
    pub(crate) fn fingerprint(&self) -> u64 {
        let paths =
            self.parts.iter().flat_map(|(site, paths)| paths.iter().map(Some).chain([None]).map(move |it| (site, it)));
        let parts = paths.map(foreplan_value::fingerprint);
        parts.fold(FxBuildHasher.hash_one(&self.unit_strings), u64::wrapping_add)
    }

    /// Whether the value of the expression at `site` is used as a secret, in whole or in part.
    pub fn has_secret_part(&self, site: Site) -> bool {
        self.parts.contains_key(&site)
    }

    /// Marks the secret parts of the value of the expression at `site`.
    pub(crate) fn mark(&self, site: Site, value: Value) -> Value {
        let is_known = matches!(value.kind, Kind::String(_) | Kind::Number(_) | Kind::Sequence(_) | Kind::Mapping(_));
        match if is_known { self.parts.get(&site) } else { None } {
            Some(paths) => paths.iter().fold(value, |value, path| mark_at(&value, path)),
            None => value,
        }
    }

    /// Marks the secret parts of a variable or a Terragrunt local. `is_external` is true if the value may come from
    /// the environment or from Terragrunt, where no expression has marked it.
    pub fn mark_variable(&self, site: Site, is_external: bool, value: Value) -> Value {
        if !is_external && !self.parts.contains_key(&site) {
            return value;
        }
        let value = mark_evident_secrets(&self.mark(site, value));
        if self.unit_strings.is_empty() { value } else { self.mark_unit_strings(&value) }
    }

    fn mark_unit_strings(&self, value: &Value) -> Value {
        match value.as_str() {
            Some(text) if self.unit_strings.iter().any(|it| text.contains(it.as_str())) => value.marked_secret(),
            _ => value.map_members(|_, member| self.mark_unit_strings(member)),
        }
    }

    fn strings_in_unit(&self, root: &Root) -> Vec<Name> {
        let Some(unit) = &root.unit else { return Vec::new() };
        let variables = &root.tree.module.variables;
        let inputs = unit.inputs.iter().flat_map(|(name, input)| {
            let sites = variables.get(name).map(|variable| variable.block().site()).into_iter().chain([input.site]);
            sites.map(|site| (site, &input.value))
        });
        let all = inputs.chain(unit.values.iter().map(|(site, value)| (*site, value)));
        let mut pending: Vec<Value> = all
            .filter(|(site, _)| self.parts.contains_key(site))
            .map(|(site, it)| self.mark(site, it.clone()))
            .collect();
        let mut strings = Vec::new();
        while let Some(value) = pending.pop() {
            strings.extend(value.as_str().filter(|it| value.is_hidden() && it.len() >= MIN_SEARCHED_LENGTH).cloned());
            pending.extend(value.iterate().into_iter().flatten().map(|(_, member)| member));
        }
        strings.sort();
        strings.dedup();
        strings
    }
}

/// Marks all strings and numbers at a path.
fn mark_at(value: &Value, path: &[Selector]) -> Value {
    if path.is_empty() && value.as_mapping().is_none() && value.as_sequence().is_none() {
        return value.marked_secret();
    }
    value.map_members(|key, member| match (path.split_first(), key) {
        (None, _) | (Some((Selector::Key(_) | Selector::NonPublicKey, _)), None) => mark_at(member, path),
        (Some((selector, _)), Some(key)) if !selector.selects(key) => member.clone(),
        (Some((_, rest)), _) => mark_at(member, rest),
    })
}
