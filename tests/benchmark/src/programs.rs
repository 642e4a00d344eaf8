//! The programs that are measured.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use anyhow::{Context, ensure};
use foreplan_toolbox::{Package, Sandbox, enter_namespace};
use tempfile::TempDir;

const TFLINT_VERSION: &str = "0.62.1";

pub struct Programs {
    pub runs: usize,
    foreplan: PathBuf,
    tflint: Option<PathBuf>,
    sandbox: Sandbox,
    scratch: TempDir,
}

impl Programs {
    pub fn find(binary: Option<PathBuf>, with_tflint: bool, runs: usize) -> anyhow::Result<Programs> {
        let foreplan = match binary {
            Some(path) => path.canonicalize().with_context(|| format!("cannot find {}", path.display()))?,
            None => release_build()?,
        };
        let install = || Package::new("tflint", TFLINT_VERSION).install()?.binary("tflint");
        let tflint = with_tflint.then(install).transpose()?;
        if with_tflint {
            // One namespace for all, so that making it is not counted as tflint's time.
            enter_namespace()?;
        }
        let scratch = TempDir::new()?;
        fs::write(scratch.path().join("tflint.hcl"), "")?;
        Ok(Programs { runs, foreplan, tflint, sandbox: Sandbox::new(scratch.path())?, scratch })
    }

    pub fn foreplan(&self, folder: &Path, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.foreplan);
        command.args(arguments).current_dir(folder).env_clear().env("HOME", self.scratch.path());
        // `diff` runs git.
        command.envs(env::var_os("PATH").map(|path| ("PATH", path)));
        command
    }

    /// With its built-in rules alone: a repository's own settings may name plugins that are not installed.
    pub fn tflint(&self, folder: &Path, argument: &str) -> Option<Command> {
        let mut command = self.sandbox.command(self.tflint.as_ref()?);
        command.arg(argument).arg("--config").arg(self.scratch.path().join("tflint.hcl")).current_dir(folder);
        Some(command)
    }
}

fn release_build() -> anyhow::Result<PathBuf> {
    let output = Command::new(env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
        .args(["build", "--release", "--locked", "-p", "foreplan", "--message-format=json-render-diagnostics"])
        .current_dir(env!("CARGO_MANIFEST_DIR"))
        .stderr(Stdio::inherit())
        .output()?;
    ensure!(output.status.success(), "cannot build foreplan");
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<serde_json::Value>();
    let binary = messages.flatten().find_map(|message| message["executable"].as_str().map(PathBuf::from));
    binary.context("cargo built no binary")
}
