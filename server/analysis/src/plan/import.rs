//! Plans an `import` block.

use foreplan_schemas::quirks::unset_after_import;
use foreplan_syntax::Name;
use foreplan_value::{Marks, Trail};
use smol_str::format_smolstr;

use super::evaluator::Evaluator;
use super::ignore::ignored_paths;
use super::members::{Member, each_binding};
use super::parts::assumed;
use super::{Argument, Config, ResourcePlan};
use crate::ImportBlock;

/// An `import` block, evaluated.
#[derive(Debug)]
pub struct ImportPlan {
    /// The address in `to`, from the root and without instance keys.
    pub target: Name,
    pub for_each: Option<Argument>,
    /// The `id` or `identity` of each instance, with the assumptions that the instance depends on.
    pub ids: Vec<(Argument, Trail)>,
}

impl Evaluator<'_> {
    pub(super) fn imports(&self) -> Vec<ImportPlan> {
        self.module().import_blocks().filter_map(|block| self.import(block)).collect()
    }

    /// The premises on which the first plan changes an instance that is imported. None if it is taken to leave it alone.
    pub(super) fn change_on_import(&self, plan: &ResourcePlan, config: &Config) -> Option<Trail> {
        let (name, declaration) = self.module().resources.get_index(plan.index)?;
        let mut config = config.clone();
        for path in ignored_paths(declaration) {
            let is_kept = |name: &Name| path.first().is_some_and(|first| first != name);
            config.arguments.retain(|argument| is_kept(&argument.name));
            config.blocks.retain(|block| is_kept(&block.name));
        }
        if let Some(unknowns) = config.unknowns() {
            return Some(unknowns.only(Marks::ASSUMED | Marks::BY_DEFAULT));
        }
        let mut set: Vec<&Argument> = config.arguments.iter().filter(|argument| !argument.value.is_null()).collect();
        if let Some(unset) = plan.provider.as_ref().and_then(|it| unset_after_import(&it.source, &name.kind)) {
            set.retain(|argument| unset.contains(&argument.name));
            if set.iter().any(|argument| argument.never_null || !argument.value.is_opaque()) {
                return Some(Trail::EMPTY);
            }
        }
        let what = format_smolstr!("{} differs from the object that is imported", plan.address);
        (!set.is_empty() || !config.blocks.is_empty()).then(|| assumed(declaration.block().site(), what))
    }

    fn import(&self, block: ImportBlock) -> Option<ImportPlan> {
        let (target, id) = (self.instance.node.address_of(block.to()?.without_keys()), block.id()?);
        let for_each = block.attribute("for_each").map(|attribute| self.argument(attribute, &[]));
        let Some(collection) = &for_each else {
            return Some(ImportPlan { target, for_each, ids: vec![(self.argument(id, &[]), Trail::EMPTY)] });
        };
        let id_of = |Member { key, value, premise }| {
            (self.assuming(&premise, || self.argument(id, &[each_binding(key, value)])), premise)
        };
        let members = self.members(&collection.value, collection.site, &|| format_smolstr!("{target} is imported"));
        let ids = members.unwrap_or_default().into_iter().map(id_of).collect();
        Some(ImportPlan { target, for_each, ids })
    }
}
