//! The types of the language.

use std::fmt;
use std::sync::Arc;

use foreplan_syntax::Name;

use crate::limits;

#[derive(Debug, Clone, Eq, Hash)]
#[expect(clippy::derived_hash_with_manual_eq, reason = "equality only adds a short cut")]
pub enum Type {
    /// Any type. On an opaque value: a type that cannot be determined from the configuration.
    Dynamic,
    Bool,
    Number,
    String,
    List(Arc<Type>),
    Set(Arc<Type>),
    Map(Arc<Type>),
    Tuple(Arc<[Type]>),
    /// Sorted by name.
    Object(Arc<[(Name, Type)]>),
}

impl PartialEq for Type {
    fn eq(&self, other: &Type) -> bool {
        match (self, other) {
            _ if self.is_shared_with(other) => true,
            (Type::List(left), Type::List(right))
            | (Type::Set(left), Type::Set(right))
            | (Type::Map(left), Type::Map(right)) => left == right,
            (Type::Tuple(left), Type::Tuple(right)) => left == right,
            (Type::Object(left), Type::Object(right)) => left == right,
            _ => false,
        }
    }
}

impl Type {
    /// A quick test for equality. The types of a module's variables are large, and are passed on unchanged.
    pub(crate) fn is_shared_with(&self, other: &Type) -> bool {
        match (self, other) {
            (Type::List(left), Type::List(right))
            | (Type::Set(left), Type::Set(right))
            | (Type::Map(left), Type::Map(right)) => Arc::ptr_eq(left, right),
            (Type::Tuple(left), Type::Tuple(right)) => Arc::ptr_eq(left, right),
            (Type::Object(left), Type::Object(right)) => Arc::ptr_eq(left, right),
            _ => std::mem::discriminant(self) == std::mem::discriminant(other),
        }
    }

    pub fn list(element: Type) -> Type {
        Type::List(Arc::new(element))
    }

    pub fn set(element: Type) -> Type {
        Type::Set(Arc::new(element))
    }

    pub fn map(element: Type) -> Type {
        Type::Map(Arc::new(element))
    }

    /// The attributes may come in any order, and the last of a name wins.
    pub fn object(attributes: Vec<(Name, Type)>) -> Type {
        Type::Object(sorted_by_name(attributes).into())
    }

    /// The element type of a list, set or map.
    pub fn element(&self) -> Option<&Type> {
        match self {
            Type::List(element) | Type::Set(element) | Type::Map(element) => Some(element),
            _ => None,
        }
    }

    pub fn attribute(&self, name: &str) -> Option<&Type> {
        match self {
            Type::Object(attributes) => find_by_name(attributes, name),
            _ => None,
        }
    }

    pub(crate) fn is_dynamic(&self) -> bool {
        matches!(self, Type::Dynamic)
    }

    pub(crate) fn is_primitive(&self) -> bool {
        matches!(self, Type::Bool | Type::Number | Type::String)
    }

    pub fn is_sequence(&self) -> bool {
        matches!(self, Type::List(_) | Type::Set(_) | Type::Tuple(_))
    }

    pub(crate) fn is_mapping(&self) -> bool {
        matches!(self, Type::Map(_) | Type::Object(_))
    }

    /// The types one level down.
    pub(crate) fn parts(&self) -> impl Iterator<Item = &Type> {
        let (items, attributes): (&[Type], &[(Name, Type)]) = match self {
            Type::Tuple(items) => (items, &[]),
            Type::Object(attributes) => (&[], attributes),
            _ => (&[], &[]),
        };
        self.element().into_iter().chain(items).chain(attributes.iter().map(|(_, ty)| ty))
    }

    /// Several times quicker than going through [`Type::parts`].
    fn all_parts(&self, mut test: impl FnMut(&Type) -> bool) -> bool {
        match self {
            Type::Tuple(items) => items.iter().all(test),
            Type::Object(attributes) => attributes.iter().all(|(_, ty)| test(ty)),
            _ => self.element().is_none_or(test),
        }
    }

    /// The length that the type alone fixes.
    pub(crate) fn length(&self) -> Option<usize> {
        match self {
            Type::Tuple(items) => Some(items.len()),
            Type::Object(attributes) => Some(attributes.len()),
            _ => None,
        }
    }

    pub(crate) fn has_dynamic(&self) -> bool {
        self.is_dynamic() || !self.all_parts(|part| !part.has_dynamic())
    }

    /// Whether it is `pattern`, in which `Dynamic` stands for anything.
    pub(crate) fn conforms_to(&self, pattern: &Type) -> bool {
        pattern.is_dynamic()
            || self.has_layout_of(pattern) && self.parts().zip(pattern.parts()).all(|(part, to)| part.conforms_to(to))
    }

    /// Whether the two are alike at the top level: in kind, length and attribute names.
    pub(crate) fn has_layout_of(&self, other: &Type) -> bool {
        match (self, other) {
            (Type::Object(left), Type::Object(right)) => left.iter().map(|it| &it.0).eq(right.iter().map(|it| &it.0)),
            _ => std::mem::discriminant(self) == std::mem::discriminant(other) && self.length() == other.length(),
        }
    }

    /// The same layout around other parts.
    pub(crate) fn with_parts(&self, mut parts: impl Iterator<Item = Type>) -> Type {
        match self {
            Type::List(_) => Type::list(parts.next().unwrap_or(Type::Dynamic)),
            Type::Set(_) => Type::set(parts.next().unwrap_or(Type::Dynamic)),
            Type::Map(_) => Type::map(parts.next().unwrap_or(Type::Dynamic)),
            Type::Tuple(_) => Type::Tuple(parts.collect()),
            Type::Object(attributes) => Type::Object(attributes.iter().map(|it| it.0.clone()).zip(parts).collect()),
            _ => self.clone(),
        }
    }

    /// The number of nodes, or None past the limits.
    pub(crate) fn size(&self) -> Option<usize> {
        fn count(ty: &Type, depth: usize, nodes: &mut usize) -> bool {
            *nodes += 1;
            *nodes <= limits::VALUE_NODES
                && depth <= limits::VALUE_DEPTH
                && ty.all_parts(|part| count(part, depth + 1, nodes))
        }
        let mut nodes = 0;
        count(self, 0, &mut nodes).then_some(nodes)
    }

    /// The kind of type, for messages. It omits attribute names, which can come from sensitive values.
    pub fn noun(&self) -> &'static str {
        match self {
            Type::Dynamic => "a value of any type",
            Type::Bool => "a bool",
            Type::Number => "a number",
            Type::String => "a string",
            Type::List(_) => "a list",
            Type::Set(_) => "a set",
            Type::Map(_) => "a map",
            Type::Tuple(_) => "a tuple",
            Type::Object(_) => "an object",
        }
    }
}

pub(crate) fn find_by_name<'a, T>(entries: &'a [(Name, T)], name: &str) -> Option<&'a T> {
    // Most keys differ in their first letter, which is quicker to compare than the whole.
    let order = |key: &str| key.as_bytes().first().cmp(&name.as_bytes().first()).then_with(|| key.cmp(name));
    entries.binary_search_by(|(key, _)| order(key)).ok().map(|index| &entries[index].1)
}

pub(crate) fn sorted_by_name<T>(mut entries: Vec<(Name, T)>) -> Vec<(Name, T)> {
    if !entries.is_sorted_by(|left, right| left.0 < right.0) {
        entries.reverse();
        entries.sort_by(|left, right| left.0.cmp(&right.0));
        entries.dedup_by(|later, first| later.0 == first.0);
    }
    entries
}

/// Formats the type as a type constraint.
impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Dynamic => formatter.write_str("any"),
            Type::Bool => formatter.write_str("bool"),
            Type::Number => formatter.write_str("number"),
            Type::String => formatter.write_str("string"),
            Type::List(element) => write!(formatter, "list({element})"),
            Type::Set(element) => write!(formatter, "set({element})"),
            Type::Map(element) => write!(formatter, "map({element})"),
            Type::Tuple(items) => {
                let items: Vec<String> = items.iter().map(Type::to_string).collect();
                write!(formatter, "tuple([{}])", items.join(", "))
            }
            Type::Object(attributes) if attributes.is_empty() => formatter.write_str("object({})"),
            Type::Object(attributes) => {
                let attributes: Vec<String> = attributes.iter().map(|(name, ty)| format!("{name} = {ty}")).collect();
                write!(formatter, "object({{ {} }})", attributes.join(", "))
            }
        }
    }
}
