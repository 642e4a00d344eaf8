//! The values that a provider or a `validation` lists.

use foreplan_analysis::{Binder, Declaration, Surroundings};
use foreplan_schemas::limits::{self, Limit};
use foreplan_schemas::quirks;
use foreplan_syntax::{Access, BinaryOperator, Expr, ExprKind, Name, Span, UnaryOperator};

use super::ValueStep;
use crate::cursor::named;
use crate::schema::BlockSchema;

pub fn by_provider(schema: &BlockSchema, path: &str) -> Vec<Name> {
    let Some(name) = &schema.resource else { return Vec::new() };
    let listed: Vec<Name> = schema.constraints().into_iter().flat_map(|it| it.listed_values(path)).cloned().collect();
    let source = &schema.provider.source;
    let in_model = || limits::of(source, &name.kind).iter().find(|limit| limit.path == path).map(Limit::listed_values);
    match quirks::usual_values(source, &name.kind, path) {
        _ if !listed.is_empty() => listed,
        [] => in_model().unwrap_or_default().to_vec(),
        usual => usual.to_vec(),
    }
}

/// Collects the values in `contains([…], part)` and `part == "…"`, unless the test is negated or is the condition of
/// `?:`.
pub fn by_validation(variable: &Declaration, path: &[ValueStep]) -> Vec<Name> {
    let (mut allowed, mut skipped) = (Vec::new(), Vec::<Span>::new());
    for validation in variable.blocks() {
        Surroundings::walk(&validation.node.body, &mut |expr, around| {
            let own = variable.block().node.label(0).map_or("", Name::as_str);
            let is_part = |expr: &Expr| path_of(own, expr, around).is_some_and(|it| it == path);
            match &expr.kind {
                _ if skipped.iter().any(|span| span.contains(expr.span)) => {}
                ExprKind::Unary(UnaryOperator::Not, _) => skipped.push(expr.span),
                ExprKind::Conditional(parts) => skipped.push(parts[0].span),
                ExprKind::Binary(BinaryOperator::Equal, sides) if is_part(&sides[0]) => {
                    allowed.extend(literal(&sides[1]))
                }
                ExprKind::Call(call) if call.name.text == "contains" => {
                    if let [Expr { kind: ExprKind::Tuple(values), .. }, part] = &*call.arguments
                        && is_part(part)
                    {
                        allowed.extend(values.iter().filter_map(literal));
                    }
                }
                _ => {}
            }
        });
    }
    allowed
}

fn literal(expr: &Expr) -> Option<Name> {
    match &expr.kind {
        ExprKind::String(text) | ExprKind::Number(text) => Some(text.clone()),
        _ => None,
    }
}

/// The part of the variable that an expression reads.
fn path_of(variable: &str, expr: &Expr, around: &Surroundings) -> Option<Vec<ValueStep>> {
    if let ExprKind::Call(call) = &expr.kind {
        let keeps = matches!(call.name.text.as_str(), "coalesce" | "lower" | "try" | "upper" | "values");
        return path_of(variable, call.arguments.first().filter(|_| keeps)?, around);
    }
    let (root, accesses) = named(expr)?;
    let (mut path, accesses) = match around.binding(root) {
        Some((index, name)) => {
            let Binder::Loop(head, _) = around.binders[index] else { return None };
            let outer = Surroundings { binders: around.binders[..index].to_vec(), ..around.clone() };
            let collection = path_of(variable, &head.collection, &outer).filter(|_| name == head.value_name)?;
            ([collection, vec![ValueStep::Element]].concat(), accesses)
        }
        None => {
            let own = crate::cursor::name_in(accesses.first().filter(|_| root == "var")?)?;
            (own.text == variable).then_some(())?;
            (Vec::new(), &accesses[1..])
        }
    };
    path.extend(accesses.iter().map(|access| match access {
        Access::Attribute(word) => ValueStep::Key(word.text.clone()),
        _ => ValueStep::Element,
    }));
    Some(path)
}
