//! Starts providers in the sandbox of the toolbox.

use std::path::{Path, PathBuf};

use anyhow::Result;
use foreplan_prober::plugin::{Plugin, Schema, conform, settings};
use foreplan_prober::sandbox::RefusingCloud;
use foreplan_schemas::Block;
use foreplan_toolbox::{Sandbox, in_namespace, moto};
use serde_json::json;

use crate::catalog::Release;

/// After [`foreplan_toolbox::enter_namespace`], the provider can reach the refusing cloud. Otherwise it gets a namespace
/// of its own, and can only validate.
fn start(binary: PathBuf, scratch: &Path) -> Result<Plugin> {
    let sandbox = Sandbox::new(scratch)?;
    let sandbox = if in_namespace() { sandbox.with_refusing_cloud([])? } else { sandbox };
    Ok(Plugin::new(scratch, move || sandbox.command(&binary)))
}

/// The schema has no descriptions.
pub fn unconfigured(binary: PathBuf, scratch: &Path) -> Result<(Plugin, Schema)> {
    let mut plugin = start(binary, scratch)?;
    let mut schema = plugin.schema()?;
    schema.configuration.drop_descriptions();
    schema.types.values_mut().for_each(|ty| ty.block.drop_descriptions());
    Ok((plugin, schema))
}

/// Lets a provider plan. `has_defaults` gives it a default tag or label.
pub fn configure(plugin: &mut Plugin, name: &str, configuration: &Block, has_defaults: bool) -> Result<()> {
    let known = settings::known(name, configuration, RefusingCloud::start()?, has_defaults);
    plugin.configure(known.unwrap_or_else(|| conform(configuration, &json!({}))))
}

pub fn configured(release: &Release, configuration: &Block, scratch: &Path) -> Result<Plugin> {
    let mut plugin = start(release.binary()?, scratch)?;
    configure(&mut plugin, &release.name, configuration, false)?;
    Ok(plugin)
}

/// Starts aws against a server that is already running on a port of loopback.
pub fn against_mock(release: &Release, configuration: &Block, scratch: &Path, port: u16) -> Result<Plugin> {
    let (binary, sandbox) = (release.binary()?, Sandbox::new(scratch)?.with_mock(port));
    let mut plugin = Plugin::new(scratch, move || sandbox.command(&binary));
    let has_no_account = port != moto::PORT;
    let settings = json!({
        "skip_metadata_api_check": true,
        "skip_credentials_validation": has_no_account,
        "skip_requesting_account_id": has_no_account,
        "s3_use_path_style": true,
        "max_retries": 1,
    });
    plugin.configure(conform(configuration, &settings))?;
    Ok(plugin)
}
