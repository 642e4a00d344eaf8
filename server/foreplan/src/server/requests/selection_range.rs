//! `textDocument/selectionRange`.

use tower_lsp_server::ls_types::*;

use crate::server::view::View;

pub fn handle(view: &View, params: &SelectionRangeParams) -> Option<Vec<SelectionRange>> {
    let document = super::syntax_of(view, &params.text_document.uri)?;
    let around = |position: &Position| {
        let spans = document.selections(view.offset(&document.source, *position));
        let nested = spans.into_iter().fold(None, |parent: Option<SelectionRange>, span| {
            Some(SelectionRange { range: view.range_in(&document.source, span), parent: parent.map(Box::new) })
        });
        nested.unwrap_or(SelectionRange { range: Range::new(*position, *position), parent: None })
    };
    Some(params.positions.iter().map(around).collect())
}
