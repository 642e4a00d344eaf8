//! The cache of everything read, and the record of who read what.

use std::any::{Any, TypeId};
use std::cell::RefCell;
use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use foreplan_value::{FileId, Memo, Site};
use indexmap::IndexSet;
use parking_lot::RwLock;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::{Entry, EntryKind, Files, Interruption, Location, Origin, Source};

/// Of the files that `file()` and its like read, this much is kept: many roots read the same few.
const KEPT_BYTES: usize = 8 << 20;

/// Keeps each file, listing and module that was read until it is [changed](Self::changed).
pub struct Store {
    files: Arc<dyn Files>,
    state: RwLock<State>,
    evaluations: AtomicU64,
    interruption: Option<Interruption>,
    pub(crate) shared: Arc<Shared>,
}

/// What no edit can outdate, so that a store and its forks have it in common.
#[derive(Default)]
pub(crate) struct Shared {
    paths: RwLock<IndexSet<Arc<Path>, FxBuildHasher>>,
    pub memo: Memo,
}

#[derive(Clone, Default)]
struct State {
    revision: u64,
    slots: FxHashMap<FileId, Slot>,
    kept_bytes: usize,
    /// From the target of a symbolic link to the links that were read.
    links: FxHashMap<PathBuf, FxHashSet<FileId>>,
}

/// A file or a folder, whether or not it exists.
#[derive(Clone, Default)]
struct Slot {
    changed_at: u64,
    source: Option<Arc<Source>>,
    /// As it was before the change, until it is parsed again.
    outdated: Option<Arc<Source>>,
    listing: Option<Arc<[Entry]>>,
    bytes: Option<Arc<[u8]>>,
    /// With its links followed.
    target: Option<Arc<Path>>,
    loaded: Vec<Loaded>,
}

/// Something that was made from a folder's files.
#[derive(Clone)]
struct Loaded {
    key: (TypeId, u64),
    result: Arc<dyn Any + Send + Sync>,
    read: Dependencies,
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
        Store {
            files,
            state: RwLock::default(),
            evaluations: AtomicU64::new(0),
            interruption: None,
            shared: Arc::default(),
        }
    }

    /// A store that starts with all that this one has read, and reads the rest through a view of its files.
    pub fn fork(&self, view: impl FnOnce(Arc<dyn Files>) -> Arc<dyn Files>) -> Store {
        self.with_state(self.state.read().clone(), view)
    }

    /// Like [`fork`](Self::fork), with only what one result was computed from. Its cost does not grow with the store.
    pub fn fork_for(&self, result: &Dependencies, view: impl FnOnce(Arc<dyn Files>) -> Arc<dyn Files>) -> Store {
        let state = self.state.read();
        let slots = result.ids.iter().filter_map(|id| Some((*id, state.slots.get(id)?.clone()))).collect();
        self.with_state(State { slots, links: state.links.clone(), ..*state }, view)
    }

    fn with_state(&self, state: State, view: impl FnOnce(Arc<dyn Files>) -> Arc<dyn Files>) -> Store {
        let (files, interruption, shared) = (view(self.files.clone()), self.interruption.clone(), self.shared.clone());
        Store { files, state: RwLock::new(state), evaluations: AtomicU64::new(0), interruption, shared }
    }

    /// While it has one, all plans from this store and its forks must be made within [`crate::unless_interrupted`].
    pub fn set_interruption(&mut self, interruption: Option<Interruption>) {
        self.interruption = interruption;
    }

    /// A place where work can be broken off.
    pub fn give_way(&self) {
        if self.interruption.as_ref().is_some_and(|is_due| is_due()) {
            super::interruption::break_off();
        }
    }

    pub fn reader(&self) -> Reader<'_> {
        Reader { store: self, revision: self.state.read().revision, ids: RefCell::default() }
    }

    pub fn id(&self, path: &Path) -> FileId {
        let known = self.shared.paths.read().get_index_of(path);
        FileId(known.unwrap_or_else(|| self.shared.paths.write().insert_full(path.into()).0) as u32)
    }

    /// None for a file that was not parsed, such as a template.
    pub fn source(&self, id: FileId) -> Option<Arc<Source>> {
        self.slot(id, |slot| slot.source.clone())
    }

    /// Where a node is now. None for a node of a template file or one that an edit removed.
    pub fn locate(&self, site: Site) -> Option<Location> {
        let source = self.source(site.file)?;
        Some(Location { span: source.span_of(site.node)?, source })
    }

    /// Forgets a file or a folder that was edited, created or deleted, and the listings that this changes.
    pub fn changed(&mut self, path: &Path) {
        self.changed_all(&[path]);
    }

    /// Like [`changed`](Self::changed) for each path, with each folder listed only once.
    pub fn changed_all(&mut self, all: &[&Path]) {
        let (state, paths) = (self.state.get_mut(), self.shared.paths.read());
        let id_of = |path: &Path| paths.get_index_of(path).map(|index| FileId(index as u32));
        let slot_of = |path: &Path| id_of(path).and_then(|id| Some((id, state.slots.get(&id)?)));
        let names_of = |path: &Path| state.links.get(path).into_iter().flatten().copied().chain(id_of(path));
        let (mut changed, mut folders, mut listed) = (Vec::new(), FxHashSet::default(), FxHashSet::default());
        for path in all.iter().copied() {
            let target = self.files.resolve(path);
            changed.extend([Some(path), target.as_deref()].into_iter().flatten().flat_map(names_of));
            // What has not been parsed may be a folder.
            folders.extend(slot_of(path).is_none_or(|(_, slot)| slot.source.is_none()).then_some(path));
            for (folder, below) in path.ancestors().skip(1).zip(path.ancestors()) {
                let Some(old) = names_of(folder).find_map(|id| state.slots.get(&id)?.listing.as_ref()) else {
                    continue;
                };
                // A folder on the way to something that exists is still there, and needs no second look.
                let name = below.file_name().unwrap_or_default().to_string_lossy();
                let entry = old.binary_search_by(|entry| entry.name.as_str().cmp(&name)).map(|index| &old[index]);
                let is_still_there =
                    target.is_some() && below != path && entry.is_ok_and(|entry| entry.kind == EntryKind::Folder);
                if !is_still_there && listed.insert(folder) && *old != list(&*self.files, folder) {
                    changed.extend(names_of(folder));
                }
            }
        }
        if !folders.is_empty() {
            let is_inside = |path: &Path| match all {
                [only] => path.starts_with(only),
                _ => path.ancestors().any(|folder| folders.contains(folder)),
            };
            changed.extend((0..).zip(paths.iter()).filter(|(_, path)| is_inside(path)).map(|(id, _)| FileId(id)));
            changed.extend(state.links.iter().filter(|(target, _)| is_inside(target)).flat_map(|(_, links)| links));
        }
        state.revision += 1;
        for id in changed {
            let old = state.slots.remove(&id).unwrap_or_default();
            state.kept_bytes -= old.bytes.map_or(0, |bytes| bytes.len());
            let outdated = old.source.or(old.outdated);
            state.slots.insert(id, Slot { changed_at: state.revision, outdated, ..Slot::default() });
        }
    }

    /// The paths under which a file has been read, through symbolic links, and this one.
    pub fn names_of(&self, path: &Path) -> Vec<Arc<Path>> {
        let target = self.files.resolve(path).unwrap_or_else(|| path.into());
        let (state, paths) = (self.state.read(), self.shared.paths.read());
        let links = state.links.get(&target).into_iter().flatten().map(|id| paths[id.0 as usize].clone());
        let names: BTreeSet<Arc<Path>> = links.chain([path.into(), target.as_path().into()]).collect();
        names.into_iter().collect()
    }

    pub fn link_target(&self, path: &Path) -> Option<PathBuf> {
        self.files.link_target(path)
    }

    pub fn is_current(&self, dependencies: &Dependencies) -> bool {
        let state = self.state.read();
        dependencies.revision == state.revision
            || dependencies.ids.iter().all(|id| state.changed_at(id) <= dependencies.revision)
    }

    /// The files and folders that were read, or looked for, on behalf of a result.
    pub fn paths(&self, dependencies: &Dependencies) -> Vec<Arc<Path>> {
        let paths = self.shared.paths.read();
        dependencies.ids.iter().map(|id| paths[id.0 as usize].clone()).collect()
    }

    /// How many module instances have been evaluated, not counting those that were reused.
    pub fn evaluations(&self) -> u64 {
        self.evaluations.load(Ordering::Relaxed)
    }

    pub(crate) fn count_evaluation(&self) {
        self.evaluations.fetch_add(1, Ordering::Relaxed);
    }

    /// Saves a system call for each name in the path, if its folder is known to have an entry that is no link.
    fn resolved_by_listing(&self, path: &Path) -> Option<PathBuf> {
        let (folder, name) = path.parent().zip(path.file_name()?.to_str())?;
        let (listing, target) =
            self.slot(self.id(folder), |slot| Some((slot.listing.clone()?, slot.target.clone()?)))?;
        let entry = &listing[listing.binary_search_by(|entry| entry.name.as_str().cmp(name)).ok()?];
        (!entry.is_link).then(|| target.join(name))
    }

    fn slot<T>(&self, id: FileId, read: impl FnOnce(&Slot) -> Option<T>) -> Option<T> {
        self.state.read().slots.get(&id).and_then(read)
    }

    fn slot_mut<T>(&self, id: FileId, write: impl FnOnce(&mut Slot) -> T) -> T {
        write(self.state.write().slots.entry(id).or_default())
    }
}

impl State {
    fn changed_at(&self, id: &FileId) -> u64 {
        self.slots.get(id).map_or(0, |slot| slot.changed_at)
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
            let shared_path = self.store.shared.paths.read()[id.0 as usize].clone();
            let earlier = self.store.slot(id, |slot| slot.outdated.clone());
            let source = Arc::new(Source::parse(id, shared_path, self.store.files.read(path), earlier.as_deref()));
            self.store.slot_mut(id, |slot| {
                slot.outdated = None;
                slot.source.get_or_insert(source).clone()
            })
        })
    }

    pub fn bytes(&self, path: &Path) -> io::Result<Arc<[u8]>> {
        let id = self.record(path);
        if let Some(bytes) = self.store.slot(id, |slot| slot.bytes.clone()) {
            return Ok(bytes);
        }
        let bytes = self.store.files.read(path)?;
        // What is kept must be forgotten also when the target of a link changes.
        self.resolve(path);
        let state = &mut *self.store.state.write();
        if state.kept_bytes + bytes.len() <= KEPT_BYTES {
            state.kept_bytes += bytes.len();
            state.slots.entry(id).or_default().bytes = Some(bytes.clone());
        }
        Ok(bytes)
    }

    /// Follows symbolic links, so that a later change of the target counts as a change of `path`.
    pub fn resolve(&self, path: &Path) -> Option<PathBuf> {
        let id = self.record(path);
        if let Some(target) = self.store.slot(id, |slot| slot.target.clone()) {
            return Some(target.to_path_buf());
        }
        let target = self.store.resolved_by_listing(path).or_else(|| self.store.files.resolve(path))?;
        self.store.slot_mut(id, |slot| slot.target = Some(target.as_path().into()));
        if target != path {
            self.store.state.write().links.entry(target.clone()).or_default().insert(id);
        }
        Some(target)
    }

    /// A file that is on no disk. If it `is_shown`, trails that lead into it can be located from now on.
    pub(crate) fn generated(&self, path: &Path, text: &str, origin: Origin, is_shown: bool) -> Arc<Source> {
        let id = self.record(path);
        let source = Arc::new(Source::parse(id, path.into(), Ok(text.as_bytes().into()), None).generated_by(origin));
        if is_shown {
            self.store.slot_mut(id, |slot| slot.source = Some(source.clone()));
        }
        source
    }

    /// What `load` makes of a folder, which is kept until something that it read has changed. `variant` covers all
    /// else that the result depends on.
    pub(crate) fn loaded<T: Any + Send + Sync>(
        &self,
        folder: &Path,
        variant: u64,
        load: impl FnOnce(&Reader) -> T,
    ) -> Arc<T> {
        let (id, key) = (self.store.id(folder), (TypeId::of::<T>(), variant));
        let kept = self.store.slot(id, |slot| slot.loaded.iter().find(|it| it.key == key).cloned());
        let kept = kept.filter(|it| self.store.is_current(&it.read));
        let kept = kept.and_then(|it| Some((it.result.downcast().ok()?, it.read)));
        let (loaded, dependencies) = kept.unwrap_or_else(|| {
            let reader = self.store.reader();
            let (loaded, read) = (Arc::new(load(&reader)), reader.dependencies());
            self.store.slot_mut(id, |slot| {
                slot.loaded.retain(|it| it.key != key);
                slot.loaded.push(Loaded { key, result: loaded.clone(), read: read.clone() });
            });
            (loaded, read)
        });
        self.depend_on(&dependencies);
        loaded
    }

    /// Differs whenever the content of something that was read so far may differ.
    pub(crate) fn stamp(&self) -> u64 {
        let state = self.store.state.read();
        self.ids.borrow().iter().map(|id| state.changed_at(id)).max().unwrap_or(0)
    }

    fn record(&self, path: &Path) -> FileId {
        let id = self.store.id(path);
        self.ids.borrow_mut().insert(id);
        id
    }
}
