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
    summary: "Nothing in its module reads a variable, a local or a data source",
    page: r#"## What it does
Hints at a variable, a local or a data source that nothing else in its module refers to. Editors grey it out. One with a
validation or a condition does its work unread, and is left alone.

## Why it is bad
A reader has to find out that it does nothing, a caller sets it in vain, and a data source is read in every plan.

## Example
```terraform
locals {
  old_prefix = "shop"
}
```

## Fix safety
The fix removes it, unless it is a variable that a caller sets, or another module that shares the file reads it. It is
unsafe, since a test, a caller or a script outside the repository may still name it.
"#,
    check: |context| MISTAKES.report(context),
};

static MISTAKES: PerModule = PerModule::new(search);

/// A module with more than this is a list of inputs for something else, and drafting the fixes would be slow.
const MAX_FIXES: usize = 100;

fn search(module: &Module, _: &Versions) -> Vec<Mistake> {
    // In JSON a reference may stand in a plain string, and a generated file may have one that is not known.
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
            Mistake::new(RULE.id, word.location_of(word.span), format!("`{name}` is never used."))
                .at_most(Severity::Hint)
                .with(fix.flatten()),
        )
    };
    all.filter(|target| !used.contains(target)).enumerate().filter_map(mistake).collect()
}

/// A declaration that only reads itself does not count.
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

/// With whether the rest stays aligned. The last local of a block takes the block with it.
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
