//! The parts of a module that have passed validation, so that no other root and no later edit validates them again.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashSet;

/// Each edit of a module that this one calls makes another setting, and the oldest go.
const KEPT_SETTINGS: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Part {
    Resource(usize),
    Call(usize),
    LocalsAndOutputs,
}

/// By a hash of the setting: the engine, the providers and the called modules.
#[derive(Debug, Default)]
pub(crate) struct SoundParts(Mutex<VecDeque<(u64, Arc<FxHashSet<Part>>)>>);

impl SoundParts {
    pub fn in_setting(&self, setting: u64) -> Arc<FxHashSet<Part>> {
        self.0.lock().iter().find(|(known, _)| *known == setting).map(|(_, parts)| parts.clone()).unwrap_or_default()
    }

    pub fn add(&self, setting: u64, parts: impl Iterator<Item = Part>) {
        let mut all = self.0.lock();
        let earlier = all.iter().position(|(known, _)| *known == setting).and_then(|index| all.remove(index));
        let (_, mut sound) = earlier.unwrap_or_default();
        Arc::make_mut(&mut sound).extend(parts);
        all.push_front((setting, sound));
        all.truncate(KEPT_SETTINGS);
    }
}
