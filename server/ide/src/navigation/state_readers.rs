//! Decides what the rename of an output means for the code that reads it from the state of a root.
//!
//! The state keeps the old name until the root is applied. A reader is therefore renamed only if it surely reads that
//! state, and would fail rather than use a fallback value in the meantime.

use std::path::Path;

use foreplan_analysis::{
    EscapeKind, Location, Match, OutputSource, Root, STATE_OUTPUT_ATTRIBUTES, StateAddress, StateRead, Target, escapes,
};
use foreplan_rules::Refusal;
use foreplan_syntax::{ExprKind, Name, Word};
use foreplan_workspace::StateBlock;

use super::occurrences::name_location;
use super::output_readers::names_in;
use crate::Document;
use crate::cursor::split;
use crate::refactoring::refuse;

/// Roots, each with whether the output is nested inside one of the root's own outputs.
type States<'a> = [(&'a Root, bool)];

impl Document<'_> {
    /// Refuses if Terragrunt's `dependency.NAME.outputs` may read the output.
    pub(super) fn check_dependencies(&self, states: &States, name: &Name) -> Result<(), Refusal> {
        if states.iter().all(|(root, _)| root.unit.is_none()) {
            return Ok(());
        }
        for unit in self.checker.units(self.folders) {
            let reads_it = |names: &[Word]| {
                let at = names.iter().position(|word| word.text == "outputs")?;
                let folder = unit.dependencies.get(&names.get(at.checked_sub(1)?)?.text);
                let mut read = states.iter().filter(|(root, _)| folder.is_none_or(|folder| root.folder() == folder));
                read.any(|(_, is_nested)| may_read(&names[at + 1..], name, *is_nested) != Some(false)).then_some(())
            };
            for source in &unit.files {
                let mut reader = None;
                source.tree.body.walk_expressions(&mut |expr| {
                    reader = reader.or(reads_it(&names_in(split(expr).1)).map(|()| expr.span))
                });
                reader
                    .map_or(Ok(()), |span| self.refuse_for_state(&Location { source: source.clone(), span }, name))?;
            }
        }
        Ok(())
    }

    /// Returns the places where `terraform_remote_state` or `tfe_outputs` reads an output of the module in `home`.
    /// Refuses if one of them cannot be renamed.
    pub(super) fn renamable_state_reads(
        &self,
        states: &States,
        home: &Path,
        name: &Name,
    ) -> Result<Vec<Location>, Refusal> {
        let mut places = Vec::new();
        for block in self.checker.readers_of_states(&states.iter().map(|(root, _)| root.folder()).collect::<Vec<_>>()) {
            let read: Vec<_> = states.iter().filter(|(root, _)| self.may_read_state_of(&block, root)).collect();
            if read.iter().any(|(_, is_nested)| *is_nested) {
                self.check_nested_reads(&block, name)?;
            }
            if read.iter().any(|(root, _)| *root.tree.module.folder == *home) {
                places.extend(self.renamable_reads_of(&block, home, name)?);
            }
        }
        Ok(places)
    }

    fn may_read_state_of(&self, block: &StateBlock, root: &Root) -> bool {
        let (reader, settings) = (self.checker.store().reader(), self.checker.settings());
        let may_be = |address: &StateAddress| address.may_be_written_in(&reader, root.folder(), settings);
        let may_read = |read: &StateRead| match sure_producer(read) {
            Some(module) => *module == *root.tree.module.folder,
            None => may_be(&read.address),
        };
        match &block.reads[..] {
            [] => may_be(&StateAddress::as_written(&block.module, block.index)),
            reads => reads.iter().any(|(_, read)| may_read(read)),
        }
    }

    fn renamable_reads_of(&self, block: &StateBlock, home: &Path, name: &Name) -> Result<Vec<Location>, Refusal> {
        let StateBlock { module, index, reads } = block;
        let is_sure = !reads.is_empty() && reads.iter().all(|(_, read)| sure_producer(read) == Some(home));
        for source in &module.sources {
            for escape in escapes(module, &source.tree.body, |it| *it == OutputSource::State(*index)) {
                let place = Location { source: source.clone(), span: escape.span };
                if is_sure && escape.kind == EscapeKind::Hidden {
                    self.refuse_for_state(&place, name)?;
                }
                for root in reads.iter().map(|(root, _)| root.as_path()).chain([&*module.folder]) {
                    self.check_escape(&self.checker.root(root), &place, name, escape.kind == EscapeKind::Mixed)?;
                }
            }
        }
        let is_editable = !module.is_damaged() && self.folders.iter().any(|folder| **folder == *module.folder);
        let has_defaults = module.resources[*index].attribute("defaults").is_some_and(|it| {
            !matches!(it.value.kind, ExprKind::Object(_)) || it.expr().text().contains(name.as_str())
        });
        let mut places = Vec::new();
        for (text, Location { source, span }) in
            module.state_outputs_read(*index).into_iter().filter(|it| it.0 == *name)
        {
            let place = name_location(&source, &Word { text, span });
            if !is_sure || !is_editable || has_defaults || has_fallback(&place) {
                self.refuse_for_state(&place, name)?;
            }
            places.push(place);
        }
        Ok(places)
    }

    /// Refuses if the output may be read from inside the value of another output.
    fn check_nested_reads(&self, StateBlock { module, index, .. }: &StateBlock, name: &Name) -> Result<(), Refusal> {
        for reference in module.references_to(Target::Resource(*index)) {
            let (names, place) = (names_in(reference.accesses), reference.expr.location_of(reference.expr.span));
            let below =
                names.into_iter().skip_while(|word| !STATE_OUTPUT_ATTRIBUTES.contains(&word.text.as_str())).skip(1);
            match may_read(&below.collect::<Vec<Word>>(), name, true) {
                Some(true) => self.refuse_for_state(&place, name)?,
                Some(false) => {}
                None => self.check_escape(&self.checker.root(&module.folder), &place, name, true)?,
            }
        }
        Ok(())
    }

    fn refuse_for_state(&self, reader: &Location, name: &Name) -> Result<(), Refusal> {
        refuse(format!(
            "{} may read `{name}` from the state of this module. Add an output with the new name, apply the change, \
             and then update that reference.",
            self.place(reader)
        ))
    }
}

/// Whether the `names` after the object of all outputs read this output. None if that object is used as a whole.
fn may_read(names: &[Word], output: &Name, is_nested: bool) -> Option<bool> {
    let (first, rest) = names.split_first()?;
    Some(if is_nested { rest.iter().any(|word| word.text == *output) } else { first.text == *output })
}

/// The folder of the root module that writes a state, if the match is good enough for an edit.
fn sure_producer(read: &StateRead) -> Option<&Path> {
    read.producer.as_ref().filter(|(_, strength)| *strength >= Match::ByName).map(|(producer, _)| &*producer.module)
}

/// Whether a place is in a call that hides a missing output.
fn has_fallback(place: &Location) -> bool {
    let mut has_fallback = false;
    place.source.tree.body.walk_expressions(&mut |expr| {
        has_fallback |= expr.span.contains(place.span)
            && matches!(&expr.kind, ExprKind::Call(call) if matches!(call.function_name(), "can" | "lookup" | "try"));
    });
    has_fallback
}
