//! Decides which fixes the command may apply, and writes the results.

pub mod diff;

use std::path::Path;

use anyhow::Context;
use foreplan_analysis::encode_like;
use foreplan_rules::{Fix, Fixed, FixedFile};

use crate::write::Replacement;

pub fn write(fixed: &Fixed) -> anyhow::Result<()> {
    let bytes = bytes(fixed)?;
    let files = bytes.iter().map(|(path, [old, new])| Replacement { path, expected: Some(old), content: new });
    crate::write::all(&files.collect::<Vec<_>>())
}

/// A file with its current and its new bytes.
type FileRewrite<'a> = (&'a Path, [Vec<u8>; 2]);

pub fn bytes(fixed: &Fixed) -> anyhow::Result<Vec<FileRewrite<'_>>> {
    let mut files = Vec::new();
    for (path, FixedFile { original, fixed }) in &fixed.files {
        let problem =
            || format!("nothing was written: a fix would change text in {} that is not UTF-8", path.display());
        files.push((path.as_path(), [original.to_vec(), encode_like(original, fixed).with_context(problem)?]));
    }
    Ok(files)
}

pub fn is_applicable(fix: &Fix, allows_unsafe: bool) -> bool {
    let is_editable = |path: &Path| !crate::discover::is_installed(&crate::disk::real_path(path));
    (fix.safe || allows_unsafe)
        && !fix.edits.is_empty()
        && !fix.alters_undecoded()
        && fix.edits.iter().all(|edit| edit.location.source.is_owned() && is_editable(edit.location.path()))
}
