//! Fixes that let a deferred data source be read during the plan.

use foreplan_analysis::{
    Declaration, Module, ProviderName, ResourceName, Target, is_override, references_in, references_in_declaration,
};
use foreplan_schemas::Mode;
use foreplan_schemas::conventions::is_independent_of_resources;
use foreplan_syntax::{Name, Span};
use foreplan_value::{Event, Marks, Site, Step, Trail, Wait};

use super::references::{read_the_argument, read_the_resource};
use super::{Draft, comments_between, free_name};
use crate::context::Context;
use crate::context::{Caller, PlanIndex, Visit};
use crate::finding::Fix;
use crate::wording::listed;

/// The fixes at the origin of an unknown, the least intrusive first. `marks` selects the routes in `trail` that must
/// all be fixed, and `route` is the one that the finding shows.
pub fn fixes_at_source(
    context: &Context,
    planned: &PlanIndex,
    trail: &Trail,
    marks: Marks,
    route: &[&Step],
) -> Vec<Fix> {
    // What a data source waits for may be pending for a similar reason, which is a separate finding.
    let steps = trail.steps_back_to(marks, |step| matches!(step.event, Event::Waits { .. }));
    let fixes = [
        read_the_resource(context, route),
        read_the_argument(planned, route),
        move_to_caller(planned, &steps),
        drop_depends_on(context, &steps),
        refer_through_locals(planned, &steps),
    ];
    fixes.into_iter().flatten().collect()
}

fn waits<'a>(steps: &[&'a Step], wanted: impl Fn(Wait) -> bool) -> Vec<(Site, &'a Name)> {
    let mut found: Vec<(Site, &Name)> = (steps.iter())
        .filter_map(|step| match &step.event {
            Event::Waits { reason, holder, .. } if wanted(*reason) => Some((step.site, holder)),
            _ => None,
        })
        .collect();
    found.sort_by_key(|(site, holder)| (*holder, *site));
    found.dedup();
    found
}

fn drop_depends_on(context: &Context, steps: &[&Step]) -> Option<Fix> {
    let found = waits(steps, |reason| matches!(reason, Wait::ModuleDependsOn | Wait::DependsOn));
    let mut draft = Draft::default();
    for (site, _) in &found {
        let source = context.source(*site)?;
        let (_, attribute) = source.attribute_around(site.node)?;
        match comments_between(&source, attribute.span, []).trim_end() {
            "" => draft.remove(&source, attribute.span),
            comments => draft.replace(&source, attribute.span, comments),
        }
    }
    let holders: Vec<&str> = found.iter().map(|(_, holder)| holder.as_str()).collect();
    draft.finish(format!("Remove `depends_on` from {} and rely on references for the order", listed(&holders)), false)
}

/// A data source waits for a resource that it names, but not for one that it reaches through a local.
fn refer_through_locals(planned: &PlanIndex, steps: &[&Step]) -> Option<Fix> {
    let mut holders: Vec<&Name> =
        waits(steps, |reason| reason == Wait::Reference).into_iter().map(|(_, holder)| holder).collect();
    holders.dedup();
    let mut draft = Draft::default();
    let mut names: Vec<String> = Vec::new();
    for holder in &holders {
        let (visit, plan) = planned.block(holder)?;
        let module = visit.module();
        let declaration = &module.resources[plan.index];
        let mut locals: Vec<(String, String)> = Vec::new();
        for reference in references_in_declaration(module, declaration) {
            let Target::Resource(index) = reference.target else { continue };
            let resource = &module.resources.keys()[index];
            if resource.mode != Mode::Managed {
                continue;
            }
            // A key may need `each` or a loop variable, so it stays behind with what follows it.
            let plain = reference.accesses.iter().map_while(|access| match access {
                foreplan_syntax::Access::Attribute(word) => Some(word),
                _ => None,
            });
            let last = plain.last();
            let start = reference.expr.span.start;
            let span =
                Span { start, end: last.map_or(start + resource.to_string().len() as u32, |word| word.span.end) };
            let text = reference.expr.source.slice(span).to_owned();
            if !locals.iter().any(|(_, other)| *other == text) {
                let wanted = format!("{}_{}", resource.name, last.map_or(&resource.kind, |word| &word.text));
                names.push(free_name(&wanted, |name| {
                    module.locals.contains_key(name) || names.iter().any(|taken| taken == name)
                }));
                locals.push((names.last()?.clone(), text.clone()));
            }
            let (name, _) = locals.iter().find(|(_, other)| *other == text)?;
            draft.replace(reference.expr.source, span, format!("local.{name}"));
        }
        let lines: String = locals.iter().map(|(name, text)| format!("{name} = {text}\n")).collect();
        draft.add_above(declaration.block(), &format!("locals {{\n{lines}}}"));
    }
    let title =
        format!("Move the references into local values, so that `{}` is read during the plan", holders.first()?);
    draft.finish(title, false)
}

/// Moves each deferred data source out of the module call that has the `depends_on`, and passes its results in.
fn move_to_caller(planned: &PlanIndex, steps: &[&Step]) -> Option<Fix> {
    let holders = waits(steps, |reason| reason == Wait::ModuleDependsOn);
    let mut addresses: Vec<&Name> = (steps.iter())
        .filter_map(|step| match &step.event {
            Event::ReadLate { address, .. } => Some(address),
            _ => None,
        })
        .collect();
    addresses.sort();
    addresses.dedup();
    let mut mover = Mover::default();
    let mut is_safe = true;
    for address in addresses {
        let (visit, plan) = planned.block(address)?;
        let callers: Vec<&Caller> = visit.callers().collect();
        let outermost =
            callers.iter().rposition(|caller| holders.iter().any(|(_, holder)| **holder == caller.call.address))?;
        let (name, declaration) = visit.module().resources.get_index(plan.index)?;
        // Any other data source may look up the object that `depends_on` waits for.
        let is_independent = is_independent_of_resources(&name.kind);
        if !is_independent && waits_for_own_type(callers[outermost], name) {
            return None;
        }
        is_safe &= is_independent;
        mover.move_one(visit, plan.index, name, declaration, &callers[..=outermost])?;
    }
    let moved: Vec<&str> = mover.moved.iter().map(String::as_str).collect();
    let title = format!("Move {} to the calling module and pass the result in", listed(&moved));
    mover.draft.finish(title, is_safe)
}

/// Whether a call's `depends_on` names a resource of the type that a data source looks up.
fn waits_for_own_type(caller: &Caller, lookup: &ResourceName) -> bool {
    let module = caller.visit.module();
    let listed = caller.declaration().attribute("depends_on").map(|list| references_in(module, list.expr()));
    listed.iter().flatten().any(|reference| match reference.target {
        Target::Resource(index) => module.resources.keys()[index].kind == lookup.kind,
        _ => false,
    })
}

#[derive(Default)]
struct Mover {
    draft: Draft,
    moved: Vec<String>,
    names: Vec<String>,
}

impl Mover {
    /// `callers` run from the data source's own module outward.
    fn move_one(
        &mut self,
        visit: &Visit,
        index: usize,
        name: &ResourceName,
        declaration: &Declaration,
        callers: &[&Caller],
    ) -> Option<()> {
        let module = visit.module();
        let block = declaration.block();
        let text = block.source.slice(block.braces);
        let is_repeated = declaration.repeated_over().is_some();
        let is_tied = !references_in_declaration(module, declaration).is_empty() || text.contains("path.module");
        if is_repeated || is_tied || declaration.is_overridden() {
            return None;
        }
        // The modules that the value passes through, the data source's own first.
        let inner: Vec<&Module> =
            std::iter::once(module).chain(callers.iter().map(|caller| caller.visit.module())).collect();
        let (outer, inner) = inner.split_last()?;
        let provider = provider_outside(module.provider_of(index), inner, callers)?;
        let is_taken = |wanted: &str| {
            let key = ResourceName { name: wanted.into(), ..name.clone() };
            outer.resources.contains_key(&key) || self.moved.contains(&key.to_string())
        };
        let moved = ResourceName { name: free_name(&name.name, is_taken).into(), ..name.clone() };
        let call = callers.last()?.declaration().block();
        self.draft.add_above(
            call,
            &format!("data \"{}\" \"{}\" {}", moved.kind, moved.name, body_with(declaration, &provider, name)),
        );
        self.draft.remove(block.source, block.span);

        let mut passed: Vec<(&Name, String)> = Vec::new();
        for reference in module.references_to(Target::Resource(index)) {
            let attribute = reference.attribute()?;
            if !passed.iter().any(|(other, _)| **other == attribute.text) {
                let noun = name.kind.split_once('_').map_or(name.kind.as_str(), |(_, noun)| noun);
                let is_taken = |it: &str| {
                    inner.iter().any(|module| module.variables.contains_key(it))
                        || self.names.iter().any(|name| name == it)
                };
                let variable = free_name(&format!("{noun}_{}", attribute.text), is_taken);
                let ty = visit.instance.resource(index)?.shape()?.field(&attribute.text)?.ty();
                self.pass(&variable, ty, &format!("{moved}.{}", attribute.text), inner, callers);
                self.names.push(variable.clone());
                passed.push((&attribute.text, variable));
            }
            let (_, variable) = passed.iter().find(|(other, _)| **other == attribute.text)?;
            let span = Span { start: reference.expr.span.start, end: attribute.span.end };
            self.draft.replace(reference.expr.source, span, format!("var.{variable}"));
        }
        self.draft.needs_sole_caller.extend(inner.iter().map(|module| module.folder.to_path_buf()));
        self.moved.push(moved.to_string());
        Some(())
    }

    fn pass(&mut self, variable: &str, ty: &foreplan_value::Type, value: &str, inner: &[&Module], callers: &[&Caller]) {
        let ty = ty.to_string();
        let ty = if ty.contains(['{', '[', ' ']) || ty.contains("dynamic") { "any" } else { &ty };
        for (depth, (module, caller)) in inner.iter().zip(callers).enumerate() {
            declare_variable(&mut self.draft, module, &format!("variable \"{variable}\" {{\ntype = {ty}\n}}"));
            let value = if depth + 1 == callers.len() { value.to_owned() } else { format!("var.{variable}") };
            self.draft.add_argument(caller.declaration().block(), &format!("{variable} = {value}"));
        }
    }
}

/// Adds a variable to the file with the module's other variables, if it has any.
pub fn declare_variable(draft: &mut Draft, module: &Module, text: &str) {
    let declared = module.variables.values().map(|variable| variable.block().source);
    if let Some(source) = declared.chain(&module.sources).find(|source| !source.is_json() && !is_override(&source.path))
    {
        draft.add_at_end(source, text);
    }
}

fn provider_outside(mut name: ProviderName, inner: &[&Module], callers: &[&Caller]) -> Option<ProviderName> {
    for (module, caller) in inner.iter().zip(callers) {
        if module.configures(&name) {
            return None;
        }
        name = caller.provider_for(module, &name)?;
    }
    Some(name)
}

/// The block's braces and body, with `provider` as the caller names it.
fn body_with(declaration: &Declaration, provider: &ProviderName, name: &ResourceName) -> String {
    let block = declaration.block();
    let slice = |start, end| block.source.slice(Span { start, end });
    let (start, end) = (block.braces.start, block.braces.end);
    match declaration.attribute("provider") {
        Some(old) => format!("{}{provider}{}", slice(start, old.value.span.start), slice(old.value.span.end, end)),
        None if provider.alias.is_none() && name.kind.starts_with(provider.local.as_str()) => {
            slice(start, end).to_owned()
        }
        None => match slice(start + 1, end.saturating_sub(1)).trim() {
            "" => format!("{{\nprovider = {provider}\n}}"),
            body => format!("{{\nprovider = {provider}\n{body}\n}}"),
        },
    }
}
