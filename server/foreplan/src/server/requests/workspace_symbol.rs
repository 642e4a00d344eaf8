//! `workspace/symbol`.

use foreplan_ide::workspace_symbols;
use tower_lsp_server::ls_types::*;

use crate::server::view::View;

pub fn handle(view: &View, params: &WorkspaceSymbolParams) -> Option<WorkspaceSymbolResponse> {
    let found = workspace_symbols(view.unless_companion()?.checker, view.modules, &params.query);
    let found =
        found.iter().filter_map(|(symbol, place)| Some(super::document_symbol::flat(symbol, view.location(place)?)));
    Some(WorkspaceSymbolResponse::Flat(found.collect()))
}
