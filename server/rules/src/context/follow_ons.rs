//! Recognizes failures that a real plan does not reach, or that come from a default which every real run replaces.

use foreplan_analysis::{Cause, Location, Target};
use foreplan_syntax::{Expr, ExprKind};
use foreplan_value::{Event, Marks, Step, Trail};
use rustc_hash::FxHashSet;

use super::inputs::read_at;
use crate::context::{Context, Rejection, Visit};

/// Words with which a default asks to be replaced. They are compared without case and punctuation.
const PLACEHOLDER_WORDS: [&str; 9] =
    ["changeme", "changethis", "fillme", "fillmein", "fixme", "placeholder", "replaceme", "tbd", "todo"];

impl Context<'_> {
    /// Whether a failing value is made from nothing but placeholder defaults, which every real run is likely to replace.
    /// A null usually means "not set", and is a placeholder only if a condition refuses it.
    pub(super) fn fails_on_placeholders(&self, rejection: &Rejection) -> bool {
        let is_refused = |default: &Expr| rejection.is_condition || !matches!(default.kind, ExprKind::Null);
        self.has_only_defaults(&rejection.premise, Marks::DEFAULT, |it| is_placeholder(it) && is_refused(it))
    }

    /// Whether a condition that led to a value depends on a default which the real runs may well replace.
    pub(super) fn is_chosen_by_doubtful_default(&self, trail: &Trail) -> bool {
        trail.has(Marks::BY_DEFAULT)
            && (!self.trusts_defaults() || self.has_only_defaults(trail, Marks::BY_DEFAULT, is_placeholder))
    }

    /// The part of an instance's premise that makes a failure in the instance uncertain. An ordinary default does not,
    /// because a mistake in a block that is on by default is a mistake either way.
    pub fn uncertain_part(&self, premise: &Trail) -> Trail {
        let is_by_placeholder = self.has_only_defaults(premise, Marks::BY_DEFAULT, is_placeholder);
        let assumed = Marks::ASSUMED | Marks::OTHER_STATE;
        premise.only(if is_by_placeholder { assumed | Marks::BY_DEFAULT } else { assumed })
    }

    /// Whether a trail has defaults with a mark, and all of them pass a test. It is false for a root that has variable
    /// files or a unit, because such a root is checked as it is run.
    fn has_only_defaults(&self, trail: &Trail, mark: Marks, test: impl Fn(&Expr) -> bool) -> bool {
        let root = self.root;
        let passes = |step: &Step| match &step.event {
            Event::Default { variable } => {
                let default = root.tree.module.variables.get(variable).and_then(|it| it.attribute("default"));
                default.is_some_and(|default| test(&default.value))
            }
            _ => true,
        };
        trail.has(mark) && root.variable_files.is_empty() && root.unit.is_none() && trail.origins(mark).all(passes)
    }
}

fn is_placeholder(default: &Expr) -> bool {
    match &default.kind {
        ExprKind::Null => true,
        ExprKind::Tuple(items) => items.iter().all(is_placeholder),
        ExprKind::Object(items) => items.iter().all(|item| is_placeholder(&item.value)),
        _ => default.as_str().is_some_and(|text| {
            let word = text.replace(['-', '_', ' '], "").to_lowercase();
            text.is_empty() || text.starts_with('<') && text.ends_with('>') || PLACEHOLDER_WORDS.contains(&&*word)
        }),
    }
}

/// Whether a place reads a variable whose validation fails. Terraform evaluates nothing that depends on such a variable.
pub(super) fn is_behind_failed_validation(visit: &Visit, place: &Location) -> bool {
    let mut visits = std::iter::once(visit).chain(visit.callers().map(|caller| &*caller.visit));
    visits.any(|visit| !invalid_variables(visit).is_empty()) && reads_invalid_variable(visit, place)
}

fn reads_invalid_variable(visit: &Visit, place: &Location) -> bool {
    let (module, invalid) = (visit.module(), invalid_variables(visit));
    let top = place.source.tree.body.blocks.iter().find(|block| block.span.contains(place.span));
    let own_variable = top.filter(|top| top.kind.text == "variable").and_then(|top| top.label(0));
    let whole_block = top.filter(|top| !matches!(top.kind.text.as_str(), "locals" | "module" | "variable"));
    let span = whole_block.map_or(place.span, |block| block.span);
    let mut pending = read_at(module, &Location { source: place.source.clone(), span });
    let mut seen = FxHashSet::default();
    while let Some(target) = pending.pop() {
        match target {
            _ if !seen.insert(target) => {}
            Target::Local(index) => {
                let attribute = module.locals[index].attribute();
                pending.extend(module.mentions_in(&attribute.location_of(attribute.span)).iter().map(|it| it.target));
            }
            Target::Variable(index) => {
                let name = &module.variables.keys()[index];
                let is_invalid_input = || {
                    let caller = visit.caller.as_ref()?;
                    let input = caller.declaration().inputs().find(|input| input.name.text == *name)?;
                    Some(reads_invalid_variable(&caller.visit, &input.location_of(input.value.span)))
                };
                if own_variable != Some(name) && invalid.contains(&index) || is_invalid_input() == Some(true) {
                    return true;
                }
            }
            Target::Resource(_) | Target::Call(_) => {}
        }
    }
    false
}

/// The indices of the variables of a module instance that fail a validation.
fn invalid_variables(visit: &Visit) -> Vec<usize> {
    let failures = visit.instance.failures();
    let conditions = failures.iter().filter(|failure| matches!(failure.cause, Cause::Condition { .. }));
    let variable_at = |failure: &foreplan_analysis::Failure| {
        let module = visit.module();
        let source = module.sources.iter().find(|source| source.id == failure.site.file)?;
        let block = source.block_around(failure.site.node).filter(|block| block.kind.text == "variable")?;
        module.variables.get_index_of(block.label(0)?)
    };
    conditions.filter_map(variable_at).collect()
}
