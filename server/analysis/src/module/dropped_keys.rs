//! Finds the keys of an object expression that the conversion to a variable's type drops without an error.

use foreplan_syntax::{Expr, ExprKind, Name, ObjectItem};
use foreplan_value::{Constraint, Type};
use rustc_hash::FxHashSet;

use super::{At, Constants, Module, static_path};
use crate::Location;

/// How many expressions may each lead to the next.
const MAX_DEPTH: usize = 64;

/// A key that an object type does not have.
pub struct DroppedKey {
    pub name: Name,
    pub location: Location,
    /// The optional attributes of the type that the object does not set.
    pub unset: Vec<Name>,
    /// The object is in a local value or a `for_each`, so it may have other uses.
    pub is_indirect: bool,
}

/// Given the first two names of a reference, returns the expression of that local value, or the `for_each` for
/// `each.value`.
pub type Definitions<'a, 'b> = &'b dyn Fn(&str, &str) -> Option<At<'a, Expr>>;

impl Module {
    /// The keys that are dropped if an expression is assigned to a variable of this module.
    pub fn dropped_keys<'a>(
        &self,
        variable: &str,
        value: At<'a, Expr>,
        definitions: Definitions<'a, '_>,
    ) -> Vec<DroppedKey> {
        let variable = self.variables.get_index_of(variable).and_then(|index| self.variable(index));
        variable.and_then(|it| it.constraint.as_ref()).map_or_else(Vec::new, |it| Search::run(it, value, definitions))
    }

    /// The keys that are dropped from the default of a variable, and from the defaults of its optional attributes.
    pub fn dropped_keys_in_defaults(&self, variable: &str) -> Vec<DroppedKey> {
        let Some(declaration) = self.variables.get(variable) else { return Vec::new() };
        let default = declaration.attribute("default");
        let mut dropped = default.map_or_else(Vec::new, |it| self.dropped_keys(variable, it.expr(), &|_, _| None));
        let Some(ty) = declaration.attribute("type") else { return dropped };
        ty.node.value.walk(&mut |expr| {
            if let ExprKind::Call(call) = &expr.kind
                && let ("optional", [inner, default]) = (call.function_name(), &*call.arguments)
                && matches!(&default.kind, ExprKind::Object(_) | ExprKind::Tuple(_))
                && let Ok(constraint) = Constraint::from_expr(inner, ty.source.id, &Constants::default())
            {
                dropped.extend(Search::run(&constraint, ty.with(default), &|_, _| None));
            }
        });
        dropped
    }
}

/// An expression that gives a value, or a part of it.
#[derive(Clone, Copy)]
struct Written<'a> {
    expr: At<'a, Expr>,
    is_indirect: bool,
    depth: usize,
}

impl<'a> Written<'a> {
    fn inner(self, expr: &'a Expr) -> Written<'a> {
        Written { expr: self.expr.with(expr), depth: self.depth + 1, ..self }
    }
}

struct Search<'a, 'b> {
    definitions: Definitions<'a, 'b>,
    /// A reference is followed once for each type, which ends cycles and limits the work.
    visited: FxHashSet<(*const Expr, *const Constraint)>,
    dropped: Vec<DroppedKey>,
}

impl<'a> Search<'a, '_> {
    fn run(constraint: &Constraint, expr: At<'a, Expr>, definitions: Definitions<'a, '_>) -> Vec<DroppedKey> {
        let mut search = Search { definitions, visited: FxHashSet::default(), dropped: Vec::new() };
        search.value(constraint, Written { expr, is_indirect: false, depth: 0 });
        search.dropped
    }

    fn value(&mut self, constraint: &Constraint, written: Written<'a>) {
        let Some(element) = constraint.parts().first() else { return };
        let mut literals = Vec::new();
        self.collect_literals(constraint, written, &mut literals);
        let ty = constraint.ty();
        if matches!(ty, Type::Object(_)) {
            return self.object(constraint, &literals);
        }
        for literal in literals {
            match &literal.expr.node.kind {
                ExprKind::Tuple(items) => {
                    for (item, part) in items.iter().zip(constraint.parts().iter().cycle()) {
                        self.value(part, literal.inner(item));
                    }
                }
                ExprKind::Object(items) => items.iter().for_each(|it| self.value(element, literal.inner(&it.value))),
                ExprKind::For(parts) if !parts.groups && ty.element().is_some() => {
                    self.value(element, literal.inner(&parts.value));
                }
                _ => {}
            }
        }
    }

    /// `literals` are the parts of one object, or its alternatives.
    fn object(&mut self, constraint: &Constraint, literals: &[Written<'a>]) {
        let items = || literals.iter().flat_map(|it| named_items(it.expr.node).map(move |item| (*it, item)));
        for (literal, (name, item)) in items() {
            if let Some((_, part)) = constraint.attributes().find(|(attribute, _)| *attribute == name) {
                self.value(part, literal.inner(&item.value));
                continue;
            }
            let is_set = |attribute: &Name| named_items(literal.expr.node).any(|(name, _)| name == attribute);
            let unset = constraint.attributes().filter(|(attribute, part)| part.is_optional() && !is_set(attribute));
            self.dropped.push(DroppedKey {
                name: name.clone(),
                location: literal.expr.location_of(item.key.span),
                unset: unset.map(|(attribute, _)| attribute.clone()).collect(),
                is_indirect: literal.is_indirect,
            });
        }
    }

    /// Collects the tuple, object and `for` expressions whose members can become members of the value.
    fn collect_literals(&mut self, constraint: &Constraint, written: Written<'a>, literals: &mut Vec<Written<'a>>) {
        let sources: &[Expr] = match &written.expr.node.kind {
            _ if written.depth > MAX_DEPTH => return,
            ExprKind::Tuple(_) | ExprKind::Object(_) | ExprKind::For(_) => return literals.push(written),
            ExprKind::Parenthesized(inner) => std::slice::from_ref(inner),
            ExprKind::Conditional(parts) => &parts[1..],
            ExprKind::Call(call) if !call.expands_last && passes_members_on(call.function_name()) => &call.arguments,
            ExprKind::Traversal(_) => return self.follow_reference(constraint, written, literals),
            _ => return,
        };
        sources.iter().for_each(|source| self.collect_literals(constraint, written.inner(source), literals));
    }

    /// Collects the literals that a reference such as `local.sites.main` or `each.value.site` selects.
    fn follow_reference(&mut self, constraint: &Constraint, reference: Written<'a>, literals: &mut Vec<Written<'a>>) {
        let path = static_path(reference.expr.node).unwrap_or_default();
        let [root, name, keys @ ..] = &*path else { return };
        let is_new = self.visited.insert((reference.expr.node, constraint));
        let Some(expr) = (self.definitions)(root, name).filter(|_| is_new) else { return };
        let mut values = vec![Written { expr, is_indirect: true, depth: reference.depth + 1 }];
        if root == "each" {
            let mut maps = Vec::new();
            self.collect_literals(constraint, values.remove(0), &mut maps);
            for map in maps {
                values.extend(named_items(map.expr.node).map(|(_, item)| map.inner(&item.value)));
            }
        }
        let select = |expr: &'a Expr, key: &Name| Some(&named_items(expr).filter(|it| it.0 == key).last()?.1.value);
        for value in values {
            if let Some(part) = keys.iter().try_fold(value.expr.node, select) {
                self.collect_literals(constraint, value.inner(part), literals);
            }
        }
    }
}

fn passes_members_on(function: &str) -> bool {
    matches!(function, "merge" | "concat" | "tolist" | "toset" | "tomap" | "try" | "coalesce" | "sensitive")
}

/// The items of an object expression whose keys are literals.
fn named_items(expr: &Expr) -> impl Iterator<Item = (&Name, &ObjectItem)> {
    let items: &[ObjectItem] = if let ExprKind::Object(items) = &expr.kind { items } else { &[] };
    items.iter().filter_map(|item| Some((item.key.as_str()?, item)))
}
