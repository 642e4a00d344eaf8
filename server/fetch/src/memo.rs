//! Work that several threads may need, and that one of them does.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use anyhow::{Result, anyhow};

type Slot<V> = Arc<OnceLock<Result<V, String>>>;

/// A failure is kept too, so that a host that is down is asked once.
pub struct SharedResults<K, V>(Mutex<BTreeMap<K, Slot<V>>>);

impl<K, V> Default for SharedResults<K, V> {
    fn default() -> Self {
        SharedResults(Mutex::default())
    }
}

impl<K: Ord + Clone, V: Clone> SharedResults<K, V> {
    pub fn get(&self, key: &K, work: impl FnOnce() -> Result<V>) -> Result<V> {
        let slot = self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key.clone()).or_default().clone();
        slot.get_or_init(|| work().map_err(|error| format!("{error:#}"))).clone().map_err(|reason| anyhow!(reason))
    }
}
