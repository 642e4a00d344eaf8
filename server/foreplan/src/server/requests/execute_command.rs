//! `workspace/executeCommand`. Downloading modules is the one thing that makes the server open a connection.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde_json::Value;
use tokio::sync::{mpsc, oneshot};
use tower_lsp_server::Client;
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::{ExecuteCommandParams, MessageType};

use super::environments;
use crate::download::{self, Downloads};
use crate::server::progress;
use crate::server::session::ServerSession;

pub const DOWNLOAD_MODULES: &str = "foreplan.downloadModules";
const LIST_ENVIRONMENTS: &str = "foreplan.listEnvironments";
const SELECT_ENVIRONMENT: &str = "foreplan.selectEnvironment";
pub const COMMANDS: [&str; 3] = [DOWNLOAD_MODULES, LIST_ENVIRONMENTS, SELECT_ENVIRONMENT];

/// A message that lists more failures fills the screen.
const MAX_FAILURES: usize = 3;

static IS_RUNNING: AtomicBool = AtomicBool::new(false);

pub async fn handle(client: Client, session: &ServerSession, params: ExecuteCommandParams) -> Result<Option<Value>> {
    match params.command.as_str() {
        DOWNLOAD_MODULES => download_modules(client, session).await.map(|()| None),
        LIST_ENVIRONMENTS => environments::list(session, optional_argument(&params)?).await.map(Some),
        SELECT_ENVIRONMENT => environments::select(client, session, optional_argument(&params)?).await.map(|()| None),
        other => Err(Error::invalid_params(format!("unknown command `{other}`"))),
    }
}

fn optional_argument<T: serde::de::DeserializeOwned>(params: &ExecuteCommandParams) -> Result<Option<T>> {
    serde_json::from_value(params.arguments.first().cloned().unwrap_or_default())
        .map_err(|error| Error::invalid_params(format!("the argument of `{}` is not valid: {error}", params.command)))
}

/// Starts the download and returns immediately, because the editor's request would time out.
async fn download_modules(client: Client, session: &ServerSession) -> Result<()> {
    let snapshot = session.snapshot().await?;
    if IS_RUNNING.swap(true, Ordering::Relaxed) {
        return Ok(());
    }
    let ((reports, received), (done, result)) = (mpsc::unbounded_channel(), oneshot::channel());
    if snapshot.features.shows_progress {
        tokio::spawn(progress::show(client.clone(), progress::DOWNLOADING, received));
    }
    let rescan = session.rescanner();
    tokio::spawn(async move {
        let result = result.await.unwrap_or_else(|_| Err(anyhow::anyhow!("Foreplan crashed")));
        IS_RUNNING.store(false, Ordering::Relaxed);
        rescan();
        let (kind, message) = result_message(result);
        client.show_message(kind, message).await;
    });
    let work = move || {
        let mut checker = snapshot.checker.fork(Default::default());
        let report = |done, total, _: &_| _ = reports.send(foreplan_rules::Progress { done, total });
        let timeout = Duration::from_secs(download::DEFAULT_TIMEOUT);
        let _ = done.send(download::all(&mut checker, None, false, timeout, report));
    };
    crate::analysis_thread().spawn(work).map(drop).map_err(|_| Error::internal_error())
}

fn result_message(result: anyhow::Result<Downloads>) -> (MessageType, String) {
    match result {
        Err(error) => (MessageType::ERROR, format!("Foreplan cannot download modules: {error:#}.")),
        Ok(downloads) if downloads.failed.is_empty() => (MessageType::INFO, downloads.summary()),
        Ok(downloads) => {
            let failures =
                downloads.failed.iter().take(MAX_FAILURES).map(|(package, why)| format!(" {package}: {why}."));
            // VS Code makes a link of `[text](target)`, and the target may be a command.
            (MessageType::WARNING, (downloads.summary() + &failures.collect::<String>()).replace("](", "] ("))
        }
    }
}
