//! The query layer: everything that is read or derived from files, cached with a record of what it was made from.
//!
//! A [`Store`] is one revision of the files. A clone is a snapshot, which later changes do not affect. A fork also has
//! caches of its own, so that it can hold another version of some files.

mod checkout;
mod data;
mod query;
mod reader;
mod reads;
#[cfg(test)]
mod tests;
mod unwinding;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use foreplan_value::{FileId, Memo, Site};
use indexmap::IndexMap;
use parking_lot::{Mutex, RwLock};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::source::{Files, Layer, Location, Node, Overlay, Source, with_native_separators};
use query::QueryCache;
pub use query::{Query, slot_of};
use reader::Dependency;
pub use reader::{Dependencies, Reader};
pub use unwinding::{Cancellation, Crash, catch_cancellation, catch_crash};

#[derive(Clone)]
pub struct Store {
    files: Overlay,
    revision: u64,
    /// The revision in which each input last changed.
    changes: Arc<FxHashMap<Dependency, u64>>,
    cache: Arc<QueryCache>,
    /// The cache of the latest revision. What a snapshot works out is offered to it, so that the work is not lost.
    latest: Arc<Mutex<Weak<QueryCache>>>,
    cancellations: Vec<Cancellation>,
    pub(crate) shared: Arc<Shared>,
}

/// What no change can outdate, so that a store and its forks have it in common.
#[derive(Default)]
pub(crate) struct Shared {
    /// By their text, which is much faster to hash than their names. Another spelling acts as a link.
    paths: RwLock<IndexMap<Box<OsStr>, Arc<Path>, FxBuildHasher>>,
    evaluations: AtomicU64,
    pub memo: Memo,
}

/// A number that is greater than all earlier ones, also in other stores.
fn next_number() -> u64 {
    static LAST: AtomicU64 = AtomicU64::new(1);
    LAST.fetch_add(1, Ordering::Relaxed)
}

fn history_from(cache: &Arc<QueryCache>) -> Arc<Mutex<Weak<QueryCache>>> {
    Arc::new(Mutex::new(Arc::downgrade(cache)))
}

impl Store {
    pub fn new(files: Arc<dyn Files>) -> Store {
        let (files, cache) = (Overlay { below: files, layer: Layer::default() }, Arc::default());
        let (changes, cancellations, shared) = Default::default();
        Store { files, revision: 0, changes, latest: history_from(&cache), cache, cancellations, shared }
    }

    /// A store that starts with all that this one has cached, and has a further layer over its files.
    pub fn fork(&self, layer: Layer) -> Store {
        let files = Overlay { below: Arc::new(self.files.clone()), layer: Layer::default() };
        let cache = Arc::new(self.cache.copy());
        let mut fork = Store { files, latest: history_from(&cache), cache, ..self.clone() };
        if !layer.is_empty() {
            fork.update(layer, &[]);
        }
        fork
    }

    pub fn layer(&self) -> &Layer {
        &self.files.layer
    }

    /// Says that a file or a folder was edited, created or deleted.
    pub fn changed(&mut self, path: &Path) {
        self.update(self.files.layer.clone(), &[path]);
    }

    /// Starts a new revision, with another layer, in which some paths under the layer have changed too.
    pub fn update(&mut self, layer: Layer, changed: &[&Path]) {
        let files = Overlay { below: self.files.below.clone(), layer };
        let mut paths: Vec<PathBuf> = files.layer.differences(&self.files.layer).map(Path::to_owned).collect();
        // A snapshot may yet read these through its own layer.
        paths.iter().flat_map(|path| path.ancestors()).for_each(|path| _ = self.id(path));
        paths.extend(changed.iter().map(|path| path.components().collect()));
        let mut outdated = self.outdated_by(&paths, &files);
        // A file that is saved through a link is reported under the name of the link.
        let known = changed.iter().filter(|path| self.known_id(path).is_some());
        let targets = known.filter_map(|path| Some(self.reader().real_path(path)).filter(|target| target != path));
        outdated.extend(self.outdated_by(&Vec::from_iter(targets), &files));
        self.files = files;
        self.revision = next_number();
        Arc::make_mut(&mut self.changes).extend(outdated.into_iter().map(|input| (input, self.revision)));
        // A snapshot that is changed starts a history of its own.
        if !std::ptr::eq(self.latest.lock().as_ptr(), &*self.cache) {
            self.latest = Arc::default();
        }
        let mut latest = self.latest.lock();
        self.cache = Arc::new(self.cache.copy());
        *latest = Arc::downgrade(&self.cache);
    }

    /// Makes the work on this store and its forks unwind once the token is cancelled. See [`catch_cancellation`].
    pub fn cancel_with(&mut self, cancellation: Cancellation) {
        self.cancellations.push(cancellation);
    }

    pub fn unwind_if_cancelled(&self) {
        self.cancellations.iter().for_each(Cancellation::unwind_if_cancelled);
    }

    pub fn id(&self, path: &Path) -> FileId {
        let path = &*with_native_separators(path);
        let add = || FileId(self.shared.paths.write().insert_full(path.as_os_str().into(), path.into()).0 as u32);
        self.known_id(path).unwrap_or_else(add)
    }

    fn known_id(&self, path: &Path) -> Option<FileId> {
        self.shared
            .paths
            .read()
            .get_index_of(with_native_separators(path).as_os_str())
            .map(|index| FileId(index as u32))
    }

    fn path(&self, id: FileId) -> Arc<Path> {
        self.shared.paths.read()[id.0 as usize].clone()
    }

    /// Where a node is now. None for a node of a file that was not parsed, or one that an edit removed.
    pub fn locate(&self, site: Site) -> Option<Location> {
        let source: Arc<Source> = self.source(site.file)?;
        Some(Location { span: source.span_of(site.node)?, source })
    }

    /// The target of a symbolic link, as it is written. None for anything else.
    pub fn link_target(&self, path: &Path) -> Option<PathBuf> {
        let own = self.reader().real_path(path.parent()?).join(path.file_name()?);
        if let Node::Link(target) = self.files.node(&own)? { Some(target) } else { None }
    }

    /// How many module instances this store and its forks have evaluated, not counting those that were reused.
    pub fn evaluations(&self) -> u64 {
        self.shared.evaluations.load(Ordering::Relaxed)
    }

    pub(crate) fn count_evaluation(&self) {
        self.shared.evaluations.fetch_add(1, Ordering::Relaxed);
    }
}
