//! Matches variable files to a root by their places and by the variables that they set, and layers them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use foreplan_analysis::{Assignment, Module, Reader, has_template_markers};
use foreplan_syntax::Name;
use rustc_hash::FxHashSet;

use super::file_search::{FilesBelow, is_module};
use super::{Environment, Origin, words};

/// A variable file that fits a root.
struct Candidate {
    path: PathBuf,
    /// The parts of its path that name an environment, such as `prod` and `eu`. It is empty if all share the file.
    parts: Vec<String>,
    /// Its name says that it is passed together with another file.
    is_shared: bool,
    /// It is in the root's folder, or is named after the root.
    is_own: bool,
    /// How many folders above the root it was found.
    distance: usize,
    /// The root's variables that it sets.
    variables: BTreeSet<Name>,
    /// The root has most of the variables that it sets, and its path has a word such as `prod` or `envs`.
    is_likely: bool,
}

/// One environment for each distinct name among the files. `is_required` says whether the root lacks a variable.
pub(super) fn environments(
    reader: &Reader,
    module: &Module,
    found: &[FilesBelow],
    is_required: impl Fn(&Name) -> bool,
) -> Vec<Environment> {
    let mut seen = FxHashSet::default();
    let mut files: Vec<Candidate> = Vec::new();
    for (distance, below) in found.iter().enumerate() {
        let unseen = below.files.iter().filter(|file| seen.insert(file.as_os_str()));
        let mut fitting: Vec<Candidate> =
            unseen.filter_map(|it| candidate(reader, module, below, it, distance)).collect();
        drop_common_folder(&mut fitting);
        files.append(&mut fitting);
    }
    merge_topics(&mut files);
    files.sort_by_key(|it| (std::cmp::Reverse(it.distance), it.parts.len(), !it.is_shared, it.is_own, it.path.clone()));

    // Where a root has files of its own, they say which environments it has.
    let has_own = files.iter().any(|it| it.is_own && !it.parts.is_empty());
    let names: BTreeSet<&[String]> = files.iter().filter(|it| it.is_own || !has_own).map(|it| &*it.parts).collect();
    let is_layer = |name: &[String]| names.iter().any(|other| other.len() > name.len() && other.starts_with(name));
    let environment = |name: &&[String]| {
        let layers: Vec<&Candidate> = files.iter().filter(|file| name.starts_with(&file.parts)).collect();
        let is_sure = layers.iter().any(|it| it.is_own || it.is_likely && it.variables.iter().any(&is_required));
        let only_file = layers.last().map_or("", |last| stem_of(&last.path));
        Environment {
            name: Some(if name.is_empty() { only_file.into() } else { name.join("/") }),
            origin: if is_sure { Origin::VariableFile } else { Origin::PossibleVariableFile },
            assignments: layers.iter().map(|layer| Assignment::File(layer.path.clone())).collect(),
            ..Environment::default()
        }
    };
    names.iter().filter(|name| !is_layer(name)).map(environment).collect()
}

fn candidate(reader: &Reader, module: &Module, below: &FilesBelow, path: &Path, distance: usize) -> Option<Candidate> {
    let source = reader.source(path);
    let set = &source.tree.body.attributes;
    let declared = set.iter().map(|it| &it.name.text).filter(|name| module.variables.contains_key(*name));
    let variables: BTreeSet<Name> = declared.cloned().collect();
    // In a large repository most files belong to other roots, and this is the quickest way to see that.
    if variables.is_empty() && !set.is_empty() || !source.tree.errors.is_empty() && has_template_markers(&source.text) {
        return None;
    }
    let root_name = module.folder.file_name()?.to_str()?;
    let inside = path.strip_prefix(&below.folder).ok()?.parent()?;
    let (stem, is_inside) = (stem_of(path), below.folder == *module.folder);
    let mut parts: Vec<String> = inside.iter().map(|name| name.to_string_lossy().into_owned()).collect();
    let is_backend =
        parts.iter().map(String::as_str).chain([stem]).any(|it| it != root_name && words::is_for_backend(it));
    parts.push(stem.into());
    let is_conventional = parts.iter().any(|part| words::is_generic(part) || words::is_environment(part));
    let mut is_own = is_inside;
    if !is_inside {
        for part in &mut parts {
            let rest = without_name(part, root_name).map(String::from);
            is_own |= rest.is_some();
            *part = rest.unwrap_or(std::mem::take(part));
        }
        let siblings = module.folder.parent()?;
        let names_other_root = |part: &String| !part.is_empty() && is_module(reader, &siblings.join(part));
        if !is_own && parts.iter().any(names_other_root) {
            return None;
        }
    }
    let is_shared = words::is_shared(stem);
    let last = parts.pop().map(|stem| words::distinctive_part(&stem)).filter(|_| !is_shared);
    parts.extend(last);
    parts.retain(|part| !part.is_empty() && !words::is_generic(part) && !words::is_shared(part));

    let mostly_fits = variables.len() * 2 > set.len();
    let fits = match is_own || is_shared && !below.is_module {
        _ if is_backend && set.iter().any(|it| words::is_backend_setting(&it.name.text)) => false,
        // An empty or an encrypted file still names an environment.
        true => !variables.is_empty() || set.is_empty() && is_own && source.tree.body.blocks.is_empty(),
        false => mostly_fits,
    };
    fits.then(|| Candidate {
        path: path.into(),
        parts,
        is_shared,
        is_own,
        distance,
        variables,
        is_likely: mostly_fits && is_conventional,
    })
}

/// The name of a variable file without its extensions.
fn stem_of(path: &Path) -> &str {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    name.trim_end_matches(".json").trim_end_matches(".tfvars").trim_end_matches(".auto")
}

/// What is left of `billing`, `billing-prod` or `prod.billing` without the name of the root.
fn without_name<'a>(part: &'a str, name: &str) -> Option<&'a str> {
    const SEPARATORS: [char; 3] = ['.', '-', '_'];
    let after = part.strip_prefix(name).and_then(|rest| rest.strip_prefix(SEPARATORS));
    let before = part.strip_suffix(name).and_then(|rest| rest.strip_suffix(SEPARATORS));
    // `billing-api` is more likely another root than an environment of `billing`.
    if part == name { Some("") } else { after.or(before).filter(|rest| words::is_environment(rest)) }
}

/// Removes the name of a folder that all the files are in, such as `projects`, unless it names an environment.
fn drop_common_folder(files: &mut [Candidate]) {
    let named = || files.iter().filter(|file| !file.parts.is_empty());
    let Some(first) = named().next().map(|file| file.parts[0].clone()) else { return };
    if !words::is_environment(&first) && named().all(|it| it.parts[0] == first) && named().any(|it| it.parts.len() > 1)
    {
        files.iter_mut().filter(|file| !file.parts.is_empty()).for_each(|file| _ = file.parts.remove(0));
    }
}

/// Files of one folder that set different variables, such as `network.tfvars` and `compute.tfvars`, are used together.
fn merge_topics(files: &mut [Candidate]) {
    let is_topic = |file: &Candidate| {
        file.parts.last().is_some_and(|last| last == stem_of(&file.path) && !words::is_environment(last))
    };
    let folders: BTreeSet<PathBuf> = files.iter().filter_map(|file| Some(file.path.parent()?.into())).collect();
    for folder in &folders {
        let mut topics: Vec<&mut Candidate> =
            files.iter_mut().filter(|file| file.path.parent() == Some(folder) && is_topic(file)).collect();
        let mut seen = FxHashSet::default();
        let are_disjoint = topics.iter().flat_map(|file| &file.variables).all(|name| seen.insert(name.clone()));
        if are_disjoint && topics.len() > 1 && topics.iter().all(|file| !file.variables.is_empty()) {
            topics.iter_mut().for_each(|file| _ = file.parts.pop());
        }
    }
}
