//! The files that a fresh clone lacks. What they would provide is opaque, and is reported as not checked.

use std::path::Path;

use foreplan_analysis::{Location, Omitted, Unprepared};
use foreplan_syntax::Span;
use foreplan_value::{Marks, Trail};

use super::{UncheckedCollector, UncheckedReason};
use crate::context::Context;
use crate::finding::Message;

/// `name` is the file or the folder as the message shows it.
pub(super) fn unprepared_message(name: &str, reason: Unprepared) -> Message {
    Message::new(format!("What `{name}` provides was not checked, because it {}.", reason.predicate()))
        .with_help(reason.remedy())
}

/// Names the target of a symbolic link, so that all the links to one file get the same message.
pub(crate) fn unprepared_path(context: &Context, path: &Path, reason: Unprepared) -> Message {
    let target = if context.reader.is_link(path) { context.reader.real_path(path) } else { path.into() };
    unprepared_message(&context.root.name_of(&target), reason)
}

/// Lists a call that reads a file as not checked, if the checkout does not have the file yet. Returns whether it did.
/// `trail` is that of the path.
pub(crate) fn leave_unprepared_file(context: &Context, call: &Location, path: &Path, trail: &Trail) -> bool {
    let Some(reason) = context.reader.unprepared_file(path) else { return false };
    let message = match trail.has(Marks::HIDDEN) {
        true => Message::new(format!("The file at this path was not checked, because it {}.", reason.predicate()))
            .with_help(reason.remedy()),
        false => unprepared_path(context, path, reason),
    };
    context.leave_unprepared(call, message);
    true
}

impl UncheckedCollector<'_> {
    pub(super) fn add_unprepared(&mut self, context: &Context) {
        let root = self.root;
        for node in root.tree.all().into_iter().filter(|node| node.is_owned()) {
            for template in node.module.templates.iter().filter(|it| it.omitted == Omitted::Anything) {
                let name = root.name_of(&node.module.folder.join(&template.rendered_name));
                let location = Location { source: template.source.clone(), span: Span::default() };
                let message = unprepared_message(&name, Unprepared::Template);
                self.add(node, &location, UncheckedReason::Unprepared, message, false);
            }
        }
        for (location, message) in context.unprepared_parts() {
            self.add(&root.tree, &location, UncheckedReason::Unprepared, message, false);
        }
    }
}
