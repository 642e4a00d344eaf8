//! Reports the progress of loading a large workspace or downloading modules.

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

pub async fn show(
    client: Client,
    ProgressLabels(start, counted): ProgressLabels,
    mut reports: UnboundedReceiver<Progress>,
) {
    static BEGUN: AtomicU32 = AtomicU32::new(1);
    let token = ProgressToken::String(format!("foreplan/load/{}", BEGUN.fetch_add(1, Ordering::Relaxed)));
    if client.create_work_done_progress(token.clone()).await.is_err() {
        return;
    }
    let shown = client.progress(token, "Foreplan").with_message(start).with_percentage(0).begin().await;
    let mut percentage = 0;
    while let Some(Progress { done, total }) = reports.recv().await {
        let now = percentage.max((done * 100).checked_div(total).unwrap_or(100) as u32);
        // A thousand roots are not worth a thousand messages.
        if now > percentage || total < 100 {
            shown.report_with_message(format!("{done} of {total} {counted}"), now).await;
        }
        percentage = now;
    }
    shown.finish().await;
}
