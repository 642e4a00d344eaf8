//! What a `variable` block says by itself. Terraform lets it refer to nothing, so it is evaluated once for all callers.

use std::path::Path;
use std::sync::Arc;

use foreplan_syntax::{ExprKind, Name};
use foreplan_value::{Constraint, Dialect, Error, FileError, FileId, Scope, Site, Trail, Type, Value, evaluate};

use super::{Declaration, Module};

#[derive(Debug)]
pub(crate) struct Variable {
    constraint: Option<Constraint>,
    /// Already converted to the type.
    pub default: Option<Value>,
    pub is_nullable: bool,
}

impl Module {
    /// None if its type is not valid.
    pub(crate) fn variable(&self, index: usize) -> Option<&Variable> {
        self.evaluated_variables[index].get_or_init(|| Variable::of(&self.variables[index])).as_ref()
    }
}

impl Variable {
    fn of(declaration: &Declaration) -> Option<Variable> {
        let constraint = declaration.attribute("type").map(|ty| Constraint::from_expr(&ty.value, ty.source.id, &Void));
        let is_nullable =
            !declaration.attribute("nullable").is_some_and(|it| matches!(it.value.kind, ExprKind::Bool(false)));
        let variable = Variable { constraint: constraint.transpose().ok()?, default: None, is_nullable };
        let default = declaration.attribute("default").map(|default| {
            let value = evaluate(&default.value, default.source.id, &Void, &[]).unwrap_or_else(|_| Value::unseen());
            variable.converted(&value, Void.dialect())
        });
        Some(Variable { default, ..variable })
    }

    pub fn ty(&self) -> Type {
        self.constraint.as_ref().map_or(Type::Dynamic, Constraint::ty)
    }

    pub fn converted(&self, value: &Value, dialect: Dialect) -> Value {
        match &self.constraint {
            Some(constraint) => constraint.apply(value, dialect).unwrap_or_else(|_| Value::unseen()),
            None => value.clone(),
        }
    }
}

/// A scope with nothing in it.
struct Void;

impl Scope for Void {
    fn resolve(&self, _: &Name, attributes: &[&Name], _: Site) -> Result<(Value, usize), Error> {
        Ok((Value::unseen(), attributes.len()))
    }

    /// The engines agree on literals.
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
