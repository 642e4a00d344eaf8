//! Reports the progress of loading a large workspace, or of a long command.

use std::sync::atomic::{AtomicU32, Ordering};

use foreplan_rules::Progress;
use tokio::sync::mpsc::UnboundedReceiver;
use tower_lsp_server::Client;
use tower_lsp_server::ls_types::ProgressToken;

/// The initial message, and the text that follows a count.
#[derive(Clone, Copy)]
pub struct ProgressLabels(&'static str, &'static str);

pub const LOADING: ProgressLabels = ProgressLabels("Reading modules", "roots checked");
pub const DOWNLOADING: ProgressLabels = ProgressLabels("Downloading modules", "packages downloaded");
pub const DOWNLOADING_DOCUMENTATION: ProgressLabels = ProgressLabels("Downloading documentation", "providers done");
pub const ADDING_PROVIDERS: ProgressLabels = ProgressLabels("Looking for providers", "providers added");

pub enum Update {
    Count(Progress),
    Step { message: String, percentage: u32 },
}

impl From<Progress> for Update {
    fn from(count: Progress) -> Update {
        Update::Count(count)
    }
}

pub async fn show(
    client: Client,
    ProgressLabels(start, counted): ProgressLabels,
    mut reports: UnboundedReceiver<impl Into<Update>>,
) {
    static BEGUN: AtomicU32 = AtomicU32::new(1);
    let token = ProgressToken::String(format!("foreplan/load/{}", BEGUN.fetch_add(1, Ordering::Relaxed)));
    if client.create_work_done_progress(token.clone()).await.is_err() {
        return;
    }
    let shown = client.progress(token, "Foreplan").with_message(start).with_percentage(0).begin().await;
    let (mut last_message, mut last_percentage) = (String::new(), 0);
    while let Some(update) = reports.recv().await.map(Into::into) {
        let (message, percentage, is_frequent) = match update {
            Update::Count(Progress { done, total }) => {
                let percentage = (done * 100).checked_div(total).unwrap_or(100) as u32;
                // A thousand roots are not worth a thousand messages.
                (format!("{done} of {total} {counted}"), percentage, total >= 100)
            }
            Update::Step { message, percentage } => (message, percentage, false),
        };
        if percentage > last_percentage || !is_frequent && message != last_message {
            last_percentage = percentage.max(last_percentage);
            shown.report_with_message(message.clone(), last_percentage).await;
            last_message = message;
        }
    }
    shown.finish().await;
}
