//! `--write-baseline`.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::Context;
use foreplan_rules::{Baseline, Checker};

use crate::terminal::{counted, note};
use crate::write::{self, Replacement};

/// Writes a baseline. Existing entries for folders that were not checked are kept.
pub fn write(path: &Path, checker: &Checker, checked: &[PathBuf]) -> anyhow::Result<()> {
    let path = crate::disk::real_path(&std::path::absolute(path)?);
    let folder = path.parent().context("the baseline must be a file")?;
    let _lock = write::lock(folder);
    let old = match crate::disk::read(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        read => Some(read.with_context(|| format!("cannot read {}", path.display()))?),
    };
    let parsed = old.as_deref().map(Baseline::parse).transpose();
    let mut baseline =
        parsed.map_err(|problem| anyhow::anyhow!("{} was not changed: {problem}", path.display()))?.unwrap_or_default();
    let count = baseline.record(folder, checked, &checker.unmerged_findings(), &checker.secret_text());
    write::all(&[Replacement { path: &path, expected: old.as_deref(), content: baseline.to_json().as_bytes() }])?;
    note(&format!("Recorded {} in {}.", counted(count, "finding"), path.display()));
    Ok(())
}
