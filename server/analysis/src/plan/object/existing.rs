//! What the update plan holds for a field that is not set.

use foreplan_schemas::quirks::{Mechanism, Quirk};
use foreplan_schemas::{AtCreate, Sdk, UnknownAfter};
use foreplan_syntax::Name;
use foreplan_value::{AtPlan, Event, Kind, Marks, Step, Trail, Type, Value};

use super::Builder;
use crate::plan::changes::{differences, edit};
use crate::{Exposure, Field, GuardResult, verdict};

const CHANGES_UNSEEN: Marks = Marks::TURNS_UNKNOWN.union(Marks::CHANGES);
const NEEDLESS: Marks = Marks::TURNS_UNKNOWN.union(Marks::NEEDLESSLY_UNKNOWN);

impl Builder<'_> {
    pub(super) fn existing(&self, field: &Field, path: &Name) -> Value {
        if let Some(value) = self.default(field).filter(|value| !value.is_null() || !field.is_computed()) {
            return value;
        }
        if !field.is_computed() {
            return Value::opaque(field.ty().clone(), AtPlan::Known);
        }
        let value = Self::stored(field);
        let changes = &self.instance.changes;
        let mut trail = self.source.join(&changes.maybe_replaced);
        if field.facts.at_create != AtCreate::Derived {
            trail = trail.join(&self.replaced(&changes.replaced, path));
        }

        let (mut recomputed, mut unannounced) = (None, Vec::new());
        for (quirk, exposure) in self.plan.quirks() {
            match &quirk.mechanism {
                Mechanism::Mirror { attribute, argument } if attribute == path => {
                    return self.mirror(argument, path).with(&trail);
                }
                Mechanism::Recomputed { attribute, after, except }
                    if attribute == path && exposure >= Exposure::Assumed =>
                {
                    let counts =
                        |name: &Name| if after.is_empty() { !except.contains(name) } else { after.contains(name) };
                    let changes = self.updates_of(&counts).recast(Marks::CHANGES, CHANGES_UNSEEN);
                    recomputed = Some(self.guarded(quirk, self.recomputed(changes, path)));
                }
                Mechanism::Stale { attribute, inputs, identity, .. } if attribute == path => {
                    if exposure >= Exposure::Assumed {
                        unannounced.extend(inputs);
                    }
                    let event = Event::Stale {
                        address: self.plan.address.clone(),
                        attribute: path.clone(),
                        quirk: quirk.id.clone(),
                    };
                    let stale = self.stale_changes(inputs, identity.as_ref()).recast(Marks::CHANGES, Marks::STALE);
                    trail = trail.join(&self.guarded(quirk, stale.hop(&Step { site: self.site, event })));
                    // The quirk says that this replaces, also for a version that has no probed facts.
                    if let Some(identity) = identity.as_ref().and_then(|name| self.instance.config.argument(name)) {
                        trail = trail.join(&self.replaced(&differences(&identity.value.deep_trail()), path));
                    }
                }
                _ => {}
            }
        }
        value.with(&trail.join(&recomputed.unwrap_or_else(|| self.probed_updates(field, path, &unannounced))))
    }

    fn guarded(&self, quirk: &Quirk, trail: Trail) -> Trail {
        match verdict(quirk, &self.instance.config) {
            GuardResult::Holds => trail,
            GuardResult::Fails => Trail::EMPTY,
            GuardResult::Undecided(argument) => trail.hop(&Step { site: argument.site, event: Event::Undecided }),
        }
    }

    fn replaced(&self, changes: &Trail, path: &Name) -> Trail {
        let event = Event::Replaced { address: self.plan.address.clone(), attribute: path.clone() };
        changes.recast(Marks::CHANGES, CHANGES_UNSEEN).hop(&Step { site: self.site, event })
    }

    fn recomputed(&self, trail: Trail, path: &Name) -> Trail {
        let event = Event::Recomputed { address: self.plan.address.clone(), attribute: path.clone() };
        trail.hop(&Step { site: self.site, event })
    }

    /// The whole copy turns unknown when any part of the argument changes, but only that part really changes.
    fn mirror(&self, argument: &Name, path: &Name) -> Value {
        let Some(input) = self.instance.config.argument(argument) else { return Value::null(Type::Dynamic) };
        let value = self.written(input, None);
        if value.holds_unknown() {
            return Value::unknown(value.ty()).with(&value.deep_trail());
        }
        let needless = self.recomputed(differences(&value.deep_trail()).recast(Marks::CHANGES, NEEDLESS), path);
        value.with(&needless)
    }

    /// A plan cannot show whether a recomputed value really changes. An identifier is taken not to.
    /// The facts may be those of a later version, which has fixed what a quirk says about the `unannounced` arguments.
    fn probed_updates(&self, field: &Field, path: &Name, unannounced: &[&Name]) -> Trail {
        let is_announced = |name: &Name| !unannounced.contains(&name);
        let (changes, is_routine) = match &field.facts.unknown_after {
            UnknownAfter::Nothing => return Trail::EMPTY,
            UnknownAfter::AnyUpdate if unannounced.is_empty() => (self.instance.changes.updated.clone(), true),
            UnknownAfter::AnyUpdate => (self.updates_of(&is_announced), true),
            UnknownAfter::Arguments(arguments) => {
                (self.updates_of(&|name| arguments.contains(name) && is_announced(name)), false)
            }
        };
        let is_framework = self.plan.kind.as_ref().is_some_and(|kind| kind.sdk == Sdk::Framework);
        let is_identifier = foreplan_schemas::conventions::outlasts_updates(&field.name);
        let marks = if is_routine && is_framework && is_identifier { NEEDLESS } else { CHANGES_UNSEEN };
        self.recomputed(changes.recast(Marks::CHANGES, marks), path)
    }

    /// The changes that update one of these top-level arguments.
    fn updates_of(&self, counts: &dyn Fn(&Name) -> bool) -> Trail {
        let (mut given, mut edited) = (Trail::EMPTY, None);
        self.instance.config.for_each_leaf(self.plan.shape(), &mut |leaf| {
            let argument = leaf.argument;
            if counts(leaf.path[0]) && !argument.ignored && !leaf.field.is_some_and(Field::replaces_when_unknown) {
                given = given.join(&differences(&leaf.trail()));
                if edited.is_none()
                    && !leaf.is_collection
                    && !matches!(argument.value.kind, Kind::Bool(_) | Kind::Null(_))
                {
                    edited = Some(edit(argument.site, &self.plan.address, &leaf.name()));
                }
            }
        });
        match &self.instance.changes.retag {
            Some((tags, retag)) if counts(tags) => given.join(retag),
            // If tags cannot be changed, the arguments already have the marks of their edits.
            None if !given.is_empty() || !self.evaluator.supposes_changes() => given,
            _ => given.join(&edited.unwrap_or_default()),
        }
    }

    /// An edit of an input as written counts too, unless the resource's identity is made from all that the input is.
    fn stale_changes(&self, inputs: &[Name], identity: Option<&Name>) -> Trail {
        let config = &self.instance.config;
        let identity = identity.and_then(|name| config.argument(name)).map(|argument| argument.value.deep_trail());
        let written: Trail =
            inputs.iter().filter_map(|name| config.argument(name)).map(|it| it.value.deep_trail()).collect();
        let follows = identity.is_some_and(|identity| {
            let sources = |trail: &Trail| trail.causes(Marks::SOURCE | Marks::CHANGES);
            let made_from = sources(&written);
            identity.has(Marks::FILE) || (!made_from.is_empty() && made_from.is_subset(&sources(&identity)))
        });
        if follows { differences(&written) } else { self.updates_of(&|name| inputs.contains(name)) }
    }
}
