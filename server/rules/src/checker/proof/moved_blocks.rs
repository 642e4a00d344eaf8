//! What makes new `moved` blocks wrong for a root, although each module is valid by itself.

use foreplan_analysis::{Address, Root};
use rustc_hash::FxHashMap;

/// The reason to refuse an edit because of the `moved` blocks that it adds.
pub(super) fn new_problem(before: &Root, after: &Root) -> Option<String> {
    let count = |root: &Root| root.tree.all().iter().map(|node| node.module.moved_blocks().count()).sum::<usize>();
    if count(after) <= count(before) {
        None
    } else if after.dialect.minor < 1 {
        Some("`moved` blocks need Terraform 1.1. Without them, the apply would destroy the resources.".into())
    } else {
        let address = conflict(after).filter(|_| conflict(before).is_none())?;
        Some(format!("`moved` blocks in two modules would disagree about `{address}`."))
    }
}

/// An address that blocks in two modules move to different places, or fill from different places.
fn conflict(root: &Root) -> Option<String> {
    let mut other_ends = FxHashMap::default();
    for node in root.tree.all() {
        // A block in a module applies to each of its instances, so the keys of the calls on the way do not matter.
        let absolute = |(mut address, _): (Address, _)| {
            let on_the_way = address.calls.len().saturating_sub(usize::from(address.resource.is_none()));
            address.calls.iter_mut().take(on_the_way).for_each(|(_, key)| *key = foreplan_analysis::Key::None);
            node.address_of(address).to_string()
        };
        for (from, to) in node.module.moved_blocks().filter_map(|it| it.from().map(absolute).zip(it.to().map(absolute)))
        {
            for (is_start, end, other) in [(true, &from, &to), (false, &to, &from)] {
                let (holder, known) =
                    other_ends.entry((is_start, end.clone())).or_insert((&node.address, other.clone()));
                if **holder != node.address && known != other {
                    return Some(end.clone());
                }
            }
        }
    }
    None
}
