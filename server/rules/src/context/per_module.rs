//! Mistakes that a module has whoever calls it, looked for once in each version of its text.

use std::rc::Rc;
use std::sync::Arc;

use foreplan_analysis::{
    Config, Location, Module, ModuleNode, ProviderName, Providers, Query, Reader, Unprepared, Versions, slot_of,
};
use foreplan_syntax::NodeId;
use foreplan_value::{Marks, Site};
use rustc_hash::FxHashSet;

use crate::context::Context;
use crate::finding::{Finding, Fix, Message, MissingThing, Severity};

/// A mistake that a module has whoever calls it.
pub struct Mistake {
    /// One search may serve several rules.
    pub rule: &'static str,
    pub location: Location,
    pub message: Message,
    pub severity: Severity,
    pub harm: Harm,
    pub fixes: Vec<Fix>,
    pub missing: Option<MissingThing>,
    /// terraform-ls reports it too: it knows the names and numbers of arguments and blocks, and undeclared variables
    /// and locals.
    pub is_in_terraform_ls: bool,
}

impl Mistake {
    pub fn new(rule: &'static str, location: Location, message: impl Into<Message>) -> Mistake {
        Mistake {
            rule,
            location,
            message: message.into(),
            severity: Severity::Error,
            harm: Harm::Always,
            fixes: Vec::new(),
            missing: None,
            is_in_terraform_ls: false,
        }
    }

    pub fn at_most(self, severity: Severity) -> Mistake {
        Mistake { severity: severity.min(self.severity), ..self }
    }

    pub fn in_terraform_ls(self) -> Mistake {
        Mistake { is_in_terraform_ls: true, ..self }
    }

    pub fn with(mut self, fixes: impl IntoIterator<Item = Fix>) -> Mistake {
        self.fixes.extend(fixes);
        self
    }
}

/// When Terraform stops at a mistake. Until it does, the mistake is a hint.
#[derive(Clone)]
pub enum Harm {
    Always,
    /// Once this `dynamic` block has a member.
    WithMember(NodeId),
    /// Once something uses this provider configuration.
    WithUser(ProviderName),
    /// Once some inputs make Terraform evaluate the expression. That is an ordinary change, so it is not a hint.
    WhenEvaluated,
}

/// The module that a call refers to.
#[derive(Clone, PartialEq)]
pub struct Callee {
    pub module: Arc<Module>,
    pub is_owned: bool,
    pub is_fetched: bool,
}

impl Callee {
    /// One for each call. None if the module is not available or has a syntax error.
    fn all_of(node: &ModuleNode) -> Vec<Option<Callee>> {
        let calls = node.children.iter().zip(&node.packages);
        let callees = calls.map(|(child, package)| {
            let child = child.as_ref().ok().filter(|it| !it.module.is_damaged())?;
            Some(Callee { module: child.module.clone(), is_owned: child.is_owned(), is_fetched: package.is_some() })
        });
        callees.collect()
    }
}

pub(super) type ModuleMistakes = Rc<[Arc<[Mistake]>]>;

type MistakeSearch = fn(&Module, &Versions) -> Vec<Mistake>;
type SearchWithCallees = fn(&Module, &[Option<Callee>]) -> Vec<Mistake>;

#[derive(Clone, PartialEq)]
struct FindMistakes {
    search: &'static PerModule,
    module: Arc<Module>,
    versions: Versions,
    /// Empty unless the search needs them.
    callees: Vec<Option<Callee>>,
}

impl PartialEq for PerModule {
    fn eq(&self, other: &PerModule) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Query for FindMistakes {
    type Value = Arc<[Mistake]>;

    fn slot(&self) -> u64 {
        let callees: Vec<_> = self.callees.iter().flatten().map(|it| it.module.folder.as_os_str()).collect();
        slot_of((std::ptr::from_ref(self.search), self.module.folder.as_os_str(), &self.versions, callees))
    }

    fn compute(&self, _: &Reader, _: Option<&Self::Value>) -> Self::Value {
        match self.search {
            PerModule::Alone(search) | PerModule::WithProviders(search) => search(&self.module, &self.versions).into(),
            PerModule::WithCallees(search) => search(&self.module, &self.callees).into(),
        }
    }
}

/// Runs a search once for each version of a module, however many roots call it.
pub enum PerModule {
    Alone(MistakeSearch),
    WithProviders(MistakeSearch),
    WithCallees(SearchWithCallees),
}

impl Context<'_> {
    /// Whether Terraform stops at a mistake in a module.
    pub fn stops(&self, harm: &Harm, module: &Module, location: &Location) -> bool {
        match harm {
            Harm::Always | Harm::WhenEvaluated => true,
            Harm::WithMember(node) => {
                let mut instances = self.create.blocks().flat_map(|(_, plan)| &plan.instances);
                instances.any(|it| has_member(&it.config, Site { file: location.source.id, node: *node }))
            }
            Harm::WithUser(provider) => {
                let mut nodes = self.root.tree.all().into_iter().filter(|it| it.module.folder == module.folder);
                nodes.any(|node| providers_needed(node).contains(provider))
            }
        }
    }
}

impl PerModule {
    pub const fn new(search: MistakeSearch) -> Self {
        Self::Alone(search)
    }

    pub const fn with_providers(search: MistakeSearch) -> Self {
        Self::WithProviders(search)
    }

    pub const fn with_callees(search: SearchWithCallees) -> Self {
        Self::WithCallees(search)
    }

    /// The mistakes in each of the context's modules.
    fn search_all(&'static self, context: &Context) -> ModuleMistakes {
        let no_providers = Providers::default();
        let search = |node: &&ModuleNode| {
            let module = &node.module;
            let callees = if matches!(self, Self::WithCallees(_)) { Callee::all_of(node) } else { Vec::new() };
            let providers = match self {
                Self::WithProviders(_) => context.root.providers.used_by(module),
                _ => no_providers.clone(),
            };
            let versions = Versions { dialect: context.root.dialect, providers };
            context.reader.query(FindMistakes { search: self, module: module.clone(), versions, callees })
        };
        context.modules().iter().map(search).collect()
    }

    /// Reports the mistakes of the rule that is running.
    pub fn report(&'static self, context: &Context) {
        let all = context.mistakes.borrow_mut().entry(self).or_insert_with(|| self.search_all(context)).clone();
        for (ModuleNode { module, .. }, mistakes) in context.modules().iter().zip(&*all) {
            for mistake in mistakes.iter().filter(|it| it.rule == context.running.get()) {
                if let Some(MissingThing::Declaration(folder, _)) = &mistake.missing
                    && let Some(pattern) =
                        context.reader.ignored_configuration(folder, **folder == *context.root.tree.module.folder)
                {
                    context.leave_unprepared(&mistake.location, ignored_declarations(&pattern));
                    continue;
                }
                let stops =
                    mistake.severity == Severity::Hint || context.stops(&mistake.harm, module, &mistake.location);
                let severity = if stops { mistake.severity } else { Severity::Hint };
                context.add(Finding {
                    fixes: context.fixes_for(severity, || mistake.fixes.clone()),
                    missing: mistake.missing.clone(),
                    is_in_terraform_ls: mistake.is_in_terraform_ls,
                    needs_evaluation: matches!(mistake.harm, Harm::WhenEvaluated),
                    ..Finding::plain(
                        "",
                        severity,
                        context.root.folder().into(),
                        mistake.location.clone(),
                        mistake.message.clone(),
                    )
                });
            }
        }
    }
}

/// The message for names that a file which git ignores may declare. `pattern` is the line of `.gitignore`.
fn ignored_declarations(pattern: &str) -> Message {
    Message::new("Some names were not checked, because a file that git ignores may declare them.")
        .explained(format!("`.gitignore` lists `{pattern}`, and this module has no such file yet."))
        .with_help(Unprepared::Ignored.remedy())
}

/// The provider configurations that something in a module uses, or takes from it.
fn providers_needed(node: &ModuleNode) -> FxHashSet<ProviderName> {
    let module = &node.module;
    let mut needed: FxHashSet<ProviderName> = module.providers_in_use().into_iter().collect();
    for (call, child) in module.call_blocks().zip(&node.children) {
        let Ok(child) = child else {
            // A module that is not downloaded is known to use only what its call names, as in `acme/network/aws`.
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
