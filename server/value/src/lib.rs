//! Partly known values, and the expression language over them.

mod collection;
mod constraint;
mod convert;
mod equality;
mod error;
mod eval;
mod functions;
pub mod limits;
mod memo;
mod number;
mod opaque;
mod presence;
mod provenance;
mod render;
mod scope;
mod set;
mod trail;
mod types;
mod unify;
mod unknown;
mod value;

pub use collection::{Mapping, Sequence, SequenceKind};
pub use constraint::Constraint;
pub use convert::convert;
pub use error::Error;
pub use eval::{access, evaluate};
pub use functions::{Parameter, Signature, functions};
pub use memo::Memo;
pub use number::Number;
pub use presence::Presence;
pub use render::PlanJson;
pub use scope::*;
pub use trail::*;
pub use types::Type;
pub use unknown::Unknown;
pub use value::*;
