//! From a node's id, or from a place in the text, to the attribute that holds it.

use foreplan_syntax::{Attribute, Block, Body, NodeId, Span};

use super::Source;

impl Source {
    /// The attribute that is, or holds, the node; and the blocks around it, the outermost first.
    pub fn attribute_around(&self, id: NodeId) -> Option<(Vec<&Block>, &Attribute)> {
        self.block_around(id).and_then(|block| in_block(block, id)).or_else(|| in_attributes(&self.tree.body, id))
    }

    /// The attribute, at any depth, that an offset lies in.
    pub fn attribute_at(&self, offset: u32) -> Option<&Attribute> {
        at_offset(&self.tree.body, Span { start: offset, end: offset + 1 })
    }

    /// A line, and the whole of any block or attribute that starts on it.
    pub fn extent_of_line(&self, line: Span) -> Span {
        extent(&self.tree.body, line)
    }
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

fn at_offset(body: &Body, point: Span) -> Option<&Attribute> {
    let in_block = || at_offset(&overlapping(&body.blocks, |it| it.span, point).first()?.body, point);
    overlapping(&body.attributes, |it| it.span, point).first().or_else(in_block)
}

fn extent(body: &Body, line: Span) -> Span {
    let blocks = overlapping(&body.blocks, |it| it.span, line);
    let attributes = overlapping(&body.attributes, |it| it.span, line);
    let items = attributes.iter().map(|it| it.span).chain(blocks.iter().map(|it| it.span));
    match items.filter(|span| span.start >= line.start).map(|span| span.end).max() {
        Some(end) => Span { start: line.start, end: end.max(line.end) },
        None => blocks.first().map_or(line, |block| extent(&block.body, line)),
    }
}

/// Those of some items, which are in the order of the text, that overlap a span.
fn overlapping<T>(items: &[T], span_of: fn(&T) -> Span, span: Span) -> &[T] {
    let rest = &items[items.partition_point(|item| span_of(item).end <= span.start)..];
    &rest[..rest.partition_point(|item| span_of(item).start < span.end)]
}
