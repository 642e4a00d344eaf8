//! Renames an object, and adds the `moved` block that keeps its existing resources.

use std::collections::BTreeSet;

use foreplan_analysis::{Address, ObjectName};
use foreplan_analysis::{At, Location, Module, is_reserved_variable_name};
use foreplan_diff::{prove_refactoring, prove_same_values};
use foreplan_rules::{Edit, Proof, Refusal};
use foreplan_syntax::Expr;
use foreplan_syntax::{Lexer, Span, TokenKind, format};

use super::{Entity, EntityName, Occurrence, Role};
use crate::Document;
use crate::refactoring::refuse;
use crate::test_files::is_test_file;

impl Document<'_> {
    /// The name under the cursor.
    pub fn prepare_rename(&self, offset: u32) -> Result<Location, Refusal> {
        Ok(self.renamable(offset)?.0.location)
    }

    /// Returns sorted edits that do not overlap. They are verified for every root and environment that reads them.
    pub fn rename(&self, offset: u32, new_name: &str) -> Result<Vec<Edit>, Refusal> {
        let (Occurrence { entity, location, .. }, object, declaration) = self.renamable(offset)?;
        if location.text() == new_name {
            return Ok(Vec::new());
        }
        let renamed = object.renamed(new_name);
        self.check_name(&entity, &renamed, new_name)?;
        let (proof, mut files) = (self.proof(), self.files_that_may_name(&entity));
        if let ObjectName::Variable(_) = object {
            files.extend(self.further_variable_files(&proof, &entity));
        }
        let occurrences = self.occurrences_in(&files, &entity);
        let home = |source: &foreplan_analysis::Source| source.path.parent() == Some(&*entity.folder);
        for (_, source) in files {
            if is_test_file(&source.path) && source.is_json() && source.text.contains(location.text()) {
                let place = self.place(&Location { span: Span::default(), source });
                return refuse(format!(
                    "The test at {place} may use this name, and Foreplan cannot edit tests that are written in JSON."
                ));
            }
            if !source.tree.errors.is_empty() && (home(&source) || source.text.contains(location.text())) {
                let place = self.place(&Location { span: source.tree.errors[0].span, source });
                return refuse(format!(
                    "Fix the syntax error at {place} first. Until then, some references may not be found."
                ));
            }
        }
        // Earlier moves stay as they are, and chain to the new one.
        let places: Vec<Location> =
            occurrences.into_iter().filter(|it| it.role != Role::History).map(|it| it.location).collect();
        self.check_links(&places)?;
        self.check_units(&entity, &object, &places)?;
        let mut state_reads = Vec::new();
        match &object {
            ObjectName::Variable(name) => {
                self.check_sharing(&proof, &entity, name, &places)?;
                self.check_scripts(&proof, &entity, [name, new_name])?;
            }
            ObjectName::Output(name) => state_reads = self.check_output_readers(&proof, &declaration, name)?,
            _ => {}
        }
        self.check_links(&state_reads)?;
        if self.state_output_at(location.span.start).is_some() && !state_reads.contains(&location) {
            return refuse("This output is declared in a root module outside the workspace, which cannot be edited.");
        }
        let replaced = |places: &[Location]| -> Vec<Edit> {
            let in_files = places.chunk_by(|left, right| left.path() == right.path());
            in_files.flat_map(|places| replace_all(places, new_name)).collect()
        };
        let mut edits = replaced(&places);
        if let Some((from, to)) = Address::of(&object).zip(Address::of(&renamed)) {
            edits.extend(self.record_move(&self.checker.module(&entity.folder), &declaration, &from, &to)?);
        }
        edits.sort_by(|left, right| left.location.cmp(&right.location));
        let tried = [edits.clone(), self.after_init(&proof, &declaration, &object, new_name)].concat();
        let renamed_variable = matches!(object, ObjectName::Variable(_)).then(|| [object.name(), new_name]);
        prove_refactoring(&proof, &tried, renamed_variable)?;
        if !state_reads.is_empty() {
            let all: BTreeSet<Location> = places.into_iter().chain(state_reads.iter().cloned()).collect();
            edits = replaced(&Vec::from_iter(all));
            prove_same_values(&proof, &edits, state_reads.iter().map(Location::path))?;
        }
        Ok(edits)
    }

    /// What `terraform init` will change in each list of installed modules after a call is renamed. Without that, the
    /// proof would find the modules below the call missing.
    fn after_init(&self, proof: &Proof, declaration: &Location, object: &ObjectName, new_name: &str) -> Vec<Edit> {
        let ObjectName::Call(old_name) = object else { return Vec::new() };
        let (reader, mut edits) = (self.checker.store().reader(), Vec::new());
        for folder in proof.roots_reading([declaration.path()]) {
            let path = self.checker.settings().installation.manifest_of(&folder);
            if reader.resolve(&path).is_none() {
                continue;
            }
            let (root, source) = (self.checker.root(&folder), reader.source(&path));
            let mut text = source.text.to_string();
            for node in root.tree.all().into_iter().filter(|it| Some(&*it.module.folder) == declaration.path().parent())
            {
                let outer: String = node.address.split('.').skip(1).step_by(2).map(|call| format!("{call}.")).collect();
                for end in ['"', '.'] {
                    text = text.replace(&format!("\"{outer}{old_name}{end}"), &format!("\"{outer}{new_name}{end}"));
                }
            }
            edits.push(Edit { location: Location { span: Span::new(0, source.text.len()), source }, text });
        }
        edits
    }

    /// Finds the renamable name under the cursor, and its declaration.
    fn renamable(&self, offset: u32) -> Result<(Occurrence, ObjectName, Location), Refusal> {
        let object_of = |occurrence: Occurrence| match occurrence.entity.name.clone() {
            EntityName::Bound(_)
            | EntityName::Object(ObjectName::Provider(_) | ObjectName::Action(_) | ObjectName::Check(_)) => None,
            EntityName::Object(object) => Some((occurrence, object)),
        };
        let Some((occurrence, object)) = self.occurrence_at(offset).and_then(object_of) else {
            return refuse(
                "Only variables, local values, outputs, resources, data sources and module calls can be renamed.",
            );
        };
        match self.declaration(&occurrence.entity) {
            None => refuse(format!("`{}` is not declared.", occurrence.location.text())),
            Some(declaration) if self.checker.is_installed(self.folders, &declaration.source) => {
                refuse("This name is declared in a downloaded module, which cannot be edited.")
            }
            Some(declaration) => Ok((occurrence, object, declaration)),
        }
    }

    fn check_name(&self, entity: &Entity, renamed: &ObjectName, name: &str) -> Result<(), Refusal> {
        if !Lexer::new(name, 0).next().is_some_and(|it| it.kind == TokenKind::Name && it.text(name) == name) {
            return refuse(
                "A name must start with a letter or `_`, and may contain only letters, digits, `_` and `-`.",
            );
        }
        if is_reserved_variable_name(name) && matches!(entity.name, EntityName::Object(ObjectName::Variable(_))) {
            return refuse(format!("`{name}` is reserved and cannot be used as a variable name."));
        }
        match self.declaration(&Entity { folder: entity.folder.clone(), name: EntityName::Object(renamed.clone()) }) {
            Some(other) => refuse(format!("`{name}` is already declared at {}.", self.place(&other))),
            None => Ok(()),
        }
    }

    /// Refuses to edit a linked file, which can mean something different in each module that links to it.
    fn check_links(&self, places: &[Location]) -> Result<(), Refusal> {
        match places.iter().find(|place| self.is_link(place.path())) {
            Some(place) => refuse(format!(
                "{} is in a file that is a symbolic link. Editing it could affect other modules.",
                self.place(place)
            )),
            None => Ok(()),
        }
    }

    /// Refuses if a Terragrunt input cannot be renamed. Terragrunt ignores unused inputs, so a missed one would go
    /// unnoticed.
    fn check_units(&self, entity: &Entity, object: &ObjectName, places: &[Location]) -> Result<(), Refusal> {
        let is_renamed = |key: &Location| places.iter().any(|it| it.path() == key.path() && key.span.contains(it.span));
        for unit in self.checker.units(self.folders) {
            let runs_it = unit.module.as_ref().is_some_and(|module| module.folder == entity.folder);
            let mut generated = unit.added.iter().filter(|source| runs_it && source.is_generated());
            if let Some(source) = generated.find(|source| source.text.contains(&object.to_string())) {
                let place = self.place(&Location { source: source.clone(), span: Span::default() }.as_written());
                return refuse(format!(
                    "The `generate` block at {place} writes a file that uses this name, and Foreplan cannot \
                     edit generated files."
                ));
            }
            let ObjectName::Variable(name) = object else { continue };
            let Some(input) = unit.inputs.get(name) else {
                let Some(unlisted) = unit.unlisted_inputs().filter(|_| runs_it) else { continue };
                let place = self.place(&unlisted.key);
                return refuse(format!(
                    "The inputs at {place} cannot be determined from the configuration, and they may set `{name}`."
                ));
            };
            let needs_it = unit.module.as_ref().is_some_and(|module| module.variables.contains_key(name));
            let place = self.place(&input.key);
            match (runs_it, is_renamed(&input.key)) {
                (true, false) => {
                    return refuse(format!(
                        "The inputs at {place} set `{name}` indirectly, so they cannot be updated automatically."
                    ));
                }
                (false, true) if needs_it => {
                    return refuse(format!(
                        "{place} also sets `{name}` for another module, which would lose its value."
                    ));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn record_move(
        &self,
        module: &Module,
        declaration: &Location,
        from: &Address,
        to: &Address,
    ) -> Result<Vec<Edit>, Refusal> {
        for moved in module.moved_blocks() {
            let Some((_, old)) = moved.from().filter(|(address, _)| address == to) else { continue };
            // Renaming back to an earlier name reverses its block, because a second block would form a cycle.
            if let Some((_, new)) = moved.to().filter(|(address, _)| address == from) {
                let swap = |place: At<Expr>, other: At<Expr>| Edit {
                    location: place.location_of(place.span),
                    text: other.text().into(),
                };
                // Only one block may end at an address, so the earlier moves lead to the start of this one.
                let earlier = module.moved_blocks().filter_map(|it| it.to()).filter(|(address, _)| address == to);
                return Ok(earlier.map(|(_, end)| swap(end, new)).chain([swap(old, new), swap(new, old)]).collect());
            }
            let block = moved.block();
            let place = self.place(&block.location_of(block.header()));
            return refuse(format!(
                "The `{}` block at {place} says that `{to}` was moved or removed, so that name cannot be reused.",
                block.kind.text
            ));
        }
        let (source, offset) = if declaration.source.is_json() {
            let native = module.sources.iter().find(|it| !it.is_json() && !foreplan_analysis::is_override(&it.path));
            let Some(source) = native else {
                return refuse(
                    "This rename needs a `moved` block, and Foreplan cannot add one to a JSON file. Add a .tf \
                     file to the module.",
                );
            };
            (source, source.text.trim_end().len())
        } else {
            let source = &declaration.source;
            let block = source.tree.body.blocks.iter().find(|block| block.span.contains(declaration.span));
            let end = block.map_or(source.text.len(), |block| block.span.end as usize);
            let line_end = Lexer::new(&source.text, end).find(|token| token.kind == TokenKind::Newline);
            (source, line_end.map_or(source.text.len(), |token| token.span.start as usize))
        };
        let text = format!("\n\nmoved {{\n  from = {from}\n  to   = {to}\n}}");
        let text = if source.text.contains("\r\n") { text.replace('\n', "\r\n") } else { text };
        Ok(vec![Edit { location: Location { source: source.clone(), span: Span::new(offset, offset) }, text }])
    }
}

/// Replaces sorted places in one file. A formatted file stays formatted, which may move the `=` on other lines.
fn replace_all(places: &[Location], name: &str) -> Vec<Edit> {
    let source = &places[0].source;
    let mut raw = source.text.to_string();
    places.iter().rev().for_each(|place| raw.replace_range(place.span.range(), name));
    let is_formatted = !source.is_json() && format(&source.text) == *source.text;
    let tidy =
        is_formatted.then(|| format(&raw)).filter(|tidy| *tidy != raw && tidy.lines().count() == raw.lines().count());
    let Some(tidy) = tidy else {
        return places.iter().map(|place| Edit { location: place.clone(), text: name.into() }).collect();
    };
    let (mut edits, mut start) = (Vec::new(), 0);
    for (old, new) in source.text.split_inclusive('\n').zip(tidy.split_inclusive('\n')) {
        let same = |(left, right): &(char, char)| left == right;
        let width = |(character, _): (char, char)| character.len_utf8();
        let head: usize = old.chars().zip(new.chars()).take_while(same).map(width).sum();
        let tail: usize = old[head..].chars().rev().zip(new[head..].chars().rev()).take_while(same).map(width).sum();
        if old != new {
            let location = Location { source: source.clone(), span: Span::new(start + head, start + old.len() - tail) };
            edits.push(Edit { location, text: new[head..new.len() - tail].into() });
        }
        start += old.len();
    }
    edits
}
