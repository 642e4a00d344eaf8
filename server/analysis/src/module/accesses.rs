//! Takes a reference apart.

use foreplan_syntax::{Access, Expr, ExprKind, Name, Word};

/// Splits an expression into its start and the accesses that follow.
pub fn split(expr: &Expr) -> (&Expr, &[Access]) {
    match &expr.kind {
        ExprKind::Traversal(traversal) => (&traversal.source, &traversal.accesses),
        _ => (expr, &[]),
    }
}

/// The name that a reference starts with, and the accesses that follow.
pub fn named(expr: &Expr) -> Option<(&Name, &[Access])> {
    match split(expr) {
        (Expr { kind: ExprKind::Variable(root), .. }, accesses) => Some((root, accesses)),
        _ => None,
    }
}

/// The name in `.name` or `["name"]`.
pub fn name_in(access: &Access) -> Option<Word> {
    match access {
        Access::Attribute(word) => Some(word.clone()),
        Access::Index(key, _) => Some(Word { text: key.as_str()?.clone(), span: key.without_parentheses().span }),
        Access::Splat(..) => None,
    }
}

pub fn renders_template(function: &str) -> bool {
    matches!(function, "templatefile" | "templatestring")
}
