//! A thread that repeatedly runs one pass, each time on the latest snapshot.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use foreplan_analysis::{catch_cancellation, catch_crash};
use parking_lot::{Condvar, Mutex};

use super::event::ServerEvent;
use super::snapshot::Snapshot;

/// A pass starts after this long even if snapshots keep coming.
const LONGEST_DELAY: Duration = Duration::from_secs(1);

pub struct Job {
    pub snapshot: Arc<Snapshot>,
    /// The paths changed on disk since the last job. The empty path means everything.
    pub changed: Vec<PathBuf>,
}

#[derive(Default)]
pub struct Lane(Arc<(Mutex<Option<Job>>, Condvar)>);

impl Lane {
    /// The pass waits until no snapshot has come for the length of `pause`.
    pub fn start(
        pause: Duration,
        events: Sender<ServerEvent>,
        mut pass: impl FnMut(Job, &dyn Fn(ServerEvent)) + Send + 'static,
    ) -> io::Result<Lane> {
        let lane = Lane::default();
        let own = Lane(lane.0.clone());
        crate::analysis_thread().spawn(move || {
            let send = |event| _ = events.send(event);
            loop {
                let job = own.next(pause);
                if let Some(Err(crash)) = catch_cancellation(|| catch_crash(|| pass(job, &send))) {
                    tracing::error!("a pass crashed: {crash}");
                    send(ServerEvent::Crashed);
                }
            }
        })?;
        Ok(lane)
    }

    /// Queues a job, replacing one that has not started.
    pub fn post(&self, snapshot: &Arc<Snapshot>, changed: &[PathBuf]) {
        let (waiting, posted) = &*self.0;
        let mut waiting = waiting.lock();
        let mut all = waiting.take().map(|job| job.changed).unwrap_or_default();
        all.extend_from_slice(changed);
        *waiting = Some(Job { snapshot: snapshot.clone(), changed: all });
        posted.notify_one();
    }

    fn next(&self, pause: Duration) -> Job {
        let (waiting, posted) = &*self.0;
        let mut waiting = waiting.lock();
        posted.wait_while(&mut waiting, |job| job.is_none());
        let start = Instant::now();
        while !pause.is_zero() && start.elapsed() < LONGEST_DELAY && !posted.wait_for(&mut waiting, pause).timed_out() {
        }
        waiting.take().expect("only this thread leaves the lane empty")
    }
}
