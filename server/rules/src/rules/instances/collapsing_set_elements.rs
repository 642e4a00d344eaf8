use std::hash::{DefaultHasher, Hasher};

use foreplan_analysis::{Argument, At, Shape, unknowns};
use foreplan_schemas::quirks::Mechanism;
use foreplan_syntax::{Expr, ExprKind, Name};
use foreplan_value::{Kind, Marks, Trail, Value, ValueAssumption};

use crate::context::Context;
use crate::context::Prediction;
use crate::context::Subject;
use crate::finding::{Fix, Outcome, Severity};
use crate::fix::{Draft, comments_between, inline};
use crate::rules::Rule;
use crate::wording::{Forecast, unknown_route};

pub static RULE: Rule = Rule {
    id: "collapsing-set-elements",
    summary: "The provider plans several elements of a set as one, because they contain unknown values",
    page: r#"## What it does
Reports an argument such as `tags` of `aws_autoscaling_group` if its elements are known during the plan, and two or more
different elements contain a value that is not known until apply. Often a module adds one such element and its caller
adds another.

## Why it is bad
The provider cannot distinguish those elements, and plans them as one. The first apply then fails with "Provider
produced inconsistent final plan: length changed from 1 to 2".

## Example
```terraform
resource "aws_autoscaling_group" "workers" {
  tags = [
    { key = "Name", value = random_pet.pool.id, propagate_at_launch = true },
    { key = "Pool", value = random_pet.pool.id, propagate_at_launch = true },
  ]
}
```
Write a `tag` block for each element, or a `dynamic "tag"` block over the same list.

## Fix safety
Rewriting the list as blocks is safe, unless the resource uses `ignore_changes`. If the resource is in an installed
module, the fix wraps the caller's input in `distinct()`, which makes the whole list unknown. That fix is unsafe,
because the module may need the length of the list.
"#,
    check,
};

fn check(context: &Context) {
    for subject in context.create.subjects() {
        let quirks = subject.quirks(|quirk| match &quirk.mechanism {
            Mechanism::CollapsingSet { argument, block } => Some((argument, block)),
            _ => None,
        });
        for (exposed, (name, block)) in quirks {
            let Some(argument) = subject.config().argument(name) else { continue };
            let Some((count, trail)) = colliding(argument) else { continue };
            let Some(route) = unknown_route(&trail) else { continue };
            let forecast = Forecast::first_apply_fails(context.first_apply(), &subject.plan.address)
                .explained(format!(
                    "{count} elements of `{name}` contain a value that is not known until \
                     apply, and {} plans them as a single element.",
                    exposed.version()
                ))
                .explained(context.wording().source(&route.steps))
                .with_help(format!("Write a `{block}` block for each element instead."));
            // If the resource is in an installed module, show a route that passes through the caller's list.
            let passed = passed_list(subject, &trail);
            let steps = passed.as_ref().map_or(route.steps, |(_, steps)| steps.clone());
            let prediction = Prediction {
                forecast,
                caption: format!("the elements of `{name}` that contain an unknown value are planned as one"),
                steps,
                quirk: Some(exposed),
                ..subject.prediction(Outcome::InconsistentPlan, Severity::Error, argument.site, &trail)
            };
            context.predict(prediction, || {
                let wrapped = passed.and_then(|(list, _)| wrap_in_distinct(list));
                as_blocks(subject, name, block).into_iter().chain(wrapped).collect()
            });
        }
    }
}

/// How many different elements hold an unknown, if two or more do.
fn colliding(argument: &Argument) -> Option<(usize, Trail)> {
    let (elements, mut trail) = match &argument.value.kind {
        _ if !argument.value.holds_unknown() => return None,
        Kind::Opaque(opaque) => {
            let what = format!("the other elements of `{}` are known during the plan", argument.name);
            let seen = opaque.seen.as_ref().and_then(Value::items).unwrap_or_default();
            (seen.into_iter().chain(opaque.typical.clone()).collect(), ValueAssumption::stated(argument.site, what))
        }
        _ => (argument.value.items()?, Trail::EMPTY),
    };
    // With an element that is unknown as a whole, the provider plans no length.
    if elements.iter().any(Value::is_unknown) {
        return None;
    }
    let mut different = Vec::new();
    for element in &elements {
        let Some(unknown) = unknowns(element, argument.site) else { continue };
        let mut looks = DefaultHasher::new();
        element.without_marks(Marks::all()).fingerprint(&mut looks);
        let identity = (looks.finish(), unknown.causes(Marks::UNKNOWN));
        if !different.contains(&identity) {
            different.push(identity);
            trail = trail.join(&unknown);
        }
    }
    (different.len() > 1).then_some((different.len(), trail))
}

/// For a resource in an installed module: a list that the user passes to it, and the way of an unknown through that.
fn passed_list<'a>(subject: Subject<'a>, trail: &'a Trail) -> Option<(At<'a, Expr>, Vec<&'a foreplan_value::Step>)> {
    let caller = subject.visit.callers().find(|caller| caller.visit.instance.node.is_owned());
    let caller = caller.filter(|_| !subject.visit.instance.node.is_owned())?;
    let steps = trail.steps(Marks::UNKNOWN);
    let is_list =
        |argument: &&Argument| argument.value.items().is_some() && steps.iter().any(|step| step.site == argument.site);
    let list = caller.instance.arguments.iter().find(is_list)?;
    let route = trail.routes_through(Marks::UNKNOWN, list.site).into_iter().next()?;
    Some((caller.declaration().attribute(&list.name)?.expr(), route.steps))
}

fn wrap_in_distinct(list: At<Expr>) -> Option<Fix> {
    let mut draft = Draft::default();
    draft.replace_expr(list, format!("distinct({})", inline(list)));
    draft.finish("Wrap the list in `distinct()`, so that the whole list is unknown during the plan", false)
}

fn as_blocks(subject: Subject, name: &Name, block: &Name) -> Option<Fix> {
    let declaration = subject.declaration();
    let attribute = declaration.attribute(name)?;
    let shape = subject.plan.shape()?.field(block)?.inner()?;
    let (text, title) = match literal_blocks(attribute.expr(), block, shape) {
        Some(text) => (text, format!("Write `{name}` as `{block}` blocks")),
        None => {
            let fields: String =
                shape.fields.iter().map(|field| format!("{0} = {block}.value.{0}\n", field.name)).collect();
            let text =
                format!("dynamic \"{block}\" {{\nfor_each = {}\n\ncontent {{\n{fields}}}\n}}", attribute.expr().text());
            (text, format!("Replace `{name}` with a `dynamic \"{block}\"` block"))
        }
    };
    let mut draft = Draft::default();
    draft.replace(attribute.source, attribute.span, text);
    draft.finish(title, declaration.lifecycle("ignore_changes").is_none())
}

/// None unless the list and its objects are written out, with just the fields of the block.
fn literal_blocks(list: At<Expr>, block: &Name, shape: &Shape) -> Option<String> {
    let ExprKind::Tuple(elements) = &list.node.kind else { return None };
    let (mut blocks, mut parts) = (Vec::new(), Vec::new());
    for element in elements {
        let ExprKind::Object(items) = &element.kind else { return None };
        let mut names: Vec<&Name> = items.iter().map(|item| item.key.as_str()).collect::<Option<_>>()?;
        let lines: String = names
            .iter()
            .zip(items)
            .map(|(name, item)| format!("{name} = {}\n", list.with(&item.value).text()))
            .collect();
        names.sort();
        if !names.into_iter().eq(shape.fields.iter().map(|field| &field.name)) {
            return None;
        }
        blocks.push(format!("{block} {{\n{lines}}}"));
        parts.extend(items.iter().flat_map(|item| [item.key.span, item.value.span]));
    }
    // A dynamic block keeps the list, and with it each comment in its place.
    comments_between(list.source, list.span, parts).is_empty().then(|| blocks.join("\n\n"))
}
