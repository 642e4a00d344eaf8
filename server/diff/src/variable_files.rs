//! Matches the variable files that no setting names to the roots that may be applied with them.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};

use foreplan_analysis::{FileKind, Layer, is_automatic};
use foreplan_rules::Checker;
use foreplan_workspace::Inventory;
use rustc_hash::{FxHashMap, FxHashSet};

/// A file with one of these words in its name is passed together with the file of an environment.
const SHARED_WORDS: [&str; 8] = ["all", "base", "common", "default", "defaults", "global", "globals", "shared"];
const SAMPLE_WORDS: [&str; 5] = ["dist", "example", "sample", "skeleton", "template"];

#[derive(Default)]
pub(crate) struct VariableFiles {
    /// The files, by the folder of the nearest enclosing module.
    inside: FxHashMap<PathBuf, Vec<PathBuf>>,
    /// The files that are named after a module, or are in a folder named after it, by that name.
    named_after: FxHashMap<String, Vec<PathBuf>>,
    others: Vec<PathBuf>,
}

/// The files of one environment, in the order in which they are passed.
pub(crate) struct Match {
    pub files: Vec<PathBuf>,
    /// Whether the match is based only on the names of the variables that the files set.
    pub is_guess: bool,
}

impl VariableFiles {
    /// Collects the variable files of both versions.
    pub fn of(inventory: &Inventory, layer: &Layer) -> VariableFiles {
        let edited = layer.paths().filter(|path| FileKind::of(path) == FileKind::Variables);
        let mut all: Vec<&Path> = inventory.variable_files.iter().map(PathBuf::as_path).chain(edited).collect();
        all.sort();
        all.dedup();
        let module_names: FxHashSet<&str> = inventory.modules.iter().filter_map(|it| name_of(it)).collect();
        let mut files = VariableFiles::default();
        for path in all.into_iter().filter(|path| !is_sample(path)) {
            let Some((folder, name)) = path.parent().zip(name_of(path)) else { continue };
            let module = folder.ancestors().find(|folder| inventory.modules.contains(*folder));
            if module == Some(folder) && is_automatic(name) {
                continue;
            }
            let own_folder = name_of(folder).filter(|_| module != Some(folder));
            let names: Vec<&str> =
                name.split('.').next().into_iter().chain(own_folder).filter(|it| module_names.contains(it)).collect();
            match module {
                Some(module) => files.inside.entry(module.into()).or_default().push(path.into()),
                None if names.is_empty() || has_word(path, &SHARED_WORDS) => files.others.push(path.into()),
                None => {}
            }
            for name in names.into_iter().filter(|_| module != Some(folder)) {
                files.named_after.entry(name.into()).or_default().push(path.into());
            }
        }
        files
    }

    pub fn environments_of(&self, checker: &Checker, folder: &Path, layer: &Layer) -> Vec<Match> {
        // Most roots have no variable file to match, and need not be parsed.
        let (reader, module) = (checker.store().reader(), LazyCell::new(|| checker.module(folder)));
        // How many of a file's variables the root has, and how many it sets. A broken one may be a template or encrypted.
        let declared_share = |path: &Path| {
            let source = reader.resolve(path).map(|_| reader.source(path))?;
            let names = || source.tree.body.attributes.iter().map(|it| &it.name.text);
            let declared = names().filter(|name| module.variables.contains_key(*name)).count();
            (source.tree.errors.is_empty() || layer.has(path)).then(|| (declared, names().count()))
        };
        let named = name_of(folder).and_then(|name| self.named_after.get(name));
        let own = self.inside.get(folder).into_iter().chain(named).flatten();
        let fits = |(declared, all): (usize, usize)| declared > 0 || all == 0;
        let mut matched: Vec<(&PathBuf, bool)> =
            own.filter(|path| declared_share(path).is_some_and(fits)).map(|path| (path, false)).collect();
        let mostly_fits = |path: &&PathBuf| declared_share(path).is_some_and(|(declared, all)| declared * 2 > all);
        matched.extend(self.others.iter().filter(mostly_fits).map(|path| (path, true)));
        matched.sort();
        matched.dedup_by_key(|(path, _)| *path);
        if matched.is_empty() || module.variables.is_empty() { Vec::new() } else { layered(&matched) }
    }
}

/// Layers each shared file under the files in and below its folder. A shared file with no such files is its own
/// environment.
fn layered(matched: &[(&PathBuf, bool)]) -> Vec<Match> {
    let (mut shared, specific): (Vec<_>, Vec<_>) = matched.iter().partition(|(path, _)| has_word(path, &SHARED_WORDS));
    shared.sort_by_key(|(path, _): &(&PathBuf, bool)| path.iter().count());
    let lies_beneath =
        |lower: &Path, upper: &Path| lower != upper && lower.parent().is_some_and(|folder| upper.starts_with(folder));
    let alone = shared.iter().filter(|(path, _)| !specific.iter().any(|(upper, _)| lies_beneath(path, upper)));
    let environment = |(path, is_guess): &(&PathBuf, bool)| {
        let beneath = shared.iter().map(|(lower, _)| *lower).filter(|lower| lies_beneath(lower, path));
        Match { files: beneath.chain([*path]).cloned().collect(), is_guess: *is_guess }
    };
    specific.iter().chain(alone).map(environment).collect()
}

pub(crate) fn is_sample(path: &Path) -> bool {
    has_word(path, &SAMPLE_WORDS)
}

fn has_word(path: &Path, words: &[&str]) -> bool {
    name_of(path).is_some_and(|name| name.to_lowercase().split(['.', '-', '_']).any(|word| words.contains(&word)))
}

fn name_of(path: &Path) -> Option<&str> {
    path.file_name()?.to_str()
}
