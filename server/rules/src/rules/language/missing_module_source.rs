use std::path::{Component, Path, PathBuf};

use foreplan_analysis::{EntryKind, Unseen, local_folder, relative_path};

use crate::context::Context;
use crate::finding::{Finding, Message, MissingThing, Severity};
use crate::rules::Rule;
use crate::unchecked::unprepared_path;
use crate::wording::closest;

pub static RULE: Rule = Rule {
    id: "missing-module-source",
    summary: "The source of a module is a local folder that does not exist",
    page: r#"## What it does
Checks for a `source` that starts with `./` or `../` and points to a folder that does not exist. It covers `module`
blocks, Terragrunt units and stacks, and the `module` block of a `run` in a test file.

It also reports a Terragrunt `source` whose module calls a module outside the folder that Terragrunt copies, which is
the part before `//`.

A folder that is empty, or that a [fresh clone](../how-it-works.md#fresh-clones) does not have yet, is listed as not
checked instead.

## Why it is bad
`terraform init` fails with "Unreadable module directory".

## Example
```terraform
module "network" {
  source = "./modles/network"
}
```
"#,
    check,
};

fn check(context: &Context) {
    super::uncopied_module::check(context);
    let of_unit = context.root.unit.iter().filter(|unit| unit.is_whole).flat_map(|unit| &unit.sources);
    for source in of_unit.filter(|it| it.folder == Err(Unseen::Missing) && context.root.owns(it.location.path())) {
        context.remark(
            Severity::Error,
            source.location.clone(),
            "The folder that this `source` points to does not exist.",
        );
    }
    for node in context.modules() {
        let module = &node.module;
        for (call, _) in module.call_blocks().zip(&node.children).filter(|(_, it)| matches!(it, Err(Unseen::Missing))) {
            let Some(source) = call.source() else { continue };
            let Some((written, folder)) = source.as_str().zip(local_folder(module, &call)) else { continue };
            if context.reader.resolve(&folder).is_some() {
                continue;
            }
            let location = source.location_of(source.span);
            if let Some(reason) = context.reader.unprepared_folder(&folder) {
                context.leave_unprepared(&location, unprepared_path(context, &folder, reason));
                continue;
            }
            let meant = respelled(context, &module.folder, Path::new(written.as_str())).map(|meant| {
                let path = relative_path(&module.folder, &meant);
                format!("Did you mean `{}{path}`?", if path.starts_with("..") { "" } else { "./" })
            });
            // If the path is misspelled, each call needs its own edit.
            let outermost = folder.ancestors().take_while(|it| context.reader.resolve(it).is_none()).last();
            let missing = outermost.filter(|_| meant.is_none()).map(MissingThing::path);
            let message = Message::new(format!("The module folder `{written}` does not exist."))
                .with_help(meant.unwrap_or_default());
            let root = context.root.folder().into();
            context.add(Finding { missing, ..Finding::plain("", Severity::Error, root, location, message) });
        }
    }
}

/// Finds a module folder that may have been meant: one with more or fewer `..`, or else with similar names.
fn respelled(context: &Context, base: &Path, written: &Path) -> Option<PathBuf> {
    let by_spelling = written.components().try_fold(base.to_path_buf(), |folder, part| {
        let Component::Normal(name) = part else { return Some(path_clean::clean(folder.join(part))) };
        let listing = context.reader.listing(&folder);
        let folders = listing.iter().filter(|entry| entry.kind == EntryKind::Folder);
        Some(folder.join(closest(name.to_str()?, folders.map(|entry| entry.name.as_str()))?))
    });
    let names: PathBuf = written.components().filter(|part| matches!(part, Component::Normal(_))).collect();
    let by_depth = base.ancestors().map(|folder| folder.join(&names));
    let is_other_module = |folder: &PathBuf| {
        folder != base
            && context.root.may_read(context.reader, folder)
            && !context.reader.module(folder, true).sources.is_empty()
    };
    by_depth.chain(by_spelling).find(is_other_module)
}
