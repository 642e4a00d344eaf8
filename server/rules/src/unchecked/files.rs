//! The files that could not be read or parsed. Most rules skip a module that has one.

use std::sync::Arc;

use foreplan_analysis::{Location, ModuleNode, Source};
use foreplan_syntax::SyntaxError;

use super::checkout::{unprepared_message, unprepared_path};
use super::{UncheckedCollector, UncheckedReason};
use crate::context::Context;
use crate::finding::Message;

impl UncheckedCollector<'_> {
    pub(super) fn add_broken_files(&mut self, context: &Context) {
        let root = self.root;
        for node in root.tree.all() {
            for source in &node.module.sources {
                self.add_file(context, node, source, "Most of this module was not checked");
            }
        }
        for source in root.variable_files.iter().chain(root.unit.iter().flat_map(|unit| &unit.files)) {
            self.add_file(context, &root.tree, source, "Some values were not checked");
        }
    }

    fn add_file(&mut self, context: &Context, node: &ModuleNode, source: &Arc<Source>, effect: &str) {
        let Some(error) = source.tree.errors.first() else { return };
        let (reason, message) = match source.unprepared {
            Some(reason) => (UncheckedReason::Unprepared, unprepared_path(context, &source.path, reason)),
            None => broken_file(source, error, effect),
        };
        let has_rule = !source.has_gaps() && source.unprepared.is_none();
        self.add(node, &Location { source: source.clone(), span: error.span }, reason, message, has_rule);
    }
}

/// The reason and the message for a file with an error. `effect` is the start of the summary.
pub(crate) fn broken_file(source: &Source, error: &SyntaxError, effect: &str) -> (UncheckedReason, Message) {
    let name = source.path.file_name().unwrap_or_default().display();
    if let Some(reason) = source.unprepared {
        return (UncheckedReason::Unprepared, unprepared_message(&name.to_string(), reason));
    }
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
