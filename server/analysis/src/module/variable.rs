//! Evaluates a `variable` block. It cannot refer to other objects, so it is evaluated once for all callers.

use foreplan_syntax::{Attribute, Expr, ExprKind};

use crate::At;
use foreplan_value::{Constraint, Dialect, Error, FileId, Scope, Type, Value};

use super::{Constants, Declaration, Module};

#[derive(Debug)]
pub(crate) struct Variable {
    pub constraint: Option<Constraint>,
    /// Already converted to the type.
    pub default: Option<Value>,
    pub is_nullable: bool,
}

/// Why a variable rejects a value.
pub enum InputProblem {
    /// The variable is not nullable and has no default.
    Null,
    Type(Error),
}

impl Module {
    /// Why a variable rejects the value of an expression. The references in the expression may have any value.
    pub fn input_problem(&self, name: &str, input: At<Expr>) -> Option<InputProblem> {
        let (variable, nothing) = (self.variable(self.variables.get_index_of(name)?)?, Constants::default());
        let value = nothing.value_of(input);
        if value.is_null() {
            return (!variable.is_nullable && variable.default.is_none()).then_some(InputProblem::Null);
        }
        variable.try_converting(&value, nothing.dialect()).err().map(InputProblem::Type)
    }

    /// Any type, if it has none or is not declared.
    pub fn variable_type(&self, name: &str) -> Type {
        self.variables.get_index_of(name).and_then(|index| self.variable(index)).map_or(Type::Dynamic, Variable::ty)
    }

    /// None if the variable is not declared, or if its type is not valid.
    pub fn variable_constraint(&self, name: &str) -> Option<Constraint> {
        self.variable(self.variables.get_index_of(name)?)?.constraint.clone().or_else(|| parse_constraint("any"))
    }

    /// Whether a caller must set a variable.
    pub fn requires(&self, name: &str) -> bool {
        self.variables.get(name).is_some_and(|variable| variable.attribute("default").is_none())
    }

    /// Why a variable's type is not valid, or else its default, with the attribute at fault.
    pub fn variable_error(&self, index: usize) -> Option<(At<'_, Attribute>, Error)> {
        let declaration = &self.variables[index];
        let Some(variable) = self.variable(index) else {
            return declaration.attribute("type").zip(declaration.constraint()?.err());
        };
        let default =
            declaration.attribute("default").filter(|_| variable.default.as_ref().is_some_and(Value::holds_unseen))?;
        let nothing = Constants::default();
        let value = foreplan_value::evaluate(&default.value, default.source.id, &nothing, &[]);
        Some((default, value.and_then(|value| variable.try_converting(&value, nothing.dialect())).err()?))
    }

    /// None if its type is not valid.
    pub(crate) fn variable(&self, index: usize) -> Option<&Variable> {
        self.evaluated_variables[index].get_or_init(|| Variable::of(&self.variables[index])).as_ref()
    }
}

/// Reads a type that is not part of a file.
pub fn parse_constraint(text: &str) -> Option<Constraint> {
    Constraint::from_expr(&foreplan_syntax::parse_expression(text).ok()?, FileId(0), &Constants::default()).ok()
}

impl Declaration {
    /// The `type` of a variable or an output.
    pub(crate) fn constraint(&self) -> Option<Result<Constraint, Error>> {
        self.attribute("type").map(|ty| Constraint::from_expr(&ty.value, ty.source.id, &Constants::default()))
    }
}

impl Variable {
    fn of(declaration: &Declaration) -> Option<Variable> {
        let is_nullable =
            !declaration.attribute("nullable").is_some_and(|it| matches!(it.value.kind, ExprKind::Bool(false)));
        let variable = Variable { constraint: declaration.constraint().transpose().ok()?, default: None, is_nullable };
        let nothing = Constants::default();
        let default = declaration
            .attribute("default")
            .map(|it| variable.converted(&nothing.value_of(it.expr()), nothing.dialect()));
        Some(Variable { default, ..variable })
    }

    pub fn ty(&self) -> Type {
        self.constraint.as_ref().map_or(Type::Dynamic, Constraint::ty)
    }

    pub fn optional_defaults(&self) -> Vec<Value> {
        self.constraint.iter().flat_map(Constraint::defaults).collect()
    }

    pub fn converted(&self, value: &Value, dialect: Dialect) -> Value {
        self.try_converting(value, dialect).unwrap_or_else(|_| Value::unseen())
    }

    pub fn try_converting(&self, value: &Value, dialect: Dialect) -> Result<Value, Error> {
        self.constraint.as_ref().map_or_else(|| Ok(value.clone()), |constraint| constraint.apply(value, dialect))
    }
}
