//! Which fixes the command may apply, and writing what they give.

pub mod diff;
pub mod undecoded;

use std::path::Path;

use foreplan_rules::{Fix, Fixed, FixedFile};

use crate::write::Replacement;

pub fn write(fixed: &Fixed) -> anyhow::Result<()> {
    let bytes: Vec<_> = fixed.files.iter().map(|(path, file)| (path, bytes(file))).collect();
    let files = bytes.iter().map(|(path, [old, new])| Replacement { path, expected: Some(old), content: new });
    crate::write::all(&files.collect::<Vec<_>>())
}

/// As the file has them, and as it is to.
fn bytes(file: &FixedFile) -> [Vec<u8>; 2] {
    [&file.original, &file.fixed].map(|text| undecoded::to_bytes(text))
}

pub fn is_applicable(fix: &Fix, allows_unsafe: bool) -> bool {
    let is_editable = |path: &Path| !crate::discover::is_installed(&crate::disk::real_path(path));
    (fix.safe || allows_unsafe)
        && !fix.edits.is_empty()
        && fix.edits.iter().all(|edit| edit.location.source.is_owned() && is_editable(edit.location.path()))
}
