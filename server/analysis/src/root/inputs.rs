//! The values that a root's variables are given.

use std::path::Path;
use std::sync::Arc;

use foreplan_syntax::Name;

use super::{Assignment, Settings, Unit};
use crate::{EntryKind, Given, Module, Reader, Source, Table, UnitInput, is_automatic};

/// Later sources win, in Terraform's order.
pub(super) fn collect(reader: &Reader, module: &Module, unit: Option<&Unit>, settings: &Settings) -> RootInputs {
    let mut inputs = RootInputs::default();
    if let Some(unit) = unit {
        inputs.set_all(module, unit.other_inputs.as_ref());
        inputs.given.extend(unit.inputs.iter().map(|(name, input)| (name.clone(), Given::Input(input.clone()))));
    }
    inputs.given.extend(settings.environment.iter().map(|(name, text)| (name.into(), Given::Text(text.clone()))));
    let mut automatic = unit.map_or_else(|| variable_files_in(reader, &module.folder), |it| it.variable_files.clone());
    automatic.sort_by_cached_key(|name, _| (name.contains(".auto."), name.clone()));
    automatic.into_values().for_each(|source| inputs.load(module, source));
    if let Some(unit) = unit {
        unit.arguments.iter().for_each(|assignment| inputs.assign(reader, module, assignment));
        inputs.set_all(module, unit.overriding_inputs.as_ref());
    }
    settings.assignments.iter().for_each(|assignment| inputs.assign(reader, module, assignment));
    let saved = settings.saved_plan.iter().flat_map(|plan| plan.variables());
    inputs.given.extend(saved.map(|(name, value)| (name.clone(), Given::Saved(value))));
    inputs
}

/// The variable files in a folder that Terraform loads automatically, by name.
pub fn variable_files_in(reader: &Reader, folder: &Path) -> Table<String, Arc<Source>> {
    let listing = reader.listing(folder);
    let entries = listing.iter().filter(|entry| entry.kind != EntryKind::Folder && is_automatic(&entry.name));
    entries
        .map(|entry| (entry.name.clone(), reader.source(&folder.join(&entry.name))))
        // Terraform takes a link to nothing as absent under its own name, though not as an `.auto.tfvars`.
        .filter(|(name, it)| reader.resolve(&it.path).is_some() || name.contains(".auto.") || it.unprepared.is_some())
        .collect()
}

#[derive(Default)]
pub(super) struct RootInputs {
    pub given: Table<Name, Given>,
    pub overridden: Table<Name, Given>,
    pub files: Vec<Arc<Source>>,
}

impl RootInputs {
    fn assign(&mut self, reader: &Reader, module: &Module, assignment: &Assignment) {
        match assignment {
            Assignment::Variable { name, text } => drop(self.given.insert(name.into(), Given::Text(text.clone()))),
            Assignment::File(path) => self.load(module, reader.source(path)),
        }
    }

    fn load(&mut self, module: &Module, source: Arc<Source>) {
        if source.is_unreadable() {
            for name in module.variables.keys() {
                let earlier = self.given.insert(name.clone(), Given::Unreadable);
                self.overridden.extend(earlier.map(|earlier| (name.clone(), earlier)));
            }
        }
        for (index, attribute) in source.tree.body.attributes.iter().enumerate() {
            self.given.insert(attribute.name.text.clone(), Given::Attribute(source.clone(), index));
        }
        self.files.push(source);
    }

    fn set_all(&mut self, module: &Module, input: Option<&UnitInput>) {
        let Some(input) = input.map(|input| UnitInput { is_fallback: true, ..input.clone() }) else { return };
        for name in module.variables.keys() {
            let earlier = self.given.insert(name.clone(), Given::Input(input.clone()));
            self.overridden.extend(earlier.map(|earlier| (name.clone(), earlier)));
        }
    }
}
