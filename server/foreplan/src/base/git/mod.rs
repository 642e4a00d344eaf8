//! Reads a revision with the user's own git, without touching the working tree or the index.

mod checkout;
mod layer;

use std::fmt::{self, Debug, Display};
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context as _, anyhow, bail, ensure};
use foreplan_analysis::decode;

pub struct Repository {
    top: PathBuf,
    git_folders: Vec<PathBuf>,
    /// The settings that keep git from running what the repository's own configuration names.
    overrides: Vec<String>,
    conversions: checkout::Conversions,
}

/// A revision that names no commit.
#[derive(Debug)]
pub struct UnknownRevision(String);

impl Display for UnknownRevision {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "git cannot find the revision `{}`", self.0)
    }
}

const SHALLOW_CLONE: &str = "This is a shallow clone, which has only part of the history. Check out the full history \
    (in GitHub Actions, `fetch-depth: 0`; in GitLab, `GIT_DEPTH: 0`), or run `git fetch --unshallow` and fetch the \
    branch that you compare with";

impl Repository {
    pub fn top_of(folder: &Path) -> Option<&Path> {
        folder.ancestors().find(|folder| folder.join(".git").exists())
    }

    /// Like [`Self::top_of`], but a submodule counts as a part of the repository that contains it.
    pub fn checkout_of(folder: &Path) -> Option<&Path> {
        let top = Repository::top_of(folder)?;
        let outer = top.parent().and_then(Repository::top_of);
        let superproject = outer.filter(|outer| top.join(".git").is_file() && outer.join(".gitmodules").is_file());
        superproject.map_or(Some(top), Repository::checkout_of)
    }

    pub fn around(folder: &Path) -> anyhow::Result<Repository> {
        let top = Repository::top_of(folder);
        let top = top.with_context(|| {
            format!("{} is not in a git repository; use `--base` to compare two folders", folder.display())
        })?;
        let (overrides, conversions) = (vec!["core.fsmonitor".into()], Default::default());
        let mut repository = Repository { top: top.into(), git_folders: Vec::new(), overrides, conversions };
        // This comes first because it fails if git refuses the repository, and `git config` does not.
        let folders = repository.run(&["rev-parse", "--git-dir", "--git-common-dir"], b"")?;
        repository.git_folders = decode(&folders).lines().map(|it| crate::disk::real_path(&top.join(it))).collect();
        repository.git_folders.dedup();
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
        let id = line(&id.map_err(|_| self.missing_history(UnknownRevision(name.into())))?);
        if !is_fork {
            return Ok(id);
        }
        let fork = self.run(&["merge-base", &id, "HEAD"], b"");
        Ok(line(&fork.map_err(|_| self.missing_history(format!("`{name}` and HEAD have no common commit")))?))
    }

    /// The folders that hold HEAD and the branches. They differ only in a linked worktree.
    pub fn git_folders(&self) -> &[PathBuf] {
        &self.git_folders
    }

    /// Builds the error for a commit that was not found. In a shallow clone, it names that as the cause.
    fn missing_history(&self, problem: impl Display + Debug + Send + Sync + 'static) -> anyhow::Error {
        match self.run(&["rev-parse", "--is-shallow-repository"], b"").is_ok_and(|it| line(&it) == "true") {
            true => anyhow!("{problem}. {SHALLOW_CLONE}"),
            false => anyhow::Error::msg(problem),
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
            // Use a file instead of a pipe, which could deadlock when git's output pipe is also full.
            let mut file = tempfile::tempfile()?;
            file.write_all(input).and_then(|()| file.rewind())?;
            command.stdin(file);
        }
        let output = command.output().context("cannot run git")?;
        tracing::debug!("git {} in {}: {}", arguments.join(" "), self.top.display(), output.status);
        if !output.status.success() {
            tracing::info!("git {} failed: {}", arguments[0], decode(&output.stderr).trim_end());
            // Git names this setting in every language.
            ensure!(
                !decode(&output.stderr).contains("safe.directory"),
                "git refuses to read {0} because another user owns it (\"dubious ownership\"). This is common in \
                 containers. If you trust the repository, run `git config --global --add safe.directory '{0}'`",
                self.top.display()
            );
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
