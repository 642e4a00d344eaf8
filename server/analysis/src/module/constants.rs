//! What can be evaluated before there is a plan: literals, and the variables and locals in a module's `source`.

use std::cell::{Cell, RefCell};
use std::path::Path;
use std::sync::Arc;

use foreplan_syntax::{Access, Expr, Name};
use foreplan_value::{Dialect, Error, FileError, FileId, Scope, Site, Trail, Value, evaluate};
use rustc_hash::FxHashMap;

use super::{At, BuiltIn, Declaration, Module, Referent, Table, Target};
use crate::Source;

use crate::Location;

/// How many locals may each need the next.
const MAX_DEPTH: usize = 64;

/// A scope in which all that needs a plan, or a file, is unseen. The default one holds nothing at all.
#[derive(Default)]
pub(crate) struct Constants<'a> {
    module: Option<(&'a Module, Name, Supplier<'a>)>,
    /// What is being evaluated stands as unseen, which ends a cycle.
    values: RefCell<FxHashMap<Target, Value>>,
    depth: Cell<usize>,
}

/// The value that the user gives a root variable.
#[derive(Debug, Clone)]
pub(crate) enum Given {
    /// From a flag or the environment: a string, or an expression if the variable's type is not primitive.
    Text(String),
    /// An attribute of a tfvars file.
    Attribute(Arc<Source>, usize),
    /// From a Terragrunt unit, which hands it over in the environment.
    Input(UnitInput),
    /// From a saved plan.
    Saved(Value),
    /// A variable file that cannot be read may set it.
    Unreadable,
}

/// One of the `inputs` of a Terragrunt unit.
#[derive(Debug, Clone)]
pub struct UnitInput {
    pub value: Value,
    /// Its key, or the word `inputs` if it is not written out there.
    pub key: Location,
    /// The expression that gives it.
    pub expression: Location,
    pub(crate) site: Site,
    /// It stands for any variable that the unit may or may not set.
    pub is_fallback: bool,
}

impl UnitInput {
    /// The expression that gives it. None if it has no key of its own in `inputs`.
    pub fn written(&self) -> Option<At<'_, Expr>> {
        let source = &self.expression.source;
        let (_, attribute) = source.attribute_around(self.site.node)?;
        Some(At { source, node: attribute.expression(self.site.node)? })
    }
}

/// Where a module's variables get their values, before their defaults.
#[derive(Clone, Copy)]
pub(crate) enum Supplier<'a> {
    Nobody,
    User(&'a Table<Name, Given>),
    Call(&'a Declaration, &'a Constants<'a>),
}

impl Module {
    /// Inputs that leave the value of every variable undetermined, whatever its default is.
    pub(crate) fn undetermined_inputs(&self) -> Table<Name, Given> {
        self.variables.keys().map(|name| (name.clone(), Given::Unreadable)).collect()
    }
}

impl<'a> Constants<'a> {
    /// `path` is the value of `path.module`.
    pub fn of(module: &'a Module, path: Name, supplier: Supplier<'a>) -> Self {
        Constants { module: Some((module, path, supplier)), ..Constants::default() }
    }

    pub fn value_of(&self, expr: At<Expr>) -> Value {
        evaluate(expr.node, expr.source.id, self, &[]).unwrap_or_else(|_| Value::unseen())
    }

    fn variable(&self, module: &Module, index: usize, supplier: Supplier) -> Option<Value> {
        let (name, variable) = (&module.variables.keys()[index], module.variable(index)?);
        let given = match supplier {
            Supplier::Nobody => None,
            Supplier::User(given) => given.get(name).map(|given| match given {
                Given::Text(text) => Value::string(text.as_str()),
                Given::Input(input) => input.value.clone(),
                Given::Saved(value) => value.clone(),
                Given::Unreadable => Value::unseen(),
                Given::Attribute(source, index) => {
                    self.value_of(At { source, node: &source.tree.body.attributes[*index].value })
                }
            }),
            Supplier::Call(call, caller) => {
                call.inputs().find(|it| it.name.text == *name).map(|it| caller.value_of(it.expr()))
            }
        };
        let given = given.filter(|value| variable.is_nullable || !value.is_null());
        given.map(|value| variable.converted(&value, self.dialect())).or_else(|| variable.default.clone())
    }
}

/// The value of a YAML document, within the evaluator's limits. None if it is not valid.
pub fn decode_yaml(text: &str) -> Option<Value> {
    let call = foreplan_syntax::parse_expression("yamldecode(text)").ok()?;
    let bindings = [(Name::new_static("text"), Value::string(text))];
    evaluate(&call, FileId(u32::MAX), &Constants::default(), &bindings).ok().filter(|value| !value.is_opaque())
}

impl Scope for Constants<'_> {
    fn resolve(&self, root: &Name, attributes: &[&Name], _: &[Access], _: Site) -> Result<(Value, usize), Error> {
        let unseen = (Value::unseen(), attributes.len());
        let Some((module, path, supplier)) = self.module.as_ref().filter(|_| self.depth.get() < MAX_DEPTH) else {
            return Ok(unseen);
        };
        let (referent, used) = Referent::of(root, attributes);
        match (&referent, attributes.first().map(|name| name.as_str())) {
            (Referent::BuiltIn(BuiltIn::Path), Some("module")) => return Ok((Value::string(path.clone()), 1)),
            (Referent::BuiltIn(BuiltIn::Path), Some("root")) => return Ok((Value::string("."), 1)),
            _ => {}
        }
        let Some(target) = module.target_of(&referent) else { return Ok(unseen) };
        if let Some(known) = self.values.borrow().get(&target) {
            return Ok((known.clone(), used));
        }
        self.values.borrow_mut().insert(target, Value::unseen());
        self.depth.update(|depth| depth + 1);
        let value = match target {
            Target::Variable(index) => self.variable(module, index, *supplier),
            Target::Local(index) => Some(self.value_of(module.locals[index].attribute().expr())),
            Target::Resource(_) | Target::Call(_) => None,
        };
        self.depth.update(|depth| depth - 1);
        let value = value.unwrap_or_else(Value::unseen);
        self.values.borrow_mut().insert(target, value.clone());
        Ok((value, used))
    }

    /// The engines agree on constants.
    fn dialect(&self) -> Dialect {
        Dialect::NEWEST_TERRAFORM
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
        FileId(u32::MAX)
    }

    fn now(&self) -> i64 {
        0
    }
}
