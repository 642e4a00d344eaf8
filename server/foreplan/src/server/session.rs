//! What the handlers share: the open documents, and the way to the worker.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};

use dashmap::DashMap;
use ropey::Rope;
use serde_json::{Value, json};
use tokio::sync::oneshot;
use tower_lsp_server::Client;
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::*;

use super::event::{Event, Needs, Request};
use super::positions::Encoding;
use super::preferences::{Preferences, SECTION};
use super::uri;
use super::view::View;
use super::worker::Worker;

/// What the client said it can do.
#[derive(Clone, Copy, Default)]
pub struct Abilities {
    pub encoding: Encoding,
    pub watches_files: bool,
    pub takes_versioned_edits: bool,
    pub takes_snippets: bool,
    pub nests_symbols: bool,
    pub gives_settings: bool,
    pub shows_progress: bool,
    pub refreshes_hints: bool,
    pub refreshes_tokens: bool,
    pub refreshes_lenses: bool,
    pub links_rules: bool,
    pub shows_disabled_actions: bool,
    /// It asks for the edit of a code action once the user picks that action.
    pub resolves_edits: bool,
}

/// Cheap to clone.
#[derive(Clone)]
pub struct Document {
    /// As the client spells it.
    pub uri: Uri,
    pub version: i32,
    pub text: Rope,
}

pub struct Session {
    client: Client,
    abilities: Abilities,
    first_folders: Vec<Uri>,
    documents: DashMap<PathBuf, Document>,
    events: Sender<Event>,
}

impl Session {
    pub fn start(client: Client, abilities: Abilities, first_folders: Vec<Uri>, options: Value) -> io::Result<Self> {
        let (events, queue) = mpsc::channel();
        let (worker_client, runtime, own_events) = (client.clone(), tokio::runtime::Handle::current(), events.clone());
        crate::analysis_thread()
            .spawn(move || Worker::new(worker_client, runtime, abilities, options, own_events, queue).run())?;
        Ok(Self { client, abilities, first_folders, documents: DashMap::new(), events })
    }

    /// The client is ready for diagnostics and requests.
    pub fn begin(&self) {
        self.send(Event::Folders { added: self.first_folders.clone(), removed: Vec::new() });
        self.pull_settings();
        if !self.abilities.watches_files {
            return;
        }
        // Everything, since `file()` may read anything and a deleted folder is reported under its own name alone.
        let registration = Registration {
            id: "files".into(),
            method: "workspace/didChangeWatchedFiles".into(),
            register_options: Some(json!({ "watchers": [{ "globPattern": "**/*" }] })),
        };
        let (client, events) = (self.client.clone(), self.events.clone());
        // Awaiting the client in a handler could deadlock behind a burst of edits.
        tokio::spawn(async move {
            if client.register_capability(vec![registration]).await.is_err() {
                let _ = events.send(Event::ClientWillNotWatch);
            }
        });
    }

    /// A client that sends no settings with its notification wants to be asked for them.
    pub fn configure(&self, mut settings: Value) {
        match settings.get_mut(SECTION).map(Value::take) {
            Some(section) => self.send(Event::Settings(section)),
            None if Preferences::are_named_in(&settings) => self.send(Event::Settings(settings)),
            None => self.pull_settings(),
        }
    }

    fn pull_settings(&self) {
        if !self.abilities.gives_settings {
            return;
        }
        let (client, events) = (self.client.clone(), self.events.clone());
        tokio::spawn(async move {
            let item = ConfigurationItem { scope_uri: None, section: Some(SECTION.into()) };
            if let Some(section) = client.configuration(vec![item]).await.ok().and_then(|mut all| all.pop()) {
                let _ = events.send(Event::Settings(section));
            }
        });
    }

    pub fn open(&self, item: TextDocumentItem) {
        let Some(path) = uri::to_path(&item.uri) else { return };
        let document = Document { uri: item.uri, version: item.version, text: Rope::from_str(&item.text) };
        self.documents.insert(path.clone(), document.clone());
        self.send(Event::Document(path, Some(document)));
    }

    pub fn edit(&self, id: &VersionedTextDocumentIdentifier, changes: &[TextDocumentContentChangeEvent]) {
        let Some(mut document) = self.path_of(&id.uri).and_then(|path| self.documents.get_mut(&path)) else { return };
        changes.iter().for_each(|change| self.abilities.encoding.apply(&mut document.text, change));
        document.version = id.version;
        self.send(Event::Document(document.key().clone(), Some(document.clone())));
    }

    pub fn close(&self, uri: &Uri) {
        if let Some((path, _)) = self.path_of(uri).and_then(|path| self.documents.remove(&path)) {
            self.send(Event::Document(path, None));
        }
    }

    /// A document keeps the path it was opened under, even if a link on the way has changed since.
    fn path_of(&self, uri: &Uri) -> Option<PathBuf> {
        let known = self.documents.iter().find(|document| document.uri == *uri).map(|document| document.key().clone());
        known.or_else(|| uri::to_path(uri))
    }

    pub fn changed_on_disk<'a>(&self, uris: impl IntoIterator<Item = &'a Uri>) {
        self.send(Event::Disk(uris.into_iter().filter_map(uri::to_path).collect()));
    }

    pub fn buffers(&self) -> Vec<(PathBuf, String)> {
        self.documents.iter().map(|document| (document.key().clone(), String::from(&document.text))).collect()
    }

    /// A way to say later that anything on disk may have changed.
    pub fn rescanner(&self) -> impl FnOnce() + use<> {
        let events = self.events.clone();
        move || _ = events.send(Event::Rescan)
    }

    pub fn change_folders(&self, change: WorkspaceFoldersChangeEvent) {
        let uris = |folders: Vec<WorkspaceFolder>| folders.into_iter().map(|folder| folder.uri).collect();
        self.send(Event::Folders { added: uris(change.added), removed: uris(change.removed) });
    }

    /// Has the worker answer from the state after every edit so far. A panic fails this request alone.
    pub async fn ask<T: Send + 'static>(
        &self,
        needs: Needs,
        answer: impl FnOnce(&View) -> T + Send + 'static,
    ) -> Result<T> {
        let (sender, receiver) = oneshot::channel();
        // Cancelling drops this future, and with it the asker.
        let asker = Arc::new(());
        let answer = Box::new(move |view: &View| drop(sender.send(answer(view))));
        self.send(Event::Request(Request { needs, asker: Arc::downgrade(&asker), answer }));
        receiver.await.map_err(|_| Error::internal_error())
    }

    fn send(&self, event: Event) {
        if self.events.send(event).is_err() {
            tracing::error!("the analysis has stopped; restart the server");
        }
    }
}

#[cfg(test)]
mod tests {
    use tower_lsp_server::LspService;

    use super::*;
    use crate::server::Backend;

    async fn with_session(test: impl AsyncFnOnce(Session)) {
        let (service, _socket) = LspService::new(|client| Backend {
            client,
            session: Default::default(),
            was_shut_down: Default::default(),
        });
        test(Session::start(service.inner().client.clone(), Abilities::default(), Vec::new(), Value::Null).unwrap())
            .await;
    }

    #[tokio::test]
    async fn a_panic_fails_its_request_alone() {
        with_session(async |session| {
            let failed: Result<()> = session.ask(Needs::Plans, |_| panic!("on purpose")).await;
            assert_eq!(failed, Err(Error::internal_error()));
            assert_eq!(session.ask(Needs::Plans, |_| 1).await, Ok(1));
        })
        .await;
    }

    #[tokio::test]
    async fn a_cancelled_request_is_not_worked_on() {
        with_session(async |session| {
            let ((release, held), (worked, work)) = (mpsc::channel::<()>(), mpsc::channel());
            tokio::select! {
                biased;
                _ = session.ask(Needs::Text, move |_| held.recv()) => unreachable!(),
                _ = session.ask(Needs::Text, move |_| worked.send(())) => unreachable!(),
                _ = std::future::ready(()) => drop(release),
            }
            session.ask(Needs::Text, |_| ()).await.unwrap();
            assert!(work.try_recv().is_err());
        })
        .await;
    }
}
