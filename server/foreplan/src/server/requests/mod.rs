//! The request handlers, one in each module.

mod add_providers;
pub mod code_action;
pub mod code_lens;
pub mod completion;
pub mod definition;
pub mod document_highlight;
pub mod document_link;
pub mod document_symbol;
mod environments;
pub mod execute_command;
pub mod folding_range;
pub mod formatting;
pub mod hover;
pub mod initialize;
pub mod inlay_hint;
mod load_plan;
pub mod prepare_rename;
pub mod references;
pub mod rename;
pub mod selection_range;
pub mod semantic_tokens;
pub mod signature_help;
pub mod workspace_symbol;

use foreplan_ide::Document;
use tower_lsp_server::ls_types::{MarkupContent, MarkupKind, Uri};

use super::view::View;

/// The document for a request that needs only the syntax. Stack and query files have one too.
fn syntax_of<'a>(view: &View<'a>, uri: &Uri) -> Option<Document<'a>> {
    Document::for_syntax(view.checker, view.modules, &super::uri::to_path(uri)?)
}

fn markdown(value: impl Into<String>) -> MarkupContent {
    MarkupContent { kind: MarkupKind::Markdown, value: value.into() }
}
