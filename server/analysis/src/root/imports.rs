//! The resources that the `import` blocks under a root import.

use std::collections::BTreeMap;

use foreplan_syntax::Name;

use super::ModuleNode;
use crate::Key;

/// By the address of a resource, the key that each import of it names.
#[derive(Debug, Clone, Hash)]
pub(crate) struct Imported(BTreeMap<Name, Vec<Key>>);

impl Imported {
    pub fn under(tree: &ModuleNode) -> Imported {
        let mut imported = BTreeMap::<_, Vec<_>>::new();
        for node in tree.all() {
            for to in node.module.import_blocks().filter_map(|import| import.to()) {
                imported.entry(node.address_of(to.without_keys())).or_default().push(to.key().clone());
            }
        }
        Imported(imported)
    }

    pub fn contains(&self, address: &Name) -> bool {
        self.0.contains_key(address)
    }

    /// Whether an import may name this very instance.
    pub fn may_cover(&self, address: &Name, key: &Key) -> bool {
        let is_literal = |key: &Key| matches!(key, Key::Index(_) | Key::Name(_));
        self.0.get(address).into_iter().flatten().any(|named| named == key || !(is_literal(named) && is_literal(key)))
    }
}
