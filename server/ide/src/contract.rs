//! What a module demands of its inputs, as hovers and completions tell it.

use std::sync::Arc;

use foreplan_analysis::{Module, ModuleNode, Root};
use foreplan_rules::{InputTerms, Term, Terms};
use foreplan_workspace::purpose::is_applied;

use crate::document::Document;
use crate::markdown;

impl Document<'_> {
    pub(crate) fn contract(&self, module: &Module) -> Option<Arc<Terms>> {
        self.placed(module).map(|(root, node)| self.checker.contract(&root, &node))
    }

    /// What this module demands of one of its variables, in Markdown.
    pub fn verdict_on(&self, variable: &str) -> Option<String> {
        Some(self.verdicts(&self.contract_for(&self.module, variable)?).join("\n\n"))
    }

    pub(crate) fn contract_for(&self, module: &Module, input: &str) -> Option<InputTerms> {
        self.placed(module).and_then(|(root, node)| self.checker.contract_for(&root, &node, input))
    }

    /// The inputs of a root that is applied are always known.
    pub(crate) fn is_called(&self, module: &Module) -> bool {
        let is_root = module.folder == self.module.folder && self.root().tree.module.folder == module.folder;
        !(is_root && (self.is_variables() || is_applied(self.root())))
    }

    /// An installed module has its own calls installed under the root that uses it. The user's own stands by itself, so
    /// that its addresses start in it.
    fn placed(&self, module: &Module) -> Option<(Arc<Root>, Arc<ModuleNode>)> {
        self.is_called(module).then_some(())?;
        let is_it = |node: &&Arc<ModuleNode>| node.module.folder == module.folder && !node.is_owned();
        let nodes = self.root().tree.all();
        let installed = nodes.iter().flat_map(|node| node.children.iter().flatten()).find(is_it);
        Some(match installed {
            Some(node) => (self.root().clone(), node.clone()),
            None => {
                let root = self.checker.root(&module.folder);
                (root.clone(), Some(root.tree.clone()).filter(|node| node.module.folder == module.folder)?)
            }
        })
    }

    /// One paragraph for each demand, or one that says that there is none.
    pub(crate) fn verdicts(&self, terms: &InputTerms) -> Vec<String> {
        let told = |term: &Term| {
            let place =
                term.location.iter().map(|it| format!(" ({})", markdown::code(&self.place(it)))).collect::<String>();
            format!("**{}**: {}{place}.", markdown::prose(&term.demand), markdown::prose(&term.reason))
        };
        let demands: Vec<String> = terms.demands().into_iter().map(told).collect();
        if demands.is_empty() { vec![format!("{}.", terms.whole.demand)] } else { demands }
    }
}
