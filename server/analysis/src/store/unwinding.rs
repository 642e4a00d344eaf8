//! Cancellation and crashes. Both unwind, so that no unfinished result can reach a cache.

use std::any::Any;
use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// A token that stops the work on the stores that have it. Its clones share its state.
#[derive(Clone, Default)]
pub struct Cancellation(Arc<AtomicBool>);

struct Cancelled;

impl Cancellation {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub(super) fn unwind_if_cancelled(&self) {
        if self.0.load(Ordering::Relaxed) {
            resume_unwind(Box::new(Cancelled));
        }
    }
}

/// Runs the work, and returns None if it was cancelled. A panic is propagated.
pub fn catch_cancellation<T>(work: impl FnOnce() -> T) -> Option<T> {
    match catch_unwind(AssertUnwindSafe(work)) {
        Err(cause) if !cause.is::<Cancelled>() => resume_unwind(cause),
        result => result.ok(),
    }
}

/// Runs the work, and catches a panic. A cancellation is propagated.
pub fn catch_crash<T>(work: impl FnOnce() -> T) -> Result<T, Crash> {
    match catch_unwind(AssertUnwindSafe(work)) {
        Err(cause) if cause.is::<Cancelled>() => resume_unwind(cause),
        result => result.map_err(|cause| Crash::of(&*cause)),
    }
}

/// The message of a panic, up to the first text that it quotes, which may be a secret. Standard error has all of it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Crash(String);

impl Crash {
    fn of(cause: &(dyn Any + Send)) -> Crash {
        // A literal cannot hold anything from the user's files.
        if let Some(literal) = cause.downcast_ref::<&str>() {
            return Crash((*literal).into());
        }
        let message = cause.downcast_ref::<String>().map_or("no message", String::as_str);
        let end = message.find(['"', '\'', '\n']).into_iter().chain(message.find(" of `")).min();
        Crash(end.map_or_else(|| message.into(), |end| format!("{}...", message[..end].trim_end())))
    }
}

impl fmt::Display for Crash {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crash_keeps_its_message_without_the_text_that_it_quotes() {
        let secret = String::from("é-hunter2");
        for (crash, expected) in [
            (catch_crash(|| panic!("on purpose")), "on purpose"),
            (catch_crash(|| _ = secret.as_bytes()[secret.len()]), "index out of bounds"),
            (catch_crash(|| _ = &secret[1..]), "not a char boundary"),
            (catch_crash(|| _ = &secret[99..]), "out of bounds"),
            (catch_crash(|| panic!("bad value {secret:?}")), "bad value"),
        ] {
            let message = crash.unwrap_err().to_string();
            assert!(message.contains(expected) && !message.contains("hunter2"), "{message}");
        }
    }
}
