//! The files that could not be read or parsed. Most rules skip a module that has one.

use std::sync::Arc;

use foreplan_analysis::{Location, ModuleNode, Source};
use foreplan_syntax::SyntaxError;

use super::{UncheckedCollector, UncheckedReason};
use crate::finding::Message;

impl UncheckedCollector<'_> {
    pub(super) fn add_broken_files(&mut self) {
        let root = self.root;
        for node in root.tree.all() {
            node.module.sources.iter().for_each(|it| self.add_file(node, it, "Most of this module was not checked"));
        }
        for source in root.variable_files.iter().chain(root.unit.iter().flat_map(|unit| &unit.files)) {
            self.add_file(&root.tree, source, "Some values were not checked");
        }
    }

    fn add_file(&mut self, node: &ModuleNode, source: &Arc<Source>, effect: &str) {
        let Some(error) = source.tree.errors.first() else { return };
        let (reason, message) = broken_file(source, error, effect);
        self.add(node, &Location { source: source.clone(), span: error.span }, reason, message, !source.has_gaps());
    }
}

/// The reason and the message for a file with an error. `effect` is the start of the summary.
pub(crate) fn broken_file(source: &Source, error: &SyntaxError, effect: &str) -> (UncheckedReason, Message) {
    let name = source.path.file_name().unwrap_or_default().display();
    let (reason, cause, help) = match error.is_past_limit {
        true => (UncheckedReason::Limit, "is too large or too deeply nested", "Split or simplify the file."),
        false if source.has_gaps() => (
            UncheckedReason::Terragrunt,
            "is generated from text that cannot be determined",
            "Use constant text to generate the file.",
        ),
        false if source.text.is_empty() => {
            (UncheckedReason::SyntaxError, "cannot be read", "Make sure that the file is readable and in UTF-8.")
        }
        false => (UncheckedReason::SyntaxError, "has a syntax error", "Fix the error to have the rest checked."),
    };
    (reason, Message::new(format!("{effect}, because `{name}` {cause}.")).with_help(help))
}
