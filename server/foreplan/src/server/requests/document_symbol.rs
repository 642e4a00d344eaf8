//! `textDocument/documentSymbol`.

use foreplan_analysis::Source;
use foreplan_ide::{self as ide, Symbol};
use tower_lsp_server::ls_types::*;

use crate::server::view::View;

pub fn handle(view: &View, params: &DocumentSymbolParams) -> Option<DocumentSymbolResponse> {
    let document = super::syntax_of(view.unless_companion()?, &params.text_document.uri)?;
    let (source, symbols) = (&document.source, document.symbols().into_iter());
    if view.features.nests_symbols {
        return Some(DocumentSymbolResponse::Nested(symbols.map(|symbol| nested(view, source, symbol)).collect()));
    }
    let place = |symbol: &Symbol| Location::new(params.text_document.uri.clone(), view.range_in(source, symbol.span));
    Some(DocumentSymbolResponse::Flat(symbols.map(|symbol| flat(&symbol, place(&symbol))).collect()))
}

#[expect(deprecated, reason = "the field must be given")]
fn nested(view: &View, source: &Source, symbol: Symbol) -> DocumentSymbol {
    DocumentSymbol {
        kind: kind(symbol.kind),
        range: view.range_in(source, symbol.span),
        selection_range: view.range_in(source, symbol.header),
        children: Some(symbol.children.into_iter().map(|child| nested(view, source, child)).collect()),
        name: symbol.name,
        detail: None,
        tags: None,
        deprecated: None,
    }
}

#[expect(deprecated, reason = "the field must be given")]
pub fn flat(symbol: &Symbol, location: Location) -> SymbolInformation {
    let (name, kind) = (symbol.name.clone(), kind(symbol.kind));
    SymbolInformation { name, kind, location, tags: None, deprecated: None, container_name: None }
}

fn kind(kind: ide::SymbolKind) -> SymbolKind {
    match kind {
        ide::SymbolKind::Resource => SymbolKind::CLASS,
        ide::SymbolKind::Module => SymbolKind::MODULE,
        ide::SymbolKind::Variable => SymbolKind::VARIABLE,
        ide::SymbolKind::Local => SymbolKind::CONSTANT,
        ide::SymbolKind::Output => SymbolKind::FIELD,
        ide::SymbolKind::Block => SymbolKind::STRUCT,
        ide::SymbolKind::Argument => SymbolKind::PROPERTY,
    }
}
