//! Which roots some edited files may reach, found from the text alone, so that the others need not be parsed.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use foreplan_analysis::{FileKind, SETTINGS_FILE};
use foreplan_diff::Layer;
use foreplan_rules::{Checker, spread};

use crate::disk::real_path;

/// How far back the start of a block is looked for.
const MAX_LINES_BACK: usize = 200;

pub struct Reached {
    /// The modules that may be reached, with all their callers.
    pub modules: Vec<PathBuf>,
    pub roots: Vec<PathBuf>,
}

/// What a folder's text may do.
#[derive(Default)]
struct Outline {
    /// The folders that its sources name.
    names: Vec<PathBuf>,
    reads_files: bool,
    /// Only evaluation shows what it uses.
    is_open: bool,
    /// The files that its own are links to.
    targets: Vec<PathBuf>,
}

/// Each is read when it is first needed, and not again.
pub struct Outlines {
    modules: BTreeSet<PathBuf>,
    outlines: OnceCell<Vec<Outline>>,
}

/// `layer` has only files that differ.
pub fn reached(checker: &mut Checker, modules: &BTreeSet<PathBuf>, layer: &Layer) -> Reached {
    // Any root may name a data file, and hand it to a data source or to a module that is not searched.
    let is_data = |file: &Path| !FileKind::of(file).is_plan_input() && FileKind::of(file) != FileKind::Documentation;
    let modules = match layer.redirects_paths(checker) || layer.paths().any(is_data) {
        true => modules.iter().cloned().collect(),
        false => Outlines::of(modules.clone()).reached_by(&layer.paths().collect()),
    };
    let mut roots = [checker.roots(&modules, None), checker.applied_libraries(&modules)].concat();
    roots.sort();
    Reached { roots, modules }
}

impl Outlines {
    pub fn of(modules: BTreeSet<PathBuf>) -> Outlines {
        Outlines { modules, outlines: OnceCell::new() }
    }

    /// The modules that may be reached, with all their callers.
    pub fn reached_by(&self, edited: &BTreeSet<&Path>) -> Vec<PathBuf> {
        let all: Vec<PathBuf> = self.modules.iter().cloned().collect();
        // A module outside the searched folders may call an edited one.
        let is_outside = |file: &Path| {
            FileKind::of(file).is_plan_input() && file.parent().is_none_or(|folder| !self.modules.contains(folder))
        };
        if edited.iter().any(|file| file.ends_with(SETTINGS_FILE) || is_outside(file)) {
            return all;
        } else if edited.is_empty() {
            return Vec::new();
        }
        let has_data = edited.iter().any(|file| !FileKind::of(file).is_plan_input());
        let mut pending: Vec<&Path> = edited.iter().filter_map(|file| file.parent()).collect();
        let mut callers: BTreeMap<&Path, Vec<&Path>> = BTreeMap::new();
        for (folder, outline) in all.iter().zip(self.outlines.get_or_init(|| spread(&all, |folder| outline(folder)))) {
            outline.names.iter().for_each(|name| callers.entry(name).or_default().push(folder));
            let is_linked = outline.targets.iter().any(|target| edited.contains(target.as_path()));
            pending
                .extend((is_linked || outline.is_open || has_data && outline.reads_files).then_some(folder.as_path()));
        }
        let mut reached = BTreeSet::new();
        while let Some(folder) = pending.pop() {
            if reached.insert(folder) {
                pending.extend(callers.get(folder).into_iter().flatten());
            }
        }
        all.iter().filter(|folder| reached.contains(folder.as_path())).cloned().collect()
    }
}

fn outline(folder: &Path) -> Outline {
    let mut outline = Outline::default();
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        let path = entry.path();
        outline.is_open |= FileKind::of(&path).marks_unit();
        if !FileKind::of(&path).is_plan_input() {
            continue;
        }
        if entry.file_type().is_ok_and(|kind| kind.is_symlink()) {
            outline.is_open |= !path.exists();
            outline.targets.push(real_path(&path));
        }
        let bytes = crate::disk::read(&path).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        outline.reads_files |= text.contains("file") || text.contains("path.");
        for (at, word) in text.match_indices("source") {
            let rest = text[at + word.len()..].trim_start_matches([' ', '\t', '"']);
            let is_key = !text[..at].ends_with(|last: char| last.is_alphanumeric() || last == '_');
            let Some(value) = rest.strip_prefix(['=', ':']).filter(|_| is_key) else { continue };
            match value.trim_start().strip_prefix('"').and_then(|string| string.split(['"', '\n']).next()) {
                Some(string) if string.contains("${") => outline.is_open |= may_be_in_call(&text[..at]),
                Some(string) if string.starts_with('.') => outline.add_name(folder.join(string.replace('\\', "/"))),
                Some(_) => {}
                None => outline.is_open |= may_be_in_call(&text[..at]),
            }
        }
    }
    outline
}

/// False if the last block that starts in the first column is of a kind that has a `source` of its own.
fn may_be_in_call(before: &str) -> bool {
    let kinds = ["resource ", "data ", "variable ", "locals ", "output ", "terraform "];
    let mut lines = before.lines().rev().take(MAX_LINES_BACK);
    let start =
        lines.find(|line| line.trim_start().starts_with("module") || kinds.iter().any(|it| line.starts_with(it)));
    start.is_none_or(|line| line.trim_start().starts_with("module"))
}

impl Outline {
    fn add_name(&mut self, path: PathBuf) {
        let name = path_clean::clean(path);
        // A module behind a link may call others, which no outline shows.
        self.is_open |= real_path(&name) != name;
        self.names.push(name);
    }
}
