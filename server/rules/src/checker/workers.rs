//! Spreads work over the cores, on threads with a stack deep enough for the evaluator.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use foreplan_analysis::STACK_SIZE;

/// The results are in the order of the items.
pub(super) fn map<T: Sync, R: Send + Sync>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let results: Vec<OnceLock<R>> = items.iter().map(|_| OnceLock::new()).collect();
    let next = AtomicUsize::new(0);
    let drain = || {
        loop {
            let index = next.fetch_add(1, Ordering::Relaxed);
            let Some(item) = items.get(index) else { return };
            results[index].get_or_init(|| work(item));
        }
    };
    thread::scope(|scope| {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        for _ in 0..cores.min(items.len()) {
            // Where address space is capped no such thread can be had, and the caller's stack must do.
            if thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, drain).is_err() {
                return drain();
            }
        }
    });
    results.into_iter().filter_map(OnceLock::into_inner).collect()
}
