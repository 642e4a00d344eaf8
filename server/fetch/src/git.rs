//! Checks out one commit with the user's own git, so that their keys, helpers and proxies apply.

use std::io::{Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, bail};
use foreplan_analysis::without_secrets;
use url::{Position, Url};
use wait_timeout::ChildExt;

use crate::address::{GitSource, without_credentials};

/// A commit hook sets these for the user's own repository.
const OF_ANOTHER_REPOSITORY: [&str; 6] = [
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_NAMESPACE",
];

const SETTINGS: [&str; 5] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "protocol.ext.allow=never",
    "gc.auto=0",
    "maintenance.auto=false",
];

/// Git fails instead of prompting. The last two do the same for an ssh command that the user configured.
const VARIABLES: [(&str, &str); 4] = [
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GIT_LFS_SKIP_SMUDGE", "1"),
    ("SSH_ASKPASS", "false"),
    ("SSH_ASKPASS_REQUIRE", "force"),
];

/// The lines that git and ssh may print before the reason for a failure start with one of these.
const NOT_THE_REASON: [&str; 6] =
    ["warning:", "Warning:", "hint:", "remote:", "ssh_askpass:", "error: unable to read askpass"];

/// The length of an object id in a repository that uses SHA-256.
const SHA256_DIGITS: usize = 64;

/// Checks out the files into the new `folder`, without `.git`. Returns the id of the commit.
///
/// `root` is the real path of the root module that uses the repository.
pub fn check_out(repository: &GitSource, folder: &Path, root: &Path, timeout: Duration) -> Result<String> {
    fs::create_dir(folder)?;
    let mut git = Git { folder, git_folder: git_folder(folder, root), timeout, hash: "sha1", settings: Vec::new() };
    // The address in `.git/config` has no password, because an interrupted run leaves that file in the cache.
    let url = &repository.url;
    let origin = if url.scheme() == "ssh" && url.password().is_none() { url.clone() } else { without_credentials(url) };
    git.initialize(&origin)?;
    if env::var_os("GIT_SSH").is_none() && git.attempt(&["config", "--get", "core.sshCommand"])?.is_err() {
        git.settings.push("core.sshCommand=ssh -o BatchMode=yes".into());
    }
    let commit = fetch_commit(&mut git, repository, &origin)?;
    git.run(&["checkout", "--quiet", "--detach", &commit])?;
    if folder.join(".gitmodules").is_file() {
        if origin != *url {
            // A submodule on the same server needs the same password.
            let [with, without] = [url, &origin].map(|url| &url[..Position::BeforePath]);
            git.settings.push(format!("url.{with}/.insteadOf={without}/"));
        }
        // Failures are ignored, because most submodules are only for a module's tests.
        let _ = git.attempt(&["submodule", "--quiet", "update", "--init", "--recursive"])?;
    }
    fs::remove_dir_all(folder.join(".git"))?;
    Ok(commit)
}

/// Fetches the commit that the source names, and returns its id.
fn fetch_commit(git: &mut Git, repository: &GitSource, origin: &Url) -> Result<String> {
    let (url, reference) = (repository.url.as_str(), repository.reference.as_deref().unwrap_or("HEAD"));
    let names = match git.attempt(&["fetch", "--quiet", "--depth=1", "--no-tags", "--", url, reference])? {
        Ok(_) => vec!["FETCH_HEAD".to_owned()],
        // An abbreviated commit id cannot be fetched, some servers do not support shallow fetches, and the repository
        // may use another hash function. This also retries.
        Err(_) => {
            if git.run(&["ls-remote", "--", url])?.find('\t') == Some(SHA256_DIGITS) {
                fs::remove_dir_all(git.folder.join(".git"))?;
                git.hash = "sha256";
                git.initialize(origin)?;
            }
            let refs =
                ["+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*", "+HEAD:refs/remotes/origin/HEAD"];
            let wanted = &refs[..if repository.reference.is_some() { 2 } else { 3 }];
            git.run(&[&["fetch", "--quiet", "--", url], wanted].concat())?;
            vec![reference.to_owned(), format!("origin/{reference}")]
        }
    };
    let commit_of = |name: &String| git.run(&["rev-parse", "--quiet", "--verify", &format!("{name}^{{commit}}")]).ok();
    names
        .iter()
        .find_map(commit_of)
        .with_context(|| format!("the repository has no branch, tag or commit named `{reference}`"))
}

/// Returns the path of `.git` in `folder`, written so that it starts with the root module: `ROOT/../../cache/.git`.
///
/// Terraform clones below the root module, where the user's `includeIf "gitdir:…"` sections apply. Git matches those
/// against the path as it is written, so they apply here too.
fn git_folder(folder: &Path, root: &Path) -> PathBuf {
    // The folder of a unit in a Terragrunt stack may not be generated yet.
    let start = root.ancestors().find(|it| it.is_dir());
    let detour = start.and_then(|start| Some(start.join(pathdiff::diff_paths(folder, start)?)));
    detour.as_deref().unwrap_or(folder).join(".git")
}

/// Runs git for one checkout.
struct Git<'a> {
    folder: &'a Path,
    git_folder: PathBuf,
    timeout: Duration,
    /// The hash function of a new repository. It must be the server's, whatever the user's default is.
    hash: &'static str,
    /// Settings in addition to [`SETTINGS`].
    settings: Vec<String>,
}

impl Git<'_> {
    fn initialize(&self, origin: &Url) -> Result<()> {
        self.run(&["init", "--quiet", "--template="])?;
        self.run(&["remote", "add", "--", "origin", origin.as_str()]).map(drop)
    }

    fn run(&self, arguments: &[&str]) -> Result<String> {
        self.attempt(arguments)?.map_err(anyhow::Error::msg)
    }

    /// Returns the output of git, or why it failed. The outer error means that git could not run or timed out.
    fn attempt(&self, arguments: &[&str]) -> Result<Result<String, String>> {
        let mut command = Command::new("git");
        for setting in SETTINGS.into_iter().chain(self.settings.iter().map(String::as_str)) {
            command.args(["-c", setting]);
        }
        OF_ANOTHER_REPOSITORY.iter().for_each(|name| _ = command.env_remove(name));
        command.envs(VARIABLES).env("GIT_DIR", &self.git_folder).env("GIT_DEFAULT_HASH", self.hash);
        outcome_of(command.args(arguments).current_dir(self.folder), self.timeout)
    }
}

fn outcome_of(command: &mut Command, timeout: Duration) -> Result<Result<String, String>> {
    // Use files instead of pipes, because a helper process that outlives git would keep a pipe open.
    let (mut output, mut errors) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdin(Stdio::null()).stdout(output.try_clone()?).stderr(errors.try_clone()?);
    let mut child = command.spawn().context("cannot run git")?;
    let Some(status) = child.wait_timeout(timeout)? else {
        child.kill().and_then(|()| child.wait())?;
        bail!("git timed out");
    };
    let (file, mut bytes) = (if status.success() { &mut output } else { &mut errors }, Vec::new());
    file.rewind().and_then(|()| file.take(1 << 16).read_to_end(&mut bytes))?;
    let text = String::from_utf8_lossy(&bytes);
    if status.success() {
        return Ok(Ok(text.trim().into()));
    }
    let is_reason = |line: &&str| !line.trim().is_empty() && !NOT_THE_REASON.iter().any(|it| line.starts_with(it));
    let line = text.lines().find(is_reason).unwrap_or("it failed");
    let words: Vec<String> =
        line.trim_start_matches("fatal: ").trim_end().trim_end_matches('.').split(' ').map(without_secrets).collect();
    Ok(Err(format!("git: {}", words.join(" "))))
}
