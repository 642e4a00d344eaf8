//! The tests that a condition can make on one argument.

use serde::Deserialize;
use smol_str::SmolStr;

#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub enum Matcher {
    Equals(Literal),
    AnyOf(Vec<Matcher>),
    Operator(Box<Operator>),
}

/// It is written as a table with one key, as in `{ at_most = 5 }`.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Operator {
    /// An empty string, an empty collection, zero and `false` are neither set nor unset, because providers differ.
    Set(bool),
    /// It is written, but is `""`, a collection without elements, or a block whose arguments are all unset or empty.
    Empty(bool),
    Not(Matcher),
    All(Vec<Matcher>),
    StartsWith(SmolStr),
    EndsWith(SmolStr),
    /// It can also be true for a string that is only partly known.
    Contains(SmolStr),
    /// The value is one of these attributes, each written as `TYPE.ATTRIBUTE`, of a resource or a data source.
    From(Vec<SmolStr>),
    /// A regular expression.
    Matches(String),
    AtLeast(Limit),
    AtMost(Limit),
    /// The value is also at one of these paths.
    Among(Vec<SmolStr>),
    /// Whether no other value at the same path is equal.
    Unique(bool),
    /// A test on the number of blocks or elements.
    Count(Matcher),
}

#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub enum Limit {
    Number(f64),
    /// The path of another argument.
    Argument(SmolStr),
}

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(untagged)]
pub enum Literal {
    Bool(bool),
    Number(f64),
    String(SmolStr),
}

impl Literal {
    /// Compares as Terraform converts. None for strings that differ only in case, which some providers ignore.
    pub(super) fn equals(&self, other: &Literal) -> Option<bool> {
        let (left, right) = (self.to_string(), other.to_string());
        (left == right || !left.eq_ignore_ascii_case(&right)).then_some(left == right)
    }

    pub(super) fn as_number(&self) -> Option<f64> {
        self.to_string().parse().ok()
    }

    pub(super) fn is_zero(&self) -> bool {
        matches!(self, Self::Bool(false) | Self::Number(0.0)) || *self == Self::String(SmolStr::default())
    }
}

impl std::fmt::Display for Literal {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(formatter),
            Self::Number(number) => number.fmt(formatter),
            Self::String(text) => text.fmt(formatter),
        }
    }
}

impl Matcher {
    /// This matcher and all those inside it.
    fn parts(&self) -> Vec<&Matcher> {
        let inner = match self {
            Self::Equals(_) => &[],
            Self::AnyOf(inner) => &inner[..],
            Self::Operator(operator) => match &**operator {
                Operator::All(inner) => &inner[..],
                Operator::Not(inner) => std::slice::from_ref(inner),
                _ => &[],
            },
        };
        [self].into_iter().chain(inner.iter().flat_map(Self::parts)).collect()
    }

    fn operators(&self) -> impl Iterator<Item = &Operator> {
        self.parts().into_iter().filter_map(|part| if let Self::Operator(it) = part { Some(&**it) } else { None })
    }

    /// Whether it is just `{ set = wanted }`.
    pub fn is_set(&self, wanted: bool) -> bool {
        matches!(self, Self::Operator(operator) if matches!(**operator, Operator::Set(set) if set == wanted))
    }

    /// The values that it names.
    pub fn literals(&self) -> impl Iterator<Item = &Literal> {
        self.parts().into_iter().filter_map(|part| if let Self::Equals(literal) = part { Some(literal) } else { None })
    }

    /// The paths of the other arguments that it reads.
    pub fn compared_paths(&self) -> impl Iterator<Item = &SmolStr> {
        self.operators().flat_map(|operator| match operator {
            Operator::Among(paths) => &paths[..],
            Operator::AtLeast(Limit::Argument(path)) | Operator::AtMost(Limit::Argument(path)) => {
                std::slice::from_ref(path)
            }
            _ => &[],
        })
    }

    /// Whether it tests a collection itself, and not each of its elements.
    pub(super) fn tests_whole(&self) -> bool {
        self.operators().any(|operator| matches!(operator, Operator::Set(_) | Operator::Empty(_) | Operator::Count(_)))
    }
}
