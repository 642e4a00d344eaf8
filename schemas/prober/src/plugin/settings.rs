//! The `provider` block that lets each provider start with no cloud behind it.

use std::process::Command;

use foreplan_schemas::Block;
use serde_json::{Map, Value as Json, json};

use super::Value;
use super::guessed_settings::DUMMY;
use crate::sandbox::{RefusingCloud, ZERO_UUID};

// Unusual values, so that a plan that repeats one is not taken for a default.
const AWS_REGION: &str = "ap-northeast-2";
const GOOGLE_REGION: &str = "europe-north1";
const GOOGLE_PROJECT: &str = "configured-project";
const OCI_REGION: &str = "eu-stockholm-1";

/// The key of the default tag or label, and the alias of the `provider` block that has it.
pub const DEFAULTS: &str = "defaults";

/// Whether a planned value, as JSON, repeats something from the `provider` block.
pub fn is_from_settings(json: &str) -> bool {
    [AWS_REGION, GOOGLE_REGION, GOOGLE_PROJECT, OCI_REGION, ZERO_UUID, DUMMY, "127.0.0.1"]
        .iter()
        .any(|setting| json.contains(setting))
}

/// The settings that a provider is known to start with. `None` if it is not known to need any. Those that this version of it does
/// not have are left out.
pub fn known(provider: &str, schema: &Block, cloud: &RefusingCloud, has_defaults: bool) -> Option<Value> {
    let url = cloud.url();
    let endpoints = |block: &Block, suffix: &str, url: &str| -> Map<String, Json> {
        let names = block.attributes.iter().map(|attribute| &attribute.name).filter(|name| name.ends_with(suffix));
        names.map(|name| (name.to_string(), url.into())).collect()
    };
    let mut settings = match provider {
        "aws" => json!({
            "region": AWS_REGION,
            "access_key": "test",
            "secret_key": "test",
            "skip_credentials_validation": true,
            "skip_metadata_api_check": true,
            "skip_requesting_account_id": true,
            "skip_get_ec2_platforms": true,
            "s3_use_path_style": true,
            "max_retries": 1,
            "endpoints": schema.nested_block("endpoints").map(|nested| endpoints(&nested.block, "", &url)),
        }),
        "google" => {
            let mut settings = Json::from(endpoints(schema, "_custom_endpoint", &format!("{url}/v1/")));
            settings["project"] = GOOGLE_PROJECT.into();
            settings["region"] = GOOGLE_REGION.into();
            settings["zone"] = format!("{GOOGLE_REGION}-a").into();
            settings["access_token"] = "test".into();
            settings
        }
        "azurerm" | "azuread" => json!({
            "features": {},
            "subscription_id": ZERO_UUID,
            "tenant_id": ZERO_UUID,
            "client_id": ZERO_UUID,
            "client_secret": "test",
            "use_cli": false,
            "use_msi": false,
            "resource_provider_registrations": "none",
            "skip_provider_registration": schema.attribute("resource_provider_registrations").is_none().then_some(true),
            "metadata_host": cloud.secure_host(),
        }),
        "kubernetes" | "kubectl" => json!({ "host": url, "load_config_file": false }),
        "consul" => json!({ "address": url }),
        "rancher2" => json!({ "api_url": url, "token_key": "test:test", "timeout": "1s" }),
        "restapi" => json!({ "uri": url }),
        "dns" => json!({ "update": { "server": "127.0.0.1" } }),
        "docker" => json!({ "host": format!("tcp://{}", cloud.host()), "disable_docker_daemon_check": true }),
        "grafana" => json!({ "url": url, "auth": "test", "retries": 0 }),
        "keycloak" => json!({ "url": url, "client_id": "test", "client_secret": "test", "initial_login": false }),
        "oci" => json!({
            "auth": "ApiKey",
            "region": OCI_REGION,
            "tenancy_ocid": ZERO_UUID,
            "user_ocid": ZERO_UUID,
            "fingerprint": "00",
            "private_key": throwaway_rsa_key(),
            "disable_auto_retries": true,
        }),
        "postgresql" => json!({ "host": "127.0.0.1", "port": 9, "expected_version": "17.0.0" }),
        "vault" => json!({
            "address": url,
            "token": "test",
            "skip_child_token": true,
            "skip_get_vault_version": true,
            "max_retries": 0,
        }),
        _ => return None,
    };
    if has_defaults {
        settings["default_tags"] = json!({ "tags": { DEFAULTS: "on" } });
        settings["default_labels"] = json!({ DEFAULTS: "on" });
    }
    Some(conform(schema, &settings))
}

/// The body of the same block in a case, where the rest comes from the environment.
pub fn provider_block(provider: &str, has_defaults: bool) -> String {
    let (settings, defaults) = match provider {
        "aws" => (
            format!(
                "region = \"{AWS_REGION}\"\nskip_credentials_validation = true\nskip_requesting_account_id = true\n\
                 s3_use_path_style = true\nmax_retries = 1\n"
            ),
            format!("default_tags {{\ntags = {{ {DEFAULTS} = \"on\" }}\n}}\n"),
        ),
        "azurerm" => ("resource_provider_registrations = \"none\"\nfeatures {}\n".into(), String::new()),
        "google" => (
            format!("project = \"{GOOGLE_PROJECT}\"\nregion = \"{GOOGLE_REGION}\"\nzone = \"{GOOGLE_REGION}-a\"\n"),
            format!("default_labels = {{ {DEFAULTS} = \"on\" }}\n"),
        ),
        _ => Default::default(),
    };
    if has_defaults { format!("alias = \"{DEFAULTS}\"\n{settings}{defaults}") } else { settings }
}

fn throwaway_rsa_key() -> Option<String> {
    String::from_utf8(Command::new("openssl").args(["genrsa", "2048"]).output().ok()?.stdout).ok()
}

/// Blocks are objects, or lists of them.
pub fn conform(block: &Block, settings: &Json) -> Value {
    let attributes = block.attributes.iter().map(|attribute| {
        let value = match &settings[attribute.name.as_str()] {
            // aws has made a string of one switch.
            Json::Bool(on) if attribute.ty == foreplan_schemas::Type::String => Value::String(on.to_string().into()),
            setting => setting.into(),
        };
        (attribute.name.clone(), value)
    });
    let blocks = block.blocks.iter().map(|nested| {
        let elements = match &settings[nested.name.as_str()] {
            Json::Null => Vec::new(),
            Json::Array(all) => all.iter().map(|inner| conform(&nested.block, inner)).collect(),
            inner => vec![conform(&nested.block, inner)],
        };
        (nested.name.clone(), crate::planning::member::collect(nested.nesting, elements))
    });
    Value::Map(attributes.chain(blocks).collect())
}
