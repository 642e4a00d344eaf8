//! The providers for which no schema is available, or none that is close to the version in use.

use std::collections::BTreeSet;
use std::sync::Arc;

use foreplan_analysis::{Basis, Declaration, Location, ModuleNode, Nearness, ProviderChoice, ResourceName, Root};
use foreplan_schemas::Sdk;

use super::{Unchecked, UncheckedCollector, UncheckedReason};
use crate::context::SchemaConfidence;
use crate::finding::{Message, Severity};
use crate::wording::listed;

const ADVICE: &str = "Run `foreplan schema add`.";

impl UncheckedCollector<'_> {
    pub(super) fn add_providers(&mut self) {
        let root = self.root;
        for choice in root.providers.values() {
            let Some(message) = message_about(choice).or_else(|| about_unprobed_types(root, choice)) else { continue };
            let mut nodes = root.tree.all().into_iter();
            if let Some((node, place)) = nodes.find_map(|node| Some((node, self.first_use(node, choice)?))) {
                let provider_to_add = (message.help == ADVICE).then(|| choice.source.to_string());
                let (entry, message) = self.entry(node, &place, UncheckedReason::ProviderSchema, message, false);
                self.entries.push((Unchecked { provider_to_add, ..entry }, message));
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
    let newest =
        confidence.as_ref().filter(|it| it.severity < Severity::Error && it.own.is_none()).and_then(|it| it.releases);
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

/// Names the resource types that have only a schema. A provider that is bundled has the facts of a near version.
fn about_unprobed_types(root: &Root, choice: &ProviderChoice) -> Option<Message> {
    let own = choice.own.filter(|_| choice.added.is_none())?;
    let lacks_facts = |name: &&ResourceName| {
        name.is_managed() && own.resource(name.mode, &name.kind).is_some_and(|it| it.sdk == Sdk::NotProbed)
    };
    let unprobed: BTreeSet<&ResourceName> = root.resources_of(choice).filter(lacks_facts).collect();
    let kinds: BTreeSet<&str> = unprobed.iter().map(|name| name.kind.as_str()).collect();
    let summary =
        format!("What forces replacement was not checked for some types of the provider `{}`.", choice.source);
    let explanation = format!("Foreplan has only the schema of {}.", listed(&Vec::from_iter(kinds)));
    let is_new = unprobed.iter().any(|name| choice.probed(name).is_none());
    (!unprobed.is_empty())
        .then(|| Message::new(summary).explained(explanation).with_help(if is_new { ADVICE } else { "" }))
}
