//! `textDocument/rename`.

use foreplan_rules::Refusal;
use tower_lsp_server::jsonrpc::{Error, ErrorCode, Result};
use tower_lsp_server::ls_types::*;

use crate::server::repository::WholeRepository;
use crate::server::view::View;

pub fn handle(view: &View, params: &RenameParams) -> Result<Option<WorkspaceEdit>> {
    let Some((opened, offset)) = view.cursor(&params.text_document_position) else { return Ok(None) };
    let repository = WholeRepository::around(view, &opened.source.path);
    let Some(document) = repository.document(&opened.source.path) else { return Ok(None) };
    Ok(view.workspace_edit(&document.rename(offset, &params.new_name).map_err(failure)?))
}

pub fn failure(Refusal(reason): Refusal) -> Error {
    Error { code: ErrorCode::ServerError(error_codes::REQUEST_FAILED), message: reason.into(), data: None }
}
