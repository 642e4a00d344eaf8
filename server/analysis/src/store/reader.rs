//! The record of what a computation read.

use std::cell::RefCell;
use std::path::Path;
use std::sync::Arc;

use foreplan_value::FileId;
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::Store;
use super::query::{Query, Subquery};

/// One fact about one path, which changes only when the store is notified.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Dependency(u32);

impl Dependency {
    /// The bytes of a file, or the names in a folder.
    pub fn content(id: FileId) -> Dependency {
        Dependency(id.0 << 1)
    }

    /// Whether it is a file, a folder, a link or nothing. Everything under a folder depends on this.
    pub fn node(id: FileId) -> Dependency {
        Dependency(id.0 << 1 | 1)
    }
}

/// The inputs that a result was computed from, directly or through other results, and when.
#[derive(Debug, Clone, Default)]
pub struct Dependencies {
    pub(super) revision: u64,
    /// Sorted.
    pub(super) inputs: Arc<[Dependency]>,
}

impl Dependencies {
    pub fn contains(&self, file: FileId) -> bool {
        self.inputs.binary_search(&Dependency::content(file)).is_ok()
    }

    /// The files and folders that were read or looked for, sorted. A path with links is here under each of its names.
    pub fn files(&self) -> impl Iterator<Item = FileId> {
        self.inputs.iter().filter(|input| input.0 & 1 == 0).map(|input| FileId(input.0 >> 1))
    }
}

impl Store {
    pub fn reader(&self) -> Reader<'_> {
        Reader { store: self, inputs: RefCell::default(), subqueries: RefCell::default() }
    }

    pub fn is_current(&self, dependencies: &Dependencies) -> bool {
        self.are_unchanged(&dependencies.inputs, dependencies.revision)
    }

    /// `inputs` are sorted.
    pub(super) fn are_unchanged(&self, inputs: &[Dependency], since: u64) -> bool {
        if since == self.revision {
            true
        } else if self.changes.len() < inputs.len() {
            self.changes.iter().all(|(input, at)| *at <= since || inputs.binary_search(input).is_err())
        } else {
            inputs.iter().all(|input| self.changes.get(input).is_none_or(|at| *at <= since))
        }
    }

    /// The paths of [`Dependencies::files`].
    pub fn paths(&self, dependencies: &Dependencies) -> Vec<Arc<Path>> {
        dependencies.files().map(|id| self.path(id)).collect()
    }
}

/// Reads through the store, and records each read, miss, listing and query.
pub struct Reader<'a> {
    pub store: &'a Store,
    inputs: RefCell<FxHashSet<Dependency>>,
    /// By the version of each result, in the order in which they were asked for.
    subqueries: RefCell<IndexMap<u64, Subquery, FxBuildHasher>>,
}

impl Reader<'_> {
    /// The result of a query, which is computed only if something that it read has changed.
    pub fn query<Q: Query>(&self, query: Q) -> Q::Value {
        let (value, entry) = self.store.fetch(query);
        if !entry.dependencies.inputs.is_empty() {
            self.subqueries.borrow_mut().entry(entry.version).or_insert_with(|| Subquery::of(&entry));
        }
        value
    }

    pub fn dependencies(&self) -> Dependencies {
        let own = sorted(&self.inputs.borrow());
        Dependencies { revision: self.store.revision, inputs: with_subqueries(own, self.subqueries.borrow().values()) }
    }

    pub fn depend_on(&self, dependencies: &Dependencies) {
        self.inputs.borrow_mut().extend(dependencies.inputs.iter());
    }

    pub(super) fn record(&self, input: Dependency) {
        self.inputs.borrow_mut().insert(input);
    }

    /// The inputs that it read itself, and the queries that it asked.
    pub(super) fn into_parts(self) -> (Arc<[Dependency]>, Arc<[Subquery]>) {
        (sorted(&self.inputs.into_inner()), self.subqueries.into_inner().into_values().collect())
    }

    /// Differs whenever the content of something that was read so far may differ.
    pub(crate) fn stamp(&self) -> u64 {
        let (changes, inputs) = (&self.store.changes, self.inputs.borrow());
        let subqueries = self.subqueries.borrow();
        let all = inputs.iter().chain(subqueries.values().flat_map(|subquery| subquery.inputs.iter()));
        all.filter_map(|input| changes.get(input)).copied().max().unwrap_or(0)
    }
}

fn sorted(inputs: &FxHashSet<Dependency>) -> Arc<[Dependency]> {
    let mut inputs: Vec<Dependency> = inputs.iter().copied().collect();
    inputs.sort_unstable();
    inputs.into()
}

/// A computation's own inputs, together with those of the queries that it asked. Sorted.
pub(super) fn with_subqueries<'a>(
    own: Arc<[Dependency]>,
    subqueries: impl ExactSizeIterator<Item = &'a Subquery>,
) -> Arc<[Dependency]> {
    if subqueries.len() == 0 {
        return own;
    }
    let mut all = own.to_vec();
    subqueries.for_each(|subquery| all.extend_from_slice(&subquery.inputs));
    // The stable sort merges the sorted runs.
    all.sort();
    all.dedup();
    all.into()
}
