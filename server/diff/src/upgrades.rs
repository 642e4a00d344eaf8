//! Finds the providers whose version an edit changes.

use std::path::PathBuf;

use foreplan_analysis::{ProviderChoice, Root};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct ProviderChange {
    pub source: String,
    /// Before and after.
    pub versions: [String; 2],
    /// Whether Foreplan has the schema of the new version. Otherwise it cannot say what that version rejects.
    pub has_schema: bool,
    pub root: PathBuf,
}

pub(crate) fn between(old: &Root, new: &Root) -> Vec<ProviderChange> {
    let change = |after: &ProviderChoice| {
        let before = old.providers.values().find(|before| before.source == after.source)?;
        let versions = [before.version.as_ref()?, after.version.as_ref()?];
        let is_released = after.releases.is_some_and(|releases| releases.upper.version == *versions[1]);
        (versions[0] != versions[1]).then(|| ProviderChange {
            source: after.source.to_string(),
            versions: versions.map(ToString::to_string),
            has_schema: is_released || after.added.or(after.schema).is_some_and(|it| it.version() == versions[1]),
            root: new.folder().into(),
        })
    };
    new.providers.values().filter_map(|choice| change(choice)).collect()
}
