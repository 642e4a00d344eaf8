//! Runs the same work on several threads.

use anyhow::{Context, Result};

/// Waits for all the threads, and returns the first error.
pub fn each(count: usize, work: impl Fn() -> Result<()> + Sync) -> Result<()> {
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..count).map(|_| scope.spawn(&work)).collect();
        threads.into_iter().try_for_each(|thread| thread.join().ok().context("a thread failed")?)
    })
}
