//! `foreplan diff --fix`.

use std::path::PathBuf;

use anyhow::ensure;
use foreplan_diff::Repairs;
use foreplan_rules::{Fix, Proof};
use foreplan_syntax::Span;

use super::{Versions, compare};
use crate::arguments;
use crate::discover::{Discovered, neighbours};
use crate::disk::real_path;
use crate::terminal::{WorkingFolder, counted, note};
use crate::write::Replacement;

pub fn run(options: &arguments::Diff, here: &WorkingFolder) -> anyhow::Result<()> {
    let Repairs { fix, repaired, refused, .. } = compare(options, here, |versions| repairs(versions, here))?;
    fix.iter().try_for_each(|fix| write(fix, here))?;
    repaired.iter().for_each(|(root, title)| note(&format!("{}: {title}.", here.relative(root))));
    refused.iter().for_each(|(root, refusal)| note(&format!("{}: Not fixed. {}", here.relative(root), refusal.0)));
    note(&format!("Wrote `moved` blocks for {}.", counted(repaired.len(), "root")));
    Ok(())
}

/// The roots under the paths are repaired, and the edits must also be right for the rest of the repository.
fn repairs(versions: &Versions, here: &WorkingFolder) -> Repairs {
    let (roots, checker) = (versions.diff().with_renames, versions.comparison.head());
    if roots.is_empty() {
        return Repairs::default();
    }
    let known = Discovered { modules: checker.inventory().modules.clone(), ..Discovered::default() };
    let folders: Vec<PathBuf> = neighbours(versions.scope.folders, &here.0, &known);
    versions.comparison.repair(&Proof::new(checker, folders), &roots)
}

fn write(fix: &Fix, here: &WorkingFolder) -> anyhow::Result<()> {
    ensure!(
        crate::fix::is_applicable(fix, true),
        "nothing was written: a `moved` block belongs in an installed module"
    );
    let in_files = fix.edits.chunk_by(|left, right| left.location.path() == right.location.path());
    let mut files = Vec::new();
    for (source, (path, text)) in in_files.map(|edits| &edits[0].location.source).zip(fix.applied()) {
        let is_text = !source.has_undecoded(Span::new(0, source.text.len()));
        ensure!(is_text, "nothing was written: {} would get a `moved` block, and is not UTF-8", here.relative(&path));
        files.push((real_path(&path), source, text));
    }
    let replacements = files.iter().map(|(path, old, text)| Replacement {
        path,
        expected: Some(old.text.as_bytes()),
        content: text.as_bytes(),
    });
    crate::write::all(&replacements.collect::<Vec<_>>())
}
