//! The objects that an expression refers to, including those in parts that are never evaluated.

use foreplan_syntax::{Access, Expr, ExprKind, Name};

use super::{At, Declaration, Module, ObjectName, Referent};

/// An object of a module, by its index in the module's table.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Target {
    Variable(usize),
    Local(usize),
    Resource(usize),
    Call(usize),
}

/// A place where an expression names an object of its module.
#[derive(Debug, Clone, Copy)]
pub struct Reference<'a> {
    pub target: Target,
    /// The whole traversal.
    pub expr: At<'a, Expr>,
    /// What follows the name of the target.
    pub accesses: &'a [Access],
}

impl<'a> Reference<'a> {
    /// The attribute that Terraform can identify without evaluation. None after a splat or a computed key.
    pub fn static_attribute(&self) -> Option<&'a foreplan_syntax::Word> {
        match self.accesses.first()? {
            Access::Attribute(_) | Access::Index(Expr { kind: ExprKind::String(_) | ExprKind::Number(_), .. }, _) => {
                self.attribute()
            }
            _ => None,
        }
    }

    /// The first attribute that is read, past an instance key or a splat.
    pub fn attribute(&self) -> Option<&'a foreplan_syntax::Word> {
        let after_key = match self.accesses {
            [Access::Splat(each, _), ..] => each,
            [Access::Index(..), rest @ ..] => rest,
            accesses => accesses,
        };
        match after_key.first()? {
            Access::Attribute(word) => Some(word),
            _ => None,
        }
    }
}

impl Module {
    /// The object that `root.names...` starts at, and how many of the names that takes.
    pub fn target(&self, root: &Name, names: &[&Name]) -> Option<(Target, usize)> {
        let (referent, used) = Referent::of(root, names);
        Some((self.target_of(&referent)?, used))
    }

    /// None for what is not declared, and for what has no value that an expression could read.
    pub fn target_of(&self, referent: &Referent) -> Option<Target> {
        match referent {
            Referent::Object(ObjectName::Variable(name)) => self.variables.get_index_of(name).map(Target::Variable),
            Referent::Object(ObjectName::Local(name)) => self.locals.get_index_of(name).map(Target::Local),
            Referent::Object(ObjectName::Resource(name)) => self.resources.get_index_of(name).map(Target::Resource),
            Referent::Object(ObjectName::Call(name)) => self.calls.get_index_of(name).map(Target::Call),
            _ => None,
        }
    }

    /// The reference that this very expression is.
    pub fn reference<'a>(&self, expr: At<'a, Expr>) -> Option<Reference<'a>> {
        let ExprKind::Traversal(traversal) = &expr.node.kind else { return None };
        let ExprKind::Variable(root) = &traversal.source.kind else { return None };
        let (target, accesses) = self.target_in(root, &traversal.accesses)?;
        Some(Reference { target, expr, accesses })
    }

    /// The object that a traversal starts at, and the accesses that follow its name.
    pub fn target_in<'a>(&self, root: &Name, accesses: &'a [Access]) -> Option<(Target, &'a [Access])> {
        let (referent, used) = Referent::of_accesses(root, accesses);
        Some((self.target_of(&referent)?, &accesses[used..]))
    }

    /// Every reference to an object, anywhere in the module.
    pub fn references_to(&self, target: Target) -> Vec<Reference<'_>> {
        let in_block = |(source, block): (usize, usize)| {
            let (source, mut references) = (&self.sources[source], Vec::new());
            let body = &source.tree.body.blocks[block].body;
            body.walk_expressions(&mut |node| references.extend(self.reference(At { source, node })));
            references
        };
        let readers = self.readers.get_or_init(|| {
            let sources = self.sources.iter().enumerate();
            let blocks =
                sources.flat_map(|(index, source)| (0..source.tree.body.blocks.len()).map(move |it| (index, it)));
            blocks.flat_map(|block| in_block(block).into_iter().map(move |found| (found.target, block))).collect()
        });
        let blocks = readers.range((target, (0, 0))..=(target, (usize::MAX, 0))).map(|(_, block)| *block);
        blocks.flat_map(in_block).filter(|reference| reference.target == target).collect()
    }

    /// The object of the same name as one in another load of this module.
    pub(crate) fn counterpart(&self, other: &Module, target: Target) -> Option<Target> {
        self.target_of(&Referent::Object(other.object_name(target)))
    }

    /// Whether each target stands for the same name in another load of this module.
    pub(crate) fn has_objects_of(&self, other: &Module) -> bool {
        std::ptr::eq(self, other)
            || (self.variables.keys().eq(other.variables.keys())
                && self.locals.keys().eq(other.locals.keys())
                && self.resources.keys().eq(other.resources.keys())
                && self.calls.keys().eq(other.calls.keys()))
    }

    pub fn object_name(&self, target: Target) -> ObjectName {
        match target {
            Target::Variable(index) => ObjectName::Variable(self.variables.keys()[index].clone()),
            Target::Local(index) => ObjectName::Local(self.locals.keys()[index].clone()),
            Target::Call(index) => ObjectName::Call(self.calls.keys()[index].clone()),
            Target::Resource(index) => ObjectName::Resource(self.resources.keys()[index].clone()),
        }
    }

    /// How the target is written in an expression.
    pub fn name_of(&self, target: Target) -> String {
        self.object_name(target).to_string()
    }
}

pub fn references_in<'a>(module: &Module, expr: At<'a, Expr>) -> Vec<Reference<'a>> {
    let mut references = Vec::new();
    expr.node.walk(&mut |inner| references.extend(module.reference(expr.with(inner))));
    references
}

pub fn references_in_declaration<'a>(module: &Module, declaration: &'a Declaration) -> Vec<Reference<'a>> {
    let mut references: Vec<Reference> =
        declaration.attributes().flat_map(|attribute| references_in(module, attribute.expr())).collect();
    for block in declaration.blocks() {
        block.node.body.walk_expressions(&mut |inner| references.extend(module.reference(block.with(inner))));
    }
    references
}

/// The names and literal keys of a traversal such as `tags["Name"]`, also in the quoted form of Terraform 0.11. A key
/// that is not a literal stands as `*`.
pub fn static_path(expr: &Expr) -> Option<Vec<Name>> {
    match &expr.without_parentheses().kind {
        ExprKind::Variable(name) => Some(vec![name.clone()]),
        ExprKind::String(text) => Some(text.split('.').map(Name::from).collect()),
        ExprKind::Traversal(traversal) => {
            let mut path = static_path(&traversal.source)?;
            path.extend(traversal.accesses.iter().map(|access| match access {
                Access::Attribute(word) => word.text.clone(),
                Access::Index(Expr { kind: ExprKind::String(key) | ExprKind::Number(key), .. }, _) => key.clone(),
                _ => Name::new_static("*"),
            }));
            Some(path)
        }
        _ => None,
    }
}
