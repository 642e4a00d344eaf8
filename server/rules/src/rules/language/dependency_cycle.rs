use foreplan_analysis::{Holder, Reading, Target, is_meta_block};

use crate::context::Context;
use crate::finding::{Finding, Note, Severity};
use crate::rules::Rule;

pub static RULE: Rule = Rule {
    id: "dependency-cycle",
    summary: "Objects need each other, or one needs itself",
    page: r#"## What it does
Reports locals, resources, outputs, module calls and provider configurations that depend on each other, also across
modules and through `depends_on`, and a local or a resource that refers to itself. The trail lists each reference on the
cycle. Two module calls may read each other's outputs, as long as no single value leads back to itself.

## Why it is bad
Terraform stops with "Cycle" or "Self-referential block", also if a reference is inside `try` or on a branch that is not
taken.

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

/// A longer cycle is told by its start.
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
                    format!("`{}` refers to itself.", module.name_of(mention.target)),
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
        let mut names: Vec<String> = links.iter().take(MAX_NAMED).map(|link| format!("`{}`", link.to)).collect();
        names.extend((links.len() > MAX_NAMED).then(|| "more".into()));
        let message = format!("`{}` depends on itself, through {}.", links[0].from, names.join(", then "));
        let is_all_owned = links.iter().all(|link| context.root.owns(link.location.path()));
        let severity = if is_all_owned { Severity::Error } else { Severity::Warning };
        let note = |link: &foreplan_analysis::Link| Note {
            message: format!("`{}` needs `{}`", link.from, link.to),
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
