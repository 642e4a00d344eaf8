//! What the `import` blocks under a root adopt.

use std::collections::BTreeMap;

use foreplan_syntax::{Access, Expr, ExprKind, Name};

use super::ModuleNode;
use crate::{Declaration, Key, static_path};

/// By the address of a resource, the key that each import of it names. None stands for a key that is not a literal.
#[derive(Debug, Hash)]
pub(crate) struct Imported(BTreeMap<Name, Vec<Option<Name>>>);

impl Imported {
    pub fn under(tree: &ModuleNode) -> Imported {
        let mut imported = BTreeMap::<_, Vec<_>>::new();
        for node in tree.all() {
            for import in &node.module.imports {
                let Some(target) = import_target(import) else { continue };
                imported.entry(node.address_of(target)).or_default().push(literal_key(import));
            }
        }
        Imported(imported)
    }

    pub fn contains(&self, address: &Name) -> bool {
        self.0.contains_key(address)
    }

    /// Whether an import may name this very instance.
    pub fn may_cover(&self, address: &Name, key: &Key) -> bool {
        self.0.get(address).into_iter().flatten().any(|named| match (named, key) {
            (Some(named), Key::Index(index)) => named.parse() == Ok(*index),
            (Some(named), Key::Name(name)) => named == name,
            _ => true,
        })
    }
}

/// The address in an import block's `to`, without instance keys.
pub(crate) fn import_target(import: &Declaration) -> Option<Name> {
    let target = import.attribute("to")?;
    let ExprKind::Traversal(traversal) = &target.value.kind else { return None };
    let mut names = static_path(&traversal.source)?;
    names.extend(traversal.accesses.iter().filter_map(|access| match access {
        Access::Attribute(word) => Some(word.text.clone()),
        _ => None,
    }));
    Some(names.join(".").into())
}

fn literal_key(import: &Declaration) -> Option<Name> {
    let ExprKind::Traversal(traversal) = &import.attribute("to")?.node.value.kind else { return None };
    match traversal.accesses.last()? {
        Access::Index(Expr { kind: ExprKind::String(key) | ExprKind::Number(key), .. }, _) => Some(key.clone()),
        _ => None,
    }
}
