//! What the `moved` and `removed` blocks of the head do to the state, and the moves that Terraform implies.

use foreplan_analysis::{AddressStep, Declaration, InstanceKey, Key, Location, ModuleNode, Root};
use foreplan_syntax::{ExprKind, Name};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::address::{NO_KEY, is_call, steps_of};
use crate::state::Object;

/// An address in which a step without a key stands for all its instances.
type Pattern = Vec<(Name, Option<InstanceKey>)>;

struct Move {
    from: Pattern,
    to: Pattern,
    header: Location,
}

pub(crate) struct Refactorings {
    moves: Vec<Move>,
    /// What a `removed` block takes out of the state without destroying it.
    forgotten: Vec<(Pattern, Location)>,
}

impl Refactorings {
    pub fn under(root: &Root) -> Refactorings {
        let (mut moves, mut forgotten) = (Vec::new(), Vec::new());
        for node in root.tree.all() {
            let names: Vec<&str> = node.address.split('.').skip(1).step_by(2).collect();
            let module = || names.iter().map(|name| (Name::from(format!("module.{name}")), None));
            for block in node.module.moved_blocks() {
                let Some(from) = block.from().map(|(from, _)| steps_of(&from)) else { continue };
                let header = block.block().location_of(block.block().header());
                let Some(to) = block.to().map(|(to, _)| steps_of(&to)) else {
                    let keeps =
                        block.lifecycle("destroy").is_some_and(|it| matches!(it.value.kind, ExprKind::Bool(false)));
                    // OpenTofu forgets unless it is told to destroy.
                    let is_tofu = root.dialect.engine == foreplan_value::Engine::OpenTofu;
                    let pattern = module().chain(from.into_iter().map(|(name, _)| (name, None))).collect();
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
                moves.push(Move { from, to, header });
            }
        }
        Refactorings { moves: in_order(moves), forgotten }
    }

    /// Gives, by the index of each object that moves, the first block that moves it. An implied move has none.
    pub fn apply(&self, root: &Root, objects: &mut [Object]) -> FxHashMap<usize, Location> {
        let mut movers = FxHashMap::default();
        for Move { from, to, header } in &self.moves {
            let unit = |address: &[AddressStep]| moved_unit(to, address);
            let occupied: FxHashSet<_> =
                objects.iter().filter(|it| covers(to, &it.address)).map(|it| unit(&it.address)).collect();
            for (index, object) in objects.iter_mut().enumerate().filter(|(_, it)| covers(from, &it.address)) {
                let address = moved(from, to, &object.address);
                if !occupied.contains(&unit(&address)) {
                    object.address = address;
                    movers.entry(index).or_insert_with(|| header.clone());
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

    /// A resource that gains or loses `count` keeps its first instance, unless a `moved` block speaks of it.
    fn implied(&self, root: &Root, address: &[AddressStep]) -> Option<Vec<AddressStep>> {
        const FIRST: InstanceKey = InstanceKey::Told(Key::Index(0));
        let (last, module) =
            address.split_last().filter(|(last, _)| !is_call(last) && [NO_KEY, FIRST].contains(&last.1))?;
        let key = match declared(&root.tree, address)?.repeated_over() {
            None => NO_KEY,
            Some(by) => (by.name.text == "count").then_some(FIRST)?,
        };
        let names_it = |end: &Pattern| end.len() == address.len() && end.iter().zip(address).all(|(a, b)| a.0 == b.0);
        let is_explicit = || self.moves.iter().any(|it| names_it(&it.from) || names_it(&it.to));
        (key != last.1 && !is_explicit()).then(|| [module, &[(last.0.clone(), key)]].concat())
    }

    pub fn forgets(&self, address: &[AddressStep]) -> Option<&Location> {
        self.forgotten.iter().find(|(pattern, _)| covers(pattern, address)).map(|(_, header)| header)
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

fn covers(pattern: &Pattern, address: &[AddressStep]) -> bool {
    let fits = |((name, key), step): (&(Name, Option<InstanceKey>), &AddressStep)| {
        *name == step.0 && key.as_ref().is_none_or(|key| *key == step.1)
    };
    pattern.len() <= address.len() && pattern.iter().zip(address).all(fits)
}

fn moved(from: &Pattern, to: &Pattern, address: &[AddressStep]) -> Vec<AddressStep> {
    // The modules around the block are the same at both ends, and the last step keeps its key in a move of the whole.
    let kept = |depth: usize| &address[if depth + 1 == to.len() { from.len() - 1 } else { depth }].1;
    let step = |(depth, (name, key)): (usize, &(Name, Option<InstanceKey>))| {
        (name.clone(), key.clone().unwrap_or_else(|| kept(depth).clone()))
    };
    to.iter().enumerate().map(step).chain(address[from.len()..].iter().cloned()).collect()
}

/// What must be free for a move to an address. A whole resource needs all of it, and a module only its instance.
fn moved_unit(to: &Pattern, address: &[AddressStep]) -> Vec<AddressStep> {
    let mut unit = address[..to.len()].to_vec();
    let is_whole = to.last().is_some_and(|(_, key)| key.is_none());
    unit.last_mut().filter(|last| is_whole && !is_call(last)).into_iter().for_each(|(_, key)| *key = NO_KEY);
    unit
}

/// A move comes after those that bring something to where it starts.
fn in_order(mut moves: Vec<Move>) -> Vec<Move> {
    type Step = (Name, Option<InstanceKey>);
    let feeds = |first: &Move, second: &Move| {
        let meet = |(a, b): (&Step, &Step)| a.0 == b.0 && a.1.as_ref().zip(b.1.as_ref()).is_none_or(|(a, b)| a == b);
        !std::ptr::eq(first, second) && first.to.iter().zip(&second.from).all(meet)
    };
    let mut ordered = Vec::with_capacity(moves.len());
    while !moves.is_empty() {
        let next = moves.iter().position(|second| !moves.iter().any(|first| feeds(first, second)));
        ordered.push(moves.remove(next.unwrap_or(0)));
    }
    ordered
}
