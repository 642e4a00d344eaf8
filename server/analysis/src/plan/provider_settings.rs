//! The settings of provider blocks that affect values, and how called modules inherit them.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use foreplan_schemas::changes::is_provider_setting;
use foreplan_schemas::quirks;
use foreplan_syntax::{ExprKind, Name};

use super::Config;
use super::evaluator::Evaluator;
use super::reuse::Read;
use crate::{Module, ModuleNode, ProviderName};

/// A hash of the arguments in some settings, including their trails.
pub(super) fn digest(settings: &Config) -> u64 {
    let mut hasher = DefaultHasher::new();
    for argument in &settings.arguments {
        argument.name.hash(&mut hasher);
        argument.value.fingerprint(&mut hasher);
    }
    hasher.finish()
}

impl Evaluator<'_> {
    /// The provider settings of a resource, if one of its attributes is computed from them.
    pub(super) fn settings_read_by(&self, index: usize) -> Option<Arc<Config>> {
        let module = self.module();
        let (name, _) = module.resources.get_index(index).filter(|_| self.instance.node.reads_providers)?;
        quirks::computed_for(&module.provider_sources()[index], name.mode, &name.kind)?.provider_arguments.first()?;
        let provider = module.provider_of(index);
        let settings = self.provider_settings(&provider);
        self.recorder.note(Read::Provider(Box::new(provider), digest(&settings)));
        Some(settings)
    }

    /// The settings that formulas read and, in a plan against a state, those that affect every resource.
    ///
    /// The rest of the block is not evaluated here, because it may need the resources that the provider manages.
    pub(super) fn provider_settings(&self, name: &ProviderName) -> Arc<Config> {
        if let Some((_, known)) = self.provider_settings.borrow().iter().rfind(|(other, _)| other == name) {
            return known.clone();
        }
        let Some(declaration) = self.module().providers.get(name).filter(|_| self.module().configures(name)) else {
            let passed = self.instance.inputs.providers.iter().find(|(other, _)| other == name);
            return passed.map(|(_, settings)| settings.clone()).unwrap_or_default();
        };
        // A module that makes the default tags does without them.
        self.provider_settings.borrow_mut().push((name.clone(), Arc::default()));
        let formulas = quirks::computed(&self.module().requirements.source_of(&name.local));
        let is_needed = |setting: &Name| {
            self.context.state.is_some() && is_provider_setting(setting)
                || formulas.iter().any(|computed| computed.provider_arguments.contains(setting))
        };
        let arguments = declaration.own_arguments().filter(|it| is_needed(&it.name.text));
        let blocks = declaration.own_blocks().filter(|it| is_needed(it.generated_kind()));
        let settings = Arc::new(self.body(arguments, blocks, None, &[]));
        self.provider_settings.borrow_mut().push((name.clone(), settings.clone()));
        settings
    }

    /// The settings of each provider configuration that a called module gets, by its name there.
    pub(super) fn providers_for(&self, call: usize, callee: &ModuleNode) -> Vec<(ProviderName, Arc<Config>)> {
        let (caller, callee): (&Module, &Module) = (self.module(), &callee.module);
        let block = caller.call_block(call);
        let passed = block.attribute("providers").into_iter().flat_map(|it| match &it.node.value.kind {
            ExprKind::Object(items) => items.iter().filter_map(|item| ProviderName::written_as(&item.key)).collect(),
            _ => Vec::new(),
        });
        let here = caller.providers.keys().chain(self.instance.inputs.providers.iter().map(|(name, _)| name));
        let names = passed.chain(here.filter(|name| name.alias.is_none()).cloned()).chain(callee.providers_in_use());
        let mut providers: Vec<(ProviderName, Arc<Config>)> = Vec::new();
        for name in names {
            if let Some(own) =
                block.provider_in(caller, callee, &name).filter(|_| providers.iter().all(|it| it.0 != name))
            {
                providers.push((name, self.provider_settings(&own)));
            }
        }
        providers
    }
}
