//! Which folders some edited files can reach, told from the text alone, so that the others need not be parsed.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use foreplan_analysis::{FileKind, marks_unit};
use foreplan_rules::{SETTINGS_FILE, spread};

/// What a folder's text may do.
#[derive(Default)]
struct Outline {
    /// Each folder that a string in it is a relative path to.
    names: Vec<PathBuf>,
    reads_files: bool,
    /// Only evaluation tells what it uses.
    is_open: bool,
    /// The files that its own are links to.
    targets: Vec<PathBuf>,
}

/// Each is read when it is first needed, and not again.
pub struct Outlines {
    modules: BTreeSet<PathBuf>,
    outlines: OnceCell<Vec<Outline>>,
}

impl Outlines {
    pub fn of(modules: BTreeSet<PathBuf>) -> Outlines {
        Outlines { modules, outlines: OnceCell::new() }
    }

    /// The modules that hold all that is reached with all their callers, and the folders that the edits are in or are
    /// read from. Without the second, any root may be reached.
    pub fn reached_by(&self, edited: &[PathBuf]) -> (Vec<PathBuf>, Option<Vec<PathBuf>>) {
        let modules = &self.modules;
        let all: Vec<PathBuf> = modules.iter().cloned().collect();
        let is_configuration = |file: &&PathBuf| FileKind::of(file) == Some(FileKind::Configuration);
        let is_beside =
            |file: &&PathBuf| FileKind::of(file).is_some() && file.parent().is_some_and(|it| modules.contains(it));
        let is_setting = |file: &PathBuf| file.ends_with(SETTINGS_FILE) || FileKind::of(file).is_some();
        if edited.iter().filter(|file| !is_configuration(file) && !is_beside(file)).any(is_setting) {
            return (all, None);
        }
        let has_data = edited.iter().any(|file| FileKind::of(file).is_none());
        let outlines = if edited.is_empty() {
            &[][..]
        } else {
            self.outlines.get_or_init(|| spread(&all, |folder| outline(folder)))
        };
        let mut callers: BTreeMap<&Path, Vec<&Path>> = BTreeMap::new();
        let mut used: Vec<PathBuf> = edited.iter().filter_map(|file| file.parent()).map(Path::to_owned).collect();
        for (folder, outline) in all.iter().zip(outlines) {
            outline.names.iter().for_each(|name| callers.entry(name).or_default().push(folder));
            let is_linked = outline.targets.iter().any(|target| edited.contains(target));
            used.extend((is_linked || has_data && (outline.reads_files || outline.is_open)).then(|| folder.clone()));
        }
        // A module outside the searched folders may call an edited one.
        let is_inside = |file: &PathBuf| file.parent().is_some_and(|it| modules.contains(it) || !it.exists());
        let are_all_open = !edited.iter().filter(is_configuration).all(is_inside);
        let open =
            all.iter().zip(outlines).filter(|(_, it)| it.is_open || are_all_open).map(|(folder, _)| folder.as_path());
        let (mut pending, mut reached): (Vec<&Path>, BTreeSet<&Path>) =
            (used.iter().map(PathBuf::as_path).chain(open).collect(), BTreeSet::new());
        while let Some(folder) = pending.pop() {
            pending.extend(callers.get(folder).filter(|_| !reached.contains(folder)).into_iter().flatten());
            reached.insert(folder);
        }
        let reached = all.iter().filter(|folder| reached.contains(folder.as_path())).cloned().collect();
        (reached, Some(used))
    }
}

fn outline(folder: &Path) -> Outline {
    let mut outline = Outline::default();
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        let path = entry.path();
        outline.is_open |= marks_unit(&path);
        if FileKind::of(&path).is_none() {
            continue;
        }
        outline
            .targets
            .extend(entry.file_type().is_ok_and(|kind| kind.is_symlink()).then(|| crate::disk::real_path(&path)));
        let bytes = crate::disk::read(&path).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        outline.reads_files |= text.contains("file") || text.contains("path.");
        for (at, _) in text.match_indices("\".") {
            let string = text[at + 1..].split(['"', '\n']).next().unwrap_or_default();
            let is_source = text[..at].trim_end_matches([' ', '=', ':', '"']).ends_with("source");
            outline.is_open |= is_source && string.contains("${");
            outline.names.push(path_clean::clean(folder.join(string.replace('\\', "/"))));
        }
    }
    outline
}
