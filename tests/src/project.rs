//! A scratch folder of Terraform files, and the `foreplan` command to run in it.

use std::fs;
use std::path::{MAIN_SEPARATOR_STR, Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// The `foreplan` command, built from this checkout. For integration tests only.
pub fn binary() -> PathBuf {
    std::env::var_os("CARGO_BIN_EXE_foreplan-under-test").expect("run this test with `cargo test`").into()
}

pub struct Project {
    root: PathBuf,
    has_cache: bool,
    _scratch: TempDir,
}

/// What a finished command left.
#[derive(Debug)]
pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    /// The folder's name is one that editors spell differently in a URI.
    pub fn new(files: &[(&str, &str)]) -> Self {
        Self::under(&dunce::canonicalize(std::env::temp_dir()).unwrap(), files)
    }

    /// One project on each Windows share that `FOREPLAN_TEST_SHARES` lists, in the way of `PATH`.
    pub fn on_each_share(files: &[(&str, &str)]) -> Vec<Self> {
        let shares = std::env::var_os("FOREPLAN_TEST_SHARES").expect("set FOREPLAN_TEST_SHARES");
        std::env::split_paths(&shares).map(|share| Self::under(&share, files)).collect()
    }

    fn under(folder: &Path, files: &[(&str, &str)]) -> Self {
        let scratch = TempDir::new_in(folder).unwrap();
        let root = scratch.path().join("ws é[1]");
        let project = Self { root, has_cache: false, _scratch: scratch };
        fs::create_dir(&project.root).unwrap();
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    /// Gives its commands git, and a home and a cache of their own, beside the project.
    pub fn with_cache(self) -> Self {
        fs::create_dir(self.home()).unwrap();
        Self { has_cache: true, ..self }
    }

    pub fn home(&self) -> PathBuf {
        self.root.with_file_name("home")
    }

    pub fn cache(&self) -> PathBuf {
        self.home().join("cache")
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name.replace('/', MAIN_SEPARATOR_STR))
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.command_of(binary());
        command.args(arguments);
        command
    }

    /// Another program, with the folder and the environment that `foreplan` gets.
    pub fn command_of(&self, program: PathBuf) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.root).env_clear();
        if cfg!(windows) {
            // Without these, a program can neither open a socket nor create a temporary file.
            command.envs(["SystemRoot", "TMP"].into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
        }
        if self.has_cache {
            command.envs(["HOME", "USERPROFILE"].map(|name| (name, self.home())));
            command.env("FOREPLAN_CACHE_DIR", self.cache());
            command.env("PATH", std::env::var_os("PATH").unwrap_or_default());
        }
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        Run::of(&mut self.command(arguments))
    }

    /// What `check` finds with these further arguments, as JSON.
    pub fn findings(&self, arguments: &[&str]) -> Vec<Value> {
        let run = self.run(&[&["check", "--output-format", "json"], arguments].concat());
        let mut report: Value = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{run:?}"));
        assert_eq!(report["version"], 1);
        serde_json::from_value(report["findings"].take()).unwrap()
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap();
        Self { status: output.status.code().unwrap_or(-1), stdout: text(output.stdout), stderr: text(output.stderr) }
    }
}
