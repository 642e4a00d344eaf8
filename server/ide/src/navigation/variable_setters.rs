//! Finds what sets a root variable from outside the configuration: variable files and scripts.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::{
    EntryKind, Location, Module, ObjectName, Reader, Source, is_tool_folder, relative_path, repository_of,
};
use foreplan_rules::{Proof, Refusal};
use foreplan_syntax::Name;

use super::{Entity, EntityName};
use crate::Document;
use crate::refactoring::refuse;
use crate::test_files::is_test_file;
use crate::typing::is_name_part;

/// How many levels below the root, and below each folder above it, scripts are looked for.
const SCRIPT_DEPTH: usize = 3;

const SCRIPT_EXTENSIONS: [&str; 10] = ["bash", "bat", "env", "hcl", "mk", "ps1", "py", "sh", "yaml", "yml"];
const SCRIPT_NAMES: [&str; 8] =
    [".env", ".envrc", "Dockerfile", "GNUmakefile", "Jenkinsfile", "Justfile", "Makefile", "justfile"];

impl Document<'_> {
    /// An entity, and in a shared variable file also the variables that the same line sets in other root modules.
    pub(super) fn entities_set_with(&self, entity: &Entity) -> Vec<Entity> {
        let mut entities = vec![entity.clone()];
        if let EntityName::Object(ObjectName::Variable(name)) = &entity.name {
            let others = self.modules_declaring(name).filter(|module| module.folder != entity.folder);
            entities.extend(others.map(|module| Entity { folder: module.folder.clone(), name: entity.name.clone() }));
        }
        entities
    }

    /// The variable files that the roots of a module load or may be given, wherever they are.
    pub(super) fn further_variable_files(&self, proof: &Proof, entity: &Entity) -> Vec<(Arc<Module>, Arc<Source>)> {
        let home = self.checker.module(&entity.folder);
        let of_root = |root: &PathBuf| {
            let reader = self.checker.store().reader();
            let named = self.checker.environment_files(root).iter().map(|path| reader.source(path)).collect();
            [named, self.checker.root(root).variable_files.clone(), proof.checker.unnamed_variable_files(root)].concat()
        };
        let files = self.roots_of(proof, entity).iter().flat_map(of_root).collect::<Vec<_>>();
        files.into_iter().filter(|source| source.is_owned()).map(|source| (home.clone(), source)).collect()
    }

    /// The roots whose root module this is: its own folder, and the Terragrunt units that run it.
    fn roots_of(&self, proof: &Proof, entity: &Entity) -> Vec<PathBuf> {
        let own = proof.roots().find(|root| **root == *entity.folder).cloned();
        own.into_iter().chain(self.units_of(&entity.folder).iter().map(|unit| unit.folder.clone())).collect()
    }

    /// Refuses if a line of a variable file or a test also sets a variable of this name in another module.
    pub(super) fn check_sharing(
        &self,
        proof: &Proof,
        entities: &[Entity],
        name: &Name,
        places: &[Location],
    ) -> Result<(), Refusal> {
        let is_other = |folder: &Path| entities.iter().all(|entity| *entity.folder != *folder);
        let mut files: Vec<_> = entities.iter().flat_map(|entity| self.files_that_may_name(entity)).collect();
        files.retain(|(_, source)| is_test_file(&source.path));
        let others = proof.roots().filter(|folder| is_other(folder)).map(|it| self.checker.module(it));
        for other in others.filter(|module| module.variables.contains_key(name)) {
            let named =
                self.environment_files(&other).into_iter().map(|path| self.checker.store().reader().source(&path));
            files.extend(
                named.chain(proof.checker.unnamed_variable_files(&other.folder)).map(|source| (other.clone(), source)),
            );
        }
        files.retain(|(_, source)| places.iter().any(|place| place.source.id == source.id));
        let mut all = files.iter().flat_map(|(module, source)| self.occurrences(module, source));
        let Some(shared) = all.find(|it| is_other(&it.entity.folder) && places.contains(&it.location)) else {
            return Ok(());
        };
        let (place, other) = (self.place(&shared.location), relative_path(&self.module.folder, &shared.entity.folder));
        let is_unnamed = proof
            .checker
            .unnamed_variable_files(&shared.entity.folder)
            .iter()
            .any(|it| it.id == shared.location.source.id);
        let lost = format!("{place} also sets `{name}` for the module in {other}, which would lose its value.");
        refuse(match is_unnamed {
            true => format!(
                "{place} may also set `{name}` for the module in {other}. To show which root modules use that file, \
                 list it under `environments` in foreplan.toml."
            ),
            false if is_test_file(shared.location.path()) => lost,
            false => format!("{lost} To rename it in all the modules that use that file, start the rename there."),
        })
    }

    /// Refuses if a script sets the variable. It cannot be edited safely, because it may run other roots too.
    pub(super) fn check_scripts(&self, proof: &Proof, entity: &Entity, [old, new]: [&str; 2]) -> Result<(), Refusal> {
        // Nothing watches these files, so the checker's own store must not remember them.
        let store = self.checker.store().fork(Default::default());
        let reader = store.reader();
        let roots = self.roots_of(proof, entity);
        let mut folders: Vec<&Path> = Vec::new();
        for root in &roots {
            let top = repository_of(&reader, root).unwrap_or(root);
            folders.extend(root.ancestors().take_while(|folder| folder.starts_with(top)));
        }
        folders.sort();
        folders.dedup();
        for script in folders.into_iter().flat_map(|folder| self.scripts_below(&reader, folder, SCRIPT_DEPTH)) {
            let bytes = reader.bytes(&script).unwrap_or_default();
            let text = foreplan_analysis::decode(&bytes);
            let line_setting = |name: &str| text.lines().position(|line| sets_variable(line, name));
            if let Some(line) = line_setting(old).filter(|_| line_setting(new).is_none()) {
                let place = format!("{}:{}", relative_path(&self.module.folder, &script), line + 1);
                return refuse(format!(
                    "{place} sets `{old}` with `TF_VAR_` or `-var`. Change that script to set `{new}` first."
                ));
            }
        }
        Ok(())
    }

    /// Finds the scripts below a folder, skipping the folders of other modules.
    fn scripts_below(&self, reader: &Reader, folder: &Path, depth: usize) -> Vec<PathBuf> {
        let mut scripts = Vec::new();
        for entry in reader.listing(folder).iter() {
            let (path, name) = (folder.join(&entry.name), entry.name.as_str());
            let is_script = SCRIPT_NAMES.contains(&name)
                || name.rsplit_once('.').is_some_and(|(_, it)| SCRIPT_EXTENSIONS.contains(&it));
            let is_skipped = entry.is_link || is_tool_folder(name);
            match entry.kind {
                EntryKind::File if is_script => scripts.push(path),
                EntryKind::Folder if depth > 0 && !is_skipped && self.folders.binary_search(&path).is_err() => {
                    scripts.extend(self.scripts_below(reader, &path, depth - 1));
                }
                _ => {}
            }
        }
        scripts
    }
}

/// Whether a line has `TF_VAR_name`, or `-var name=` with any quoting.
fn sets_variable(line: &str, name: &str) -> bool {
    let is_comment = line.trim_start().starts_with('#');
    !is_comment
        && line.match_indices(name).any(|(at, _)| {
            let (before, after) = (&line[..at], &line[at + name.len()..]);
            let flag = before.trim_end_matches([' ', '=', '"', '\'', ',']);
            before.ends_with("TF_VAR_") && !after.starts_with(is_name_part)
                || flag.ends_with("-var") && after.starts_with('=')
        })
}
