//! Finds where an expression reads an output of a module or of a state, including through locals, loops and functions.

use foreplan_syntax::{Access, Body, Expr, ExprKind, Name, Span, Word};

use super::{
    Binder, BuiltIn, Module, ObjectName, Reading, Referent, Surroundings, Target, name_in, renders_template, split,
};
use crate::{Location, STATE_OUTPUT_ATTRIBUTES};

/// How many expressions one search visits. This also ends a cycle of locals.
const BUDGET: usize = 64;

/// The block that gives a module some outputs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum OutputSource {
    Call(Name),
    /// A data source that reads a state, by its index among the resources.
    State(usize),
}

/// The object of some outputs, inside `depth` collections.
#[derive(Clone)]
struct Outputs {
    source: OutputSource,
    depth: usize,
    /// It is the object of a data source, which has the outputs in one of its attributes.
    is_wrapped: bool,
}

impl Module {
    /// The places that name an output of the state that a data source reads, each with that name.
    pub fn state_outputs_read(&self, index: usize) -> Vec<(Name, Location)> {
        let mut found = Vec::new();
        for source in &self.sources {
            Surroundings::walk(&source.tree.body, &mut |expr, around| {
                let read =
                    outputs_read(self, expr, around).into_iter().filter(|(it, _)| *it == OutputSource::State(index));
                found.extend(read.map(|(_, word)| (word.text, Location { source: source.clone(), span: word.span })));
            });
        }
        found
    }
}

/// Returns the source and the output name for each output that this expression's own accesses read.
pub fn outputs_read(module: &Module, expr: &Expr, around: &Surroundings) -> Vec<(OutputSource, Word)> {
    let mut read = Vec::new();
    if matches!(expr.kind, ExprKind::Traversal(_) | ExprKind::Call(_)) {
        Tracer::new(module).trace(expr, around, &mut read);
    }
    read
}

/// A place where the object of some outputs is passed to something that [`outputs_read`] does not follow.
pub struct Escape {
    pub span: Span,
    pub kind: EscapeKind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EscapeKind {
    /// It is the whole value of an output.
    Output,
    /// It goes into an input, an object or a function.
    Value,
    /// It shares an expression with the object of another module, so one access may read either.
    Mixed,
    /// It is read by a computed name or in a template, so the configuration does not show which output is meant.
    Hidden,
}

/// An expression, with the outputs that it holds and whether it reads one.
type Traced<'a> = (&'a Expr, Option<Outputs>, bool);

/// The escapes in one file of a module, for the sources that `is_watched` picks out.
pub fn escapes(module: &Module, file: &Body, is_watched: impl Fn(&OutputSource) -> bool) -> Vec<Escape> {
    let (mut found, mut outer) = (Vec::new(), Vec::<Traced>::new());
    Surroundings::walk(file, &mut |expr, around| {
        while outer.pop_if(|(it, ..)| !it.span.contains(expr.span)).is_some() {}
        let mut read = Vec::new();
        let mut tracer = Tracer::new(module);
        let held = tracer.trace(expr, around, &mut read).filter(|_| around.reading() == Reading::Value);
        let mut add = |kind| found.push(Escape { span: expr.span, kind });
        if tracer.read_by_computed_name.iter().any(&is_watched) {
            add(EscapeKind::Hidden);
        }
        let is_template =
            |(it, ..): &Traced| matches!(&it.kind, ExprKind::Call(call) if renders_template(call.function_name()));
        match (&held, outer.last()) {
            (Some(own), Some((_, Some(other), _))) if is_watched(&own.source) != is_watched(&other.source) => {
                add(EscapeKind::Mixed)
            }
            (Some(own), parent) if is_watched(&own.source) && !is_followed(expr, own, parent, around) => {
                add(match parent {
                    None if around.blocks.first().is_some_and(|top| top.kind.text == "output") => EscapeKind::Output,
                    _ if outer.iter().any(is_template) => EscapeKind::Hidden,
                    _ => EscapeKind::Value,
                })
            }
            _ => {}
        }
        outer.push((expr, held, !read.is_empty()));
    });
    found
}

/// Whether the tracer follows the outputs from an expression into what is around it, or their names do not matter there.
fn is_followed(expr: &Expr, held: &Outputs, parent: Option<&Traced>, around: &Surroundings) -> bool {
    let Some((parent, parent_holds, parent_reads)) = parent else {
        let is_collection = held.depth > 0 && around.attribute.is_some_and(|it| it.name.text == "for_each");
        return is_collection || around.blocks.first().is_some_and(|top| top.kind.text == "locals");
    };
    match &parent.kind {
        ExprKind::For(parts) if parts.head.collection.span == expr.span => held.depth > 0,
        ExprKind::Call(call) if matches!(call.name.text.as_str(), "can" | "length") => true,
        ExprKind::Call(call) if call.name.text == "keys" => held.depth > 0,
        ExprKind::Binary(..) => true,
        _ => parent_holds.is_some() || *parent_reads,
    }
}

struct Tracer<'a> {
    module: &'a Module,
    budget: usize,
    /// The sources that have an output read through a name that is not a literal.
    read_by_computed_name: Vec<OutputSource>,
}

impl<'a> Tracer<'a> {
    fn new(module: &'a Module) -> Self {
        Tracer { module, budget: BUDGET, read_by_computed_name: Vec::new() }
    }

    fn held_by<'e>(&mut self, expr: &'e Expr, around: &Surroundings<'e>) -> Option<Outputs> {
        self.trace(expr, around, &mut Vec::new())
    }

    fn trace<'e>(
        &mut self,
        expr: &'e Expr,
        around: &Surroundings<'e>,
        read: &mut Vec<(OutputSource, Word)>,
    ) -> Option<Outputs> {
        self.budget = self.budget.checked_sub(1)?;
        let (start, accesses) = split(expr);
        match &expr.kind {
            ExprKind::Variable(_) | ExprKind::Traversal(_) => {
                let (held, rest) = match &start.kind {
                    ExprKind::Variable(root) => self.named(root, accesses, around)?,
                    _ => (self.held_by(start, around)?, accesses),
                };
                self.follow(held, rest, read)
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
                    let held = self.held_by(collection, around)?;
                    self.follow(held, &[Access::Index(key.clone(), key.span)], read)
                }
                _ => None,
            },
            _ => None,
        }
    }

    /// Resolves the start of a reference, and returns the remaining accesses.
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
        if let Some((Target::Resource(index), rest)) = module.target_in(root, accesses) {
            let (name, declaration) = module.resources.get_index(index)?;
            let depth = usize::from(declaration.repeated_over().is_some());
            return name
                .reads_state()
                .then_some((Outputs { source: OutputSource::State(index), depth, is_wrapped: true }, rest));
        }
        let held = match Referent::of(root, first.as_ref().as_slice()).0 {
            Referent::Object(ObjectName::Call(call)) => {
                let depth = usize::from(module.calls.get(&call)?.repeated_over().is_some());
                Outputs { source: OutputSource::Call(call), depth, is_wrapped: false }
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

    fn follow(
        &mut self,
        mut held: Outputs,
        accesses: &[Access],
        read: &mut Vec<(OutputSource, Word)>,
    ) -> Option<Outputs> {
        for access in accesses {
            held = match access {
                // A splat takes a lone object as a list of one.
                Access::Splat(each, _) => gathered(self.follow(member(held.clone()).unwrap_or(held), each, read)?),
                _ if held.depth > 0 => member(held)?,
                _ if held.is_wrapped => {
                    name_in(access).filter(|name| STATE_OUTPUT_ATTRIBUTES.contains(&name.text.as_str()))?;
                    Outputs { is_wrapped: false, ..held }
                }
                _ => {
                    match name_in(access) {
                        Some(name) => read.push((held.source, name)),
                        None => self.read_by_computed_name.push(held.source),
                    }
                    return None;
                }
            };
        }
        Some(held)
    }
}

fn member(held: Outputs) -> Option<Outputs> {
    Some(Outputs { depth: held.depth.checked_sub(1)?, ..held })
}

fn gathered(held: Outputs) -> Outputs {
    Outputs { depth: held.depth + 1, ..held }
}
