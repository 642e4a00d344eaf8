//! The state that the handlers share: the open documents, and the channel to the coordinator.

use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{self, Sender};

use foreplan_analysis::{Cancellation, catch_cancellation, catch_crash};
use foreplan_rules::{Reach, Report};
use parking_lot::Mutex;
use ropey::Rope;
use serde_json::{Value, json};
use tokio::sync::oneshot;
use tower_lsp_server::Client;
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::*;

use super::coordinator::Coordinator;
use super::event::ServerEvent;
use super::outbox::Outbox;
use super::positions::Encoding;
use super::preferences::{Preferences, SECTION};
use super::snapshot::Snapshot;
use super::view::View;
use super::{PROOF_POOL, uri};

/// What a request needs before it can be answered.
#[derive(Clone, Copy, PartialEq)]
pub enum Needs {
    /// Only the text. The request waits for no check, and a later edit does not cancel it.
    Text,
    /// The plans of the roots that read an open file. An edit cancels it.
    Plans,
    /// The plans and their findings, and threads on which to verify edits.
    Proof,
}

/// The capabilities of the client that the server uses.
#[derive(Clone, Copy, Default)]
pub struct ClientFeatures {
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
pub struct OpenDocument {
    /// The URI as the client wrote it.
    pub uri: Uri,
    pub version: i32,
    pub text: Rope,
}

pub struct ServerSession {
    client: Client,
    features: ClientFeatures,
    first_folders: Vec<Uri>,
    documents: Mutex<HashMap<PathBuf, OpenDocument>>,
    events: Sender<ServerEvent>,
}

impl ServerSession {
    pub fn start(
        client: Client,
        features: ClientFeatures,
        first_folders: Vec<Uri>,
        options: Value,
    ) -> io::Result<Self> {
        let (events, queue) = mpsc::channel();
        let coordinator = Coordinator::new(Outbox::new(client.clone(), features), features, options, &events)?;
        crate::analysis_thread().spawn(move || coordinator.run(&queue))?;
        Ok(Self { client, features, first_folders, documents: Mutex::default(), events })
    }

    /// The client is ready for diagnostics and requests.
    pub fn begin(&self) {
        self.send(ServerEvent::Folders { added: self.first_folders.clone(), removed: Vec::new() });
        self.pull_settings();
        if !self.features.watches_files {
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
                let _ = events.send(ServerEvent::ClientWillNotWatch);
            }
        });
    }

    /// A client that sends no settings with its notification wants to be asked for them.
    pub fn configure(&self, mut settings: Value) {
        match settings.get_mut(SECTION).map(Value::take) {
            Some(section) => self.send(ServerEvent::Settings(section)),
            None if Preferences::are_named_in(&settings) => self.send(ServerEvent::Settings(settings)),
            None => self.pull_settings(),
        }
    }

    pub fn select_environment(&self, name: Option<String>) {
        self.send(ServerEvent::Environment(name));
    }

    pub fn set_saved_plan(&self, plan: Option<Arc<foreplan_ide::LoadedPlan>>) {
        self.send(ServerEvent::SavedPlan(plan));
    }

    fn pull_settings(&self) {
        if !self.features.gives_settings {
            return;
        }
        let (client, events) = (self.client.clone(), self.events.clone());
        tokio::spawn(async move {
            let item = ConfigurationItem { scope_uri: None, section: Some(SECTION.into()) };
            if let Some(section) = client.configuration(vec![item]).await.ok().and_then(|mut all| all.pop()) {
                let _ = events.send(ServerEvent::Settings(section));
            }
        });
    }

    pub fn open(&self, item: TextDocumentItem) {
        let Some(path) = uri::to_path(&item.uri) else { return };
        let document = OpenDocument { uri: item.uri, version: item.version, text: Rope::from_str(&item.text) };
        self.documents.lock().insert(path.clone(), document.clone());
        self.send(ServerEvent::Document(path, Some(document)));
    }

    pub fn edit(&self, id: &VersionedTextDocumentIdentifier, changes: &[TextDocumentContentChangeEvent]) {
        let (path, mut documents) = (self.path_of(&id.uri), self.documents.lock());
        let Some((document, path)) = path.as_ref().and_then(|path| documents.get_mut(path)).zip(path) else { return };
        changes.iter().for_each(|change| self.features.encoding.apply(&mut document.text, change));
        document.version = id.version;
        self.send(ServerEvent::Document(path, Some(document.clone())));
    }

    pub fn close(&self, uri: &Uri) {
        if let Some(path) = self.path_of(uri).filter(|path| self.documents.lock().remove(path).is_some()) {
            self.send(ServerEvent::Document(path, None));
        }
    }

    /// A document keeps the path it was opened under, even if a link on the way has changed since.
    fn path_of(&self, uri: &Uri) -> Option<PathBuf> {
        let known = self.documents.lock().iter().find(|(_, document)| document.uri == *uri).map(|it| it.0.clone());
        known.or_else(|| uri::to_path(uri))
    }

    pub fn changed_on_disk<'a>(&self, uris: impl IntoIterator<Item = &'a Uri>) {
        self.send(ServerEvent::Disk(uris.into_iter().filter_map(uri::to_path).collect()));
    }

    /// Returns a function that later reports that anything on disk may have changed.
    pub fn rescanner(&self) -> impl FnOnce() + use<> {
        let events = self.events.clone();
        move || _ = events.send(ServerEvent::Rescan)
    }

    pub fn change_folders(&self, change: WorkspaceFoldersChangeEvent) {
        let uris = |folders: Vec<WorkspaceFolder>| folders.into_iter().map(|folder| folder.uri).collect();
        self.send(ServerEvent::Folders { added: uris(change.added), removed: uris(change.removed) });
    }

    /// The state after every edit so far.
    pub async fn snapshot(&self) -> Result<Arc<Snapshot>> {
        let (sender, receiver) = oneshot::channel();
        self.send(ServerEvent::Request(sender));
        receiver.await.map_err(|_| Error::internal_error())
    }

    /// Answers from a snapshot, on a thread of its own. A panic fails this request alone.
    pub async fn ask<T: Send + 'static>(
        &self,
        needs: Needs,
        answer: impl FnOnce(&View) -> T + Send + 'static,
    ) -> Result<T> {
        let (snapshot, by_client) = (self.snapshot().await?, CancelOnDrop::default());
        let mut checker = if needs == Needs::Text { snapshot.checker.clone() } else { snapshot.cancelled_by_edit() };
        checker.store_mut().cancel_with(by_client.0.clone());
        let work = move || {
            checker.store().unwind_if_cancelled();
            match needs {
                Needs::Text => {}
                Needs::Plans => snapshot.plan_open_roots(&checker),
                Needs::Proof => snapshot.check_open_roots(&checker),
            }
            match needs {
                Needs::Proof => {
                    PROOF_POOL.run(|| answer(&View::new(&snapshot, &checker, &checker.report(Reach::OpenFiles))))
                }
                _ => answer(&View::new(&snapshot, &checker, &Report::default())),
            }
        };
        let outcome = tokio::task::spawn_blocking(|| catch_cancellation(|| catch_crash(work))).await;
        outcome.map_err(|_| Error::internal_error())?.ok_or_else(Error::content_modified)?.map_err(|crash| {
            tracing::error!("a request crashed: {crash}");
            Error { message: format!("Foreplan crashed ({crash}). This is a bug.").into(), ..Error::internal_error() }
        })
    }

    fn send(&self, event: ServerEvent) {
        if self.events.send(event).is_err() {
            tracing::error!("the analysis has stopped; restart the server");
        }
    }
}

/// When the client cancels a request, the future of its handler is dropped.
#[derive(Default)]
struct CancelOnDrop(Cancellation);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

#[cfg(test)]
mod tests {
    use tower_lsp_server::LspService;

    use super::*;
    use crate::server::Backend;

    async fn with_session(test: impl AsyncFnOnce(ServerSession)) {
        let (service, _socket) = LspService::new(|client| Backend {
            client,
            session: Default::default(),
            was_shut_down: Default::default(),
        });
        test(
            ServerSession::start(service.inner().client.clone(), ClientFeatures::default(), Vec::new(), Value::Null)
                .unwrap(),
        )
        .await;
    }

    #[tokio::test]
    async fn a_panic_fails_its_request_alone() {
        with_session(async |session| {
            let failed: Result<()> = session.ask(Needs::Plans, |_| panic!("on purpose")).await;
            assert!(failed.unwrap_err().message.contains("on purpose"));
            assert_eq!(session.ask(Needs::Plans, |_| 1).await, Ok(1));
        })
        .await;
    }

    /// Asks with an answer that goes on until it is cancelled. The receivers hear when it starts and when it ends.
    fn endless(
        session: &ServerSession,
        needs: Needs,
    ) -> (impl Future<Output = Result<()>>, [oneshot::Receiver<()>; 2]) {
        let ((start, started), (end, ended)) = (oneshot::channel(), oneshot::channel());
        let answer = move |view: &View| {
            let (_ends_when_dropped, _) = (end, start.send(()));
            loop {
                view.checker.store().unwind_if_cancelled();
                std::thread::yield_now();
            }
        };
        (session.ask(needs, answer), [started, ended])
    }

    #[tokio::test]
    async fn a_slow_request_holds_up_no_other_and_stops_when_the_client_cancels_it() {
        with_session(async |session| {
            let (slow, [started, ended]) = endless(&session, Needs::Proof);
            let others = async {
                started.await.unwrap();
                [session.ask(Needs::Text, |_| 1).await, session.ask(Needs::Plans, |_| 2).await]
            };
            tokio::select! {
                _ = slow => unreachable!(),
                answers = others => assert_eq!(answers, [Ok(1), Ok(2)]),
            }
            assert!(ended.await.is_err());
        })
        .await;
    }

    #[tokio::test]
    async fn an_edit_cancels_a_request_that_needs_plans_and_leaves_one_that_needs_text_its_own_version() {
        with_session(async |session| {
            let folder = tempfile::tempdir().unwrap();
            let uri = Uri::from_file_path(folder.path().join("main.tf")).unwrap();
            let id = VersionedTextDocumentIdentifier::new(uri.clone(), 2);
            session.open(TextDocumentItem::new(uri.clone(), "terraform".into(), 1, "# old".into()));
            let ((slow, [started, _]), (release, held)) = (endless(&session, Needs::Plans), mpsc::channel::<()>());
            let text = move |view: &View| (held.recv().ok(), view.document(&uri).unwrap().source.text.to_string()).1;
            let edit = async {
                started.await.unwrap();
                let change = TextDocumentContentChangeEvent { range: None, range_length: None, text: "# new".into() };
                session.edit(&id, &[change]);
                session.snapshot().await.unwrap();
                drop(release);
            };
            let (text, slow, ()) = tokio::join!(session.ask(Needs::Text, text), slow, edit);
            assert_eq!((text, slow), (Ok("# old".into()), Err(Error::content_modified())));
        })
        .await;
    }
}
