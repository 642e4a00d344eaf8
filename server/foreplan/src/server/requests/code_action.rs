//! `textDocument/codeAction`: the fixes of the findings that are marked on the given lines.

use std::collections::BTreeMap;
use std::path::Path;

use foreplan_rules::Fix;
use tower_lsp_server::ls_types::*;

use crate::server::diagnostics::Mark;
use crate::server::uri;
use crate::server::view::View;

pub fn handle(view: &View, params: &CodeActionParams) -> Option<CodeActionResponse> {
    let path = uri::to_path(&params.text_document.uri)?;
    let is_wanted = |kinds: &Vec<CodeActionKind>| kinds.iter().any(|kind| matches!(kind.as_str(), "" | "quickfix"));
    if !params.context.only.as_ref().is_none_or(is_wanted) {
        return None;
    }
    let mut actions: Vec<CodeAction> = Vec::new();
    for mark in Mark::all(view.report).filter(|mark| view.key(mark.location.path()) == path) {
        // By lines, since a cursor in the indentation means the line.
        let range = view.range(mark.location);
        if range.end.line < params.range.start.line || params.range.end.line < range.start.line {
            continue;
        }
        let mut proven = [mark.finding.clone()];
        view.checker.prove(&mut proven);
        for (index, fix) in proven[0].fixes.iter().filter(|fix| crate::fix::is_applicable(fix, true)).enumerate() {
            let edit = workspace_edit(view, fix);
            if edit.is_some() && actions.iter().all(|action| action.edit != edit) {
                actions.push(CodeAction {
                    title: fix.title.clone(),
                    kind: Some(CodeActionKind::QUICKFIX),
                    diagnostics: Some(vec![mark.diagnostic(view)]),
                    edit,
                    // Editors may apply a preferred fix without asking.
                    is_preferred: Some(index == 0 && fix.safe),
                    ..Default::default()
                });
            }
        }
    }
    Some(actions.into_iter().map(CodeActionOrCommand::CodeAction).collect())
}

fn workspace_edit(view: &View, fix: &Fix) -> Option<WorkspaceEdit> {
    let mut files = BTreeMap::<&Path, Vec<TextEdit>>::new();
    for edit in &fix.edits {
        files
            .entry(edit.location.path())
            .or_default()
            .push(TextEdit::new(view.range(&edit.location), edit.text.clone()));
    }
    files.values_mut().for_each(|edits| edits.sort_by_key(|edit| (edit.range.start, edit.range.end)));
    if !view.abilities.takes_versioned_edits {
        let changes = files.into_iter().map(|(path, edits)| Some((view.uri(path)?, edits)));
        return Some(WorkspaceEdit::new(changes.collect::<Option<_>>()?));
    }
    let changes = files.into_iter().map(|(path, edits)| {
        let text_document =
            OptionalVersionedTextDocumentIdentifier { uri: view.uri(path)?, version: view.version(path) };
        Some(TextDocumentEdit { text_document, edits: edits.into_iter().map(OneOf::Left).collect() })
    });
    let document_changes = Some(DocumentChanges::Edits(changes.collect::<Option<_>>()?));
    Some(WorkspaceEdit { document_changes, ..Default::default() })
}
