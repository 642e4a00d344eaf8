//! Turns pairs of instances into as few `moved` blocks as possible.

use std::collections::BTreeMap;

use foreplan_analysis::{AddressStep, InstanceKey, Location, Root, is_override};
use foreplan_rules::Edit;
use foreplan_syntax::{Name, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::pairs::Pair;
use crate::address::{NO_KEY, is_call, written};
use crate::moves::{declared, module_at};

/// The text of a block, and the end of the file that it belongs in.
pub(super) type MovedBlock = (Location, String);

/// A resource or a call: the instance of the module that holds it, and its name.
type OldBlock<'a> = (&'a [AddressStep], &'a Name);

struct MovedBlockWriter<'a> {
    root: &'a Root,
    in_root: bool,
    /// The pairs that start in each block, at any depth below it.
    pairs_from: FxHashMap<OldBlock<'a>, Vec<&'a Pair>>,
    /// The answers of `keeps_all_keys`.
    whole_moves: FxHashMap<(OldBlock<'a>, &'a Name, [usize; 3]), bool>,
}

pub(crate) fn for_pairs(root: &Root, pairs: &[Pair], in_root: bool) -> Vec<MovedBlock> {
    let mut writer =
        MovedBlockWriter { root, in_root, pairs_from: FxHashMap::default(), whole_moves: FxHashMap::default() };
    for pair in pairs {
        for (depth, (name, _)) in pair.from.iter().enumerate() {
            writer.pairs_from.entry((&pair.from[..depth], name)).or_default().push(pair);
        }
    }
    pairs.iter().filter_map(|pair| writer.block_for(pair)).collect()
}

/// Turns blocks into edits. Several pairs or environments may produce the same block, which is written once.
pub(super) fn edits(blocks: Vec<MovedBlock>) -> Vec<Edit> {
    let (mut by_file, mut seen) = (BTreeMap::<&Location, Vec<&str>>::new(), FxHashSet::default());
    for (end, text) in blocks.iter().filter(|block| seen.insert(*block)) {
        by_file.entry(end).or_default().push(text);
    }
    let edit = |(end, blocks): (&Location, Vec<&str>)| {
        let gap = if end.source.text.ends_with('\n') { "\n" } else { "\n\n" };
        Edit { text: format!("{gap}{}", blocks.join("\n")), location: end.clone() }
    };
    by_file.into_iter().map(edit).collect()
}

impl<'a> MovedBlockWriter<'a> {
    fn block_for(&mut self, pair: &'a Pair) -> Option<MovedBlock> {
        let (tree, Pair { from, to }) = (&self.root.tree, pair);
        let shared = from.iter().zip(to).take_while(|(old, new)| old == new && is_call(old)).count();
        let deepest = if self.in_root { 0 } else { shared.min(from.len() - 1).min(to.len() - 1) };
        let is_own = |depth: &usize| module_at(tree, &to[..*depth]).is_some_and(|node| node.is_owned());
        let holder = (0..=deepest).rev().find(is_own)?;

        // A module that is renamed as a whole needs one block, unless its old name is still in use.
        let ends = from[holder + 1..].iter().rev().zip(to[holder + 1..].iter().rev());
        let tail = ends.take_while(|(old, new)| old == new).count();
        let is_gone = |tail: usize| declared(tree, &from[..from.len() - tail]).is_none();
        let is_rekeyed =
            |tail: usize| from.len() == to.len() && from[from.len() - tail - 1].0 == to[to.len() - tail - 1].0;
        let tail = (1..=tail).rev().find(|tail| is_gone(*tail) || is_rekeyed(*tail)).unwrap_or(0);
        let (mut old, mut new) = (from[holder..from.len() - tail].to_vec(), to[holder..to.len() - tail].to_vec());
        if is_gone(tail) && self.keeps_all_keys(pair, tail) {
            [&mut old, &mut new].into_iter().flat_map(|end| end.last_mut()).for_each(|(_, key)| *key = NO_KEY);
        }
        old.iter().chain(&new).all(|(_, key)| matches!(key, InstanceKey::Known(_))).then_some(())?;

        let beside = declared(tree, &to[..=holder])?.block().source;
        let mut sources = std::iter::once(beside).chain(&module_at(tree, &to[..holder])?.module.sources);
        let source = sources.find(|it| it.is_owned() && !it.is_json() && !is_override(&it.path))?;
        let end = Location { source: source.clone(), span: Span::new(source.text.len(), source.text.len()) };
        Some((end, format!("moved {{\nfrom = {}\nto = {}\n}}\n", written(&old), written(&new))))
    }

    /// Whether every instance of the old block goes to the same new block under its own key. The last `tail` steps of
    /// the addresses lie below those blocks.
    fn keeps_all_keys(&mut self, Pair { from, to }: &'a Pair, tail: usize) -> bool {
        let (old_depth, new_depth) = (from.len() - tail - 1, to.len() - tail - 1);
        let (block, new_name) = ((&from[..old_depth], &from[old_depth].0), &to[new_depth].0);
        let keeps_key = |pair: &Pair| {
            pair.to.len() == to.len() && pair.to[new_depth] == (new_name.clone(), pair.from[old_depth].1.clone())
        };
        let mut siblings =
            self.pairs_from.get(&block).into_iter().flatten().filter(|pair| pair.from.len() == from.len());
        let question = (block, new_name, [from.len(), to.len(), tail]);
        *self.whole_moves.entry(question).or_insert_with(|| siblings.all(|pair| keeps_key(pair)))
    }
}
