//! Compares the arguments of an instance with those that it was applied with, and predicts how the provider reacts.

use std::sync::Arc;

use foreplan_analysis::{Config, EDITED, Field, ResourcePlan, Shape, mark_evident_secrets, unknowns};
use foreplan_schemas::changes::Document;
use foreplan_schemas::{AtCreate, Nesting, Replaces, Sdk, changes, conventions};
use foreplan_syntax::Name;
use foreplan_value::{Fingerprints, Kind, Likeness, Marks, Site, Trail, Type, Value, fingerprint};

use crate::block_sets::{align_by_name, remove_unchanged, unset_value};
use crate::documents;
use crate::ignore::is_filled_in;
use crate::members::{BodyMember, members};
use crate::secrets::strings_in;
use crate::state::Object;

const UNDECIDED: &str = "Foreplan cannot determine whether its value changes";
const UPSTREAM: &str = "it depends on another change that is not certain";
pub(crate) const NEW_DEFAULT: &str = "the new provider version has another default, and may convert the state";
const NORMALISED: &str = "the provider may treat the old and the new value as equal";

#[derive(Clone)]
pub(crate) struct Difference {
    /// The top-level argument or block.
    pub argument: Name,
    /// The full path, including nested blocks and keys.
    pub path: String,
    pub site: Option<Site>,
    pub origin: WrittenAt,
    /// None for a block.
    pub values: Option<[Value; 2]>,
    /// For a block: the arguments of each body that is removed, and of each that is added, as changes from nothing.
    pub bodies: [Vec<Vec<Difference>>; 2],
    pub lacks_schema: bool,
    /// Its values must not be printed.
    pub is_secret: bool,
    pub replaces: bool,
    /// Why the difference or its effect is uncertain.
    pub uncertainty: Option<&'static str>,
    pub is_unknown: bool,
    /// Only its marking as sensitive differs, which the provider never sees.
    pub is_only_marked: bool,
    pub trail: Trail,
}

/// Where the old and the new value of a difference are written.
#[derive(Clone, Default)]
pub(crate) struct WrittenAt {
    /// The argument in the base and in the head. None if it is not set, or if the value is an element of a list.
    pub arguments: [Option<Site>; 2],
    /// The keys that lead from the argument to the value.
    pub keys: Vec<Name>,
}

pub(crate) struct Comparer<'a> {
    prints: &'a Fingerprints,
    plan: &'a ResourcePlan,
    is_legacy: bool,
    found: Vec<Difference>,
}

/// An argument or a block.
#[derive(Clone)]
struct ArgumentPath<'a> {
    argument: Name,
    path: String,
    site: Option<Site>,
    origin: WrittenAt,
    field: Option<&'a Field>,
    /// Whether it forces replacement when it changes to a known value, and to an unknown value.
    replaces: [Replaces; 2],
    uncertainty: Option<&'static str>,
    /// No schema says whether it is sensitive, and its name does not rule that out.
    may_be_secret: bool,
}

/// Lists the differences of an instance. `provider` has the new settings of its provider block.
pub(crate) fn differences(
    prints: &Fingerprints,
    plan: &ResourcePlan,
    object: &Object,
    new: &Config,
    provider: &Config,
) -> Vec<Difference> {
    let (old, providers) = (&object.config, [&object.provider, provider]);
    let sdk = plan.provider.as_ref().zip(plan.kind.as_ref()).map(|(provider, kind)| provider.sdk(kind));
    let is_builtin = plan.provider.as_ref().is_some_and(|provider| provider.source.starts_with("builtin/"));
    let mut comparer =
        Comparer { prints, plan, is_legacy: sdk != Some(Sdk::Framework) && !is_builtin, found: Vec::new() };
    comparer.body([old, new], plan.shape(), None);
    plan.shape().inspect(|shape| comparer.provider_settings(shape, [old, new], providers));
    if let Some((before, after)) =
        object.kind.as_ref().zip(plan.kind.as_ref()).filter(|(old, new)| !Arc::ptr_eq(old, new))
    {
        comparer.changed_defaults(&before.shape, &after.shape, [old, new]);
    }
    comparer.found
}

impl<'a> Comparer<'a> {
    fn body(&mut self, [old, new]: [&Config; 2], shape: Option<&'a Shape>, outer: Option<&ArgumentPath<'a>>) {
        for (name, [before, after]) in &members([old, new]) {
            let field = shape.and_then(|shape| shape.field(name));
            let is_stored =
                !field.and_then(Field::attribute).is_some_and(|it| it.write_only) && !conventions::is_timeouts(name);
            let place = ArgumentPath {
                site: after.site().or(outer.and_then(|it| it.site)),
                origin: WrittenAt { arguments: [before, after].map(|it| Some(it.argument?.site)), keys: Vec::new() },
                ..self.place(name, field, outer, new)
            };
            match [before.value(), after.value()] {
                _ if !is_stored => {}
                [None, None] => self.blocks([before, after], &place),
                _ if !before.blocks.is_empty() || !after.blocks.is_empty() => {
                    self.add(&place, None, Some(UNDECIDED), false, Trail::EMPTY);
                }
                // A null has a trail too.
                values => {
                    self.argument(values, &place, after.argument.map(|it| it.value.trail.clone()).unwrap_or_default())
                }
            }
        }
    }

    /// Builds the path of a nested argument. The caller sets its site.
    fn place(
        &self,
        name: &Name,
        field: Option<&'a Field>,
        outer: Option<&ArgumentPath<'a>>,
        new: &Config,
    ) -> ArgumentPath<'a> {
        let flag = changes::switch_for(foreplan_analysis::resource_kind(&self.plan.address), name)
            .filter(|flag| outer.is_none() && self.plan.shape().is_some_and(|shape| shape.field(flag).is_some()));
        let own = field.map_or([Replaces::NotProbed; 2], |it| [it.facts.replaces, it.facts.replaces_when_unknown]);
        let (mut replaces, mut uncertainty) = (
            [own[0], if own[1] == Replaces::NotProbed { own[0] } else { own[1] }],
            outer.and_then(|it| it.uncertainty),
        );
        match (flag, outer) {
            (Some(flag), _) => {
                replaces = [match new.argument(flag).map(|it| it.value.as_bool()) {
                    None | Some(Some(false)) => Replaces::Never,
                    Some(Some(true)) => Replaces::Always,
                    Some(None) => Replaces::Conditionally,
                }; 2]
            }
            // The facts of an attribute that is written as blocks hold for all in it.
            (_, Some(outer)) if outer.field.is_some_and(|it| !it.is_block()) => replaces = outer.replaces,
            (_, Some(outer)) if own[0] == Replaces::NotProbed && outer.replaces[0] == Replaces::Never => {
                (replaces, uncertainty) = (
                    outer.replaces,
                    uncertainty.or(Some("Foreplan has replacement data only for the enclosing block")),
                );
            }
            _ => {}
        }
        let path = outer.map_or_else(|| name.to_string(), |outer| format!("{}.{name}", outer.path));
        let argument = outer.map_or(name, |outer| &outer.argument).clone();
        let may_be_secret = field.is_none() && !conventions::is_public_name(name);
        ArgumentPath {
            argument,
            path,
            site: None,
            origin: WrittenAt::default(),
            field,
            replaces,
            uncertainty,
            may_be_secret,
        }
    }

    fn argument(&mut self, [old, new]: [Option<&Value>; 2], place: &ArgumentPath, trail: Trail) {
        let (field, ty) = (place.field, place.field.map_or(Type::Dynamic, |field| field.ty().clone()));
        let unset = || unset_value(field);
        let (before, after) =
            (old.cloned().unwrap_or_else(unset), new.cloned().unwrap_or_else(|| unset().with(&trail)));
        let is_half_set = before.is_null() != after.is_null();
        let set = if before.is_null() { &after } else { &before };
        let is_empty = set.entries().is_some_and(|it| it.is_empty()) || set.items().is_some_and(|it| it.is_empty());
        let is_zero = set.as_bool() == Some(false) || set.as_i64() == Some(0);
        let has_unprobed_default =
            field.is_none_or(|it| it.facts.at_create == AtCreate::NotProbed && *it.ty() != Type::Dynamic);
        let mut place = place.clone();
        let is_collection = |value: &Value| !matches!(value.ty(), Type::String | Type::Dynamic);
        place.may_be_secret |= field.is_none()
            && (is_collection(&before) || is_collection(&after))
            && !conventions::is_public_collection(&place.path);
        match () {
            _ if new.is_none() && field.is_some_and(is_filled_in) => return,
            _ if old.is_none() && field.is_some_and(is_filled_in) => {
                place.uncertainty = place.uncertainty.or((!after.surely_holds_unknown())
                    .then_some("it was not set before, and the provider may have chosen the same value"));
            }
            _ if !is_half_set => {}
            // The old SDK does not distinguish null from empty.
            _ if self.is_legacy
                && field.is_some()
                && (is_empty || set.as_str().is_some_and(|text| text.is_empty())) =>
            {
                return;
            }
            _ if self.is_legacy && field.is_some() && is_zero => {
                (place.replaces, place.uncertainty) = ([Replaces::Never; 2], Some(NORMALISED))
            }
            _ if is_empty && conventions::is_trigger(&place.argument) && ty != Type::Dynamic => {
                place.replaces = [Replaces::Never; 2]
            }
            _ if is_empty && ty != Type::Dynamic => place.uncertainty = place.uncertainty.or(Some(NORMALISED)),
            _ if has_unprobed_default && !set.holds_unknown() && set.entries().is_none() && set.items().is_none() => {
                place.uncertainty = place.uncertainty.or(Some("the value may be the provider's default"));
            }
            _ => {}
        }

        let (first, is_secret) = (self.found.len(), field.and_then(Field::attribute).is_some_and(|it| it.sensitive));
        let [before, after] = [before, after].map(|value| mark_evident_secrets(&value));
        let is_free_form = ty == Type::Dynamic && field.is_some();
        self.value([&before, &after], &place, is_secret);
        let is_marked = |value: &Value| value.marks().contains(Marks::SENSITIVE);
        if self.found.len() > first || is_never_settled(&after) {
            return;
        }
        if is_free_form && before.ty() != after.ty() && !is_untyped(&before) && !is_untyped(&after) {
            let uncertainty = (before.holds_opaque() || after.holds_opaque()).then_some(UNDECIDED);
            let uncertainty = uncertainty.or(after.marks().contains(Marks::ASSUMED).then_some(UPSTREAM));
            self.add(&place, None, uncertainty, false, after.deep_trail());
        } else if is_marked(&before) != is_marked(&after) && !is_secret && !after.is_null() {
            let is_undetermined = |value: &Value| value.holds_opaque() || value.marks().contains(Marks::ASSUMED);
            let uncertainty = (is_undetermined(&before) || is_undetermined(&after))
                .then_some("Foreplan cannot determine whether it is sensitive");
            let place = ArgumentPath { replaces: [Replaces::Never; 2], ..place };
            self.add(&place, None, uncertainty, false, after.deep_trail()).is_only_marked = true;
        }
    }

    fn value(&mut self, [old, new]: [&Value; 2], place: &ArgumentPath, is_secret: bool) {
        let is_secret = is_secret || old.is_hidden() || new.is_hidden();
        let inner = |step: String, origin: WrittenAt| ArgumentPath {
            origin,
            path: if is_secret { place.path.clone() } else { format!("{}{step}", place.path) },
            ..place.clone()
        };
        match (old.entries(), new.entries(), old.items(), new.items()) {
            _ if is_never_settled(new) && new.is_unknown() => {}
            _ if is_reordered(self.prints, [old, new]) => self.leaf([old, new], place, is_secret),
            (Some(before), Some(after), ..) => {
                let mut keys: Vec<&Name> = before.iter().chain(&after).map(|(key, _)| key).collect();
                keys.sort();
                keys.dedup();
                for key in keys {
                    let (absent, place) = (
                        Value::null(Type::Dynamic).with(&new.trail),
                        inner(
                            format!("[{}]", Value::string(key.clone())),
                            WrittenAt {
                                keys: [&place.origin.keys[..], std::slice::from_ref(key)].concat(),
                                ..place.origin
                            },
                        ),
                    );
                    match [old.get(key), new.get(key)] {
                        [Some(only), None] | [None, Some(only)]
                            if only.is_null() && place.field.is_none_or(|it| *it.ty() != Type::Dynamic) =>
                        {
                            let replaces = if conventions::is_trigger(&place.argument) {
                                [Replaces::Conditionally; 2]
                            } else {
                                place.replaces
                            };
                            self.add(
                                &ArgumentPath { replaces, ..place },
                                None,
                                Some(NORMALISED),
                                false,
                                new.trail.clone(),
                            );
                        }
                        values => {
                            self.value(values.each_ref().map(|it| it.as_ref().unwrap_or(&absent)), &place, is_secret)
                        }
                    }
                }
            }
            (.., Some(before), Some(after)) if before.len() == after.len() && !matches!(new.ty(), Type::Set(_)) => {
                let pairs = before.iter().zip(&after).enumerate();
                pairs.for_each(|(index, (old, new))| {
                    self.value([old, new], &inner(format!("[{index}]"), WrittenAt::default()), is_secret)
                });
            }
            _ => self.leaf([old, new], place, is_secret),
        }
    }

    fn leaf(&mut self, [old, new]: [&Value; 2], place: &ArgumentPath, is_secret: bool) {
        let likeness = self.prints.compare(old, new);
        let unknown = place.site.and_then(|site| unknowns(new, site)).filter(|_| new.surely_holds_unknown());
        let uncertainty = match (&unknown, likeness) {
            (_, Likeness::Same) if unknown.is_none() => return,
            _ if is_never_settled(new) && old.holds_unknown() => return,
            (None, _) if self.is_same_document([old, new], place) => return,
            (Some(unknown), _) => unknown.has(Marks::ASSUMED).then_some(UPSTREAM),
            (None, Likeness::Different) if (old.marks() | new.marks()).contains(Marks::ASSUMED) => Some(UPSTREAM),
            (None, Likeness::Different) => self.may_be_normalised([old, new], place).then_some(NORMALISED),
            _ if new.marks().contains(Marks::ASSUMED) && new.marks().contains(EDITED) && new.holds_unseen() => {
                Some(UPSTREAM)
            }
            _ => Some(UNDECIDED),
        };
        let may_hold_secret = |value: &Value| {
            value.is_hidden()
                || value.marks().intersects(Marks::HIDDEN) && !(value.is_null() || value.is_unknown())
                || place.may_be_secret && !strings_in(value).is_empty()
        };
        let is_secret = is_secret || may_hold_secret(old) || may_hold_secret(new);
        // A value that may be unknown gets the worse of the two effects.
        let worse = place
            .replaces
            .into_iter()
            .max_by_key(|it| *it != Replaces::Never)
            .filter(|_| new.holds_unseen() || new.holds_unknown());
        let place = ArgumentPath {
            replaces: [worse.filter(|_| unknown.is_none()).unwrap_or(place.replaces[0]), place.replaces[1]],
            ..place.clone()
        };
        self.add(&place, Some([old.clone(), new.clone()]), uncertainty, unknown.is_some(), new.deep_trail())
            .is_secret = is_secret;
    }

    /// Whether two values differ only in what providers may ignore: case, a trailing dot or line break, or JSON layout.
    fn may_be_normalised(&self, values: [&Value; 2], place: &ArgumentPath) -> bool {
        let loose = |value: &Value| match (documents::decoded(self.prints, value), value.as_str()) {
            (None, Some(text)) => fingerprint(text.trim().trim_end_matches('.').to_lowercase()),
            (document, _) => documents::as_policy(self.prints, document.as_ref().unwrap_or(value)),
        };
        place.field.is_none_or(|field| *field.ty() == Type::String) && loose(values[0]) == loose(values[1])
    }

    /// Whether the provider takes two texts for the same document. Only the older SDK can ignore such a change.
    fn is_same_document(&self, values: [&Value; 2], place: &ArgumentPath) -> bool {
        let kind = changes::document_in(foreplan_analysis::resource_kind(&self.plan.address), &place.path);
        let Some(kind) = kind.filter(|_| self.is_legacy && place.field.is_some()) else { return false };
        let [Some(old), Some(new)] = values.map(|value| documents::decoded(self.prints, value)) else { return false };
        match kind {
            Document::Policy => documents::as_policy(self.prints, &old) == documents::as_policy(self.prints, &new),
            Document::Json => self.prints.of(&old) == self.prints.of(&new),
        }
    }

    fn blocks(&mut self, members: [&BodyMember; 2], place: &ArgumentPath<'a>) {
        let [mut old, mut new] = members.map(BodyMember::bodies);
        let had_none = [old.is_empty(), new.is_empty()];
        let unlisted = members.map(|member| {
            let collections = member.collections().filter(|it| it.is_opaque() || it.is_unknown());
            collections.map(|it| self.prints.of(it)).collect::<Vec<u64>>()
        });
        let trail = |bodies: &[&Config]| {
            members[1].collections().map(|it| it.trail.clone()).chain(bodies.iter().map(|it| it.trail())).collect()
        };
        let mut place = place.clone();
        if unlisted.iter().any(|prints| !prints.is_empty()) {
            place.uncertainty =
                place.uncertainty.or(Some("the number of these blocks cannot be determined from the configuration"));
        }
        let (shape, is_set) =
            (place.field.and_then(Field::inner), place.field.is_some_and(|it| it.nesting() == Nesting::Set));
        if is_set {
            remove_unchanged([&mut old, &mut new], shape, self.prints, |bodies| {
                self.trial(bodies, shape, &place).is_empty()
            });
            align_by_name([&mut old, &mut new]);
        }
        let first = self.found.len();
        old.iter().zip(&new).for_each(|(old, new)| self.body([old, new], shape, Some(&place)));

        let shared = old.len().min(new.len());
        let is_refilled = had_none[1] && place.field.is_some_and(is_filled_in);
        let differs = old.len() != new.len() && !is_refilled || unlisted[0] != unlisted[1];
        // The old SDK treats a changed member of a set as one removal and one addition.
        let whole = if is_set && self.is_legacy && self.found.len() > first {
            [&old[..], &new[..]]
        } else {
            [&old[shared..], &new[shared..]]
        };
        let has_replacing = whole.concat().iter().any(|body| {
            let mut is_found = false;
            body.for_each_leaf(shape, &mut |leaf| {
                is_found |= leaf.field.is_some_and(|it| it.facts.replaces == Replaces::Always)
            });
            is_found
        });
        if has_replacing && place.replaces[0] == Replaces::Never {
            place.replaces = [Replaces::Conditionally; 2];
        } else if !differs {
            return;
        }
        let may_be_default =
            had_none.contains(&true) && place.field.is_none_or(|it| self.is_legacy || is_filled_in(it));
        let bodies = [(0, &old), (1, &new)]
            .map(|(side, all)| all[shared..].iter().map(|body| self.contents(body, side, shape, &place)).collect());
        let uncertainty = may_be_default.then_some("the provider may have a default for this block");
        self.add(&place, None, uncertainty, false, trail(whole[1])).bodies = bodies;
    }

    /// The arguments of a body of the base (side 0) or the head (side 1).
    fn contents(
        &self,
        body: &Config,
        side: usize,
        shape: Option<&'a Shape>,
        place: &ArgumentPath<'a>,
    ) -> Vec<Difference> {
        let mut found = self.trial([&Config::default(), body], shape, place);
        // The expression of a value is looked up in the head.
        let mut remaining: Vec<&mut Difference> = found.iter_mut().filter(|_| side == 0).collect();
        while let Some(difference) = remaining.pop() {
            difference.origin = WrittenAt::default();
            remaining.extend(difference.bodies.iter_mut().flatten().flatten());
        }
        found
    }

    /// The differences between two bodies, which are not recorded.
    fn trial(&self, bodies: [&Config; 2], shape: Option<&'a Shape>, place: &ArgumentPath<'a>) -> Vec<Difference> {
        let mut trial = Comparer { found: Vec::new(), ..*self };
        trial.body(bodies, shape, Some(place));
        trial.found
    }

    /// The top-level arguments that are not set, and whose default differs between the two provider versions.
    fn changed_defaults(&mut self, old_shape: &Shape, shape: &'a Shape, configs: [&Config; 2]) {
        let is_unset =
            |name: &str| configs.iter().all(|config| config.argument(name).is_none_or(|it| it.value.is_null()));
        for field in shape.fields.iter().filter(|field| is_unset(&field.name)) {
            let [old, new] = [old_shape.field(&field.name), Some(field)].map(unset_value);
            if !old.is_null() && !new.is_null() && self.prints.of(&old) != self.prints.of(&new) {
                let place = self.place(&field.name, Some(field), None, configs[1]);
                self.add(&place, Some([old, new]), Some(NEW_DEFAULT), false, Trail::EMPTY);
            }
        }
    }

    fn provider_settings(&mut self, shape: &'a Shape, configs: [&Config; 2], providers: [&Config; 2]) {
        for name in changes::places().filter(|name| configs.iter().all(|config| config.argument(name).is_none())) {
            let field = shape.field(name).filter(|field| field.is_settable());
            if let (Some(field), [Some(old), Some(new)]) = (field, providers.map(|provider| provider.argument(name))) {
                let place = self.place(&field.name, Some(field), None, configs[1]);
                let uncertainty = Some("the provider may not apply this setting to existing resources");
                self.value(
                    [&old.value, &new.value],
                    &ArgumentPath { site: Some(new.site), uncertainty, ..place },
                    false,
                );
            }
        }
        for defaults in changes::defaults() {
            let Some(field) = shape.field(&defaults.merged) else { continue };
            let given =
                providers.map(|provider| provider.arguments_at(&defaults.setting).pop().map(|(argument, _)| argument));
            // What the resource sets itself hides the default.
            let in_effect = |(given, config): (Option<&foreplan_analysis::Argument>, &Config)| {
                let own = config.argument(&defaults.own).map(|own| &own.value);
                let given = given
                    .map(|it| it.value.clone())
                    .filter(|it| !it.is_null())
                    .unwrap_or_else(|| Value::object(Vec::new()));
                let Some(mut entries) = given.entries() else { return given };
                entries.retain(|(key, value)| !value.is_null() && own.is_none_or(|own| own.get(key).is_none()));
                let as_text = |value: Value| match value.kind {
                    Kind::Bool(_) | Kind::Number(_) if !value.is_hidden() => {
                        Value::string(value.to_string()).with(&value.trail)
                    }
                    _ => value,
                };
                Value::object(entries.into_iter().map(|(key, value)| (key, as_text(value))).collect())
                    .with(&given.trail)
            };
            let [old, new] = [(given[0], configs[0]), (given[1], configs[1])].map(in_effect);
            let is_hidden = configs[1].argument(&defaults.own).is_some_and(|own| own.value.is_opaque());
            let place = ArgumentPath {
                site: given[1].map(|argument| argument.site),
                replaces: [Replaces::Never; 2],
                uncertainty: is_hidden.then_some("the resource's own tags may override the default"),
                ..self.place(&field.name, Some(field), None, configs[1])
            };
            if !self.found.iter().any(|found| found.argument == defaults.own && found.uncertainty.is_none()) {
                self.value([&old, &new], &place, false);
            }
        }
    }

    fn add(
        &mut self,
        place: &ArgumentPath,
        values: Option<[Value; 2]>,
        uncertainty: Option<&'static str>,
        is_unknown: bool,
        trail: Trail,
    ) -> &mut Difference {
        let replaces = place.replaces[usize::from(is_unknown)];
        let of_provider = match replaces {
            Replaces::NotProbed if self.plan.kind.is_none() => Some(
                "Foreplan has no schema for this resource type, so it cannot determine whether this forces replacement",
            ),
            Replaces::NotProbed => Some("Foreplan has no data on whether it forces replacement"),
            Replaces::Conditionally => Some("only some changes to it force replacement"),
            Replaces::Always | Replaces::Never => None,
        };
        self.found.push_mut(Difference {
            argument: place.argument.clone(),
            path: place.path.clone(),
            site: place.site,
            // Without a schema, any string that is written in the argument could be a secret.
            origin: if place.may_be_secret { WrittenAt::default() } else { place.origin.clone() },
            values,
            bodies: Default::default(),
            lacks_schema: self.plan.kind.is_none(),
            replaces: replaces != Replaces::Never,
            uncertainty: uncertainty.or(place.uncertainty).or(of_provider),
            is_unknown,
            is_secret: false,
            is_only_marked: false,
            trail,
        })
    }
}

/// Whether a value differs in every plan, as `timestamp()` does. The base is assumed to have no pending changes.
pub(crate) fn is_never_settled(value: &Value) -> bool {
    value.holds_unknown() && value.marks().contains(Marks::IMPURE) && !value.marks().contains(EDITED)
}

/// Whether two lists have the same elements in another order, and some of those cannot be determined.
pub(crate) fn is_reordered(prints: &Fingerprints, lists: [&Value; 2]) -> bool {
    let elements = |list: &Value| {
        let is_ordered = !matches!(list.ty(), Type::Set(_));
        let items = list.items().filter(|_| list.holds_opaque() && !list.holds_unknown() && is_ordered)?;
        Some(Vec::from_iter(items.iter().map(|item| prints.of(item))))
    };
    let [Some(mut old), Some(mut new)] = lists.map(elements) else { return false };
    let differs = old != new;
    old.sort_unstable();
    new.sort_unstable();
    differs && old == new
}

fn is_untyped(value: &Value) -> bool {
    value.is_null() || value.ty() == Type::Dynamic
}
