//! The part of `invalid-provider-wiring` that finds a provider whose source is missing.

use foreplan_analysis::{Module, Omitted, ProviderName};
use semver::Version;

use crate::context::Context;
use crate::finding::{Message, Severity};

/// Popular providers of which the namespace `hashicorp` has no copy. Some others have one, such as `github`.
const THIRD_PARTY: [&str; 30] = [
    "Azure/azapi",
    "DataDog/datadog",
    "PagerDuty/pagerduty",
    "argoproj-labs/argocd",
    "carlpett/sops",
    "cloudflare/cloudflare",
    "confluentinc/confluent",
    "cyrilgdn/postgresql",
    "databricks/databricks",
    "digitalocean/digitalocean",
    "dmacvicar/libvirt",
    "fastly/fastly",
    "fluxcd/flux",
    "gavinbunney/kubectl",
    "gitlabhq/gitlab",
    "grafana/grafana",
    "heroku/heroku",
    "hetznercloud/hcloud",
    "jianyuan/sentry",
    "keycloak/keycloak",
    "kreuzwerker/docker",
    "linode/linode",
    "microsoft/azuredevops",
    "mongodb/mongodbatlas",
    "newrelic/newrelic",
    "okta/okta",
    "rancher/rancher2",
    "snowflakedb/snowflake",
    "tailscale/tailscale",
    "terraform-provider-openstack/openstack",
];

pub(super) fn check(context: &Context, module: &Module) {
    // Terraform 0.12 has no sources, and a generated file may declare any.
    let needs_sources = || {
        let is_old = |it: &Module| it.requirements.engine.end().is_some_and(|end| *end <= Version::new(0, 13, 0));
        !is_old(module) && !is_old(&context.root.tree.module) && module.omitted() == Omitted::Nothing
    };
    let mut reported = Vec::new();
    for block in module.resources.values().map(|declaration| declaration.block()) {
        let local = ProviderName::asked_for_by(block.node).local;
        if module.requirements.providers.get(&local).is_some() || reported.contains(&local) {
            continue;
        }
        let is_it = |source: &&&str| source.split_once('/').is_some_and(|(_, name)| name == local);
        let Some(usual) = THIRD_PARTY.iter().find(is_it).filter(|_| needs_sources()) else { continue };
        let in_root = context.root.tree.module.requirements.providers.get(&local).map(|(source, _)| source.as_str());
        let message = Message::new(format!("This module does not declare the source of the provider `{local}`."))
            .explained(format!("`init` will look for `hashicorp/{local}`, which does not exist."))
            .with_help(format!(
                "Add `{local} = {{ source = \"{}\" }}` to `required_providers` in this module.",
                in_root.unwrap_or(usual)
            ));
        context.remark(Severity::Warning, block.location_of(block.header()), message);
        reported.push(local);
    }
}
