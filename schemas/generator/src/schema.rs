//! Asks Terraform for a provider's schema.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use foreplan_schemas::{Mode, Provider, Resource};
use foreplan_toolbox::Sandbox;
use smol_str::SmolStr;

use crate::catalog::Release;

/// The schema without descriptions or facts. `scratch` keeps it for the next run.
pub fn read(release: &Release, scratch: &Path) -> Result<Provider> {
    if let Ok(provider) = release.load_from(scratch) {
        return Ok(provider);
    }
    let json = ask_terraform(release, scratch)?;
    let described = Provider::from_terraform_json(&json, &release.source(), release.version.clone())?;
    let mut configuration = described.configuration().clone();
    configuration.drop_descriptions();
    let mut resources = resources_of(&described);
    resources.values_mut().for_each(|resource| resource.block.drop_descriptions());
    let provider = Provider::new(described.source(), release.version.clone(), &configuration, resources);
    fs::write(release.file_in(scratch), provider.as_bytes())?;
    Ok(provider)
}

pub fn resources_of(provider: &Provider) -> BTreeMap<(Mode, SmolStr), Resource> {
    let keys = Mode::ALL.into_iter().flat_map(|mode| provider.names(mode).map(move |name| (mode, name)));
    keys.filter_map(|(mode, name)| Some(((mode, name.into()), provider.resource(mode, name)?.clone()))).collect()
}

fn ask_terraform(release: &Release, scratch: &Path) -> Result<Vec<u8>> {
    let mut sandbox = Sandbox::new(scratch)?;
    let (name, source) = (&release.name, release.source());
    let configuration = if release.is_built_in() {
        "resource \"terraform_data\" \"any\" {}\n".to_owned()
    } else {
        sandbox = sandbox.with_providers([(source.as_str(), release.binary()?.as_path())])?;
        format!("terraform {{\n  required_providers {{\n    {name} = {{ source = \"{source}\" }}\n  }}\n}}\n")
    };
    fs::write(scratch.join("main.tf"), configuration)?;
    let terraform = release.terraform()?;
    let output = sandbox.command(terraform).args(["providers", "schema", "-json"]).current_dir(scratch).output()?;
    ensure!(output.status.success(), "Terraform gave no schema: {}", String::from_utf8_lossy(&output.stderr));
    Ok(output.stdout)
}
