//! `textDocument/semanticTokens/full`.

use foreplan_ide::NameKind;
use tower_lsp_server::ls_types::*;

use crate::server::view::View;

const TYPES: [(NameKind, SemanticTokenType); 6] = [
    (NameKind::Namespace, SemanticTokenType::NAMESPACE),
    (NameKind::ResourceType, SemanticTokenType::TYPE),
    (NameKind::Object, SemanticTokenType::VARIABLE),
    (NameKind::Bound, SemanticTokenType::PARAMETER),
    (NameKind::Attribute, SemanticTokenType::PROPERTY),
    (NameKind::Function, SemanticTokenType::FUNCTION),
];

pub fn offer() -> SemanticTokensServerCapabilities {
    let token_modifiers = vec![SemanticTokenModifier::new("knownAfterApply")];
    let legend = SemanticTokensLegend { token_types: TYPES.map(|(_, name)| name).into(), token_modifiers };
    SemanticTokensOptions { legend, full: Some(SemanticTokensFullOptions::Bool(true)), ..Default::default() }.into()
}

pub fn handle(view: &View, params: &SemanticTokensParams) -> Option<SemanticTokensResult> {
    let document = view.unless_companion()?.document(&params.text_document.uri)?;
    let (mut data, mut last) = (Vec::new(), Position::default());
    for name in document.coloured_names() {
        let Range { start, end } = view.range_in(&document.source, name.span);
        data.push(SemanticToken {
            delta_line: start.line - last.line,
            delta_start: start.character - if start.line == last.line { last.character } else { 0 },
            length: end.character - start.character,
            token_type: TYPES.iter().position(|(kind, _)| *kind == name.kind)? as u32,
            token_modifiers_bitset: name.is_known_after_apply.into(),
        });
        last = start;
    }
    Some(SemanticTokens { result_id: None, data }.into())
}
