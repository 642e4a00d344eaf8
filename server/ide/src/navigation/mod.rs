//! Definitions, references and renaming, which are all based on the occurrences of a name.

mod occurrences;
mod output_readers;
mod rename;
mod state_outputs;
mod state_readers;
mod test_files;
mod variable_setters;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::ObjectName;
use foreplan_analysis::{EntryKind, FileKind, Location, Module, Source};
use foreplan_syntax::Span;

use crate::Document;
use crate::document::touches;
use crate::test_files::is_test_file;

/// How far below a module its variable files and test files are looked for.
const VARIABLES_DEPTH: usize = 4;

/// Something that has a name, and the folder of its module.
#[derive(Debug, Clone, PartialEq, Eq)]
struct Entity {
    folder: Arc<Path>,
    name: EntityName,
}

#[derive(Debug, Clone, PartialEq, Eq)]
enum EntityName {
    Object(ObjectName),
    /// A loop variable, an iterator or a test's run, by where it is bound.
    Bound(Location),
}

#[derive(Debug, Clone)]
struct Occurrence {
    entity: Entity,
    /// The name alone, without quotes.
    location: Location,
    /// The name with its prefix, such as `var.`.
    extent: Span,
    role: Role,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Role {
    Declaration,
    /// A module input, or a line of a variable file.
    Assignment,
    Read,
    /// In a `moved` or `removed` block.
    History,
}

/// An occurrence, in the same file, of the name under the cursor.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Highlight {
    pub span: Span,
    pub is_write: bool,
}

impl Document<'_> {
    /// There are several definitions only for a name in a variable file that several root modules share.
    pub fn definitions(&self, offset: u32) -> Vec<Location> {
        let shared = self.occurrence_at(offset).map(|found| self.entities_set_with(&found.entity)).unwrap_or_default();
        match shared.len() {
            0 | 1 => self.definition(offset).into_iter().collect(),
            _ => shared.iter().filter_map(|entity| self.declaration(entity)).collect(),
        }
    }

    fn definition(&self, offset: u32) -> Option<Location> {
        if let Some(declared) = self.member_at(offset).and_then(|(_, member, _)| member.declared) {
            return Some(declared);
        }
        if self.is_terragrunt() {
            return self.terragrunt_definition(offset);
        }
        let Some(occurrence) = self.occurrence_at(offset) else {
            return self.module_sources().into_iter().find(|(span, _)| touches(*span, offset)).map(|(_, start)| start);
        };
        let in_unit = || {
            let EntityName::Object(name) = &occurrence.entity.name else { return None };
            let module = Some(&self.root().tree.module).filter(|module| module.folder == occurrence.entity.folder)?;
            module.declared(name)?.name().map(|it| occurrences::name_location(it.source, &it).as_written())
        };
        self.declaration(&occurrence.entity).or_else(in_unit)
    }

    /// Finds the references in this module, its callers, its variable files, its tests and the readers of its state.
    pub fn references(&self, offset: u32, with_declaration: bool) -> Vec<Location> {
        let entities =
            self.occurrence_at(offset).map(|found| self.entities_set_with(&found.entity)).unwrap_or_default();
        let all = distinct(entities.iter().flat_map(|entity| self.everywhere(entity)));
        all.into_iter().filter(|it| with_declaration || it.role != Role::Declaration).map(|it| it.location).collect()
    }

    /// The names that this file declares and that expressions can refer to.
    pub fn declared_names(&self) -> Vec<Span> {
        let blocks = self.source.tree.body.blocks.iter().filter(|_| self.is_configuration());
        let declared = blocks.flat_map(ObjectName::declared_by);
        let referable = declared.filter(|(name, _)| !matches!(name, ObjectName::Check(_) | ObjectName::Provider(_)));
        referable.map(|(_, word)| crate::document::unquoted(&self.source, word.span)).collect()
    }

    pub fn highlights(&self, offset: u32) -> Vec<Highlight> {
        let all = self.occurrences(&self.module, &self.source);
        let entity = nearest(&all, offset).map(|found| &found.entity);
        let highlight = |it: &Occurrence| Highlight {
            span: it.location.span,
            is_write: matches!(it.role, Role::Declaration | Role::Assignment),
        };
        all.iter().filter(|it| Some(&it.entity) == entity).map(highlight).collect()
    }

    /// Whether anything declares, reads or sets a name of this document's module.
    pub(crate) fn is_named_anywhere(&self, name: ObjectName) -> bool {
        !self.everywhere(&Entity { folder: self.module.folder.clone(), name: EntityName::Object(name) }).is_empty()
    }

    /// The references to an object of this document's module, without those in `moved` and `removed` blocks.
    pub(crate) fn places_that_read(&self, name: ObjectName) -> Vec<Location> {
        let all = self.everywhere(&Entity { folder: self.module.folder.clone(), name: EntityName::Object(name) });
        all.into_iter().filter(|it| it.role == Role::Read).map(|it| it.location).collect()
    }

    fn occurrence_at(&self, offset: u32) -> Option<Occurrence> {
        self.state_output_at(offset).or_else(|| nearest(&self.occurrences(&self.module, &self.source), offset).cloned())
    }

    fn declaration(&self, entity: &Entity) -> Option<Location> {
        match &entity.name {
            EntityName::Bound(location) => Some(location.clone()),
            EntityName::Object(name) => self
                .checker
                .module(&entity.folder)
                .declared(name)?
                .name()
                .map(|it| occurrences::name_location(it.source, &it)),
        }
    }

    fn everywhere(&self, entity: &Entity) -> Vec<Occurrence> {
        [self.occurrences_in(&self.files_that_may_name(entity), entity), self.reads_from_state(entity)].concat()
    }

    fn occurrences_in(&self, files: &[(Arc<Module>, Arc<Source>)], entity: &Entity) -> Vec<Occurrence> {
        let all = files.iter().flat_map(|(module, source)| self.occurrences(module, source));
        distinct(all.filter(|it| it.entity == *entity))
    }

    fn files_that_may_name(&self, entity: &Entity) -> Vec<(Arc<Module>, Arc<Source>)> {
        let home = self.checker.module(&entity.folder);
        let mut modules = vec![home.clone(), self.module.clone()];
        if matches!(entity.name, EntityName::Object(ObjectName::Variable(_) | ObjectName::Output(_))) {
            modules.extend(self.checker.callers(self.folders, &entity.folder));
        }
        let mut files: Vec<(Arc<Module>, Arc<Source>)> = Vec::new();
        let reader = self.checker.store().reader();
        // A `.tf` file that a `.tofu` file hides is not part of the module, but must be renamed with it.
        for module in modules {
            let listing = reader.listing(&module.folder);
            let paths = listing.iter().filter(|it| it.kind == EntryKind::File).map(|it| module.folder.join(&it.name));
            let paths = paths.filter(|path| FileKind::of(path) == FileKind::Configuration);
            files.extend(paths.map(|path| (module.clone(), reader.source(&path))));
        }
        for unit in self.units_of(&entity.folder) {
            let beside = unit.added.iter().filter(|source| !source.is_generated());
            files.extend(beside.map(|source| (home.clone(), source.clone())));
        }
        // The tests of any module may run or override this one.
        let tested = self.folders.iter().map(|folder| self.checker.module(folder)).chain([home.clone()]);
        for module in tested {
            let tests = self.files_below(&module.folder, VARIABLES_DEPTH, is_test_file);
            files.extend(tests.into_iter().map(|source| (module.clone(), source)));
        }
        match entity.name {
            EntityName::Object(ObjectName::Variable(_)) => {
                let is_variables = |path: &Path| FileKind::of(path) == FileKind::Variables;
                let near = self.files_below(&entity.folder, VARIABLES_DEPTH, is_variables);
                let named = self.environment_files(&home).into_iter().map(|path| reader.source(&path));
                files.extend(near.into_iter().chain(named).map(|source| (home.clone(), source)));
                let units = self.units_of(&entity.folder);
                files.extend(units.iter().flat_map(|unit| &unit.files).map(|source| (home.clone(), source.clone())));
            }
            // An `import` block of a root may reach any number of modules down.
            EntityName::Object(ObjectName::Resource(_) | ObjectName::Call(_)) => {
                for module in self.folders.iter().map(|folder| self.checker.module(folder)) {
                    files.extend(module.imports.iter().map(|it| (module.clone(), it.block().source.clone())));
                }
            }
            _ => {}
        }
        files.sort_by_key(|(module, source)| (source.id, module.folder.clone()));
        files.dedup_by_key(|(module, source)| (source.id, module.folder.clone()));
        files
    }

    /// The Terragrunt units that run the module in a folder.
    fn units_of(&self, folder: &Path) -> Vec<Arc<foreplan_analysis::Unit>> {
        let mut units = self.checker.units(self.folders);
        units.retain(|unit| unit.module.as_ref().is_some_and(|module| *module.folder == *folder));
        units
    }

    /// Returns the variable files of a module's environments. Empty for a module that is not a root.
    fn environment_files(&self, module: &Module) -> BTreeSet<PathBuf> {
        let files = self.checker.environment_files(&module.folder);
        let is_root =
            || module.requirements.has_backend || self.checker.callers(self.folders, &module.folder).is_empty();
        if !files.is_empty() && is_root() { files } else { BTreeSet::new() }
    }

    /// Finds files in a folder, in its `tests` folder, and in subfolders that are not modules.
    fn files_below(&self, folder: &Path, depth: usize, is_wanted: fn(&Path) -> bool) -> Vec<Arc<Source>> {
        let reader = self.checker.store().reader();
        let mut sources = Vec::new();
        for entry in reader.listing(folder).iter() {
            let path = folder.join(&entry.name);
            let is_searched = || depth > 0 && !entry.is_link && !entry.name.starts_with('.');
            match entry.kind {
                EntryKind::File if is_wanted(&path) => sources.push(reader.source(&path)),
                EntryKind::Folder
                    if is_searched() && (entry.name == "tests" || self.checker.module(&path).sources.is_empty()) =>
                {
                    sources.extend(self.files_below(&path, depth - 1, is_wanted));
                }
                _ => {}
            }
        }
        sources
    }
}

/// Sorts occurrences, and keeps one for each place.
fn distinct(occurrences: impl Iterator<Item = Occurrence>) -> Vec<Occurrence> {
    let mut all: Vec<Occurrence> = occurrences.collect();
    all.sort_by(|left, right| left.location.cmp(&right.location));
    all.dedup_by(|left, right| left.location == right.location);
    all
}

fn nearest(occurrences: &[Occurrence], offset: u32) -> Option<&Occurrence> {
    occurrences.iter().filter(|it| touches(it.extent, offset)).min_by_key(|it| it.extent.end - it.extent.start)
}
