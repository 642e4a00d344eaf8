//! Lists what differs between a commit and the working tree, also in submodules.

use foreplan_analysis::Version;
use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::{Repository, fields, line};
use crate::base::Base;
use crate::discover::is_installed;

const LINK: &str = "120000";
const SUBMODULE: &str = "160000";
const MISSING: &str = "000000";

/// A path that may differ, as the commit has it.
pub(super) struct Listed {
    pub path: String,
    pub mode: String,
    pub id: String,
}

impl Repository {
    /// Returns the commit's version of each file that may differ. Ignored files are assumed to be unchanged.
    pub fn base(&self, commit: &str) -> anyhow::Result<Base> {
        let mut base = Base::default();
        self.add_to(&mut base, Some(commit))?;
        Ok(base)
    }

    /// Adds this repository's files to a base. Without a commit, every file is new.
    fn add_to(&self, base: &mut Base, commit: Option<&str>) -> anyhow::Result<()> {
        let mut submodules: BTreeMap<String, Option<String>> = BTreeMap::new();
        // Each is "MODE ID STAGE\tPATH".
        for entry in fields(&self.run(&["ls-files", "-z", "--stage"], b"")?) {
            let Some((details, path)) = entry.split_once('\t') else { continue };
            match details.strip_prefix(SUBMODULE) {
                Some(rest) => _ = submodules.insert(path.into(), commit.and(rest.split(' ').nth(1).map(String::from))),
                None if commit.is_none() => base.add(self.top.join(path), Version::Absent),
                None => base.add_unchanged(&self.top.join(path)),
            }
        }
        for path in fields(&self.run(&["ls-files", "-z", "--others", "--exclude-standard"], b"")?) {
            match path.strip_suffix('/') {
                _ if is_installed(Path::new(&path)) => {}
                // A nested repository, which no commit of this one contains.
                Some(folder) => self.add_nested(base, folder)?,
                None => base.add(self.top.join(path), Version::Absent),
            }
        }
        let Some(commit) = commit else { return self.add_submodules(base, submodules) };
        let mut files = Vec::new();
        for listed in self.listed(commit)? {
            match listed.mode.as_str() {
                SUBMODULE => _ = submodules.insert(listed.path, Some(listed.id)),
                MISSING if let Some(id) = submodules.get_mut(&listed.path) => *id = None,
                MISSING => base.add(self.top.join(listed.path), Version::Absent),
                _ => files.push(listed),
            }
        }
        self.add_submodules(base, submodules)?;
        let (contents, attributes) =
            (self.objects(&files)?, self.attributes(files.iter().map(|file| file.path.as_str()))?);
        for (listed, content) in files.iter().zip(contents) {
            let version = match content {
                Some(target) if listed.mode == LINK => {
                    Some(Version::Link(String::from_utf8_lossy(&target).as_ref().into()))
                }
                Some(content) => self.checked_out(listed, content, &attributes)?,
                // It could not be checked out either, so it was not deleted.
                None if !self.top.join(&listed.path).exists() && self.is_staged(&listed.path, &listed.id)? => None,
                // A partial clone leaves out large files, which few roots read.
                None => Some(Version::UnavailableFile(format!(
                    "This clone does not contain {0} as of the base revision. Download it with `git show {1:.12}:{0}`.",
                    listed.path, commit
                ))),
            };
            version.into_iter().for_each(|version| base.add(self.top.join(&listed.path), version));
        }
        Ok(())
    }

    fn listed(&self, commit: &str) -> anyhow::Result<Vec<Listed>> {
        let output = self.run(&["diff-index", "-z", "--no-renames", "--ignore-submodules=dirty", commit, "--"], b"")?;
        // Each is ":MODE MODE ID ID STATUS", and then the path.
        let entry = |entry: &[String]| {
            let words: Vec<&str> = entry[0].trim_start_matches(':').split(' ').collect();
            Some(Listed { path: entry[1].clone(), mode: (*words.first()?).into(), id: (*words.get(2)?).into() })
        };
        Ok(fields(&output).collect::<Vec<String>>().chunks_exact(2).filter_map(entry).collect())
    }

    fn add_nested(&self, base: &mut Base, folder: &str) -> anyhow::Result<()> {
        let nested = Repository::around(&self.top.join(folder))?;
        nested.add_to(base, nested.commit("HEAD").ok().as_deref())
    }

    /// Adds submodules, each with its commit in the base unless it is new.
    fn add_submodules(&self, base: &mut Base, submodules: BTreeMap<String, Option<String>>) -> anyhow::Result<()> {
        for (path, commit) in submodules {
            let folder = self.top.join(&path);
            let submodule = folder.join(".git").exists().then(|| Repository::around(&folder)).transpose()?;
            let message = match (submodule, commit) {
                (Some(submodule), Some(commit)) if submodule.commit(&commit).is_err() => format!(
                    "The submodule {path} changed, and its clone does not contain the base commit. Download it with \
                     `git -C {path} fetch origin {commit}`."
                ),
                (Some(submodule), commit) => {
                    submodule.add_to(base, commit.as_deref())?;
                    continue;
                }
                (None, Some(commit)) if !self.is_staged(&path, &commit)? => format!(
                    "The submodule {path} changed, and it is not checked out. Run `git submodule update --init`. If it \
                     was removed, check out the base revision in another folder and pass `--base FOLDER`."
                ),
                (None, _) => continue,
            };
            base.add(folder, Version::UnavailableFolder(message));
        }
        Ok(())
    }

    /// Whether the index has an object at a path.
    fn is_staged(&self, path: &str, id: &str) -> anyhow::Result<bool> {
        let entry = self.run(&["--literal-pathspecs", "ls-files", "--stage", "--", path], b"")?;
        Ok(line(&entry).split(' ').nth(1) == Some(id))
    }

    /// Reads the content of files from git. None for each that the clone does not contain.
    fn objects(&self, files: &[Listed]) -> anyhow::Result<Vec<Option<Arc<[u8]>>>> {
        let ids: String = files.iter().map(|file| format!("{}\n", file.id)).collect();
        let output = if ids.is_empty() { Vec::new() } else { self.run(&["cat-file", "--batch"], ids.as_bytes())? };
        let (mut rest, mut objects) = (&output[..], Vec::new());
        while let Some(end) = rest.iter().position(|byte| *byte == b'\n') {
            let size = line(&rest[..end]).rsplit(' ').next().and_then(|size| size.parse::<usize>().ok());
            objects.push(size.and_then(|size| rest.get(end + 1..end + 1 + size)).map(Arc::from));
            rest = rest.get(end + 1 + size.map_or(0, |size| size + 1)..).unwrap_or_default();
        }
        objects.resize(files.len(), None);
        Ok(objects)
    }
}
