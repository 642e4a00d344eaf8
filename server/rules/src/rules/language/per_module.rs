//! Mistakes that a module has whoever calls it, looked for once in each version of its text.

use std::sync::{Arc, LazyLock, Mutex, PoisonError, Weak};

use foreplan_analysis::{Config, Location, Module, ModuleNode, ProviderName};
use foreplan_syntax::{NodeId, Span};
use foreplan_value::{Marks, Site};
use rustc_hash::{FxHashMap, FxHashSet};

use super::modules;
use crate::context::Context;
use crate::finding::Severity;

/// A mistake that a module has whoever calls it.
pub struct Mistake {
    /// In the module's list of sources.
    pub source: usize,
    pub span: Span,
    pub message: String,
    pub harm: Harm,
}

/// When Terraform stops at a mistake. Until it does, the mistake is a hint.
pub enum Harm {
    Always,
    /// Once this `dynamic` block has a member.
    WithMember(NodeId),
    /// Once something uses this provider configuration.
    WithUser(ProviderName),
}

/// By the address of the module, which the weak reference keeps from being used again.
type Known = FxHashMap<usize, (Weak<Module>, Arc<[Mistake]>)>;

/// Runs a search once for each version of a module, however many roots call it.
pub struct PerModule {
    search: fn(&Module) -> Vec<Mistake>,
    known: LazyLock<Mutex<Known>>,
}

impl PerModule {
    pub const fn new(search: fn(&Module) -> Vec<Mistake>) -> Self {
        Self { search, known: LazyLock::new(Mutex::default) }
    }

    pub fn report(&self, context: &Context) {
        for module in modules(context).map(|node| &node.module) {
            for Mistake { source, span, message, harm } in self.of(module).iter() {
                let location = Location { source: module.sources[*source].clone(), span: *span };
                let stops = match harm {
                    Harm::Always => true,
                    Harm::WithMember(node) => {
                        let mut instances = context.create.blocks().flat_map(|(_, plan)| &plan.instances);
                        instances.any(|it| has_member(&it.config, Site { file: location.source.id, node: *node }))
                    }
                    Harm::WithUser(provider) => {
                        let mut nodes =
                            context.root.tree.all().into_iter().filter(|it| it.module.folder == module.folder);
                        nodes.any(|node| providers_needed(node).contains(provider))
                    }
                };
                context.remark(if stops { Severity::Error } else { Severity::Hint }, location, message.clone());
            }
        }
    }

    fn of(&self, module: &Arc<Module>) -> Arc<[Mistake]> {
        let lock = || self.known.lock().unwrap_or_else(PoisonError::into_inner);
        let address = Arc::as_ptr(module).addr();
        if let Some((_, mistakes)) = lock().get(&address) {
            return mistakes.clone();
        }
        let mistakes: Arc<[Mistake]> = (self.search)(module).into();
        let mut known = lock();
        if known.len() == known.capacity() {
            known.retain(|_, (module, _)| module.strong_count() > 0);
        }
        known.insert(address, (Arc::downgrade(module), mistakes.clone()));
        mistakes
    }
}

/// The provider configurations that something in a module uses, or takes from it.
fn providers_needed(node: &ModuleNode) -> FxHashSet<ProviderName> {
    let module = &node.module;
    let mut needed: FxHashSet<ProviderName> = module.providers_in_use().into_iter().collect();
    for (call, child) in module.call_blocks().zip(&node.children) {
        let Ok(child) = child else {
            // A module that cannot be seen is known to use only what its call names, as in `acme/network/aws`.
            let texts = ["source", "providers"].map(|name| call.attribute(name).map_or("", |it| it.expr().text()));
            let words =
                || texts.iter().flat_map(|text| text.split(|it: char| !it.is_alphanumeric() && !"._".contains(it)));
            needed.extend(module.providers.keys().filter(|name| words().any(|word| word == name.to_string())).cloned());
            continue;
        };
        let inherited = providers_needed(child).into_iter().filter(|it| !child.module.configures(it));
        needed.extend(inherited.filter_map(|name| call.provider_in(module, &child.module, &name)));
    }
    needed
}

fn has_member(config: &Config, dynamic: Site) -> bool {
    config.blocks.iter().any(|block| {
        let is_unknown = block.repeated_over.as_ref().is_some_and(|collection| collection.value.is_unknown());
        let mut sure = block.bodies.iter().filter(|(_, premise)| !is_unknown && !premise.has(Marks::ASSUMED));
        sure.any(|(body, _)| block.site == dynamic || has_member(body, dynamic))
    })
}
