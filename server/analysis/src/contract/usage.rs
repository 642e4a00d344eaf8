//! Infers the expected structure of an input from how the module uses it: the attributes that it reads, what it loops
//! over, and the constants that it compares with. This only affects the sample values.

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use foreplan_syntax::{Access, BinaryOperator, Block, Call, Expr, ExprKind, Name, UnaryOperator};
use foreplan_value::{Type, Value};
use rustc_hash::FxHashMap;

use crate::{At, ModuleNode, Target, static_path};

const MAX_ALIASES: usize = 12;
const MAX_DEPTH: usize = 8;
const MAX_CONSTANTS: usize = 4;

#[derive(Debug, Clone, Default)]
pub(super) struct Usage {
    pub attributes: BTreeMap<Name, Usage>,
    pub member: Option<Box<Usage>>,
    /// A primitive, or a list or a map of anything.
    pub ty: Option<Type>,
    pub constants: Vec<Value>,
    /// A validation names the first constant.
    pub is_enumerated: bool,
}

/// A part of a variable that an expression may be, or may hold `wraps` collections deep.
#[derive(Clone, PartialEq)]
struct Alias {
    variable: usize,
    /// None stands for any member.
    path: Vec<Option<Name>>,
    wraps: usize,
}

type Aliases = Vec<Alias>;
type Known<'a> = FxHashMap<&'a Path, Rc<[Usage]>>;

impl Usage {
    /// One for each variable.
    pub fn of(node: &ModuleNode) -> Rc<[Usage]> {
        in_module(node, &mut Known::default())
    }

    fn merge(&mut self, other: &Usage) {
        other.attributes.iter().for_each(|(name, it)| self.attributes.entry(name.clone()).or_default().merge(it));
        other.member.iter().for_each(|it| self.member.get_or_insert_default().merge(it));
        self.ty = self.ty.take().or_else(|| other.ty.clone());
        self.is_enumerated |= other.is_enumerated && self.constants.is_empty();
        other.constants.iter().for_each(|constant| self.compare_with(constant));
    }

    fn compare_with(&mut self, constant: &Value) {
        if self.constants.len() < MAX_CONSTANTS && !self.constants.iter().any(|it| it.is_identical(constant)) {
            self.constants.push(constant.clone());
        }
    }
}

fn in_module<'a>(node: &'a ModuleNode, known: &mut Known<'a>) -> Rc<[Usage]> {
    let module = &*node.module;
    if let Some(usages) = known.get(&*module.folder) {
        return usages.clone();
    }
    let usages = vec![Usage::default(); module.variables.len()];
    let mut search = Search { node, usages, locals: FxHashMap::default(), bound: Vec::new() };
    for validation in module.variables.values().flat_map(|variable| variable.blocks()) {
        validation.attribute("condition").inspect(|condition| _ = search.expr(&condition.node.value));
    }
    search.usages.iter_mut().for_each(|usage| usage.is_enumerated = !usage.constants.is_empty());
    (0..module.locals.len()).for_each(|index| _ = search.local(index));
    module.resources.values().for_each(|resource| search.block(resource.block()));
    for (call, child) in module.calls.values().zip(&node.children) {
        search.block(call.block());
        let Ok(child) = child else { continue };
        let below = in_module(child, known);
        search.bind_each(call.block());
        for input in call.inputs() {
            let Some(index) = child.module.variables.get_index_of(&input.name.text) else { continue };
            for alias in search.expr(&input.node.value) {
                let inner = (0..alias.wraps).try_fold(&below[index], |usage, _| usage.member.as_deref());
                inner.inspect(|inner| search.usage(&alias).merge(inner));
            }
        }
        search.bound.clear();
    }
    known.entry(&module.folder).or_insert(search.usages.into()).clone()
}

struct Search<'a> {
    node: &'a ModuleNode,
    usages: Vec<Usage>,
    locals: FxHashMap<usize, Aliases>,
    /// The variables of loops, and with `true` those that hold a member as their `value`.
    bound: Vec<(Name, bool, Aliases)>,
}

impl Search<'_> {
    fn usage(&mut self, alias: &Alias) -> &mut Usage {
        alias.path.iter().fold(&mut self.usages[alias.variable], |usage, step| match step {
            Some(name) => usage.attributes.entry(name.clone()).or_default(),
            None => usage.member.get_or_insert_default(),
        })
    }

    fn note(&mut self, aliases: &[Alias], change: impl Fn(&mut Usage)) {
        aliases.iter().filter(|alias| alias.wraps == 0).for_each(|alias| change(self.usage(alias)));
    }

    fn typed(&mut self, aliases: &[Alias], ty: Type) {
        self.note(aliases, |usage| _ = usage.ty.get_or_insert(ty.clone()));
    }

    /// What stands beside a value, as its fallback does, is of its type.
    fn like(&mut self, aliases: &[Alias], other: &Expr) {
        match &other.without_parentheses().kind {
            ExprKind::Tuple(_) => self.typed(aliases, Type::list(Type::Dynamic)),
            ExprKind::Object(_) => self.typed(aliases, Type::map(Type::Dynamic)),
            _ => constant(other).into_iter().for_each(|constant| self.typed(aliases, constant.ty())),
        }
    }

    fn step(&mut self, aliases: Aliases, name: Option<&Name>) -> Aliases {
        let mut inner = aliases;
        inner.retain(|alias| alias.path.len() < MAX_DEPTH);
        for alias in &mut inner {
            match alias.wraps.checked_sub(1) {
                Some(wraps) => alias.wraps = wraps,
                None => alias.path.push(name.cloned()),
            }
            self.usage(alias);
        }
        inner
    }

    fn members(&mut self, collection: &Expr) -> Aliases {
        let aliases = self.expr(collection);
        self.step(aliases, None)
    }

    fn bind_each(&mut self, block: At<Block>) {
        let Some(for_each) = block.attribute("for_each") else { return };
        let iterator = block.attribute("iterator").and_then(|it| static_path(&it.value)?.pop());
        let own = (block.kind.text == "dynamic").then(|| iterator.unwrap_or_else(|| block.generated_kind().clone()));
        let members = self.members(&for_each.value);
        self.bound.push((own.unwrap_or(Name::new_static("each")), true, members));
    }

    fn block(&mut self, block: At<Block>) {
        let outer = self.bound.len();
        self.bind_each(block);
        block.attributes().for_each(|attribute| _ = self.expr(&attribute.node.value));
        block.blocks().for_each(|inner| self.block(inner));
        self.bound.truncate(outer);
    }

    fn local(&mut self, index: usize) -> Aliases {
        if let Some(aliases) = self.locals.get(&index) {
            return aliases.clone();
        }
        self.locals.insert(index, Vec::new());
        let (outer, node) = (std::mem::take(&mut self.bound), self.node);
        let aliases = self.expr(&node.module.locals[index].attribute().node.value);
        self.bound = outer;
        self.locals.insert(index, aliases.clone());
        aliases
    }

    fn expr(&mut self, expr: &Expr) -> Aliases {
        let mut aliases = match &expr.kind {
            ExprKind::Parenthesized(inner) => self.expr(inner),
            ExprKind::Variable(root) => self.reference(root, &[]),
            ExprKind::Traversal(traversal) => match &traversal.source.kind {
                ExprKind::Variable(root) => self.reference(root, &traversal.accesses),
                _ => {
                    let source = self.expr(&traversal.source);
                    self.access(source, &traversal.accesses)
                }
            },
            ExprKind::Call(call) => self.call(call),
            ExprKind::Tuple(items) => wrapped(self.any_of(items)),
            ExprKind::Conditional(parts) => {
                self.operand(&parts[0], Type::Bool);
                self.any_of(&parts[1..])
            }
            ExprKind::For(parts) => {
                let members = self.members(&parts.head.collection);
                self.bound.push((parts.head.value_name.text.clone(), false, members));
                parts.condition.iter().for_each(|condition| self.operand(condition, Type::Bool));
                parts.key.iter().for_each(|key| _ = self.expr(key));
                let value = self.expr(&parts.value);
                self.bound.pop();
                wrapped(value)
            }
            ExprKind::Unary(operator, operand) => {
                self.operand(operand, if *operator == UnaryOperator::Not { Type::Bool } else { Type::Number });
                Vec::new()
            }
            ExprKind::Binary(operator, sides) => {
                self.binary(*operator, sides);
                Vec::new()
            }
            _ => {
                expr.for_each_child(&mut |child| _ = self.expr(child));
                Vec::new()
            }
        };
        aliases.dedup();
        aliases.truncate(MAX_ALIASES);
        aliases
    }

    fn operand(&mut self, expr: &Expr, ty: Type) {
        let aliases = self.expr(expr);
        self.typed(&aliases, ty);
    }

    fn binary(&mut self, operator: BinaryOperator, [left, right]: &[Expr; 2]) {
        for (side, other) in [(left, right), (right, left)] {
            let aliases = self.expr(side);
            match operator {
                BinaryOperator::And | BinaryOperator::Or => self.typed(&aliases, Type::Bool),
                BinaryOperator::Equal | BinaryOperator::NotEqual => self.like(&aliases, other),
                _ => self.typed(&aliases, Type::Number),
            }
            self.compared(&aliases, other);
        }
    }

    fn compared(&mut self, aliases: &[Alias], other: &Expr) {
        constant(other).inspect(|constant| self.note(aliases, |usage| usage.compare_with(constant)));
    }

    fn any_of(&mut self, choices: &[Expr]) -> Aliases {
        let aliases: Aliases = choices.iter().flat_map(|choice| self.expr(choice)).collect();
        choices.iter().for_each(|choice| self.like(&aliases, choice));
        aliases
    }

    fn reference(&mut self, root: &Name, accesses: &[Access]) -> Aliases {
        let bound = self.bound.iter().rfind(|(name, ..)| name == root);
        let (start, rest) = match (bound, accesses, self.node.module.target_in(root, accesses)) {
            (Some((_, false, members)), ..) => (members.clone(), accesses),
            (Some((_, true, members)), [Access::Attribute(word), rest @ ..], _) if word.text == "value" => {
                (members.clone(), rest)
            }
            (None, _, Some((Target::Variable(variable), rest))) => {
                (vec![Alias { variable, path: Vec::new(), wraps: 0 }], rest)
            }
            (None, _, Some((Target::Local(index), rest))) => (self.local(index), rest),
            _ => (Vec::new(), accesses),
        };
        self.access(start, rest)
    }

    fn access(&mut self, start: Aliases, accesses: &[Access]) -> Aliases {
        accesses.iter().fold(start, |aliases, access| match access {
            Access::Attribute(word) => self.step(aliases, Some(&word.text)),
            Access::Index(key, _) => {
                let is_position = matches!(key.kind, ExprKind::Number(_))
                    || static_path(key).is_some_and(|path| path == ["count", "index"]);
                if is_position {
                    self.typed(&aliases, Type::list(Type::Dynamic));
                }
                self.expr(key);
                self.step(aliases, key.as_str())
            }
            Access::Splat(each, _) => {
                self.typed(&aliases, Type::list(Type::Dynamic));
                let members = self.step(aliases, None);
                wrapped(self.access(members, each))
            }
        })
    }

    fn call(&mut self, call: &Call) -> Aliases {
        let name = call.name.text.as_str();
        match (name, &*call.arguments) {
            ("lookup", [collection, key, fallback @ ..]) => {
                let (collection, _) = (self.expr(collection), self.expr(key));
                self.typed(&collection, Type::map(Type::Dynamic));
                let found = self.step(collection, key.as_str());
                fallback.iter().for_each(|fallback| self.like(&found, fallback));
                [found, self.any_of(fallback)].concat()
            }
            ("contains", [Expr { kind: ExprKind::Tuple(allowed), .. }, value]) => {
                let aliases = self.expr(value);
                allowed.iter().for_each(|constant| self.compared(&aliases, constant));
                Vec::new()
            }
            ("try" | "coalesce" | "nonsensitive" | "sensitive" | "lower" | "upper", arguments) => {
                self.any_of(arguments)
            }
            ("merge" | "tomap" | "keys" | "values", arguments) => {
                let aliases = self.any_of(arguments);
                self.typed(&aliases, Type::map(Type::Dynamic));
                match name {
                    "keys" => Vec::new(),
                    "values" => wrapped(self.step(aliases, None)),
                    _ if call.expands_last => self.step(aliases, None),
                    _ => aliases,
                }
            }
            (
                "concat" | "coalescelist" | "compact" | "distinct" | "flatten" | "sort" | "tolist" | "toset",
                arguments,
            ) => {
                let mut aliases = self.any_of(arguments);
                if name == "flatten" {
                    aliases.iter_mut().for_each(|alias| alias.wraps = alias.wraps.min(1));
                }
                self.typed(&aliases, Type::list(Type::Dynamic));
                aliases
            }
            ("element" | "one" | "length", [collection, rest @ ..]) => {
                let (collection, _) = (self.expr(collection), self.any_of(rest));
                if name != "length" {
                    self.typed(&collection, Type::list(Type::Dynamic));
                }
                Some(self.step(collection, None)).filter(|_| name != "length").unwrap_or_default()
            }
            (_, arguments) => {
                arguments.iter().for_each(|argument| _ = self.expr(argument));
                Vec::new()
            }
        }
    }
}

fn wrapped(mut aliases: Aliases) -> Aliases {
    aliases.iter_mut().for_each(|alias| alias.wraps += 1);
    aliases
}

fn constant(expr: &Expr) -> Option<Value> {
    match &expr.without_parentheses().kind {
        ExprKind::Bool(value) => Some(Value::bool(*value)),
        ExprKind::Number(digits) => digits.parse::<i64>().ok().map(Value::number),
        ExprKind::String(text) => Some(Value::string(text.clone())),
        _ => None,
    }
}
