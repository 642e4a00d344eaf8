//! The producers of a repository.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::{Match, Producer, StateAddress, producers};
use crate::source::Entry;
use crate::{EntryKind, FileKind, Query, Reader, Settings, is_tool_folder, limits, repository_of, slot_of};

type BestMatch = Option<(Arc<Producer>, Match)>;

#[derive(Debug, Default)]
pub(super) struct StateIndex {
    producers: Vec<Arc<Producer>>,
    pub fingerprint: u64,
    /// The answers so far. Many roots and both of their plans read the same states.
    known: Mutex<FxHashMap<StateAddress, BestMatch>>,
}

impl PartialEq for StateIndex {
    fn eq(&self, other: &StateIndex) -> bool {
        self.producers == other.producers
    }
}

impl StateIndex {
    /// The producer that matches best. None if one with another module matches as well.
    pub fn producer_of(&self, read: &StateAddress, implicit: Option<&Arc<Producer>>) -> BestMatch {
        if implicit.is_some() {
            return self.best_match(read, implicit);
        }
        let known = self.known.lock().get(read).cloned();
        known.unwrap_or_else(|| {
            let found = self.best_match(read, None);
            self.known.lock().insert(read.clone(), found.clone());
            found
        })
    }

    fn best_match(&self, read: &StateAddress, implicit: Option<&Arc<Producer>>) -> BestMatch {
        let all = self.producers.iter().chain(implicit);
        let matches: Vec<_> = all.filter_map(|it| Some((it, read.compare(&it.address, &it.folder)?))).collect();
        let best = matches.iter().map(|(_, strength)| *strength).max().filter(|best| *best > Match::Possible)?;
        let mut rivals = matches.iter().filter(|(_, strength)| *strength == best).map(|(producer, _)| *producer);
        let first = rivals.next()?;
        rivals.all(|other| other.module == first.module).then(|| (first.clone(), best))
    }
}

pub(super) fn around(reader: &Reader, folder: &Path, settings: &Arc<Settings>) -> Arc<StateIndex> {
    reader.query(BuildIndex { top: top_of(reader, folder, settings), settings: settings.clone() })
}

/// The module folders of the repository that a folder is in, sorted. Empty if the repository is too large to search.
pub fn modules_around(reader: &Reader, folder: &Path, settings: &Settings) -> Arc<[PathBuf]> {
    reader.query(FindModules(top_of(reader, folder, settings)))
}

/// Outside a git repository, it is the outermost folder that the user opened or works in.
fn top_of(reader: &Reader, folder: &Path, settings: &Settings) -> PathBuf {
    let opened = settings.workspace.iter().chain(&settings.working_folders).map(PathBuf::as_path);
    let outermost = || opened.filter(|top| folder.starts_with(top) && top.parent().is_some()).min();
    repository_of(reader, folder).or_else(outermost).unwrap_or(folder).into()
}

#[derive(Clone, PartialEq, Hash)]
struct BuildIndex {
    top: PathBuf,
    settings: Arc<Settings>,
}

impl Query for BuildIndex {
    type Value = Arc<StateIndex>;

    fn slot(&self) -> u64 {
        slot_of(self)
    }

    fn compute(&self, reader: &Reader, _: Option<&Self::Value>) -> Self::Value {
        let (modules, mut producers) = (reader.query(FindModules(self.top.clone())), Vec::new());
        for folder in modules.iter() {
            for producer in producers::declared_in(reader, folder, &self.settings).iter() {
                if producer.folder.is_absolute() {
                    producers.push(producer.clone());
                    continue;
                }
                // A managed workspace may belong to another repository, whose top would look like this one's.
                let folder = path_clean::clean(self.top.join(&producer.folder));
                if folder != self.top && modules.binary_search(&folder).is_ok() {
                    producers.push(Arc::new(Producer { module: folder.clone(), folder, ..Producer::clone(producer) }));
                }
            }
        }
        Arc::new(StateIndex {
            fingerprint: foreplan_value::fingerprint(&producers),
            producers,
            known: Mutex::default(),
        })
    }

    fn is_same(old: &Self::Value, new: &Self::Value) -> bool {
        old == new
    }
}

#[derive(Clone, PartialEq, Hash)]
struct FindModules(PathBuf);

impl Query for FindModules {
    type Value = Arc<[PathBuf]>;

    fn slot(&self) -> u64 {
        slot_of(self)
    }

    fn compute(&self, reader: &Reader, _: Option<&Self::Value>) -> Self::Value {
        let (mut modules, mut pending, mut searched) = (Vec::new(), vec![self.0.clone()], 0);
        while let Some(folder) = pending.pop() {
            searched += 1;
            // With only some of the producers, an ambiguous match could look unique.
            if searched > limits::SEARCHED_FOLDERS {
                return Arc::default();
            }
            let listing = reader.listing(&folder);
            let inner = listing.iter().filter(|entry| is_searched(entry)).map(|entry| folder.join(&entry.name));
            pending.extend(inner.filter(|inner| !reader.is_ignored(inner, true)));
            modules.extend(is_module(reader, &folder).then_some(folder));
        }
        modules.sort();
        modules.into()
    }

    fn is_same(old: &Self::Value, new: &Self::Value) -> bool {
        old == new
    }
}

pub(super) fn is_searched(entry: &Entry) -> bool {
    entry.kind == EntryKind::Folder && !entry.is_link && !entry.name.starts_with('.') && !is_tool_folder(&entry.name)
}

pub(super) fn is_module(reader: &Reader, folder: &Path) -> bool {
    let marks_module = |entry: &Entry| FileKind::of(Path::new(&entry.name)).marks_module();
    reader.listing(folder).iter().any(|entry| entry.kind != EntryKind::Folder && marks_module(entry))
}
