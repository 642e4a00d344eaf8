//! `textDocument/codeAction`: the fixes of the findings that are marked on the given lines.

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
    for mark in Mark::all(view).filter(|mark| view.key(mark.location.path()) == path) {
        // By lines, since a cursor in the indentation means the line.
        let range = view.range(mark.location);
        if range.end.line < params.range.start.line || params.range.end.line < range.start.line {
            continue;
        }
        let mut proven = [mark.finding.clone()];
        view.checker.prove(&mut proven);
        for (index, fix) in proven[0].fixes.iter().filter(|fix| crate::fix::is_applicable(fix, true)).enumerate() {
            let edit = view.workspace_edit(&fix.edits);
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
