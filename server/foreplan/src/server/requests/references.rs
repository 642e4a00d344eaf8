//! `textDocument/references`.

use tower_lsp_server::ls_types::*;

use crate::server::view::View;

pub fn handle(view: &View, params: &ReferenceParams) -> Option<Vec<Location>> {
    let (document, offset) = view.unless_companion()?.cursor(&params.text_document_position)?;
    let found = document.references(offset, params.context.include_declaration);
    Some(found.iter().filter_map(|location| view.location(location)).collect())
}
