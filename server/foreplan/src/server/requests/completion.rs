//! `textDocument/completion`.

use std::sync::Arc;

use foreplan_analysis::Source;
use foreplan_ide::{Completion, CompletionKind, Completions, DeferredDocumentation, Template};
use foreplan_syntax::Span;
use tower_lsp_server::ls_types::*;

use crate::server::uri;
use crate::server::view::View;

pub fn handle(view: &View, params: &CompletionParams) -> Option<CompletionResponse> {
    let (source, completions) = completions(view, &params.text_document_position)?;
    let typed = source.slice(completions.replaced);
    let show_signature = Some(&view.preferences.signature_help_command).filter(|command| !command.is_empty());
    let show_signature = show_signature.map(|command| Command::new("Show the signature".into(), command.clone(), None));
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
            text_edit: Some(
                TextEdit::new(range, snippet.or(item.plain_text).unwrap_or_else(|| item.label.clone())).into(),
            ),
            command: show_signature.clone().filter(|_| item.opens_call),
            data: item.deferred.map(|it| serde_json::json!([params.text_document_position.text_document.uri, it])),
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

/// `completionItem/resolve`: adds the documentation that is too slow to send with the list.
pub fn resolve(view: &View, mut item: CompletionItem) -> CompletionItem {
    let data = item.data.take().and_then(|data| serde_json::from_value::<(Uri, DeferredDocumentation)>(data).ok());
    let added = data.and_then(|(uri, deferred)| view.document(&uri)?.deferred_documentation(&item.label, &deferred));
    if let Some(added) = added {
        let description = match item.documentation {
            Some(Documentation::MarkupContent(MarkupContent { value, .. })) => format!("{value}\n\n"),
            _ => String::new(),
        };
        item.documentation = Some(Documentation::MarkupContent(super::markdown(description + &added)));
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
