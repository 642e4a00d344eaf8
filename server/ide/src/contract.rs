//! Describes a module's requirements on its inputs for hovers and completion.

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

    /// Describes this module's requirements on one of its variables, in Markdown.
    pub(crate) fn requirements_on(&self, variable: &str) -> Option<String> {
        Some(self.describe_requirements(&self.contract_for(&self.module, variable)?).join("\n\n"))
    }

    pub(crate) fn contract_for(&self, module: &Module, input: &str) -> Option<InputTerms> {
        self.placed(module).and_then(|(root, node)| self.checker.contract_for(&root, &node, input))
    }

    /// Whether a module is called by others. The inputs of a root that is applied directly are always known.
    pub(crate) fn is_called(&self, module: &Module) -> bool {
        let is_root = module.folder == self.module.folder && self.root().tree.module.folder == module.folder;
        !(is_root && (self.is_variables() || is_applied(self.root())))
    }

    /// Finds the root and the node in which to analyse a module. An installed module needs the root that installed its
    /// calls. The user's own module is its own root, so that addresses are relative to it.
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

    /// Returns one paragraph for each requirement, or one that says that the input accepts an unknown value.
    pub(crate) fn describe_requirements(&self, terms: &InputTerms) -> Vec<String> {
        let paragraph = |term: &Term| {
            let place =
                term.location.iter().map(|it| format!(" ({})", markdown::code(&self.place(it)))).collect::<String>();
            format!("**{}**, because {}{place}.", markdown::prose(&term.demand), markdown::prose(&term.reason))
        };
        let demands: Vec<String> = terms.demands().into_iter().map(paragraph).collect();
        if demands.is_empty() { vec![format!("{}.", terms.whole.demand)] } else { demands }
    }
}
