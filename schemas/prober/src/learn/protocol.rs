//! The messages between the process that learns a provider and its workers. Each is one line of JSON.

use std::path::PathBuf;

use foreplan_schemas::{Mode, Probed, Resource};
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

/// The first message to a worker. The answer is [`Answer::Ready`].
#[derive(Clone, Serialize, Deserialize)]
pub struct Setup {
    pub binary: PathBuf,
    pub source: String,
    pub version: String,
    pub is_latest: bool,
    /// An empty folder of the worker's own.
    pub scratch: PathBuf,
    pub needs_namespace: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Request {
    /// Write the schema file to this path.
    Schema(PathBuf),
    Validation(Mode, SmolStr),
    Plans(SmolStr),
}

#[derive(Serialize, Deserialize)]
pub enum Answer {
    Ready,
    /// The system refused the namespace, for this reason. The provider was not started.
    NoNamespace(String),
    Failed(String),
    Validation(Probed),
    Plans {
        resource: Resource,
        is_partial: bool,
        /// Why the provider planned without a `provider` block, if it did.
        unconfigured: Option<String>,
    },
}
