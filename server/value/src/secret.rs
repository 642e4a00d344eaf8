//! Marks values that must not be printed, and replaces them for display.

use std::sync::LazyLock;

use foreplan_syntax::{Name, NodeId};

use crate::{Event, FileId, Kind, Marks, Site, Trail, Value};

/// Replaces a secret in quoted text.
pub const MASK: &str = "***";

/// No message says where this mark comes from, so all values share one trail.
static SECRET: LazyLock<Trail> =
    LazyLock::new(|| Trail::origin(Marks::SECRET, Site { file: FileId(u32::MAX), node: NodeId(0) }, Event::Sensitive));

impl Value {
    /// Whether the value as a whole must not be printed. A value that is not hidden can still have hidden members.
    pub fn is_hidden(&self) -> bool {
        let can_hold_secret = !matches!(self.kind, Kind::Null(_) | Kind::Bool(_) | Kind::Unknown(_) | Kind::Opaque(_));
        self.trail.has(if can_hold_secret { Marks::HIDDEN } else { Marks::SENSITIVE })
    }

    /// Marks a known string or number as a secret. Other values, and the empty string, stay as they are.
    #[must_use]
    pub fn marked_secret(&self) -> Value {
        let has_content = self.as_number().is_some() || self.as_str().is_some_and(|text| !text.is_empty());
        if has_content { self.clone().with(&SECRET) } else { self.clone() }
    }

    /// Marks the whole value as sensitive, where no declaration says so.
    #[must_use]
    pub fn marked_sensitive(&self) -> Value {
        self.clone().with(&SECRET.recast(Marks::SECRET, Marks::SENSITIVE))
    }

    /// Changes each member of a known collection, which gets its key if it has one. `change` may only change trails.
    ///
    /// An opaque value stays as it is, because a copy of it would lose its fingerprint.
    #[must_use]
    pub fn map_members(&self, mut change: impl FnMut(Option<&Name>, &Value) -> Value) -> Value {
        let mut keys = self.as_mapping().into_iter().flat_map(|mapping| mapping.entries()).map(|(key, _)| key);
        if self.has_shape() { self.map_children(|member| change(keys.next(), member)) } else { self.clone() }
    }

    /// Removes [`Marks::SECRET`] from the value and its members.
    pub(crate) fn revealed(&self) -> Value {
        if !self.marks().contains(Marks::SECRET) {
            return self.clone();
        }
        let value = self.map_members(|_, member| member.revealed());
        Value { trail: value.trail.without(Marks::SECRET), ..value }
    }
}
