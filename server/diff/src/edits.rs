//! Which attributes and files differ between the two versions, and where a place in one is in the other.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use foreplan_analysis::{Dependencies, FileKind, Location, Source};
use foreplan_rules::Checker;
use foreplan_syntax::{Attribute, Body, Span};
use foreplan_value::{Site, fingerprint};
use rustc_hash::{FxHashMap, FxHashSet};
use similar::TextDiff;

use crate::Layer;

pub(crate) struct Edits {
    /// By the site of its value, each attribute that is new or edited, with its first line that is.
    attributes: FxHashMap<Site, Location>,
    /// Those that are no configuration, each with a fingerprint of its new content.
    data_files: BTreeMap<PathBuf, u64>,
    /// Each file under all its names, and each folder that gains or loses one.
    paths: Vec<PathBuf>,
}

impl Edits {
    pub fn between(base: &Checker, head: &Checker, layer: &Layer) -> Edits {
        let (old_reader, reader) = (base.store().reader(), head.store().reader());
        let mut edits = Edits { attributes: FxHashMap::default(), data_files: BTreeMap::new(), paths: Vec::new() };
        for path in layer.paths() {
            let content = reader.bytes(path).ok();
            if content.is_none() || layer.content(path).is_none() {
                let differs = |folder: &&Path| old_reader.listing(folder) != reader.listing(folder);
                edits.paths.extend(path.ancestors().skip(1).take_while(differs).map(Path::to_owned));
                edits.paths.extend(path.parent().map(Path::to_owned));
            }
            edits.paths.push(path.into());
            if FileKind::of(path).is_none() && path.extension().is_none_or(|extension| extension != "hcl") {
                edits.data_files.insert(path.into(), fingerprint((path, content)));
            } else if content.is_some() {
                let (old, new) = (old_reader.source(path), reader.source(path));
                let earlier: FxHashMap<_, _> =
                    attributes(&old.tree.body).map(|it| (it.id, old.slice(it.span))).collect();
                for attribute in attributes(&new.tree.body) {
                    let span = first_new_line(&new, attribute, earlier.get(&attribute.id).copied());
                    let site = Site { file: new.id, node: attribute.value.id };
                    edits.attributes.extend(span.map(|span| (site, Location { source: new.clone(), span })));
                }
            }
        }
        edits
    }

    /// Whether a result was computed from something that differs.
    pub fn reach(&self, checker: &Checker, read: &Dependencies) -> bool {
        self.paths.iter().any(|path| is_read(checker, read, path))
    }

    pub fn place_of(&self, value: Site) -> Option<&Location> {
        self.attributes.get(&value)
    }

    pub fn of_files_under(&self, path: &Path) -> Option<u64> {
        let under = self.data_files.range(path.to_path_buf()..).take_while(|(file, _)| file.starts_with(path));
        Some(under.map(|(_, print)| *print).collect::<Vec<u64>>()).filter(|all| !all.is_empty()).map(fingerprint)
    }
}

pub(crate) fn is_read(checker: &Checker, read: &Dependencies, path: &Path) -> bool {
    let store = checker.store();
    store.names_of(path).into_iter().any(|name| read.contains(store.id(&name)))
}

fn attributes(body: &Body) -> Box<dyn Iterator<Item = &Attribute> + '_> {
    Box::new(body.attributes.iter().chain(body.blocks.iter().flat_map(|block| attributes(&block.body))))
}

/// None if it is as it was, but for its alignment.
fn first_new_line(source: &Source, attribute: &Attribute, earlier: Option<&str>) -> Option<Span> {
    let words = |text: &str| text.split_whitespace().collect::<Vec<&str>>().join(" ");
    let text = source.slice(attribute.span);
    let value = source.slice(attribute.value.span);
    if earlier.is_some_and(|earlier| earlier.ends_with(value) && words(earlier) == words(text)) {
        return None;
    }
    let known: FxHashSet<String> = earlier.into_iter().flat_map(str::lines).map(words).collect();
    let line = text.lines().find(|line| !known.contains(&words(line))).or(text.lines().next())?.trim();
    let start = attribute.span.start as usize + line.as_ptr().addr() - text.as_ptr().addr();
    Some(Span::new(start, start + line.len()))
}

/// The line of the head that stands where a place in the base was. The place itself if its file is gone.
pub(crate) fn in_head(head: &Checker, place: &Location) -> Location {
    let source = head.store().reader().source(place.path());
    let line = place.start().line - 1;
    let diff = TextDiff::from_lines(&place.source.text, &source.text);
    let operation = diff.ops().iter().find(|operation| operation.old_range().contains(&line));
    let Some(operation) = operation.filter(|_| !source.text.is_empty()) else { return place.clone() };
    let offset = (line - operation.old_range().start).min(operation.new_range().len().saturating_sub(1));
    let lines = || source.text.lines();
    let text = lines().nth(operation.new_range().start + offset).or(lines().next_back()).unwrap_or_default().trim();
    let start = text.as_ptr().addr().saturating_sub(source.text.as_ptr().addr()).min(source.text.len());
    Location { span: Span::new(start, start + text.len()), source: source.clone() }
}
