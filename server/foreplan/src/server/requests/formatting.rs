//! `textDocument/formatting` and `textDocument/rangeFormatting`.

use foreplan_rules::Edit;
use foreplan_syntax::Span;
use tower_lsp_server::ls_types::*;

use crate::server::view::View;

/// Formats a document, also in companion mode, because an editor asks only the formatter that its user chose.
pub fn handle(view: &View, file: &TextDocumentIdentifier, range: Option<Range>) -> Option<Vec<TextEdit>> {
    let document = super::syntax_of(view, &file.uri)?;
    let source = &document.source;
    let within = |range: Range| Span { start: view.offset(source, range.start), end: view.offset(source, range.end) };
    let edits = document.formatting(range.map_or(Span::new(0, source.text.len()), within))?;
    Some(edits.into_iter().map(|Edit { location, text }| TextEdit::new(view.range(&location), text)).collect())
}
