//! Plans an `import` block.

use foreplan_syntax::Name;
use foreplan_value::{Trail, Value};
use smol_str::format_smolstr;

use super::Argument;
use super::evaluator::Evaluator;
use super::repetition::Member;
use crate::Declaration;
use crate::root::import_target;

#[derive(Debug)]
pub struct ImportPlan {
    /// The address in `to`, without instance keys.
    pub target: Name,
    pub for_each: Option<Argument>,
    /// The `id` or `identity` of each instance, with the assumptions that the instance rests on.
    pub ids: Vec<(Argument, Trail)>,
}

impl Evaluator<'_> {
    pub(super) fn imports(&self) -> Vec<ImportPlan> {
        self.module().imports.iter().filter_map(|block| self.import(block)).collect()
    }

    fn import(&self, block: &Declaration) -> Option<ImportPlan> {
        let target = import_target(block)?;
        let id = block.attribute("id").or_else(|| block.attribute("identity"))?;
        let for_each = block.attribute("for_each").map(|attribute| self.argument(attribute, &[]));
        let Some(collection) = &for_each else {
            return Some(ImportPlan { target, for_each, ids: vec![(self.argument(id, &[]), Trail::EMPTY)] });
        };
        let id_of = |Member { key, value, premise }| {
            let each = Value::object(vec![(Name::new_static("key"), key), (Name::new_static("value"), value)]);
            (self.argument(id, &[(Name::new_static("each"), each)]), premise)
        };
        let members = self.members(&collection.value, collection.site, &|| format_smolstr!("{target} is imported"));
        let ids = members.unwrap_or_default().into_iter().map(id_of).collect();
        Some(ImportPlan { target, for_each, ids })
    }
}
