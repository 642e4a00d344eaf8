//! A project as a git repository.

use std::process::Command;

use crate::project::Project;

impl Project {
    #[track_caller]
    pub fn git(&self, arguments: &[&str]) {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "init.defaultBranch=main"]);
        git.env("GIT_CONFIG_GLOBAL", "/dev/null").args(arguments).current_dir(self.root());
        let output = git.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }

    /// A repository whose one commit has these files.
    pub fn committed(files: &[(&str, &str)]) -> Project {
        let project = Project::new(files).with_cache();
        project.git(&["init", "--quiet"]);
        project.commit();
        project
    }

    pub fn commit(&self) {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message", "Edit"]);
    }
}
