//! What the worker is told.

use std::path::PathBuf;
use std::sync::Weak;

use serde_json::Value;
use tower_lsp_server::ls_types::Uri;

use super::session::Document;
use super::view::View;

pub enum Event {
    /// Opened or edited, or with `None` closed.
    Document(PathBuf, Option<Document>),
    Disk(Vec<PathBuf>),
    /// Anything on disk may have changed.
    Rescan,
    Folders {
        added: Vec<Uri>,
        removed: Vec<Uri>,
    },
    ClientWillNotWatch,
    /// Our section of the client's settings.
    Settings(Value),
    Request(Request),
}

pub struct Request {
    pub needs: Needs,
    /// Gone once the request is cancelled.
    pub asker: Weak<()>,
    pub answer: Box<dyn FnOnce(&View) + Send>,
}

/// What must be up to date before a request is answered.
#[derive(Clone, Copy, PartialEq)]
pub enum Needs {
    Text,
    /// Also of the modules that have nothing to do with an open file.
    AllText,
    /// The plans and findings of the roots that use an open file.
    Plans,
    /// Those with their fixes, which any caller of any module may rule out.
    Fixes,
}

impl Event {
    pub fn is_edit(&self) -> bool {
        matches!(self, Event::Document(..))
    }

    /// A build may change files without end, but the user pauses.
    pub fn is_from_the_user(&self) -> bool {
        matches!(self, Event::Document(..) | Event::Request(_))
    }

    /// An edit, or a request that the plans at work would not help.
    pub fn needs_only_text(&self) -> bool {
        matches!(self, Event::Document(..) | Event::Request(Request { needs: Needs::Text | Needs::AllText, .. }))
    }
}
