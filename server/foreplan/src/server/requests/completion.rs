//! `textDocument/completion`.

use std::sync::Arc;

use foreplan_analysis::Source;
use foreplan_ide::{Completion, CompletionKind, Completions, Template};
use foreplan_syntax::Span;
use tower_lsp_server::ls_types::*;

use crate::server::uri;
use crate::server::view::View;

pub fn handle(view: &View, params: &CompletionParams) -> Option<CompletionResponse> {
    let (source, completions) = completions(view, &params.text_document_position)?;
    let typed = source.slice(completions.replaced);
    let item = |(index, item): (usize, Completion)| {
        let replaced = Span { end: completions.replaced.end + item.overwritten, ..completions.replaced };
        let range = view.range_in(&source, replaced);
        let snippet = item.snippet.filter(|_| view.features.takes_snippets);
        CompletionItem {
            kind: Some(kind(item.kind)),
            detail: item.detail,
            documentation: item.documentation.map(|text| Documentation::MarkupContent(super::markdown(text))),
            tags: item.is_deprecated.then(|| vec![CompletionItemTag::DEPRECATED]),
            preselect: (item.label == typed).then_some(true),
            filter_text: item.filter,
            sort_text: Some(format!("{index:04}")),
            insert_text_format: snippet.is_some().then_some(InsertTextFormat::SNIPPET),
            text_edit: Some(TextEdit::new(range, snippet.unwrap_or_else(|| item.label.clone())).into()),
            data: item.has_requirements.then(|| serde_json::json!(params.text_document_position.text_document.uri)),
            label: item.label,
            ..Default::default()
        }
    };
    let is_usable = |item: &Completion| view.features.takes_snippets || !item.needs_snippet;
    let items = completions.items.into_iter().filter(is_usable).enumerate().map(item).collect();
    Some(CompletionResponse::List(CompletionList { is_incomplete: completions.is_partial, items }))
}

/// Returns the completions. Templates are completed in companion mode too, because the other server does not read them.
fn completions(view: &View, at: &TextDocumentPositionParams) -> Option<(Arc<Source>, Completions)> {
    if let Some(template) = Template::new(view.checker, view.modules, &uri::to_path(&at.text_document.uri)?) {
        let offset = view.offset(template.source(), at.position);
        return Some((template.source().clone(), template.completions(offset)?));
    }
    let (document, offset) = view.unless_companion()?.cursor(at)?;
    Some((document.source.clone(), document.completions(offset)?))
}

/// `completionItem/resolve`: adds a variable's requirements after its description.
pub fn resolve(view: &View, mut item: CompletionItem) -> CompletionItem {
    let document = item.data.take().and_then(|uri| view.document(&serde_json::from_value(uri).ok()?));
    if let Some(requirements) = document.and_then(|document| document.requirements_on(&item.label)) {
        let description = match item.documentation {
            Some(Documentation::MarkupContent(MarkupContent { value, .. })) => format!("{value}\n\n"),
            _ => String::new(),
        };
        item.documentation = Some(Documentation::MarkupContent(super::markdown(description + &requirements)));
    }
    item
}

fn kind(kind: CompletionKind) -> CompletionItemKind {
    match kind {
        CompletionKind::Block => CompletionItemKind::STRUCT,
        CompletionKind::Argument => CompletionItemKind::PROPERTY,
        CompletionKind::ResourceType => CompletionItemKind::CLASS,
        CompletionKind::Variable => CompletionItemKind::VARIABLE,
        CompletionKind::Attribute => CompletionItemKind::FIELD,
        CompletionKind::Module => CompletionItemKind::MODULE,
        CompletionKind::Function => CompletionItemKind::FUNCTION,
        CompletionKind::Keyword => CompletionItemKind::KEYWORD,
    }
}
