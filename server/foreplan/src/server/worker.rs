//! The thread that owns the analysis. It takes events in order, and analyses when none is waiting.

use std::collections::{HashMap, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, SystemTime};

use foreplan_analysis::FileKind;
use foreplan_rules::{Checker, Report};
use tokio::runtime::Handle;
use tower_lsp_server::Client;
use tower_lsp_server::ls_types::{MessageType, Uri};

use super::diagnostics::Published;
use super::folders::Folders;
use super::session::{Abilities, Document};
use super::view::View;
use super::watcher::Watcher;
use crate::discover::is_installed;
use crate::workspace::{Workspace, settings};

/// Roots with no open file wait for a pause this long, so that they do not hold up the next keystroke.
const PAUSE: Duration = Duration::from_millis(50);

/// Past this many changed paths, as after a switch of branch, starting afresh is quicker.
const MAX_CHANGES: usize = 1_000;

pub enum Event {
    /// Opened or edited, or with `None` closed.
    Document(PathBuf, Option<Document>),
    Disk(Vec<PathBuf>),
    /// Anything on disk may have changed.
    Rescan,
    Folders {
        added: Vec<Uri>,
        removed: Vec<Uri>,
    },
    ClientWillNotWatch,
    Request(Box<dyn FnOnce(&View) + Send>),
}

/// Whose diagnostics are the next to be brought up to date.
#[derive(Clone, Copy, PartialEq)]
enum Due {
    OpenFiles,
    AllFiles,
    Nothing,
}

pub struct Worker {
    client: Client,
    runtime: Handle,
    abilities: Abilities,
    queue: Receiver<Event>,
    waiting: VecDeque<Event>,
    workspace: Workspace,
    folders: Folders,
    documents: HashMap<PathBuf, Document>,
    /// Edited since the workspace last got their text. A burst of edits is copied out once.
    edited: Vec<PathBuf>,
    watcher: Watcher,
    published: Published,
    due: Due,
    has_reported_crash: bool,
}

impl Worker {
    pub fn new(
        client: Client,
        runtime: Handle,
        abilities: Abilities,
        events: Sender<Event>,
        queue: Receiver<Event>,
    ) -> Self {
        Self {
            client,
            runtime,
            abilities,
            queue,
            waiting: VecDeque::new(),
            workspace: Workspace::new(settings(Vec::new())),
            folders: Folders::default(),
            documents: HashMap::new(),
            edited: Vec::new(),
            watcher: Watcher::new(events),
            published: Published::default(),
            due: Due::Nothing,
            has_reported_crash: false,
        }
    }

    pub fn run(mut self) {
        loop {
            let patience = match self.due {
                Due::OpenFiles => Duration::ZERO,
                Due::AllFiles => PAUSE,
                Due::Nothing => Duration::MAX,
            };
            let event = self.waiting.pop_front().or_else(|| self.queue.recv_timeout(patience).ok());
            let is_analysis = event.is_none();
            let step = || match event {
                Some(event) => self.handle(event),
                None if self.due == Due::Nothing => {}
                None => self.update_diagnostics(),
            };
            if catch_unwind(AssertUnwindSafe(step)).is_err() {
                self.recover(is_analysis);
            }
        }
    }

    fn handle(&mut self, event: Event) {
        match event {
            Event::Request(answer) => {
                let report = self.check(Checker::check_open);
                return answer(&View::new(
                    &report,
                    &self.workspace.checker,
                    self.abilities,
                    &self.documents,
                    &self.folders,
                ));
            }
            Event::Document(path, document) => {
                match document {
                    Some(document) => drop(self.documents.insert(path.clone(), document)),
                    None => drop(self.documents.remove(&path)),
                }
                if !self.edited.contains(&path) {
                    self.edited.push(path);
                }
            }
            Event::Disk(mut paths) if paths.len() <= MAX_CHANGES => {
                paths.retain(|path| path.iter().all(|name| name != ".git"));
                if paths.is_empty() {
                    return;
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
        self.due = Due::OpenFiles;
    }

    fn changed_on_disk(&mut self, path: &std::path::Path) {
        self.workspace.checker.changed(path);
        self.folders.changed(path);
        self.watcher.forget(path);
    }

    fn reset(&mut self) {
        self.workspace.reset(settings(self.folders.tops().cloned().collect()));
        self.folders.forget();
        self.watcher.forget_all();
    }

    /// A panic may leave the caches half updated. The same text would only crash again, so wait for a change.
    fn recover(&mut self, was_analysing: bool) {
        self.reset();
        if was_analysing {
            self.due = Due::Nothing;
        }
        if !std::mem::replace(&mut self.has_reported_crash, true) {
            let message =
                "Foreplan crashed, so its findings may be out of date. This is a bug; its log has the details.";
            self.runtime.block_on(self.client.show_message(MessageType::ERROR, message));
        }
    }

    fn check(&mut self, scope: fn(&mut Checker, &[PathBuf]) -> Report) -> Report {
        for path in std::mem::take(&mut self.edited) {
            let content = self.documents.get(&path).map(|document| String::from(&document.text).into_bytes().into());
            self.workspace.set_buffer(&path, content);
        }
        let open: Vec<PathBuf> = self.documents.keys().filter(|path| !is_installed(path)).cloned().collect();
        let mut modules = self.search();
        let in_modules = open.iter().filter(|path| FileKind::of(path).is_some());
        modules.extend(in_modules.filter_map(|path| path.parent().map(PathBuf::from)));
        self.workspace.checker.set_open(open);
        scope(&mut self.workspace.checker, &modules)
    }

    /// The modules of the workspace. A folder is looked at again once it is watched, so nothing slips in between.
    fn search(&mut self) -> Vec<PathBuf> {
        while !self.abilities.watches_files && self.folders.needs_search() {
            let added = self.watcher.watch(self.folders.discovered().folders.iter());
            added.iter().for_each(|folder| self.workspace.checker.changed(folder));
            if !added.is_empty() {
                self.folders.forget();
            }
        }
        self.folders.discovered().modules.iter().cloned().collect()
    }

    fn update_diagnostics(&mut self) {
        let only_open = self.due == Due::OpenFiles;
        if only_open && self.documents.is_empty() {
            self.due = Due::AllFiles;
            return;
        }
        let started = SystemTime::now();
        let report = self.check(if only_open { Checker::check_open } else { Checker::check });
        // The client would put these ranges on text that has moved on.
        self.waiting.extend(self.queue.try_iter());
        if self.waiting.iter().any(|event| matches!(event, Event::Document(..))) {
            return;
        }
        self.due = if only_open { Due::AllFiles } else { Due::Nothing };
        if !only_open {
            self.watch_dependencies(started);
        }
        let view = View::new(&report, &self.workspace.checker, self.abilities, &self.documents, &self.folders);
        for update in self.published.update(&view, self.documents.keys(), only_open) {
            self.runtime.block_on(self.client.publish_diagnostics(update.uri, update.diagnostics, update.version));
        }
    }

    /// Installed modules, templates and modules outside the workspace are known only after the analysis.
    fn watch_dependencies(&mut self, read_since: SystemTime) {
        let is_ours = |path: &std::path::Path| !(self.abilities.watches_files && self.folders.contains(path));
        let dependencies = self.workspace.checker.dependencies();
        let missed = self.watcher.watch_dependencies(dependencies.into_iter().filter(|path| is_ours(path)), read_since);
        if !missed.is_empty() {
            missed.iter().for_each(|path| self.workspace.checker.changed(path));
            self.due = Due::OpenFiles;
        }
    }
}
