//! A top-level block together with the override files that amend it.

use std::ops::Deref;
use std::sync::Arc;

use foreplan_syntax::{Attribute, Block, Expr, Span};
use foreplan_value::Site;

use crate::{Location, Source};

/// A node with the file that holds it.
#[derive(Debug)]
pub struct At<'a, T> {
    pub source: &'a Arc<Source>,
    pub node: &'a T,
}

impl<T> Clone for At<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for At<'_, T> {}

impl<T> Deref for At<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.node
    }
}

impl<'a, T> At<'a, T> {
    pub fn with<U>(self, node: &'a U) -> At<'a, U> {
        At { source: self.source, node }
    }

    pub fn location_of(self, span: Span) -> Location {
        Location { source: self.source.clone(), span }
    }
}

impl<'a> At<'a, Block> {
    pub fn site(self) -> Site {
        Site { file: self.source.id, node: self.id }
    }

    pub fn attribute(self, name: &str) -> Option<At<'a, Attribute>> {
        Some(self.with(self.node.body.attribute(name)?))
    }

    pub fn attributes(self) -> impl Iterator<Item = At<'a, Attribute>> {
        self.node.body.attributes.iter().map(move |attribute| self.with(attribute))
    }

    pub fn blocks(self) -> impl Iterator<Item = At<'a, Block>> {
        self.node.body.blocks.iter().map(move |block| self.with(block))
    }

    /// The kind of block that this one stands for: its label, if it is `dynamic`.
    pub fn generated_kind(self) -> &'a foreplan_syntax::Name {
        let block = self.node;
        block.label(0).filter(|_| block.kind.text == "dynamic").unwrap_or(&block.kind.text)
    }
}

impl<'a> At<'a, Attribute> {
    pub fn site(self) -> Site {
        Site { file: self.source.id, node: self.id }
    }

    pub fn expr(self) -> At<'a, Expr> {
        self.with(&self.node.value)
    }
}

impl<'a> At<'a, Expr> {
    pub fn site(self) -> Site {
        Site { file: self.source.id, node: self.id }
    }

    pub fn text(self) -> &'a str {
        self.source.slice(self.span)
    }
}

#[derive(Debug, Clone)]
pub(super) struct TopLevel {
    pub source: Arc<Source>,
    pub index: usize,
}

impl TopLevel {
    pub fn block(&self) -> At<'_, Block> {
        At { source: &self.source, node: &self.source.tree.body.blocks[self.index] }
    }
}

#[derive(Debug, Clone)]
pub struct Declaration {
    pub(super) base: TopLevel,
    pub(super) overrides: Vec<TopLevel>,
}

impl Declaration {
    /// The block as first declared.
    pub fn block(&self) -> At<'_, Block> {
        self.base.block()
    }

    pub fn is_overridden(&self) -> bool {
        !self.overrides.is_empty()
    }

    /// The last override first.
    fn layers(&self) -> impl Iterator<Item = At<'_, Block>> {
        self.overrides.iter().rev().chain([&self.base]).map(TopLevel::block)
    }

    pub fn attribute(&self, name: &str) -> Option<At<'_, Attribute>> {
        self.overrides
            .iter()
            .rev()
            .find_map(|layer| layer.block().attribute(name))
            .or_else(|| self.block().attribute(name))
    }

    pub fn attributes(&self) -> impl Iterator<Item = At<'_, Attribute>> {
        self.layers().enumerate().flat_map(move |(depth, block)| {
            let replaced = move |name: &str| self.layers().take(depth).any(|later| later.attribute(name).is_some());
            block.attributes().filter(move |attribute| !replaced(&attribute.name.text))
        })
    }

    /// An override replaces all the nested blocks of a kind, except that `lifecycle` blocks add up.
    pub fn blocks(&self) -> impl Iterator<Item = At<'_, Block>> {
        self.layers().enumerate().flat_map(move |(depth, block)| {
            let replaced = move |kind: &str| {
                self.layers().take(depth).flat_map(At::blocks).any(|later| later.generated_kind() == kind)
            };
            block.blocks().filter(move |nested| nested.kind.text == "lifecycle" || !replaced(nested.generated_kind()))
        })
    }

    pub fn lifecycle_blocks(&self) -> impl Iterator<Item = At<'_, Block>> {
        self.blocks().filter(|block| block.kind.text == "lifecycle")
    }

    pub fn lifecycle(&self, name: &str) -> Option<At<'_, Attribute>> {
        self.lifecycle_blocks().find_map(|block| block.attribute(name))
    }

    pub fn has_conditions(&self) -> bool {
        self.lifecycle_blocks().flat_map(At::blocks).any(|block| block.kind.text.ends_with("condition"))
    }

    pub fn is_damaged(&self) -> bool {
        self.layers().any(|block| block.body.damaged)
    }

    /// Whether it is written as in an earlier load of the module, wherever in its file it now stands.
    pub(crate) fn is_written_as(&self, earlier: &Declaration) -> bool {
        self.overrides.len() == earlier.overrides.len()
            && self.layers().zip(earlier.layers()).all(|(new, old)| {
                (new.id, new.body.damaged) == (old.id, old.body.damaged)
                    && new.source.has_same_text(new.span, old.source, old.span)
            })
    }
}

#[derive(Debug, Clone)]
pub struct Local {
    pub(super) block: TopLevel,
    pub(super) index: usize,
}

impl Local {
    pub fn attribute(&self) -> At<'_, Attribute> {
        let block = self.block.block();
        block.with(&block.node.body.attributes[self.index])
    }

    pub(crate) fn is_written_as(&self, earlier: &Local) -> bool {
        let (new, old) = (self.attribute(), earlier.attribute());
        new.id == old.id && new.source.has_same_text(new.span, old.source, old.span)
    }
}
