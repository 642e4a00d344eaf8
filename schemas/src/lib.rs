//! Provider schemas, probed facts and quirks, embedded in the binary.

mod blend;
mod bundle;
pub mod changes;
pub mod cloud;
pub mod conditions;
pub mod conventions;
mod details;
mod error;
pub mod faults;
pub mod history;
pub mod limits;
pub mod members;
mod model;
mod provider;
pub mod quirks;
mod store;
mod terraform_json;
pub mod validation;

pub use bundle::{bundled, history_of, is_bundled};
pub use details::{Descriptions, Details, Probed};
pub use error::Error;
pub use model::*;
pub use provider::Provider;
pub use terraform_json::short_source;
