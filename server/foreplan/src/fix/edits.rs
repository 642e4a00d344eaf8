//! Applies the edits of several fixes to the text of their files.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Context;
use foreplan_rules::{Edit, Fix};
use foreplan_syntax::Span;

use super::Change;
use crate::disk::real_path;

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

    pub fn apply(self) -> anyhow::Result<Vec<(PathBuf, Change)>> {
        let change = |(path, mut edits): (PathBuf, Vec<&Edit>)| {
            let original = edits[0].location.source.text.clone();
            edits.sort_by_key(|edit| edit.location.span);
            let fixed = splice(&original, &edits)
                .with_context(|| format!("no fix was written: edits overlap in {}", path.display()))?;
            Ok((path, Change { original, fixed }))
        };
        self.0.into_iter().map(change).collect()
    }
}

fn splice(original: &str, edits: &[&Edit]) -> Option<String> {
    let (mut fixed, mut from) = (String::new(), 0);
    for edit in edits {
        fixed.extend([original.get(from..edit.location.span.start as usize)?, &edit.text]);
        from = edit.location.span.end as usize;
    }
    Some(fixed + original.get(from..)?)
}
