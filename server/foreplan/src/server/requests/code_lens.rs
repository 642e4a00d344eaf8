//! `textDocument/codeLens`: reference counts. Each needs a search, so it is computed only when its lens is visible.

use serde_json::json;
use tower_lsp_server::ls_types::*;

use crate::server::view::View;
use crate::terminal::counted;

/// The client runs it, with the file and the position.
const SHOW_REFERENCES: &str = "foreplan.showReferences";

pub fn handle(view: &View, params: &CodeLensParams) -> Option<Vec<CodeLens>> {
    let uri = &params.text_document.uri;
    let document = view.document(uri).filter(|_| view.preferences.code_lens.references)?;
    let lens = |span| CodeLens { range: view.range_in(&document.source, span), command: None, data: Some(json!(uri)) };
    Some(document.declared_names().into_iter().map(lens).collect())
}

pub fn resolve(view: &View, mut lens: CodeLens) -> CodeLens {
    let (uri, position) = (lens.data.take().unwrap_or_default(), lens.range.start);
    let document = serde_json::from_value(uri.clone()).ok().and_then(|uri| view.document(&uri));
    let count = document.map_or(0, |it| it.references(view.offset(&it.source, position), false).len());
    let arguments = Some(vec![uri, json!(position)]);
    CodeLens { command: Some(Command::new(counted(count, "reference"), SHOW_REFERENCES.into(), arguments)), ..lens }
}
