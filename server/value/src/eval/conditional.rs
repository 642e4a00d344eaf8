//! The conditional operator.

use foreplan_syntax::{BinaryOperator, Expr, ExprKind, TemplatePart, UnaryOperator};

use super::{EvalContext, ExprEvaluator};
use crate::convert::require_one_type;
use crate::error::{Result, fail};
use crate::opaque::{one_of, opaque_result};
use crate::unify::unify;
use crate::{Kind, Loss, Marks, Site, Type, Unknown, Value, convert};

fn no_common_type<T>(first: &Type, second: &Type) -> Result<T> {
    match [first.noun(), second.noun()] {
        [first, second] if first == second => fail("the elements of the two results have incompatible types"),
        [first, second] => fail(format!("the two results have incompatible types ({first} and {second})")),
    }
}

/// A branch's value, or its failure along with the value that gives its type.
pub(super) struct Branch {
    pub result: Result<()>,
    pub value: Value,
    pub may_fail: bool,
}

impl ExprEvaluator<'_> {
    pub(super) fn conditional(&mut self, [condition, then, otherwise]: &[Expr; 3], site: Site) -> Result<Value> {
        let condition = self.operand_unless_unknown(condition, &Type::Bool, "the condition")?;
        let Some(holds) = condition.as_bool() else {
            let branches = [self.branch(then), self.branch(otherwise)];
            return self.context.undecided(&condition, branches, site);
        };
        let (taken, other) = if holds { (then, otherwise) } else { (otherwise, then) };
        let passed = condition.trail.as_condition().lost(site, || Loss::Condition);
        let value = self.eval(taken).map_err(|error| error.because_of(&passed))?;
        if value.is_untyped() && !value.is_null() {
            return Ok(value.with(&passed));
        }
        let Branch { result, value: other, may_fail } = self.branch(other);
        let value = match self.context.lenient_result_type(&value, &other, may_fail && result.is_ok())? {
            Some(ty) => self.context.to_result_type(&value, &other, &ty)?,
            None => value,
        };
        // Beside a set, `[]` would be a set too, and so fit for a `for_each`.
        let is_open = other.has_undetermined_type() && value.as_sequence().is_some_and(|it| it.items.is_empty());
        let passed = if is_open {
            passed.join(&crate::Trail::origin(Marks::SOURCE, site, crate::Event::Undecided))
        } else {
            passed
        };
        Ok(if other.has_undetermined_type() && !matches!(value.ty(), Type::String) { value.vague() } else { value }
            .with(&passed))
    }

    fn branch(&mut self, expr: &Expr) -> Branch {
        match self.context.apart(|| self.eval(expr)) {
            (Ok(value), may_fail) => Branch { result: Ok(()), value, may_fail },
            (Err(error), _) => Branch { result: Err(error), value: self.stand_in(expr), may_fail: true },
        }
    }

    /// What is left of an expression that failed.
    fn stand_in(&mut self, expr: &Expr) -> Value {
        use BinaryOperator::*;
        Value::unknown(match &expr.without_parentheses().kind {
            ExprKind::Template(parts) if !matches!(**parts, [TemplatePart::Interpolation(_)]) => Type::String,
            ExprKind::Unary(UnaryOperator::Negate, _)
            | ExprKind::Binary(Add | Subtract | Multiply | Divide | Remainder, _) => Type::Number,
            ExprKind::Unary(..) | ExprKind::Binary(..) => Type::Bool,
            ExprKind::Conditional(parts) => {
                let (then, otherwise) = (self.branch(&parts[1]).value, self.branch(&parts[2]).value);
                self.context
                    .apart(|| self.context.result_type(&then, &otherwise))
                    .0
                    .map_or(Type::Dynamic, |ty| type_of_either(ty, &then, &otherwise))
            }
            ExprKind::Tuple(items) => return Value::tuple(items.iter().map(|item| self.branch(item).value).collect()),
            ExprKind::Object(items) if items.iter().all(|item| item.key.as_str().is_some()) => {
                let entries =
                    items.iter().filter_map(|item| Some((item.key.as_str()?.clone(), self.branch(&item.value).value)));
                return Value::object(entries.collect());
            }
            _ => Type::Dynamic,
        })
    }
}

impl EvalContext<'_> {
    fn to_result_type(&self, taken: &Value, other: &Value, ty: &Type) -> Result<Value> {
        // Beside a list or map of any type, Terraform takes the members of a tuple or object as they are.
        if matches!(ty, Type::List(element) | Type::Map(element) if element.is_dynamic())
            && other.ty().element().is_some()
        {
            require_one_type(taken.children().filter(|member| member.matches_the_plan()))?;
        }
        convert(taken, ty, self.dialect)
    }

    /// A branch that fails loses its type, so a type conflict with a branch that may fail is not certain.
    fn lenient_result_type(&self, left: &Value, right: &Value, is_unsure: bool) -> Result<Option<Type>> {
        let ty = self.result_type(left, right);
        self.may_fail_if(is_unsure && ty.is_err());
        if is_unsure { Ok(ty.unwrap_or(None)) } else { ty }
    }

    /// None where each branch stays as it is.
    fn result_type(&self, left: &Value, right: &Value) -> Result<Option<Type>> {
        if !self.spend_on(left) || !self.spend_on(right) {
            return Ok(None);
        } else if left.has_shape() && right.is_untyped() {
            // The type of a large collection is costly to work out, and here it would not be used.
            return Ok(None);
        }
        let (first, second) = (left.ty(), right.ty());
        let is_small = |ty: &Type| ty.is_primitive() || ty.size().is_some_and(|size| self.spend(size / 4));
        Ok(match (&first, &second) {
            (Type::Dynamic, _) if left.is_null() => Some(second),
            (_, Type::Dynamic) if right.is_null() => left.is_null().then_some(first),
            (Type::Dynamic, _) | (_, Type::Dynamic) => None,
            _ if !is_small(&first) || !is_small(&second) => {
                self.spend(usize::MAX);
                None
            }
            _ if first == second => None,
            _ if first.is_mapping() != second.is_mapping() && left.has_shape() && right.has_shape() => {
                return no_common_type(&first, &second);
            }
            _ if !left.matches_the_plan() && first.has_dynamic()
                || !right.matches_the_plan() && second.has_dynamic() =>
            {
                self.may_fail_if(left.member_count() != Some(0) && right.member_count() != Some(0));
                let is_set_with_tuple = |set: &Value, tuple: &Type| set.is_set() && matches!(tuple, Type::Tuple(_));
                (is_set_with_tuple(left, &second) || is_set_with_tuple(right, &first)).then(|| Type::set(Type::Dynamic))
            }
            _ => Some(unify([&first, &second]).map_or_else(|| no_common_type(&first, &second), Ok)?),
        })
    }

    /// The result under a condition that is unknown or opaque.
    pub(super) fn undecided(&self, condition: &Value, branches: [Branch; 2], site: Site) -> Result<Value> {
        let [then, otherwise] = &branches;
        let is_unsure = branches.iter().any(|branch| branch.may_fail && branch.result.is_ok());
        let ty = self.lenient_result_type(&then.value, &otherwise.value, is_unsure)?;
        let passed = condition.trail.as_condition().lost(site, || Loss::Condition);
        if condition.is_unknown() {
            return Ok(self.under_unknown(&then.value, &otherwise.value, ty, site).with_condition(&passed));
        }
        self.may_fail_if(then.may_fail || otherwise.may_fail);
        let mut results = branches.into_iter().map(|Branch { result, value, .. }| {
            result.and_then(|()| ty.as_ref().map_or(Ok(value.clone()), |ty| convert(&value, ty, self.dialect)))
        });
        let value = match (results.next(), results.next()) {
            (Some(Ok(then)), Some(Ok(otherwise))) => one_of(&[then, otherwise], site),
            (Some(Ok(only)), _) | (_, Some(Ok(only))) => {
                self.may_fail_if(true);
                if only.is_constant() && !only.has_shape() { opaque_result(only.ty(), [&only], site) } else { only }
            }
            (Some(Err(error)), _) if !condition.is_unseen() => return Err(error),
            _ => Value::unseen(),
        };
        if condition.is_unseen() && value.is_unknown() && value.ty().element().is_some() {
            // Under an unknown condition, two collections of one length make a known one.
            return Ok(if value.is_surely_not_null() {
                opaque_result(value.ty(), [&value], site)
            } else {
                value.vague()
            }
            .with(&passed));
        }
        Ok(value.limited_to(condition.at_plan()).with(&passed))
    }

    fn under_unknown(&self, then: &Value, otherwise: &Value, ty: Option<Type>, site: Site) -> Value {
        let (first, second) = (then.ty(), otherwise.ty());
        let ty = type_of_either(ty, then, otherwise);
        if then.is_null() && otherwise.is_null() && self.dialect.refines() {
            return Value::null(ty);
        }
        let is_vague = |value: &Value| {
            value.is_opaque() || value.is_vague() || !value.matches_the_plan() && value.ty().has_dynamic()
        };
        let vague = is_vague(then) || is_vague(otherwise);
        if vague && self.dialect.refines() && could_collapse(then, otherwise) && could_collapse(otherwise, then) {
            return opaque_result(ty, [then, otherwise], site).or_unknown();
        }
        let not_null = then.is_surely_not_null() && otherwise.is_surely_not_null();
        let bounds = if first == second { then.bounds().union(otherwise.bounds()) } else { Default::default() };
        let trail = then.deep_trail().join(&otherwise.deep_trail()).only(Marks::HIDDEN | Marks::IMPURE);
        Unknown { not_null, bounds, vague, ..Unknown::of(ty) }.build(self.dialect, trail)
    }
}

/// The type of a result that may come from either branch, given what they unify to.
fn type_of_either(unified: Option<Type>, then: &Value, otherwise: &Value) -> Type {
    let keeps_first = || then.ty() == otherwise.ty() || otherwise.is_null() && otherwise.is_untyped();
    unified.unwrap_or_else(|| if keeps_first() { then.ty() } else { Type::Dynamic })
}

/// Whether the plan could know the result because this branch agrees with the other in value or in length.
fn could_collapse(branch: &Value, other: &Value) -> bool {
    match &branch.kind {
        Kind::Opaque(_) | Kind::Null(_) | Kind::Number(_) => true,
        Kind::Sequence(_) | Kind::Mapping(_) => branch.ty().element().is_some(),
        Kind::Unknown(unknown) => unknown.vague && unknown.ty.element().is_some() && !other.is_null(),
        Kind::Bool(_) | Kind::String(_) => false,
    }
}

impl Value {
    /// Passes on the trail of an unknown condition, to whichever parts came out unknown.
    fn with_condition(self, trail: &crate::Trail) -> Value {
        if self.may_hold_unknown() && !self.has_shape() {
            return self.with(trail);
        }
        self.map_children(|member| member.clone().with(trail)).with(&trail.settled())
    }
}
