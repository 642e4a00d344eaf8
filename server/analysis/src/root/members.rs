//! The required members of attributes that are written as blocks, in the provider version in use.

use semver::Version;

use super::ProviderChoice;
use crate::ResourceName;

impl ProviderChoice {
    /// The paths of the members that a type requires although its schema does not say so, such as `ingress.protocol`.
    pub fn required_members(&self, name: &ResourceName) -> Vec<&'static str> {
        if let Some(probed) = self.probed(name) {
            return probed.required_members.iter().map(|path| path.as_str()).collect();
        }
        let Some(schema) = self.schema else { return Vec::new() };
        let versions: Vec<&Version> = match self.releases {
            Some(releases) => releases.each().map(|release| &release.version).collect(),
            None => vec![schema.version()],
        };
        foreplan_schemas::members::required(schema.source(), name.mode, &name.kind, &versions)
    }
}
