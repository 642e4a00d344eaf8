//! Finds where an expression reads an output, also of a module that came to it through a local, a loop or a function.

use foreplan_analysis::{Binder, Surroundings};
use foreplan_analysis::{BuiltIn, Module, ObjectName, Referent};
use foreplan_syntax::{Access, Expr, ExprKind, Name, Word};

use crate::cursor::{name_in, split};

/// How many expressions are looked at for one, which also ends a cycle of locals.
const BUDGET: usize = 64;

/// The object of a call's outputs, inside `depth` collections.
#[derive(Clone)]
struct Outputs {
    call: Name,
    depth: usize,
}

/// The call and the output's name, for those among this very expression's accesses.
pub fn outputs_read(module: &Module, expr: &Expr, around: &Surroundings) -> Vec<(Name, Word)> {
    let mut read = Vec::new();
    if matches!(expr.kind, ExprKind::Traversal(_) | ExprKind::Call(_)) {
        Tracer { module, budget: BUDGET }.trace(expr, around, &mut read);
    }
    read
}

struct Tracer<'a> {
    module: &'a Module,
    budget: usize,
}

impl Tracer<'_> {
    fn held_by<'e>(&mut self, expr: &'e Expr, around: &Surroundings<'e>) -> Option<Outputs> {
        self.trace(expr, around, &mut Vec::new())
    }

    fn trace<'e>(
        &mut self,
        expr: &'e Expr,
        around: &Surroundings<'e>,
        read: &mut Vec<(Name, Word)>,
    ) -> Option<Outputs> {
        self.budget = self.budget.checked_sub(1)?;
        let (start, accesses) = split(expr);
        match &expr.kind {
            ExprKind::Variable(_) | ExprKind::Traversal(_) => {
                let (held, rest) = match &start.kind {
                    ExprKind::Variable(root) => self.named(root, accesses, around)?,
                    _ => (self.held_by(start, around)?, accesses),
                };
                follow(held, rest, read)
            }
            ExprKind::Parenthesized(inner) => self.held_by(inner, around),
            ExprKind::Conditional(parts) => parts[1..].iter().find_map(|result| self.held_by(result, around)),
            ExprKind::Tuple(items) => items.iter().find_map(|item| self.held_by(item, around)).map(gathered),
            ExprKind::For(parts) => {
                let mut inside = around.clone();
                inside.binders.push(Binder::Loop(&parts.head, None));
                let held = gathered(self.held_by(&parts.value, &inside)?);
                Some(if parts.groups { gathered(held) } else { held })
            }
            ExprKind::Call(call) => match (call.name.text.as_str(), &call.arguments[..]) {
                ("values" | "try" | "coalesce" | "concat" | "merge" | "tolist" | "tomap", all)
                    if !call.expands_last =>
                {
                    all.iter().find_map(|argument| self.held_by(argument, around))
                }
                ("flatten", [lists]) => Some(Outputs { depth: 1, ..self.held_by(lists, around)? }),
                ("one" | "element", [collection, ..]) => member(self.held_by(collection, around)?),
                ("lookup", [collection, key, ..]) => {
                    follow(self.held_by(collection, around)?, &[Access::Index(key.clone(), key.span)], read)
                }
                _ => None,
            },
            _ => None,
        }
    }

    /// What the start of a reference holds, and the accesses that are left.
    fn named<'e>(
        &mut self,
        root: &Name,
        accesses: &'e [Access],
        around: &Surroundings,
    ) -> Option<(Outputs, &'e [Access])> {
        let first = accesses.first().and_then(name_in).map(|word| word.text);
        let rest = accesses.get(1..).unwrap_or_default();
        let is_value = first.as_deref() == Some("value");
        if let Some((index, word)) = around.binding(root) {
            let binder = around.binders[index];
            let rest = match binder {
                Binder::Loop(head, _) => (head.value_name == word).then_some(accesses)?,
                Binder::Dynamic(_) => is_value.then_some(rest)?,
            };
            let outside = Surroundings { binders: around.binders[..index].to_vec(), ..around.clone() };
            return Some((member(self.held_by(binder.collection()?, &outside)?)?, rest));
        }
        let module = self.module;
        let held = match Referent::of(root, first.as_ref().as_slice()).0 {
            Referent::Object(ObjectName::Call(call)) => {
                Outputs { depth: usize::from(module.calls.get(&call)?.repeated_over().is_some()), call }
            }
            Referent::Object(ObjectName::Local(name)) => {
                self.held_by(&module.locals.get(&name)?.attribute().node.value, &Surroundings::default())?
            }
            Referent::BuiltIn(BuiltIn::Each) if is_value => {
                let collection = &around.blocks.first()?.body.attribute("for_each")?.value;
                member(self.held_by(collection, &Surroundings::default())?)?
            }
            _ => return None,
        };
        Some((held, rest))
    }
}

fn follow(mut held: Outputs, accesses: &[Access], read: &mut Vec<(Name, Word)>) -> Option<Outputs> {
    for access in accesses {
        held = match access {
            // A splat takes a lone object as a list of one.
            Access::Splat(each, _) => gathered(follow(member(held.clone()).unwrap_or(held), each, read)?),
            _ if held.depth > 0 => member(held)?,
            _ => {
                read.push((held.call, name_in(access)?));
                return None;
            }
        };
    }
    Some(held)
}

fn member(held: Outputs) -> Option<Outputs> {
    Some(Outputs { depth: held.depth.checked_sub(1)?, ..held })
}

fn gathered(held: Outputs) -> Outputs {
    Outputs { depth: held.depth + 1, ..held }
}
