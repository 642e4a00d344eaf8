use foreplan_analysis::{At, Holder, Location, Module, ObjectName, Referent, Target, Versions, is_override};
use foreplan_schemas::Mode;
use foreplan_syntax::Span;
use rustc_hash::FxHashSet;

use crate::context::{Mistake, PerModule};
use crate::finding::Severity;
use crate::fix::Draft;
use crate::rules::Rule;

pub static RULE: Rule = Rule {
    id: "unused-declaration",
    summary: "A variable, a local value or a data source is never used",
    page: r#"## What it does
Checks for variables, local values and data sources that nothing else in their module refers to. The finding is a hint,
and editors show the name in grey. A declaration with a validation or a condition is not reported, because it has an
effect even if nothing reads it.

If several modules share a file through symbolic links, a declaration is reported only in the original file, and only if
none of those modules uses it.

## Why it is bad
Unused declarations make a module harder to read. Callers may set a variable that has no effect, and Terraform reads an
unused data source in every plan.

## Example
```terraform
locals {
  old_prefix = "shop"
}
```

## Fix safety
The fix removes the declaration. It is unsafe, because a test, a caller or a script outside the repository may still use
it. There is no fix for a variable that a caller sets, or for a declaration that another module uses through a shared
file.
"#,
    check: |context| MISTAKES.report(context),
};

static MISTAKES: PerModule = PerModule::new(search);

/// A module with more unused declarations than this is a list of inputs for another tool, and fixes would be slow.
const MAX_FIXES: usize = 100;

fn search(module: &Module, _: &Versions) -> Vec<Mistake> {
    // In JSON a plain string can be a reference, and a generated file can contain references that are not known.
    if module.sources.iter().any(|source| source.is_json() || is_override(&source.path))
        || module.omitted() != foreplan_analysis::Omitted::Nothing
    {
        return Vec::new();
    }
    let used: FxHashSet<Target> = targets_read(module).collect();
    let variables = module
        .variables
        .values()
        .enumerate()
        .filter(|(_, it)| it.blocks().next().is_none())
        .map(|(index, _)| Target::Variable(index));
    let data =
        module.resources.iter().enumerate().filter(|(_, (name, it))| name.mode == Mode::Data && !it.has_conditions());
    let all = variables
        .chain((0..module.locals.len()).map(Target::Local))
        .chain(data.map(|(index, _)| Target::Resource(index)));
    let mistake = |(number, target): (usize, Target)| {
        let (word, name) = (module.declared(&module.object_name(target))?.name()?, module.name_of(target));
        let fix = (number < MAX_FIXES).then(|| {
            let mut draft = Draft::default();
            let (span, moves_nothing) = extent(module, target, word)?;
            draft.remove(word.source, span);
            let title = format!("Remove `{name}`");
            if moves_nothing { draft.finish_removal(title, false) } else { draft.finish(title, false) }
        });
        Some(
            Mistake::new(RULE.id, word.location_of(word.span), format!("`{name}` is declared but never used."))
                .at_most(Severity::Hint)
                .with(fix.flatten()),
        )
    };
    all.filter(|target| !used.contains(target)).enumerate().filter_map(mistake).collect()
}

/// The objects that something in a module reads. An object that only reads itself does not count.
fn targets_read(module: &Module) -> impl Iterator<Item = Target> {
    let by_others = module.mentions().iter().filter(|mention| mention.holder != Some(Holder::Object(mention.target)));
    by_others.map(|mention| mention.target)
}

pub fn is_read_in(module: &Module, name: &ObjectName) -> bool {
    module.target_of(&Referent::Object(name.clone())).is_some_and(|target| targets_read(module).any(|it| it == target))
}

/// The object that a finding of this rule is about.
pub fn object_at(place: &Location) -> Option<ObjectName> {
    let block = place.source.tree.body.blocks.iter().find(|block| block.span.contains(place.span))?;
    ObjectName::declared_by(block).find(|(_, word)| word.span == place.span).map(|(name, _)| name)
}

/// The span to remove, and whether the rest stays aligned. Removing the last local value also removes its block.
fn extent(module: &Module, target: Target, word: At<foreplan_syntax::Word>) -> Option<(Span, bool)> {
    let Target::Local(index) = target else { return Some((module.declaration_of(target)?.block().span, true)) };
    let attribute = module.locals[index].attribute();
    let block = word.source.block_around(attribute.id)?;
    if block.body.attributes.len() == 1 {
        return Some((block.span, true));
    }
    let text = &word.source.text;
    let is_padded =
        text[attribute.name.span.end as usize..].starts_with("  ") && !attribute.expr().text().contains('\n');
    let above = text[..attribute.span.start as usize].rsplit('\n').nth(1);
    let below = text[attribute.span.end as usize..].split('\n').nth(1);
    let stands_alone = [above, below].into_iter().flatten().any(|line| line.trim().is_empty())
        && [above, below].into_iter().flatten().all(|line| !line.contains('='));
    Some((attribute.span, is_padded || stands_alone))
}
