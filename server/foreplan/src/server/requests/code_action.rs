//! `textDocument/codeAction`: the fixes of the findings on the given lines, all of a file's at once, and refactorings.

use std::path::{Path, PathBuf};

use foreplan_rules::Fix;
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::*;

use crate::server::diagnostics::Mark;
use crate::server::event::Needs;
use crate::server::session::Session;
use crate::server::uri;
use crate::server::view::View;

pub const FIX_ALL: CodeActionKind = CodeActionKind::new("source.fixAll.foreplan");

/// Editors ask with every move of the cursor, so it waits for the whole workspace only where there is something to fix.
pub async fn handle(session: &Session, params: CodeActionParams) -> Result<Option<CodeActionResponse>> {
    let own = params.clone();
    let at_once = move |view: &View| (!view.is_partial || !may_fix(view, &own)).then(|| actions(view, &own));
    match session.ask(Needs::Plans, at_once).await? {
        Some(actions) => Ok(actions),
        None => session.ask(Needs::Fixes, move |view| actions(view, &params)).await,
    }
}

fn may_fix(view: &View, params: &CodeActionParams) -> bool {
    let has_fixes = |path: PathBuf| marks_on(view, &path, params.range).any(|mark| !mark.finding.fixes.is_empty());
    params.context.only.is_some() || uri::to_path(&params.text_document.uri).is_some_and(has_fixes)
}

/// By lines, since a cursor in the indentation means the line.
fn marks_on<'a>(view: &View<'a>, path: &Path, lines: Range) -> impl Iterator<Item = Mark<'a>> {
    let overlaps = move |range: Range| lines.start.line <= range.end.line && range.start.line <= lines.end.line;
    Mark::all(view).filter(move |mark| view.key(mark.location.path()) == path && overlaps(view.range(mark.location)))
}

fn actions(view: &View, params: &CodeActionParams) -> Option<CodeActionResponse> {
    let path = uri::to_path(&params.text_document.uri)?;
    let covers = |asked: &CodeActionKind, kind: &CodeActionKind| {
        format!("{}.", kind.as_str()).starts_with(&format!("{}.", asked.as_str()))
    };
    let asks_for =
        |kind| params.context.only.iter().flatten().any(|asked| asked.as_str().is_empty() || covers(asked, &kind));
    let mut actions = Vec::new();
    if params.context.only.is_none() || asks_for(CodeActionKind::QUICKFIX) {
        actions.extend(quick_fixes(view, &path, params.range));
    }
    let is_wanted = |it: &CodeAction| params.context.only.is_none() || it.kind.clone().is_some_and(asks_for);
    actions.extend(refactorings(view, params).into_iter().flatten().filter(is_wanted));
    // It costs a check for each fix, so it is not worked out whenever the cursor moves.
    if asks_for(FIX_ALL) {
        actions.extend(view.checker.fix_all(view.modules, &path).and_then(|fix| action(view, &fix, FIX_ALL)));
    }
    Some(actions.into_iter().map(CodeActionOrCommand::CodeAction).collect())
}

fn refactorings(view: &View, params: &CodeActionParams) -> Option<Vec<CodeAction>> {
    let document = view.document(&params.text_document.uri)?;
    let [start, end] = [params.range.start, params.range.end].map(|at| view.offset(&document.source, at));
    let extractions = document.extractions(foreplan_syntax::Span { start, end }).into_iter();
    let all = extractions
        .map(|fix| (fix, CodeActionKind::REFACTOR_EXTRACT))
        .chain(document.inlining(start).map(|fix| (fix, CodeActionKind::REFACTOR_INLINE)))
        .chain(document.rekeying(start).map(|fix| (fix, CodeActionKind::REFACTOR_REWRITE)));
    Some(all.filter_map(|(fix, kind)| action(view, &fix, kind)).collect())
}

fn quick_fixes(view: &View, path: &Path, lines: Range) -> Vec<CodeAction> {
    let (mut fixes, mut suppressions) = (Vec::new(), Vec::new());
    for mark in marks_on(view, path, lines) {
        if mark.finding.rule == "unseen-module" {
            let title = "Download modules".to_owned();
            fixes.push(CodeAction {
                command: Some(Command::new(title.clone(), super::execute_command::DOWNLOAD_MODULES.into(), None)),
                title,
                kind: Some(CodeActionKind::QUICKFIX),
                diagnostics: Some(vec![mark.diagnostic(view)]),
                ..Default::default()
            });
        }
        let mut proven = [mark.finding.clone()];
        view.checker.prove(&mut proven);
        // Editors may apply a preferred fix without asking.
        let quick_fix = |fix: &Fix, is_preferred| {
            let diagnostics = Some(vec![mark.diagnostic(view)]);
            Some(CodeAction {
                diagnostics,
                is_preferred: Some(is_preferred),
                ..action(view, fix, CodeActionKind::QUICKFIX)?
            })
        };
        fixes.extend(
            proven[0].fixes.iter().enumerate().filter_map(|(index, fix)| quick_fix(fix, index == 0 && fix.safe)),
        );
        suppressions.extend(mark.finding.suppression_at(mark.location).and_then(|fix| quick_fix(&fix, false)));
    }
    for mark in view.changes.marks.iter().filter(|mark| view.key(mark.location.path()) == path) {
        let line = view.range(&mark.location).start.line;
        let repairs =
            (lines.start.line..=lines.end.line).contains(&line).then(|| view.changes.fixes(view.checker, mark));
        let actions = repairs.iter().flatten().filter_map(|fix| action(view, fix, CodeActionKind::QUICKFIX));
        fixes.extend(actions.map(|action| CodeAction { diagnostics: Some(vec![mark.diagnostic(view)]), ..action }));
    }
    let mut actions: Vec<CodeAction> = Vec::new();
    for next in fixes.into_iter().chain(suppressions) {
        if actions.iter().all(|action| action.edit != next.edit) {
            actions.push(next);
        }
    }
    actions
}

fn action(view: &View, fix: &Fix, kind: CodeActionKind) -> Option<CodeAction> {
    let edit = view.workspace_edit(&fix.edits).filter(|_| crate::fix::is_applicable(fix, true))?;
    Some(CodeAction { title: fix.title.clone(), kind: Some(kind), edit: Some(edit), ..Default::default() })
}
