//! A cache of parsed texts, because many roots and both plans decode the same few files.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foreplan_syntax::{Expr, Name};
use rustc_hash::FxHashMap;

use crate::Value;
use crate::eval::EvalContext;

/// A table is cleared when it holds more text than this, so that repeated edits do not make it grow.
const MAX_BYTES: usize = 8 << 20;

/// An entry costs about as much as a text of this length.
const ENTRY_BYTES: usize = 64;

/// Keeps the results of slow pure functions from one evaluation to the next.
#[derive(Default)]
pub struct Memo {
    pub(crate) json: MemoTable<Option<Value>>,
    pub(crate) yaml: MemoTable<Option<Value>>,
    pub(crate) file_sets: MemoTable<Option<Value>>,
    pub(crate) templates: MemoTable<Option<Arc<Expr>>>,
}

#[derive(Default)]
pub(crate) struct MemoTable<T>(Mutex<Entries<T>>);

#[derive(Default)]
struct Entries<T> {
    /// Each result, with the steps that it took.
    results: FxHashMap<Name, (T, usize)>,
    bytes: usize,
}

impl<T> MemoTable<T> {
    fn lock(&self) -> MutexGuard<'_, Entries<T>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl EvalContext<'_> {
    /// A result that is found costs the steps that it first did, so that no limit depends on what ran before.
    pub(crate) fn memoised<T: Clone>(
        &self,
        table: fn(&Memo) -> &MemoTable<T>,
        text: &str,
        parse: impl FnOnce() -> T,
    ) -> T {
        let Some(table) = self.scope.memo().map(table).filter(|_| text.len() <= MAX_BYTES) else {
            self.spend(text.len() / 4);
            return parse();
        };
        if let Some((result, steps)) = table.lock().results.get(text) {
            self.spend(*steps);
            return result.clone();
        }
        let before = self.steps();
        let result = parse();
        if self.spend(0) {
            let mut entries = table.lock();
            if entries.bytes > MAX_BYTES {
                *entries = Entries { results: FxHashMap::default(), bytes: 0 };
            }
            entries.bytes += text.len() + ENTRY_BYTES;
            entries.results.insert(text.into(), (result.clone(), self.steps() - before));
        }
        result
    }
}
