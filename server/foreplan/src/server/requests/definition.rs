//! `textDocument/definition`.

use tower_lsp_server::ls_types::*;

use crate::server::view::View;

pub fn handle(view: &View, params: &GotoDefinitionParams) -> Option<GotoDefinitionResponse> {
    let (document, offset) = view.unless_companion()?.cursor(&params.text_document_position_params)?;
    view.location(&document.definition(offset)?).map(GotoDefinitionResponse::Scalar)
}
