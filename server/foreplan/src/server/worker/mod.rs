//! The thread that owns the analysis. It takes events in order, and analyses when none is waiting.

mod passes;

use std::collections::{HashMap, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender};
use std::time::SystemTime;

use foreplan_analysis::FileKind;
use foreplan_rules::{Reach, Report};
use serde_json::Value;
use tokio::runtime::Handle;
use tower_lsp_server::Client;
use tower_lsp_server::ls_types::{MessageType, PublishDiagnosticsParams};

use super::changes::Changes;
use super::diagnostics::Published;
use super::event::{Event, Needs, Request};
use super::folders::Folders;
use super::head_start::HeadStart;
use super::inbox::Inbox;
use super::preferences::Preferences;
use super::progress::Loading;
use super::session::{Abilities, Document};
use super::view::{Memo, View};
use super::watcher::Watcher;
use crate::discover::is_installed;
use crate::workspace::{Workspace, settings};
use passes::Due;

/// Past this many changed paths, as after a switch of branch, starting afresh is quicker.
const MAX_CHANGES: usize = 1_000;

fn is_added_schema(path: &std::path::Path) -> bool {
    path.extension().is_some_and(|it| it == "bin") && path.parent() == crate::cache::schemas().as_deref()
}

pub struct Worker {
    client: Client,
    runtime: Handle,
    abilities: Abilities,
    inbox: Inbox,
    workspace: Workspace,
    folders: Folders,
    documents: HashMap<PathBuf, Document>,
    /// Edited since the workspace last got their text. A burst of edits is copied out once.
    edited: Vec<PathBuf>,
    watcher: Watcher,
    published: Published,
    /// What `published` has recorded and the client has yet to get, oldest first.
    unsent: VecDeque<PublishDiagnosticsParams>,
    changes: Changes,
    due: Due,
    has_reported_crash: bool,
    /// The `initializationOptions`, over which later settings are laid.
    options: Value,
    preferences: Preferences,
    /// Of the workspace and of the open files, sorted. During a head start, only those near the open files.
    modules: Vec<PathBuf>,
    head_start: Option<HeadStart>,
    /// Nothing has been read since the start or the last reset.
    is_cold: bool,
    /// Of the roots that use an open file, until something changes.
    open_report: Option<Report>,
    loading: Loading,
    /// When the analysis first read something that may not be watched yet.
    reading_since: Option<SystemTime>,
    /// Something changed that the client cannot know to affect the hints that it shows.
    are_hints_stale: bool,
}

impl Worker {
    pub fn new(
        client: Client,
        runtime: Handle,
        abilities: Abilities,
        options: Value,
        events: Sender<Event>,
        queue: Receiver<Event>,
    ) -> Self {
        Self {
            loading: Loading::new(abilities.shows_progress.then(|| (client.clone(), runtime.clone()))),
            client,
            runtime,
            abilities,
            inbox: Inbox::new(queue),
            workspace: Workspace::new(settings(Vec::new())),
            folders: Folders::default(),
            documents: HashMap::new(),
            edited: Vec::new(),
            watcher: Watcher::new(events),
            published: Published::default(),
            unsent: VecDeque::new(),
            changes: Changes::default(),
            due: Due::Nothing,
            has_reported_crash: false,
            options,
            preferences: Preferences::default(),
            modules: Vec::new(),
            head_start: None,
            is_cold: true,
            open_report: None,
            reading_since: None,
            are_hints_stale: false,
        }
    }

    pub fn run(mut self) {
        self.configure(&Value::Null);
        loop {
            let event = self.inbox.next(self.due.patience());
            let step = || match event {
                Some(event) => self.handle(event),
                None => self.analyse(),
            };
            if catch_unwind(AssertUnwindSafe(step)).is_err() {
                self.recover();
            }
        }
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::Request(request) => return self.answer(request),
            Event::Settings(section) => {
                if !self.configure(&section) {
                    return;
                }
                self.are_hints_stale = true;
            }
            Event::Document(path, document) => {
                self.are_hints_stale |= self.documents.keys().any(|other| *other != path);
                match document {
                    Some(document) => drop(self.documents.insert(path.clone(), document)),
                    None => {
                        self.documents.remove(&path);
                        self.changes.outdate();
                    }
                }
                if !self.edited.contains(&path) {
                    self.edited.push(path);
                }
            }
            Event::Disk(paths) if paths.iter().any(|path| is_added_schema(path)) => self.reset(),
            Event::Disk(mut paths) if paths.len() <= MAX_CHANGES => {
                // A commit or a checkout writes the log of HEAD.
                let has_moved = paths.iter().any(|path| path.ends_with(".git/logs/HEAD"));
                paths.retain(|path| path.iter().all(|name| name != ".git"));
                if paths.is_empty() && !has_moved {
                    return;
                }
                if has_moved {
                    self.changes.outdate();
                }
                paths.iter().for_each(|path| self.changed_on_disk(path));
            }
            Event::Disk(_) | Event::Rescan => self.reset(),
            Event::Folders { added, removed } => {
                self.folders.change(&added, &removed);
                self.reset();
            }
            Event::ClientWillNotWatch => {
                self.abilities.watches_files = false;
                self.reset();
            }
        }
        self.start_over();
    }

    fn start_over(&mut self) {
        (self.due, self.open_report) = (Due::OpenFiles, None);
    }

    /// Says whether anything changed. Settings that cannot be read leave the earlier ones in force.
    fn configure(&mut self, section: &Value) -> bool {
        match Preferences::read(&self.options, section) {
            Ok(new) => {
                if new.base() != self.preferences.base() {
                    self.changes = Changes::default();
                }
                std::mem::replace(&mut self.preferences, new) != self.preferences
            }
            Err(error) => {
                let message = format!("Foreplan cannot read its settings: {error}.");
                self.runtime.block_on(self.client.show_message(MessageType::WARNING, message));
                false
            }
        }
    }

    fn answer(&mut self, Request { needs, asker, answer }: Request) {
        let is_cancelled = || asker.strong_count() == 0;
        self.prepare();
        if matches!(needs, Needs::AllText | Needs::Fixes) {
            self.end_head_start();
        }
        if matches!(needs, Needs::Plans | Needs::Fixes) && self.open_report.is_none() {
            let progress = self.workspace.checker.advance(&self.modules, Reach::OpenFiles, is_cancelled);
            self.open_report =
                (progress.done == progress.total).then(|| self.workspace.checker.check_open(&self.modules));
        }
        if !is_cancelled() {
            // An answer only reads, so its panic leaves the analysis as it was.
            let nothing = Report::default();
            let view = self.view(self.open_report.as_ref().unwrap_or(&nothing));
            let _ = catch_unwind(AssertUnwindSafe(|| answer(&view)));
        }
    }

    fn end_head_start(&mut self) {
        if self.head_start.take().is_some() {
            self.open_report = None;
            self.prepare();
        }
    }

    fn view<'a>(&'a self, report: &'a Report) -> View<'a> {
        let Worker { abilities, preferences, changes, modules, documents, folders, .. } = self;
        let (checker, is_partial, memo) = (&self.workspace.checker, self.head_start.is_some(), Memo::default());
        View {
            report,
            checker,
            abilities: *abilities,
            preferences,
            changes,
            modules,
            is_partial,
            documents,
            folders,
            memo,
        }
    }

    fn changed_on_disk(&mut self, path: &std::path::Path) {
        self.are_hints_stale = true;
        self.changes.changed_on_disk(path);
        self.workspace.checker.changed(path);
        self.folders.changed(path);
        self.watcher.forget(path);
    }

    fn reset(&mut self) {
        self.watcher.forget_all();
        self.watcher.watch_caches();
        self.workspace.reset(settings(self.folders.tops().cloned().collect()));
        self.folders.forget();
        self.changes = Changes::default();
        self.loading.expect();
        (self.open_report, self.are_hints_stale, self.is_cold) = (None, true, true);
    }

    /// A panic may leave the caches half updated. One in the analysis leaves nothing due, since the same text would
    /// only crash again.
    fn recover(&mut self) {
        self.reset();
        self.loading.end();
        if !std::mem::replace(&mut self.has_reported_crash, true) {
            let message =
                "Foreplan crashed, so its findings may be out of date. This is a bug; its log has the details.";
            self.runtime.block_on(self.client.show_message(MessageType::ERROR, message));
        }
    }

    /// Hands the checker the latest text.
    fn prepare(&mut self) {
        self.reading_since.get_or_insert_with(SystemTime::now);
        for path in std::mem::take(&mut self.edited) {
            let content = self.documents.get(&path).map(|document| String::from(&document.text).into_bytes().into());
            self.workspace.set_buffer(&path, content);
        }
        let mut open: Vec<PathBuf> = self.documents.keys().filter(|path| !is_installed(path)).cloned().collect();
        open.sort();
        self.search();
        self.workspace.checker.set_inventory(self.folders.inventory());
        let all = &self.folders.discovered().modules;
        self.loading.begin(all.len());
        if std::mem::take(&mut self.is_cold) {
            self.head_start = HeadStart::among(all);
        }
        let mut modules =
            self.head_start.as_mut().map_or_else(|| all.iter().cloned().collect(), |it| it.modules_near(&open));
        let in_modules =
            open.iter().filter(|path| FileKind::of(path).is_plan_input() || FileKind::of(path).marks_unit());
        modules.extend(in_modules.filter_map(|path| path.parent().map(PathBuf::from)));
        self.workspace.checker.set_open(open);
        modules.sort();
        modules.dedup();
        self.modules = modules;
    }

    /// A folder is looked at again once it is watched, so nothing slips in between.
    fn search(&mut self) {
        while !self.abilities.watches_files && self.folders.needs_search() {
            let added = self.watcher.watch(self.folders.discovered().folders.iter());
            added.iter().for_each(|folder| self.workspace.checker.changed(folder));
            if !added.is_empty() {
                self.folders.forget();
            }
        }
    }
}
