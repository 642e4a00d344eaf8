//! Spreads work over the cores, on threads with a stack deep enough for the evaluator.

use std::sync::LazyLock;

use foreplan_analysis::{Query, Reader, STACK_SIZE};
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// One thread for each core. Work in one pool never waits behind work in another.
pub struct Pool(Option<ThreadPool>);

static DEFAULT: LazyLock<Pool> = LazyLock::new(|| Pool::new("worker"));

impl Pool {
    /// If the address space is limited, these threads cannot be created, and the caller's stack is used instead.
    pub fn new(name: &'static str) -> Pool {
        Pool(ThreadPoolBuilder::new().stack_size(STACK_SIZE).thread_name(move |_| name.into()).build().ok())
    }

    /// Runs `work`, and any parallel work that it starts, in this pool.
    pub fn run<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        match &self.0 {
            Some(pool) => pool.install(work),
            None => work(),
        }
    }
}

fn is_in_pool() -> bool {
    rayon::current_thread_index().is_some()
}

/// Runs `work` with a stack that is deep enough for a plan.
pub fn with_deep_stack<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    if is_in_pool() { work() } else { DEFAULT.run(work) }
}

/// Works on the items in parallel. The results are in the order of the items.
pub fn spread<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    if items.is_empty() {
        return Vec::new();
    }
    with_deep_stack(|| match is_in_pool() {
        // One at a time, since a root may take a thousand times as long as its neighbour.
        true => items.par_iter().with_max_len(1).map(&work).collect(),
        false => items.iter().map(&work).collect(),
    })
}

pub fn both<T: Send, R: Send>([first, second]: [T; 2], work: impl Fn(T) -> R + Sync) -> [R; 2] {
    with_deep_stack(|| match is_in_pool() {
        true => rayon::join(|| work(first), || work(second)).into(),
        false => [work(first), work(second)],
    })
}

/// The results of some queries. Those that are not cached are computed in parallel.
pub fn query_all<Q: Query>(reader: &Reader, queries: Vec<Q>) -> Vec<Q::Value> {
    let store = reader.store;
    let missing: Vec<&Q> = queries.iter().filter(|query| store.cached(*query).is_none()).collect();
    spread(&missing, |query| drop(store.reader().query(Q::clone(query))));
    queries.into_iter().map(|query| reader.query(query)).collect()
}
