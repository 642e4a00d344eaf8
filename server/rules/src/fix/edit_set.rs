//! The edits of several fixes, which can be applied together.

use std::collections::BTreeMap;
use std::path::PathBuf;

use foreplan_analysis::{Layer, Reader};

use super::text::applied;
use crate::finding::Edit;

/// Edits by the real path of their file, after following links, and by their start.
#[derive(Default)]
pub struct EditSet<'a>(BTreeMap<PathBuf, BTreeMap<u32, Vec<&'a Edit>>>);

impl<'a> EditSet<'a> {
    /// Adds all the edits of a fix, or none if one overlaps or touches an edit that is already here.
    pub fn add(&mut self, reader: &Reader, edits: &'a [Edit]) -> bool {
        let real = |edit: &Edit| reader.real_path(edit.location.path());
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

    /// Adds the new text of each file to a layer.
    pub fn laid_over(&self, mut layer: Layer) -> Layer {
        for (file, edits) in &self.0 {
            let edits: Vec<Edit> = edits.values().flatten().copied().cloned().collect();
            layer.set(file.clone(), Some(applied(&edits).into_bytes().into()));
        }
        layer
    }
}
