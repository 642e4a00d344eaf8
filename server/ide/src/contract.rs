//! Which inputs of a module the plan must know, because they decide on instances.
//!
//! This follows references backwards from each `count` and `for_each`, so that it holds for any caller, even one that is
//! yet to be written. Where the way leads through a part of a value, it only says that the input may be needed.

use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use foreplan_analysis::{Location, Module, Target, is_call_setting};
use foreplan_syntax::{Access, Expr, ExprKind, Name};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Document;
use crate::cursor::{name_in, named};

/// How much of a value the plan must know.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Need {
    /// Some part, or only for some values of other inputs.
    Perhaps,
    /// The keys of a map or the length of a list.
    Shape,
    Whole,
}

#[derive(Debug, Clone)]
pub struct Demand {
    pub variable: Name,
    pub need: Need,
    pub keyword: &'static str,
    /// Of the block, from the module that has the variable.
    pub address: String,
    pub location: Location,
}

type Known = FxHashMap<Arc<Path>, Rc<[Demand]>>;

impl Document<'_> {
    /// The strictest first.
    pub(crate) fn demands(&self, module: &Module, variable: &str) -> Vec<Demand> {
        let all = self.all_demands(module, &mut Known::default());
        let mut demands: Vec<Demand> = all.iter().filter(|demand| demand.variable == variable).cloned().collect();
        demands.sort_by_key(|demand| std::cmp::Reverse(demand.need));
        demands
    }

    fn all_demands(&self, module: &Module, known: &mut Known) -> Rc<[Demand]> {
        if let Some(demands) = known.get(&module.folder) {
            return demands.clone();
        }
        // For a module that calls itself.
        known.insert(module.folder.clone(), Rc::default());
        let resources = module.resources.iter().map(|(name, block)| (name.to_string(), block));
        let calls = module.calls.iter().map(|(name, block)| (format!("module.{name}"), block));
        let mut demands = Vec::new();
        for (address, block) in resources.chain(calls) {
            let deciders = [
                ("count", block.attribute("count"), Need::Whole),
                ("for_each", block.attribute("for_each"), Need::Shape),
                ("enabled", block.lifecycle("enabled"), Need::Whole),
            ];
            for (keyword, attribute, need) in deciders {
                let Some(attribute) = attribute else { continue };
                for (variable, need) in needs(module, &attribute.value, need) {
                    let location = attribute.location_of(attribute.span);
                    demands.push(Demand { variable, need, keyword, address: address.clone(), location });
                }
            }
        }
        for (name, call) in &module.calls {
            let Some(callee) = self.callee(module, name) else { continue };
            let below = self.all_demands(&callee, known);
            for input in call.attributes().filter(|input| !is_call_setting(&input.name.text)) {
                let of_input = below.iter().rev().filter(|demand| demand.variable == input.name.text);
                let Some(strictest) = of_input.max_by_key(|demand| demand.need) else { continue };
                for (variable, need) in needs(module, &input.value, strictest.need) {
                    let address = format!("module.{name}.{}", strictest.address);
                    demands.push(Demand { variable, need, address, ..strictest.clone() });
                }
            }
        }
        let demands: Rc<[Demand]> = demands.into();
        known.insert(module.folder.clone(), demands.clone());
        demands
    }
}

/// What knowing that much of an expression asks of each variable.
fn needs(module: &Module, expr: &Expr, need: Need) -> FxHashMap<Name, Need> {
    let mut search =
        Search { module, pending: vec![(expr, need)], seen: FxHashSet::default(), found: Default::default() };
    while let Some((expr, need)) = search.pending.pop() {
        search.step(expr, need);
    }
    search.found
}

struct Search<'a> {
    module: &'a Module,
    pending: Vec<(&'a Expr, Need)>,
    seen: FxHashSet<(Name, Need)>,
    found: FxHashMap<Name, Need>,
}

impl<'a> Search<'a> {
    fn step(&mut self, expr: &'a Expr, need: Need) {
        let (whole, shape) = if need == Need::Perhaps { (need, need) } else { (Need::Whole, Need::Shape) };
        if let Some((target, rest)) = named(expr).and_then(|(root, accesses)| self.module.target_in(root, accesses)) {
            self.reference(target, rest, need);
        }
        let mut ask = |expr: &'a Expr, need: Need| self.pending.push((expr, need));
        match &expr.kind {
            ExprKind::Tuple(_) if need == Need::Shape => {}
            ExprKind::Object(items) if need == Need::Shape => items.iter().for_each(|item| ask(&item.key, whole)),
            ExprKind::Parenthesized(inner) => ask(inner, need),
            ExprKind::Traversal(_) => expr.for_each_child(&mut |child| ask(child, Need::Perhaps)),
            ExprKind::Conditional(parts) => {
                ask(&parts[0], whole);
                parts[1..].iter().for_each(|result| ask(result, need));
            }
            ExprKind::For(parts) => {
                ask(&parts.head.collection, shape);
                parts.key.iter().chain(&parts.condition).for_each(|decider| ask(decider, whole));
                if need != Need::Shape {
                    ask(&parts.value, need);
                }
            }
            ExprKind::Call(call) => {
                let of_arguments = match call.name.text.as_str() {
                    "length" | "keys" => shape,
                    "merge" | "concat" | "coalescelist" | "tomap" | "tolist" | "values" | "nonsensitive" => need,
                    "lookup" | "element" | "flatten" | "zipmap" | "slice" | "one" | "try" | "coalesce" => Need::Perhaps,
                    _ => whole,
                };
                call.arguments.iter().for_each(|argument| ask(argument, of_arguments));
            }
            // An object or a list is other than null whatever it holds.
            ExprKind::Binary(_, sides) if sides.iter().any(|side| matches!(side.kind, ExprKind::Null)) => {
                sides.iter().for_each(|side| ask(side, shape));
            }
            _ => expr.for_each_child(&mut |child| ask(child, whole)),
        }
    }

    fn reference(&mut self, target: Target, rest: &[Access], need: Need) {
        let of_all = if rest.is_empty() { need } else { Need::Perhaps };
        if let Target::Variable(index) = target {
            let name = &self.module.variables.keys()[index];
            self.found.entry(name.clone()).and_modify(|known| *known = of_all.max(*known)).or_insert(of_all);
        }
        let Target::Local(index) = target else { return };
        let name = &self.module.locals.keys()[index];
        let value = &self.module.locals[index].attribute().node.value;
        // Of an object that is written out, only the entry that is read counts.
        let entry = match (&value.kind, rest.first().and_then(name_in)) {
            (ExprKind::Object(items), Some(key)) => items.iter().rfind(|item| item.key.as_str() == Some(&key.text)),
            _ => None,
        };
        let (key, next) = match entry {
            Some(item) => {
                let key = format!("{name}.{}", item.key.span.start).into();
                (key, (&item.value, if rest.len() == 1 { need } else { Need::Perhaps }))
            }
            None => (name.clone(), (value, of_all)),
        };
        if self.seen.insert((key, next.1)) {
            self.pending.push(next);
        }
    }
}
