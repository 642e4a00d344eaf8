//! Background work. Each pass has a [`Lane`], and sends its results to the coordinator.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use foreplan_analysis::catch_cancellation;
use foreplan_rules::{Checker, Reach};
use parking_lot::Mutex;
use tower_lsp_server::ls_types::MessageType;

use super::changes::Comparisons;
use super::diagnostics::render;
use super::event::ServerEvent;
use super::lane::{Job, Lane};
use super::snapshot::Snapshot;
use super::watcher::Watcher;
use super::{BACKGROUND_POOL, COMPARISON_POOL};

/// The passes in the background wait for a pause this long, so that they do not slow down a burst of edits.
const PAUSE: Duration = Duration::from_millis(50);

/// After this many, the comparison of all roots runs to its end.
const MAX_CANCELLATIONS: usize = 10;

pub struct Passes {
    open_files: Lane,
    all_files: Lane,
    changes: Lane,
}

impl Passes {
    pub fn start(events: &Sender<ServerEvent>, watcher: Arc<Mutex<Watcher>>) -> io::Result<Passes> {
        let mut comparing = Comparing { changes: Comparisons::new(events.clone()), cancellations: 0 };
        let progress = events.clone();
        let all_files =
            move |job: Job, send: &dyn Fn(ServerEvent)| check_all_files(&job.snapshot, &watcher, &progress, send);
        Ok(Passes {
            open_files: Lane::start(Duration::ZERO, events.clone(), |job, send| check_open_files(&job.snapshot, send))?,
            all_files: Lane::start(PAUSE, events.clone(), all_files)?,
            changes: Lane::start(PAUSE, events.clone(), move |job, send| comparing.run(&job, send))?,
        })
    }

    pub fn check(&self, snapshot: &Arc<Snapshot>) {
        self.open_files.post(snapshot, &[]);
        self.all_files.post(snapshot, &[]);
    }

    pub fn compare(&self, snapshot: &Arc<Snapshot>, changed: &[PathBuf]) {
        self.changes.post(snapshot, changed);
    }
}

fn check_open_files(snapshot: &Snapshot, send: &dyn Fn(ServerEvent)) {
    let (checker, start) = (snapshot.cancelled_by_edit(), Instant::now());
    if !snapshot.documents.is_empty() {
        snapshot.check_open_roots(&checker);
        let report = checker.report(Reach::OpenFiles);
        send(ServerEvent::Diagnostics(render(snapshot, &report, Reach::OpenFiles)));
        tracing::debug!("checked the {} roots of the open files in {:.0?}", report.roots, start.elapsed());
    }
}

/// Checks the whole workspace. Edits do not cancel roots that read no open file, so it finishes while the user types.
fn check_all_files(
    snapshot: &Snapshot,
    watcher: &Mutex<Watcher>,
    progress: &Sender<ServerEvent>,
    send: &dyn Fn(ServerEvent),
) {
    let (checker, start) = (snapshot.cancelled_by_edit(), Instant::now());
    // The open files go first.
    drop(snapshot.turns.checking.lock());
    let advance = |checker: &Checker, reach| {
        BACKGROUND_POOL.run(|| checker.advance(reach, |count| _ = progress.send(ServerEvent::Progress(count))));
    };
    advance(&snapshot.cancelled_by_reset(), Reach::OtherFiles);
    snapshot.check_open_roots(&checker);
    advance(&checker, Reach::AllFiles);
    let reader = checker.store().reader();
    let report = checker.report_with(&reader, Reach::AllFiles);
    // Installed modules, templates and modules outside the workspace are known only now.
    let mut paths = checker.store().paths(&reader.dependencies());
    paths.retain(|path| !(snapshot.features.watches_files && snapshot.folders.contains(path)));
    let missed = watcher.lock().watch_dependencies(paths);
    send(match missed.is_empty() {
        true => ServerEvent::Diagnostics(render(snapshot, &report, Reach::AllFiles)),
        false => ServerEvent::Missed(missed),
    });
    tracing::debug!("checked all {} roots in {:.0?}", report.roots, start.elapsed());
}

/// Finds what the edits in the open files would destroy, and then what the saved edits would in all the roots.
struct Comparing {
    changes: Comparisons,
    /// How often in a row an edit has cancelled the comparison of all roots.
    cancellations: usize,
}

impl Comparing {
    fn run(&mut self, Job { snapshot, changed }: &Job, send: &dyn Fn(ServerEvent)) {
        changed.iter().for_each(|path| self.changes.changed_on_disk(path));
        let Some(revision) = snapshot.preferences.base() else { return };
        let publish = |changes: &mut Comparisons| {
            changes.warnings.drain(..).for_each(|warning| send(ServerEvent::Message(MessageType::WARNING, warning)));
            send(ServerEvent::Compared(changes.marks(&snapshot.checker)));
        };
        let checker = snapshot.cancelled_by_edit();
        let of_open_files = catch_cancellation(|| {
            snapshot.check_open_roots(&checker);
            COMPARISON_POOL.run(|| self.changes.update_open(&checker, snapshot, revision));
        });
        of_open_files.inspect(|()| publish(&mut self.changes));
        // The marks for new edits wait for this, so at first an edit cancels it.
        let checker = if self.cancellations < MAX_CANCELLATIONS { checker } else { snapshot.cancelled_by_reset() };
        self.cancellations += 1;
        let is_updated = COMPARISON_POOL.run(|| self.changes.update_all(&checker, snapshot, revision));
        self.cancellations = 0;
        if is_updated {
            publish(&mut self.changes);
        }
    }
}
