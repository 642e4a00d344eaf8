//! The ways in which the value of an argument is read.

#[derive(Debug, Clone, Copy)]
pub struct ValueRules {
    pub reading: Reading,
    pub json_strings: Strings,
    /// Whether the value is known to be evaluated in the scope of its module, so that its references must be declared.
    pub is_evaluated: bool,
    pub constancy: Constancy,
    pub is_bool: bool,
}

/// What the names in an expression mean.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    Value,
    /// References that are never evaluated, as in `depends_on`.
    Dependency,
    /// The `to` of an `import` block, which need not be declared yet.
    ImportTarget,
    /// An address in a `moved` or `removed` block, which may no longer be declared.
    History,
    Provider,
    /// A type, a keyword or the name of an argument.
    Keyword,
}

/// How a string is read in JSON syntax.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Strings {
    Literal,
    Template,
    /// Native syntax, as in `"list(string)"`.
    Expression,
}

/// Which engines are known to reject references and function calls in a value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Constancy {
    Neither,
    Terraform,
    Both,
}

pub(super) const EXPRESSION: ValueRules = ValueRules {
    reading: Reading::Value,
    json_strings: Strings::Template,
    is_evaluated: true,
    constancy: Constancy::Neither,
    is_bool: false,
};
pub(super) const UNEVALUATED: ValueRules = ValueRules { is_evaluated: false, ..EXPRESSION };
pub(super) const TEXT: ValueRules = ValueRules { json_strings: Strings::Literal, ..UNEVALUATED };
pub(super) const LITERAL: ValueRules = ValueRules { reading: Reading::Keyword, ..TEXT };
pub(super) const KEYWORD: ValueRules = names(Reading::Keyword);
pub(super) const DEPENDENCIES: ValueRules = names(Reading::Dependency).evaluated();

/// A value that is made of bare names.
pub(super) const fn names(reading: Reading) -> ValueRules {
    ValueRules { reading, json_strings: Strings::Expression, ..UNEVALUATED }
}

impl ValueRules {
    pub(super) const fn evaluated(self) -> Self {
        Self { is_evaluated: true, ..self }
    }

    pub(super) const fn constant(self) -> Self {
        Self { constancy: Constancy::Both, ..self }
    }

    pub(super) const fn constant_in_terraform(self) -> Self {
        Self { constancy: Constancy::Terraform, ..self }
    }

    pub(super) const fn bool(self) -> Self {
        Self { is_bool: true, ..self }
    }
}
