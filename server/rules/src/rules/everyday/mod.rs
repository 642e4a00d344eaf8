//! What the rules on everyday mistakes share. They read the text alone, and none looks at a module with a syntax error.

pub mod surroundings;

use std::sync::{Arc, LazyLock, Mutex, PoisonError, Weak};

use foreplan_analysis::{At, Config, Declaration, Field, Location, Module, ModuleNode, ProviderName, Shape};
use foreplan_syntax::{Attribute, Block, NodeId, Span};
use foreplan_value::{Marks, Site};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Severity;
use crate::context::Context;
use crate::survey::{is_configured, provider_in_caller};

/// Among more names than this no near one is looked for, since each misspelling is compared with each.
const MOST_CANDIDATES: usize = 1_000;

/// Each of the user's own modules in a root, once.
pub fn modules<'a>(context: &Context<'a>) -> impl Iterator<Item = &'a ModuleNode> + use<'a> {
    let mut seen = FxHashSet::default();
    let nodes = context.root.tree.all().into_iter();
    nodes.filter(move |node| node.is_owned() && !node.module.is_damaged() && seen.insert(&node.module.folder))
}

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
    for (call, child) in module.calls.values().zip(&node.children) {
        let Ok(child) = child else {
            // A module that cannot be seen is known to use only what its call names, as in `acme/network/aws`.
            let texts = ["source", "providers"].map(|name| call.attribute(name).map_or("", |it| it.expr().text()));
            let words =
                || texts.iter().flat_map(|text| text.split(|it: char| !it.is_alphanumeric() && !"._".contains(it)));
            needed.extend(module.providers.keys().filter(|name| words().any(|word| word == name.to_string())).cloned());
            continue;
        };
        let inherited =
            providers_needed(child).into_iter().filter(|it| !child.module.providers.get(it).is_some_and(is_configured));
        needed.extend(inherited.filter_map(|name| provider_in_caller(module, call, &child.module, &name)));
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

/// A `module` block whose module can be seen whole.
pub struct Call<'a> {
    pub name: &'a str,
    pub declaration: &'a Declaration,
    pub callee: &'a ModuleNode,
}

impl<'a> Call<'a> {
    pub fn all(context: &Context<'a>) -> impl Iterator<Item = Call<'a>> + use<'a> {
        let calls = modules(context).flat_map(|node| node.module.calls.iter().zip(&node.children));
        calls
            .filter_map(|((name, declaration), child)| Some(Call { name, declaration, callee: child.as_ref().ok()? }))
            .filter(|call| !call.callee.module.is_damaged())
    }

    /// What is installed may be older than what the call now asks for.
    pub fn report(&self, context: &Context, location: Location, message: String) {
        if self.callee.is_owned() {
            return context.remark(Severity::Error, location, message);
        }
        let message = format!("{message} That goes by the installed copy: run `init` if its version has changed.");
        context.remark(Severity::Warning, location, message);
    }
}

/// The body of a resource or of a block in one, without the meta-arguments, and the schema that it must meet.
pub struct SchemaBody<'a> {
    pub header: Location,
    /// The resource type, or the kind of the nested block.
    pub name: &'a str,
    /// Such as `aws 5.100.0`.
    pub provider: &'a str,
    pub shape: &'a Shape,
    pub attributes: Vec<At<'a, Attribute>>,
    pub blocks: Vec<At<'a, Block>>,
}

impl SchemaBody<'_> {
    /// Visits the bodies whose schema is that of the very provider version in use.
    pub fn for_each(context: &Context, visit: &dyn Fn(&SchemaBody)) {
        if !context.root.providers.values().any(|choice| choice.has_exact_schema()) {
            return;
        }
        for module in modules(context).map(|node| &node.module) {
            for (index, (name, declaration)) in module.resources.iter().enumerate() {
                let choice = context.root.provider(module, &module.provider_of(index).local);
                let Some(choice) = choice.filter(|choice| choice.has_exact_schema()) else { continue };
                let (Some(kind), Some(version)) = (context.store().resource_type(choice, name), &choice.version) else {
                    continue;
                };
                let body = SchemaBody {
                    header: declaration.block().location_of(declaration.block().header()),
                    name: &name.kind,
                    provider: &format!("{} {version}", choice.name()),
                    shape: &kind.shape,
                    attributes: declaration.own_arguments().collect(),
                    blocks: declaration.own_blocks().collect(),
                };
                body.descend(visit);
            }
        }
    }

    fn descend(&self, visit: &dyn Fn(&SchemaBody)) {
        visit(self);
        for block in &self.blocks {
            let name = block.generated_kind();
            let (Some(shape), Some(content)) = (self.shape.field(name).and_then(Field::inner), block.content()) else {
                continue;
            };
            let (attributes, blocks) = (content.attributes().collect(), content.blocks().collect());
            let header = block.location_of(block.header());
            SchemaBody { header, name, provider: self.provider, shape, attributes, blocks }.descend(visit);
        }
    }
}

/// ` Did you mean ...?`, or nothing if no candidate is close.
pub fn suggestion<'a>(written: &str, candidates: impl Iterator<Item = &'a str>) -> String {
    closest(written, candidates).map(|name| format!(" Did you mean `{name}`?")).unwrap_or_default()
}

pub fn closest<'a>(written: &str, candidates: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let candidates: Vec<&str> = candidates.take(MOST_CANDIDATES + 1).collect();
    if candidates.len() > MOST_CANDIDATES {
        return None;
    }
    similar::get_close_matches(written, &candidates, 1, 0.75).pop()
}

/// Such as "`a`, `b` and `c`".
pub fn listed(names: &[&str]) -> String {
    match names {
        [] => String::new(),
        [only] => format!("`{only}`"),
        [others @ .., last] => format!("`{}` and `{last}`", others.join("`, `")),
    }
}
