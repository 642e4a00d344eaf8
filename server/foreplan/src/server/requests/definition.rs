//! `textDocument/definition`.

use tower_lsp_server::ls_types::*;

use crate::server::view::View;

pub fn handle(view: &View, params: &GotoDefinitionParams) -> Option<GotoDefinitionResponse> {
    let (document, offset) = view.unless_companion()?.cursor(&params.text_document_position_params)?;
    let mut locations: Vec<Location> = document.definitions(offset).iter().filter_map(|it| view.location(it)).collect();
    match locations.len() {
        0 | 1 => locations.pop().map(GotoDefinitionResponse::Scalar),
        _ => Some(GotoDefinitionResponse::Array(locations)),
    }
}
