//! Tells the user how far a large workspace has loaded, or a download has come.

use std::sync::atomic::{AtomicU32, Ordering};

use foreplan_rules::Progress;
use tokio::runtime::Handle;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tower_lsp_server::Client;
use tower_lsp_server::ls_types::ProgressToken;

/// Fewer modules are loaded before anyone could read a message.
const MANY_MODULES: usize = 50;

/// What is said before there is a count, and after one.
pub struct Wording(&'static str, &'static str);

const LOADING: Wording = Wording("Reading modules", "roots checked");
pub const DOWNLOADING: Wording = Wording("Downloading modules", "packages downloaded");

pub struct Loading {
    /// None if the client shows no progress.
    client: Option<(Client, Handle)>,
    is_expected: bool,
    reports: Option<UnboundedSender<Progress>>,
}

impl Loading {
    pub fn new(client: Option<(Client, Handle)>) -> Self {
        Self { client, is_expected: false, reports: None }
    }

    /// Everything is about to be read anew. The passes after an edit show no progress.
    pub fn expect(&mut self) {
        self.is_expected = true;
    }

    pub fn begin(&mut self, modules: usize) {
        let is_due = std::mem::take(&mut self.is_expected) && modules >= MANY_MODULES && !self.is_shown();
        let Some((client, runtime)) = self.client.as_ref().filter(|_| is_due) else { return };
        let (sender, receiver) = mpsc::unbounded_channel();
        self.reports = Some(sender);
        // The client must agree first, and the analysis must not wait for that.
        runtime.spawn(show(client.clone(), LOADING, receiver));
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

pub async fn show(client: Client, Wording(start, counted): Wording, mut reports: UnboundedReceiver<Progress>) {
    static BEGUN: AtomicU32 = AtomicU32::new(1);
    let token = ProgressToken::String(format!("foreplan/load/{}", BEGUN.fetch_add(1, Ordering::Relaxed)));
    if client.create_work_done_progress(token.clone()).await.is_err() {
        return;
    }
    let shown = client.progress(token, "Foreplan").with_message(start).with_percentage(0).begin().await;
    let mut percentage = 0;
    while let Some(Progress { done, total }) = reports.recv().await {
        percentage = percentage.max((done * 100).checked_div(total).unwrap_or(100) as u32);
        shown.report_with_message(format!("{done} of {total} {counted}"), percentage).await;
    }
    shown.finish().await;
}
