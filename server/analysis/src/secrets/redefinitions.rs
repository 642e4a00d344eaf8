//! The blocks of objects that are declared twice or overridden. A plan ignores some of their text, but a finding can
//! quote it.

use foreplan_syntax::Block;
use rustc_hash::FxHashMap;

use crate::{At, Module, ObjectName};

/// All blocks of each object of one module that has more than one.
#[derive(Default)]
pub(super) struct Redefinitions<'a>(FxHashMap<ObjectName, Vec<At<'a, Block>>>);

impl<'a> Redefinitions<'a> {
    pub fn of(module: &'a Module) -> Self {
        let blocks = module
            .sources
            .iter()
            .flat_map(|source| source.tree.body.blocks.iter().map(move |node| At { source, node }));
        let declarations = blocks.clone().map(|block| match block.kind.text.as_str() {
            "locals" => block.body.attributes.len(),
            "variable" | "resource" | "data" | "ephemeral" | "module" | "provider" => 1,
            _ => 0,
        });
        let Module { variables, locals, resources, calls, providers, .. } = module;
        let mut all = Redefinitions::default();
        // Counting is much faster than indexing, and few modules have any.
        if declarations.sum::<usize>()
            > variables.len() + locals.len() + resources.len() + calls.len() + providers.len()
        {
            for block in blocks {
                ObjectName::declared_by(block.node).for_each(|(name, _)| all.0.entry(name).or_default().push(block));
            }
            all.0.retain(|_, blocks| blocks.len() > 1);
        }
        all
    }

    /// Empty for an object that has one block.
    pub fn blocks(&self, name: impl FnOnce() -> Option<ObjectName>) -> Vec<At<'a, Block>> {
        let name = if self.0.is_empty() { None } else { name() };
        name.and_then(|name| self.0.get(&name)).cloned().unwrap_or_default()
    }
}
