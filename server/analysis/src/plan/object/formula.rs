//! Evaluates the formulas that the provider data has for computed attributes.

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use foreplan_schemas::quirks::Computed;
use foreplan_syntax::{Access, Expr, Name};
use foreplan_value::{
    AtPlan, Characters, Dialect, Error, FileError, FileId, Gap, Marks, Scope, Site, Trail, Type, Value,
};
use rustc_hash::FxHashMap;

use crate::plan::Config;

/// Formulas are in no file. Their results get new trails, so nothing refers to this ID.
const NO_FILE: FileId = FileId(u32::MAX);

/// The attributes whose formula gives a known string or a text shape.
pub(super) fn attributes(
    computed: &'static Computed,
    config: &Config,
    settings: Option<&Config>,
    dialect: Dialect,
) -> Vec<(Name, Value)> {
    let written = config.arguments.iter().filter(|argument| !argument.value.is_null());
    let own = written.map(|argument| (argument.name.clone(), argument.value.without_marks(Marks::all())));
    // A setting that cannot be determined is as useless as one that comes from the environment.
    let setting = |name: &Name| {
        let text = settings.and_then(|settings| settings.argument(name)?.value.as_str());
        (name.clone(), Value::string(text.cloned().unwrap_or_default()))
    };
    let scope = FormulaScope {
        computed,
        own: Value::object(own.collect()),
        provider: Value::object(computed.provider_arguments.iter().map(setting).collect()),
        results: RefCell::default(),
        dialect,
    };
    let results = computed.attributes.keys().map(|name| (name.clone(), scope.attribute(name)));
    results.filter(|(_, value)| value.as_str().is_some() || value.text_shape().is_some()).collect()
}

fn parsed(formula: &'static str) -> Option<Rc<Expr>> {
    thread_local!(static PARSED: RefCell<FxHashMap<&'static str, Option<Rc<Expr>>>> = RefCell::default());
    let parse = || foreplan_syntax::parse_expression(formula).ok().map(Rc::new);
    PARSED.with_borrow_mut(|parsed| parsed.entry(formula).or_insert_with(parse).clone())
}

struct FormulaScope {
    computed: &'static Computed,
    own: Value,
    provider: Value,
    results: RefCell<FxHashMap<Name, Value>>,
    dialect: Dialect,
}

impl FormulaScope {
    /// A formula fails if an argument that it needs is missing or invalid. Other rules report that.
    fn attribute(&self, name: &Name) -> Value {
        if let Some(known) = self.results.borrow().get(name) {
            return known.clone();
        }
        let formula = self.computed.attributes.get(name).and_then(|formula| parsed(formula));
        let result = formula.and_then(|formula| foreplan_value::evaluate(&formula, NO_FILE, self, &[]).ok());
        let result = result.unwrap_or_else(Value::unseen);
        self.results.borrow_mut().insert(name.clone(), result.clone());
        result
    }
}

impl Scope for FormulaScope {
    fn resolve(&self, root: &Name, _: &[&Name], _: &[Access], _: Site) -> Result<(Value, usize), Error> {
        let value = match root.as_str() {
            "self" => self.own.clone(),
            "provider" => self.provider.clone(),
            _ => self.attribute(root),
        };
        Ok((value, 0))
    }

    fn has_functions(&self) -> bool {
        true
    }

    /// `text(characters, shortest, longest)` is the only function that is not built in.
    fn call(&self, name: &str, arguments: &[Value], _: Site) -> Result<Value, Error> {
        let ("text", [characters, shortest, longest]) = (name, arguments) else { return Ok(Value::unseen()) };
        let length = |bound: &Value| usize::try_from(bound.as_i64()?).ok();
        let gap = Gap {
            characters: characters.as_str().map_or(Characters::ANY, |ranges| Characters::from_ranges(ranges)),
            shortest: length(shortest).unwrap_or(0),
            longest: length(longest),
        };
        Ok(Value::opaque(Type::String, AtPlan::Known).with_text_shape(Some(gap.into())))
    }

    fn dialect(&self) -> Dialect {
        self.dialect
    }

    fn working_directory(&self) -> &Path {
        Path::new("")
    }

    fn read_file(&self, _: &Path, _: Site) -> (Result<Arc<[u8]>, FileError>, Trail) {
        (Err(FileError::Unseen), Trail::EMPTY)
    }

    fn list_files(&self, _: &Path, _: usize) -> Option<Vec<String>> {
        None
    }

    fn file_id(&self, _: &Path) -> FileId {
        NO_FILE
    }

    fn now(&self) -> i64 {
        0
    }
}
