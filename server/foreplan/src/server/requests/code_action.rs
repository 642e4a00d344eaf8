//! `textDocument/codeAction`: the fixes of the findings on the given lines, all of a file's at once, and refactorings.

use std::cell::LazyCell;
use std::path::Path;

use foreplan_ide::{Refactoring, RefactoringKind};
use foreplan_rules::{Finding, Fix, Refusal};
use foreplan_syntax::Span;
use serde::{Deserialize, Serialize};
use tower_lsp_server::jsonrpc::Result;
use tower_lsp_server::ls_types::*;

use super::rename::failure;
use crate::server::diagnostics::Mark;
use crate::server::repository::WholeRepository;
use crate::server::uri;
use crate::server::view::View;

pub const FIX_ALL: CodeActionKind = CodeActionKind::new("source.fixAll.foreplan");

const NOT_EDITABLE: &str = "This change would edit a downloaded module or a line that is not valid UTF-8.";

/// The data that identifies a refactoring when the client asks for its edit.
#[derive(Serialize, Deserialize)]
struct Unresolved {
    uri: Uri,
    version: Option<i32>,
    range: Range,
}

/// `codeAction/resolve`: proves a refactoring that was offered without its edit.
pub fn resolve(view: &View, offered: CodeAction) -> Result<CodeAction> {
    let data = offered.data.clone().and_then(|data| serde_json::from_value::<Unresolved>(data).ok());
    let Some(Unresolved { uri, version, range }) = data else { return Ok(offered) };
    let proven = || {
        let path = uri::to_path(&uri).filter(|path| view.version(path) == version)?;
        let refactoring = refactorings_at(view, &uri, range).into_iter().find(|it| it.title == offered.title)?;
        Some(WholeRepository::around(view, &path).document(&path)?.prove(&refactoring))
    };
    let outdated = || Refusal("The file has changed. Select the refactoring again.".into());
    let fix = proven().unwrap_or_else(|| Err(outdated())).map_err(failure)?;
    let edit = edit_of(view, &fix).ok_or_else(|| failure(Refusal(NOT_EDITABLE.into())))?;
    Ok(CodeAction { edit: Some(edit), ..offered })
}

/// Whether to verify refactorings later. An automatic request only decides whether to show a light bulb.
fn defers_proof(view: &View, params: &CodeActionParams) -> bool {
    view.features.resolves_edits && params.context.trigger_kind == Some(CodeActionTriggerKind::AUTOMATIC)
}

/// Finds the marks on some lines. Columns are ignored, so that a cursor in the indentation also matches.
fn marks_on<'a>(view: &View<'a>, path: &Path, lines: Range) -> impl Iterator<Item = Mark<'a>> {
    Mark::all(view)
        .filter(move |mark| view.key(mark.location.path()) == path && share_a_line(view.range(mark.location), lines))
}

pub(super) fn share_a_line(left: Range, right: Range) -> bool {
    left.start.line <= right.end.line && right.start.line <= left.end.line
}

pub fn handle(view: &View, params: &CodeActionParams) -> Option<CodeActionResponse> {
    let path = uri::to_path(&params.text_document.uri)?;
    let covers = |asked: &CodeActionKind, kind: &CodeActionKind| {
        format!("{}.", kind.as_str()).starts_with(&format!("{}.", asked.as_str()))
    };
    let asks_for =
        |kind| params.context.only.iter().flatten().any(|asked| asked.as_str().is_empty() || covers(asked, &kind));
    let is_wanted = |kind| params.context.only.is_none() || asks_for(kind);
    let repository = LazyCell::new(|| WholeRepository::around(view, &path));
    let mut actions = Vec::new();
    if is_wanted(CodeActionKind::QUICKFIX) {
        actions.extend(quick_fixes(view, &repository, &path, params.range));
    }
    for refactoring in refactorings_at(view, &params.text_document.uri, params.range) {
        let (title, kind) = (refactoring.title.clone(), kind_of(&refactoring));
        actions.extend(match refactoring.refusal() {
            _ if !is_wanted(kind.clone()) => None,
            Some(refusal) => disabled(view, title, kind, refusal.clone()),
            None if defers_proof(view, params) => {
                let (uri, version) = (params.text_document.uri.clone(), view.version(&path));
                let data = serde_json::to_value(Unresolved { uri, version, range: params.range }).ok();
                Some(CodeAction { title, kind: Some(kind), data, ..Default::default() })
            }
            None => repository.document(&path).and_then(|it| outcome(view, title, kind, it.prove(&refactoring))),
        });
    }
    // It costs a check for each fix, so it is not worked out whenever the cursor moves.
    if asks_for(FIX_ALL) {
        let fix = view.checker.fix_all(&repository.folders, &path);
        actions.extend(fix.and_then(|fix| action(view, &fix, FIX_ALL)));
    }
    Some(actions.into_iter().map(CodeActionOrCommand::CodeAction).collect())
}

fn refactorings_at(view: &View, uri: &Uri, range: Range) -> Vec<Refactoring> {
    let Some(document) = view.document(uri) else { return Vec::new() };
    let [start, end] = [range.start, range.end].map(|at| view.offset(&document.source, at));
    document.refactorings(Span { start, end })
}

fn kind_of(refactoring: &Refactoring) -> CodeActionKind {
    match refactoring.kind {
        RefactoringKind::Extract => CodeActionKind::REFACTOR_EXTRACT,
        RefactoringKind::Inline => CodeActionKind::REFACTOR_INLINE,
        RefactoringKind::Rewrite => CodeActionKind::REFACTOR_REWRITE,
    }
}

fn quick_fixes<'a>(
    view: &View,
    repository: &LazyCell<WholeRepository<'a>, impl FnOnce() -> WholeRepository<'a>>,
    path: &Path,
    lines: Range,
) -> Vec<CodeAction> {
    let (mut fixes, mut suppressions) = (Vec::new(), Vec::new());
    let (marks, proof) = (marks_on(view, path, lines).collect::<Vec<Mark>>(), LazyCell::new(|| repository.proof()));
    let mut proven: Vec<Finding> = marks.iter().map(|mark| mark.finding.clone()).collect();
    let has_fixes = proven.iter().any(|finding| !finding.fixes.is_empty());
    let refused = if has_fixes { proof.retain_proven_fixes(&mut proven) } else { Vec::new() };
    for (mark, proven) in marks.iter().zip(&proven) {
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
        // Editors may apply a preferred fix without asking.
        let quick_fix = |fix: &Fix, is_preferred| {
            let diagnostics = Some(vec![mark.diagnostic(view)]);
            Some(CodeAction {
                diagnostics,
                is_preferred: Some(is_preferred),
                ..action(view, fix, CodeActionKind::QUICKFIX)?
            })
        };
        fixes.extend(proven.fixes.iter().enumerate().filter_map(|(index, fix)| quick_fix(fix, index == 0 && fix.safe)));
        suppressions.extend(mark.finding.suppression_at(mark.location).and_then(|fix| quick_fix(&fix, false)));
    }
    for mark in view.destructions().filter(|mark| view.key(mark.location.path()) == path) {
        let line = view.range(&mark.location).start.line;
        let is_here = (lines.start.line..=lines.end.line).contains(&line);
        let repair = is_here.then(|| view.snapshot.marks.repair(&proof, &mark)).flatten();
        let action = repair.and_then(|it| outcome(view, "Add `moved` blocks".into(), CodeActionKind::QUICKFIX, it));
        fixes.extend(action.map(|action| CodeAction { diagnostics: Some(vec![mark.diagnostic(view)]), ..action }));
    }
    fixes.extend(super::add_providers::actions(view, path, lines));
    let refused = refused.into_iter().filter_map(|(title, why)| disabled(view, title, CodeActionKind::QUICKFIX, why));
    let mut actions: Vec<CodeAction> = Vec::new();
    for next in fixes.into_iter().chain(suppressions).chain(refused) {
        let is_same =
            |action: &CodeAction| action.edit == next.edit && (next.edit.is_some() || action.title == next.title);
        if !actions.iter().any(is_same) {
            actions.push(next);
        }
    }
    actions
}

/// Builds the action for a verified or refused edit. `title` is used only if it is refused.
fn outcome(
    view: &View,
    title: String,
    kind: CodeActionKind,
    proven: std::result::Result<Fix, Refusal>,
) -> Option<CodeAction> {
    let offered = proven.and_then(|fix| action(view, &fix, kind.clone()).ok_or(Refusal(NOT_EDITABLE.into())));
    offered.map_or_else(|refusal| disabled(view, title, kind, refusal), Some)
}

/// Builds a disabled action. None if the client would show it as if it could be applied.
fn disabled(view: &View, title: String, kind: CodeActionKind, Refusal(reason): Refusal) -> Option<CodeAction> {
    let action =
        CodeAction { title, kind: Some(kind), disabled: Some(CodeActionDisabled { reason }), ..Default::default() };
    view.features.shows_disabled_actions.then_some(action)
}

fn action(view: &View, fix: &Fix, kind: CodeActionKind) -> Option<CodeAction> {
    Some(CodeAction {
        title: fix.title.clone(),
        kind: Some(kind),
        edit: Some(edit_of(view, fix)?),
        ..Default::default()
    })
}

fn edit_of(view: &View, fix: &Fix) -> Option<WorkspaceEdit> {
    view.workspace_edit(&fix.edits).filter(|_| crate::fix::is_applicable(fix, true))
}
