//! `foreplan diff --fix`.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use foreplan_analysis::decode;
use foreplan_diff::{RenamedInput, Repairs};
use foreplan_rules::{Edit, Fix, Fixed, FixedFile, Proof};

use super::{ScopedComparison, compare};
use crate::arguments;
use crate::discover::{Discovered, neighbours};
use crate::disk::real_path;
use crate::output::place;
use crate::terminal::{WorkingFolder, counted, note};

pub fn run(options: &arguments::DiffArguments, here: &WorkingFolder) -> anyhow::Result<()> {
    // A call with an unknown input cannot be planned, so its names are corrected first.
    rename_inputs(&compare(options, here, |versions| versions.comparison.renamed_inputs(versions.scope.roots))?, here)?;
    let Repairs { fix, repaired, refused, .. } = compare(options, here, |versions| repairs(versions, here))?;
    fix.iter().try_for_each(write)?;
    repaired.iter().for_each(|(root, title)| note(&format!("{}: {title}.", here.relative(root))));
    refused.iter().for_each(|(root, refusal)| note(&format!("{}: Not fixed. {}", here.relative(root), refusal.0)));
    note(&format!("Wrote `moved` blocks for {}.", counted(repaired.len(), "root module")));
    Ok(())
}

fn rename_inputs(inputs: &[RenamedInput], here: &WorkingFolder) -> anyhow::Result<()> {
    let edit = |input: &RenamedInput| Edit { location: input.location.clone(), text: input.new_name.to_string() };
    Fix::formatted(inputs.iter().map(edit).collect()).iter().try_for_each(write)?;
    for RenamedInput { location, new_name } in inputs {
        note(&format!("{}: Renamed the input `{}` to `{new_name}`.", place(location, here), location.text()));
    }
    Ok(())
}

/// Repairs the roots under the given paths. The edits must also be correct for the rest of the repository.
fn repairs(versions: &ScopedComparison, here: &WorkingFolder) -> Repairs {
    let (roots, checker) = (versions.diff().with_renames, versions.comparison.head());
    if roots.is_empty() {
        return Repairs::default();
    }
    let known = Discovered { modules: checker.inventory().modules.clone(), ..Discovered::default() };
    let folders: Vec<PathBuf> = neighbours(versions.scope.folders, &here.0, &known);
    versions.comparison.repair(&Proof::new(checker, folders), &roots)
}

fn write(fix: &Fix) -> anyhow::Result<()> {
    ensure!(!fix.alters_undecoded(), "nothing was written: the edit would change text that is not UTF-8");
    ensure!(
        crate::fix::is_applicable(fix, true),
        "nothing was written: a `moved` block would have to be added to a downloaded module"
    );
    let mut fixed = Fixed::default();
    let in_files = fix.edits.chunk_by(|left, right| left.location.path() == right.location.path());
    for (source, (path, text)) in in_files.map(|edits| &edits[0].location.source).zip(fix.applied()) {
        let original = crate::disk::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        ensure!(decode(&original) == **source.text, "nothing was written: {} changed during the run", path.display());
        fixed.files.insert(real_path(&path), FixedFile { original: original.into(), fixed: text.into() });
    }
    crate::fix::write(&fixed)
}
