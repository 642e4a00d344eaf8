//! Gives each node its [`NodeId`].

use std::hash::{DefaultHasher, Hash, Hasher};

use rustc_hash::FxHashMap;

use crate::tree::*;
use crate::walk::children_mut;

pub fn assign_in_body(body: &mut Body) {
    assign(body, NodeId::default());
}

pub fn assign_in_expression(mut expr: Expr) -> Expr {
    number(&mut expr, &mut hash("expression"));
    expr
}

fn assign(body: &mut Body, parent: NodeId) {
    for attribute in &mut body.attributes {
        let mut last = hash((parent, "attribute", &attribute.name.text));
        attribute.id = NodeId(last);
        number(&mut attribute.value, &mut last);
    }
    let mut seen = FxHashMap::<u64, u32>::default();
    for block in &mut body.blocks {
        let header = block.labels.iter().fold(hash((parent, &block.kind.text)), |all, label| hash((all, &label.text)));
        let count = seen.entry(header).or_default();
        block.id = NodeId(hash((header, *count)));
        *count += 1;
        assign(&mut block.body, block.id);
    }
}

/// Counts up from a well-mixed hash, which is as unique as hashing each ordinal, and cheaper.
fn number(expr: &mut Expr, last: &mut u64) {
    *last = last.wrapping_add(1);
    expr.id = NodeId(*last);
    children_mut(expr, &mut |child| number(child, last));
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
