//! Compares two lists of lines in close to linear time.
//!
//! Myers' algorithm takes the square of the number of changes, and a deadline would make its result depend on the
//! machine. So a long text is cut into short pieces first. The result is always correct, but not always the shortest.

use std::hash::Hash;
use std::ops::Range;

use rustc_hash::FxHashMap;
use similar::{Algorithm, DiffTag, capture_diff_slices};

/// The most lines of either side that Myers' algorithm gets at once.
const PIECE: usize = 200;

/// Lines of the old text, and the lines of the new text that replace them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LineChange {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// The changes are in order, and at least one unchanged line lies between any two.
pub fn line_changes<T: Hash + Ord>(old: &[T], new: &[T]) -> Vec<LineChange> {
    let anchors = if old.len().max(new.len()) > PIECE { anchors(old, new) } else { Vec::new() };
    let (mut changes, mut start) = (Vec::new(), (0, 0));
    for end in anchors.into_iter().chain([(old.len(), new.len())]) {
        compare_gap(old, new, LineChange { old: start.0..end.0, new: start.1..end.1 }, &mut changes);
        start = (end.0 + 1, end.1 + 1);
    }
    changes
}

/// The longest sequence of lines that occur exactly once on each side, and in the same order.
fn anchors<T: Hash + Eq>(old: &[T], new: &[T]) -> Vec<(usize, usize)> {
    let (in_old, in_new) = (unique_positions(old), unique_positions(new));
    let pairs: Vec<(usize, usize)> = old.iter().filter_map(|line| in_old[line].zip(*in_new.get(line)?)).collect();
    // `ends[n]` is the pair with the earliest new line that ends an increasing sequence of length `n + 1`.
    let (mut ends, mut previous): (Vec<usize>, Vec<Option<usize>>) = Default::default();
    for (index, (_, position)) in pairs.iter().enumerate() {
        let length = ends.partition_point(|end| pairs[*end].1 < *position);
        previous.push(length.checked_sub(1).map(|before| ends[before]));
        match ends.get_mut(length) {
            Some(end) => *end = index,
            None => ends.push(index),
        }
    }
    let backwards = std::iter::successors(ends.last().copied(), |index| previous[*index]);
    let mut anchors: Vec<(usize, usize)> = backwards.map(|index| pairs[index]).collect();
    anchors.reverse();
    anchors
}

/// None for a line that occurs more than once.
fn unique_positions<T: Hash + Eq>(lines: &[T]) -> FxHashMap<&T, Option<usize>> {
    let mut positions = FxHashMap::default();
    for (index, line) in lines.iter().enumerate() {
        positions.entry(line).and_modify(|position| *position = None).or_insert(Some(index));
    }
    positions
}

/// Cuts both sides of the text between two anchors into the same number of pieces, and compares them in pairs.
fn compare_gap<T: Hash + Ord>(old: &[T], new: &[T], mut gap: LineChange, changes: &mut Vec<LineChange>) {
    let is_long =
        |gap: &LineChange| gap.old.len().max(gap.new.len()) > PIECE && !gap.old.is_empty() && !gap.new.is_empty();
    while is_long(&gap) && old[gap.old.start] == new[gap.new.start] {
        (gap.old.start, gap.new.start) = (gap.old.start + 1, gap.new.start + 1);
    }
    while is_long(&gap) && old[gap.old.end - 1] == new[gap.new.end - 1] {
        (gap.old.end, gap.new.end) = (gap.old.end - 1, gap.new.end - 1);
    }
    let pieces = gap.old.len().max(gap.new.len()).div_ceil(PIECE);
    for piece in 0..pieces {
        let [olds, news] = [&gap.old, &gap.new]
            .map(|side| side.start + side.len() * piece / pieces..side.start + side.len() * (piece + 1) / pieces);
        let mut at = (olds.start, news.start);
        for operation in capture_diff_slices(Algorithm::Myers, &old[olds], &new[news]) {
            let (tag, removed, added) = operation.as_tag_tuple();
            let change = LineChange { old: at.0..at.0 + removed.len(), new: at.1..at.1 + added.len() };
            at = (change.old.end, change.new.end);
            match changes.last_mut() {
                _ if tag == DiffTag::Equal => {}
                Some(last) if last.old.end == change.old.start => (last.old.end, last.new.end) = at,
                _ => changes.push(change),
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{LineChange, line_changes};

    #[test]
    fn the_changes_turn_the_old_lines_into_the_new() {
        let mut rng = fastrand::Rng::with_seed(1);
        for round in 0..200 {
            let distinct = [2, 20, 100_000][round % 3];
            let old: Vec<u32> = (0..rng.usize(..700)).map(|_| rng.u32(..distinct)).collect();
            let mut new = old.clone();
            for _ in 0..rng.usize(..30) {
                let start = rng.usize(..=new.len());
                let removed: Vec<u32> = new.drain(start..new.len().min(start + rng.usize(..40))).collect();
                let at = rng.usize(..=new.len());
                new.splice(at..at, removed.into_iter().map(|line| if rng.bool() { line } else { rng.u32(..distinct) }));
            }
            new.truncate(rng.usize(..2000));
            let mut patched = old.clone();
            for change in line_changes(&old, &new).into_iter().rev() {
                patched.splice(change.old, new[change.new].iter().copied());
            }
            assert_eq!(patched, new);
        }
    }

    #[test]
    fn a_long_insertion_leaves_the_other_lines_unchanged() {
        for distinct in [3, u32::MAX] {
            let old: Vec<u32> = (0..3_000).map(|line| line % distinct).collect();
            let new = [&old[..1_000], &[9_999; 700], &old[1_000..]].concat();
            assert_eq!(line_changes(&old, &new), [LineChange { old: 1_000..1_000, new: 1_000..1_700 }]);
        }
    }
}
