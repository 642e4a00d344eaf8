//! Reads a revision with the user's own git, without touching the working tree or the index.

use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use anyhow::{Context as _, bail, ensure};
use foreplan_analysis::FileKind;
use foreplan_diff::Layer;

pub struct Repository {
    top: PathBuf,
    /// The settings that keep git from running what the repository's own configuration names.
    overrides: Vec<String>,
    /// The working tree has CRLF where a commit has LF.
    converts_line_ends: bool,
}

impl Repository {
    pub fn top_of(folder: &Path) -> Option<&Path> {
        folder.ancestors().find(|folder| folder.join(".git").exists())
    }

    pub fn around(folder: &Path) -> anyhow::Result<Repository> {
        let top = Repository::top_of(folder);
        let top = top.with_context(|| format!("{} is in no git repository (see `--base`)", folder.display()))?;
        let mut repository =
            Repository { top: top.into(), overrides: vec!["core.fsmonitor".into()], converts_line_ends: false };
        let settings = repository.run(&["config", "--null", "--list"], b"")?;
        for (key, value) in fields(&settings)
            .map(|it| it.split_once('\n').map_or((it.clone(), String::new()), |(k, v)| (k.into(), v.into())))
        {
            match key.as_str() {
                "core.autocrlf" => repository.converts_line_ends = value == "true",
                _ if key.starts_with("filter.") => repository.overrides.push(key),
                _ => {}
            }
        }
        Ok(repository)
    }

    /// The id of a commit. `main...` is the one that HEAD and `main` last had in common.
    pub fn commit(&self, revision: &str) -> anyhow::Result<String> {
        let (name, is_fork) = revision.strip_suffix("...").map_or((revision, false), |name| (name, true));
        ensure!(!name.contains(".."), "`{revision}` is a range, and the working tree is compared with one revision");
        let id =
            self.run(&["rev-parse", "--quiet", "--verify", "--end-of-options", &format!("{name}^{{commit}}")], b"");
        let id = line(&id.ok().with_context(|| format!("git knows no commit `{name}`"))?);
        if !is_fork {
            return Ok(id);
        }
        let fork = self.run(&["merge-base", &id, "HEAD"], b"").ok();
        Ok(line(
            &fork.with_context(|| format!("`{name}` and HEAD have no commit in common here: is the clone shallow?"))?,
        ))
    }

    /// The commit's version of each file that may differ. What git ignores is taken to be the same in both.
    pub fn layer(&self, commit: &str) -> anyhow::Result<Layer> {
        let listed = self.run(&["diff-index", "-z", "--no-renames", "--ignore-submodules", commit, "--"], b"")?;
        let listed: Vec<String> = fields(&listed).collect();
        // Each is ":MODE MODE ID ID STATUS", and then the path. Only regular files start with 100.
        let is_file = |entry: &&[String]| entry[0].starts_with(":100") || entry[0].starts_with(":000000 100");
        let changed: Vec<&[String]> = listed.chunks_exact(2).filter(is_file).collect();
        let ids = changed.iter().map(|entry| entry[0].split(' ').nth(2).unwrap_or_default().to_owned());

        let mut layer = Layer::default();
        for path in fields(&self.run(&["ls-files", "-z", "--others", "--exclude-standard"], b"")?) {
            let is_installed = crate::discover::is_installed(Path::new(&path));
            Some(self.top.join(path)).filter(|_| !is_installed).into_iter().for_each(|path| layer.set(path, None));
        }
        for (entry, content) in changed.iter().zip(self.objects(ids)?) {
            let path = self.top.join(&entry[1]);
            if content.is_some() || entry[0].starts_with(":000000") {
                layer.set(path, content);
            } else {
                // A partial clone leaves out large files, which few roots read.
                ensure!(FileKind::of(&path).is_none(), "this clone lacks {} of {commit}", entry[1]);
                layer.set_lacking(path);
            }
        }
        Ok(layer)
    }

    /// A file as a commit has it. None if it has none.
    pub fn file(&self, commit: &str, path: &Path) -> anyhow::Result<Option<Arc<[u8]>>> {
        let name = format!("{commit}:{}", foreplan_analysis::relative_path(&self.top, path));
        Ok(self.objects([name].into_iter())?.pop().flatten())
    }

    fn objects(&self, names: impl Iterator<Item = String>) -> anyhow::Result<Vec<Option<Arc<[u8]>>>> {
        let names: String = names.map(|name| name.replace('\n', "") + "\n").collect();
        let output = if names.is_empty() { Vec::new() } else { self.run(&["cat-file", "--batch"], names.as_bytes())? };
        let (mut rest, mut objects) = (&output[..], Vec::new());
        while let Some(end) = rest.iter().position(|byte| *byte == b'\n') {
            let size = line(&rest[..end]).rsplit(' ').next().and_then(|size| size.parse::<usize>().ok());
            let content = size.and_then(|size| rest.get(end + 1..end + 1 + size));
            rest = rest.get(end + 1 + size.map_or(0, |size| size + 1)..).unwrap_or_default();
            objects.push(content.map(|content| self.checked_out(content)));
        }
        Ok(objects)
    }

    fn checked_out(&self, content: &[u8]) -> Arc<[u8]> {
        match str::from_utf8(content) {
            Ok(text) if self.converts_line_ends && !text.contains(['\r', '\0']) => {
                text.replace('\n', "\r\n").as_bytes().into()
            }
            _ => content.into(),
        }
    }

    fn run(&self, arguments: &[&str], input: &[u8]) -> anyhow::Result<Vec<u8>> {
        let mut command = Command::new("git");
        command.args(arguments).current_dir(&self.top).stdin(Stdio::null());
        command.envs([("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", ""), ("GIT_OPTIONAL_LOCKS", "0")]);
        // The caller's own come first, since a CI job may need its `safe.directory`.
        let given: usize = std::env::var("GIT_CONFIG_COUNT").ok().and_then(|count| count.parse().ok()).unwrap_or(0);
        for (index, key) in (given..).zip(&self.overrides) {
            command.env(format!("GIT_CONFIG_KEY_{index}"), key).env(format!("GIT_CONFIG_VALUE_{index}"), "");
        }
        command.env("GIT_CONFIG_COUNT", (given + self.overrides.len()).to_string());
        if !input.is_empty() {
            // Not a pipe, which would fill while git's output does.
            let mut file = tempfile::tempfile()?;
            file.write_all(input).and_then(|()| file.rewind())?;
            command.stdin(file);
        }
        let output = command.output().context("cannot run git")?;
        if !output.status.success() {
            bail!("git {}: {}", arguments[0], line(&output.stderr).trim_start_matches("fatal: "));
        }
        Ok(output.stdout)
    }
}

fn line(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).lines().next().unwrap_or_default().to_owned()
}

fn fields(bytes: &[u8]) -> impl Iterator<Item = String> {
    bytes.split(|byte| *byte == 0).filter(|field| !field.is_empty()).map(|field| String::from_utf8_lossy(field).into())
}
