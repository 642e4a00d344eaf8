//! Fixes at the step where a partly known value lost its shape.

use foreplan_analysis::At;
use foreplan_syntax::{Access, Call, Expr, ExprKind, Span};
use foreplan_value::{Event, Loss, Step};

use super::{Draft, inline};
use crate::context::Context;
use crate::finding::Fix;

/// One fix for each step of a route that can be fixed mechanically.
pub fn keep_shape_known(context: &Context, steps: &[&Step]) -> Vec<Fix> {
    let fix = |step: &&Step| {
        let source = context.source(step.site)?;
        let (_, attribute) = source.attribute_around(step.site.node)?;
        let expr = At { source: &source, node: attribute.expression(step.site.node).unwrap_or(&attribute.value) };
        let ExprKind::Call(call) = &expr.node.kind else { return None };
        let (text, title, safe) = match (&step.event, call.name.text.as_str()) {
            (Event::Lost(Loss::Function(_)), "try") => without_try(expr, call)?,
            (Event::Lost(Loss::Function(_)), "can") => without_can(expr, call)?,
            (Event::Lost(Loss::Function(_)), name @ ("distinct" | "compact")) if !call.expands_last => {
                let kept = if name == "distinct" { "duplicates" } else { "empty strings" };
                (inline(expr.with(call.arguments.first()?)), format!("Remove `{name}` ({kept} are then kept)"), false)
            }
            (Event::Lost(Loss::SetType { variable }), "set") => {
                let title = format!("Change `var.{variable}` to a list (order and duplicates are then kept)");
                (format!("list({})", expr.with(call.arguments.first()?).text()), title, false)
            }
            (Event::Impure { .. }, "timestamp") if context.root.dialect.minor >= 5 => {
                ("plantimestamp()".into(), "Replace `timestamp()` with `plantimestamp()`".into(), false)
            }
            _ => return None,
        };
        let mut draft = Draft::default();
        draft.replace_expr(expr, text);
        draft.finish(title, safe)
    };
    steps.iter().filter_map(fix).collect()
}

type Rewrite = (String, String, bool);

/// `try` hides the known parts of a partly known result; `lookup` and `one` do not.
fn without_try(expr: At<Expr>, call: &Call) -> Option<Rewrite> {
    let [attempt, fallback] = &*call.arguments else { return None };
    let (collection, key) = last_access(expr.with(attempt))?;
    Some(match (key.as_str(), &fallback.kind) {
        ("0", ExprKind::Null) => (
            format!("one({collection})"),
            "Replace `try` with `one` (fails if there is more than one element)".into(),
            false,
        ),
        _ if key.parse::<usize>().is_ok() => return None,
        _ => {
            let text = format!("lookup({collection}, {key}, {})", inline(expr.with(fallback)));
            (text, "Replace `try` with `lookup` (fails if the object itself is null or missing)".into(), false)
        }
    })
}

fn without_can(expr: At<Expr>, call: &Call) -> Option<Rewrite> {
    let (collection, key) = last_access(expr.with(call.arguments.first()?))?;
    let text = match key.parse::<usize>() {
        Ok(_) => format!("(length({collection}) > {key})"),
        Err(_) => format!("contains(keys({collection}), {key})"),
    };
    Some((
        text,
        "Replace `can` with a check for the key (fails if the collection itself is null or missing)".into(),
        false,
    ))
}

/// The texts of `a.b` and `"c"` in `a.b.c`.
fn last_access<'a>(expr: At<'a, Expr>) -> Option<(&'a str, String)> {
    let ExprKind::Traversal(traversal) = &expr.node.kind else { return None };
    let (start, key) = match traversal.accesses.last()? {
        Access::Attribute(word) => (word.span.start, format!("\"{}\"", word.text)),
        Access::Index(key, span) => (span.start, expr.with(key).text().trim_start_matches('.').to_owned()),
        Access::Splat(..) => return None,
    };
    let collection = expr.source.slice(Span { start: expr.span.start, end: start }).trim_end().trim_end_matches('.');
    (!matches!(collection, "var" | "local" | "module")).then_some((collection, key))
}
