use std::collections::hash_map::Entry;

use foreplan_analysis::{Location, Module, ObjectName, Versions, is_override, relative_path};
use foreplan_syntax::{Block, Span};
use rustc_hash::FxHashMap;

use crate::context::{Mistake, PerModule};
use crate::rules::Rule;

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

fn search(module: &Module, _: &Versions) -> Vec<Mistake> {
    let mut firsts = FxHashMap::default();
    let mut mistakes = Vec::new();
    for source in module.sources.iter().filter(|source| !is_override(&source.path)) {
        for (name, span) in source.tree.body.blocks.iter().flat_map(declared_by) {
            match firsts.entry(name) {
                Entry::Vacant(entry) => drop(entry.insert((source, span))),
                Entry::Occupied(entry) => {
                    let (first, first_span) = entry.get();
                    let (file, line) =
                        (relative_path(&module.folder, &first.path), first.position(first_span.start).line);
                    let message = format!("`{}` is already declared at {file}:{line}.", entry.key());
                    mistakes.push(Mistake::new(RULE.id, Location { source: source.clone(), span }, message));
                }
            }
        }
    }
    mistakes
}

fn declared_by(block: &Block) -> impl Iterator<Item = (ObjectName, Span)> {
    ObjectName::declared_by(block).filter_map(|(name, word)| match &name {
        ObjectName::Local(_) => Some((name, word.span)),
        // An alias that is no literal may be any name.
        ObjectName::Provider(provider) if provider.alias.is_none() && block.body.attribute("alias").is_some() => None,
        _ => Some((name, block.header())),
    })
}
