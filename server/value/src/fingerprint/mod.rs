//! Records how each opaque value was made, so that two plans can be compared for whether they hold the same one.
//!
//! A fingerprint belongs to one allocation of an [`Opaque`]. A copy shares it, and whatever is computed from it has
//! none until it is given one. So a gap in the bookkeeping makes two values "perhaps different", and never the same.

mod text;

use std::cell::RefCell;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Kind, Marks, Opaque, Value};
pub(crate) use text::TextPiece;

/// By address. Each entry keeps its value alive, so that the address is not used again.
type FingerprintEntry = FxHashMap<usize, (Arc<Opaque>, Arc<Made>)>;

#[derive(Default)]
pub struct Fingerprints {
    known: RefCell<FingerprintEntry>,
}

/// The fingerprints of some values, for another evaluation to [adopt](Fingerprints::adopt).
#[derive(Clone, Default)]
pub struct ExportedFingerprints(FingerprintEntry);

impl std::fmt::Debug for ExportedFingerprints {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} fingerprints", self.0.len())
    }
}

pub(crate) struct Made {
    print: u64,
    form: FingerprintForm,
}

pub(crate) enum FingerprintForm {
    Plain,
    /// Two of one family with different fingerprints are different.
    Identifier {
        family: u64,
    },
    Text(Vec<TextPiece>),
    /// The result of a function that gives different results for different arguments.
    Encoded {
        function: u64,
        argument: Value,
    },
    Set(Vec<Value>),
    /// The instances of a block. The fingerprints of its typical member identify everything but the key.
    Instances,
    /// The plan fails at it, so it has no value to compare.
    Failed,
}

/// What can be said of two values that the plan knows.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    Same,
    Undecided,
    Different,
}

/// A fingerprint of something that is not a value.
pub fn fingerprint(of: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    of.hash(&mut hasher);
    hasher.finish()
}

impl Fingerprints {
    /// A fingerprint that nothing else has.
    pub fn fresh(&self) -> u64 {
        // Fingerprints from different evaluations are compared, so they share the counter.
        static COUNT: AtomicU64 = AtomicU64::new(0);
        fingerprint(("fresh", COUNT.fetch_add(1, Ordering::Relaxed)))
    }

    pub fn export<'a>(&self, values: impl IntoIterator<Item = &'a Value>) -> ExportedFingerprints {
        let (known, mut exported) = (self.known.borrow(), FingerprintEntry::default());
        let mut pending: Vec<&Value> = values.into_iter().collect();
        while let Some(value) = pending.pop() {
            match &value.kind {
                Kind::Opaque(opaque) => {
                    let address = Arc::as_ptr(opaque).addr();
                    exported.extend(known.get(&address).map(|entry| (address, entry.clone())));
                    pending.extend(opaque.seen.iter().chain(&opaque.typical));
                }
                _ if value.holds_opaque() => pending.extend(value.children()),
                _ => {}
            }
        }
        ExportedFingerprints(exported)
    }

    pub fn adopt(&self, exported: &ExportedFingerprints) {
        self.known.borrow_mut().extend(exported.0.iter().map(|(address, entry)| (*address, entry.clone())));
    }

    /// Equal for values that are the same, whether they are lists or tuples, and maps or objects.
    pub fn of(&self, value: &Value) -> u64 {
        let all = |members: &[Value]| members.iter().map(|member| self.of(member)).collect::<Vec<u64>>();
        match &value.kind {
            Kind::Null(_) => 0,
            Kind::Bool(value) => fingerprint(("bool", value)),
            Kind::Number(number) => fingerprint(("number", number)),
            Kind::String(text) => fingerprint(("string", text)),
            Kind::Sequence(sequence) => fingerprint((value.is_set(), all(sequence.items()))),
            Kind::Mapping(mapping) => {
                fingerprint(mapping.entries().iter().map(|(key, it)| (key, self.of(it))).collect::<Vec<_>>())
            }
            Kind::Unknown(_) | Kind::Opaque(_) => self.made(value).map_or_else(|| self.fresh(), |made| made.print),
        }
    }

    /// Gives each opaque part that has no fingerprint one that is made from `source` and its place in the value.
    #[must_use]
    pub fn complete(&self, value: Value, source: u64) -> Value {
        self.spread(value, source, false)
    }

    /// Like [`complete`](Self::complete), for every opaque part.
    #[must_use]
    pub fn rename(&self, value: Value, source: u64) -> Value {
        self.spread(value, source, true)
    }

    /// For the id of an object, which no other of its family has.
    #[must_use]
    pub fn identify(&self, value: Value, object: u64, family: u64) -> Value {
        self.record(value, Made { print: fingerprint((object, family)), form: FingerprintForm::Identifier { family } })
    }

    /// For the instances of a block whose keys cannot be determined from the configuration.
    #[must_use]
    pub fn instances(&self, value: Value, source: u64) -> Value {
        match value.is_opaque() {
            true => self.record(value, Made { print: source, form: FingerprintForm::Instances }),
            false => self.complete(value, source),
        }
    }

    pub(crate) fn are_instances(&self, value: &Value) -> bool {
        self.made(value).is_some_and(|made| matches!(made.form, FingerprintForm::Instances))
    }

    /// One of those instances. An edit of one argument leaves its other attributes as they are.
    pub(crate) fn at_key(&self, typical: Value, key: u64) -> Value {
        match &typical.kind {
            Kind::Opaque(_) => self.rename(typical.clone(), fingerprint((self.of(&typical), key))),
            _ if typical.holds_opaque() => typical.map_children(|member| self.at_key(member.clone(), key)),
            _ => typical,
        }
    }

    /// Marks a value as the placeholder for an expression that fails.
    #[must_use]
    pub fn fail(&self, value: Value) -> Value {
        self.record(value, Made { print: 1, form: FingerprintForm::Failed })
    }

    /// Passes the fingerprints of a value on to what it was converted to.
    #[must_use]
    pub fn carry(&self, from: &Value, to: Value) -> Value {
        if !to.holds_opaque() || self.made(&to).is_some() {
            return to;
        }
        match (&from.kind, &to.kind, self.made(from)) {
            (_, Kind::Opaque(_), Some(made))
                if from.is_set() || !to.is_set() || matches!(made.form, FingerprintForm::Failed) =>
            {
                self.share(to, made)
            }
            (Kind::Sequence(members), Kind::Opaque(_), _) if to.is_set() => self.set(to, members.items().to_vec()),
            (Kind::Sequence(old), Kind::Sequence(new), _) if old.items().len() == new.items().len() => {
                let mut old = old.items().iter();
                to.map_children(|new| old.next().map_or_else(|| new.clone(), |old| self.carry(old, new.clone())))
            }
            (Kind::Mapping(_), Kind::Mapping(new), _) => {
                let mut old = new.entries().iter().map(|(key, _)| from.get(key));
                to.map_children(|new| {
                    old.next().flatten().map_or_else(|| new.clone(), |old| self.carry(&old, new.clone()))
                })
            }
            _ => self.complete(to, fingerprint(("toset", [self.of(from)]))),
        }
    }

    /// The argument of the `jsonencode` or the like that made a value.
    pub fn decoded(&self, value: &Value) -> Option<Value> {
        if let FingerprintForm::Encoded { argument, .. } = &self.made(value)?.form {
            Some(argument.clone())
        } else {
            None
        }
    }

    pub fn compare(&self, left: &Value, right: &Value) -> Likeness {
        if self.has_failed(left) || self.has_failed(right) || self.of(left) == self.of(right) {
            return Likeness::Same;
        }
        let made = [left, right].map(|value| self.made(value));
        match (&left.kind, &right.kind, made.each_ref().map(|made| made.as_ref().map(|it| &it.form))) {
            (Kind::Sequence(old), Kind::Sequence(new), _) if old.items().len() == new.items().len() => {
                self.compare_all(old.items().iter().zip(new.items()))
            }
            (Kind::Mapping(old), Kind::Mapping(new), _) if keys(old).eq(keys(new)) => {
                self.compare_all(left.children().zip(right.children()))
            }
            _ if !left.is_opaque() && !right.is_opaque() && !left.is_unknown() && !right.is_unknown() => {
                Likeness::Different
            }
            (
                ..,
                [
                    Some(FingerprintForm::Encoded { function, argument }),
                    Some(FingerprintForm::Encoded { function: other, argument: new }),
                ],
            ) if function == other => self.compare(argument, new),
            (
                ..,
                [Some(FingerprintForm::Identifier { family }), Some(FingerprintForm::Identifier { family: other })],
            ) if family == other => Likeness::Different,
            _ if left.is_set() && right.is_set() => self.compare_sets(left, right),
            _ if left.is_null() && right.is_surely_not_null() || right.is_null() && left.is_surely_not_null() => {
                Likeness::Different
            }
            _ if self.differ_in_a_key(left, right) || self.differ_as_text(left, right) => Likeness::Different,
            _ => Likeness::Undecided,
        }
    }

    fn compare_all<'a>(&self, pairs: impl Iterator<Item = (&'a Value, &'a Value)>) -> Likeness {
        pairs.map(|(old, new)| self.compare(old, new)).max().unwrap_or(Likeness::Same)
    }

    fn compare_sets(&self, left: &Value, right: &Value) -> Likeness {
        let members = |set: &Value| match self.made(set).as_deref() {
            Some(Made { form: FingerprintForm::Set(members), .. }) => Some(members.clone()),
            _ => set.items(),
        };
        let Some((left, right)) = members(left).zip(members(right)) else { return Likeness::Undecided };
        let has_extra = |some: &[Value], others: &[Value]| {
            let shared: FxHashSet<u64> = others.iter().map(|other| self.of(other)).collect();
            let mut changed = some.iter().filter(|one| !shared.contains(&self.of(one)));
            changed.any(|one| others.iter().all(|other| self.compare(other, one) == Likeness::Different))
        };
        let is_different = has_extra(&left, &right) || has_extra(&right, &left);
        if is_different { Likeness::Different } else { Likeness::Undecided }
    }

    /// Of the keys that both maps have whatever else is merged in.
    fn differ_in_a_key(&self, left: &Value, right: &Value) -> bool {
        let is_different = |(key, old): &(_, Value)| {
            let new = right.visible().get(foreplan_syntax::Name::as_str(key));
            let is_sure = |new: &Value| !(old.marks() | new.marks()).contains(Marks::ASSUMED);
            new.is_some_and(|new| is_sure(&new) && self.compare(old, &new) == Likeness::Different)
        };
        left.visible().as_mapping().is_some_and(|mapping| mapping.entries().iter().any(is_different))
    }

    pub(crate) fn has_failed(&self, value: &Value) -> bool {
        match self.made(value) {
            Some(made) => matches!(made.form, FingerprintForm::Failed),
            None => false,
        }
    }

    pub fn holds_failure(&self, value: &Value) -> bool {
        self.has_failed(value)
            || value.has_shape() && value.holds_unseen() && value.children().any(|it| self.holds_failure(it))
    }

    pub(crate) fn set(&self, value: Value, members: Vec<Value>) -> Value {
        let mut prints: Vec<u64> = members.iter().map(|member| self.of(member)).collect();
        prints.sort_unstable();
        prints.dedup();
        self.record(value, Made { print: fingerprint((true, prints)), form: FingerprintForm::Set(members) })
    }

    pub(crate) fn encoded(&self, value: Value, function: &str, argument: &Value) -> Value {
        let (function, argument) = (fingerprint(function), argument.clone());
        let print = fingerprint((function, self.of(&argument)));
        self.record(value, Made { print, form: FingerprintForm::Encoded { function, argument } })
    }

    fn made(&self, value: &Value) -> Option<Arc<Made>> {
        let Kind::Opaque(opaque) = &value.kind else { return None };
        self.known.borrow().get(&Arc::as_ptr(opaque).addr()).map(|(_, made)| made.clone())
    }

    fn spread(&self, value: Value, source: u64, replaces: bool) -> Value {
        match &value.kind {
            Kind::Opaque(_) if replaces || self.made(&value).is_none() => {
                self.record(value, Made { print: source, form: FingerprintForm::Plain })
            }
            Kind::Sequence(_) | Kind::Mapping(_) if value.holds_opaque() => {
                let mut keys = value.as_mapping().into_iter().flat_map(keys);
                let mut position = 0..;
                value.map_children(|member| {
                    let place = keys.next().map_or_else(|| fingerprint(position.next()), fingerprint);
                    self.spread(member.clone(), fingerprint((source, place)), replaces)
                })
            }
            _ => value,
        }
    }

    fn record(&self, value: Value, made: Made) -> Value {
        self.share(value, Arc::new(made))
    }

    fn share(&self, value: Value, made: Arc<Made>) -> Value {
        let Kind::Opaque(opaque) = &value.kind else { return value };
        // A step that is added to a member's trail would make a new allocation, so those trails move to the whole.
        let traced = value.members_trail().only(Marks::STALE);
        let inner = |part: &Option<Value>, label: &str| {
            part.as_ref().map(|part| self.complete(part.without_marks(Marks::STALE), fingerprint((made.print, label))))
        };
        let (seen, typical) = (inner(&opaque.seen, "seen"), inner(&opaque.typical, "typical"));
        let own = Arc::new(Opaque {
            ty: opaque.ty.clone(),
            at_plan: opaque.at_plan,
            seen,
            typical,
            text: opaque.text.clone(),
        });
        self.known.borrow_mut().insert(Arc::as_ptr(&own).addr(), (own.clone(), made));
        Value { kind: Kind::Opaque(own), trail: value.trail.join(&traced) }
    }
}

fn keys(mapping: &crate::Mapping) -> impl Iterator<Item = &foreplan_syntax::Name> {
    mapping.entries().iter().map(|(key, _)| key)
}
