//! Which engine a root is run with.

use foreplan_schemas::quirks::{VersionRange, parse_version};
use foreplan_value::{Dialect, Engine};
use semver::Version;

use super::ModuleNode;
use super::providers::LockFile;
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
    let managed = version_file(reader, folder);
    let engine = settings.engine.unwrap_or_else(|| match managed {
        _ if lock.is_opentofu || nodes.iter().any(|node| node.module.uses_opentofu()) => Engine::OpenTofu,
        Some((engine, _)) => engine,
        None => Engine::Terraform,
    });
    let newest = if engine == Engine::OpenTofu { Dialect::NEWEST_OPENTOFU } else { Dialect::NEWEST_TERRAFORM };
    let minor_of = |version: &Version| if version.major == 0 { 0 } else { version.minor as u32 };
    let pinned = managed.filter(|(pinned, _)| *pinned == engine).and_then(|(_, version)| version);
    if let Some(version) = settings.engine_version.as_ref().or(pinned.as_ref()) {
        return (Dialect { engine, minor: minor_of(version) }, Some(version.clone()));
    }
    let mut allowed = VersionRange::default();
    nodes.iter().for_each(|node| allowed.narrow(&node.module.requirements.engine));
    if allowed.allows(&Version::new(1, newest.minor.into(), 0)) {
        return (newest, None);
    }
    let below_one = Some(Version::new(0, 15, 0)).filter(|version| allowed.allows(version));
    let minor = allowed.edges().into_iter().chain(below_one).max().as_ref().map_or(newest.minor, minor_of);
    // OpenTofu began at 1.6, and reads an older bound as being about Terraform.
    (Dialect { engine, minor: if engine == Engine::OpenTofu { minor.max(6) } else { minor } }, None)
}

/// The nearest file of tfenv or tofuenv, up to the top of the repository. It may say `latest` and name no version.
fn version_file(reader: &Reader, root: &std::path::Path) -> Option<(Engine, Option<Version>)> {
    let top = super::repository_of(reader, root);
    for folder in root.ancestors().take_while(|folder| top.is_none_or(|top| folder.starts_with(top))) {
        for (name, engine) in [(".opentofu-version", Engine::OpenTofu), (".terraform-version", Engine::Terraform)] {
            if reader.has(folder, name) {
                let bytes = reader.bytes(&folder.join(name)).ok()?;
                let version = parse_version(crate::decode(&bytes).trim_start_matches('\u{feff}'));
                return Some((engine, version.map(|(version, _)| version)));
            }
        }
    }
    None
}
