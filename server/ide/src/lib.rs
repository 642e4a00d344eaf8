//! Editor features other than findings, as plain data.
//!
//! Each feature is a method of [`Document`]. Positions are byte offsets and [`Span`](foreplan_syntax::Span)s. Hovers
//! and hints read the plans that the checker keeps for open files, so those files must be checked first.

mod argument;
mod colours;
mod completion;
mod contract;
mod cursor;
mod document;
mod expected;
mod folding;
mod formatting;
mod hints;
mod hover;
mod language;
mod links;
pub mod markdown;
mod navigation;
mod provider_docs;
mod refactoring;
mod saved_plan;
mod schema;
mod selection;
mod signature;
mod symbols;
mod terragrunt;
mod test_files;
mod typing;
mod uses;
mod variable_files;

pub use colours::{ColouredName, NameKind};
pub use completion::{Completion, CompletionKind, Completions, DeferredDocumentation, Template};
pub use document::Document;
pub use folding::Fold;
pub use formatting::{formatted, is_native_terraform};
pub use hints::{Hint, HintKind};
pub use hover::{Hover, HoverDetail};
pub use links::{LinkTarget, SourceLink};
pub use navigation::Highlight;
pub use provider_docs::{PageStore, PageTopic, documented_version, version_distance};
pub use refactoring::{Refactoring, RefactoringKind};
pub use saved_plan::LoadedPlan;
pub use signature::SignatureHelp;
pub use symbols::{Symbol, SymbolKind, workspace_symbols};
