//! Shares equal nodes between trails. Loops and the instances of a module make the same few nodes again and again.

use std::cell::RefCell;

use super::{Marks, NodeRef, TrailLink, TrailNode};

/// Each thread keeps this many nodes alive, with all that is beneath them.
const SLOTS: usize = 1 << 11;

thread_local! {
    /// The latest node for each slot. Its hash selects the slot.
    static RECENT: RefCell<Box<[Option<NodeRef>]>> = RefCell::new(vec![None; SLOTS].into());
}

pub(super) fn shared(marks: Marks, hash: u64, link: TrailLink) -> NodeRef {
    RECENT.with_borrow_mut(|recent| match &mut recent[hash as usize % SLOTS] {
        Some(node) if node.hash == hash && node.link == link => node.clone(),
        slot => slot.insert(NodeRef::new(TrailNode { marks, hash, link })).clone(),
    })
}
