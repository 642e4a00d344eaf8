//! Visiting the nodes of a tree.

use crate::tree::*;

/// Defines the walk over an expression's children once, for shared and for mutable references.
macro_rules! child_walk {
    ($children:ident, $accesses:ident, $parts:ident, $iter:ident $(, $mut:tt)?) => {
        pub(crate) fn $children<'a>(expr: &'a $($mut)? Expr, visit: &mut dyn FnMut(&'a $($mut)? Expr)) {
            match &$($mut)? expr.kind {
                ExprKind::Null
                | ExprKind::Bool(_)
                | ExprKind::Number(_)
                | ExprKind::String(_)
                | ExprKind::Variable(_)
                | ExprKind::Broken => {}
                ExprKind::Template(parts) => $parts(parts, visit),
                ExprKind::Tuple(items) => items.$iter().for_each(visit),
                ExprKind::Object(items) => {
                    for ObjectItem { key, value } in items {
                        visit(key);
                        visit(value);
                    }
                }
                ExprKind::Traversal(traversal) => {
                    visit(&$($mut)? traversal.source);
                    $accesses(&$($mut)? traversal.accesses, visit);
                }
                ExprKind::Call(call) => call.arguments.$iter().for_each(visit),
                ExprKind::Unary(_, inner) | ExprKind::Parenthesized(inner) => visit(inner),
                ExprKind::Binary(_, operands) => operands.$iter().for_each(visit),
                ExprKind::Conditional(operands) => operands.$iter().for_each(visit),
                ExprKind::For(parts) => {
                    visit(&$($mut)? parts.head.collection);
                    parts.key.$iter().chain([&$($mut)? parts.value]).chain(parts.condition.$iter()).for_each(visit);
                }
            }
        }

        fn $accesses<'a>(accesses: &'a $($mut)? [Access], visit: &mut dyn FnMut(&'a $($mut)? Expr)) {
            for access in accesses {
                match access {
                    Access::Attribute(_) => {}
                    Access::Index(key, _) => visit(key),
                    Access::Splat(each, _) => $accesses(each, visit),
                }
            }
        }

        fn $parts<'a>(parts: &'a $($mut)? [TemplatePart], visit: &mut dyn FnMut(&'a $($mut)? Expr)) {
            for part in parts {
                match part {
                    TemplatePart::Text(_) => {}
                    TemplatePart::Interpolation(value) => visit(value),
                    TemplatePart::If(directive) => {
                        visit(&$($mut)? directive.condition);
                        $parts(&$($mut)? directive.then, visit);
                        $parts(&$($mut)? directive.otherwise, visit);
                    }
                    TemplatePart::For(directive) => {
                        visit(&$($mut)? directive.head.collection);
                        $parts(&$($mut)? directive.body, visit);
                    }
                }
            }
        }
    };
}

child_walk!(children, in_accesses, in_parts, iter);
child_walk!(children_mut, in_accesses_mut, in_parts_mut, iter_mut, mut);

impl Expr {
    /// Visits the expressions directly below this one, in source order.
    pub fn for_each_child<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        children(self, visit);
    }

    /// Visits this expression and then all below it, index keys and template parts included.
    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        visit(self);
        self.for_each_child(&mut |child| child.walk(visit));
    }
}

impl Body {
    /// Visits every expression, those of nested blocks too.
    pub fn walk_expressions<'a>(&'a self, visit: &mut dyn FnMut(&'a Expr)) {
        self.attributes.iter().for_each(|attribute| attribute.value.walk(visit));
        self.blocks.iter().for_each(|block| block.body.walk_expressions(visit));
    }
}

impl Attribute {
    /// The expression with this id, at any depth.
    pub fn expression(&self, id: NodeId) -> Option<&Expr> {
        let mut found = None;
        // The ids count up from the attribute's own, so an id that is far from it needs no walk.
        if id.0.wrapping_sub(self.id.0) <= u32::MAX.into() {
            self.value.walk(&mut |expr| found = found.or((expr.id == id).then_some(expr)));
        }
        found
    }
}
