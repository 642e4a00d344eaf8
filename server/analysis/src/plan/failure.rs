//! Errors that make a plan fail, other than those caused by an unknown value.

use foreplan_syntax::{Expr, Name};
use foreplan_value::limits::Limit;
use foreplan_value::{Error, ErrorKind, Marks, Site, Trail, Type, Value};

use super::evaluator::{Bindings, Evaluator};
use super::{Each, Repeat};
use crate::{At, Key};

/// An error that occurred during evaluation. Evaluation continued with an unseen value.
#[derive(Debug, Clone)]
pub struct Failure {
    /// An expression, or an attribute whose whole value is at fault.
    pub site: Site,
    pub cause: Cause,
    /// The assumptions behind the failing values, and behind the existence of the block's instance.
    pub premise: Trail,
    /// Of the block's instance.
    pub key: Key,
}

#[derive(Debug, Clone)]
pub enum Cause {
    Expression(Error),
    /// The value does not convert to the type in the provider's schema.
    Argument(Error),
    /// The value does not convert to the type of the variable or output, which is declared at `declaration`.
    Declared {
        name: Name,
        declaration: Site,
        error: Error,
    },
    /// The variable is not nullable and has no default.
    NullInput {
        name: Name,
    },
    /// `by` is none for a `dynamic` block. `found` completes "but it is".
    Repetition {
        by: Option<Repeat>,
        found: String,
        /// The type of the value, unless that is null.
        ty: Option<Type>,
    },
    /// A `validation`, `precondition` or `postcondition` is false. A sensitive message is left out.
    Condition {
        message: Option<Name>,
    },
    /// A root output that is not marked so, or a `for_each`.
    Sensitive,
}

/// The instance of a block that is being evaluated.
#[derive(Clone)]
pub(super) struct Setting {
    premise: Trail,
    key: Key,
}

impl Default for Setting {
    fn default() -> Self {
        Setting { premise: Trail::EMPTY, key: Key::None }
    }
}

impl Evaluator<'_> {
    /// Only a create plan reports these, so no other keeps them.
    pub(super) fn fail(&self, site: Site, cause: Cause, trail: &Trail) {
        self.recorder.rule_out_reuse();
        if self.is_update() {
            return;
        }
        let Setting { premise, key } = self.setting.borrow().clone();
        let failure = Failure { site, cause, premise: premise.join(trail), key };
        let mut failures = self.instance.failures.lock();
        match failures.get_mut(&site) {
            Some(known) if known.premise.has(Marks::ASSUMED) && !failure.premise.has(Marks::ASSUMED) => {
                *known = failure
            }
            Some(_) => {}
            None => drop(failures.insert(site, failure)),
        }
    }

    pub(super) fn in_instance<T>(&self, each: &Each, run: impl FnOnce() -> T) -> T {
        self.in_setting(Setting { premise: each.premise.clone(), key: each.shown_key() }, run)
    }

    pub(super) fn assuming<T>(&self, premise: &Trail, run: impl FnOnce() -> T) -> T {
        if premise.is_empty() {
            return run();
        }
        let outer = self.setting.borrow().clone();
        self.in_setting(Setting { premise: outer.premise.join(premise), ..outer }, run)
    }

    pub(super) fn in_setting<T>(&self, setting: Setting, run: impl FnOnce() -> T) -> T {
        let outer = self.setting.replace(setting);
        let result = run();
        self.setting.replace(outer);
        result
    }

    pub(super) fn value_of(&self, expr: At<Expr>, bindings: &Bindings) -> Value {
        self.try_value_of(expr, bindings).unwrap_or_else(|rest| rest)
    }

    /// If it fails, the error is what is left of the value.
    pub(super) fn try_value_of(&self, expr: At<Expr>, bindings: &Bindings) -> Result<Value, Value> {
        if self.context.given_up.borrow().contains(&expr.site()) {
            self.notice(expr.site(), Limit::PlanSteps.to_string());
            return Ok(self.failed(Value::unseen()));
        }
        let (mut value, errors) = foreplan_value::evaluate_past_failures(expr.node, expr.source.id, self, bindings);
        if let Some(limit) = Limit::reached_by(&value) {
            if !self.context.cost().is_within_limits() {
                self.context.given_up.borrow_mut().insert(expr.site());
            }
            self.notice(expr.site(), limit.to_string());
            value = self.failed(value.without_marks(Marks::PAST_LIMIT));
        }
        let stops = errors.iter().any(|error| !matches!(error.kind(), ErrorKind::MissingFile(_)));
        for error in errors {
            let causes = error.causes();
            self.fail(error.site().unwrap_or(expr.site()), Cause::Expression(error), &causes);
        }
        let value = self.as_edited(value, expr.site());
        if stops { Err(self.failed(value)) } else { Ok(value) }
    }
}
