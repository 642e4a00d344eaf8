//! What the worker does when no event is waiting: it brings the diagnostics up to date, those of open files first.

use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::{Duration, Instant, SystemTime};

use foreplan_rules::{Checker, Reach, Report};
use tower_lsp_server::ls_types::MessageType;

use super::Worker;
use crate::server::changes::Editing;
use crate::server::event::Event;
use crate::server::watcher::Watched;

/// Roots with no open file wait for a pause this long, so that they do not hold up the next keystroke.
const PAUSE: Duration = Duration::from_millis(50);

/// The time between two reports of progress.
const SLICE: Duration = Duration::from_millis(500);

/// Whose diagnostics are the next to be brought up to date.
pub enum Due {
    OpenFiles,
    /// They have given way once, most likely to a completion. Now only an edit breaks a root off, so that they end.
    OpenFilesAgain,
    /// What the edits in the open files would destroy.
    Changes,
    AllFiles,
    /// Between two slices of a pass over all files.
    OtherFiles,
    /// The last steps of that pass. In a large workspace each is slow enough to have to give way.
    Watching(Report),
    Publishing(Report),
    Sending,
    /// What the edits that are saved would destroy, in all the roots.
    AllChanges,
    Nothing,
}

impl Due {
    /// How long to wait for an event first.
    pub fn patience(&self) -> Duration {
        match self {
            Due::Changes | Due::AllFiles => PAUSE,
            Due::Nothing => Duration::MAX,
            _ => Duration::ZERO,
        }
    }
}

impl Worker {
    /// Takes the step that is due, and says which is next.
    pub(super) fn analyse(&mut self) {
        self.due = match std::mem::replace(&mut self.due, Due::Nothing) {
            Due::OpenFiles if self.documents.is_empty() => Due::AllFiles,
            Due::OpenFiles => {
                self.update_open_files(Event::needs_only_text).map_or(Due::OpenFilesAgain, |()| Due::Changes)
            }
            Due::OpenFilesAgain => {
                self.update_open_files(Event::is_edit).map_or(Due::OpenFilesAgain, |()| Due::Changes)
            }
            Due::Changes => self.update_changes().map_or(Due::Changes, |()| Due::OtherFiles),
            Due::AllFiles | Due::OtherFiles => self.check_all_files().map_or(Due::OtherFiles, Due::Watching),
            Due::Watching(report) => self.watch_dependencies(report),
            Due::Publishing(report) => self.publish_all(&report).map_or(Due::Publishing(report), |()| Due::Sending),
            Due::Sending => self.end_pass().map_or(Due::Sending, |()| Due::AllChanges),
            Due::AllChanges => match self.update_all_changes() {
                Some(true) => Due::OtherFiles,
                Some(false) => Due::Nothing,
                None => Due::AllChanges,
            },
            Due::Nothing => Due::Nothing,
        };
    }

    /// None if it gave way to an event.
    fn update_open_files(&mut self, is_urgent: fn(&Event) -> bool) -> Option<()> {
        self.prepare();
        if self.open_report.is_none() {
            let (modules, inbox) = (&self.modules, &self.inbox);
            let advance = |checker: &mut Checker| checker.advance(modules, Reach::OpenFiles, || inbox.has_any());
            let progress = self.workspace.checker.interruptibly(inbox.interruption(is_urgent), advance)?;
            self.open_report =
                (progress.done == progress.total).then(|| self.workspace.checker.check_open(&self.modules));
        }
        // The client would put these ranges on text that has moved on.
        let report = self.open_report.take().filter(|_| !self.inbox.has(Event::is_edit))?;
        self.changes.follow_edits(&self.workspace.checker);
        self.publish_open(&report);
        self.open_report = Some(report);
        if std::mem::take(&mut self.are_hints_stale) {
            self.ask_for_refresh();
        }
        Some(())
    }

    fn ask_for_refresh(&self) {
        let (client, abilities) = (self.client.clone(), self.abilities);
        self.runtime.spawn(async move {
            if abilities.refreshes_hints {
                _ = client.inlay_hint_refresh().await;
            }
            if abilities.refreshes_tokens {
                _ = client.semantic_tokens_refresh().await;
            }
            if abilities.refreshes_lenses {
                _ = client.code_lens_refresh().await;
            }
        });
    }

    fn publish_open(&mut self, report: &Report) {
        self.queue_diagnostics(report, true, || false);
        self.send_diagnostics(|| false);
    }

    /// None if it gave way to an event.
    fn publish_all(&mut self, report: &Report) -> Option<()> {
        self.changes.follow_edits(&self.workspace.checker);
        self.queue_diagnostics(report, false, &*self.inbox.interruption(Event::is_from_the_user))?;
        // It has the hints on a library from before the edit, without their fixes.
        self.open_report = None;
        Some(())
    }

    /// None if it gave way to an event.
    fn end_pass(&mut self) -> Option<()> {
        self.send_diagnostics(&*self.inbox.interruption(Event::is_from_the_user));
        self.unsent.is_empty().then(|| self.loading.end())
    }

    fn queue_diagnostics(&mut self, report: &Report, only_open: bool, should_stop: impl Fn() -> bool) -> Option<()> {
        let mut published = std::mem::take(&mut self.published);
        let updates = published.update(&self.view(report), self.documents.keys(), only_open, should_stop);
        self.published = published;
        self.unsent.extend(updates?);
        Some(())
    }

    fn send_diagnostics(&mut self, should_stop: impl Fn() -> bool) {
        while let Some(update) = self.unsent.pop_front_if(|_| !should_stop()) {
            self.runtime.block_on(self.client.publish_diagnostics(update.uri, update.diagnostics, update.version));
        }
    }

    /// None if it gave way to an event.
    fn update_changes(&mut self) -> Option<()> {
        let Some(revision) = self.preferences.base() else { return Some(()) };
        let (checker, open) = (&mut self.workspace.checker, self.documents.keys().collect::<Vec<&PathBuf>>());
        let folders: Vec<&std::path::Path> = open.iter().filter_map(|file| file.parent()).collect();
        let (roots, should_stop) = (checker.roots(&self.modules, Some(&folders)), || self.inbox.has_any());
        let (editing, had_marks) = (Editing { open: &open, revision }, !self.changes.marks.is_empty());
        let update = |checker: &mut Checker| self.changes.update_open(checker, &editing, &roots, should_stop);
        checker
            .interruptibly(self.inbox.interruption(Event::is_from_the_user), update)
            .flatten()
            .filter(|()| !should_stop())?;
        self.show_warnings();
        if let Some(report) = self.open_report.take_if(|_| had_marks || !self.changes.marks.is_empty()) {
            self.publish_open(&report);
            self.open_report = Some(report);
        }
        Some(())
    }

    /// Whether the marks have changed. None if an event interrupted it.
    fn update_all_changes(&mut self) -> Option<bool> {
        let Some(revision) = self.preferences.base() else { return Some(false) };
        let (open, folders): (Vec<&PathBuf>, Vec<PathBuf>) =
            (self.documents.keys().collect(), self.folders.tops().cloned().collect());
        let (editing, workspace) = (Editing { open: &open, revision }, (&folders[..], self.folders.discovered()));
        let update =
            |checker: &mut Checker| self.changes.update_all(checker, &editing, workspace, || self.inbox.has_any());
        let interruption = self.inbox.interruption(Event::is_from_the_user);
        let have_changed = self.workspace.checker.interruptibly(interruption, update).flatten()?;
        self.show_warnings();
        Some(have_changed)
    }

    fn show_warnings(&mut self) {
        for warning in std::mem::take(&mut self.changes.warnings) {
            self.runtime.block_on(self.client.show_message(MessageType::WARNING, warning));
        }
    }

    /// None if it gave way to an event or to a report of progress. The roots that were finished stay so.
    fn check_all_files(&mut self) -> Option<Report> {
        self.prepare();
        let (inbox, is_sliced, start) = (self.inbox.clone(), self.loading.is_shown(), OnceLock::new());
        if self.head_start.as_mut().is_some_and(|it| !it.catch_up(&self.workspace.checker, || inbox.has_any())) {
            return None;
        }
        self.end_head_start();
        let should_stop = || inbox.has_any() || (is_sliced && start.get_or_init(Instant::now).elapsed() > SLICE);
        let advance = |checker: &mut Checker| checker.advance(&self.modules, Reach::AllFiles, should_stop);
        let progress = self.workspace.checker.interruptibly(inbox.interruption(Event::is_from_the_user), advance)?;
        self.loading.report(progress);
        (progress.done == progress.total).then(|| self.workspace.checker.check(&self.modules))
    }

    /// Installed modules, templates and modules outside the workspace are known only after the analysis. It starts over
    /// if one of them may have changed before it was watched.
    fn watch_dependencies(&mut self, report: Report) -> Due {
        let read_since = *self.reading_since.get_or_insert_with(SystemTime::now);
        let is_ours = |path: &std::path::Path| !(self.abilities.watches_files && self.folders.contains(path));
        let paths = self.workspace.checker.dependencies().into_iter().filter(|path| is_ours(path));
        let interruption = self.inbox.interruption(Event::is_from_the_user);
        let Watched { missed, is_complete } = self.watcher.watch_dependencies(paths, read_since, &*interruption);
        self.reading_since.take_if(|_| is_complete);
        if missed.is_empty() {
            return if is_complete { Due::Publishing(report) } else { Due::Watching(report) };
        }
        missed.iter().for_each(|path| self.workspace.checker.changed(path));
        self.open_report = None;
        Due::OpenFiles
    }
}
