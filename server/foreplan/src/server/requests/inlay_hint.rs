//! `textDocument/inlayHint`.

use foreplan_ide::Hint;
use foreplan_syntax::Span;
use tower_lsp_server::ls_types::*;

use crate::server::view::View;

pub fn handle(view: &View, params: &InlayHintParams) -> Option<Vec<InlayHint>> {
    let document = view.document(&params.text_document.uri)?;
    let source = &document.source;
    let within = Span { start: view.offset(source, params.range.start), end: view.offset(source, params.range.end) };
    let hint = |Hint { offset, label }| InlayHint {
        position: view.range_in(source, Span { start: offset, end: offset }).start,
        label: InlayHintLabel::String(label),
        padding_left: Some(true),
        padding_right: None,
        kind: None,
        text_edits: None,
        tooltip: None,
        data: None,
    };
    Some(document.hints(within, |kind| view.preferences.wants(kind)).into_iter().map(hint).collect())
}
