//! Which attributes and files differ between the two versions.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use foreplan_analysis::{FileKind, FilePattern, Layer, Reader, Source, Version};
use foreplan_rules::Checker;
use foreplan_syntax::{Attribute, Body};
use foreplan_value::{Site, fingerprint};
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::edited_lines::EditedLines;
use crate::obstacles::tokens;

#[derive(Default)]
pub(crate) struct Edits {
    /// Each new or edited attribute, by the site of its value.
    attributes: FxHashMap<Site, EditedLines>,
    /// The edited files other than module configuration, each with a fingerprint of its new content.
    data_files: BTreeMap<PathBuf, u64>,
    /// The data files that are JSON, and in which only the white space has changed.
    reformatted_json: FxHashSet<PathBuf>,
    /// The folders that gain or lose an entry.
    listings: BTreeSet<PathBuf>,
    /// A cache, because many expressions may have the same pattern.
    fingerprints: Mutex<FxHashMap<FilePattern, Option<u64>>>,
}

/// The edits that a root has read.
#[derive(Default)]
pub(crate) struct Touched {
    /// The files, by their paths in the layer.
    pub files: BTreeSet<PathBuf>,
    /// Whether it listed a folder that gains or loses an entry, even just to look for one file.
    pub has_listing: bool,
}

impl Edits {
    pub fn between(base: &Checker, head: &Checker, layer: &Layer) -> Edits {
        let (old_reader, reader) = (base.store().reader(), head.store().reader());
        let (mut edits, mut compared) = (Edits::default(), FxHashSet::default());
        for (path, version) in layer.versions() {
            let content = reader.bytes(path).ok();
            if content.is_none() || !matches!(version, Version::File(_)) {
                let differs = |folder: &&Path| {
                    compared.insert(folder.to_path_buf()) && old_reader.listing(folder) != reader.listing(folder)
                };
                edits.listings.extend(path.ancestors().skip(1).take_while(differs).map(Path::to_owned));
            }
            let is_parsed = FileKind::of(path).is_hcl();
            let sources = (is_parsed && content.is_some()).then(|| [old_reader.source(path), reader.source(path)]);
            sources.iter().for_each(|[old, new]| edits.add_attributes(old, new));
            let is_only_reformatted = |[old, new]: &[std::sync::Arc<Source>; 2]| {
                old.tree.errors.is_empty() && new.tree.errors.is_empty() && tokens(&old.text) == tokens(&new.text)
            };
            if FileKind::of(path) != FileKind::Configuration && !sources.as_ref().is_some_and(is_only_reformatted) {
                edits.data_files.insert(path.into(), fingerprint((path, &content)));
                if let Some(new) = content.as_deref().and_then(json_tokens)
                    && old_reader.bytes(path).is_ok_and(|old| json_tokens(&old) == Some(new))
                {
                    edits.reformatted_json.insert(path.into());
                }
            }
        }
        edits
    }

    fn add_attributes(&mut self, old: &Source, new: &std::sync::Arc<Source>) {
        let earlier: FxHashMap<_, _> = attributes(&old.tree.body).map(|it| (it.id, old.slice(it.span))).collect();
        for attribute in attributes(&new.tree.body) {
            let lines = EditedLines::of(new, attribute, earlier.get(&attribute.id).copied());
            let site = Site { file: new.id, node: attribute.value.id };
            self.attributes.extend(lines.map(|lines| (site, lines)));
        }
    }

    /// Adds the edits among what a reader has read, under any of their names.
    pub fn note_reads(&self, layer: &Layer, reader: &Reader, touched: &mut Touched) {
        for path in reader.store.paths(&reader.dependencies()) {
            touched.has_listing |= self.listings.contains(&*path);
            touched.files.extend(layer.covering(&path).map(|(path, _)| path.to_owned()));
        }
    }

    /// Forgets which attributes were edited, so that only values are compared. A value that differs in every plan, or
    /// that cannot be evaluated, then counts as unchanged.
    pub fn forget_attributes(&mut self) {
        self.attributes.clear();
    }

    pub fn lines_of(&self, value: Site) -> Option<&EditedLines> {
        self.attributes.get(&value)
    }

    /// Whether a folder, or one under it, gains or loses an entry.
    pub fn change_listing_of(&self, folder: &Path) -> bool {
        self.listings.range(folder.to_path_buf()..).next().is_some_and(|changed| changed.starts_with(folder))
    }

    /// Whether a data file is edited. Only evaluation can show which roots read such a file.
    pub fn has_data_files(&self) -> bool {
        !self.data_files.is_empty()
    }

    /// Fingerprints the new content of the edited files that match. None if there are none.
    pub fn fingerprint_of(&self, pattern: &FilePattern) -> Option<u64> {
        if !self.has_data_files() {
            return None;
        }
        *self.fingerprints.lock().entry(pattern.clone()).or_insert_with(|| {
            let prints: Vec<u64> = self.matching(pattern).map(|(_, print)| print).collect();
            (!prints.is_empty()).then(|| fingerprint(prints))
        })
    }

    /// Whether an edited file matches, and each one that does is JSON with only a new layout.
    pub fn change_only_json_layout(&self, pattern: &FilePattern) -> bool {
        !self.reformatted_json.is_empty()
            && self.fingerprint_of(pattern).is_some()
            && self.matching(pattern).all(|(file, _)| self.reformatted_json.contains(file))
    }

    /// The edited files that match, each with a fingerprint of its new content.
    pub fn matching<'a>(&'a self, pattern: &'a FilePattern) -> impl Iterator<Item = (&'a Path, u64)> {
        let top = pattern.folder();
        let under = self.data_files.range(top.to_path_buf()..).take_while(move |(file, _)| file.starts_with(top));
        under.filter(|(file, _)| pattern.matches(file)).map(|(file, print)| (file.as_path(), *print))
    }
}

/// The bytes of a JSON document without the white space between its tokens. Decoding it would round its numbers.
fn json_tokens(bytes: &[u8]) -> Option<Vec<u8>> {
    serde_json::from_slice::<serde_json::Value>(bytes).ok()?;
    let (mut is_quoted, mut is_escaped) = (false, false);
    let matters = |byte: &u8| {
        is_quoted ^= *byte == b'"' && !is_escaped;
        is_escaped = *byte == b'\\' && !is_escaped;
        is_quoted || !byte.is_ascii_whitespace()
    };
    Some(bytes.iter().copied().filter(matters).collect())
}

fn attributes(body: &Body) -> Box<dyn Iterator<Item = &Attribute> + '_> {
    Box::new(body.attributes.iter().chain(body.blocks.iter().flat_map(|block| attributes(&block.body))))
}
