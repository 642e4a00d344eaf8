//! Finds what may read an output in a way that a rename cannot follow.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use foreplan_analysis::{
    EscapeKind, Location, Module, ObjectName, OutputSource, Referent, Root, Source, Surroundings, escapes, outputs_read,
};
use foreplan_rules::{Proof, Refusal};
use foreplan_syntax::{Access, Expr, ExprKind, Name, Span, Word};

use crate::Document;
use crate::cursor::{name_in, named, split};
use crate::refactoring::refuse;

impl Document<'_> {
    /// Refuses if a reference to the output could be missed. Under `try` or `lookup`, it would silently use its
    /// default. Returns the places that read the output from a state and can be renamed with it.
    pub(super) fn check_output_readers(
        &self,
        proof: &Proof,
        declaration: &Location,
        name: &Name,
    ) -> Result<Vec<Location>, Refusal> {
        let Some(home) = declaration.path().parent() else { return Ok(Vec::new()) };
        let roots: Vec<Arc<Root>> =
            proof.roots_reading([declaration.path()]).iter().map(|it| self.checker.root(it)).collect();
        // The roots whose state has the output, and whether it lies inside the value of another output there.
        let mut states: Vec<(&Root, bool)> = Vec::new();
        for root in &roots {
            let mut is_nested = false;
            for node in root.tree.all() {
                let is_watched = |call: &Name| {
                    let child =
                        node.module.calls.get_index_of(call).and_then(|index| node.children[index].as_ref().ok());
                    child.is_some_and(|child| *child.module.folder == *home)
                };
                for source in node.module.sources.iter().filter(|_| node.module.calls.keys().any(is_watched)) {
                    let is_watched = |it: &OutputSource| matches!(it, OutputSource::Call(call) if is_watched(call));
                    for escape in escapes(&node.module, &source.tree.body, is_watched) {
                        is_nested = true;
                        let place = Location { source: source.clone(), span: escape.span };
                        match escape.kind {
                            EscapeKind::Output if node.address.is_empty() => {}
                            EscapeKind::Hidden => {
                                let place = self.place(&place);
                                return refuse(format!(
                                    "{place} may read `{name}` through a computed name or in a template, which \
                                     cannot be updated automatically."
                                ));
                            }
                            kind => self.check_escape(root, &place, name, kind == EscapeKind::Mixed)?,
                        }
                    }
                }
            }
            states.extend((is_nested || *root.tree.module.folder == *home).then_some((&**root, is_nested)));
        }
        self.check_dependencies(&states, name)?;
        self.renamable_state_reads(&states, home, name)
    }

    /// Refuses if anything in a root takes a member of this name from a value that could have come from `place`.
    pub(super) fn check_escape(
        &self,
        root: &Root,
        place: &Location,
        name: &Name,
        is_mixed: bool,
    ) -> Result<(), Refusal> {
        let nodes = root.tree.all();
        let modules: BTreeMap<&Path, &Module> =
            nodes.iter().map(|node| (&*node.module.folder, &*node.module)).collect();
        let mut files = modules.into_values().flat_map(|module| module.sources.iter().map(move |it| (module, it)));
        match files.find_map(|(module, source)| untraced_access(module, source, name, is_mixed)) {
            Some(reader) => refuse(format!(
                "{} passes all the outputs of the module as one object, and {} may read `{name}` from that \
                 object. That reference cannot be updated automatically.",
                self.place(place),
                self.place(&reader)
            )),
            None => Ok(()),
        }
    }
}

/// An access by a name, or that name as a string, which is not known to read something else. An access that the tracer
/// has attributed to some module counts only if that attribution may be incomplete.
fn untraced_access(
    module: &Module,
    source: &Arc<Source>,
    name: &Name,
    is_tracing_incomplete: bool,
) -> Option<Location> {
    source.text.contains(name.as_str()).then_some(())?;
    let (mut found, mut explained): (Vec<Span>, Vec<Span>) = (Vec::new(), Vec::new());
    Surroundings::walk(&source.tree.body, &mut |expr, around| {
        let is_direct = named(expr).is_some_and(|(root, _)| root == "module");
        let traced = outputs_read(module, expr, around).into_iter().filter(|_| is_direct || !is_tracing_incomplete);
        explained.extend(traced.map(|(_, word)| word.span));
        match &expr.kind {
            ExprKind::Object(items) => explained.extend(items.iter().map(|item| item.key.span)),
            ExprKind::Call(call) if call.name.text == "lookup" => {
                found.extend(call.arguments.get(1).filter(|key| key.as_str() == Some(name)).map(|key| key.span));
            }
            _ => found.extend(member_names(expr, around).iter().filter(|it| it.text == *name).map(|it| it.span)),
        }
    });
    let span = found.into_iter().find(|span| !explained.contains(span))?;
    Some(Location { source: source.clone(), span })
}

/// The names that an expression takes from a value that could hold anything. A resource has only its own attributes.
fn member_names(expr: &Expr, around: &Surroundings) -> Vec<Word> {
    let accesses = match named(expr).filter(|(root, _)| around.binding(root).is_none()) {
        None => split(expr).1,
        Some((root, accesses)) => match Referent::of_accesses(root, accesses) {
            (Referent::Object(ObjectName::Resource(_)), used) => {
                return names_in(&accesses[used..]).into_iter().skip(1).collect();
            }
            (_, used) => &accesses[used..],
        },
    };
    names_in(accesses)
}

/// The attributes and literal keys among some accesses, also inside splats.
pub(super) fn names_in(accesses: &[Access]) -> Vec<Word> {
    let names = |access: &Access| match access {
        Access::Splat(each, _) => names_in(each),
        _ => name_in(access).into_iter().collect(),
    };
    accesses.iter().flat_map(names).collect()
}
