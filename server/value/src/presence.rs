//! Strings that cannot be determined but are not empty, such as the ARN of something that exists.

use foreplan_syntax::BinaryOperator;

use crate::{AtPlan, Kind, Number, Opaque, Site, Trail, Type, Value, ValueAssumption};

/// How certain it is that an opaque string is neither null nor empty, or that its length is at least 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    Sure,
    /// An answer that depends on it carries that as an assumption.
    Likely,
}

impl Value {
    /// A string that the plan knows, and that is not empty.
    pub fn non_empty_string(presence: Presence) -> Value {
        Value::present(Type::String, presence)
    }

    /// A primitive has no members, so its `seen` and `typical` fields are free to store this.
    pub(crate) fn present(ty: Type, presence: Presence) -> Value {
        let slot = |own: Presence| (presence == own).then(|| Value::bool(true));
        Value::partly(Opaque {
            ty,
            at_plan: AtPlan::Known,
            seen: slot(Presence::Sure),
            typical: slot(Presence::Likely),
            text: None,
        })
    }

    pub(crate) fn presence(&self) -> Option<Presence> {
        let opaque = self.as_opaque().filter(|it| it.is_primitive() && it.at_plan == AtPlan::Known)?;
        opaque.seen.as_ref().map(|_| Presence::Sure).or(opaque.typical.as_ref().map(|_| Presence::Likely))
    }
}

impl Opaque {
    pub(crate) fn is_primitive(&self) -> bool {
        matches!(self.ty, Type::String | Type::Number | Type::Bool)
    }
}

/// The result of a comparison that only asks whether a present value is there.
pub(crate) fn compare(operator: BinaryOperator, left: &Value, right: &Value, site: Site) -> Option<Value> {
    use BinaryOperator::*;
    let (present, other, is_flipped) = match left.presence() {
        Some(_) => (left, right, false),
        None => (right, left, true),
    };
    let (presence, is_length) = (present.presence()?, present.ty() == Type::Number);
    let one = Number::from(1);
    let (is_less, is_at_most) = match &other.kind {
        Kind::Number(number) if is_length => (*number < one, *number <= one),
        Kind::String(text) if !is_length && text.is_empty() && matches!(operator, Equal | NotEqual) => (true, true),
        Kind::Null(_) if matches!(operator, Equal | NotEqual) => (true, true),
        _ => return None,
    };
    let answer = match (operator, is_flipped) {
        (Equal, _) | (LessOrEqual, false) | (GreaterOrEqual, true) if is_less => false,
        (NotEqual, _) | (Greater, false) | (Less, true) if is_less => true,
        (GreaterOrEqual, false) | (LessOrEqual, true) if is_at_most => true,
        (Less, false) | (Greater, true) if is_at_most => false,
        _ => return None,
    };
    let assumed = match presence {
        Presence::Sure => Trail::EMPTY,
        Presence::Likely => ValueAssumption::ValueIsNotEmpty.at(site),
    };
    Some(Value::bool(answer).with(&left.trail.join(&right.trail).settled()).with(&assumed))
}
