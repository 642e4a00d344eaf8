//! Unary and binary operators.

use foreplan_syntax::{BinaryOperator, Expr, UnaryOperator};

use super::{EvalContext, ExprEvaluator};
use crate::equality::{Equality, equals_in};
use crate::error::Result;
use crate::{AtPlan, Kind, Marks, Number, Site, Trail, Type, Unknown, Value, convert};

const OPERAND: &str = "a value that is used with this operator";

impl ExprEvaluator<'_> {
    pub(super) fn unary(&mut self, operator: UnaryOperator, operand: &Expr) -> Result<Value> {
        let ty = if operator == UnaryOperator::Not { Type::Bool } else { Type::Number };
        let operand = self.operand(operand, &ty, OPERAND)?;
        let result = match &operand.kind {
            Kind::Bool(value) => Value::bool(!value),
            // Negative zero prints as such.
            Kind::Number(number) => Value::computed_number(number.negated().filter(|it| !it.is_zero())),
            _ => return Ok(self.context.undetermined(ty, &operand, &operand)),
        };
        Ok(result.with(&operand.trail))
    }

    pub(super) fn binary(&mut self, operator: BinaryOperator, operands: &[Expr; 2], site: Site) -> Result<Value> {
        use BinaryOperator::*;
        if matches!(operator, And | Or) && self.context.dialect.short_circuits() {
            return self.short_circuit(operator == Or, operands);
        }
        let context = self.context;
        let (left, right) = (self.eval(&operands[0])?, self.eval(&operands[1])?);
        if let Some(answer) = crate::presence::compare(operator, &left, &right, site) {
            return Ok(answer);
        }
        if let Equal | NotEqual = operator {
            return Ok(context.equality(&left, &right, operator == Equal));
        }
        let ty = if matches!(operator, And | Or) { Type::Bool } else { Type::Number };
        let operand = |value, expr| context.operand(value, &ty, OPERAND).map_err(|error| error.at(self.site(expr)));
        let (left, right) = (operand(left, &operands[0])?, operand(right, &operands[1])?);
        let trail = left.trail.join(&right.trail);
        match (operator, &left.kind, &right.kind) {
            (And | Or, Kind::Bool(first), Kind::Bool(second)) => {
                Ok(Value::bool(if operator == Or { *first || *second } else { *first && *second }).with(&trail))
            }
            (Less | LessOrEqual, ..) => Ok(context.answer(is_less(&left, &right, operator == LessOrEqual), trail)),
            (Greater | GreaterOrEqual, ..) => {
                Ok(context.answer(is_less(&right, &left, operator == GreaterOrEqual), trail))
            }
            (_, Kind::Number(first), Kind::Number(second)) => {
                let result = arithmetic(operator, first, second)?;
                context.spend(if result.as_ref().and_then(Number::as_i64).is_some() {
                    0
                } else {
                    super::FRACTION_STEPS
                });
                Ok(Value::computed_number(result).with(&trail))
            }
            _ => Ok(context.undetermined(ty, &left, &right)),
        }
    }

    /// An operand that equals `decisive` gives the result, and hides a failure of the other.
    fn short_circuit(&mut self, decisive: bool, operands: &[Expr; 2]) -> Result<Value> {
        let context = self.context;
        let mut side = |expr: &Expr| match context.apart(|| self.eval(expr)) {
            (Ok(value), may_fail) => {
                context.may_fail_if(value.has_undetermined_type());
                let value = convert(&value, &Type::Bool, context.dialect);
                value.map(|value| (Ok(value), may_fail)).map_err(|error| error.within(OPERAND).at(self.site(expr)))
            }
            failed => Ok(failed),
        };
        let sides = [side(&operands[0])?, side(&operands[1])?];
        let truth = |value: &Value| if value.is_null() { Some(false) } else { value.as_bool() };
        let mut deciding = sides.iter().filter_map(|(side, may_fail)| {
            side.as_ref().ok().filter(|value| truth(value) == Some(decisive)).map(|value| (value, *may_fail))
        });
        if let Some((first, may_fail)) = deciding.next() {
            context.may_fail_if(may_fail);
            // The result stays known for as long as either deciding operand does.
            let steady = deciding.next().map(|(second, _)| second).filter(|it| !it.trail.has(Marks::TURNS_UNKNOWN));
            let decider = steady.filter(|_| first.trail.has(Marks::TURNS_UNKNOWN)).unwrap_or(first);
            return Ok(Value::bool(decisive).with(&decider.trail.as_condition()));
        }
        let [(left, left_may_fail), (right, right_may_fail)] = sides;
        context.may_fail_if(left_may_fail || right_may_fail);
        let (left, right) = match (left, right) {
            (Ok(left), Err(_)) if left.is_unknown() => (left.clone(), left),
            (Ok(opaque), Err(_)) | (Err(_), Ok(opaque)) if opaque.is_opaque() => {
                context.may_fail_if(true);
                return Ok(opaque);
            }
            (Ok(left), Err(error)) => return Err(error.assuming_trail(&left.trail)),
            (left, right) => (left?, right?),
        };
        let trail = left.trail.join(&right.trail);
        if left.is_opaque() || right.is_opaque() {
            context.may_fail_if(true);
            let at_plan = AtPlan::known_if(!left.may_hold_unknown() && !right.may_hold_unknown());
            let site = self.site(&operands[usize::from(!left.is_opaque())]);
            let (sure, unsure) = if left.is_opaque() { (&left, &right) } else { (&right, &left) };
            let trail = if unsure.as_bool().is_some() { trail } else { sure.trail.join(&unsure.trail.undecided(site)) };
            return Ok(Value::opaque(Type::Bool, at_plan).with(&trail));
        }
        if left.is_unknown() || right.is_unknown() {
            return Ok(context.answer(Equality::Unknown, trail));
        }
        context.operand(left, &Type::Bool, OPERAND)?;
        context.operand(right, &Type::Bool, OPERAND)?;
        Ok(Value::bool(!decisive).with(&trail))
    }
}

fn arithmetic(operator: BinaryOperator, left: &Number, right: &Number) -> Result<Option<Number>> {
    let is_negative_zero = |result: &Number| result.is_zero() && (left.is_negative() || right.is_negative());
    Ok(match operator {
        BinaryOperator::Add => left.plus(right),
        BinaryOperator::Subtract => left.minus(right),
        BinaryOperator::Multiply => left.times(right).filter(|result| !is_negative_zero(result)),
        BinaryOperator::Divide if left.is_zero() && right.is_zero() => {
            return crate::error::fail("zero cannot be divided by zero");
        }
        BinaryOperator::Divide => left.divided_by(right).filter(|result| !is_negative_zero(result)),
        _ => left.remainder(right),
    })
}

fn is_less(left: &Value, right: &Value, or_equal: bool) -> Equality {
    match (&left.kind, &right.kind) {
        (Kind::Number(left), Kind::Number(right)) => Equality::Is(left < right || or_equal && left.equals(right)),

        _ if left.bounds().is_below(&right.bounds()) => Equality::Is(true),
        _ if right.bounds().is_below(&left.bounds()) => Equality::Is(false),
        _ if !left.may_hold_unknown() && !right.may_hold_unknown() => Equality::Opaque,
        _ => {
            let is_boundless =
                |it: &Value| it.is_unknown() && it.matches_the_plan() && it.bounds() == Default::default();
            if left.matches_the_plan() && right.matches_the_plan() || is_boundless(left) || is_boundless(right) {
                Equality::Unknown
            } else {
                Equality::Unseen
            }
        }
    }
}

impl EvalContext<'_> {
    pub(crate) fn answer(&self, verdict: Equality, trail: Trail) -> Value {
        match verdict {
            Equality::Is(answer) => Value::bool(answer).with(&trail.settled()),
            Equality::Unknown => Unknown::present(Type::Bool).build(self.dialect, trail),
            Equality::Opaque => Value::opaque(Type::Bool, AtPlan::Known).with(&trail.settled()),
            Equality::Unseen => Value::opaque(Type::Bool, AtPlan::Unseen).with(&trail),
        }
    }

    fn equality(&self, left: &Value, right: &Value, wanted: bool) -> Value {
        let has_other_shape =
            left.has_shape() && left.member_count() != right.member_count() && right.has_shape() && !left.is_set();
        let trail = if left.is_null() || right.is_null() || has_other_shape {
            left.trail.join(&right.trail)
        } else if self.spend_on(left) && self.spend_on(right) {
            left.deep_trail().join(&right.deep_trail())
        } else {
            return Value::unseen();
        };
        match equals_in(self.dialect, left, right) {
            Equality::Is(is_equal) => self.answer(Equality::Is(is_equal == wanted), trail),
            verdict => self.answer(verdict, trail),
        }
    }

    /// The result of an operator that needs both operands, when one is not a constant.
    fn undetermined(&self, ty: Type, left: &Value, right: &Value) -> Value {
        let trail = left.trail.join(&right.trail);
        if left.is_unknown() || right.is_unknown() {
            Unknown::present(ty).build(self.dialect, trail)
        } else {
            Value::opaque(ty, left.at_plan().and(right.at_plan())).with(&trail)
        }
    }
}
