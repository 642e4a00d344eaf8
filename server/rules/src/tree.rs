//! From a node's id back to the node.

use foreplan_analysis::Source;
use foreplan_syntax::{Attribute, Block, Body, NodeId};

/// The attribute that is, or holds, the node; and the blocks around it, the outermost first.
pub fn attribute_around(source: &Source, id: NodeId) -> Option<(Vec<&Block>, &Attribute)> {
    source.block_around(id).and_then(|block| in_block(block, id)).or_else(|| in_attributes(&source.tree.body, id))
}

fn in_block(block: &Block, id: NodeId) -> Option<(Vec<&Block>, &Attribute)> {
    let in_nested = || block.body.blocks.iter().find_map(|nested| in_block(nested, id));
    let (mut blocks, attribute) = in_attributes(&block.body, id).or_else(in_nested)?;
    blocks.insert(0, block);
    Some((blocks, attribute))
}

fn in_attributes(body: &Body, id: NodeId) -> Option<(Vec<&Block>, &Attribute)> {
    Some((Vec::new(), body.attributes.iter().find(|it| it.id == id || it.expression(id).is_some())?))
}
