//! What other crates have worked out from one version of a module. It is freed with that version.

use std::any::{Any, TypeId};
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::Module;

#[derive(Debug, Default)]
pub(super) struct Remembered(Mutex<FxHashMap<(TypeId, u64), Arc<dyn Any + Send + Sync>>>);

impl Module {
    /// What `find` gave when it was first called for this type and key. The key is a hash of all that it reads besides the module.
    pub fn remembered<T: Any + Send + Sync>(&self, key: u64, find: impl FnOnce() -> T) -> Arc<T> {
        let key = (TypeId::of::<T>(), key);
        let known = self.remembered.0.lock().get(&key).cloned();
        known.and_then(|known| known.downcast().ok()).unwrap_or_else(|| {
            // Not under the lock: other roots go on meanwhile, and `find` may be broken off.
            let found = Arc::new(find());
            self.remembered.0.lock().insert(key, found.clone());
            found
        })
    }
}
