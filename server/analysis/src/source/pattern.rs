//! The files that a path may name when it cannot be determined from the configuration.

use std::path::{Path, PathBuf};

use foreplan_value::{Fingerprints, Marks, Value};

use super::{FileKind, with_slashes};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum FilePattern {
    /// This file, or the files under this folder.
    Exact(PathBuf),
    /// The paths that differ from this one in a single name. Its value depends on a default that a run may override.
    Similar(PathBuf),
    /// Any data file, for a path in this folder of which nothing is known.
    Anywhere(PathBuf),
    Wildcard {
        /// At least two constant parts of an absolute path with `/`. Any text may stand between them.
        parts: Vec<String>,
        /// The folder that the path is written in.
        from: PathBuf,
    },
}

impl FilePattern {
    /// What the value of a path may name, with `glob` appended for `fileset`.
    ///
    /// A relative path starts from the first of `folders`. A wholly opaque one may name any file under them.
    pub fn of(prints: &Fingerprints, path: &Value, glob: Option<&Value>, folders: &[&Path]) -> Vec<FilePattern> {
        let mut parts = prints.constant_parts(path);
        if let Some(glob) = glob {
            let in_glob = prints.constant_parts(glob).join("*");
            let ending = in_glob.rsplit(['*', '?', ']', '}']).next().unwrap_or_default();
            parts.last_mut().into_iter().for_each(|last| last.push('/'));
            parts.push(ending.into());
        }
        let folder = folders.first().copied().unwrap_or(Path::new(""));
        match &parts[..] {
            [whole] => {
                let file = path_clean::clean(folder.join(whole));
                let is_assumed = path.trail.has(Marks::DEFAULT | Marks::BY_DEFAULT | Marks::ASSUMED);
                let similar = is_assumed.then(|| FilePattern::Similar(file.clone()));
                [FilePattern::Exact(file)].into_iter().chain(similar).collect()
            }
            _ if parts.iter().all(|part| part.trim_matches('/').is_empty()) => folders
                .iter()
                .map(|folder| FilePattern::under(folder))
                .chain([FilePattern::Anywhere(folder.into())])
                .collect(),
            _ => vec![FilePattern::wildcard(folder, parts)],
        }
    }

    /// The files under a folder that may be data.
    pub fn under(folder: &Path) -> FilePattern {
        FilePattern::Wildcard { parts: vec![with_slashes(folder) + "/", String::new()], from: folder.into() }
    }

    pub fn wildcard(folder: &Path, mut parts: Vec<String>) -> FilePattern {
        // A `..` after an opaque part may lead anywhere, so only what follows it counts.
        if let Some(last) = parts.iter().rposition(|part| part.contains("../")).filter(|index| *index > 0) {
            parts[last] = parts[last].rsplit("..").next().unwrap_or_default().into();
            parts.splice(..last, [String::new()]);
        }
        if let Some(first) = parts.first_mut().filter(|first| !first.is_empty()) {
            let (inside, start) = first.split_at(first.rfind('/').map_or(0, |slash| slash + 1));
            *first = format!("{}/{start}", with_slashes(&path_clean::clean(folder.join(inside))).trim_end_matches('/'));
        }
        parts.iter_mut().skip(1).for_each(|part| *part = part.replace("/./", "/").replace("//", "/"));
        FilePattern::Wildcard { parts, from: folder.into() }
    }

    /// Whether a match is too weak to make a value uncertain.
    pub fn is_guess(&self) -> bool {
        matches!(self, FilePattern::Similar(_) | FilePattern::Anywhere(_))
    }

    /// A folder that holds all the files that match.
    pub fn folder(&self) -> &Path {
        match self {
            FilePattern::Exact(path) => path,
            FilePattern::Similar(_) | FilePattern::Anywhere(_) => Path::new(""),
            FilePattern::Wildcard { parts, .. } => {
                Path::new(parts.first().and_then(|start| start.rsplit_once('/')).map_or("", |(folder, _)| folder))
            }
        }
    }

    pub fn matches(&self, file: &Path) -> bool {
        match self {
            FilePattern::Exact(path) => file == path || file.starts_with(path) && !is_configuration(file),
            FilePattern::Similar(path) => {
                file.extension() == path.extension()
                    && file.iter().count() == path.iter().count()
                    && file.iter().zip(path).filter(|(left, right)| left != right).count() == 1
                    && !is_documentation(file)
            }
            FilePattern::Anywhere(from) => !is_unlikely(file, from, &[]),
            FilePattern::Wildcard { parts, from } => {
                let ([first, middle @ .., last], text) = (&parts[..], with_slashes(file)) else { return false };
                let between = text.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
                let rest = middle.iter().fold(between, |rest, part| Some(rest?.split_once(part)?.1));
                rest.is_some() && !is_unlikely(file, from, parts)
            }
        }
    }
}

/// Whether a file is of a kind that a plan does not read, and nothing in the constant parts of a path asks for it.
fn is_unlikely(file: &Path, from: &Path, parts: &[String]) -> bool {
    let ending = parts.last().map_or("", String::as_str);
    let shared = file.iter().zip(from).take_while(|(left, right)| left == right).count();
    let mut names = file.iter().skip(shared).filter_map(|name| name.to_str());
    names.any(|name| name.starts_with('.') && !parts.iter().any(|part| part.contains(name)))
        || ending.is_empty() && is_configuration(file)
        || is_documentation(file) && !is_documentation(Path::new(&format!("any{ending}")))
}

fn is_configuration(file: &Path) -> bool {
    FileKind::of(file).is_hcl() || FileKind::of(file) == FileKind::Settings
}

fn is_documentation(file: &Path) -> bool {
    FileKind::of(file) == FileKind::Documentation
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wildcard_matches_the_data_files_that_fit_its_constant_parts() {
        for (written, file, expected) in [
            ("./config/*.json", "/r/live/config/prod.json", true),
            ("./config/*.json", "/r/live/config/prod.yaml", false),
            ("./config/*.json", "/r/other/config/prod.json", false),
            ("../*/app-*.yaml", "/r/eu/app-prod.yaml", true),
            ("../*/app-*.yaml", "/r/eu/db-prod.yaml", false),
            ("../*.yml", "/r/.github/workflows/test.yml", false),
            ("*/../shared/users.json", "/r/shared/users.json", true),
            ("./*", "/r/live/users.csv", true),
            ("./*", "/r/live/README.md", false),
            ("./*", "/r/live/main.tf", false),
            ("./*", "/r/live/.gitignore", false),
            ("./*.md", "/r/live/prod.md", true),
        ] {
            let pattern = FilePattern::wildcard(Path::new("/r/live"), written.split('*').map(String::from).collect());
            assert_eq!(pattern.matches(Path::new(file)), expected, "{written} {file}");
        }
    }
}
