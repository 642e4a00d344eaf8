use foreplan_analysis::{Argument, At, Leaf, Repeat, Target};
use foreplan_schemas::quirks::{Mechanism, Quirk};
use foreplan_schemas::{Mode, Replaces};
use foreplan_syntax::{Access, Block, Expr, ExprKind, Name, Span};
use foreplan_value::{Marks, Route, Trail};

use crate::context::Context;
use crate::context::Subject;
use crate::context::{DowngradeReason, Prediction};
use crate::finding::{Fix, Outcome, Severity};
use crate::fix::{Draft, free_name};
use crate::rules::Rule;
use crate::rules::provider::known_faults;
use crate::wording::{Forecast, INCONSISTENT_PLAN, best_change};

pub static RULE: Rule = Rule {
    id: "replacement-decided-on-unknown",
    summary: "The provider plans an update for an unknown value, but the real value requires a replacement",
    page: r#"## What it does
Reports an argument that becomes unknown after an ordinary change, if the provider plans an update for an unknown value
but a replacement for a new value. One example is the launch template version of an `aws_batch_compute_environment`. The
[list of provider faults](../faults/README.md) has the others. The finding is a hint if the provider's plans suggest the
fault but no apply has confirmed it.

## Why it is bad
Once the value is known, the provider changes its decision. The apply fails with "Provider produced inconsistent final
plan: changed the planned action from Update to DeleteThenCreate". `create_before_destroy` does not help.

## Example
```terraform
resource "aws_batch_compute_environment" "jobs" {
  compute_resources {
    launch_template {
      version = aws_launch_template.jobs.latest_version
    }
  }
}
```
Add the value to `replace_triggered_by`, so that the plan includes the replacement. If the launch template is optional
or is in another module, store the value in a `terraform_data` resource and refer to that.

## Fix safety
The fix is unsafe. It replaces the resource whenever the value becomes unknown, even if the value turns out to be the
same.
"#,
    check,
};

/// In a saved plan every cause happens, so any of them will do.
const MAX_ROUTES: usize = 8;

fn check(context: &Context) {
    known_faults::check(context, |fault| fault.symptom == foreplan_schemas::faults::Symptom::LateReplacement);
    for subject in context.update.subjects_with(Marks::TURNS_UNKNOWN) {
        let quirks: Vec<_> = subject.quirks(replaced_late).collect();
        subject.config().for_each_leaf(subject.plan.shape(), &mut |leaf| {
            if !leaf.marks().contains(Marks::TURNS_UNKNOWN)
                || leaf.is_collection
                || (quirks.is_empty() && !is_suspect(leaf))
            {
                return;
            }
            let (name, trail) = (leaf.name(), leaf.trail());
            let exposed = quirks.iter().find(|(_, argument)| **argument == name).map(|(exposed, _)| exposed.clone());
            // A quirk that names the argument takes precedence, even where it does not apply.
            let all_quirks = subject.plan.kind.iter().flat_map(|kind| &kind.quirks);
            let is_settled = all_quirks.filter_map(|quirk| replaced_late(quirk)).any(|argument| *argument == name);
            if exposed.is_none()
                && (is_settled || !is_suspect(leaf) || known_faults::covers_change_of(subject.plan, &name))
            {
                return;
            }
            let Some((route, sweeping)) = unplanned_change(context, subject, leaf, &trail) else { return };
            let provider = exposed.as_ref().map_or("the provider".into(), |exposed| exposed.version());
            let forecast = late_replacement(
                &subject.plan.address,
                &context.wording().when_changed(route.origin()),
                &name,
                &provider,
            )
            .explained(context.wording().source(&route.steps));
            let prediction = Prediction {
                forecast,
                caption: LATE_REPLACEMENT.into(),
                steps: route.steps,
                downgrade: exposed.is_none().then(DowngradeReason::only_planned).or(sweeping),
                quirk: exposed,
                ..subject.prediction(
                    Outcome::InconsistentPlan,
                    Severity::Warning,
                    leaf.argument.site,
                    &trail.join(leaf.premise),
                )
            };
            context.predict(prediction, || trigger_replacement(context, subject, leaf.argument).into_iter().collect());
        });
    }
}

pub const LATE_REPLACEMENT: &str = "the provider plans an update, but the new value requires a replacement";

pub fn late_replacement(address: &str, when: &str, argument: &str, provider: &str) -> Forecast {
    Forecast::apply_fails(address, when)
        .explained(format!("While `{argument}` is unknown, {provider} plans an update in place."))
        .explained(format!("The real value then requires a replacement, which causes {INCONSISTENT_PLAN}."))
        .with_help("Add the value to `replace_triggered_by`, so that the plan includes the replacement.")
}

fn replaced_late(quirk: &Quirk) -> Option<&Name> {
    match &quirk.mechanism {
        Mechanism::LateReplacement { argument } => Some(argument),
        _ => None,
    }
}

fn is_suspect(leaf: Leaf) -> bool {
    leaf.field.is_some_and(|field| {
        (field.facts.replaces, field.facts.replaces_when_unknown) == (Replaces::Always, Replaces::Never)
    })
}

/// A change that makes the argument unknown and really changes it, while nothing else replaces the resource.
pub fn unplanned_change<'a>(
    context: &Context,
    subject: Subject,
    leaf: Leaf,
    trail: &'a Trail,
) -> Option<(Route<'a>, Option<DowngradeReason>)> {
    if context.is_saved() {
        let routes = trail.each_route(Marks::TURNS_UNKNOWN).filter(|_| trail.has(Marks::CHANGES));
        return best_change(routes.take(MAX_ROUTES)).map(|route| (route, None));
    }
    let mut replaced = subject.instance.changes.triggered.causes(Marks::CHANGES);
    // If the keys cannot be determined, a change to the collection may change this key and so create a new instance.
    let keys = subject.plan.repetition.as_ref().filter(|it| it.by == Repeat::ForEach);
    let undetermined = keys.filter(|_| subject.instance.each.key == foreplan_analysis::Key::Opaque);
    replaced.extend(undetermined.into_iter().flat_map(|keys| keys.value.deep_trail().causes(Marks::CHANGES)));
    let parent = &leaf.path[..leaf.path.len() - 1];
    subject.config().for_each_leaf(subject.plan.shape(), &mut |other| {
        let is_beside = if parent.is_empty() { other.path == leaf.path } else { other.path.starts_with(parent) };
        if !is_beside && other.field.is_some_and(|field| field.facts.replaces == Replaces::Always) {
            replaced.extend(other.trail().causes(Marks::CHANGES | Marks::TURNS_UNKNOWN));
        }
    });
    let real = trail.causes(Marks::CHANGES);
    let routes = trail.routes(Marks::TURNS_UNKNOWN).into_iter();
    let unplanned = routes.filter(|route| real.contains(&route.cause) && !replaced.contains(&route.cause));
    let (sweeping, ordinary): (Vec<_>, Vec<_>) =
        unplanned.partition(|route| context.disruptive_changes().sweeping.contains(&route.cause));
    let downgrade = || {
        Some(DowngradeReason::Unusual(
            "This is only a hint because that change replaces many other resources, so it is rarely made.".into(),
        ))
    };
    best_change(ordinary.into_iter())
        .map(|route| (route, None))
        .or_else(|| Some((best_change(sweeping.into_iter())?, downgrade())))
}

pub fn trigger_replacement(context: &Context, subject: Subject, argument: &Argument) -> Option<Fix> {
    let (module, declaration) = (subject.visit.module(), subject.declaration());
    let source = context.source(argument.site)?;
    let (blocks, attribute) = source.attribute_around(argument.site.node)?;
    let expr = At { source: &source, node: &attribute.value };
    let dynamics: Vec<At<Block>> =
        blocks.iter().filter(|block| block.kind.text == "dynamic").map(|block| expr.with(*block)).collect();
    let mut draft = Draft::default();

    // `replace_triggered_by` takes only an attribute of a resource in this module, and fails on a missing instance.
    let is_plain = module.reference(expr).is_some_and(|reference| {
        let is_managed =
            matches!(reference.target, Target::Resource(index) if module.resources.keys()[index].mode == Mode::Managed);
        is_managed && reference.accesses.iter().all(is_fixed_or_own_key)
    });
    let (trigger, oldest_minor) = if is_plain && dynamics.is_empty() {
        (expr.text().to_owned(), 2)
    } else {
        let wanted = format!("{}_{}", module.resources.keys()[subject.plan.index].name, argument.name);
        let name = free_name(&wanted, |name| {
            module.resources.keys().any(|other| other.kind == "terraform_data" && other.name == name)
        });
        let (repeat, key) = match subject.plan.repetition.as_ref().map(|repetition| repetition.by) {
            None => (String::new(), ""),
            Some(Repeat::Enabled) => return None,
            Some(by) => {
                let line = format!("{} = {}\n\n", by.keyword(), declaration.attribute(by.keyword())?.expr().text());
                (line, if by == Repeat::Count { "[count.index]" } else { "[each.key]" })
            }
        };
        let input = outside_dynamics(expr, &dynamics)?;
        draft.add_above(
            declaration.block(),
            &format!("resource \"terraform_data\" \"{name}\" {{\n{repeat}input = {input}\n}}"),
        );
        (format!("terraform_data.{name}{key}"), 4)
    };
    draft.add_to_lifecycle(declaration, "replace_triggered_by", &trigger)?;
    let title = format!(
        "Add `replace_triggered_by` to replace `{}` whenever `{}` changes",
        module.name_of(Target::Resource(subject.plan.index)),
        argument.name
    );
    draft.finish(title, false).filter(|_| context.root.dialect.minor >= oldest_minor)
}

fn is_fixed_or_own_key(access: &Access) -> bool {
    match access {
        Access::Attribute(_) => true,
        Access::Index(key, _) => {
            let path = foreplan_analysis::static_path(key).unwrap_or_default();
            matches!(key.kind, ExprKind::String(_) | ExprKind::Number(_))
                || path == ["each", "key"]
                || path == ["count", "index"]
        }
        Access::Splat(..) => false,
    }
}

/// The values that an expression takes inside some dynamic blocks, as one expression that stands outside them.
fn outside_dynamics(expr: At<Expr>, dynamics: &[At<Block>]) -> Option<String> {
    let iterator = |block: &At<Block>| match block.attribute("iterator") {
        Some(name) => name.expr().text().to_owned(),
        None => block.generated_kind().to_string(),
    };
    let iterators: Vec<String> = dynamics.iter().map(iterator).collect();
    let mut text = with_loop_variables(expr, &iterators)?;
    for (depth, block) in dynamics.iter().enumerate().rev() {
        let collection = block.attribute("for_each")?.expr();
        let collection = with_loop_variables(collection, &iterators[..depth])?;
        let name = &iterators[depth];
        let key = if text.contains(&format!("{name}_key")) { format!("{name}_key, ") } else { String::new() };
        text = format!("[for {key}{name} in {collection} : {text}]");
    }
    Some(text)
}

/// Rewrites `it.value` as `it` and `it.key` as `it_key`.
fn with_loop_variables(expr: At<Expr>, iterators: &[String]) -> Option<String> {
    let mut uses: Vec<(Span, String)> = Vec::new();
    expr.node.walk(&mut |inner| {
        if let ExprKind::Traversal(traversal) = &inner.kind
            && let (ExprKind::Variable(name), Some(Access::Attribute(part))) =
                (&traversal.source.kind, traversal.accesses.first())
            && iterators.iter().any(|iterator| iterator == name)
        {
            let text = if part.text == "key" { format!("{name}_key") } else { name.to_string() };
            uses.push((Span { start: inner.span.start, end: part.span.end }, text));
        }
    });
    uses.sort();
    let mut text = expr.text().to_owned();
    for (span, new) in uses.iter().rev() {
        text.replace_range(
            (span.start.checked_sub(expr.span.start)?) as usize..(span.end - expr.span.start) as usize,
            new,
        );
    }
    Some(text)
}
