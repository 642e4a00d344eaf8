//! Applies the edits of several fixes to the bytes of their files.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Context;
use bstr::ByteSlice;
use foreplan_rules::{Edit, Fix};
use foreplan_syntax::Span;

use super::Change;
use crate::disk::real_path;
use crate::workspace::Workspace;

/// Edits that do not overlap, by the file that really holds them.
#[derive(Default)]
pub struct Batch<'a>(BTreeMap<PathBuf, Vec<&'a Edit>>);

impl<'a> Batch<'a> {
    /// Adds all of a fix, or none of it if it overlaps or touches an earlier one.
    pub fn add(&mut self, fix: &'a Fix) -> bool {
        let edits: Vec<_> = fix.edits.iter().map(|edit| (real_path(edit.location.path()), edit)).collect();
        let meet = |a: Span, b: Span| a.start <= b.end && b.start <= a.end;
        let collides = |(path, edit): &(PathBuf, &Edit)| {
            self.0.get(path).into_iter().flatten().any(|other| meet(other.location.span, edit.location.span))
        };
        let fits = !edits.iter().any(collides);
        if fits {
            edits.into_iter().for_each(|(path, edit)| self.0.entry(path).or_default().push(edit));
        }
        fits
    }

    pub fn apply(self, workspace: &Workspace) -> anyhow::Result<Vec<(PathBuf, Change)>> {
        let mut files = Vec::new();
        let mut undecoded = Vec::new();
        for (path, mut edits) in self.0 {
            let original = workspace.read(&path).with_context(|| format!("cannot read {}", path.display()))?;
            let is_as_analysed = edits.iter().all(|edit| edit.location.source.text == decoded(&original));
            anyhow::ensure!(is_as_analysed, "no fix was written: {} changed during the run", path.display());
            edits.sort_by_key(|edit| edit.location.span);
            let replaced = edits.iter().filter_map(|edit| original.get(edit.location.span.range()));
            undecoded.extend(replaced.flat_map(undecoded_parts));
            files.push((path, original, edits));
        }
        let splice = |(path, original, edits): (PathBuf, std::sync::Arc<[u8]>, Vec<&Edit>)| {
            let fixed = splice(&original, &edits, &undecoded);
            let fixed = fixed.with_context(|| format!("no fix was written: edits overlap in {}", path.display()))?;
            Ok((path, Change { original, fixed: fixed.into() }))
        };
        files.into_iter().map(splice).collect()
    }
}

fn splice(original: &[u8], edits: &[&Edit], undecoded: &[Vec<u8>]) -> Option<Vec<u8>> {
    let (mut fixed, mut from) = (Vec::new(), 0);
    for edit in edits {
        fixed.extend(original.get(from..edit.location.span.start as usize)?);
        fixed.extend(restored(&edit.text, undecoded));
        from = edit.location.span.end as usize;
    }
    fixed.extend(original.get(from..)?);
    Some(fixed)
}

/// As the analysis saw them: each byte that is not UTF-8 is a `?`.
fn decoded(bytes: &[u8]) -> String {
    <[u8]>::utf8_chunks(bytes).flat_map(|chunk| [chunk.valid().to_owned(), "?".repeat(chunk.invalid().len())]).collect()
}

/// The comments and strings in replaced text that are not UTF-8. A fix that moves one has only its decoded form.
fn undecoded_parts(replaced: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    replaced.lines().filter_map(|line| {
        let valid = &line[..std::str::from_utf8(line).err()?.valid_up_to()];
        let start = valid.find_byteset("#/\"").unwrap_or(0);
        Some(line[start..].trim_ascii().to_vec())
    })
}

fn restored(text: &str, undecoded: &[Vec<u8>]) -> Vec<u8> {
    // Bare question marks could be a conditional's.
    let telling = undecoded.iter().filter(|part| !decoded(part).trim_matches('?').is_empty());
    telling.fold(text.into(), |text: Vec<u8>, part| text.replace(decoded(part), part))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_moved_comment_keeps_its_bytes() {
        let parts: Vec<_> = undecoded_parts(b"  a   = b ? c : d # caf\xe9 \xe0\r\n  e = 1\n").collect();
        assert_eq!(restored("x = b ? c : d  # caf? ?\n", &parts), b"x = b ? c : d  # caf\xe9 \xe0\n");
    }
}
