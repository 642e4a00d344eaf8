//! Represents the parts that a plan against a state cannot evaluate, so that two plans can still be compared.

use foreplan_value::{Site, Value, fingerprint};

use super::evaluator::Evaluator;
use super::{Argument, CallInstance, Config, EDITED, State};
use crate::{Declaration, Target, references_in_declaration};

impl Evaluator<'_> {
    /// Differs between two plans if a block that was not evaluated may differ.
    pub(super) fn block_fingerprint(&self, state: &dyn State, name: &str, declaration: &Declaration) -> u64 {
        let read = |target: Target| {
            let value = self.value_of_target(target).filter(|value| !value.is_unknown());
            value.map(|value| (state.fingerprints().of(&value), value.marks().contains(EDITED)))
        };
        let references = references_in_declaration(self.module(), declaration);
        let values: Vec<_> = references.into_iter().map(|reference| read(reference.target)).collect();
        let call = name.strip_prefix("module.").and_then(|name| self.module().calls.get_index_of(name));
        let callee = call.map(|index| self.instance.node.children[index].as_ref().map(|child| child.fingerprint));
        let block = declaration.block();
        fingerprint((block.source.slice(block.span).split_whitespace().collect::<String>(), values, callee))
    }

    /// What an instance of a module that cannot be seen is made from.
    pub(super) fn call_config(&self, index: usize, instance: &CallInstance) -> Config {
        let (call, package) = (&self.module().calls[index], self.instance.node.packages[index].as_ref());
        let setting = |name: &str, site: Site, value: Value| Argument {
            name: name.into(),
            site,
            value,
            never_null: true,
            ignored: false,
        };
        let mut arguments = instance.arguments.clone();
        for attribute in ["source", "version", "providers"].into_iter().filter_map(|name| call.attribute(name)) {
            let value = match (attribute.name.text.as_str(), package) {
                ("source", _) => self.value_of(attribute.expr(), &[]),
                ("version", Some(package)) => Value::string(package.version.clone().unwrap_or_default()),
                _ => Value::string(attribute.expr().text().split_whitespace().collect::<String>()),
            };
            arguments.push(setting(&attribute.name.text, attribute.site(), value));
        }
        let passed = call.attribute("providers").map(|attribute| attribute.expr().text());
        let here = self.module().providers.keys().chain(self.instance.inputs.providers.iter().map(|(name, _)| name));
        for name in here.filter(|name| name.alias.is_none() || passed.is_some_and(|it| it.contains(&name.to_string())))
        {
            for place in &self.provider_settings(name).arguments {
                arguments.push(setting(&format!("provider.{name}.{}", place.name), place.site, place.value.clone()));
            }
        }
        // The module may read a file whose path it is given.
        let files = Value::string(format!("{:?}", self.edits_of_files_in(&instance.arguments)));
        arguments.push(setting("edited files", call.block().site(), files));
        Config { arguments, ..Config::default() }
    }
}
