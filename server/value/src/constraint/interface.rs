//! A type constraint as the callers of a module see it: without its defaults.

use std::borrow::Cow;
use std::fmt;

use super::Constraint;
use crate::Type;

impl Constraint {
    /// Whether every value that meets an earlier constraint can be converted to this one.
    pub fn accepts_all_of(&self, earlier: &Constraint) -> bool {
        let accepts = |own: usize, other: usize| self.part(own).accepts_all_of(&earlier.part(other));
        match (&self.ty, &earlier.ty) {
            (Type::Dynamic, _) | (Type::String, Type::Bool | Type::Number) => true,
            (Type::List(_) | Type::Set(_), Type::List(_) | Type::Set(_)) | (Type::Map(_), Type::Map(_)) => {
                accepts(0, 0)
            }
            (Type::List(_) | Type::Set(_), Type::Tuple(items)) => (0..items.len()).all(|index| accepts(0, index)),
            (Type::Map(_), Type::Object(attributes)) => (0..attributes.len()).all(|index| accepts(0, index)),
            (Type::Tuple(own), Type::Tuple(items)) => {
                own.len() == items.len() && (0..items.len()).all(|index| accepts(index, index))
            }
            (Type::Object(own), Type::Object(attributes)) => own.iter().enumerate().all(|(index, (name, _))| {
                let is_optional = self.part(index).is_optional();
                attributes.iter().position(|(other, _)| other == name).map_or(is_optional, |other| {
                    accepts(index, other) && (is_optional || !earlier.part(other).is_optional())
                })
            }),
            (own, other) => own == other,
        }
    }

    /// The constraint on an attribute or an element.
    fn part(&self, index: usize) -> Cow<'_, Constraint> {
        let ty = || match &self.ty {
            Type::Tuple(items) => items[index].clone(),
            Type::Object(attributes) => attributes[index].1.clone(),
            other => other.element().cloned().unwrap_or(Type::Dynamic),
        };
        let plain = || Cow::Owned(Constraint { ty: ty(), parts: Vec::new(), fallback: None });
        self.parts.get(index).map_or_else(plain, Cow::Borrowed)
    }
}

impl fmt::Display for Constraint {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts: Vec<String> = self.parts.iter().map(Constraint::to_string).collect();
        let text = match &self.ty {
            plain if parts.is_empty() => plain.to_string(),
            Type::Object(_) => {
                let attributes: Vec<String> =
                    self.attributes().map(|(name, part)| format!("{name} = {part}")).collect();
                format!("object({{ {} }})", attributes.join(", "))
            }
            Type::List(_) => format!("list({})", parts[0]),
            Type::Set(_) => format!("set({})", parts[0]),
            Type::Map(_) => format!("map({})", parts[0]),
            _ => format!("tuple([{}])", parts.join(", ")),
        };
        if self.is_optional() { write!(formatter, "optional({text})") } else { formatter.write_str(&text) }
    }
}
