//! Cached computations, and the test of whether a cached result still holds.

use std::any::{Any, TypeId};
use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use parking_lot::RwLock;
use rpds::HashTrieMapSync;
use rustc_hash::FxBuildHasher;

use super::reader::{Dependency, with_subqueries};
use super::{Dependencies, Reader, Store, next_number};

/// A computation whose result depends only on the fields of `self` and on what it reads through the reader.
pub trait Query: Clone + PartialEq + Send + Sync + 'static {
    /// Cheap to clone.
    type Value: Clone + Send + Sync + 'static;

    /// Where the result is cached; see [`slot_of`]. Unequal queries with the same slot replace each other's results,
    /// which keeps the cache from growing with each edit.
    fn slot(&self) -> u64;

    /// `earlier` is the last result in the slot. It may save work, but must not change the result.
    fn compute(&self, reader: &Reader, earlier: Option<&Self::Value>) -> Self::Value;

    /// Whether a new result is the same as the last, so that what was computed from that still holds.
    fn is_same(_old: &Self::Value, _new: &Self::Value) -> bool {
        false
    }
}

pub fn slot_of(key: impl Hash) -> u64 {
    FxBuildHasher.hash_one(key)
}

/// The results of one revision. A copy shares its memory with the original, so it takes constant time.
pub(super) struct QueryCache(RwLock<HashTrieMapSync<u64, Arc<CachedResult>, FxBuildHasher>>);

#[derive(Clone)]
pub(super) struct CachedResult {
    query: Arc<dyn AnyQuery>,
    value: Arc<dyn Any + Send + Sync>,
    /// Stays the same for as long as the value does.
    pub version: u64,
    pub dependencies: Dependencies,
    own_inputs: Arc<[Dependency]>,
    subqueries: Arc<[Subquery]>,
}

/// A result that another was computed from.
#[derive(Clone)]
pub(super) struct Subquery {
    query: Arc<dyn AnyQuery>,
    version: u64,
    pub inputs: Arc<[Dependency]>,
}

trait AnyQuery: Any + Send + Sync {
    fn refresh(&self, store: &Store) -> Arc<CachedResult>;
}

impl<Q: Query> AnyQuery for Q {
    fn refresh(&self, store: &Store) -> Arc<CachedResult> {
        store.fetch(self.clone()).1
    }
}

impl Subquery {
    pub fn of(entry: &CachedResult) -> Subquery {
        Subquery { query: entry.query.clone(), version: entry.version, inputs: entry.dependencies.inputs.clone() }
    }
}

impl CachedResult {
    fn answers<Q: Query>(&self, query: &Q) -> bool {
        (&*self.query as &dyn Any).downcast_ref() == Some(query)
    }

    fn value<Q: Query>(&self) -> Option<&Q::Value> {
        self.value.downcast_ref()
    }
}

impl Default for QueryCache {
    fn default() -> QueryCache {
        QueryCache(RwLock::new(HashTrieMapSync::new_with_hasher_and_ptr_kind(FxBuildHasher)))
    }
}

impl QueryCache {
    pub fn copy(&self) -> QueryCache {
        QueryCache(RwLock::new(self.0.read().clone()))
    }

    fn get<Q: Query>(&self, query: &Q) -> Option<Arc<CachedResult>> {
        self.0.read().get(&key_of(query)).cloned()
    }

    /// Gives the entry that is in the slot afterwards.
    fn insert_unless(
        &self,
        key: u64,
        new: &Arc<CachedResult>,
        is_kept: impl Fn(&CachedResult) -> bool,
    ) -> Arc<CachedResult> {
        let mut entries = self.0.write();
        let old = entries.get(&key).cloned();
        if let Some(old) = old.as_ref().filter(|old| is_kept(old)) {
            return old.clone();
        }
        entries.insert_mut(key, new.clone());
        // A large result is freed outside the lock.
        drop(entries);
        new.clone()
    }
}

fn key_of<Q: Query>(query: &Q) -> u64 {
    slot_of((TypeId::of::<Q>(), query.slot()))
}

impl Store {
    /// The result of a query if it is cached and nothing that it read has changed. It computes nothing.
    pub fn cached<Q: Query>(&self, query: &Q) -> Option<Q::Value> {
        let entry = self.cache.get(query).filter(|it| it.answers(query) && self.is_current(&it.dependencies))?;
        entry.value::<Q>().cloned()
    }

    /// The last result in a query's slot, which may be out of date.
    pub fn last_result<Q: Query>(&self, query: &Q) -> Option<Q::Value> {
        self.cache.get(query)?.value::<Q>().cloned()
    }

    /// What the [last result](Self::last_result) was computed from.
    pub fn last_dependencies<Q: Query>(&self, query: &Q) -> Option<Dependencies> {
        Some(self.cache.get(query)?.dependencies.clone())
    }

    pub(super) fn fetch<Q: Query>(&self, query: Q) -> (Q::Value, Arc<CachedResult>) {
        let earlier = self.cache.get(&query);
        let entry = match earlier.as_ref().filter(|entry| entry.answers(&query)) {
            Some(entry) if self.is_current(&entry.dependencies) => entry.clone(),
            own => {
                let confirmed = own.and_then(|entry| self.confirm(entry));
                let entry = confirmed.unwrap_or_else(|| self.compute(&query, earlier.as_deref()));
                // If another thread was quicker, all go on with its result.
                self.save(&query, entry, |other| other.answers(&query) && self.is_current(&other.dependencies))
            }
        };
        (entry.value::<Q>().expect("an entry holds the value of its query").clone(), entry)
    }

    /// Sets a result that no file accounts for.
    pub(super) fn assign<Q: Query>(&self, query: Q, value: Q::Value) {
        self.save(&query, entry_of(&query, Arc::new(value), next_number(), self.reader()), |_| false);
    }

    /// The entry for this revision, if each result that it was computed from turns out to be the same.
    fn confirm(&self, entry: &CachedResult) -> Option<CachedResult> {
        let since = entry.dependencies.revision;
        if !self.are_unchanged(&entry.own_inputs, since) {
            return None;
        }
        let (mut confirmed, mut has_other_inputs) = (entry.clone(), false);
        for (index, old) in entry.subqueries.iter().enumerate().filter(|(_, it)| !self.are_unchanged(&it.inputs, since))
        {
            let new = Some(old.query.refresh(self)).filter(|new| new.version == old.version)?;
            if new.dependencies.inputs != old.inputs {
                Arc::make_mut(&mut confirmed.subqueries)[index] = Subquery::of(&new);
                has_other_inputs = true;
            }
        }
        if has_other_inputs {
            confirmed.dependencies.inputs = with_subqueries(entry.own_inputs.clone(), confirmed.subqueries.iter());
        }
        confirmed.dependencies.revision = self.revision;
        Some(confirmed)
    }

    fn compute<Q: Query>(&self, query: &Q, earlier: Option<&CachedResult>) -> CachedResult {
        self.unwind_if_cancelled();
        let reader = self.reader();
        let value = query.compute(&reader, earlier.and_then(CachedResult::value::<Q>));
        let is_same =
            |it: &&CachedResult| it.answers(query) && it.value::<Q>().is_some_and(|old| Q::is_same(old, &value));
        match earlier.filter(is_same) {
            Some(same) => entry_of(query, same.value.clone(), same.version, reader),
            None => entry_of(query, Arc::new(value), next_number(), reader),
        }
    }

    fn save<Q: Query>(
        &self,
        query: &Q,
        entry: CachedResult,
        is_kept: impl Fn(&CachedResult) -> bool,
    ) -> Arc<CachedResult> {
        let entry = self.cache.insert_unless(key_of(query), &Arc::new(entry), is_kept);
        // The lock is held, so that no revision can start without this result once a later result depends on it.
        let latest = self.latest.lock();
        if let Some(cache) = latest.upgrade().filter(|cache| !Arc::ptr_eq(cache, &self.cache)) {
            cache.insert_unless(key_of(query), &entry, |other| other.dependencies.revision > self.revision);
        }
        entry
    }
}

fn entry_of<Q: Query>(query: &Q, value: Arc<dyn Any + Send + Sync>, version: u64, reader: Reader) -> CachedResult {
    let revision = reader.store.revision;
    let (own_inputs, subqueries) = reader.into_parts();
    let dependencies = Dependencies { revision, inputs: with_subqueries(own_inputs.clone(), subqueries.iter()) };
    CachedResult { query: Arc::new(query.clone()), value, version, dependencies, own_inputs, subqueries }
}
