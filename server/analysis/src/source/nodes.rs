//! From a node's id, or from a place in the text, to the attribute that holds it.

use foreplan_syntax::{Attribute, Block, Body, NodeId, Span};

use super::Source;

/// Every block and attribute of a file, so that finding one does not depend on how many there are.
pub(super) struct NodeIndex {
    places: Vec<Place>,
    /// Sorted, each with its index in `places`.
    ids: Vec<(NodeId, u32)>,
}

/// Where a block or an attribute is in the tree.
#[derive(Clone, Copy)]
struct Place {
    /// The place of the block around it.
    parent: Option<u32>,
    /// Among the blocks or the attributes of that body.
    position: u32,
    is_block: bool,
}

impl NodeIndex {
    fn of(file: &Body) -> NodeIndex {
        let (mut places, mut ids, mut pending) = (Vec::new(), Vec::new(), vec![(file, None)]);
        while let Some((body, parent)) = pending.pop() {
            for (attribute, position) in body.attributes.iter().zip(0..) {
                ids.push((attribute.id, places.len() as u32));
                places.push(Place { parent, position, is_block: false });
            }
            for (block, position) in body.blocks.iter().zip(0..) {
                ids.push((block.id, places.len() as u32));
                pending.push((&block.body, Some(places.len() as u32)));
                places.push(Place { parent, position, is_block: true });
            }
        }
        ids.sort_unstable();
        NodeIndex { places, ids }
    }

    /// The blocks that lead to a place, the outermost first, and the attribute if it is one.
    fn nodes_at<'a>(&self, file: &'a Body, place: u32) -> (Vec<&'a Block>, Option<&'a Attribute>) {
        let Place { parent, position, is_block } = self.places[place as usize];
        let mut blocks = parent.map_or_else(Vec::new, |parent| self.nodes_at(file, parent).0);
        let body = blocks.last().map_or(file, |block| &block.body);
        blocks.extend(is_block.then(|| &body.blocks[position as usize]));
        (blocks, (!is_block).then(|| &body.attributes[position as usize]))
    }
}

impl Source {
    /// The only block or attribute that can be or hold a node. The ids of an attribute's expressions follow its own.
    pub(crate) fn nearest(&self, node: NodeId) -> Option<(Vec<&Block>, Option<&Attribute>)> {
        let index = self.nodes.get_or_init(|| NodeIndex::of(&self.tree.body));
        let (_, place) = index.ids[..index.ids.partition_point(|(id, _)| *id <= node)].last()?;
        Some(index.nodes_at(&self.tree.body, *place))
    }

    /// The top-level block that holds a node of this file. None for a node of a top-level attribute.
    pub fn block_around(&self, node: NodeId) -> Option<&Block> {
        self.nearest(node)?.0.first().copied()
    }

    /// Where an attribute, an expression or a block's header is.
    pub fn span_of(&self, node: NodeId) -> Option<Span> {
        match self.nearest(node)? {
            (_, Some(attribute)) if attribute.id == node => Some(attribute.span),
            (_, Some(attribute)) => Some(attribute.expression(node)?.span),
            (blocks, None) => blocks.last().filter(|block| block.id == node).map(|block| block.header()),
        }
    }

    /// The attribute that is, or holds, the node; and the blocks around it, the outermost first.
    pub fn attribute_around(&self, node: NodeId) -> Option<(Vec<&Block>, &Attribute)> {
        let (blocks, attribute) = self.nearest(node)?;
        Some((blocks, attribute.filter(|it| it.id == node || it.expression(node).is_some())?))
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
