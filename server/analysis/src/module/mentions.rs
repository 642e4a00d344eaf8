//! Every reference in a module, with the object that contains it. The list is computed once and shared.

use foreplan_syntax::{Access, Attribute, Block, Expr, ExprKind, Name, NodeId, Span};

use super::{Binder, Module, ObjectName, Reading, Referent, Surroundings, Target};
use crate::Location;

/// A reference to a declared object.
#[derive(Debug)]
pub struct Mention {
    pub target: Target,
    /// None in a block that nothing can refer to, and in one that an override or a duplicate may have replaced.
    pub holder: Option<Holder>,
    /// In the module's list of sources.
    pub source: usize,
    /// Up to the end of the target's name.
    pub span: Span,
    /// After the name of a resource or a call: the accesses up to the first splat or computed key.
    pub accesses: Box<[Access]>,
    /// The argument, or else the nested block, of the top-level block that it stands in.
    pub within: Name,
    pub reading: Reading,
    /// The innermost `dynamic` block whose content it stands in.
    pub dynamic: Option<NodeId>,
}

/// What holds a reference, by its index in the module's table.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Holder {
    Object(Target),
    Output(usize),
    Provider(usize),
}

impl Module {
    /// In the order of the text.
    pub fn mentions(&self) -> &[Mention] {
        self.mentions.get_or_init(|| {
            let mut mentions = Vec::new();
            for (index, source) in self.sources.iter().enumerate() {
                let mut latest: Option<(NodeId, Option<Holder>)> = None;
                Surroundings::walk(&source.tree.body, &mut |expr, around| {
                    let Some((top, attribute)) = around.blocks.first().zip(around.attribute) else { return };
                    let Some((target, span, accesses)) = self.named_by(expr, around) else { return };
                    let id = if top.kind.text == "locals" { attribute.id } else { top.id };
                    latest =
                        latest.filter(|(known, _)| *known == id).or_else(|| Some((id, self.holder(top, attribute))));
                    let dynamic =
                        |binder: &Binder| if let Binder::Dynamic(block) = binder { Some(block.id) } else { None };
                    mentions.push(Mention {
                        target,
                        holder: latest.and_then(|(_, holder)| holder),
                        source: index,
                        span,
                        accesses: accesses.into(),
                        within: around.blocks.get(1).map_or(&attribute.name, |block| &block.kind).text.clone(),
                        reading: around.reading(),
                        dynamic: around.binders.iter().rev().find_map(dynamic),
                    });
                });
            }
            mentions.sort_by_key(|mention| (mention.source, mention.span));
            mentions
        })
    }

    /// Those of the module call at an index.
    pub(crate) fn mentions_of_call(&self, call: usize) -> impl Iterator<Item = &Mention> {
        let by_call = self.mentions_by_call.get_or_init(|| {
            let mut by_call = vec![Vec::new(); self.calls.len()];
            for (position, mention) in self.mentions().iter().enumerate() {
                if let Target::Call(call) = mention.target {
                    by_call[call].push(position);
                }
            }
            by_call
        });
        by_call[call].iter().map(|position| &self.mentions()[*position])
    }

    /// Those that start within a place.
    pub fn mentions_in(&self, place: &Location) -> &[Mention] {
        let Some(source) = self.sources.iter().position(|source| source.id == place.source.id) else { return &[] };
        let from = |offset: u32| {
            self.mentions().partition_point(|mention| (mention.source, mention.span.start) < (source, offset))
        };
        &self.mentions()[from(place.span.start)..from(place.span.end)]
    }

    pub fn location_of(&self, mention: &Mention) -> Location {
        Location { source: self.sources[mention.source].clone(), span: mention.span }
    }

    fn named_by<'a>(&self, expr: &'a Expr, around: &Surroundings) -> Option<(Target, Span, &'a [Access])> {
        let ExprKind::Traversal(traversal) = &expr.kind else { return None };
        let ExprKind::Variable(root) = &traversal.source.kind else { return None };
        let (target, rest) = self.target_in(root, &traversal.accesses).filter(|_| around.binding(root).is_none())?;
        let Access::Attribute(name) = &traversal.accesses[traversal.accesses.len() - rest.len() - 1] else {
            return None;
        };
        let is_static = |access: &&Access| match access {
            Access::Attribute(_) => true,
            Access::Index(key, _) => matches!(key.kind, ExprKind::String(_) | ExprKind::Number(_)),
            Access::Splat(..) => false,
        };
        let is_block = matches!(target, Target::Resource(_) | Target::Call(_));
        let length = if is_block { rest.iter().take_while(is_static).count() } else { 0 };
        Some((target, Span { start: expr.span.start, end: name.span.end }, &rest[..length]))
    }

    fn holder(&self, top: &Block, attribute: &Attribute) -> Option<Holder> {
        if top.kind.text == "locals" {
            let (index, _, local) = self.locals.get_full(&attribute.name.text)?;
            return std::ptr::eq(local.attribute().node, attribute).then_some(Holder::Object(Target::Local(index)));
        }
        let (holder, declaration) = match ObjectName::of(top)? {
            ObjectName::Output(name) => {
                self.outputs.get_full(&name).map(|(index, _, it)| (Holder::Output(index), it))?
            }
            ObjectName::Provider(name) => {
                self.providers.get_full(&name).map(|(index, _, it)| (Holder::Provider(index), it))?
            }
            name => {
                let target = self.target_of(&Referent::Object(name))?;
                (Holder::Object(target), self.declaration_of(target)?)
            }
        };
        (!declaration.is_overridden() && std::ptr::eq(declaration.block().node, top)).then_some(holder)
    }
}

impl Mention {
    /// The first attribute that is read, past an instance key.
    pub fn attribute(&self) -> Option<&Name> {
        match &*self.accesses {
            [Access::Attribute(word), ..] | [Access::Index(..), Access::Attribute(word), ..] => Some(&word.text),
            _ => None,
        }
    }
}
