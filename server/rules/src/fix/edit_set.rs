//! The edits of several fixes, which can be applied together.

use std::collections::BTreeMap;
use std::path::PathBuf;

use foreplan_analysis::Reader;

use super::text::applied;
use crate::finding::Edit;

/// By the file that really holds them, whatever links they name it through, and by their start.
#[derive(Default)]
pub struct EditSet<'a>(BTreeMap<PathBuf, BTreeMap<u32, Vec<&'a Edit>>>);

impl<'a> EditSet<'a> {
    /// Adds all the edits of a fix, or none if one overlaps or touches an edit that is already here.
    pub fn add(&mut self, reader: &Reader, edits: &'a [Edit]) -> bool {
        let real = |edit: &Edit| reader.resolve(edit.location.path()).unwrap_or_else(|| edit.location.path().into());
        let edits: Vec<(PathBuf, &Edit)> = edits.iter().map(|edit| (real(edit), edit)).collect();
        let is_apart = |(file, edit): &(PathBuf, &Edit)| {
            let span = edit.location.span;
            let before = self.0.get(file).and_then(|others| others.range(..=span.end).next_back());
            before.is_none_or(|(_, others)| others.iter().all(|other| other.location.span.end < span.start))
        };
        let fits = edits.iter().all(is_apart);
        for (file, edit) in edits.into_iter().filter(|_| fits) {
            self.0.entry(file).or_default().entry(edit.location.span.start).or_default().push(edit);
        }
        fits
    }

    /// For each file, its edits and its new text.
    pub fn applied(&self) -> impl Iterator<Item = (&PathBuf, Vec<Edit>, String)> {
        self.0.iter().map(|(file, edits)| {
            let edits: Vec<Edit> = edits.values().flatten().copied().cloned().collect();
            let text = applied(&edits);
            (file, edits, text)
        })
    }
}
