//! The thread that owns the server's state. It applies events in order and hands out snapshots, and analyses nothing.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender};

use foreplan_analysis::{FileKind, Version, catch_crash};
use parking_lot::Mutex;
use serde_json::Value;
use tower_lsp_server::ls_types::MessageType;

use super::event::ServerEvent;
use super::outbox::Outbox;
use super::passes::Passes;
use super::preferences::Preferences;
use super::session::{ClientFeatures, OpenDocument};
use super::snapshot::Snapshot;
use super::watcher::Watcher;
use crate::discover::is_installed;
use crate::environment::{checker, settings};

/// With more changed paths than this, as after switching branches, a full reload is faster.
const MAX_CHANGES: usize = 1_000;

pub struct Coordinator {
    /// What the next snapshot starts from.
    state: Snapshot,
    /// The latest snapshot. None once an event has made it outdated.
    latest: Option<Arc<Snapshot>>,
    /// The text of each open document, unless it was edited since the last snapshot.
    contents: HashMap<PathBuf, Arc<[u8]>>,
    /// The paths changed on disk since the last snapshot. None if nothing has been read since the last reset.
    changed: Option<Vec<PathBuf>>,
    /// What the comparison with the base must read again.
    outdated_bases: Vec<PathBuf>,
    /// The `initializationOptions`, over which later settings are laid.
    options: Value,
    /// The environment that a command selected. It overrides the setting until the setting changes.
    environment: Option<String>,
    watcher: Arc<Mutex<Watcher>>,
    passes: Passes,
    outbox: Outbox,
}

impl Coordinator {
    pub fn new(
        outbox: Outbox,
        features: ClientFeatures,
        options: Value,
        events: &Sender<ServerEvent>,
    ) -> io::Result<Self> {
        let watcher = Arc::new(Mutex::new(Watcher::new(events.clone())));
        let (until_edit, until_reset, preferences, documents, folders, marks, turns) = Default::default();
        let checker = checker(settings(Vec::new()));
        let state = Snapshot {
            number: 0,
            checker,
            until_edit,
            until_reset,
            features,
            preferences,
            documents,
            folders,
            saved_plan: None,
            marks,
            turns,
        };
        let (passes, latest) = (Passes::start(events, watcher.clone())?, Some(Arc::new(state.clone())));
        let (contents, changed, outdated_bases, environment) = Default::default();
        Ok(Coordinator {
            state,
            latest,
            contents,
            changed,
            outdated_bases,
            options,
            environment,
            watcher,
            passes,
            outbox,
        })
    }

    pub fn run(mut self, queue: &Receiver<ServerEvent>) {
        self.configure(&Value::Null);
        while let Ok(first) = queue.recv() {
            let outcome = catch_crash(|| {
                // A burst of events gives one snapshot.
                std::iter::once(first).chain(queue.try_iter().take(MAX_CHANGES)).for_each(|event| self.handle(event));
                self.snapshot();
            });
            if let Err(crash) = outcome {
                tracing::error!("the coordinator crashed: {crash}");
                self.outbox.report_crash();
                self.reset();
            }
        }
    }

    fn handle(&mut self, event: ServerEvent) {
        match event {
            ServerEvent::Request(answer) => drop(answer.send(self.snapshot())),
            ServerEvent::Settings(section) => self.configure(&section),
            ServerEvent::Environment(name) => {
                (self.environment, self.latest, self.outbox.are_hints_stale) = (name, None, true);
            }
            ServerEvent::SavedPlan(plan) => {
                (self.state.saved_plan, self.latest, self.outbox.are_hints_stale) = (plan, None, true);
            }
            ServerEvent::Document(path, document) => self.set_document(path, document),
            ServerEvent::Disk(paths)
                if paths.len() <= MAX_CHANGES
                    && !paths.iter().any(|path| crate::schema_cache::is_schema_path(path)) =>
            {
                paths.into_iter().for_each(|path| self.changed_on_disk(path));
            }
            ServerEvent::Disk(_) | ServerEvent::Rescan => self.reset(),
            ServerEvent::Revisions(paths) => {
                self.outdated_bases.extend(paths);
                self.latest = None;
            }
            ServerEvent::Folders { added, removed } => {
                self.state.folders.change(&added, &removed);
                self.reset();
            }
            ServerEvent::ClientWillNotWatch => {
                self.state.features.watches_files = false;
                self.reset();
            }
            ServerEvent::Missed(paths) => {
                self.outdate(paths);
            }
            ServerEvent::Progress(progress) => self.outbox.report_progress(progress),
            ServerEvent::Diagnostics(rendered) => {
                let is_current = self.latest.as_ref().is_some_and(|latest| latest.number == rendered.snapshot);
                self.outbox.publish(rendered, is_current, &self.state.documents);
            }
            ServerEvent::Compared(marks) if self.state.preferences.base().is_some() => {
                let differ = marks.destructions != self.state.marks.destructions;
                self.state.marks = Arc::new(marks);
                if self.latest.is_some() {
                    self.state.number += u64::from(differ);
                    let latest = self.latest.insert(Arc::new(self.state.clone()));
                    differ.then(|| self.passes.check(latest));
                }
            }
            ServerEvent::Compared(_) => {}
            ServerEvent::Message(kind, text) => self.outbox.show(kind, text),
            ServerEvent::Crashed => self.outbox.report_crash(),
        }
    }

    fn set_document(&mut self, path: PathBuf, document: Option<OpenDocument>) {
        self.outbox.are_hints_stale |= self.state.documents.keys().any(|other| *other != path);
        self.contents.remove(&path);
        self.latest = None;
        match document {
            Some(document) if self.state.documents.contains_key(&path) => {
                std::mem::take(&mut self.state.until_edit).cancel();
                self.state.documents.insert(path, document);
            }
            Some(document) => drop(self.state.documents.insert(path, document)),
            None => self.outdated_bases.extend(self.state.documents.remove_entry(&path).map(|(path, _)| path)),
        }
    }

    /// Applies new settings. If they are invalid, the previous settings stay in effect.
    fn configure(&mut self, section: &Value) {
        match Preferences::read(&self.options, section) {
            Ok(new) if new == self.state.preferences => {}
            Ok(new) => {
                super::log::set_level(new.log_level);
                if new.base() != self.state.preferences.base() {
                    self.forget_bases();
                }
                if new.environment != self.state.preferences.environment {
                    self.environment = None;
                }
                (self.state.preferences, self.latest, self.outbox.are_hints_stale) = (new, None, true);
            }
            Err(error) => {
                self.outbox.show(MessageType::WARNING, format!("Foreplan cannot read its settings: {error}."))
            }
        }
    }

    fn changed_on_disk(&mut self, path: PathBuf) {
        if path.iter().any(|name| name == ".git") {
            return;
        }
        tracing::trace!("{} changed", path.display());
        self.state.folders.changed(&path);
        self.watcher.lock().forget(&path);
        self.outdate(vec![path.clone()]);
        self.outbox.are_hints_stale = true;
        self.outdated_bases.push(path);
    }

    fn outdate(&mut self, mut paths: Vec<PathBuf>) {
        self.changed.iter_mut().for_each(|changed| changed.append(&mut paths));
        self.latest = None;
    }

    fn forget_bases(&mut self) {
        (self.outdated_bases, self.state.marks) = (vec![PathBuf::new()], Arc::default());
    }

    fn reset(&mut self) {
        tracing::info!("reloading the workspace");
        std::mem::take(&mut self.state.until_reset).cancel();
        self.changed = None;
        self.watcher.lock().start_over();
        self.state.checker = checker(settings(self.state.folders.tops().cloned().collect()));
        self.state.folders.forget();
        self.forget_bases();
        self.outbox.expect_loading(self.state.number + 1);
        (self.latest, self.outbox.are_hints_stale) = (None, true);
    }

    /// Returns the latest snapshot. If anything has changed, creates a new one and starts the passes on it.
    fn snapshot(&mut self) -> Arc<Snapshot> {
        if let Some(latest) = &self.latest {
            return latest.clone();
        }
        self.search();
        self.update_checker();
        self.state.number += 1;
        self.outbox.begin_loading(self.state.checker.folders().len());
        let snapshot = Arc::new(self.state.clone());
        self.passes.check(&snapshot);
        self.passes.compare(&snapshot, &std::mem::take(&mut self.outdated_bases));
        self.latest.insert(snapshot).clone()
    }

    /// Searches the workspace. A folder is searched again once it is watched, so that no change is missed in between.
    fn search(&mut self) {
        while self.state.folders.search() && !self.state.features.watches_files {
            let shared =
                Vec::from_iter(self.state.folders.tops().filter_map(|top| crate::schema_cache::shared_folder(top)));
            let added = self.watcher.lock().watch(self.state.folders.discovered().folders.iter().chain(&shared));
            if !added.is_empty() {
                self.state.folders.forget();
                self.outdate(added);
            }
        }
    }

    fn update_checker(&mut self) {
        let Snapshot { checker, documents, folders, preferences, .. } = &mut self.state;
        let environment = self.environment.as_deref().unwrap_or(&preferences.environment);
        checker.select_environment(Some(environment).filter(|name| !name.is_empty()));
        let buffer = |(path, document): (&PathBuf, &OpenDocument)| {
            let text = || String::from(&document.text).into_bytes().into();
            (
                crate::disk::real_path(path),
                Version::File(self.contents.entry(path.clone()).or_insert_with(text).clone()),
            )
        };
        let (buffers, changed) =
            (documents.iter().map(buffer).collect(), self.changed.replace(Vec::new()).unwrap_or_default());
        checker.store_mut().update(buffers, &Vec::from_iter(changed.iter().map(PathBuf::as_path)));
        let open: BTreeSet<&PathBuf> = documents.keys().filter(|path| !is_installed(path)).collect();
        let is_in_module = |path: &Path| FileKind::of(path).is_plan_input() || FileKind::of(path).marks_unit();
        let of_open = open.iter().filter(|path| is_in_module(path)).filter_map(|path| path.parent());
        checker.set_folders(&folders.modules_with(of_open));
        checker.set_inventory(folders.inventory());
        checker.set_open(open.into_iter().cloned().collect());
    }
}
