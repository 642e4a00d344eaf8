//! The events that the coordinator receives.

use std::path::PathBuf;
use std::sync::Arc;

use foreplan_rules::Progress;
use serde_json::Value;
use tokio::sync::oneshot;
use tower_lsp_server::ls_types::{MessageType, Uri};

use super::changes::ComparisonResult;
use super::diagnostics::Rendered;
use super::session::OpenDocument;
use super::snapshot::Snapshot;

pub enum ServerEvent {
    /// A document was opened or edited, or closed if it is `None`.
    Document(PathBuf, Option<OpenDocument>),
    Disk(Vec<PathBuf>),
    /// These files of git changed, so a revision may now name another commit.
    Revisions(Vec<PathBuf>),
    /// Anything on disk may have changed.
    Rescan,
    Folders {
        added: Vec<Uri>,
        removed: Vec<Uri>,
    },
    ClientWillNotWatch,
    /// Our section of the client's settings.
    Settings(Value),
    /// The user selected an environment with a command, or cleared that selection.
    Environment(Option<String>),
    /// The user loaded a saved plan, or unloaded it.
    SavedPlan(Option<Arc<foreplan_ide::LoadedPlan>>),
    /// A request wants the state after all the events before it.
    Request(oneshot::Sender<Arc<Snapshot>>),
    /// These may have changed after they were read and before they were watched.
    Missed(Vec<PathBuf>),
    Progress(Progress),
    Diagnostics(Rendered),
    Compared(ComparisonResult),
    Message(MessageType, String),
    Crashed,
}
