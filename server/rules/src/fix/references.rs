//! Fixes that make references read something else.

use foreplan_analysis::{At, Declaration, Module, Reference, ResourcePlan, Target, resource_kind, static_path};
use foreplan_schemas::quirks::Mechanism;
use foreplan_syntax::{Access, Expr, ExprKind, Name, Span};
use foreplan_value::{Event, Step};

use super::Draft;
use crate::context::Context;
use crate::context::PlanIndex;
use crate::finding::Fix;

/// The references to one attribute of a resource, each with the span of the attribute's name.
pub fn reads_of<'a>(module: &'a Module, resource: usize, attribute: &str) -> Vec<(Reference<'a>, Span)> {
    let read = |reference: Reference<'a>| {
        reference.attribute().filter(|word| word.text == attribute).map(|word| (reference, word.span))
    };
    module.references_to(Target::Resource(resource)).into_iter().filter_map(read).collect()
}

/// The text of a reference up to the dot before an attribute, if it names one instance.
pub fn instance_text<'a>(reference: &Reference<'a>, attribute: Span) -> Option<&'a str> {
    let before = reference.expr.source.slice(Span { start: reference.expr.span.start, end: attribute.start });
    before.trim_end().strip_suffix('.').filter(|_| !matches!(reference.accesses.first(), Some(Access::Splat(..))))
}

/// Reads the argument that a computed attribute only copies, such as `input` for `output`.
pub fn read_the_argument(planned: &PlanIndex, steps: &[&Step]) -> Option<Fix> {
    let (address, attribute) = steps.iter().find_map(|step| match &step.event {
        Event::Computed { address, attribute } | Event::Recomputed { address, attribute } => Some((address, attribute)),
        _ => None,
    })?;
    let (visit, plan) = planned.block(address)?;
    let argument = twin_of(plan, attribute)?;
    let mut draft = Draft::default();
    for (reference, name) in reads_of(visit.module(), plan.index, attribute) {
        draft.replace(reference.expr.source, name, argument.as_str());
    }
    draft.finish(format!("Read `{argument}` of `{}` instead of `{attribute}`", resource_kind(address)), true)
}

/// Reads a managed resource instead of a data source that only looks it up.
pub fn read_the_resource(context: &Context, steps: &[&Step]) -> Option<Fix> {
    let (address, attribute) = steps.iter().rev().find_map(|step| match &step.event {
        Event::ReadLate { address, attribute } => Some((address, attribute)),
        _ => None,
    })?;
    let (visit, lookup) = context.create.block(address).filter(|(_, lookup)| lookup.repetition.is_none())?;
    let module = visit.module();
    let (name, declaration) = module.resources.get_index(lookup.index)?;
    let arguments =
        declaration.attributes().filter(|attribute| !foreplan_analysis::is_meta_argument(&attribute.name.text));
    let mut looked_up = arguments.filter_map(|argument| {
        let reference = module.reference(argument.expr())?;
        let Target::Resource(index) = reference.target else { return None };
        let managed = visit.instance.resource(index).filter(|plan| plan.mode == foreplan_schemas::Mode::Managed)?;
        let has_it = module.resources.keys()[index].kind == name.kind && managed.shape()?.field(attribute).is_some();
        instance_text(&reference, reference.attribute()?.span).filter(|_| has_it)
    });
    let resource = looked_up.next()?;
    let mut draft = Draft::default();
    for (reference, read) in reads_of(module, lookup.index, attribute) {
        draft.replace(
            reference.expr.source,
            Span { start: reference.expr.span.start, end: read.start },
            format!("{resource}."),
        );
    }
    draft.finish(format!("Read `{attribute}` from `{resource}` instead of `{name}`"), false)
}

pub fn uses_of_each_key(declaration: &Declaration) -> Vec<At<'_, Expr>> {
    let block = declaration.block();
    let mut uses = Vec::new();
    block.node.body.walk_expressions(&mut |expr| {
        if matches!(expr.kind, ExprKind::Traversal(_)) && static_path(expr).is_some_and(|path| path == ["each", "key"])
        {
            uses.push(block.with(expr));
        }
    });
    uses
}

/// The argument that a computed attribute equals once it is applied, if every instance sets it.
pub fn twin_of(plan: &ResourcePlan, attribute: &Name) -> Option<&'static Name> {
    let argument = plan.quirks().find_map(|(quirk, _)| match &quirk.mechanism {
        Mechanism::Mirror { attribute: copy, argument } | Mechanism::SameAs { attribute: copy, argument } => {
            (copy == attribute).then_some(argument)
        }
        _ => None,
    })?;
    plan.instances.iter().all(|instance| instance.config.argument(argument).is_some()).then_some(argument)
}
