//! Which engine a root is run with.

use foreplan_schemas::quirks::VersionRange;
use foreplan_value::{Dialect, Engine};
use semver::Version;

use super::LockFile;
use super::ModuleNode;
use super::version_file::{VersionRequest, requests_for};
use crate::{Reader, Settings};

/// A setting decides, then a version manager's file, then the newest release that `required_version` allows.
pub(super) fn choose(
    reader: &Reader,
    folder: &std::path::Path,
    tree: &ModuleNode,
    lock: &LockFile,
    settings: &Settings,
) -> (Dialect, Option<Version>) {
    let nodes = tree.all();
    let mut allowed = VersionRange::default();
    nodes.iter().for_each(|node| allowed.narrow(&node.module.requirements.engine));
    let requests = requests_for(reader, folder, &allowed);
    let engine = settings.engine.unwrap_or_else(|| match requests.first() {
        _ if lock.is_opentofu || nodes.iter().any(|node| node.module.uses_opentofu()) => Engine::OpenTofu,
        Some((engine, _)) => *engine,
        None => Engine::Terraform,
    });
    let newest = if engine == Engine::OpenTofu { Dialect::NEWEST_OPENTOFU } else { Dialect::NEWEST_TERRAFORM };
    let minor_of = |version: &Version| if version.major == 0 { 0 } else { version.minor as u32 };
    let request = requests.iter().find(|(requested, _)| *requested == engine).map(|(_, request)| request);
    if let Some(version) = settings.engine_version.as_ref().or(request.and_then(VersionRequest::exact)) {
        return (Dialect { engine, minor: minor_of(version) }, Some(version.clone()));
    }
    if let Some(version) = request.and_then(|request| request.resolve(newest, &allowed)) {
        return (Dialect { engine, minor: minor_of(&version) }, None);
    }
    if allowed.allows(&Version::new(1, newest.minor.into(), 0)) {
        return (newest, None);
    }
    let below_one = Some(Version::new(0, 15, 0)).filter(|version| allowed.allows(version));
    let minor = allowed.edges().into_iter().chain(below_one).max().as_ref().map_or(newest.minor, minor_of);
    // OpenTofu began at 1.6, and reads an older bound as being about Terraform.
    (Dialect { engine, minor: if engine == Engine::OpenTofu { minor.max(6) } else { minor } }, None)
}
