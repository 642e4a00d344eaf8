//! Finds where to mark a removed block in the head's version of its file.

use std::cell::RefCell;
use std::sync::Arc;

use foreplan_analysis::{Location, Source};
use foreplan_rules::Checker;
use foreplan_syntax::{Block, NodeId, Span};
use foreplan_value::FileId;
use rustc_hash::{FxHashMap, FxHashSet};

/// The spans in the head, by file and by the start of each header in the base.
#[derive(Default)]
pub(crate) struct RemovedBlocks(RefCell<FxHashMap<FileId, FxHashMap<u32, Span>>>);

impl RemovedBlocks {
    /// Returns the header of the block that replaced it, or the line where it was. If its file is deleted, returns the
    /// old header.
    pub fn place_of(&self, head: &Checker, header: &Location) -> Location {
        let reader = head.store().reader();
        if reader.resolve(header.path()).is_none() {
            return header.as_written();
        }
        let source = reader.source(header.path());
        let mut files = self.0.borrow_mut();
        let places = files.entry(source.id).or_insert_with(|| aligned(&header.source, &source));
        Location { span: places.get(&header.span.start).copied().unwrap_or_default(), source }
    }
}

/// Aligns two versions of a file. Between two unchanged blocks, removed blocks map to new blocks in order.
fn aligned(old: &Source, new: &Arc<Source>) -> FxHashMap<u32, Span> {
    let (old_blocks, blocks) = (&old.tree.body.blocks, &new.tree.body.blocks);
    let positions: FxHashMap<NodeId, usize> = blocks.iter().map(|block| block.id).zip(0..).collect();
    let old_ids: FxHashSet<NodeId> = old_blocks.iter().map(|block| block.id).collect();
    let last_line = new.text.trim_end().lines().next_back().unwrap_or_default();
    let end = Span::new(new.text.trim_end().len() - last_line.len(), new.text.trim_end().len());
    let (mut places, mut next) = (FxHashMap::default(), 0);
    for block in old_blocks {
        let own = positions.get(&block.id).copied();
        let position = own.unwrap_or(next);
        places.insert(block.header().start, blocks.get(position).map_or(end, Block::header));
        let is_taken = own.is_some() || blocks.get(position).is_some_and(|block| !old_ids.contains(&block.id));
        next = position + usize::from(is_taken);
    }
    places
}
