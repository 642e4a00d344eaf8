//! Values as text and as JSON.

mod json;
mod notation;
mod plan;

pub use json::PlanJson;
pub(crate) use notation::*;
