//! The outline of a file, and the search for a declaration in the workspace.

use std::path::PathBuf;

use foreplan_analysis::{Location, ObjectName};
use foreplan_rules::Checker;
use foreplan_syntax::{Attribute, Block, Body, Span};

use crate::Document;
use crate::document::fuzzy_match;

const MAX_FOUND: usize = 256;

/// An entry of the outline.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Symbol {
    /// The name that an expression would use to refer to it, if there is one.
    pub name: String,
    pub kind: SymbolKind,
    pub span: Span,
    pub header: Span,
    pub children: Vec<Symbol>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SymbolKind {
    Resource,
    Module,
    Variable,
    Local,
    Output,
    Block,
    Argument,
}

impl Document<'_> {
    pub fn symbols(&self) -> Vec<Symbol> {
        let body = &self.source.tree.body;
        let arguments = body.attributes.iter().map(|it| argument(it, "", SymbolKind::Argument));
        in_order(arguments.chain(body.blocks.iter().flat_map(|block| declared(block, true))).collect())
    }
}

/// Searches all modules. Returns the best matches first, each with the location of its header.
pub fn workspace_symbols(checker: &Checker, folders: &[PathBuf], query: &str) -> Vec<(Symbol, Location)> {
    let query = query.replace(char::is_whitespace, "").to_lowercase();
    let mut found = Vec::new();
    for module in folders.iter().map(|folder| checker.module(folder)) {
        for source in &module.sources {
            let symbols = source.tree.body.blocks.iter().flat_map(|block| declared(block, false));
            for symbol in symbols.filter(|it| it.kind != SymbolKind::Block && fuzzy_match(&query, &it.name)) {
                let location = Location { source: source.clone(), span: symbol.header };
                found.push((symbol, location));
            }
        }
    }
    found.sort_by_cached_key(|(symbol, _)| (!symbol.name.to_lowercase().contains(&query), symbol.name.len()));
    found.truncate(MAX_FOUND);
    found
}

fn declared(block: &Block, with_children: bool) -> Vec<Symbol> {
    if block.kind.text == "locals" {
        return block.body.attributes.iter().map(|it| argument(it, "local.", SymbolKind::Local)).collect();
    }
    let (name, kind) = match ObjectName::of(block) {
        Some(name @ ObjectName::Resource(_)) => (name.to_string(), SymbolKind::Resource),
        Some(name @ ObjectName::Variable(_)) => (name.to_string(), SymbolKind::Variable),
        Some(name @ ObjectName::Output(_)) => (name.to_string(), SymbolKind::Output),
        Some(name @ ObjectName::Call(_)) => (name.to_string(), SymbolKind::Module),
        _ => (header(block), SymbolKind::Block),
    };
    let children = if with_children { children(&block.body) } else { Vec::new() };
    vec![Symbol { name, kind, span: block.span, header: block.header(), children }]
}

fn children(body: &Body) -> Vec<Symbol> {
    let nested = |block: &Block| {
        let children = children(&block.body);
        Symbol { name: header(block), kind: SymbolKind::Block, span: block.span, header: block.header(), children }
    };
    let arguments = body.attributes.iter().map(|attribute| argument(attribute, "", SymbolKind::Argument));
    in_order(arguments.chain(body.blocks.iter().map(nested)).collect())
}

fn argument(attribute: &Attribute, prefix: &str, kind: SymbolKind) -> Symbol {
    let name = format!("{prefix}{}", attribute.name.text);
    Symbol { name, kind, span: attribute.span, header: attribute.name.span, children: Vec::new() }
}

fn header(block: &Block) -> String {
    block.labels.iter().fold(block.kind.text.to_string(), |header, label| format!("{header} {:?}", label.text))
}

/// Sorts symbols and drops those with an empty name, which JSON allows and editors reject.
fn in_order(mut symbols: Vec<Symbol>) -> Vec<Symbol> {
    symbols.retain(|symbol| !symbol.name.trim().is_empty());
    symbols.sort_by_key(|symbol| symbol.span);
    symbols
}
