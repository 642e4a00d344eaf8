//! Refactorings that do not change the plan.
//!
//! Each is drafted from the text alone, by rules that hold for any inputs. [`Document::prove`] then tries it in every
//! root and environment that reads the file.

mod extract;
mod guards;
mod inline;
mod rekey;

use std::sync::Arc;

use foreplan_analysis::{At, Location, Module, Source, Surroundings, Target, references_in};
use foreplan_diff::prove_refactoring;
use foreplan_rules::{Edit, Fix, Refusal};
use foreplan_schemas::Mode;
use foreplan_syntax::{Expr, ExprKind, Span};
use foreplan_value::Marks;

use crate::Document;
use crate::cursor::renders_template;
use crate::uses::Use;

/// A refactoring that applies at a cursor or to a selection. It has not been proven yet.
pub struct Refactoring {
    pub kind: RefactoringKind,
    pub title: String,
    draft: Result<RefactoringDraft, Refusal>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RefactoringKind {
    Extract,
    Inline,
    Rewrite,
}

#[derive(Clone)]
enum RefactoringDraft {
    Edits(Vec<Edit>),
    /// It still lacks its `moved` blocks, which need the plans.
    Rekey(rekey::Rekey),
}

impl Refactoring {
    /// Why it cannot be offered, if the text alone shows that.
    pub fn refusal(&self) -> Option<&Refusal> {
        self.draft.as_ref().err()
    }
}

impl Document<'_> {
    /// Lists the refactorings for a selection. This makes no plan, so it can run on every cursor move.
    pub fn refactorings(&self, selected: Span) -> Vec<Refactoring> {
        // A `.tofu` file may hide this file from its module.
        let is_in_module = self.module.sources.iter().any(|source| source.id == self.source.id);
        if !is_in_module || self.source.is_json() {
            return Vec::new();
        }
        let mut all = self.extractions(selected);
        all.extend(self.inlining(selected.start).into_iter().chain(self.rekeying(selected.start)));
        if let Some(broken) = self.module.sources.iter().find(|source| !source.tree.errors.is_empty()) {
            let place = self.place(&Location { source: broken.clone(), span: broken.tree.errors[0].span });
            let reason =
                format!("Fix the syntax error at {place} first. Until then, some references may not be found.");
            all.iter_mut().for_each(|refactoring| refactoring.draft = refuse(reason.clone()));
        }
        all
    }

    /// The edits of a refactoring, if they are right for every root and environment that reads them.
    pub fn prove(&self, refactoring: &Refactoring) -> Result<Fix, Refusal> {
        let proof = self.proof();
        let edits = match refactoring.draft.clone()? {
            RefactoringDraft::Edits(edits) => edits,
            RefactoringDraft::Rekey(rekey) => self.with_moved_blocks(&proof, rekey)?,
        };
        let Some(mut fix) = Fix::formatted(edits) else {
            return refuse("This change would edit a JSON file, a generated file or a downloaded module.");
        };
        fix.title = refactoring.title.clone();
        prove_refactoring(&proof, &fix.edits, None).map(|()| fix)
    }

    /// Refuses to move an impure call, because that changes how often it is evaluated.
    fn check_pure(&self, expr: At<Expr>) -> Result<(), Refusal> {
        let is_impure_in = |used: &Use| {
            let value =
                used.plan.evaluate(&self.checker.store().reader(), used.instance, expr.node, expr.source.id, &[]);
            value.is_ok_and(|value| value.deep_trail().has(Marks::IMPURE))
        };
        let template = || function_in(expr.node, renders_template).filter(|_| self.uses().iter().any(is_impure_in));
        match function_in(expr.node, |name| matches!(name, "bcrypt" | "timestamp" | "uuid")).or_else(template) {
            Some(name) => refuse(format!(
                "`{name}` returns a different result on each call, so moving it could change the value."
            )),
            None => Ok(()),
        }
    }
}

pub(crate) fn refuse<T>(reason: impl Into<String>) -> Result<T, Refusal> {
    Err(Refusal(reason.into()))
}

fn edit(source: &Arc<Source>, span: Span, text: impl Into<String>) -> Edit {
    Edit { location: Location { source: source.clone(), span }, text: text.into() }
}

fn point(offset: u32) -> Span {
    Span { start: offset, end: offset }
}

/// The first function in an expression that a test picks out by its name.
fn function_in(expr: &Expr, is_wanted: impl Fn(&str) -> bool) -> Option<&str> {
    let mut found = None;
    expr.walk(&mut |inner| {
        if let ExprKind::Call(call) = &inner.kind {
            found = found.or(Some(call.function_name()).filter(|name| is_wanted(name)));
        }
    });
    found
}

/// Whether moving an expression changes when a data source is read. A data source waits for changes to a resource that
/// it refers to directly, but not through a local.
fn affects_when_data_is_read(module: &Module, expr: At<Expr>, around: &Surroundings) -> bool {
    let is_managed =
        |target| matches!(target, Target::Resource(index) if module.resources.keys()[index].mode == Mode::Managed);
    around.blocks.iter().take(2).any(|block| block.kind.text == "data" && block.labels.len() == 2)
        && references_in(module, expr).iter().any(|reference| is_managed(reference.target))
}

/// The expressions that contain a span and are larger than it, the outermost first.
fn enclosing<'a>(around: &Surroundings<'a>, span: Span) -> Vec<&'a Expr> {
    let mut all = Vec::new();
    let mut next = around.attribute.map(|attribute| &attribute.value);
    while let Some(outer) = next.take().filter(|outer| outer.span != span) {
        all.push(outer);
        outer.for_each_child(&mut |child| next = next.or(Some(child).filter(|it| it.span.contains(span))));
    }
    all
}
