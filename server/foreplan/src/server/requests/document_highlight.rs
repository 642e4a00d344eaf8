//! `textDocument/documentHighlight`.

use foreplan_ide::Highlight;
use tower_lsp_server::ls_types::*;

use crate::server::view::View;

pub fn handle(view: &View, params: &DocumentHighlightParams) -> Option<Vec<DocumentHighlight>> {
    let (document, offset) = view.unless_companion()?.cursor(&params.text_document_position_params)?;
    let highlight = |Highlight { span, is_write }| DocumentHighlight {
        range: view.range_in(&document.source, span),
        kind: Some(if is_write { DocumentHighlightKind::WRITE } else { DocumentHighlightKind::READ }),
    };
    Some(document.highlights(offset).into_iter().map(highlight).collect())
}
