//! The objects under a root that need each other, as in Terraform's graph.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::Ordering;

use foreplan_syntax::Name;
use petgraph::algo::{astar, kosaraju_scc, toposort};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeFiltered;
use petgraph::visit::EdgeRef;
use rustc_hash::FxHashSet;

use super::{ModuleNode, Root};
use crate::{Holder, Location, Mention, Module, ProviderName, Reading, Target, is_call_setting};

/// A reference on a cycle.
#[derive(Debug)]
pub struct Link {
    /// The addresses, with their module paths.
    pub from: Name,
    pub to: Name,
    pub location: Location,
}

/// An edge leads to what is needed. Those that no reference spells out have no weight.
type Graph<'a> = DiGraph<(), Option<(&'a ModuleNode, &'a Mention)>>;

/// The vertices of one module call: its start, its end, and then its objects in the order of their tables.
#[derive(Clone, Copy)]
struct Vertices<'a> {
    first: usize,
    module: &'a Module,
}

/// The calls that lead to a module, the innermost first.
struct Callers<'a, 'b>(Option<(Vertices<'a>, usize, &'b Callers<'a, 'b>)>);

impl Root {
    /// The shortest cycle through one object of each group whose members all need each other.
    pub fn cycles(&self) -> Vec<Vec<Link>> {
        if !self.tree.all().into_iter().any(|node| may_have_cycle(node) && has_cycle(node)) {
            return Vec::new();
        }
        let graph = graph_of(&self.tree);
        kosaraju_scc(&graph)
            .into_iter()
            .filter(|group| group.len() > 1)
            .filter_map(|group| cycle_in(&graph, &group))
            .collect()
    }
}

/// Whether there is one among a module's own objects, with each call taken as one that needs all its inputs. Any cycle
/// shows so in the outermost module on it, and most roots are spared the graph of the whole tree.
fn may_have_cycle(node: &ModuleNode) -> bool {
    let module = &*node.module;
    let search = || {
        let mut graph = Graph::new();
        let own = Vertices::new(&mut graph, module);
        let whole = |vertex| CallVertices { start: vertex, end: vertex, inside: None };
        let calls: Vec<CallVertices> = node.children.iter().map(|_| whole(graph.add_node(()))).collect();
        for mention in needs(module) {
            let to = needed(mention, own, &calls);
            let from =
                holder(mention, own, &calls).filter(|from| *from != to || matches!(mention.target, Target::Call(_)));
            graph.extend_with_edges(from.map(|from| (from, to)));
        }
        for (index, name) in module.providers.keys().enumerate() {
            let source = module.requirements.source_of(&name.local);
            let is_user = |node: &ModuleNode| node.module.provider_sources().contains(&source);
            let resources = (0..).zip(module.provider_sources()).filter(|(_, it)| **it == source);
            let calls = calls.iter().zip(&node.children);
            let calls = calls.filter(|(_, child)| child.as_ref().is_ok_and(|it| it.all().into_iter().any(is_user)));
            let users = resources.map(|(index, _)| own.resource(index)).chain(calls.map(|(call, _)| call.start));
            graph.extend_with_edges(users.map(|user| (user, own.provider(index))));
        }
        toposort(&graph, None).is_err()
    };
    if module.providers.is_empty() { *module.has_own_cycle.get_or_init(search) } else { search() }
}

/// Whether there is one in a module and those below it. That is the same for each root that calls them.
fn has_cycle(node: &ModuleNode) -> bool {
    let mut hasher = DefaultHasher::new();
    for child in node.all().into_iter().flat_map(|node| &node.children) {
        child.as_ref().ok().map(|child| child.module.serial).hash(&mut hasher);
    }
    let (callees, last_sound) = (hasher.finish(), &node.module.callees_without_cycle);
    let is_sound = last_sound.load(Ordering::Relaxed) == callees || toposort(&graph_of(node), None).is_ok();
    if is_sound {
        last_sound.store(callees, Ordering::Relaxed);
    }
    !is_sound
}

fn graph_of(node: &ModuleNode) -> Graph<'_> {
    let mut graph = Graph::new();
    let own = Vertices::new(&mut graph, &node.module);
    add_module(&mut graph, node, own, &Callers(None));
    graph
}

fn cycle_in(graph: &Graph, group: &[NodeIndex]) -> Option<Vec<Link>> {
    let members: FxHashSet<NodeIndex> = group.iter().copied().collect();
    let written = group.iter().flat_map(|vertex| graph.edges(*vertex)).filter(|edge| edge.weight().is_some());
    let first =
        written.filter(|edge| members.contains(&edge.target())).min_by_key(|edge| (edge.source(), edge.target()))?;
    let inside = EdgeFiltered::from_fn(graph, |edge| members.contains(&edge.target()));
    let (_, back) = astar(&inside, first.target(), |vertex| vertex == first.source(), |_| 1, |_| 0)?;
    let weights =
        back.windows(2).filter_map(|pair| graph.edges_connecting(pair[0], pair[1]).find_map(|edge| *edge.weight()));
    Some(first.weight().iter().copied().chain(weights).filter_map(|(node, mention)| link(node, mention)).collect())
}

fn link(node: &ModuleNode, mention: &Mention) -> Option<Link> {
    let module = &node.module;
    let from = match mention.holder? {
        Holder::Object(target) => module.name_of(target),
        Holder::Output(index) => format!("output.{}", module.outputs.keys()[index]),
        Holder::Provider(index) => format!("provider.{}", module.providers.keys()[index]),
    };
    let output = mention.attribute().filter(|_| matches!(mention.target, Target::Call(_)));
    let to = module.name_of(mention.target) + &output.map(|name| format!(".{name}")).unwrap_or_default();
    Some(Link { from: node.address_of(from), to: node.address_of(to), location: module.location_of(mention) })
}

impl<'a> Vertices<'a> {
    fn new(graph: &mut Graph, module: &'a Module) -> Self {
        let vertices = Vertices { first: graph.node_count(), module };
        (vertices.first..vertices.provider(module.providers.len()).index()).for_each(|_| _ = graph.add_node(()));
        vertices
    }

    fn start(self) -> NodeIndex {
        NodeIndex::new(self.first)
    }

    fn end(self) -> NodeIndex {
        NodeIndex::new(self.first + 1)
    }

    fn variable(self, index: usize) -> NodeIndex {
        NodeIndex::new(self.first + 2 + index)
    }

    fn local(self, index: usize) -> NodeIndex {
        self.variable(self.module.variables.len() + index)
    }

    fn resource(self, index: usize) -> NodeIndex {
        self.local(self.module.locals.len() + index)
    }

    fn output(self, index: usize) -> NodeIndex {
        self.resource(self.module.resources.len() + index)
    }

    fn provider(self, index: usize) -> NodeIndex {
        self.output(self.module.outputs.len() + index)
    }
}

/// Of a call whose module cannot be seen, only that it starts and ends is known.
#[derive(Clone, Copy)]
struct CallVertices<'a> {
    start: NodeIndex,
    end: NodeIndex,
    inside: Option<Vertices<'a>>,
}

fn add_module<'a>(graph: &mut Graph<'a>, node: &'a ModuleNode, own: Vertices<'a>, callers: &Callers<'a, '_>) {
    let module = &*node.module;
    let mut calls = Vec::with_capacity(node.children.len());
    for (index, child) in node.children.iter().enumerate() {
        let call = match child.as_ref().ok().filter(|child| !child.module.is_damaged()) {
            Some(child) => {
                let inside = Vertices::new(graph, &child.module);
                add_module(graph, child, inside, &Callers(Some((own, index, callers))));
                CallVertices { start: inside.start(), end: inside.end(), inside: Some(inside) }
            }
            None => CallVertices { start: graph.add_node(()), end: graph.add_node(()), inside: None },
        };
        graph.extend_with_edges([(call.start, own.start()), (call.end, call.start), (own.end(), call.end)]);
        calls.push(call);
    }
    if callers.0.is_some() {
        for vertex in (own.variable(0).index()..own.provider(0).index()).map(NodeIndex::new) {
            graph.extend_with_edges([(vertex, own.start()), (own.end(), vertex)]);
        }
    }
    for index in 0..module.resources.len() {
        graph.extend_with_edges(provider(own, callers, &module.provider_of(index)).map(|it| (own.resource(index), it)));
    }
    for mention in needs(module) {
        let to = needed(mention, own, &calls);
        if let Some(from) = holder(mention, own, &calls).filter(|from| *from != to) {
            graph.add_edge(from, to, Some((node, mention)));
        }
    }
}

fn needs(module: &Module) -> impl Iterator<Item = &Mention> {
    module.mentions().iter().filter(|it| matches!(it.reading, Reading::Value | Reading::Dependency))
}

fn needed(mention: &Mention, own: Vertices, calls: &[CallVertices]) -> NodeIndex {
    match mention.target {
        Target::Variable(index) => own.variable(index),
        Target::Local(index) => own.local(index),
        Target::Resource(index) => own.resource(index),
        Target::Call(index) => match (mention.attribute(), calls[index]) {
            (None, call) => call.end,
            (Some(name), call) => {
                call.inside.and_then(|it| Some(it.output(it.module.outputs.get_index_of(name)?))).unwrap_or(call.start)
            }
        },
    }
}

fn holder(mention: &Mention, own: Vertices, calls: &[CallVertices]) -> Option<NodeIndex> {
    Some(match mention.holder? {
        // A provisioner may run at destroy, and then it is no part of this graph.
        _ if mention.within == "provisioner" || mention.within == "connection" => return None,
        // A validation is a vertex of its own.
        Holder::Object(Target::Variable(_)) => return None,
        Holder::Object(Target::Local(index)) => own.local(index),
        Holder::Object(Target::Resource(index)) => own.resource(index),
        Holder::Object(Target::Call(index)) if is_call_setting(&mention.within) => calls[index].start,
        Holder::Object(Target::Call(index)) => match calls[index].inside {
            Some(inside) => inside.variable(inside.module.variables.get_index_of(&mention.within)?),
            None => calls[index].end,
        },
        Holder::Output(index) => own.output(index),
        Holder::Provider(index) => own.provider(index),
    })
}

fn provider(own: Vertices, callers: &Callers, name: &ProviderName) -> Option<NodeIndex> {
    if own.module.configures(name) {
        return own.module.providers.get_index_of(name).map(|index| own.provider(index));
    }
    let (caller, index, outer) = callers.0?;
    provider(caller, outer, &caller.module.call_block(index).provider_in(caller.module, own.module, name)?)
}
