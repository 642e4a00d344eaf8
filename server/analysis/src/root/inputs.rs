//! The values that a root's variables are given.

use std::path::Path;
use std::sync::Arc;

use foreplan_syntax::Name;

use super::{Assignment, Settings};
use crate::module::Given;
use crate::{EntryKind, Reader, Source, Table};

/// Later sources win, in Terraform's order.
pub(super) fn collect(reader: &Reader, folder: &Path, settings: &Settings) -> (Table<Name, Given>, Vec<Arc<Source>>) {
    let listing = reader.listing(folder);
    let names = || listing.iter().filter(|entry| entry.kind != EntryKind::Folder).map(|entry| entry.name.as_str());
    let stem = |name: &str| name.strip_suffix(".json").unwrap_or(name).to_owned();
    let automatic = names()
        // Terraform takes a link to nothing as absent under this name, though not as an `.auto.tfvars`.
        .filter(|name| stem(name) == "terraform.tfvars" && reader.resolve(&folder.join(name)).is_some())
        .chain(names().filter(|name| stem(name).ends_with(".auto.tfvars")))
        .map(|name| Assignment::File(folder.join(name)));
    let environment = settings.environment.iter().cloned().map(|(name, text)| Assignment::Variable { name, text });

    let mut given = Table::default();
    let mut files = Vec::new();
    for assignment in environment.chain(automatic).chain(settings.assignments.iter().cloned()) {
        match assignment {
            Assignment::Variable { name, text } => drop(given.insert(name.into(), Given::Text(text))),
            Assignment::File(path) => {
                reader.resolve(&path);
                let source = reader.source(&path);
                for (index, attribute) in source.tree.body.attributes.iter().enumerate() {
                    given.insert(attribute.name.text.clone(), Given::Attribute(source.clone(), index));
                }
                files.push(source);
            }
        }
    }
    (given, files)
}
