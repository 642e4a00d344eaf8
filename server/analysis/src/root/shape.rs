//! A schema as the evaluator needs it, with its types and probed facts.

use std::sync::{Arc, OnceLock};

use foreplan_schemas as schemas;
use foreplan_schemas::{Facts, Nesting, Replaces};
use foreplan_syntax::Name;
use foreplan_value::Type;
use rustc_hash::FxHashMap;

/// Some schemas nest blocks a hundred thousand times over. Deeper than this their type is left open.
const TYPED_DEPTH: usize = 4;

/// The arguments, attributes and blocks that a body has.
#[derive(Debug, Default)]
pub struct Shape {
    /// Sorted by name.
    pub fields: Vec<Field>,
    by_name: FxHashMap<Name, usize>,
}

/// An argument, an attribute or a nested block of a [`Shape`].
#[derive(Debug)]
pub struct Field {
    pub name: Name,
    pub kind: FieldKind,
    pub facts: Facts,
    with_facts: bool,
    ty: OnceLock<Type>,
    inner: OnceLock<Option<Shape>>,
}

#[derive(Debug, Clone, Copy)]
pub enum FieldKind {
    Attribute(&'static schemas::Attribute),
    Block(&'static schemas::NestedBlock),
    /// A field of an attribute that may be written as blocks.
    Member(&'static schemas::Type),
}

impl Shape {
    pub fn of(block: &'static schemas::Block, with_facts: bool) -> Shape {
        let attributes = block.attributes.iter().map(|it| (&it.name, FieldKind::Attribute(it), &it.facts));
        let blocks = block.blocks.iter().map(|it| (&it.name, FieldKind::Block(it), &it.facts));
        let fields =
            attributes.chain(blocks).map(|(name, kind, facts)| Field::new(name, kind, with_facts.then_some(facts)));
        Shape::with_fields(fields.collect())
    }

    fn with_fields(mut fields: Vec<Field>) -> Shape {
        fields.sort_by(|left, right| left.name.cmp(&right.name));
        Shape { by_name: fields.iter().map(|field| field.name.clone()).zip(0..).collect(), fields }
    }

    pub fn field(&self, name: &str) -> Option<&Field> {
        self.fields.get(self.position(name)?)
    }

    /// The index of a field in `fields`.
    pub(crate) fn position(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).copied()
    }

    /// The field at a path with dots.
    pub fn field_at(&self, path: &str) -> Option<&Field> {
        match path.split_once('.') {
            Some((first, rest)) => self.field(first)?.inner()?.field_at(rest),
            None => self.field(path),
        }
    }
}

impl Field {
    fn new(name: &Name, kind: FieldKind, facts: Option<&Facts>) -> Field {
        let (with_facts, facts) = (facts.is_some(), facts.cloned().unwrap_or_default());
        Field { name: name.clone(), kind, facts, with_facts, ty: OnceLock::new(), inner: OnceLock::new() }
    }

    pub fn ty(&self) -> &Type {
        self.ty.get_or_init(|| match self.kind {
            FieldKind::Attribute(schemas::Attribute { ty, .. }) | FieldKind::Member(ty) => value_type(ty),
            FieldKind::Block(block) => block_type(block, 0),
        })
    }

    /// The fields inside, if this can be written as blocks.
    pub fn inner(&self) -> Option<&Shape> {
        let members = |ty: &'static schemas::Type| {
            let (schemas::Type::List(element) | schemas::Type::Set(element)) = ty else { return None };
            let schemas::Type::Object(members) = &**element else { return None };
            let fields = members.iter().map(|(name, ty)| Field::new(name, FieldKind::Member(ty), None));
            Some(Shape::with_fields(fields.collect()))
        };
        let inner = self.inner.get_or_init(|| match self.kind {
            FieldKind::Block(nested) => Some(Shape::of(&nested.block, self.with_facts)),
            FieldKind::Attribute(schemas::Attribute { nested: Some(_), .. }) => None,
            FieldKind::Attribute(schemas::Attribute { ty, .. }) | FieldKind::Member(ty) => members(ty),
        });
        inner.as_ref()
    }

    pub fn attribute(&self) -> Option<&'static schemas::Attribute> {
        match self.kind {
            FieldKind::Attribute(attribute) => Some(attribute),
            _ => None,
        }
    }

    pub fn nesting(&self) -> Nesting {
        match self.kind {
            FieldKind::Block(block) => block.nesting,
            _ if matches!(self.ty(), Type::Set(_)) => Nesting::Set,
            _ => Nesting::List,
        }
    }

    pub fn is_block(&self) -> bool {
        matches!(self.kind, FieldKind::Block(_))
    }

    pub fn is_required(&self) -> bool {
        match self.kind {
            FieldKind::Attribute(attribute) => attribute.required,
            FieldKind::Block(block) => block.min_items > 0,
            FieldKind::Member(_) => false,
        }
    }

    pub fn is_deprecated(&self) -> bool {
        match self.kind {
            FieldKind::Attribute(attribute) => attribute.deprecated,
            FieldKind::Block(block) => block.deprecated,
            FieldKind::Member(_) => false,
        }
    }

    pub fn is_computed(&self) -> bool {
        self.attribute().is_some_and(|attribute| attribute.computed)
    }

    pub fn is_settable(&self) -> bool {
        self.attribute().is_none_or(|attribute| attribute.required || attribute.optional)
    }

    pub fn replaces_when_unknown(&self) -> bool {
        matches!(
            (self.facts.replaces_when_unknown, self.facts.replaces),
            (Replaces::Always, _) | (Replaces::NotProbed, Replaces::Always)
        )
    }
}

fn value_type(ty: &schemas::Type) -> Type {
    match ty {
        schemas::Type::Dynamic => Type::Dynamic,
        schemas::Type::Bool => Type::Bool,
        schemas::Type::Number => Type::Number,
        schemas::Type::String => Type::String,
        schemas::Type::List(element) => Type::List(Arc::new(value_type(element))),
        schemas::Type::Set(element) => Type::Set(Arc::new(value_type(element))),
        schemas::Type::Map(element) => Type::Map(Arc::new(value_type(element))),
        schemas::Type::Tuple(elements) => Type::Tuple(elements.iter().map(value_type).collect()),
        schemas::Type::Object(members) => {
            Type::Object(members.iter().map(|(name, ty)| (name.clone(), value_type(ty))).collect())
        }
    }
}

fn block_type(nested: &schemas::NestedBlock, depth: usize) -> Type {
    if depth == TYPED_DEPTH {
        return Type::Dynamic;
    }
    let attributes = nested.block.attributes.iter().map(|it| (it.name.clone(), value_type(&it.ty)));
    let mut members: Vec<_> =
        attributes.chain(nested.block.blocks.iter().map(|it| (it.name.clone(), block_type(it, depth + 1)))).collect();
    members.sort_by(|left, right| left.0.cmp(&right.0));
    let object = Type::Object(members.into());
    match nested.nesting {
        Nesting::Single | Nesting::Group => object,
        Nesting::List => Type::List(Arc::new(object)),
        Nesting::Set => Type::Set(Arc::new(object)),
        Nesting::Map => Type::Map(Arc::new(object)),
    }
}
