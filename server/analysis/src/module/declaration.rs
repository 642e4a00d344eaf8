//! A top-level block together with the override files that amend it.

use std::ops::Deref;
use std::sync::Arc;

use foreplan_syntax::grammar::{MODULE, RESOURCE};
use foreplan_syntax::{Attribute, Block, Expr, ExprKind, Span};
use foreplan_value::Site;

use crate::{Location, Source};

/// Whether Terraform itself, and not the provider, reads this argument of a resource.
pub fn is_meta_argument(name: &str) -> bool {
    RESOURCE.argument(name).is_some()
}

/// Likewise for a nested block. The block `_` is not one, since its contents go to the provider.
pub fn is_meta_block(kind: &str) -> bool {
    kind != "_" && RESOURCE.block(kind).is_some()
}

/// Whether this argument of a `module` block is no input of the module.
pub fn is_call_setting(name: &str) -> bool {
    MODULE.argument(name).is_some()
}

/// Whether `module` blocks reserve this name, so that no variable may use it.
pub fn is_reserved_variable_name(name: &str) -> bool {
    MODULE.entries.iter().any(|entry| entry.name == name) || matches!(name, "locals" | "provider")
}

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

    /// The block that holds the arguments: this one, or its `content` if it is `dynamic`.
    pub fn content(self) -> Option<At<'a, Block>> {
        if self.kind.text == "dynamic" { self.blocks().find(|inner| inner.kind.text == "content") } else { Some(self) }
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

/// A top-level block, with the blocks of override files that amend it.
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
        let mut overrides = self.overrides.iter().rev().filter_map(|layer| layer.block().attribute(name));
        overrides.find(|attribute| !is_empty_list(attribute)).or_else(|| self.block().attribute(name))
    }

    pub fn attributes(&self) -> impl Iterator<Item = At<'_, Attribute>> {
        let is_in_force = |attribute: &At<Attribute>| {
            !self.is_overridden()
                || self.attribute(&attribute.name.text).is_some_and(|it| std::ptr::eq(it.node, attribute.node))
        };
        self.layers().flat_map(At::attributes).filter(is_in_force)
    }

    /// Its `count` or its `for_each`.
    pub fn repeated_over(&self) -> Option<At<'_, Attribute>> {
        self.attribute("count").or_else(|| self.attribute("for_each"))
    }

    /// The block `_` holds arguments whose names would otherwise be Terraform's own.
    fn escaping_blocks(&self) -> impl Iterator<Item = At<'_, Block>> {
        self.blocks().filter(|block| block.kind.text == "_")
    }

    /// What a `module` block passes to the module.
    pub fn inputs(&self) -> impl Iterator<Item = At<'_, Attribute>> {
        let plain = self.attributes().filter(|attribute| !is_call_setting(&attribute.name.text));
        plain.chain(self.escaping_blocks().flat_map(At::attributes))
    }

    /// The arguments that go to the provider.
    pub fn own_arguments(&self) -> impl Iterator<Item = At<'_, Attribute>> {
        let plain = self.attributes().filter(|attribute| !is_meta_argument(&attribute.name.text));
        plain.chain(self.escaping_blocks().flat_map(At::attributes))
    }

    /// The nested blocks that go to the provider.
    pub fn own_blocks(&self) -> impl Iterator<Item = At<'_, Block>> {
        let plain = self.blocks().filter(|block| !is_meta_block(&block.kind.text) && block.kind.text != "_");
        plain.chain(self.escaping_blocks().flat_map(At::blocks))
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
        let mut written = self.lifecycle_blocks().filter_map(|block| block.attribute(name));
        let is_list = |attribute: &At<Attribute>| matches!(attribute.value.kind, ExprKind::Tuple(_));
        match name {
            _ if !self.is_overridden() => written.next(),
            // The engines do not take these from an override.
            "replace_triggered_by" | "enabled" => self.base_lifecycle().find_map(|block| block.attribute(name)),
            // No override takes `all` back, and an empty list replaces nothing.
            "ignore_changes" => written.min_by_key(|attribute| (is_list(attribute), is_empty_list(attribute))),
            _ => written.next(),
        }
    }

    fn base_lifecycle(&self) -> impl Iterator<Item = At<'_, Block>> {
        self.block().blocks().filter(|block| block.kind.text == "lifecycle")
    }

    pub fn has_conditions(&self) -> bool {
        self.base_lifecycle().flat_map(At::blocks).any(|block| block.kind.text.ends_with("condition"))
    }

    /// Whether a variable or an output is declared sensitive or ephemeral.
    pub fn is_sensitive(&self) -> bool {
        let is_on = |name| self.attribute(name).is_some_and(|it| !matches!(it.value.kind, ExprKind::Bool(false)));
        is_on("sensitive") || is_on("ephemeral")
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

/// In an override, Terraform treats an empty list in one of its own arguments as absent.
fn is_empty_list(attribute: &At<Attribute>) -> bool {
    match (attribute.name.text.as_str(), &attribute.value.kind) {
        ("depends_on" | "ignore_changes", ExprKind::Tuple(items)) => items.is_empty(),
        ("providers", ExprKind::Object(items)) => items.is_empty(),
        _ => false,
    }
}

/// One attribute of a `locals` block.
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
