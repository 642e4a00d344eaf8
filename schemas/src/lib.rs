//! Provider schemas, probed facts and quirks, embedded in the binary.

mod model;

pub use model::*;
