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
use crate::wording::unknown_route;

pub static RULE: Rule = Rule {
    id: "collapsing-set-elements",
    summary: "Two elements of a set hold a value known only after apply, and the provider plans them as one",
    page: r#"## What it does
Reports an argument such as `tags` on `aws_autoscaling_group` when its elements can be listed at plan time and two or
more different ones hold a value that is known only after apply. Often a module adds one and its caller the other.

## Why it is bad
The provider cannot tell those elements apart and plans them as one. On a fresh environment the apply then stops with
"Provider produced inconsistent final plan: length changed from 1 to 2".

## Example
```terraform
resource "aws_autoscaling_group" "workers" {
  tags = [
    { key = "Name", value = random_pet.pool.id, propagate_at_launch = true },
    { key = "Pool", value = random_pet.pool.id, propagate_at_launch = true },
  ]
}
```
Write a `tag` block for each element, or a `dynamic "tag"` over the same list.

## Fix safety
Rewriting the list as blocks is safe, unless `ignore_changes` is in play. When the resource is in an installed module,
the fix wraps the caller's input in `distinct()`, which leaves the whole list unknown. That is unsafe, because the
module may need the list's length.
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
            let effect = format!(
                "stop with \"inconsistent final plan\" on a fresh environment: {count} elements of `{name}` hold a \
                 value that is known only after apply, and {} plans them as one. {}",
                exposed.version(),
                context.wording().source(&route.steps),
            );
            // Where the sink is out of the user's reach, the way to tell is one that passes the caller's list.
            let passed = passed_list(subject, &trail);
            let steps = passed.as_ref().map_or(route.steps, |(_, steps)| steps.clone());
            let prediction = Prediction {
                occasion: "Apply".into(),
                effect,
                harm: format!("the elements of `{name}` that hold an unknown are planned as one"),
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
            let what = format!("the rest of `{}` can be listed at plan time", argument.name);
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
    draft.finish("Wrap the list in `distinct()`, so that the plan takes all of it as unknown", false)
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
            (text, format!("Feed `{name}` to a `dynamic \"{block}\"` block"))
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
