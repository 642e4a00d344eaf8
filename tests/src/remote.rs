//! A git repository for remote modules to come from.

use std::process::Command;

use tempfile::TempDir;

use crate::project::Run;

pub struct Repository(TempDir);

impl Repository {
    #[expect(clippy::new_without_default, reason = "it runs git")]
    pub fn new() -> Self {
        Self::with_hash("sha1")
    }

    pub fn with_hash(hash: &str) -> Self {
        let repository = Self(TempDir::new().unwrap());
        repository.git(&["init", "--initial-branch=main", "--object-format", hash]);
        repository
    }

    pub fn path(&self) -> &std::path::Path {
        self.0.path()
    }

    pub fn url(&self) -> String {
        crate::client::file_uri(self.path()).replace("%3A", ":")
    }

    /// Gives the id of the commit.
    pub fn commit(&self, files: &[(&str, &str)], tag: &str) -> String {
        for (name, text) in files {
            let path = self.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        self.git(&["add", "--all"]);
        self.git(&["-c", "user.name=test", "-c", "user.email=test@example.test", "commit", "--message", tag]);
        self.git(&["tag", tag]);
        self.git(&["rev-parse", "HEAD"]).trim().into()
    }

    pub fn git(&self, arguments: &[&str]) -> String {
        let mut command = Command::new("git");
        command.env_clear().env("PATH", std::env::var_os("PATH").unwrap_or_default());
        let run = Run::of(command.args(arguments).current_dir(self.path()));
        assert_eq!(run.status, 0, "{run:?}");
        run.stdout
    }
}
