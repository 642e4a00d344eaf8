//! `--write-baseline`.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;
use foreplan_rules::{Baseline, Checker};

use crate::terminal::{counted, note};

/// What an existing baseline holds about other folders than those checked stays in it.
pub fn write(path: &Path, checker: &Checker, checked: &[PathBuf]) -> anyhow::Result<()> {
    let path = crate::disk::real_path(&std::path::absolute(path)?);
    let folder = path.parent().context("the baseline must be a file")?;
    let mut baseline = match std::fs::read(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Baseline::default(),
        read => Baseline::parse(&read?)
            .map_err(|problem| anyhow::anyhow!("{} was left as it is: {problem}", path.display()))?,
    };
    let count = baseline.record(folder, checked, checker.unmerged_findings());
    let save = || -> anyhow::Result<()> {
        let mut builder = tempfile::Builder::new();
        // A temporary file is private by default, and this one is to be committed.
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let mut file = builder.tempfile_in(folder)?;
        file.write_all(baseline.to_json().as_bytes())?;
        file.persist(&path)?;
        Ok(())
    };
    save().with_context(|| format!("cannot write {}", path.display()))?;
    note(&format!("Recorded {} in {}.", counted(count, "finding"), path.display()));
    Ok(())
}
