//! What git does to a file between a commit and the working tree: line endings, and filters, which are never run.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use foreplan_analysis::Version;
use sha2::{Digest, Sha256};

use super::layer::Listed;
use super::{Repository, fields};

/// The git settings that control these conversions.
#[derive(Default)]
pub(super) struct Conversions {
    /// `core.autocrlf` is `true` or `input`.
    normalizes: bool,
    /// Whether `core.autocrlf` selects CRLF. None if it is off.
    auto_crlf: Option<bool>,
    /// Whether `core.eol` selects CRLF. None if it is `native`.
    eol_crlf: Option<bool>,
    /// The filters that change a file when it is checked out.
    smudge_filters: HashSet<String>,
}

pub(super) struct Attributes {
    /// The attribute values by path and name. Unspecified attributes are left out.
    values: HashMap<(String, String), String>,
    /// By path, what the index has recorded. It is read only if a filter applies.
    index: OnceCell<HashMap<String, String>>,
}

impl Attributes {
    fn of(&self, path: &str, name: &str) -> Option<&str> {
        self.values.get(&(path.into(), name.into())).map(String::as_str)
    }
}

impl Conversions {
    pub fn configure(&mut self, key: &str, value: &str) {
        let value = value.to_lowercase();
        let filter = key.strip_prefix("filter.").and_then(|rest| rest.rsplit_once('.'));
        match key {
            "core.autocrlf" => {
                let is_on = ["true", "yes", "on", "1"].contains(&value.as_str());
                self.normalizes = is_on || value == "input";
                self.auto_crlf = self.normalizes.then_some(is_on);
            }
            "core.eol" => self.eol_crlf = (value != "native").then_some(value == "crlf"),
            _ if let Some((name, "smudge" | "process")) = filter => _ = self.smudge_filters.insert(name.into()),
            _ => {}
        }
    }
}

impl Repository {
    pub(super) fn attributes<'a>(&self, paths: impl Iterator<Item = &'a str>) -> anyhow::Result<Attributes> {
        let paths: String = paths.map(|path| format!("{path}\0")).collect();
        let output = match paths.is_empty() {
            true => Vec::new(),
            false => self.run(&["check-attr", "-z", "--stdin", "text", "crlf", "eol", "filter"], paths.as_bytes())?,
        };
        let words: Vec<_> = output.split(|byte| *byte == 0).map(String::from_utf8_lossy).collect();
        let specified = words.chunks_exact(3).filter(|entry| entry[2] != "unspecified");
        let values = specified.map(|entry| ((entry[0].to_string(), entry[1].to_string()), entry[2].to_string()));
        Ok(Attributes { values: values.collect(), index: OnceCell::new() })
    }

    /// Returns a committed file as git would check it out. None if the working tree already matches.
    pub(super) fn checked_out(
        &self,
        file: &Listed,
        content: Arc<[u8]>,
        attributes: &Attributes,
    ) -> anyhow::Result<Option<Version>> {
        if let Some(filter) = attributes.of(&file.path, "filter") {
            let current = crate::disk::read(&self.top.join(&file.path)).ok();
            let is_same = |current: &Vec<u8>| **current == *content || is_lfs_pointer_to(&content, current);
            if current.as_ref().is_some_and(is_same) || self.is_as_committed(file, attributes)? {
                return Ok(None);
            }
            if self.conversions.smudge_filters.contains(filter) {
                return Ok(Some(Version::UnavailableFile(format!(
                    "{} may have changed, and reading it from the base revision needs the git filter \
                     `{filter}`, which Foreplan does not run. If you did not edit the file, run `git status` to \
                     refresh git's index, and try again. If you did, check out the base revision in another \
                     folder and pass `--base FOLDER`.",
                    file.path
                ))));
            }
        }
        // Unless an attribute forces conversion, git does not convert a file that was committed with CRLF.
        let has_cr = content.contains(&b'\r');
        if !self.converts_line_endings(&file.path, attributes, has_cr || content.contains(&0)) {
            return Ok(Some(Version::File(content)));
        }
        let (settings, eol) = (&self.conversions, attributes.of(&file.path, "eol"));
        let is_crlf =
            eol.map(|eol| eol == "crlf").or(settings.auto_crlf).or(settings.eol_crlf).unwrap_or(cfg!(windows));
        let with_crlf = || content.split(|byte| *byte == b'\n').collect::<Vec<&[u8]>>().join(&b"\r\n"[..]).into();
        Ok(Some(Version::Text(if is_crlf && !has_cr { with_crlf() } else { content })))
    }

    /// Reads the saved version of a file that git reports as unchanged, or ignores.
    pub fn as_saved(&self, file: &Path) -> anyhow::Result<Version> {
        let Ok(content) = crate::disk::read(file) else { return Ok(Version::Absent) };
        let path = foreplan_analysis::relative_path(&self.top, file);
        let attributes = self.attributes([path.as_str()].into_iter())?;
        Ok(match self.converts_line_endings(&path, &attributes, content.contains(&0)) {
            true => Version::Text(content.into()),
            false => Version::File(content.into()),
        })
    }

    fn converts_line_endings(&self, path: &str, attributes: &Attributes, looks_binary: bool) -> bool {
        match attributes.of(path, "text").or(attributes.of(path, "crlf")) {
            Some("unset") => false,
            Some("set" | "input") => true,
            None if attributes.of(path, "eol").is_some() => true,
            text => (text.is_some() || self.conversions.normalizes) && !looks_binary,
        }
    }

    /// Whether the index has the committed version of a file, and the file has not been written since.
    ///
    /// Git itself runs the filter to be sure of that, for a file that is as new as the index.
    fn is_as_committed(&self, file: &Listed, attributes: &Attributes) -> anyhow::Result<bool> {
        if attributes.index.get().is_none() {
            // Each entry is "MODE ID STAGE\tPATH\0", and then indented lines with its times and its size.
            let parts: Vec<String> = fields(&self.run(&["ls-files", "-z", "--stage", "--debug"], b"")?).collect();
            let entry = |pair: &[String]| {
                let start = pair[0].split_inclusive('\n').take_while(|line| line.starts_with(' ')).map(str::len).sum();
                let (details, path) = pair[0].get(start..)?.split_once('\t')?;
                Some((path.into(), format!("{details}\n{}", pair[1].rsplit_once('\n')?.0)))
            };
            attributes.index.get_or_init(|| parts.windows(2).filter_map(entry).collect());
        }
        let recorded = attributes.index.get().and_then(|index| index.get(&file.path));
        let Some((recorded, metadata)) = recorded.zip(self.top.join(&file.path).metadata().ok()) else {
            return Ok(false);
        };
        let modified = metadata.modified()?.duration_since(UNIX_EPOCH).unwrap_or_default();
        let seconds = format!("mtime: {}:", modified.as_secs());
        let nanoseconds = recorded.split_once(&seconds).and_then(|(_, rest)| rest.lines().next()?.parse::<u32>().ok());
        // Windows counts in steps of 100 ns, and the git in WSL records single nanoseconds.
        let is_same_time = nanoseconds.is_some_and(|it| it / 100 == modified.subsec_nanos() / 100);
        let expected = [format!(" {} ", file.id), format!("size: {}\t", metadata.len())];
        Ok(is_same_time && expected.iter().all(|part| recorded.contains(part)))
    }
}

fn is_lfs_pointer_to(pointer: &[u8], content: &[u8]) -> bool {
    let mut lines = str::from_utf8(pointer).unwrap_or_default().lines().take(3);
    lines
        .find_map(|line| line.strip_prefix("oid sha256:"))
        .is_some_and(|id| id == format!("{:x}", Sha256::digest(content)))
}
