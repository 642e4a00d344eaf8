//! What a saved plan does to one instance of a resource or a data source.

use std::sync::OnceLock;

use foreplan_syntax::Name;
use foreplan_value::PlannedEvent;
use serde_json::Value as Json;
use serde_json::value::RawValue;

use super::SavedPart;
use crate::Address;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum SavedAction {
    Delete,
    Replace,
    Forget,
    Update,
    Create,
    /// A data source is read during the apply.
    Read,
    /// For a data source, this means that it was read during the plan.
    None,
}

impl SavedAction {
    /// As the JSON of a plan names it.
    pub fn name(self) -> &'static str {
        self.words()[0]
    }

    /// As in "3 to destroy".
    pub fn verb(self) -> &'static str {
        self.words()[1]
    }

    /// As in "will be destroyed".
    pub fn participle(self) -> &'static str {
        self.words()[2]
    }

    fn words(self) -> [&'static str; 3] {
        match self {
            SavedAction::Delete => ["delete", "destroy", "destroyed"],
            SavedAction::Replace => ["replace", "replace", "replaced"],
            SavedAction::Forget => ["forget", "remove from the state", "removed from the state"],
            SavedAction::Update => ["update", "update", "updated in place"],
            SavedAction::Create => ["create", "create", "created"],
            SavedAction::Read => ["read", "read during the apply", "read during the apply"],
            SavedAction::None => ["no-op", "leave unchanged", "left unchanged"],
        }
    }
}

pub struct SavedInstance {
    pub address: Address,
    pub action: SavedAction,
    pub creates_first: bool,
    /// It is left over from a replacement that did not finish.
    pub is_deposed: bool,
    /// Terraform's `action_reason`, such as `replace_because_tainted`. It may be empty.
    pub reason: Name,
    /// The paths of the values that force the replacement.
    pub replace_paths: Vec<Vec<Json>>,
    raw: RawObjects,
    /// Most instances neither change nor are read, so their objects are never parsed.
    parsed: OnceLock<Objects<Json>>,
}

/// Each pair is an object and its sensitivity marks.
#[derive(Default)]
pub(super) struct Objects<T> {
    pub before: [T; 2],
    pub after: [T; 2],
    pub unknown: T,
    /// What the state had, if the refresh found something else.
    pub before_drift: Option<[T; 2]>,
}

pub(super) type RawObjects = Objects<Option<Box<RawValue>>>;

impl SavedInstance {
    pub(super) fn new(address: Address, action: SavedAction, raw: RawObjects) -> SavedInstance {
        let (creates_first, is_deposed, reason, replace_paths, parsed) = Default::default();
        SavedInstance { address, action, creates_first, is_deposed, reason, replace_paths, raw, parsed }
    }

    fn objects(&self) -> &Objects<Json> {
        let parse = |raw: &Option<Box<RawValue>>| {
            raw.as_ref().and_then(|raw| serde_json::from_str(raw.get()).ok()).unwrap_or_default()
        };
        self.parsed.get_or_init(|| Objects {
            before: self.raw.before.each_ref().map(parse),
            after: self.raw.after.each_ref().map(parse),
            unknown: parse(&self.raw.unknown),
            before_drift: self.raw.before_drift.as_ref().map(|pair| pair.each_ref().map(parse)),
        })
    }

    /// The object as it exists now. It is null if there is none.
    pub fn before(&self) -> SavedPart<'_> {
        SavedPart::new(&self.objects().before, &Json::Null)
    }

    pub fn after(&self) -> SavedPart<'_> {
        SavedPart::new(&self.objects().after, &self.objects().unknown)
    }

    /// The object as the last apply left it, if it has been changed or deleted outside Terraform.
    pub fn before_drift(&self) -> Option<SavedPart<'_>> {
        self.raw.before_drift.as_ref()?;
        Some(SavedPart::new(self.objects().before_drift.as_ref()?, &Json::Null))
    }

    /// Whether the apply creates a new object for it.
    pub fn creates(&self) -> bool {
        matches!(self.action, SavedAction::Create | SavedAction::Replace)
    }

    /// Whether the configuration still has it.
    pub fn is_configured(&self) -> bool {
        !matches!(self.action, SavedAction::Delete | SavedAction::Forget)
    }

    /// The top-level arguments and blocks that force the replacement.
    pub fn replacing_fields(&self) -> Vec<&str> {
        let mut names: Vec<&str> = self.replace_paths.iter().filter_map(|path| path.first()?.as_str()).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// Why it is replaced, if the reason is not in its arguments.
    pub fn replacement_request(&self) -> Option<PlannedEvent> {
        match self.reason.as_str() {
            "replace_because_tainted" => Some(PlannedEvent::Tainted),
            "replace_by_request" => Some(PlannedEvent::Requested),
            "replace_by_triggers" => Some(PlannedEvent::Triggered),
            _ => None,
        }
    }

    /// What the plan alone says about a value that it changes.
    pub fn change_at(&self, path: &[Json]) -> PlannedEvent {
        let name = Name::from(path.first().and_then(Json::as_str).unwrap_or_default());
        let [before, after] = [self.before(), self.after()].map(|object| object.at(path));
        match self.before_drift() {
            Some(stored) if stored.at(path).equals(after) => PlannedEvent::Drifted(name),
            _ if after.differs_from(before) => PlannedEvent::Differs(name),
            _ => PlannedEvent::Unknown(name),
        }
    }

    pub(super) fn has_sensitive_part(&self) -> bool {
        [&self.raw.before[1], &self.raw.after[1]].into_iter().flatten().any(|marks| marks.get().contains("true"))
    }
}

impl std::fmt::Debug for SavedInstance {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{:?} {}", self.action, self.address)
    }
}
