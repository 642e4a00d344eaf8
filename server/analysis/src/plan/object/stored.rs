//! What a plan against a state holds for a field that is not set.

use foreplan_schemas::quirks::Mechanism;
use foreplan_schemas::{AtCreate, UnknownAfter, changes};
use foreplan_syntax::Name;
use foreplan_value::{AtPlan, Event, Marks, Step, Trail, Type, Value, fingerprint};

use super::Builder;
use crate::plan::{Config, GuardResult, PlannedChange, verdict};
use crate::{Exposure, Field, resource_kind};

impl Builder<'_> {
    pub(super) fn planned_value(&self, planned: &PlannedChange, field: &Field, path: &Name) -> Value {
        let (address, attribute) = (self.plan.address.clone(), path.clone());
        let Some(object) = planned.object else {
            let event = if planned.before.is_some() {
                Event::Replaced { address, attribute }
            } else {
                Event::Computed { address, attribute }
            };
            let value = self.created(field, path);
            let is_new = value.is_unknown() || value.is_opaque();
            return if is_new { value.with(&planned.cause.hop(&Step { site: self.site, event })) } else { value };
        };
        if let Some(value) = self.default(field).filter(|value| !value.is_null() || !field.is_computed()) {
            return value;
        }
        let cause = || planned.cause.hop(&Step { site: self.site, event: Event::Recomputed { address, attribute } });
        let mirrored = self.plan.quirks().find_map(|(quirk, _)| match &quirk.mechanism {
            Mechanism::Mirror { attribute, argument } if attribute == path => Some(argument),
            _ => None,
        });
        match (mirrored, self.evaluator.prints()) {
            (Some(argument), _) if let Some(assumption) = self.follows(planned, |name| name == argument) => {
                self.created(field, path).with(&cause()).with(&assumption)
            }
            (Some(argument), _) => {
                let copy =
                    self.instance.config.argument(argument).map_or(Value::null(Type::Dynamic), |it| it.value.clone());
                // Terraform does not mark the copy as sensitive. It stays hidden here, and its marking proves nothing.
                match copy.marks().contains(Marks::SENSITIVE) {
                    true => copy.with(&Trail::origin(Marks::ASSUMED, self.site, Event::Undecided)),
                    false => copy,
                }
            }
            _ if !field.is_computed() => Value::opaque(field.ty().clone(), AtPlan::Known),
            _ if let Some(assumption) = self.is_recomputed(planned, field, path) => {
                self.unknown(field.ty().clone(), path).with(&cause()).with(&assumption)
            }
            (_, Some(prints))
                if field.facts.at_create == AtCreate::Derived
                    && !planned.updated.is_empty()
                    && !changes::is_own_id(path) =>
            {
                prints.rename(Self::stored(field), prints.fresh()).with(&cause())
            }
            (_, Some(prints)) if changes::is_unique_per_object(resource_kind(&self.plan.address), path) => {
                prints.identify(Self::stored(field), object, fingerprint((resource_kind(&self.plan.address), path)))
            }
            _ => Self::stored(field),
        }
    }

    /// With the trail of what that depends on.
    fn is_recomputed(&self, planned: &PlannedChange, field: &Field, path: &Name) -> Option<Trail> {
        let quirks = self.plan.quirks().filter(|(_, exposure)| *exposure >= Exposure::Assumed);
        for (quirk, _) in quirks {
            if let Mechanism::Recomputed { attribute, after, except } = &quirk.mechanism
                && attribute == path
            {
                let counts = |name: &Name| if after.is_empty() { !except.contains(name) } else { after.contains(name) };
                let assumption = self.follows(planned, counts)?;
                return match verdict(quirk, &self.instance.config) {
                    GuardResult::Holds => Some(assumption),
                    GuardResult::Fails => None,
                    GuardResult::Undecided(argument) => {
                        Some(Trail::origin(Marks::ASSUMED, argument.site, Event::Undecided))
                    }
                };
            }
        }
        match &field.facts.unknown_after {
            UnknownAfter::Nothing => None,
            UnknownAfter::AnyUpdate => self.follows(planned, |_| true),
            UnknownAfter::Arguments(arguments) => self.follows(planned, |name| arguments.contains(name)),
        }
    }

    /// If an argument that counts is updated, or may be: what that depends on.
    fn follows(&self, planned: &PlannedChange, counts: impl Fn(&Name) -> bool) -> Option<Trail> {
        let is_unsure =
            planned.updated.iter().filter(|name| counts(name)).map(|name| planned.unsure.contains(name)).min()?;
        Some(if is_unsure { Trail::origin(Marks::ASSUMED, self.site, Event::Undecided) } else { Trail::EMPTY })
    }

    /// The fingerprint of the object: a data source's is that of what it asks.
    pub(super) fn fingerprint(&self) -> Option<u64> {
        let (planned, prints) = self.instance.planned.as_ref().zip(self.evaluator.prints())?;
        Some(planned.object.unwrap_or_else(|| prints.fresh()))
    }

    /// Gives a top-level field its fingerprints.
    pub(super) fn stored_as(&self, value: Value, config: &Config, name: &Name) -> Value {
        match self.evaluator.prints().filter(|_| value.holds_opaque()).zip(self.fingerprint()) {
            Some((prints, object)) => {
                prints.complete(value, fingerprint((object, name, config.fingerprint(prints, Some(name)))))
            }
            None => value,
        }
    }
}
