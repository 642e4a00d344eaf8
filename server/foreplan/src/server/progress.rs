//! Tells the user how far a large workspace has loaded.

use foreplan_rules::Progress;
use tokio::runtime::Handle;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tower_lsp_server::Client;
use tower_lsp_server::ls_types::ProgressToken;

/// Fewer modules are loaded before anyone could read a message.
const MANY_MODULES: usize = 50;

pub struct Loading {
    /// None if the client shows no progress.
    client: Option<(Client, Handle)>,
    is_expected: bool,
    begun: u32,
    reports: Option<UnboundedSender<Progress>>,
}

impl Loading {
    pub fn new(client: Option<(Client, Handle)>) -> Self {
        Self { client, is_expected: false, begun: 0, reports: None }
    }

    /// Everything is about to be read anew. The passes after an edit show no progress.
    pub fn expect(&mut self) {
        self.is_expected = true;
    }

    pub fn begin(&mut self, modules: usize) {
        let is_due = std::mem::take(&mut self.is_expected) && modules >= MANY_MODULES && !self.is_shown();
        let Some((client, runtime)) = self.client.as_ref().filter(|_| is_due) else { return };
        let (sender, receiver) = mpsc::unbounded_channel();
        (self.begun, self.reports) = (self.begun + 1, Some(sender));
        // The client must agree first, and the analysis must not wait for that.
        runtime.spawn(show(client.clone(), ProgressToken::String(format!("foreplan/load/{}", self.begun)), receiver));
    }

    pub fn is_shown(&self) -> bool {
        self.reports.is_some()
    }

    pub fn report(&self, progress: Progress) {
        self.reports.iter().for_each(|reports| _ = reports.send(progress));
    }

    pub fn end(&mut self) {
        (self.is_expected, self.reports) = (false, None);
    }
}

async fn show(client: Client, token: ProgressToken, mut reports: UnboundedReceiver<Progress>) {
    if client.create_work_done_progress(token.clone()).await.is_err() {
        return;
    }
    let shown = client.progress(token, "Foreplan").with_message("Reading modules").with_percentage(0).begin().await;
    let mut percentage = 0;
    while let Some(Progress { done, total }) = reports.recv().await {
        percentage = percentage.max((done * 100).checked_div(total).unwrap_or(100) as u32);
        shown.report_with_message(format!("{done} of {total} roots checked"), percentage).await;
    }
    shown.finish().await;
}
