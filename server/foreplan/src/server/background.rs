//! Runs a long command, such as a download, and shows its progress and its result in the editor.

use std::sync::atomic::{AtomicBool, Ordering};

use foreplan_rules::{Checker, Progress};
use tokio::sync::{mpsc, oneshot};
use tower_lsp_server::Client;
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::MessageType;

use super::progress::{self, ProgressLabels, Update};
use super::session::ServerSession;

/// A message with more sentences fills the screen.
const MAX_DETAILS: usize = 3;

pub struct BackgroundCommand {
    /// Completes the sentence "Foreplan cannot ...".
    purpose: &'static str,
    labels: ProgressLabels,
    is_running: AtomicBool,
}

/// What a finished command shows.
pub struct CommandResult {
    pub summary: String,
    pub failures: Vec<String>,
    pub notes: Vec<String>,
}

/// Sends the progress of a command to the editor.
pub struct Reporter(mpsc::UnboundedSender<Update>);

impl Reporter {
    pub fn count(&self, done: usize, total: usize) {
        let _ = self.0.send(Update::Count(Progress { done, total }));
    }

    pub fn step(&self, message: String, percentage: u32) {
        let _ = self.0.send(Update::Step { message, percentage });
    }
}

impl BackgroundCommand {
    pub const fn new(purpose: &'static str, labels: ProgressLabels) -> BackgroundCommand {
        BackgroundCommand { purpose, labels, is_running: AtomicBool::new(false) }
    }

    /// Starts the work unless it is running, and returns immediately, because the editor's request would time out.
    pub async fn start(
        &'static self,
        client: Client,
        session: &ServerSession,
        work: impl FnOnce(Checker, &Reporter) -> anyhow::Result<CommandResult> + Send + 'static,
    ) -> Result<()> {
        let snapshot = session.snapshot().await?;
        if self.is_running.swap(true, Ordering::Relaxed) {
            let message = format!("Foreplan has already started to {}. Try again when it has finished.", self.purpose);
            client.show_message(MessageType::INFO, message).await;
            return Ok(());
        }
        let ((reports, received), (done, result)) = (mpsc::unbounded_channel(), oneshot::channel());
        if snapshot.features.shows_progress {
            tokio::spawn(progress::show(client.clone(), self.labels, received));
        }
        let rescan = session.rescanner();
        tokio::spawn(async move {
            let result = result.await.unwrap_or_else(|_| Err(anyhow::anyhow!("Foreplan crashed")));
            self.is_running.store(false, Ordering::Relaxed);
            rescan();
            let (kind, message) = self.message(result);
            // VS Code makes a link of `[text](target)`, and the target may be a command.
            client.show_message(kind, message.replace("](", "] (")).await;
        });
        let run = move || {
            let _ = done.send(work(snapshot.checker.fork(Default::default()), &Reporter(reports)));
        };
        crate::analysis_thread().spawn(run).map(drop).map_err(|_| Error::internal_error())
    }

    fn message(&self, result: anyhow::Result<CommandResult>) -> (MessageType, String) {
        match result {
            Err(error) => (MessageType::ERROR, format!("Foreplan cannot {}: {error:#}.", self.purpose)),
            Ok(CommandResult { summary, failures, notes }) => {
                let kind = if failures.is_empty() { MessageType::INFO } else { MessageType::WARNING };
                let details = failures.iter().chain(&notes).take(MAX_DETAILS);
                (kind, details.fold(summary, |message, detail| format!("{message} {detail}")))
            }
        }
    }
}
