//! Repositories with one commit and an edit on top of it, each of a shape that `diff` could take quadratic time on.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, ensure};

use crate::shapes::save;

/// Each resource of one file gets a new name.
pub fn renamed_resources(folder: &Path, resources: usize) -> anyhow::Result<()> {
    edited(folder, |version| {
        let resource =
            |index| format!("resource \"terraform_data\" \"v{version}_{index}\" {{\n  input = {index}\n}}\n");
        save(folder, "main.tf", &(0..resources).map(resource).collect::<String>())
    })
}

/// Each file of one root is edited.
pub fn changed_files(folder: &Path, files: usize) -> anyhow::Result<()> {
    edited(folder, |version| {
        (0..files).try_for_each(|index| {
            let text = format!("resource \"terraform_data\" \"r{index}\" {{\n  input = {version}\n}}\n");
            save(folder, &format!("r{index}.tf"), &text)
        })
    })
}

/// Every block of one set changes, so that none matches another.
pub fn nested_blocks(folder: &Path, blocks: usize) -> anyhow::Result<()> {
    edited(folder, |version| {
        let block = |index: usize| {
            format!(
                "  ingress {{\n    from_port = {}\n    to_port   = {index}\n    protocol  = \"tcp\"\n  }}\n",
                index + version
            )
        };
        let body: String = (0..blocks).map(block).collect();
        save(folder, "main.tf", &format!("resource \"aws_security_group\" \"main\" {{\n{body}}}\n"))
    })
}

/// One resource without a schema has many arguments and as many kinds of block, and all of them change.
pub fn arguments_and_kinds_of_block(folder: &Path, count: usize) -> anyhow::Result<()> {
    edited(folder, |version| {
        let pair = |index| format!("  argument_{index} = {version}\n  block_{index} {{\n    value = {version}\n  }}\n");
        let body: String = (0..count).map(pair).collect();
        save(folder, "main.tf", &format!("resource \"acme_thing\" \"main\" {{\n{body}}}\n"))
    })
}

/// Each root has a renamed resource, which needs a `moved` block.
pub fn roots_to_fix(folder: &Path, roots: usize) -> anyhow::Result<()> {
    edited(folder, |version| {
        let text = format!("resource \"terraform_data\" \"v{version}\" {{\n  input = 1\n}}\n");
        (0..roots).try_for_each(|index| save(folder, &format!("r{index}/main.tf"), &text))
    })
}

/// Commits version 0 of the files, and leaves version 1 in the working tree.
fn edited(folder: &Path, write: impl Fn(usize) -> anyhow::Result<()>) -> anyhow::Result<()> {
    write(0)?;
    for arguments in [&["init"][..], &["add", "--all"], &["commit", "--message", "Base"]] {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com", "-c", "gc.auto=0"]);
        git.args(["-c", "init.defaultBranch=main", "-c", "maintenance.auto=false"]).args(arguments);
        git.current_dir(folder).env("GIT_CONFIG_GLOBAL", "/dev/null").stdout(Stdio::null());
        ensure!(git.status().context("cannot run git")?.success(), "`git {}` failed", arguments[0]);
    }
    write(1)
}
