//! The fix for blocks that a provider takes as one argument.

use foreplan_analysis::{At, Field};
use foreplan_syntax::{Access, Block, Expr, ExprKind, Span};
use foreplan_value::Type;

use super::body::SchemaBody;
use crate::finding::Fix;
use crate::fix::{Draft, free_name};

/// Rewrites all the blocks of one kind as one argument: an object, or a list of objects where the schema wants one.
pub(super) fn fix(body: &SchemaBody, field: &Field) -> Option<Fix> {
    let blocks: Vec<At<Block>> = body.blocks.iter().filter(|it| *it.generated_kind() == field.name).copied().collect();
    let (first, others) = blocks.split_first()?;
    let mut draft = Draft::default();
    draft.replace(first.source, first.span, format!("{} = {}", field.name, value(&blocks, field.ty())?));
    others.iter().for_each(|block| draft.remove(block.source, block.span));
    draft.finish("Convert the block to an argument", false)
}

fn value(blocks: &[At<Block>], ty: &Type) -> Option<String> {
    let is_dynamic = |block: &At<Block>| block.kind.text == "dynamic";
    let Some(element) = ty.element().filter(|_| matches!(ty, Type::List(_) | Type::Set(_))) else {
        return match blocks {
            [only] if is_dynamic(only) => Some(format!("one({})", for_expression(*only, ty)?)),
            [only] => object(*only, ty, Vec::new()),
            _ => None,
        };
    };
    let list = |run: &[At<Block>]| match run {
        [only] if is_dynamic(only) => for_expression(*only, element),
        _ => {
            let objects: Vec<String> = run.iter().map(|it| object(*it, element, Vec::new())).collect::<Option<_>>()?;
            Some(format!("[\n{},\n]", objects.join(",\n")))
        }
    };
    let runs = blocks.chunk_by(|left, right| !is_dynamic(left) && !is_dynamic(right));
    let lists: Vec<String> = runs.map(list).collect::<Option<_>>()?;
    Some(if let [only] = &lists[..] { only.clone() } else { format!("concat(\n{},\n)", lists.join(",\n")) })
}

/// The body of a block as an object, with these parts of it replaced. None if a nested block is repeated.
fn object(block: At<Block>, ty: &Type, mut edits: Vec<(Span, String)>) -> Option<String> {
    for inner in block.blocks() {
        let name = &inner.kind.text;
        let is_plain = block.body.blocks_of(name).count() == 1 && !edits.iter().any(|(at, _)| inner.span.contains(*at));
        edits.push((inner.span, format!("{name} = {}", value(&[inner], ty.attribute(name).filter(|_| is_plain)?)?)));
    }
    edits.sort_by_key(|(span, _)| span.start);
    let (mut text, mut done) = (String::new(), block.braces.start);
    for (span, replacement) in edits {
        text += block.source.slice(Span { start: done, end: span.start });
        text += &replacement;
        done = span.end;
    }
    block.labels.is_empty().then(|| text + block.source.slice(Span { start: done, end: block.braces.end }))
}

/// A `dynamic` block as a list. None if its iterator is used other than through `key` and `value`.
fn for_expression(block: At<Block>, ty: &Type) -> Option<String> {
    let (content, collection) = (block.content()?, block.attribute("for_each")?.expr());
    let iterator = block.attribute("iterator").map_or(block.generated_kind().as_str(), |it| it.expr().text());
    let is_iterator = |expr: &Expr| matches!(&expr.kind, ExprKind::Variable(name) if name == iterator);
    let (mut names, mut mentions, mut reads) = (Vec::new(), 0, Vec::new());
    for attribute in content.attributes().filter(|_| content.body.blocks.is_empty()) {
        attribute.value.walk(&mut |expr| match &expr.kind {
            ExprKind::Variable(name) => {
                mentions += usize::from(is_iterator(expr));
                names.push(name.clone());
            }
            ExprKind::Traversal(path) if is_iterator(&path.source) => {
                if let Some(Access::Attribute(word)) = path.accesses.first() {
                    reads.push((Span { start: expr.span.start, end: word.span.end }, word.text == "key"));
                }
            }
            _ => {}
        });
    }
    (mentions == reads.len() && content.body.blocks.is_empty()).then_some(())?;
    let [key, item] = ["key", "item"].map(|name| free_name(name, |it| names.iter().any(|used| used == it)));
    let variables = if reads.iter().any(|(_, is_key)| *is_key) { format!("{key}, {item}") } else { item.clone() };
    let edits = reads.into_iter().map(|(span, is_key)| (span, if is_key { key.clone() } else { item.clone() }));
    Some(format!(
        "[for {variables} in {} : {}]",
        crate::fix::operand(collection),
        object(content, ty, edits.collect())?
    ))
}
