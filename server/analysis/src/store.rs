//! The cache of everything read, and the record of who read what.

use std::cell::RefCell;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use foreplan_value::{FileId, Site};
use parking_lot::RwLock;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::shape::Shapes;
use crate::{Entry, Files, Location, Module, Source};

pub struct Store {
    files: Arc<dyn Files>,
    state: RwLock<State>,
    evaluations: AtomicU64,
    pub(crate) shapes: Arc<Shapes>,
}

#[derive(Clone, Default)]
struct State {
    revision: u64,
    ids: FxHashMap<Arc<Path>, FileId>,
    slots: Vec<Slot>,
    /// From the target of a symbolic link to the links that were read.
    links: FxHashMap<PathBuf, FxHashSet<FileId>>,
}

/// A file or a folder, whether or not it exists.
#[derive(Clone)]
struct Slot {
    path: Arc<Path>,
    changed_at: u64,
    source: Option<Arc<Source>>,
    listing: Option<Arc<[Entry]>>,
    /// With and without the `.tofu` files.
    modules: [Option<(Arc<Module>, Dependencies)>; 2],
}

/// The files and folders that a result was computed from, and when.
#[derive(Debug, Clone, Default)]
pub struct Dependencies {
    revision: u64,
    ids: Arc<[FileId]>,
}

impl Dependencies {
    pub fn contains(&self, id: FileId) -> bool {
        self.ids.binary_search(&id).is_ok()
    }
}

impl Store {
    pub fn new(files: Arc<dyn Files>) -> Store {
        Store { files, state: RwLock::default(), evaluations: AtomicU64::new(0), shapes: Arc::default() }
    }

    /// A store that starts with all that this one has read, and reads the rest through a view of its files.
    pub fn fork(&self, view: impl FnOnce(Arc<dyn Files>) -> Arc<dyn Files>) -> Store {
        let state = RwLock::new(self.state.read().clone());
        Store { files: view(self.files.clone()), state, evaluations: AtomicU64::new(0), shapes: self.shapes.clone() }
    }

    pub fn reader(&self) -> Reader<'_> {
        Reader { store: self, revision: self.state.read().revision, ids: RefCell::default() }
    }

    pub fn id(&self, path: &Path) -> FileId {
        if let Some(id) = self.state.read().ids.get(path) {
            return *id;
        }
        let state = &mut *self.state.write();
        let path: Arc<Path> = path.into();
        *state.ids.entry(path.clone()).or_insert_with(|| {
            state.slots.push(Slot { path, changed_at: 0, source: None, listing: None, modules: [None, None] });
            FileId(state.slots.len() as u32 - 1)
        })
    }

    /// None for a file that was not parsed, such as a template.
    pub fn source(&self, id: FileId) -> Option<Arc<Source>> {
        self.state.read().slots.get(id.0 as usize)?.source.clone()
    }

    /// Where a node is now. None for a node of a template file or one that an edit removed.
    pub fn locate(&self, site: Site) -> Option<Location> {
        let source = self.source(site.file)?;
        Some(Location { span: source.tree.span_of(site.node)?, source })
    }

    /// Forgets a file or a folder that was edited, created or deleted, and the listings that this changes.
    pub fn changed(&mut self, path: &Path) {
        let target = self.files.resolve(path);
        let state = self.state.get_mut();
        state.revision += 1;
        let known = state.ids.get(path).copied();
        let mut changed: Vec<FileId> = match known {
            Some(id) if state.slots[id.0 as usize].source.is_some() => vec![id],
            _ => state.ids.iter().filter(|(other, _)| other.starts_with(path)).map(|(_, id)| *id).collect(),
        };
        for target in [Some(path), target.as_deref()].into_iter().flatten() {
            changed.extend(state.links.get(target).into_iter().flatten());
            changed.extend(state.ids.get(target));
        }
        for folder in path.ancestors().skip(1) {
            let Some(id) = state.ids.get(folder) else { continue };
            if state.slots[id.0 as usize].listing.as_ref().is_some_and(|old| *old != list(&*self.files, folder)) {
                changed.push(*id);
            }
        }
        for id in changed {
            let slot = &mut state.slots[id.0 as usize];
            *slot = Slot {
                path: slot.path.clone(),
                changed_at: state.revision,
                source: None,
                listing: None,
                modules: [None, None],
            };
        }
    }

    pub fn is_current(&self, dependencies: &Dependencies) -> bool {
        let state = self.state.read();
        dependencies.revision == state.revision
            || dependencies.ids.iter().all(|id| state.slots[id.0 as usize].changed_at <= dependencies.revision)
    }

    /// The files and folders that were read, or looked for, on behalf of a result.
    pub fn paths(&self, dependencies: &Dependencies) -> Vec<Arc<Path>> {
        let state = self.state.read();
        dependencies.ids.iter().map(|id| state.slots[id.0 as usize].path.clone()).collect()
    }

    /// How many module instances have been evaluated, not counting those that were reused.
    pub fn evaluations(&self) -> u64 {
        self.evaluations.load(Ordering::Relaxed)
    }

    pub(crate) fn count_evaluation(&self) {
        self.evaluations.fetch_add(1, Ordering::Relaxed);
    }

    fn slot<T>(&self, id: FileId, read: impl FnOnce(&Slot) -> T) -> T {
        read(&self.state.read().slots[id.0 as usize])
    }

    fn slot_mut<T>(&self, id: FileId, write: impl FnOnce(&mut Slot) -> T) -> T {
        write(&mut self.state.write().slots[id.0 as usize])
    }
}

fn list(files: &dyn Files, folder: &Path) -> Arc<[Entry]> {
    let mut entries = files.list(folder).unwrap_or_default();
    entries.sort();
    entries.into()
}

/// Reads through the store, and records each read, miss and listing.
pub struct Reader<'a> {
    pub store: &'a Store,
    revision: u64,
    ids: RefCell<FxHashSet<FileId>>,
}

impl Reader<'_> {
    pub fn dependencies(&self) -> Dependencies {
        let mut ids: Vec<FileId> = self.ids.borrow().iter().copied().collect();
        ids.sort_unstable();
        Dependencies { revision: self.revision, ids: ids.into() }
    }

    pub fn depend_on(&self, dependencies: &Dependencies) {
        self.ids.borrow_mut().extend(dependencies.ids.iter());
    }

    /// Sorted by name, and empty for a folder that cannot be listed.
    pub fn listing(&self, folder: &Path) -> Arc<[Entry]> {
        let id = self.record(folder);
        self.store.slot(id, |slot| slot.listing.clone()).unwrap_or_else(|| {
            let listing = list(&*self.store.files, folder);
            self.store.slot_mut(id, |slot| slot.listing.get_or_insert(listing).clone())
        })
    }

    pub fn has(&self, folder: &Path, name: &str) -> bool {
        self.listing(folder).binary_search_by(|entry| entry.name.as_str().cmp(name)).is_ok()
    }

    /// A file that cannot be read gives an empty source with one error.
    pub fn source(&self, path: &Path) -> Arc<Source> {
        let id = self.record(path);
        self.store.slot(id, |slot| slot.source.clone()).unwrap_or_else(|| {
            let shared_path = self.store.slot(id, |slot| slot.path.clone());
            let source = Arc::new(Source::parse(id, shared_path, self.store.files.read(path)));
            self.store.slot_mut(id, |slot| slot.source.get_or_insert(source).clone())
        })
    }

    pub fn bytes(&self, path: &Path) -> io::Result<Arc<[u8]>> {
        self.record(path);
        self.store.files.read(path)
    }

    /// Follows symbolic links, so that a later change of the target counts as a change of `path`.
    pub fn resolve(&self, path: &Path) -> Option<PathBuf> {
        let id = self.record(path);
        let target = self.store.files.resolve(path)?;
        if target != path {
            self.store.state.write().links.entry(target.clone()).or_default().insert(id);
        }
        Some(target)
    }

    pub fn module(&self, folder: &Path, with_tofu: bool) -> Arc<Module> {
        let id = self.store.id(folder);
        let cached = self.store.slot(id, |slot| slot.modules[usize::from(with_tofu)].clone());
        let (module, dependencies) = cached.filter(|(_, read)| self.store.is_current(read)).unwrap_or_else(|| {
            let reader = self.store.reader();
            let loaded = (Arc::new(Module::load(&reader, folder, with_tofu)), reader.dependencies());
            self.store.slot_mut(id, |slot| slot.modules[usize::from(with_tofu)] = Some(loaded.clone()));
            loaded
        });
        self.depend_on(&dependencies);
        module
    }

    /// Differs whenever the content of something that was read so far may differ.
    pub(crate) fn stamp(&self) -> u64 {
        let state = self.store.state.read();
        self.ids.borrow().iter().map(|id| state.slots[id.0 as usize].changed_at).max().unwrap_or(0)
    }

    fn record(&self, path: &Path) -> FileId {
        let id = self.store.id(path);
        self.ids.borrow_mut().insert(id);
        id
    }
}
