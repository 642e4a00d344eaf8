//! Finds the accesses that the declared type of a variable, or the outputs of a module, rule out. It reads only the
//! syntax, so it also covers the expressions that no plan evaluates.

use std::rc::Rc;

use foreplan_syntax::{Access, Attribute, Block, Call, Expr, ExprKind, Name, Span, Word};
use foreplan_value::Type;
use rustc_hash::FxHashMap;

use super::{Binder, Module, ObjectName, Referent, Surroundings, Target};

/// How many expressions may each need the type of the next.
const MAX_DEPTH: usize = 64;

/// An attribute that is read from a value that cannot have it.
pub struct AbsentAttribute {
    pub name: Word,
    /// Where the text of the value ends.
    pub holder_end: u32,
    pub holder: DeclaredHolder,
}

/// The declaration that rules out an attribute.
pub enum DeclaredHolder {
    /// A part of the type of a variable, by the index of the variable.
    Variable(usize, Type),
    /// One instance of a module call, by the index of the call.
    Outputs(usize),
    /// The list of the instances of a module call with `count`.
    CountedCall(usize),
}

/// What the declarations say about a value.
#[derive(Clone, Default, PartialEq)]
enum Inferred {
    #[default]
    Anything,
    /// `null`, `[]` or `{}`, which adds no member to a collection.
    Empty,
    Variable(usize, Type),
    Outputs(usize),
    CountedCall(usize),
    List(Rc<Inferred>),
    Map(Rc<Inferred>),
    /// An object expression. It may carry declared values, but it declares nothing itself.
    Object(Members),
}

/// Compared by identity, because locals can nest objects so that a full comparison takes exponential time.
#[derive(Clone)]
struct Members(Rc<[(Name, Inferred)]>);

impl PartialEq for Members {
    fn eq(&self, other: &Members) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl Inferred {
    /// What a loop over it binds.
    fn member(&self) -> Inferred {
        match self {
            Inferred::Variable(index, ty) => {
                ty.element().map_or(Inferred::Anything, |it| Inferred::Variable(*index, it.clone()))
            }
            Inferred::CountedCall(index) => Inferred::Outputs(*index),
            Inferred::List(member) | Inferred::Map(member) => (**member).clone(),
            Inferred::Object(Members(members)) => Inferred::common(members.iter().map(|(_, it)| it.clone())),
            Inferred::Empty => Inferred::Empty,
            Inferred::Anything | Inferred::Outputs(_) => Inferred::Anything,
        }
    }

    fn is_sequence(&self) -> bool {
        matches!(
            self,
            Inferred::List(_) | Inferred::CountedCall(_) | Inferred::Variable(_, Type::List(_) | Type::Set(_))
        )
    }

    /// What holds for each of several alternatives.
    fn common(alternatives: impl Iterator<Item = Inferred>) -> Inferred {
        alternatives.fold(Inferred::Empty, |left, right| match (left, right) {
            (Inferred::Empty, only) | (only, Inferred::Empty) => only,
            (left, right) if left == right => left,
            _ => Inferred::Anything,
        })
    }

    fn if_map(self) -> Inferred {
        if matches!(self, Inferred::Map(_) | Inferred::Variable(_, Type::Map(_))) { self } else { Inferred::Anything }
    }

    fn flattened(self) -> Inferred {
        match self {
            Inferred::Variable(_, Type::Tuple(_)) => Inferred::Anything,
            _ if self.is_sequence() => self.member().flattened(),
            _ => self,
        }
    }
}

/// Where an expression is: the top-level block, and the loops around it.
#[derive(Clone, Copy)]
struct Scope<'a, 'b> {
    top: Option<&'a Block>,
    binders: &'b [Binder<'a>],
}

/// Infers the types of the expressions of one module from its declarations.
pub struct DeclaredTypes<'a> {
    module: &'a Module,
    /// For each call, its module if all the outputs are known.
    callees: Vec<Option<&'a Module>>,
    /// Locals and the collections of loops. One that is being inferred may be anything, which ends a cycle.
    known: FxHashMap<*const Expr, Inferred>,
    depth: usize,
}

impl<'a> DeclaredTypes<'a> {
    pub fn new(module: &'a Module, callees: impl Iterator<Item = Option<&'a Module>>) -> Self {
        let callees = callees.map(|callee| callee.filter(|it| !it.may_declare_more())).collect();
        DeclaredTypes { module, callees, known: FxHashMap::default(), depth: 0 }
    }

    /// The first attribute in a traversal that cannot exist.
    pub fn absent_attribute(&mut self, expr: &'a Expr, around: &Surroundings<'a>) -> Option<AbsentAttribute> {
        self.traversal(expr, Scope { top: around.blocks.first().copied(), binders: &around.binders }).err()
    }

    /// Whether the declarations rule out an attribute of the value of an expression.
    pub fn lacks(&mut self, expr: &'a Expr, name: &Word, around: &Surroundings<'a>) -> bool {
        let holder = self.infer(expr, Scope { top: around.blocks.first().copied(), binders: &around.binders });
        self.attribute(&holder, name, 0).is_err()
    }

    fn shared(&mut self, expr: &'a Expr, scope: Scope<'a, '_>) -> Inferred {
        if let Some(known) = self.known.get(&std::ptr::from_ref(expr)) {
            return known.clone();
        }
        self.known.insert(expr, Inferred::Anything);
        let inferred = self.infer(expr, scope);
        self.known.insert(expr, inferred.clone());
        inferred
    }

    fn infer(&mut self, expr: &'a Expr, scope: Scope<'a, '_>) -> Inferred {
        if self.depth >= MAX_DEPTH {
            return Inferred::Anything;
        }
        self.depth += 1;
        let inferred = match &expr.kind {
            ExprKind::Null => Inferred::Empty,
            ExprKind::Tuple(items) if items.is_empty() => Inferred::Empty,
            ExprKind::Object(items) if items.is_empty() => Inferred::Empty,
            ExprKind::Tuple(items) => Inferred::List(self.common(items, scope).into()),
            ExprKind::Object(items) => {
                let members = items.iter().rev();
                let members = members.map(|item| Some((item.key.as_str()?.clone(), self.infer(&item.value, scope))));
                members.collect::<Option<_>>().map_or(Inferred::Anything, |it| Inferred::Object(Members(it)))
            }
            ExprKind::Variable(_) | ExprKind::Traversal(_) => self.traversal(expr, scope).unwrap_or_default(),
            ExprKind::Parenthesized(inner) => self.infer(inner, scope),
            ExprKind::Conditional(parts) => self.common(&parts[1..], scope),
            ExprKind::For(parts) => {
                let binders = [scope.binders, &[Binder::Loop(&parts.head, None)]].concat();
                let member = Rc::new(self.infer(&parts.value, Scope { binders: &binders, ..scope }));
                match (&parts.key, parts.groups) {
                    (None, _) => Inferred::List(member),
                    (Some(_), false) => Inferred::Map(member),
                    (Some(_), true) => Inferred::Map(Inferred::List(member).into()),
                }
            }
            ExprKind::Call(call) => self.call(call, scope),
            _ => Inferred::Anything,
        };
        self.depth -= 1;
        inferred
    }

    fn common(&mut self, alternatives: &'a [Expr], scope: Scope<'a, '_>) -> Inferred {
        Inferred::common(alternatives.iter().map(|it| self.infer(it, scope)))
    }

    /// Covers the functions that pass on the members of a collection unchanged.
    fn call(&mut self, call: &'a Call, scope: Scope<'a, '_>) -> Inferred {
        match (call.function_name(), &*call.arguments) {
            ("merge", [maps]) if call.expands_last => self.infer(maps, scope).member().if_map(),
            _ if call.expands_last => Inferred::Anything,
            ("coalesce" | "coalescelist" | "try" | "sensitive" | "nonsensitive", all) => self.common(all, scope),
            ("values" | "toset" | "tolist" | "distinct" | "reverse" | "slice", [first, ..]) => {
                Inferred::List(self.infer(first, scope).member().into())
            }
            ("concat", all) => Inferred::List(self.common(all, scope).member().into()),
            ("flatten", [list]) => Inferred::List(self.infer(list, scope).flattened().into()),
            ("one" | "element", [list, ..]) => self.infer(list, scope).member(),
            ("tomap" | "merge", all) => self.common(all, scope).if_map(),
            _ => Inferred::Anything,
        }
    }

    fn traversal(&mut self, expr: &'a Expr, scope: Scope<'a, '_>) -> Result<Inferred, AbsentAttribute> {
        let (source, accesses) = match &expr.kind {
            ExprKind::Traversal(traversal) => (&traversal.source, &*traversal.accesses),
            _ => (expr, &[][..]),
        };
        let (start, used) = match &source.kind {
            ExprKind::Variable(root) => self.start(root, accesses, scope).unwrap_or_default(),
            _ => (self.infer(source, scope), 0),
        };
        let end = accesses[..used].last().map_or(source.span, Access::span).end;
        self.follow(start, &accesses[used..], end)
    }

    /// The value that a reference starts with, and how many of the accesses name it.
    fn start(&mut self, root: &Name, accesses: &[Access], scope: Scope<'a, '_>) -> Option<(Inferred, usize)> {
        let reads_value = matches!(accesses.first(), Some(Access::Attribute(word)) if word.text == "value");
        if let Some(index) = scope.binders.iter().rposition(|binder| binder.names().any(|it| it.text == *root)) {
            let binder = scope.binders[index];
            let used = match binder {
                Binder::Loop(head, _) => (head.value_name.text == *root).then_some(0),
                Binder::Dynamic(_) => reads_value.then_some(1),
            }?;
            let outer = Scope { binders: &scope.binders[..index], ..scope };
            return Some((self.shared(binder.collection()?, outer).member(), used));
        }
        let outside = Scope { top: None, binders: &[] };
        if root == "each" && reads_value {
            let for_each = self.module.argument_of(scope.top?, "for_each")?;
            return Some((self.shared(&for_each.value, outside).member(), 1));
        }
        let (target, rest) = self.module.target_in(root, accesses)?;
        let inferred = match target {
            Target::Variable(index) => Inferred::Variable(index, self.module.variable(index)?.ty()),
            Target::Local(index) => self.shared(&self.module.locals[index].attribute().node.value, outside),
            Target::Call(index) => match self.module.calls[index].repeated_over() {
                None => Inferred::Outputs(index),
                Some(by) if by.name.text == "count" => Inferred::CountedCall(index),
                Some(_) => Inferred::Map(Inferred::Outputs(index).into()),
            },
            Target::Resource(_) => return None,
        };
        Some((inferred, accesses.len() - rest.len()))
    }

    fn follow(&self, mut holder: Inferred, accesses: &[Access], mut end: u32) -> Result<Inferred, AbsentAttribute> {
        for access in accesses {
            let is_object = matches!(holder, Inferred::Variable(_, Type::Object(_)) | Inferred::Outputs(_));
            holder = match access {
                Access::Attribute(word) => self.attribute(&holder, word, end)?,
                Access::Index(key, _) => match key.as_str() {
                    Some(text) if is_object => {
                        self.attribute(&holder, &Word { text: text.clone(), span: key.span }, end)?
                    }
                    _ => holder.member(),
                },
                Access::Splat(each, Span { end, .. }) if is_object || holder.is_sequence() => {
                    let member = if is_object { holder } else { holder.member() };
                    Inferred::List(self.follow(member, each, *end)?.into())
                }
                Access::Splat(..) => Inferred::Anything,
            };
            end = access.span().end;
        }
        Ok(holder)
    }

    fn attribute(&self, holder: &Inferred, name: &Word, holder_end: u32) -> Result<Inferred, AbsentAttribute> {
        let absent = |holder| Err(AbsentAttribute { name: name.clone(), holder_end, holder });
        match holder {
            Inferred::Variable(_, Type::Map(_) | Type::Dynamic) | Inferred::Map(_) => Ok(holder.member()),
            Inferred::Variable(index, ty) => match ty.attribute(&name.text) {
                Some(attribute) => Ok(Inferred::Variable(*index, attribute.clone())),
                None => absent(DeclaredHolder::Variable(*index, ty.clone())),
            },
            Inferred::Outputs(index) if self.callees[*index].is_some_and(|it| !it.outputs.contains_key(&name.text)) => {
                absent(DeclaredHolder::Outputs(*index))
            }
            Inferred::CountedCall(index) => absent(DeclaredHolder::CountedCall(*index)),
            Inferred::Object(Members(members)) => {
                Ok(members.iter().find(|(key, _)| *key == name.text).map(|(_, it)| it.clone()).unwrap_or_default())
            }
            _ => Ok(Inferred::Anything),
        }
    }
}

impl Module {
    /// An argument of a top-level block, as the override files leave it.
    pub fn argument_of<'a>(&'a self, top: &'a Block, name: &str) -> Option<&'a Attribute> {
        let target = ObjectName::of(top).and_then(|name| self.target_of(&Referent::Object(name)));
        match target.and_then(|target| self.declaration_of(target)) {
            Some(declaration) => declaration.attribute(name).map(|it| it.node),
            None => top.body.attribute(name),
        }
    }
}
