//! What an editor shows and does besides findings, as plain data.
//!
//! Each feature is a method of [`Document`]. Places are byte offsets and [`Span`](foreplan_syntax::Span)s. Hovers and
//! hints read the plans that the checker keeps for open files, so those must be checked first; nothing else needs that.

mod completion;
mod contract;
mod cursor;
mod document;
mod folding;
mod hints;
mod hover;
mod links;
pub mod markdown;
mod navigation;
mod schema;
mod signature;
mod symbols;
mod terragrunt;
mod typing;
mod uses;

pub use completion::{Completion, CompletionKind, Completions};
pub use document::Document;
pub use folding::Fold;
pub use hints::{Hint, HintKind};
pub use hover::{Detail, Hover};
pub use links::{Link, LinkTarget};
pub use navigation::{Highlight, Refusal};
pub use signature::SignatureHelp;
pub use symbols::{Symbol, SymbolKind, workspace_symbols};
