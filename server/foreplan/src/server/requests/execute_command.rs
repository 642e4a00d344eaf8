//! `workspace/executeCommand`: downloading modules, which is the one thing that makes the server open a connection.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio::sync::{mpsc, oneshot};
use tower_lsp_server::Client;
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::{ExecuteCommandParams, MessageType};

use crate::download::{self, Downloads};
use crate::server::event::Needs;
use crate::server::progress;
use crate::server::session::Session;
use crate::workspace::{Workspace, settings};

pub const DOWNLOAD_MODULES: &str = "foreplan.downloadModules";
/// A message that lists more failures fills the screen.
const MAX_FAILURES: usize = 3;

static IS_RUNNING: AtomicBool = AtomicBool::new(false);

/// Answers at once, since an editor would give up on the request long before a download ends.
pub async fn handle(client: Client, session: &Session, params: ExecuteCommandParams) -> Result<()> {
    if params.command != DOWNLOAD_MODULES {
        return Err(Error::invalid_params(format!("there is no command `{}`", params.command)));
    }
    let (tops, modules, shows_progress): (Vec<PathBuf>, Vec<PathBuf>, bool) = session
        .ask(Needs::AllText, |view| {
            (view.folders.tops().cloned().collect(), view.modules.to_vec(), view.abilities.shows_progress)
        })
        .await?;
    let buffers = session.buffers();
    if IS_RUNNING.swap(true, Ordering::Relaxed) {
        return Ok(());
    }
    let ((reports, received), (done, result)) = (mpsc::unbounded_channel(), oneshot::channel());
    if shows_progress {
        tokio::spawn(progress::show(client.clone(), progress::DOWNLOADING, received));
    }
    let rescan = session.rescanner();
    tokio::spawn(async move {
        let result = result.await.unwrap_or_else(|_| Err(anyhow::anyhow!("Foreplan crashed")));
        IS_RUNNING.store(false, Ordering::Relaxed);
        rescan();
        let (kind, message) = told(result);
        client.show_message(kind, message).await;
    });
    // A workspace of its own, so that the editor's goes on answering.
    let work = move || {
        let mut workspace = Workspace::new(settings(tops));
        buffers.into_iter().for_each(|(path, text)| workspace.set_buffer(&path, Some(text.into_bytes().into())));
        let report = |done, total, _: &_| _ = reports.send(foreplan_rules::Progress { done, total });
        let timeout = Duration::from_secs(download::USUAL_TIMEOUT);
        let _ = done.send(download::all(&mut workspace.checker, &modules, false, timeout, report));
    };
    crate::analysis_thread().spawn(work).map(drop).map_err(|_| Error::internal_error())
}

fn told(result: anyhow::Result<Downloads>) -> (MessageType, String) {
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
