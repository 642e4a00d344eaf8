//! The events that wait for the worker. Any thread of the analysis may look whether it should give way to one.

use std::collections::VecDeque;
use std::sync::mpsc::Receiver;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use foreplan_analysis::Interruption;

use super::event::Event;

/// A root or another step of a pass gets this long to finish. Most do, and then no work is lost.
const GRACE: Duration = Duration::from_millis(15);

#[derive(Clone)]
pub struct Inbox(Arc<Mutex<Mail>>);

struct Mail {
    queue: Receiver<Event>,
    /// Each with when it was first seen.
    waiting: VecDeque<(Event, Instant)>,
}

impl Inbox {
    pub fn new(queue: Receiver<Event>) -> Inbox {
        Inbox(Arc::new(Mutex::new(Mail { queue, waiting: VecDeque::new() })))
    }

    pub fn next(&self, patience: Duration) -> Option<Event> {
        let mut mail = self.mail();
        mail.waiting.pop_front().map(|(event, _)| event).or_else(|| mail.queue.recv_timeout(patience).ok())
    }

    pub fn has(&self, matters: fn(&Event) -> bool) -> bool {
        self.mail().waiting.iter().any(|(event, _)| matters(event))
    }

    pub fn has_any(&self) -> bool {
        self.has(|_| true)
    }

    pub fn interruption(&self, matters: fn(&Event) -> bool) -> Interruption {
        let inbox = self.clone();
        Arc::new(move || inbox.mail().waiting.iter().any(|(event, seen)| matters(event) && seen.elapsed() > GRACE))
    }

    fn mail(&self) -> MutexGuard<'_, Mail> {
        let mut mail = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let Mail { queue, waiting } = &mut *mail;
        waiting.extend(queue.try_iter().map(|event| (event, Instant::now())));
        mail
    }
}
