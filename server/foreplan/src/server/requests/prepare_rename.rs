//! `textDocument/prepareRename`.

use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::*;

use crate::server::view::View;

pub fn handle(view: &View, params: &TextDocumentPositionParams) -> Result<Option<PrepareRenameResponse>> {
    let Some((document, offset)) = view.cursor(params) else { return Ok(None) };
    let name = document.prepare_rename(offset).map_err(super::rename::failure)?;
    Ok(Some(PrepareRenameResponse::Range(view.range(&name))))
}
