//! Lists the IAM actions of each AWS service.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use anyhow::Result;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::model::Models;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Service {
    actions: BTreeMap<String, IgnoredAny>,
}

/// `policies` is the table of cfn-lint, which has the names in lower case. An action gets the capitals of the operation
/// of the same name, if there is one.
pub fn table(policies: &Path, models: &Models) -> Result<String> {
    let services: BTreeMap<String, Service> = serde_json::from_slice(&std::fs::read(policies)?)?;
    let spellings: HashMap<String, &str> = models.operation_names().map(|name| (name.to_lowercase(), name)).collect();
    let line = |(prefix, service): (&String, &Service)| {
        let actions = service.actions.keys().map(|name| spellings.get(name).copied().unwrap_or(name));
        format!("{prefix}\t{}\n", actions.collect::<Vec<_>>().join(" "))
    };
    Ok(services.iter().map(line).collect())
}
