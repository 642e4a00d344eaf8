//! `textDocument/documentLink`.

use foreplan_ide::{LinkTarget, SourceLink};
use tower_lsp_server::ls_types::*;

use crate::server::view::View;

pub fn handle(view: &View, params: &DocumentLinkParams) -> Option<Vec<DocumentLink>> {
    let document = view.unless_companion()?.document(&params.text_document.uri)?;
    let link = |SourceLink { span, target }| {
        let target = match target {
            LinkTarget::File(path) => view.uri(&path)?,
            LinkTarget::Page(url) => url.parse().ok()?,
        };
        Some(DocumentLink {
            range: view.range_in(&document.source, span),
            target: Some(target),
            tooltip: None,
            data: None,
        })
    };
    Some(document.links().into_iter().filter_map(link).collect())
}
