use std::collections::hash_map::Entry;

use foreplan_analysis::{Module, ProviderName, ResourceName, action_name, is_override, relative};
use foreplan_syntax::{Block, Span};
use rustc_hash::FxHashMap;

use super::everyday::{Harm, Mistake, PerModule};
use crate::Rule;

pub static RULE: Rule = Rule {
    id: "duplicate-declaration",
    summary: "A module declares one name twice",
    page: r#"## What it does
Reports a second variable, local, output, resource, data source, action, module call or provider configuration of the same
name in one module. Override files may repeat a name.

## Why it is bad
Terraform stops before it plans. Foreplan goes on with the first declaration, in the order of the file names.

## Example
```terraform
variable "region" {}
variable "region" {}
```
"#,
    check: |context| MISTAKES.report(context),
};

static MISTAKES: PerModule = PerModule::new(search);

fn search(module: &Module) -> Vec<Mistake> {
    let mut firsts = FxHashMap::default();
    let mut mistakes = Vec::new();
    for (index, source) in module.sources.iter().enumerate().filter(|(_, source)| !is_override(&source.path)) {
        for (name, span) in source.tree.body.blocks.iter().flat_map(declared_by) {
            match firsts.entry(name) {
                Entry::Vacant(entry) => drop(entry.insert((source, span))),
                Entry::Occupied(entry) => {
                    let (first, first_span) = entry.get();
                    let (file, line) = (relative(&module.folder, &first.path), first.position(first_span.start).line);
                    let message = format!("`{}` is already declared at {file}:{line}.", entry.key());
                    mistakes.push(Mistake { source: index, span, message, harm: Harm::Always });
                }
            }
        }
    }
    mistakes
}

fn declared_by(block: &Block) -> Vec<(String, Span)> {
    let name = match block.kind.text.as_str() {
        "locals" => {
            return block.body.attributes.iter().map(|it| (format!("local.{}", it.name.text), it.name.span)).collect();
        }
        "action" => action_name(block).map(String::from),
        "variable" => block.label(0).map(|name| format!("var.{name}")),
        kind @ ("output" | "module" | "check") => block.label(0).map(|name| format!("{kind}.{name}")),
        "provider" => ProviderName::declared_by(block)
            .filter(|name| name.alias.is_some() == block.body.attribute("alias").is_some())
            .map(|name| format!("provider.{name}")),
        _ => ResourceName::of(block).map(|name| name.to_string()),
    };
    name.map(|name| (name, block.header())).into_iter().collect()
}
