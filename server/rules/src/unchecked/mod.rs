//! Lists what a check could not look at, so that a result without findings is not mistaken for a pass.

mod checkout;
mod files;
mod modules;
mod providers;

use std::path::PathBuf;

use foreplan_analysis::{Location, ModuleNode, Root};
use rustc_hash::FxHashMap;

use crate::context::Context;
use crate::finding::Message;
pub(crate) use checkout::{leave_unprepared_file, unprepared_path};
pub(crate) use files::broken_file;
pub(crate) use modules::modules_to_download;

/// A part of the configuration that was not checked.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Unchecked {
    /// The cause, in the user's own files wherever possible.
    pub location: Location,
    pub root: PathBuf,
    pub reason: UncheckedReason,
    /// Says what was not checked, why, and how to get it checked.
    pub message: String,
    /// A rule reports the cause at the same place, so an editor does not need another diagnostic.
    pub has_finding: bool,
    /// The source of a provider, if `foreplan schema add` would get this part checked.
    pub provider_to_add: Option<String>,
}

/// In the order in which a summary lists them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum UncheckedReason {
    Crash,
    UnsearchedPath,
    SyntaxError,
    /// A fresh clone does not have the file, or has it in encrypted form.
    Unprepared,
    ModuleNotDownloaded,
    /// The source of a module cannot be determined, or leads to no configuration.
    ModuleSource,
    Terragrunt,
    /// The file is a stack or a query, or a test of a module that cannot be determined.
    OnlySyntax,
    ProviderSchema,
    Limit,
}

/// Collects the entries of one root.
struct UncheckedCollector<'a> {
    root: &'a Root,
    /// For each module that is not the user's own, by address, the user's call that leads to it.
    calls: FxHashMap<&'a str, Location>,
    entries: Vec<(Unchecked, Message)>,
}

pub(crate) fn of_root(context: &Context) -> Vec<Unchecked> {
    let mut collector = UncheckedCollector::new(context.root);
    collector.add_modules(context.reader);
    collector.add_providers();
    collector.add_broken_files(context);
    collector.add_unprepared(context);
    collector.add_limits(context);
    for (location, message) in context.root.unit.iter().flat_map(|unit| &unit.unchecked) {
        collector.add(&context.root.tree, location, UncheckedReason::Terragrunt, message.clone().into(), false);
    }
    collector.entries.into_iter().map(|(entry, _)| entry).collect()
}

impl<'a> UncheckedCollector<'a> {
    fn new(root: &'a Root) -> Self {
        let mut calls = FxHashMap::default();
        calls.extend(root.anchor().map(|anchor| ("", anchor.clone())));
        for node in root.tree.all() {
            for (call, child) in node.module.call_blocks().zip(&node.children) {
                let Some((source, child)) = call.source().zip(child.as_ref().ok().filter(|it| !it.is_owned())) else {
                    continue;
                };
                let own = Some(source.location_of(source.span).as_written()).filter(|it| root.owns(it.path()));
                let place = own.or_else(|| calls.get(node.address.as_str()).cloned());
                calls.extend(place.map(|place| (child.address.as_str(), place)));
            }
        }
        UncheckedCollector { root, calls, entries: Vec::new() }
    }

    /// A cause inside a downloaded module is reported at the user's call, and its message names the real place.
    fn add(&mut self, node: &ModuleNode, cause: &Location, reason: UncheckedReason, message: Message, has_rule: bool) {
        self.entries.push(self.entry(node, cause, reason, message, has_rule));
    }

    fn entry(
        &self,
        node: &ModuleNode,
        cause: &Location,
        reason: UncheckedReason,
        message: Message,
        has_rule: bool,
    ) -> (Unchecked, Message) {
        let cause = cause.as_written().first_line();
        let call = self.calls.get(node.address.as_str()).filter(|_| !self.root.owns(cause.path()));
        let (location, message, has_finding) = match call {
            Some(call) => {
                let place = format!("{}:{}", self.root.name_of(cause.path()), cause.start().line);
                let message =
                    message.explained(format!("The cause is inside the module that is called here, at {place}."));
                (call.clone(), message, reason == UncheckedReason::ModuleNotDownloaded)
            }
            None => (cause, message, has_rule),
        };
        let root = self.root.folder().into();
        (
            Unchecked { location, root, reason, message: message.to_string(), has_finding, provider_to_add: None },
            message,
        )
    }

    fn add_limits(&mut self, context: &Context) {
        for visit in &context.create.visits {
            for notice in visit.instance.notices() {
                let Some(location) = context.store().locate(notice.site) else { continue };
                self.add(&visit.instance.node, &location, UncheckedReason::Limit, over_limit(&notice.message), true);
            }
        }
    }
}

/// The message for a part that exceeds a limit. `reason` is a clause, such as "it makes more than 2000 instances".
pub(crate) fn over_limit(reason: &str) -> Message {
    Message::new("This was not fully checked, because it exceeds one of Foreplan's limits.")
        .explained(crate::wording::sentence(reason))
        .with_help("Make it smaller, or split it, to have it checked.")
}
