//! Reads a revision with the user's own git, without touching the working tree or the index.

mod checkout;
mod layer;

use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context as _, bail, ensure};
use foreplan_analysis::decode;

pub struct Repository {
    top: PathBuf,
    /// The settings that keep git from running what the repository's own configuration names.
    overrides: Vec<String>,
    conversions: checkout::Conversions,
}

/// A revision that names no commit.
#[derive(Debug)]
pub struct UnknownRevision(String);

impl std::fmt::Display for UnknownRevision {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "git cannot find the revision `{}`", self.0)
    }
}

impl Repository {
    pub fn top_of(folder: &Path) -> Option<&Path> {
        folder.ancestors().find(|folder| folder.join(".git").exists())
    }

    pub fn around(folder: &Path) -> anyhow::Result<Repository> {
        let top = Repository::top_of(folder);
        let top = top.with_context(|| {
            format!("{} is not in a git repository; use `--base` to compare two folders", folder.display())
        })?;
        let (overrides, conversions) = (vec!["core.fsmonitor".into()], Default::default());
        let mut repository = Repository { top: top.into(), overrides, conversions };
        for setting in fields(&repository.run(&["config", "--null", "--list"], b"")?) {
            // A setting without a value is true.
            let (key, value) = setting.split_once('\n').unwrap_or((&setting, "true"));
            repository.conversions.configure(key, value);
            repository.overrides.extend(key.starts_with("filter.").then(|| key.into()));
        }
        Ok(repository)
    }

    /// The id of a commit. `main...` is the one that HEAD and `main` last had in common.
    pub fn commit(&self, revision: &str) -> anyhow::Result<String> {
        let (name, is_fork) = revision.strip_suffix("...").map_or((revision, false), |name| (name, true));
        ensure!(!name.contains(".."), "`{revision}` is a range; pass a single revision to compare with");
        let id =
            self.run(&["rev-parse", "--quiet", "--verify", "--end-of-options", &format!("{name}^{{commit}}")], b"");
        if id.is_err() {
            // The lookup also fails if git refuses the repository. This command reports that reason.
            self.run(&["rev-parse", "--git-dir"], b"")?;
        }
        let id = line(&id.ok().with_context(|| UnknownRevision(name.into()))?);
        if !is_fork {
            return Ok(id);
        }
        let fork = self.run(&["merge-base", &id, "HEAD"], b"").ok();
        Ok(line(&fork.with_context(|| {
            format!("`{name}` and HEAD have no common commit; if this is a shallow clone, fetch more history")
        })?))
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
            // Use a file instead of a pipe, which could deadlock when git's output pipe is also full.
            let mut file = tempfile::tempfile()?;
            file.write_all(input).and_then(|()| file.rewind())?;
            command.stdin(file);
        }
        let output = command.output().context("cannot run git")?;
        tracing::debug!("git {} in {}: {}", arguments.join(" "), self.top.display(), output.status);
        if !output.status.success() {
            tracing::info!("git {} failed: {}", arguments[0], decode(&output.stderr).trim_end());
            bail!("git {}: {}", arguments[0], line(&output.stderr).trim_start_matches("fatal: "));
        }
        Ok(output.stdout)
    }
}

fn line(bytes: &[u8]) -> String {
    decode(bytes).lines().next().unwrap_or_default().to_owned()
}

fn fields(bytes: &[u8]) -> impl Iterator<Item = String> {
    bytes.split(|byte| *byte == 0).filter(|field| !field.is_empty()).map(|field| decode(field).into())
}
