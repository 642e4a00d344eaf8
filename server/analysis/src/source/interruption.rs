//! Breaks work off in the middle. It unwinds, so that no result that is half made can reach a cache.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

/// Says whether to break off. It is asked often, and from any thread.
pub type Interruption = Arc<dyn Fn() -> bool + Send + Sync>;

struct Interrupted;

pub(super) fn break_off() -> ! {
    resume_unwind(Box::new(Interrupted))
}

/// None if a store's [`Interruption`] broke the work off.
pub fn unless_interrupted<T>(work: impl FnOnce() -> T) -> Option<T> {
    match catch_unwind(AssertUnwindSafe(work)) {
        Err(cause) if !cause.is::<Interrupted>() => resume_unwind(cause),
        result => result.ok(),
    }
}

/// None if the work panics. An interruption goes on up.
pub fn unless_crashed<T>(work: impl FnOnce() -> T) -> Option<T> {
    match catch_unwind(AssertUnwindSafe(work)) {
        Err(cause) if cause.is::<Interrupted>() => resume_unwind(cause),
        result => result.ok(),
    }
}
