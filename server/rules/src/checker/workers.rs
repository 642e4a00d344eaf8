//! Spreads work over the cores, on threads with a stack deep enough for the evaluator.

use std::sync::LazyLock;

use foreplan_analysis::{STACK_SIZE, unless_interrupted};
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// Where address space is capped no such threads can be had, and the caller's stack must do.
static POOL: LazyLock<Option<ThreadPool>> =
    LazyLock::new(|| ThreadPoolBuilder::new().stack_size(STACK_SIZE).thread_name(|_| "worker".into()).build().ok());

/// Works on the items side by side, with a stack that is deep enough for a plan. The results are in their order.
pub fn map<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    match POOL.as_ref().filter(|_| !items.is_empty()) {
        // One at a time, since a root may take a thousand times as long as its neighbour.
        Some(pool) => pool.install(|| items.par_iter().with_max_len(1).map(&work).collect()),
        None => items.iter().map(work).collect(),
    }
}

/// None for each item that came after `should_stop` said so, or that was broken off.
pub(super) fn map_until<T: Sync, R: Send>(
    items: &[T],
    should_stop: impl Fn() -> bool + Sync,
    work: impl Fn(&T) -> R + Sync,
) -> Vec<Option<R>> {
    map(items, |item| if should_stop() { None } else { unless_interrupted(|| work(item)) })
}

pub(super) fn both<T: Send, R: Send>([first, second]: [T; 2], work: impl Fn(T) -> R + Sync) -> [R; 2] {
    match &*POOL {
        Some(pool) => pool.join(|| work(first), || work(second)).into(),
        None => [work(first), work(second)],
    }
}

/// Frees something large while the caller goes on.
pub(super) fn discard<T: Send + 'static>(garbage: Vec<T>) {
    if let Some(pool) = POOL.as_ref().filter(|_| !garbage.is_empty()) {
        pool.spawn(|| drop(garbage));
    }
}
