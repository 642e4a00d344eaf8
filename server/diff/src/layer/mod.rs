//! Reduces the base's version of some files to what really differs.

mod line_endings;

use std::path::Path;

use foreplan_analysis::{Layer, Store, Version};

/// The entries of a layer that differ from the files under it.
pub(crate) fn without_unchanged(layer: &Layer, under: &Store) -> Layer {
    let reader = under.reader();
    let changed = |(path, version): (&Path, &Version)| {
        let version = match version {
            Version::Text(content) => {
                let adapted = reader.bytes(path).ok().map(|current| line_endings::like(content, &current));
                Version::File(adapted.unwrap_or_else(|| content.clone()))
            }
            other => other.clone(),
        };
        // Files under a link that used to be a folder cannot be read through that link.
        let (is_hidden, link) = (path.parent().and_then(|it| layer.covering(it)).is_some(), under.link_target(path));
        let differs = match &version {
            Version::Absent => link.is_some() || reader.resolve(path).is_some(),
            Version::File(content) => link.is_some() || reader.bytes(path).ok().as_ref() != Some(content),
            Version::Link(target) => link.as_ref() != Some(target),
            _ => true,
        };
        (is_hidden || differs).then(|| (path.to_owned(), version))
    };
    layer.versions().filter_map(changed).collect()
}

/// Whether a layer changes what some paths lead to, and not only the content of files.
pub(crate) fn redirects_paths(layer: &Layer, under: &Store) -> bool {
    layer.versions().any(|(path, version)| {
        matches!(version, Version::Link(_) | Version::UnavailableFolder(_)) || under.link_target(path).is_some()
    })
}
