//! Plans and applies a generated configuration with the real Terraform.

use std::collections::BTreeSet;
use std::path::PathBuf;

use foreplan_tests::project::Project;
use foreplan_toolbox::{Sandbox, provider, terraform};
use serde_json::Value as Json;

pub struct Terraform {
    binary: PathBuf,
    sandbox: Sandbox,
    _home: tempfile::TempDir,
}

impl Terraform {
    /// Each provider by its name and version.
    pub fn with(providers: &[(&str, &str)]) -> Terraform {
        let home = tempfile::tempdir().unwrap();
        let install = |(name, version): &(&str, &str)| (format!("hashicorp/{name}"), provider(name, version).unwrap());
        let installed: Vec<(String, PathBuf)> = providers.iter().map(install).collect();
        let providers = installed.iter().map(|(source, binary)| (source.as_str(), binary.as_path()));
        let sandbox = Sandbox::new(home.path()).unwrap().with_providers(providers).unwrap();
        Terraform { binary: terraform("1.15.5").unwrap(), sandbox, _home: home }
    }

    /// The lines of JSON that it prints.
    pub fn run(&self, project: &Project, arguments: &[&str]) -> Vec<Json> {
        // A mistake in a `provider` block can make it retry a closed port forever.
        let mut command = self.sandbox.command("timeout");
        command.args(["-k", "5", "120"]).arg(&self.binary).args(arguments);
        let output = command.current_dir(project.root()).output().unwrap();
        String::from_utf8_lossy(&output.stdout).lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }
}

pub fn errors(log: &[Json]) -> Vec<&Json> {
    log.iter().map(|message| &message["diagnostic"]).filter(|diagnostic| diagnostic["severity"] == "error").collect()
}

/// The name of the block whose `count` or `for_each` was unknown. None for an error of another kind.
pub fn unexpanded_block(error: &Json) -> Option<String> {
    let header = error["snippet"]["context"]
        .as_str()
        .filter(|_| error["detail"].as_str().is_some_and(|it| it.contains("until apply")))?;
    Some(header.rsplit(' ').next()?.trim_matches('"').to_owned())
}

/// The names of the resources that a plan replaces.
pub fn replaced(log: &[Json]) -> BTreeSet<String> {
    let changes = log.iter().map(|message| &message["change"]).filter(|change| change["action"] == "replace");
    changes.filter_map(|change| Some(change["resource"]["resource_name"].as_str()?.to_owned())).collect()
}
