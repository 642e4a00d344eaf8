//! The modules and Terragrunt sources that are not available.

use foreplan_analysis::{Location, ModuleNode, Package, Reader, Root, Unseen, local_folder};
use foreplan_syntax::ExprKind;

use super::{Unchecked, UncheckedCollector, UncheckedReason};

const UNDETERMINED: &str = "This module was not checked, because its source cannot be determined from the configuration \
    or is outside the repository. Write the source and the version as literals, or set the variables that they use.";
const EMPTY: &str = "This module was not checked, because its source has no configuration files. Correct the source, or \
    check out the missing files, such as a git submodule.";

/// The entries for the modules of a root that are not available.
pub(crate) fn unavailable_modules(reader: &Reader, root: &Root) -> Vec<Unchecked> {
    let mut collector = UncheckedCollector::new(root);
    collector.add_modules(reader);
    collector.entries
}

impl UncheckedCollector<'_> {
    pub(super) fn add_modules(&mut self, reader: &Reader) {
        let root = self.root;
        for (unit, source) in root.unit.iter().flat_map(|unit| unit.sources.iter().map(move |it| (unit, it))) {
            let is_empty = source.folder.is_ok() && unit.module.is_none() && !unit.is_stack && !unit.is_skipped;
            let Some(why) = source.folder.clone().err().or(is_empty.then_some(Unseen::Missing)) else { continue };
            let is_reported = why == Unseen::Missing && unit.is_whole && !is_empty;
            if !is_reported {
                self.add_module(&root.tree, &source.location, why, source.package.as_ref());
            }
        }
        for node in root.tree.all() {
            let module = &node.module;
            for ((call, child), package) in module.call_blocks().zip(&node.children).zip(&node.packages) {
                let (Err(why), Some(source)) = (child, call.source()) else { continue };
                let is_reported = source.as_str().is_some()
                    && node.is_owned()
                    && !module.is_damaged()
                    && local_folder(module, &call).is_some_and(|folder| reader.resolve(&folder).is_none());
                // A syntax error in the source has an entry of its own.
                if !is_reported && !matches!(source.kind, ExprKind::Broken) {
                    self.add_module(node, &source.location_of(source.span), *why, package.as_ref());
                }
            }
        }
    }

    /// A source that names no folder is an error of `missing-module-source`, and does not get here.
    fn add_module(&mut self, caller: &ModuleNode, source: &Location, why: Unseen, package: Option<&Package>) {
        match (why, package) {
            (Unseen::NotInstalled, Some(package)) => {
                let message = format!(
                    "The module `{package}` was not checked, because it is not downloaded. Run `foreplan fetch` to get it."
                );
                self.add(caller, source, UncheckedReason::ModuleNotDownloaded, message, true);
            }
            (Unseen::NotInstalled, None) => {
                self.add(caller, source, UncheckedReason::ModuleSource, UNDETERMINED.into(), false);
            }
            (Unseen::Missing, _) => self.add(caller, source, UncheckedReason::ModuleSource, EMPTY.into(), false),
            // The plan reports this as a limit.
            (Unseen::TooDeep, _) => {}
        }
    }
}
