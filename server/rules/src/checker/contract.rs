//! What a caller may pass to a module, for `foreplan contract` and the editor.

use std::sync::{Arc, Mutex, PoisonError};

use foreplan_analysis::contract::Survey;
use foreplan_analysis::{Dependencies, ModuleNode, Root};

use super::{Checker, workers};
use crate::wording::{InputTerms, Terms, Wording};

/// A completion asks again with each letter, and an edit of the caller changes nothing in the module.
const KEPT: usize = 8;

#[derive(Default)]
pub(super) struct Contracts(Mutex<Vec<(u64, Dependencies, Arc<Terms>)>>);

impl Checker {
    /// `node` is the root's own module, or one below it.
    pub fn contract(&self, root: &Arc<Root>, node: &Arc<ModuleNode>) -> Arc<Terms> {
        self.kept_contract(root, node).unwrap_or_else(|| {
            let (read, terms) =
                self.surveyed(root, node, |survey, wording| wording.terms(&node.module, &survey.contract()));
            let (terms, mut kept) = (Arc::new(terms), self.contracts.0.lock().unwrap_or_else(PoisonError::into_inner));
            kept.truncate(KEPT - 1);
            kept.insert(0, (root.fingerprint_of(node), read, terms.clone()));
            terms
        })
    }

    /// One part of the [`contract`](Self::contract), for less than the whole costs.
    pub fn contract_for(&self, root: &Arc<Root>, node: &Arc<ModuleNode>, input: &str) -> Option<InputTerms> {
        let index = node.module.variables.get_index_of(input)?;
        Some(match self.kept_contract(root, node) {
            Some(terms) => terms.inputs[index].clone(),
            None => {
                self.surveyed(root, node, |survey, wording| wording.input_terms(&node.module, &survey.input(index))).1
            }
        })
    }

    fn kept_contract(&self, root: &Root, node: &ModuleNode) -> Option<Arc<Terms>> {
        let kept = self.contracts.0.lock().unwrap_or_else(PoisonError::into_inner);
        let found = kept.iter().find(|(key, read, _)| *key == root.fingerprint_of(node) && self.store.is_current(read));
        found.map(|(.., terms)| terms.clone())
    }

    fn surveyed<T: Send>(
        &self,
        root: &Arc<Root>,
        node: &Arc<ModuleNode>,
        ask: impl Fn(&Survey, &Wording) -> T + Sync,
    ) -> (Dependencies, T) {
        let answer = |(): &()| {
            let reader = self.store.reader();
            let answer = ask(&Survey::of(&reader, root, node), &Wording { store: &self.store, root });
            (reader.dependencies(), answer)
        };
        workers::map(&[()], answer).remove(0)
    }
}
