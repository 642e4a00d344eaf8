//! Checks out one commit with the user's own git, so that their keys, helpers and proxies apply.

use std::fs;
use std::io::{Read, Seek};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use foreplan_analysis::without_secrets;
use wait_timeout::ChildExt;

use crate::address::GitSource;

/// A commit hook sets these for the user's own repository.
const OF_ANOTHER_REPOSITORY: [&str; 7] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_NAMESPACE",
];

/// Checks out the files into the new `folder`, without `.git`. Returns the id of the commit.
pub fn check_out(repository: &GitSource, folder: &Path, timeout: Duration) -> Result<String> {
    fs::create_dir(folder)?;
    let attempt = |arguments: &[&str]| run(arguments, folder, timeout);
    let git = |arguments: &[&str]| attempt(arguments)?.map_err(anyhow::Error::msg);
    git(&["init", "--quiet", "--template="])?;
    git(&["remote", "add", "--", "origin", repository.url.as_str()])?;
    let reference = repository.reference.as_deref().unwrap_or("HEAD");
    let names = match attempt(&["fetch", "--quiet", "--depth=1", "--no-tags", "--", "origin", reference])? {
        Ok(_) => vec!["FETCH_HEAD".to_owned()],
        // An abbreviated commit id cannot be fetched, and some servers do not support shallow fetches. This also
        // retries.
        Err(_) => {
            let refs =
                ["+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*", "+HEAD:refs/remotes/origin/HEAD"];
            let wanted = &refs[..if repository.reference.is_some() { 2 } else { 3 }];
            git(&[&["fetch", "--quiet", "--", "origin"], wanted].concat())?;
            vec![reference.to_owned(), format!("origin/{reference}")]
        }
    };
    let commit_of = |name: &String| git(&["rev-parse", "--quiet", "--verify", &format!("{name}^{{commit}}")]).ok();
    let commit = names
        .iter()
        .find_map(commit_of)
        .with_context(|| format!("the repository has no branch, tag or commit named `{reference}`"))?;
    git(&["checkout", "--quiet", "--detach", &commit])?;
    if folder.join(".gitmodules").is_file() {
        // Failures are ignored, because most submodules are only for a module's tests.
        let _ = attempt(&["submodule", "--quiet", "update", "--init", "--recursive"])?;
    }
    fs::remove_dir_all(folder.join(".git"))?;
    Ok(commit)
}

/// Runs git, and returns its output or why it failed. The outer error means that git could not run or timed out.
fn run(arguments: &[&str], folder: &Path, timeout: Duration) -> Result<Result<String, String>> {
    // Use files instead of pipes, because a helper process that outlives git would keep a pipe open.
    let (mut output, mut errors) = (tempfile::tempfile()?, tempfile::tempfile()?);
    let mut command = Command::new("git");
    for setting in [
        "core.hooksPath=/dev/null",
        "core.fsmonitor=false",
        "protocol.ext.allow=never",
        "gc.auto=0",
        "maintenance.auto=false",
    ] {
        command.args(["-c", setting]);
    }
    command.args(arguments).current_dir(folder).envs([("GIT_TERMINAL_PROMPT", "0"), ("GIT_LFS_SKIP_SMUDGE", "1")]);
    OF_ANOTHER_REPOSITORY.iter().for_each(|name| _ = command.env_remove(name));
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
    let is_not_the_error =
        |line: &str| ["warning:", "Warning:", "hint:", "remote:"].iter().any(|it| line.starts_with(it));
    let line = text.lines().find(|line| !line.trim().is_empty() && !is_not_the_error(line)).unwrap_or("it failed");
    let words: Vec<String> = line.trim_start_matches("fatal: ").split(' ').map(without_secrets).collect();
    Ok(Err(format!("git: {}", words.join(" "))))
}
