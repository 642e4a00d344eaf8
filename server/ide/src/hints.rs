//! Inlay hints. They show only what is not obvious from the text.

use foreplan_analysis::Target;
use foreplan_analysis::{Reading, Surroundings};
use foreplan_schemas::conventions::{is_assigned_identifier, refers_to_resources};
use foreplan_schemas::{Mode, Replaces};
use foreplan_syntax::{Block, Expr, ExprKind, Span};
use foreplan_value::{Marks, Value};

use crate::Document;
use crate::cursor::is_literal;
use crate::document::touches;
use crate::uses::Use;

/// A hint must hold for every instance of the module, up to this many.
const MAX_USES: usize = 32;

/// An inlay hint.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Hint {
    pub offset: u32,
    pub label: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum HintKind {
    KnownAfterApply,
    ReadDuringApply,
    ForcesReplacement,
}

impl HintKind {
    fn label(self) -> &'static str {
        match self {
            HintKind::KnownAfterApply => "known after apply",
            HintKind::ReadDuringApply => "read during apply",
            HintKind::ForcesReplacement => "forces replacement",
        }
    }
}

impl Document<'_> {
    /// Returns the hints in the order of their positions.
    pub fn hints(&self, within: Span, is_wanted: impl Fn(HintKind) -> bool) -> Vec<Hint> {
        let uses = self.sampled_uses();
        // In a called module, nearly every argument just passes on an input.
        let is_called = uses.iter().any(|used| !used.instance.node.address.is_empty());
        let planned = self.planned_actions(within);
        let action = |(block, label): &(&Block, String)| Hint {
            offset: self.outside(block, block.braces.start + 1),
            label: label.clone(),
        };
        let mut hints: Vec<Hint> =
            planned.iter().map(action).filter(|it| !it.label.is_empty() && touches(within, it.offset)).collect();
        let mut offer = |kind: HintKind, offset: u32, holds: &dyn Fn() -> bool| {
            // What a first plan would not know says nothing about a loaded plan.
            let is_outdated =
                kind != HintKind::ForcesReplacement && planned.iter().any(|(block, _)| touches(block.span, offset));
            if is_wanted(kind) && touches(within, offset) && !is_outdated && holds() {
                hints.push(Hint { offset, label: kind.label().into() });
            }
        };
        for block in self.source.tree.body.blocks_of("data") {
            offer(HintKind::ReadDuringApply, self.outside(block, block.braces.start + 1), &|| {
                is_deferred(&uses, block)
            });
        }
        Surroundings::walk(&self.source.tree.body, &mut |expr, around| {
            let is_whole = around.attribute.is_some_and(|attribute| std::ptr::eq(&attribute.value, expr));
            let is_shown =
                |top: &&Block| matches!(top.kind.text.as_str(), "resource" | "data" | "module" | "locals" | "provider");
            if !is_whole || around.reading() != Reading::Value || !around.blocks.first().is_some_and(is_shown) {
                return;
            }
            if around.attribute.is_some_and(|attribute| refers_to_resources(&attribute.name.text)) {
                return;
            }
            let anchor = |part| around.blocks.last().map_or(0, |block| self.outside(block, self.anchor(part)));
            for part in entries(expr) {
                offer(HintKind::KnownAfterApply, anchor(part), &|| {
                    !self.is_obvious(part) && self.is_unknown(&uses, part, around)
                });
            }
            offer(HintKind::ForcesReplacement, anchor(expr), &|| {
                let is_set = |values: &mut dyn Iterator<Item = Value>| !all_null(values);
                !(self.is_obvious(expr) || is_called && self.only_passes_inputs(expr))
                    && self.replaces(around) == Some(true)
                    && self.values(&uses, expr, around, is_set)
            });
        });
        hints.sort();
        hints.dedup();
        hints
    }

    /// Returns some instances of the module. Empty for other kinds of files, which the plans do not evaluate.
    pub(crate) fn sampled_uses(&self) -> Vec<Use<'_>> {
        let mut uses = if self.is_configuration() { self.uses() } else { Vec::new() };
        uses.truncate(MAX_USES);
        uses
    }

    pub(crate) fn is_unknown(&self, uses: &[Use], expr: &Expr, around: &Surroundings) -> bool {
        let is_unknown = |value: &Value| value.is_unknown() && !value.trail.has(Marks::ASSUMED);
        self.values(uses, expr, around, |values| all(values, is_unknown))
    }

    fn only_passes_inputs(&self, expr: &Expr) -> bool {
        let references = foreplan_analysis::references_in(&self.module, self.at(expr));
        references.iter().all(|reference| matches!(reference.target, Target::Variable(_) | Target::Local(_)))
    }

    /// Adjusts the offset of a hint, which goes after the closing brace in a one-line block.
    fn outside(&self, block: &Block, offset: u32) -> u32 {
        if self.source.slice(block.braces).contains('\n') { offset } else { block.braces.end }
    }

    /// Whether a hint would state the obvious: the expression is a literal, or refers to the id of a managed resource.
    fn is_obvious(&self, expr: &Expr) -> bool {
        let mut names_an_id = false;
        expr.walk(&mut |inner| {
            let Some(reference) = self.module.reference(self.at(inner)) else { return };
            let Target::Resource(index) = reference.target else { return };
            names_an_id |= self.module.resources.keys()[index].mode == Mode::Managed
                && reference.attribute().is_some_and(|word| is_assigned_identifier(&word.text));
        });
        names_an_id || is_literal(expr)
    }

    fn replaces(&self, around: &Surroundings) -> Option<bool> {
        let (schema, nested) = self.planned_schema_around(&around.blocks)?;
        let field = schema.scope(nested)?.shape.field(&around.attribute?.name.text)?;
        Some(schema.resource.as_ref()?.mode == Mode::Managed && field.facts.replaces == Replaces::Always)
    }

    /// Tests the values of an expression, evaluating only as many instances as `test` consumes.
    fn values(
        &self,
        uses: &[Use],
        expr: &Expr,
        around: &Surroundings,
        test: impl Fn(&mut dyn Iterator<Item = Value>) -> bool,
    ) -> bool {
        test(&mut uses.iter().flat_map(|used| {
            let frames = self.frames(used, around).into_iter().filter(|frame| !frame.is_hypothetical);
            frames.filter_map(move |frame| self.evaluate(used, &frame, expr).ok())
        }))
    }

    /// The end of the expression, or of its first line.
    fn anchor(&self, expr: &Expr) -> u32 {
        expr.span.start + self.source.slice(expr.span).lines().next().unwrap_or_default().trim_end().len() as u32
    }
}

/// Whether there is at least one item, and all items pass the test.
fn all<T>(items: impl Iterator<Item = T>, test: impl Fn(&T) -> bool) -> bool {
    let mut items = items.peekable();
    items.peek().is_some() && items.all(|item| test(&item))
}

fn is_deferred(uses: &[Use], block: &Block) -> bool {
    let instances = uses.iter().filter_map(|used| used.instance.resource_of(block)).flat_map(|plan| &plan.instances);
    all(instances, |instance| instance.deferral().is_some_and(|trail| !trail.has(Marks::ASSUMED)))
}

/// Splits an object literal into its values, which each get their own hints.
fn entries(expr: &Expr) -> Vec<&Expr> {
    match &expr.kind {
        ExprKind::Object(items) => items.iter().flat_map(|item| entries(&item.value)).collect(),
        _ => vec![expr],
    }
}

fn all_null(mut values: impl Iterator<Item = Value>) -> bool {
    values.all(|value| value.is_null())
}
