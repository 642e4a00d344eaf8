use foreplan_analysis::{Holder, Reading, Target, is_meta_block};

use crate::context::Context;
use crate::finding::{Finding, Message, Note, Severity};
use crate::rules::Rule;

pub static RULE: Rule = Rule {
    id: "dependency-cycle",
    summary: "Objects depend on each other in a cycle, or an object refers to itself",
    page: r#"## What it does
Checks for local values, resources, outputs, module calls and provider configurations that depend on each other in a
cycle. The cycle can cross modules and can include `depends_on`. The finding lists each reference in the cycle. The rule
also checks for a local value or a resource that refers to itself.

Two module calls can read each other's outputs, as long as no single value depends on itself.

## Why it is bad
Terraform fails with "Cycle" or "Self-referential block". This happens even if a reference is inside `try`, or in a
branch of a conditional that is not selected.

## Example
```terraform
resource "terraform_data" "app" {
  input = terraform_data.database.id
}

resource "terraform_data" "database" {
  input = terraform_data.app.id
}
```
"#,
    check,
};

/// A message names only this many objects of a longer cycle.
const MAX_NAMED: usize = 4;

fn check(context: &Context) {
    for module in context.modules().iter().map(|node| &node.module) {
        for mention in module
            .mentions()
            .iter()
            .filter(|it| it.holder == Some(Holder::Object(it.target)) && it.reading == Reading::Value)
        {
            let is_refused = match mention.target {
                Target::Local(_) => true,
                Target::Resource(_) => !is_meta_block(&mention.within),
                _ => false,
            };
            if is_refused {
                context.remark(
                    Severity::Error,
                    module.location_of(mention),
                    format!("`{}` refers to itself, which Terraform does not allow.", module.name_of(mention.target)),
                );
            }
        }
    }
    for mut links in context.root.cycles() {
        let is_sound = links.iter().all(|link| link.location.source.tree.errors.is_empty());
        let owned = links.iter().enumerate().filter(|(_, link)| is_sound && context.root.owns(link.location.path()));
        let Some((first, _)) = owned.min_by_key(|(_, link)| (link.from.matches('.').count(), &link.location)) else {
            continue;
        };
        links.rotate_left(first);
        let names: Vec<String> = links.iter().take(MAX_NAMED).map(|link| format!("`{}`", link.to)).collect();
        let rest = if links.len() > MAX_NAMED { ", and so on" } else { "" };
        let message = Message::new(format!("`{}` is part of a dependency cycle.", links[0].from))
            .explained(format!("It depends on {}{rest}.", names.join(", which depends on ")))
            .with_help("Remove one of these dependencies.");
        let is_all_owned = links.iter().all(|link| context.root.owns(link.location.path()));
        let severity = if is_all_owned { Severity::Error } else { Severity::Warning };
        let note = |link: &foreplan_analysis::Link| Note {
            message: format!("`{}` depends on `{}`", link.from, link.to),
            location: link.location.clone(),
        };
        context.add(Finding {
            trail: links.iter().map(note).collect(),
            ends: links[1..]
                .iter()
                .map(|link| link.location.clone())
                .filter(|end| context.root.owns(end.path()))
                .collect(),
            ..Finding::plain("", severity, context.root.folder().into(), links[0].location.clone(), message)
        });
    }
}
