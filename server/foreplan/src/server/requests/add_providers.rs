//! The command that does the work of `foreplan schema add`, and the code actions that offer it. It runs the code of
//! third parties, so only the user starts it.

use std::path::{Path, PathBuf};

use foreplan_rules::{Checker, Unchecked};
use serde::{Deserialize, Serialize};
use tower_lsp_server::ls_types::{CodeAction, CodeActionKind, Command, Range, Uri};

use crate::learn::{self, Options, Progress, Step};
use crate::server::background::{CommandResult, Reporter};
use crate::server::view::View;
use crate::server::{diagnostics, uri};

pub const COMMAND: &str = "foreplan.addProviders";

/// The argument of the command.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Selection {
    /// The source of one provider. By default, all are added.
    provider: Option<String>,
    /// The folders of the roots. By default, all in the workspace.
    roots: Option<Vec<Uri>>,
}

/// Offers one action for each provider that lacks data and is reported on these lines.
pub fn actions(view: &View, path: &Path, lines: Range) -> Vec<CodeAction> {
    let is_here = |entry: &&Unchecked| {
        view.key(entry.location.path()) == path && super::code_action::share_a_line(view.range(&entry.location), lines)
    };
    let entries = view.report.unchecked.iter().filter(|entry| entry.provider_to_add.is_some()).filter(is_here);
    let mut entries: Vec<&Unchecked> = entries.collect();
    entries.sort_by_key(|entry| (&entry.provider_to_add, &entry.message));
    // Several roots may call the module, and each may use its own version of the provider.
    let action = |group: &[&Unchecked]| {
        let provider = group.first()?.provider_to_add.clone()?;
        let title = format!("Add the provider `{provider}` (downloads and runs it)");
        let roots = group.iter().filter_map(|entry| crate::server::uri::from_path(&entry.root)).collect();
        let selection = serde_json::to_value(Selection { provider: Some(provider), roots: Some(roots) }).ok()?;
        let mut diagnostics: Vec<_> = group.iter().map(|entry| diagnostics::not_checked(view, entry)).collect();
        diagnostics.dedup();
        Some(CodeAction {
            command: Some(Command::new(title.clone(), COMMAND.into(), Some(vec![selection]))),
            title,
            kind: Some(CodeActionKind::QUICKFIX),
            diagnostics: Some(diagnostics),
            ..Default::default()
        })
    };
    entries.chunk_by(|left, right| left.provider_to_add == right.provider_to_add).filter_map(action).collect()
}

pub fn run(checker: &Checker, selection: Selection, reporter: &Reporter) -> anyhow::Result<CommandResult> {
    let roots: Option<Vec<PathBuf>> = selection.roots.map(|roots| roots.iter().filter_map(uri::to_path).collect());
    let options = Options { only: Vec::from_iter(selection.provider.map(|it| (it, None))), ..Options::default() };
    let outcome = learn::all(checker, roots.as_deref(), &options, &|progress| {
        reporter.step(format!("{} {}", progress.step.verb(), progress.provider), percentage(&progress));
    })?;
    Ok(CommandResult { summary: outcome.summary(), failures: outcome.failures, notes: outcome.notes })
}

/// The download of a provider counts as the first half of its work.
fn percentage(progress: &Progress) -> u32 {
    let half = |done: u64, total: u64| (done.min(total) * 50).checked_div(total).unwrap_or(0);
    let own = match progress.step {
        Step::Downloading { bytes, total } => half(bytes, total.unwrap_or(0)),
        Step::ReadingSchema => 50,
        Step::Probing { done, total } => 50 + half(done as u64, total as u64),
    };
    let (index, count) = progress.position;
    (index * 100 + own as usize).checked_div(count).unwrap_or(0) as u32
}
