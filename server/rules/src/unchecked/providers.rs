//! The providers for which no schema is available, or none that is close to the version in use.

use std::sync::Arc;

use foreplan_analysis::{Basis, Declaration, Location, ModuleNode, Nearness, ProviderChoice};

use super::{UncheckedCollector, UncheckedReason};
use crate::context::SchemaConfidence;
use crate::finding::{Message, Severity};

const ADVICE: &str = "Run `foreplan schema add` in the initialized root module.";

impl UncheckedCollector<'_> {
    pub(super) fn add_providers(&mut self) {
        let root = self.root;
        for choice in root.providers.values() {
            let Some(message) = message_about(choice) else { continue };
            let mut nodes = root.tree.all().into_iter();
            if let Some((node, place)) = nodes.find_map(|node| Some((node, self.first_use(node, choice)?))) {
                self.add(node, &place, UncheckedReason::ProviderSchema, message, false);
            }
        }
    }

    /// The header of the module's first resource of a provider, or else of its first `provider` block.
    fn first_use(&self, node: &ModuleNode, choice: &ProviderChoice) -> Option<Location> {
        let module = &node.module;
        let is_used = |used: Option<&Arc<ProviderChoice>>| used.is_some_and(|it| it.source == choice.source);
        let resources = module.resources.values().enumerate();
        let resources = resources.filter(|(index, _)| is_used(self.root.providers.of_resource(module, *index)));
        let providers =
            module.providers.iter().filter(|(name, _)| is_used(self.root.providers.named(module, &name.local)));
        let header = |declaration: &Declaration| declaration.block().location_of(declaration.block().header());
        resources.map(|(_, it)| header(it)).min().or_else(|| providers.map(|(_, it)| header(it)).min())
    }
}

/// None if the schema is close enough to the version in use for the rules to rely on it.
fn message_about(choice: &ProviderChoice) -> Option<Message> {
    let source = &choice.source;
    if choice.schema.is_none() {
        let summary = format!("The arguments and attributes of the provider `{source}` were not checked.");
        return Some(Message::new(summary).explained("Foreplan has no schema for it.").with_help(ADVICE));
    }
    let confidence = SchemaConfidence::of_installed(choice);
    let newest = confidence.as_ref().filter(|it| it.severity < Severity::Error).and_then(|it| it.releases);
    let newest = newest.filter(|it| it.nearness == Nearness::Newer).map(|it| &it.upper.version);
    let is_reliable = newest.is_none() && confidence.is_some_and(|confidence| confidence.severity > Severity::Hint);
    let version = choice.version.as_ref().filter(|_| !is_reliable)?;
    let summary = format!("The resource types and argument names of the provider `{source}` were not fully checked.");
    let explanation = match newest {
        Some(newest) if choice.basis == Basis::Pinned => {
            format!(
                "Foreplan's data ends at {newest}, which is older than {version}, the version that is locked or pinned."
            )
        }
        Some(newest) => format!("Foreplan's data ends at {newest}, which is older than your constraints allow."),
        None => format!("Foreplan has no schema for version {version}."),
    };
    Some(Message::new(summary).explained(explanation).with_help(ADVICE))
}
