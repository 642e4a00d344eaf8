//! The part of `missing-module-source` about modules that exist, but that Terragrunt does not copy.

use foreplan_analysis::relative_path;

use crate::context::Context;
use crate::finding::{Message, Severity};

/// Reports the `source` of a unit once if its module calls a module outside the folder that Terragrunt copies.
pub(super) fn check(context: &Context) -> Option<()> {
    let root = context.root;
    // A hook may put the missing module in place.
    let unit = root.unit.as_ref().filter(|unit| unit.is_whole && !unit.has_hooks)?;
    let source = unit.sources.first().filter(|source| root.owns(source.location.path()))?;
    let mut uncopied = Vec::new();
    for node in root.tree.all() {
        for (call, child) in node.module.call_blocks().zip(&node.children) {
            let written = call.source().and_then(|source| source.node.as_str());
            let outside = written.and_then(|written| unit.outside_copy(&node.module.folder, written));
            if outside.is_some_and(|folder| context.reader.resolve(&folder).is_none()) {
                uncopied.extend(child.iter().map(|child| &*child.module.folder));
            }
        }
    }
    let (first, copied) = (uncopied.first()?, source.copied.as_ref()?);
    let shared = copied.ancestors().find(|above| uncopied.iter().all(|folder| folder.starts_with(above)))?;
    let (callee, inside) = (root.name_of(first), relative_path(shared, &root.tree.module.folder));
    let message = Message::new("This source does not include a local module that the module calls.")
        .explained(format!(
            "Terragrunt copies only `{}` to its cache, so `init` does not find `{callee}`.",
            root.name_of(copied)
        ))
        .with_help(format!("End the source with `//{inside}`. Terragrunt copies the whole folder before the `//`."));
    // Another environment may use another source.
    let is_certain = unit.undetermined.iter().all(|part| part.location != source.location);
    context.remark(if is_certain { Severity::Error } else { Severity::Hint }, source.location.clone(), message);
    Some(())
}
