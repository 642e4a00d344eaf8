//! Writes the `moved` blocks that keep what an edit only renames, and proves them by comparing again.

mod by_key;
mod pairs;

pub use by_key::{counted_list, rekeyed};

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use foreplan_analysis::{AddressStep, InstanceKey, Location, Root, Source};
use foreplan_rules::{Checker, Edit, Fix, Severity, spread};
use foreplan_syntax::Span;

use crate::address::{NO_KEY, is_call, written};
use crate::judge::Seen;
use crate::moves::{declared, module_at};
use crate::{Comparison, Diff, Layer, Planned};
use pairs::{Pair, renamed};

/// A resource that names a renamed one is matched in a later round, if at all.
const ROUNDS: usize = 3;

/// Edits after which the plan of a root destroys less.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Repair {
    pub fix: Fix,
    /// The addresses that are no longer destroyed.
    pub spared: Vec<String>,
}

/// The new text of each file.
type Texts = BTreeMap<PathBuf, String>;

pub(crate) fn may_help(planned: &Planned, seen: &Seen) -> bool {
    !renamed(planned, seen).is_empty() || !by_key::shifted(planned, seen).is_empty()
}

impl Comparison<'_> {
    /// None unless, with it, the root has no new mistake, and its plan destroys nothing that it did not.
    pub fn repair(&self, root: &Path) -> Option<Repair> {
        spread(&[()], |()| [true, false].into_iter().find_map(|rekeys| self.repair_with(root, rekeys))).pop()?
    }

    fn repair_with(&self, root: &Path, rekeys: bool) -> Option<Repair> {
        let mut texts = Texts::new();
        if rekeys {
            self.extend(root, &mut texts, by_key::edits)?;
        }
        let rounds = (0..ROUNDS).map_while(|_| self.extend(root, &mut texts, moved_blocks)).count();
        let (before, after) = (self.of_root(root), self.with_texts(&texts, |edited| edited.of_root(root)));
        // An object that is destroyed under its new address is still the same object.
        let destroyed = |diff: &Diff| -> Vec<(Option<String>, String)> {
            diff.destructions()
                .map(|it| (it.environment.clone(), it.from.clone().unwrap_or_else(|| it.address.clone())))
                .collect()
        };
        let (mut spared, left) = (destroyed(&before), destroyed(&after));
        let is_better = rounds > 0 && left.len() < spared.len() && left.iter().all(|it| spared.contains(it));
        spared.retain(|it| !left.contains(it));

        let mistakes = |checker: &Checker| {
            let findings = checker.fork(|files| files).check(&[root.to_owned()]).findings;
            findings.iter().filter(|finding| finding.severity > Severity::Hint).count()
        };
        if !is_better
            || after.unseen.len() > before.unseen.len()
            || self.with_texts(&texts, |it| mistakes(it.head)) > mistakes(self.head)
        {
            return None;
        }
        let what =
            if rekeys { "Use `for_each` in place of `count`, with `moved` blocks," } else { "Add `moved` blocks," };
        let title = match &spared[..] {
            [(_, only)] => format!("{what} so that {only} is kept"),
            all => format!("{what} so that {} instances are kept", all.len()),
        };
        let reader = self.head.store().reader();
        let fix = Fix::rewriting(title, texts.iter().map(|(path, text)| (reader.source(path), text.as_str())))?;
        Some(Repair { fix, spared: spared.into_iter().map(|(_, address)| address).collect() })
    }

    /// Applies what `edits` makes of the plans with the texts so far. None if that is nothing.
    fn extend(&self, root: &Path, texts: &mut Texts, edits: fn(&Planned) -> Vec<Edit>) -> Option<()> {
        let fix = self.with_texts(texts, |edited| {
            let all = edited.plan(root, edits);
            Fix::formatted(all.into_iter().flatten().find(|edits| !edits.is_empty())?)
        })?;
        texts.extend(fix.applied());
        Some(())
    }

    fn with_texts<T>(&self, texts: &Texts, answer: impl FnOnce(&Comparison) -> T) -> T {
        let (mut edited, mut base) = (Layer::default(), self.layer.clone());
        for (path, text) in texts {
            edited.set(path.clone(), Some(text.as_bytes().into()));
            if !base.has(path) {
                base.set(path.clone(), self.head.store().reader().bytes(path).ok());
            }
        }
        answer(&Comparison::new(&edited.laid_over(self.head), base))
    }
}

fn moved_blocks(planned: &Planned) -> Vec<Edit> {
    let (root, pairs) = (&*planned.plan.root, renamed(planned, &planned.judge.seen.borrow()));
    let mut blocks: BTreeMap<Location, Vec<String>> = BTreeMap::new();
    for pair in &pairs {
        let Some((holder, from, to)) = statement(root, pair, &pairs) else { continue };
        let block = format!("moved {{\nfrom = {}\nto = {}\n}}\n", written(&from), written(&to));
        let Some(source) = declared(&root.tree, &pair.to[..=holder]).map(|it| it.block().source) else { continue };
        let end = Location { source: source.clone(), span: Span::new(source.text.len(), source.text.len()) };
        let in_file = blocks.entry(end).or_default();
        in_file.extend((!in_file.contains(&block)).then_some(block));
    }
    let edit = |(location, blocks): (Location, Vec<String>)| Edit {
        text: format!("{}{}", gap(&location.source), blocks.join("\n")),
        location,
    };
    blocks.into_iter().map(edit).collect()
}

fn gap(source: &Source) -> &'static str {
    if source.text.ends_with('\n') { "\n" } else { "\n\n" }
}

/// How many calls deep the block belongs, and its two ends: as wide as all the pairs allow.
fn statement(
    root: &Root,
    Pair { from, to }: &Pair,
    all: &[Pair],
) -> Option<(usize, Vec<AddressStep>, Vec<AddressStep>)> {
    let shared = from.iter().zip(to).take_while(|(old, new)| old == new && is_call(old)).count();
    let is_own = |depth: &usize| module_at(&root.tree, &to[..*depth]).is_some_and(|node| node.is_owned());
    let holder = (0..=shared.min(from.len() - 1).min(to.len() - 1)).rev().find(is_own)?;

    // A module that is renamed as a whole needs one block, unless its old name is still in use.
    let tail =
        from[holder + 1..].iter().rev().zip(to[holder + 1..].iter().rev()).take_while(|(old, new)| old == new).count();
    let ends = |tail: usize| (from[holder..from.len() - tail].to_vec(), to[holder..to.len() - tail].to_vec());
    let is_gone = |tail: usize| declared(&root.tree, &from[..from.len() - tail]).is_none();
    let is_rekeyed = |tail: usize| from.len() == to.len() && from[from.len() - tail - 1].0 == to[to.len() - tail - 1].0;
    let tail = (1..=tail).rev().find(|tail| is_gone(*tail) || is_rekeyed(*tail)).unwrap_or(0);
    let (mut old, mut new) = ends(tail);

    let depth = from.len() - tail - 1;
    let keeps_key = |pair: &Pair| {
        pair.to.len() == to.len()
            && pair.to[to.len() - tail - 1] == (to[to.len() - tail - 1].0.clone(), pair.from[depth].1.clone())
    };
    let mut siblings = all.iter().filter(|it| {
        it.from.len() == from.len() && it.from[..depth] == from[..depth] && it.from[depth].0 == from[depth].0
    });
    if is_gone(tail) && siblings.all(keeps_key) {
        [&mut old, &mut new].into_iter().flat_map(|end| end.last_mut()).for_each(|(_, key)| *key = NO_KEY);
    }
    old.iter().chain(&new).all(|(_, key)| matches!(key, InstanceKey::Told(_))).then_some((holder, old, new))
}
