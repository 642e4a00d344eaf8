//! `textDocument/foldingRange`.

use foreplan_ide::Fold;
use tower_lsp_server::ls_types::*;

use crate::server::view::View;

pub fn handle(view: &View, params: &FoldingRangeParams) -> Option<Vec<FoldingRange>> {
    let document = super::syntax_of(view.unless_companion()?, &params.text_document.uri)?;
    let fold = |Fold { span, is_comment }| {
        let Range { start, end } = view.range_in(&document.source, span);
        let kind = is_comment.then_some(FoldingRangeKind::Comment);
        FoldingRange { start_line: start.line, end_line: end.line, kind, ..Default::default() }
    };
    Some(document.folds().into_iter().map(fold).collect())
}
