//! `textDocument/hover`.

use foreplan_ide::HoverDetail;
use tower_lsp_server::ls_types::*;

use crate::server::view::View;

pub fn handle(view: &View, params: &HoverParams) -> Option<Hover> {
    let (document, offset) = view.cursor(&params.text_document_position_params)?;
    let hover =
        document.hover(offset, if view.preferences.companion { HoverDetail::PlanOnly } else { HoverDetail::Full })?;
    let range = Some(view.range_in(&document.source, hover.span));
    Some(Hover { contents: HoverContents::Markup(super::markdown(hover.markdown)), range })
}
