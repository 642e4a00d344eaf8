//! `try` and `can`.

use foreplan_syntax::{Access, Expr, ExprKind, Name};

use super::ExprEvaluator;
use crate::error::{Result, fail};
use crate::opaque::{one_of, opaque_result};
use crate::provenance::UNKNOWN_IN_A_PLAN;
use crate::{Error, Loss, Site, Trail, Type, Unknown, Value};

impl ExprEvaluator<'_> {
    pub(super) fn try_each(&mut self, arguments: &[Expr], site: Site) -> Result<Value> {
        let (mut results, mut failures) = (Vec::new(), Trail::EMPTY);
        let mut is_settled = false;
        for argument in arguments {
            match self.attempt(argument, "try", site) {
                (Err(error), _) => failures = failures.join(error.trail()),
                (Ok(value), may_fail) => {
                    results.push(value);
                    is_settled = !may_fail;
                    if is_settled {
                        break;
                    }
                }
            }
        }
        if results.is_empty() {
            return Err(Error::new("every argument of `try` fails")
                .of_kind(crate::ErrorKind::Call)
                .because_of(&failures));
        }
        self.context.may_fail_if(!is_settled);
        if results.len() > 1 && !results.iter().all(|result| self.context.spend_on(result)) {
            return Ok(Value::unseen());
        }
        Ok(one_of(&results, site).with(&failures.as_condition()))
    }

    pub(super) fn can(&mut self, arguments: &[Expr], site: Site) -> Result<Value> {
        let [argument] = arguments else { return fail("`can` takes one argument") };
        Ok(match self.attempt(argument, "can", site) {
            (Err(error), _) => Value::bool(false).with(error.trail()),
            (Ok(value), false) if value.is_unknown() => Value::unknown(Type::Bool).with(&value.trail),
            (Ok(value), may_fail) if may_fail || value.may_hold_unknown() => opaque_result(Type::Bool, [&value], site),
            (Ok(value), _) => Value::bool(true).with(&value.trail),
        })
    }

    /// What one argument gives, which is a bare unknown unless it is wholly known, and whether it may fail instead.
    fn attempt(&mut self, argument: &Expr, function: &'static str, site: Site) -> (Result<Value>, bool) {
        let context = self.context;
        let loss = || Loss::Function(Name::new_static(function));
        let was_attempt = context.is_attempt.replace(true);
        let mentioned = if context.dialect.refines() { None } else { Some(self.mentioned(argument)) };
        let (result, may_fail) = match &mentioned {
            Some(values) if values.may_hold_unknown() => (Ok(values.clone()), false),
            _ => context.apart(|| self.eval(argument)),
        };
        context.is_attempt.set(was_attempt);
        let result = result.map(|value| {
            if value.marks().intersects(UNKNOWN_IN_A_PLAN) && !context.spend_on(&value) {
                Value::unseen()
            } else if let Some(unknown) = value.as_unknown() {
                let is_bare = unknown.is_planned_as(&Unknown::of(unknown.ty.clone())) && unknown.ty.length().is_none();
                Value::unknown(Type::Dynamic).with(&if is_bare {
                    value.trail.clone()
                } else {
                    value.trail.lost(site, loss)
                })
            } else if value.surely_holds_unknown() {
                Value::unknown(Type::Dynamic).with(&value.lost_trail(site, loss))
            } else if value.is_unseen() && value.children().next().is_none() {
                Value::unseen().with(&value.trail)
            } else if value.may_hold_unknown() {
                Value::unseen().with(&value.lost_trail(site, loss).undecided(site))
            } else {
                let whole = mentioned.as_ref().unwrap_or(&value);
                let turns =
                    if whole.marks().intersects(UNKNOWN_IN_A_PLAN) { whole.members_trail() } else { Trail::EMPTY };
                value.with(&turns.only(UNKNOWN_IN_A_PLAN).lost(site, loss))
            }
        });
        (result, may_fail)
    }

    /// A tuple of what the expression refers to, which is all that Terraform 1.5 looks at.
    fn mentioned(&mut self, expr: &Expr) -> Value {
        let mut references: Vec<(&Expr, &[Access])> = Vec::new();
        let mut loops = Vec::new();
        expr.walk(&mut |expr| match &expr.kind {
            ExprKind::Traversal(traversal) => references.push((&traversal.source, &traversal.accesses)),
            ExprKind::Variable(_) if references.last().is_none_or(|(source, _)| !std::ptr::eq(*source, expr)) => {
                references.push((expr, &[]));
            }
            ExprKind::For(inner) => loops.push((expr.span, &inner.head)),
            _ => {}
        });
        let mut values = Vec::new();
        for (source, accesses) in references {
            let ExprKind::Variable(root) = &source.kind else { continue };
            let is_iterator = loops.iter().any(|(span, head)| {
                span.contains(source.span)
                    && !head.collection.span.contains(source.span)
                    && head.key_name.iter().chain([&head.value_name]).any(|name| name.text == *root)
            });
            let is_literal = |access: &&Access| match access {
                Access::Attribute(_) => true,
                Access::Index(key, _) => matches!(key.kind, ExprKind::String(_) | ExprKind::Number(_)),
                Access::Splat(..) => false,
            };
            if !is_iterator {
                let literal = &accesses[..accesses.iter().take_while(is_literal).count()];
                match self.context.apart(|| self.reference(root, literal, self.site(source))) {
                    (Ok(value), true) if value.holds_unknown() => {
                        values.push(opaque_result(Type::Dynamic, [&value], self.site(source)))
                    }
                    (value, _) => values.extend(value),
                }
            }
        }
        Value::tuple(values)
    }
}
