//! What a caller may pass to a module, for `foreplan contract` and the editor.

use std::sync::Arc;

use foreplan_analysis::contract::ContractAnalysis;
use foreplan_analysis::{ModuleNode, Query, Reader, Root, slot_of};
use foreplan_workspace::with_deep_stack;

use super::Checker;
use crate::wording::{InputTerms, Terms, Wording};

#[derive(Clone)]
struct FindContract {
    root: Arc<Root>,
    node: Arc<ModuleNode>,
}

/// A completion asks again with each letter, and an edit of the caller changes nothing in the module.
impl PartialEq for FindContract {
    fn eq(&self, other: &FindContract) -> bool {
        self.root.fingerprint_of(&self.node) == other.root.fingerprint_of(&other.node)
    }
}

impl Query for FindContract {
    type Value = Arc<Terms>;

    fn slot(&self) -> u64 {
        slot_of(&self.node.module.folder)
    }

    fn compute(&self, reader: &Reader, _: Option<&Arc<Terms>>) -> Arc<Terms> {
        let contract = ContractAnalysis::of(reader, &self.root, &self.node).contract();
        Arc::new(Wording { store: reader.store, root: &self.root, is_saved: false }.terms(&self.node.module, &contract))
    }
}

impl Checker {
    /// `node` is the root's own module, or one below it.
    pub fn contract(&self, root: &Arc<Root>, node: &Arc<ModuleNode>) -> Arc<Terms> {
        with_deep_stack(|| self.store().reader().query(FindContract { root: root.clone(), node: node.clone() }))
    }

    /// One part of the [`contract`](Self::contract), for less than the whole costs.
    pub fn contract_for(&self, root: &Arc<Root>, node: &Arc<ModuleNode>, input: &str) -> Option<InputTerms> {
        let (store, index) = (self.store(), node.module.variables.get_index_of(input)?);
        let alone = || {
            let input = ContractAnalysis::of(&store.reader(), root, node).input(index);
            Wording { store, root, is_saved: false }.input_terms(&node.module, &input)
        };
        let whole = store.cached(&FindContract { root: root.clone(), node: node.clone() });
        Some(whole.map_or_else(|| with_deep_stack(alone), |terms| terms.inputs[index].clone()))
    }
}
