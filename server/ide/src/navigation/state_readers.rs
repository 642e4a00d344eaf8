//! Finds what reads an output from the state of a root. Such a reader cannot simply be renamed with the output, since
//! the state keeps the old name until the root is applied.

use std::path::Path;

use foreplan_analysis::{Declaration, Location, Root, Target};
use foreplan_rules::Refusal;
use foreplan_syntax::{Expr, ExprKind, Name, TemplatePart, Word};

use super::output_readers::names_in;
use crate::Document;
use crate::cursor::split;
use crate::refactoring::refuse;

/// The attributes under which a data source gives the outputs of another root.
const OUTPUT_ATTRIBUTES: [&str; 3] = ["nonsensitive_values", "outputs", "values"];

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

    /// Refuses if `terraform_remote_state` or `tfe_outputs` may read the output from this state.
    pub(super) fn check_remote_states(&self, states: &States, name: &Name) -> Result<(), Refusal> {
        for module in self.folders.iter().filter(|_| !states.is_empty()).map(|folder| self.checker.module(folder)) {
            let all = module.resources.iter().enumerate();
            for (index, (_, lookup)) in
                all.filter(|(_, (it, _))| matches!(&*it.kind, "terraform_remote_state" | "tfe_outputs"))
            {
                let mut read = states.iter().filter(|(root, _)| may_be_state_of(lookup, &module.folder, root));
                let Some((_, is_nested)) = read.next() else { continue };
                for reference in module.references_to(Target::Resource(index)) {
                    let (names, place) =
                        (names_in(reference.accesses), reference.expr.location_of(reference.expr.span));
                    let below =
                        names.iter().skip_while(|word| !OUTPUT_ATTRIBUTES.contains(&word.text.as_str())).skip(1);
                    match may_read(&below.cloned().collect::<Vec<Word>>(), name, *is_nested) {
                        Some(true) => self.refuse_for_state(&place, name)?,
                        Some(false) => {}
                        None => self.check_escape(&self.checker.root(&module.folder), &place, name, false)?,
                    }
                }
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

/// Whether a data source in `folder` may read a root's state. False only if one of its settings cannot match.
fn may_be_state_of(lookup: &Declaration, folder: &Path, root: &Root) -> bool {
    let module = &root.tree.module;
    let literals = || root.state_arguments().filter_map(|it| Some((&it.node.name.text, it.node.value.as_str()?)));
    let wanted = |name: &str| match lookup.attribute("config") {
        Some(config) => entry_of(&config.node.value, name),
        None => lookup.attribute("workspace").filter(|_| name == "name").map(|it| &it.node.value),
    };
    let kind = lookup.attribute("backend").and_then(|it| it.node.value.as_str());
    if kind.is_some_and(|kind| kind == "local") && root.unit.is_none() {
        let own = literals().find(|(name, _)| *name == "path").map_or("terraform.tfstate", |(_, path)| path);
        let state = path_clean::clean(module.folder.join(own));
        let path = wanted("path").and_then(Expr::as_str).map(|path| path_clean::clean(folder.join(path.as_str())));
        let is_local = root.backend().is_none_or(|block| block.label(0) == kind);
        return is_local && path.is_none_or(|path| path == state || path.starts_with(&*module.folder));
    }
    literals().all(|(name, own)| wanted(name).is_none_or(|wanted| may_equal(wanted, own)))
}

/// A setting in the `config` of a data source, or in the `workspaces` there.
fn entry_of<'a>(config: &'a Expr, name: &str) -> Option<&'a Expr> {
    let ExprKind::Object(items) = &config.kind else { return None };
    let entry =
        |name: &str| items.iter().find(|item| item.key.as_str().is_some_and(|key| key == name)).map(|it| &it.value);
    entry(name).or_else(|| entry_of(entry("workspaces")?, name))
}

fn may_equal(expr: &Expr, text: &str) -> bool {
    match &expr.kind {
        ExprKind::String(literal) => literal == text,
        ExprKind::Template(parts) => {
            parts.iter().all(|part| !matches!(part, TemplatePart::Text(literal) if !text.contains(literal.as_str())))
        }
        _ => true,
    }
}
