//! A cache for what is derived from provider data. That data never changes, so one cache serves the whole process.

use std::collections::HashMap;
use std::hash::Hash;

use parking_lot::RwLock;
use rustc_hash::{FxBuildHasher, FxHashMap};

pub(super) struct SharedTable<Key, T>(RwLock<FxHashMap<Key, T>>);

impl<Key: Eq + Hash, T: Clone> SharedTable<Key, T> {
    pub const fn new() -> Self {
        SharedTable(RwLock::new(HashMap::with_hasher(FxBuildHasher)))
    }

    /// `make` runs outside the lock, so it may use this table too.
    pub fn get_or_make(&self, key: Key, make: impl FnOnce() -> T) -> T {
        if let Some(known) = self.0.read().get(&key) {
            return known.clone();
        }
        let made = make();
        self.0.write().entry(key).or_insert(made).clone()
    }
}
