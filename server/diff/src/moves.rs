//! Applies the head's `moved` and `removed` blocks to the state, along with the moves that Terraform implies.

use std::collections::BTreeSet;

use foreplan_analysis::{AddressStep, Declaration, InstanceKey, Key, Location, ModuleNode, Root};
use foreplan_syntax::{ExprKind, Name};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::address::{NO_KEY, is_call, steps_of};
use crate::pattern_index::{Pattern, PatternIndex};
use crate::state::Object;

struct MoveRule {
    from: Pattern,
    to: Pattern,
    header: Location,
}

pub(crate) struct Refactorings {
    moves: Vec<MoveRule>,
    /// What a `removed` block takes out of the state without destroying it.
    forgotten: FxHashMap<Vec<Name>, Location>,
    /// Both ends of each move, without their keys.
    named: FxHashSet<Vec<Name>>,
}

impl Refactorings {
    pub fn under(root: &Root) -> Refactorings {
        let (mut moves, mut forgotten) = (Vec::new(), FxHashMap::default());
        for node in root.tree.all() {
            let names: Vec<&str> = node.address.split('.').skip(1).step_by(2).collect();
            let module = || names.iter().map(|name| (Name::from(format!("module.{name}")), None));
            for block in node.module.moved_blocks() {
                let Some(from) = block.from().map(|(from, _)| steps_of(&from)) else { continue };
                let header = block.block().location_of(block.block().header());
                let Some(to) = block.to().map(|(to, _)| steps_of(&to)) else {
                    let keeps =
                        block.lifecycle("destroy").is_some_and(|it| matches!(it.value.kind, ExprKind::Bool(false)));
                    // By default, OpenTofu removes the object from the state without destroying it.
                    let is_tofu = root.dialect.engine == foreplan_value::Engine::OpenTofu;
                    let pattern =
                        module().map(|(name, _)| name).chain(from.into_iter().map(|(name, _)| name)).collect();
                    forgotten.extend(
                        (keeps || is_tofu && block.lifecycle("destroy").is_none()).then_some((pattern, header)),
                    );
                    continue;
                };
                let is_whole = [&from, &to].iter().all(|end| end.last().is_some_and(|(_, key)| *key == NO_KEY));
                let [from, to] = [from, to].map(|end| {
                    let mut pattern: Pattern =
                        module().chain(end.into_iter().map(|(name, key)| (name, Some(key)))).collect();
                    pattern.last_mut().filter(|_| is_whole).into_iter().for_each(|(_, key)| *key = None);
                    pattern
                });
                moves.push(MoveRule { from, to, header });
            }
        }
        let ends = moves.iter().flat_map(|it| [&it.from, &it.to]);
        let named = ends.map(|end| end.iter().map(|(name, _)| name.clone()).collect()).collect();
        Refactorings { moves: in_order(moves), forgotten, named }
    }

    /// Moves the objects. Returns the first `moved` block for each moved object, by index. An implied move has none.
    pub fn apply(&self, root: &Root, objects: &mut [Object]) -> FxHashMap<usize, Location> {
        let mut movers = FxHashMap::default();
        let mut index = PatternIndex::new(self.moves.iter().flat_map(|it| [&it.from, &it.to]));
        objects.iter().enumerate().for_each(|(number, object)| index.insert(&keyed(&object.address), number));
        for MoveRule { from, to, header } in &self.moves {
            let unit = |address: &[AddressStep]| moved_unit(to, address);
            let occupied: FxHashSet<_> = index.covered_by(to).map(|number| unit(&objects[number].address)).collect();
            for number in index.covered_by(from).collect::<Vec<usize>>() {
                let object = &mut objects[number];
                let address = moved(from, to, &object.address);
                if !occupied.contains(&unit(&address)) {
                    index.remove(&keyed(&object.address), number);
                    index.insert(&keyed(&address), number);
                    object.address = address;
                    movers.entry(number).or_insert_with(|| header.clone());
                }
            }
        }
        let occupied: FxHashSet<Vec<AddressStep>> = objects.iter().map(|object| object.address.clone()).collect();
        for object in objects.iter_mut() {
            if let Some(address) = self.implied(root, &object.address).filter(|address| !occupied.contains(address)) {
                object.address = address;
            }
        }
        movers
    }

    /// Finds an implied move: a resource that gains or loses `count` keeps its first instance, unless a `moved` block
    /// names it.
    fn implied(&self, root: &Root, address: &[AddressStep]) -> Option<Vec<AddressStep>> {
        const FIRST: InstanceKey = InstanceKey::Known(Key::Index(0));
        let (last, module) =
            address.split_last().filter(|(last, _)| !is_call(last) && [NO_KEY, FIRST].contains(&last.1))?;
        let key = match declared(&root.tree, address)?.repeated_over() {
            None => NO_KEY,
            Some(by) => (by.name.text == "count").then_some(FIRST)?,
        };
        let is_explicit = || self.named.contains(&address.iter().map(|(name, _)| name.clone()).collect::<Vec<_>>());
        (key != last.1 && !is_explicit()).then(|| [module, &[(last.0.clone(), key)]].concat())
    }

    pub fn forgets(&self, address: &[AddressStep]) -> Option<&Location> {
        let names: Vec<Name> = address.iter().map(|(name, _)| name.clone()).collect();
        (1..=names.len()).find_map(|length| self.forgotten.get(&names[..length]))
    }
}

/// The module that some steps, all of them calls, lead to.
pub(crate) fn module_at<'a>(top: &'a ModuleNode, calls: &[AddressStep]) -> Option<&'a ModuleNode> {
    calls.iter().try_fold(top, |node, (name, _)| {
        node.children[node.module.calls.get_index_of(name.strip_prefix("module.")?)?].as_deref().ok()
    })
}

/// The block that an address is an instance of.
pub(crate) fn declared<'a>(top: &'a ModuleNode, address: &[AddressStep]) -> Option<&'a Declaration> {
    let ((name, _), calls) = address.split_last()?;
    let (module, (root, name)) = (&module_at(top, calls)?.module, name.split_once('.')?);
    module.declaration_of(module.target(&root.into(), &[&name.into()])?.0)
}

fn keyed(address: &[AddressStep]) -> Pattern {
    address.iter().map(|(name, key)| (name.clone(), Some(key.clone()))).collect()
}

fn moved(from: &Pattern, to: &Pattern, address: &[AddressStep]) -> Vec<AddressStep> {
    // The modules around the block are the same at both ends, and the last step keeps its key in a move of the whole.
    let kept = |depth: usize| &address[if depth + 1 == to.len() { from.len() - 1 } else { depth }].1;
    let step = |(depth, (name, key)): (usize, &(Name, Option<InstanceKey>))| {
        (name.clone(), key.clone().unwrap_or_else(|| kept(depth).clone()))
    };
    to.iter().enumerate().map(step).chain(address[from.len()..].iter().cloned()).collect()
}

/// Returns the address that must be free for a move. A whole resource needs all its instances free, and a module only
/// one.
fn moved_unit(to: &Pattern, address: &[AddressStep]) -> Vec<AddressStep> {
    let mut unit = address[..to.len()].to_vec();
    let is_whole = to.last().is_some_and(|(_, key)| key.is_none());
    unit.last_mut().filter(|last| is_whole && !is_call(last)).into_iter().for_each(|(_, key)| *key = NO_KEY);
    unit
}

/// Sorts moves so that each comes after those that end where it starts.
fn in_order(moves: Vec<MoveRule>) -> Vec<MoveRule> {
    let mut followers: Vec<Vec<usize>> = vec![Vec::new(); moves.len()];
    let mut waiting = vec![0; moves.len()];
    let (ends, starts): (Vec<&Pattern>, Vec<&Pattern>) = moves.iter().map(|it| (&it.to, &it.from)).unzip();
    for (first, second) in crate::pattern_index::overlaps(&ends, &starts).filter(|(first, second)| first != second) {
        followers[first].push(second);
        waiting[second] += 1;
    }
    let mut left: BTreeSet<usize> = (0..moves.len()).collect();
    let mut ready: BTreeSet<usize> = left.iter().copied().filter(|number| waiting[*number] == 0).collect();
    let (mut moves, mut ordered): (Vec<Option<MoveRule>>, _) = (moves.into_iter().map(Some).collect(), Vec::new());
    // In a cycle no move is ready, so take the first one.
    while let Some(next) = ready.pop_first().or(left.first().copied()) {
        left.remove(&next);
        ordered.extend(moves[next].take());
        for follower in std::mem::take(&mut followers[next]) {
            waiting[follower] -= 1;
            ready.extend((waiting[follower] == 0).then_some(follower));
        }
    }
    ordered
}
