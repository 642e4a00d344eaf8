//! Sends the server's notifications in order, and tracks which diagnostics the client has.

use std::collections::HashMap;
use std::path::PathBuf;
use std::pin::Pin;

use foreplan_rules::{Progress, Reach};
use tokio::sync::mpsc::{self, UnboundedSender};
use tower_lsp_server::Client;
use tower_lsp_server::ls_types::{MessageType, PublishDiagnosticsParams};

use super::diagnostics::Rendered;
use super::progress::{self, LOADING};
use super::session::{ClientFeatures, OpenDocument};

/// A smaller workspace loads too quickly for a progress message to be useful.
const MANY_MODULES: usize = 50;

pub struct Outbox {
    client: Client,
    features: ClientFeatures,
    queue: UnboundedSender<Pin<Box<dyn Future<Output = ()> + Send>>>,
    published: HashMap<PathBuf, PublishDiagnosticsParams>,
    /// The last snapshot whose open files got the diagnostics of a whole-workspace pass.
    complete_for: u64,
    /// The first snapshot since everything was forgotten, until its progress is shown.
    expected_load: Option<u64>,
    /// The current progress report, with the first snapshot whose diagnostics end it.
    loading: Option<(u64, UnboundedSender<Progress>)>,
    has_reported_crash: bool,
    /// Something changed that the client cannot know to affect the hints that it shows.
    pub are_hints_stale: bool,
}

impl Outbox {
    /// Must be called on the runtime.
    pub fn new(client: Client, features: ClientFeatures) -> Outbox {
        let (queue, mut messages) = mpsc::unbounded_channel();
        tokio::spawn(async move {
            while let Some(message) = messages.recv().await {
                message.await;
            }
        });
        let (published, complete_for, expected_load, loading, has_reported_crash, are_hints_stale) = Default::default();
        Outbox {
            client,
            features,
            queue,
            published,
            complete_for,
            expected_load,
            loading,
            has_reported_crash,
            are_hints_stale,
        }
    }

    fn send(&self, message: impl Future<Output = ()> + Send + 'static) {
        let _ = self.queue.send(Box::pin(message));
    }

    pub fn show(&self, kind: MessageType, text: String) {
        let client = self.client.clone();
        self.send(async move { client.show_message(kind, text).await });
    }

    pub fn report_crash(&mut self) {
        self.loading = None;
        if !std::mem::replace(&mut self.has_reported_crash, true) {
            let text = "Foreplan crashed, so its findings may be out of date. This is a bug. See the Foreplan \
                log for details.";
            self.show(MessageType::ERROR, text.into());
        }
    }

    /// Notes that the whole workspace is about to be reloaded. The passes after an edit show no progress.
    pub fn expect_loading(&mut self, snapshot: u64) {
        self.expected_load = Some(snapshot);
    }

    pub fn begin_loading(&mut self, modules: usize) {
        let is_shown = self.features.shows_progress && modules >= MANY_MODULES && self.loading.is_none();
        if let Some(snapshot) = self.expected_load.take().filter(|_| is_shown) {
            let ((sender, reports), client) = (mpsc::unbounded_channel(), self.client.clone());
            self.loading = Some((snapshot, sender));
            // The client must agree first, and the diagnostics must not wait for that.
            self.send(async { drop(tokio::spawn(progress::show(client, LOADING, reports))) });
        }
    }

    pub fn report_progress(&self, progress: Progress) {
        self.loading.iter().for_each(|(_, reports)| _ = reports.send(progress));
    }

    /// Sends what differs from what the client has, for the open files first. `is_current` says that nothing has
    /// changed since the snapshot.
    ///
    /// An open file gets a message for each version even if it is clean, so that the client knows it was checked.
    pub fn publish(&mut self, rendered: Rendered, is_current: bool, open: &HashMap<PathBuf, OpenDocument>) {
        let Rendered { snapshot, reach, mut files } = rendered;
        let is_complete = reach == Reach::AllFiles;
        // A whole-workspace pass may end long after its snapshot, and the open files have a quicker pass of their own.
        let covers_open_files = if is_complete { is_current } else { snapshot > self.complete_for };
        let covers = |path: &PathBuf| if open.contains_key(path) { covers_open_files } else { is_complete };
        let cleared = |old: PublishDiagnosticsParams| PublishDiagnosticsParams::new(old.uri, Vec::new(), None);
        let gone = self.published.extract_if(|path, _| is_complete && covers(path) && !files.contains_key(path));
        let (mut messages, mut updates): (Vec<_>, Vec<_>) = (gone.map(|(_, old)| cleared(old)).collect(), Vec::new());
        // The client would put the ranges of another version on the wrong text.
        files.retain(|path, new| covers(path) && new.version == open.get(path).map(|document| document.version));
        for (path, new) in files {
            if self.published.get(&path) != Some(&new) {
                // Some clients treat two spellings of a URI as two files and others as one, so clear the old one first.
                messages.extend(self.published.insert(path, new.clone()).filter(|old| old.uri != new.uri).map(cleared));
                updates.push(new);
            }
        }
        updates.sort_by_key(|params| params.version.is_none());
        if is_complete && is_current {
            self.complete_for = snapshot;
        }
        let (client, loading) =
            (self.client.clone(), self.loading.take_if(|(first, _)| is_complete && snapshot >= *first));
        self.send(async move {
            for PublishDiagnosticsParams { uri, diagnostics, version } in messages.into_iter().chain(updates) {
                client.publish_diagnostics(uri, diagnostics, version).await;
            }
            drop(loading);
        });
        if is_current && !open.is_empty() && std::mem::take(&mut self.are_hints_stale) {
            self.ask_for_refresh();
        }
    }

    fn ask_for_refresh(&self) {
        let (client, features) = (self.client.clone(), self.features);
        let requests = async move {
            if features.refreshes_hints {
                _ = client.inlay_hint_refresh().await;
            }
            if features.refreshes_tokens {
                _ = client.semantic_tokens_refresh().await;
            }
            if features.refreshes_lenses {
                _ = client.code_lens_refresh().await;
            }
        };
        self.send(async { drop(tokio::spawn(requests)) });
    }
}
