//! From a node's id back to the node.

use foreplan_syntax::{Attribute, Block, Body, Expr, NodeId};

/// The attribute that is, or holds, the node; and the blocks around it, the outermost first.
pub fn attribute_around(body: &Body, id: NodeId) -> Option<(Vec<&Block>, &Attribute)> {
    if let Some(attribute) = body.attributes.iter().find(|it| it.id == id || expression(&it.value, id).is_some()) {
        return Some((Vec::new(), attribute));
    }
    body.blocks.iter().find_map(|block| {
        let (mut blocks, attribute) = attribute_around(&block.body, id)?;
        blocks.insert(0, block);
        Some((blocks, attribute))
    })
}

pub fn expression(within: &Expr, id: NodeId) -> Option<&Expr> {
    let mut found = None;
    within.walk(&mut |expr| {
        if expr.id == id {
            found = Some(expr);
        }
    });
    found
}
