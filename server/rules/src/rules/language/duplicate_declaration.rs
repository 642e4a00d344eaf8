use std::collections::hash_map::Entry;

use foreplan_analysis::{Location, Module, ObjectName, Versions, is_override, relative_path};
use foreplan_syntax::{Block, Span};
use rustc_hash::FxHashMap;

use crate::context::{Mistake, PerModule};
use crate::finding::Message;
use crate::rules::Rule;

pub static RULE: Rule = Rule {
    id: "duplicate-declaration",
    summary: "A module declares the same name twice",
    page: r#"## What it does
Checks for a variable, local value, output, resource, data source, action, module call or provider configuration that is
declared more than once in a module. Override files are allowed to repeat a name.

## Why it is bad
Terraform fails before it creates a plan. Foreplan checks the rest of the module with the first declaration, in the
order of the file names.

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
                    let message = Message::new(format!("`{}` is already declared at {file}:{line}.", entry.key()))
                        .with_help("Rename or remove one of the two declarations.");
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
        // An alias that is not a literal could be any name.
        ObjectName::Provider(provider) if provider.alias.is_none() && block.body.attribute("alias").is_some() => None,
        _ => Some((name, block.header())),
    })
}
