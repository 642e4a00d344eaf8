//! Values as a plan sees them, as far as they can be determined from the configuration.

use std::sync::Arc;

use foreplan_syntax::Name;
use unicode_normalization::UnicodeNormalization;

use crate::collection::{ContentFlags, Summary};
use crate::limits::Limit;
use crate::{Mapping, Marks, Number, Sequence, SequenceKind, TextShape, Trail, Type, Unknown, limits};

/// A Terraform value as far as it can be determined, with the trail of where it came from.
#[derive(Debug, Clone)]
pub struct Value {
    pub kind: Kind,
    /// On a collection this covers the whole, and members taken out of it inherit it.
    pub trail: Trail,
}

/// What a [`Value`] holds.
#[derive(Debug, Clone)]
pub enum Kind {
    Null(Type),
    Bool(bool),
    Number(Number),
    String(Name),
    /// A list, set or tuple of known shape.
    Sequence(Arc<Sequence>),
    /// A map or object with known keys.
    Mapping(Arc<Mapping>),
    /// Known only after apply, whatever the opaque values turn out to be.
    Unknown(Arc<Unknown>),
    /// It cannot be determined from the configuration.
    Opaque(Arc<Opaque>),
}

/// What the real plan knows about a value that cannot be determined from the configuration.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum AtPlan {
    /// The plan knows it.
    Known,
    /// The plan may or may not know it.
    Unseen,
}

/// A value that cannot be determined, such as a variable with no default, with the parts of it that are known.
#[derive(Debug, Clone)]
pub struct Opaque {
    pub ty: Type,
    /// What the plan knows of the value apart from `seen` and `typical`, which may hold unknowns of their own.
    pub at_plan: AtPlan,
    /// A sequence or mapping of the members that are there whatever else is. For a string or a number, this and
    /// `typical` hold only its [`Presence`](crate::Presence).
    pub seen: Option<Value>,
    /// What each of the other members looks like, if there are any.
    pub typical: Option<Value>,
    /// Only for a string.
    pub text: Option<Arc<TextShape>>,
}

impl From<Kind> for Value {
    fn from(kind: Kind) -> Value {
        Value { kind, trail: Trail::EMPTY }
    }
}

impl Value {
    pub fn null(ty: Type) -> Value {
        Kind::Null(ty).into()
    }

    pub fn bool(value: bool) -> Value {
        Kind::Bool(value).into()
    }

    pub fn number(value: impl Into<Number>) -> Value {
        Kind::Number(value.into()).into()
    }

    pub fn string(text: impl Into<Name>) -> Value {
        let text: Name = text.into();
        if text.len() > limits::TEXT_BYTES {
            return Value::opaque(Type::String, AtPlan::Unseen).with(&Limit::Size.trail());
        }
        Kind::String(normalized(text)).into()
    }

    pub fn unknown(ty: Type) -> Value {
        Kind::Unknown(Arc::new(Unknown::of(ty))).into()
    }

    pub fn opaque(ty: Type, at_plan: AtPlan) -> Value {
        Kind::Opaque(Arc::new(Opaque { ty, at_plan, seen: None, typical: None, text: None })).into()
    }

    pub fn unseen() -> Value {
        Value::opaque(Type::Dynamic, AtPlan::Unseen)
    }

    pub fn partly(opaque: Opaque) -> Value {
        Value::from(Kind::Opaque(Arc::new(opaque))).within_limits()
    }

    pub(crate) fn count(count: usize) -> Value {
        Value::number(count as i64)
    }

    /// None stands for a number that the plan has and that is not modelled.
    pub(crate) fn computed_number(number: Option<Number>) -> Value {
        number.map_or_else(|| Value::opaque(Type::Number, AtPlan::Known), Value::number)
    }

    pub(crate) fn within_limits(self) -> Value {
        if self.summary().is_within_limits() { self } else { Limit::Size.result() }
    }

    pub fn ty(&self) -> Type {
        match &self.kind {
            Kind::Null(ty) => ty.clone(),
            Kind::Bool(_) => Type::Bool,
            Kind::Number(_) => Type::Number,
            Kind::String(_) => Type::String,
            Kind::Sequence(sequence) => sequence.ty().clone(),
            Kind::Mapping(mapping) => mapping.ty().clone(),
            Kind::Unknown(unknown) => unknown.ty.clone(),
            Kind::Opaque(opaque) => opaque.ty.clone(),
        }
    }

    pub fn as_str(&self) -> Option<&Name> {
        if let Kind::String(text) = &self.kind { Some(text) } else { None }
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Kind::Bool(value) = self.kind { Some(value) } else { None }
    }

    pub fn as_i64(&self) -> Option<i64> {
        self.as_number()?.as_i64()
    }

    pub fn as_number(&self) -> Option<&Number> {
        if let Kind::Number(number) = &self.kind { Some(number) } else { None }
    }

    pub fn as_sequence(&self) -> Option<&Sequence> {
        if let Kind::Sequence(sequence) = &self.kind { Some(sequence) } else { None }
    }

    pub fn as_mapping(&self) -> Option<&Mapping> {
        if let Kind::Mapping(mapping) = &self.kind { Some(mapping) } else { None }
    }

    pub fn as_unknown(&self) -> Option<&Unknown> {
        if let Kind::Unknown(unknown) = &self.kind { Some(unknown) } else { None }
    }

    pub fn as_opaque(&self) -> Option<&Opaque> {
        if let Kind::Opaque(opaque) = &self.kind { Some(opaque) } else { None }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.kind, Kind::Null(_))
    }

    pub fn is_unknown(&self) -> bool {
        matches!(self.kind, Kind::Unknown(_))
    }

    pub fn is_opaque(&self) -> bool {
        matches!(self.kind, Kind::Opaque(_))
    }

    pub fn is_unseen(&self) -> bool {
        self.as_opaque().is_some_and(|opaque| opaque.at_plan == AtPlan::Unseen)
    }

    /// Whether its type is `Dynamic`, without working out the type of a collection.
    pub(crate) fn is_untyped(&self) -> bool {
        !self.has_shape() && self.ty().is_dynamic()
    }

    /// Whether it is a collection whose members can all be listed.
    pub(crate) fn has_shape(&self) -> bool {
        matches!(self.kind, Kind::Sequence(_) | Kind::Mapping(_))
    }

    pub(crate) fn is_set(&self) -> bool {
        match &self.kind {
            Kind::Sequence(sequence) => sequence.kind() == SequenceKind::Set,
            Kind::Mapping(_) => false,
            _ => matches!(self.ty(), Type::Set(_)),
        }
    }

    pub fn holds_unknown(&self) -> bool {
        self.holds(ContentFlags::UNKNOWN)
    }

    pub fn holds_unseen(&self) -> bool {
        self.holds(ContentFlags::UNSEEN)
    }

    pub fn holds_opaque(&self) -> bool {
        self.holds(ContentFlags::OPAQUE)
    }

    /// Unlike [`Value::holds_unknown`], leaves out `typical` members, of which there may be none.
    pub fn surely_holds_unknown(&self) -> bool {
        self.holds(ContentFlags::SURE_UNKNOWN)
    }

    pub(crate) fn may_hold_unknown(&self) -> bool {
        self.holds(ContentFlags::UNKNOWN | ContentFlags::UNSEEN)
    }

    /// Whether the plan knows no more of it than we do.
    pub(crate) fn matches_the_plan(&self) -> bool {
        !self.holds(ContentFlags::OPAQUE | ContentFlags::VAGUE)
    }

    pub(crate) fn is_constant(&self) -> bool {
        !self.holds(ContentFlags::OPAQUE | ContentFlags::UNKNOWN)
    }

    /// The marks anywhere in it.
    pub fn marks(&self) -> Marks {
        self.summary().marks
    }

    /// The number of nodes.
    pub fn size(&self) -> usize {
        self.summary().nodes as usize
    }

    pub(crate) fn holds(&self, any: ContentFlags) -> bool {
        self.summary().holds.intersects(any)
    }

    #[inline]
    pub(crate) fn summary(&self) -> Summary {
        let leaf = Summary::LEAF;
        let mut summary = match &self.kind {
            // A fraction is slow to print, so it counts as a long text.
            Kind::Number(number) if number.as_i64().is_none() => Summary { bytes: 512, ..leaf },
            Kind::Null(_) | Kind::Bool(_) | Kind::Number(_) => leaf,
            Kind::String(text) => Summary { bytes: text.len() as u32, ..leaf },
            Kind::Sequence(sequence) => sequence.summary,
            Kind::Mapping(mapping) => mapping.summary,
            Kind::Unknown(unknown) => {
                let mut holds = ContentFlags::UNKNOWN | ContentFlags::SURE_UNKNOWN;
                holds.set(ContentFlags::VAGUE, unknown.vague);
                Summary { holds, ..leaf }
            }
            Kind::Opaque(opaque) => opaque.summary(),
        };
        summary.marks |= self.trail.marks();
        summary
    }
}

impl Opaque {
    fn summary(&self) -> Summary {
        let mut summary = Summary { holds: ContentFlags::OPAQUE, ..Summary::LEAF };
        summary.holds.set(ContentFlags::UNSEEN, self.at_plan == AtPlan::Unseen);
        if let Some(seen) = &self.seen {
            summary = summary.holding(seen.summary());
        }
        if let Some(typical) = self.typical.as_ref().map(Value::summary) {
            summary = summary.holding(Summary { holds: typical.holds - ContentFlags::SURE_UNKNOWN, ..typical });
        }
        summary
    }
}

/// Terraform keeps every string in Unicode's composed form.
pub(crate) fn normalized(text: Name) -> Name {
    if text.is_ascii() || unicode_normalization::is_nfc(&text) { text } else { text.nfc().collect() }
}
