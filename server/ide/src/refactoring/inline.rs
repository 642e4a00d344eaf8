//! A local's expression takes the place of each reference to it.

use foreplan_analysis::{At, Reading, Surroundings, Target};
use foreplan_rules::{Edit, Fix};
use foreplan_syntax::{Attribute, Expr, ExprKind, Name, Span};

use super::{edit, finish};
use crate::Document;
use crate::cursor::{Spot, spot};

impl Document<'_> {
    /// For a cursor on a local's name, or on a reference to it.
    pub fn inlining(&self, offset: u32) -> Option<Fix> {
        let index = match spot(&self.source.tree.body, offset).filter(|_| self.can_refactor())? {
            (Spot::AttributeName(local), around) if around.blocks.first()?.kind.text == "locals" => {
                self.module.locals.get_index_of(&local.name.text)?
            }
            _ => self.module.mentions().iter().find_map(|mention| {
                let place = self.module.location_of(mention);
                let is_here = place.source.id == self.source.id && crate::document::touches(place.span, offset);
                if let (Target::Local(index), true) = (mention.target, is_here) { Some(index) } else { None }
            })?,
        };
        let local = self.module.locals[index].attribute();
        let mut edits = self.inlined(index, local.expr())?;
        // A test or an override may name it too.
        (self.references(offset, true).len() == edits.len() + 1).then_some(())?;
        edits.push(removal(local)?);
        finish(format!("Inline `local.{}`", local.name.text), edits)
    }

    fn inlined(&self, index: usize, value: At<Expr>) -> Option<Vec<Edit>> {
        let (mut names, mut is_fresh) = (Vec::<&Name>::new(), false);
        value.node.walk(&mut |expr| match &expr.kind {
            ExprKind::Variable(name) => names.push(name),
            ExprKind::Call(call) => is_fresh |= matches!(call.name.text.as_str(), "uuid" | "timestamp" | "bcrypt"),
            _ => {}
        });
        let (mut edits, mut is_sound) =
            (Vec::new(), !is_fresh && !value.source.is_json() && !value.text().starts_with("<<"));
        let is_loose = matches!(value.kind, ExprKind::Conditional(_) | ExprKind::Binary(..) | ExprKind::Unary(..));
        for source in &self.module.sources {
            Surroundings::walk(&source.tree.body, &mut |node, around| {
                let reference =
                    self.module.reference(At { source, node }).filter(|_| around.binding("local").is_none());
                let Some(reference) = reference.filter(|it| it.target == Target::Local(index)) else { return };
                is_sound &= !source.is_json() && around.reading() == Reading::Value;
                is_sound &= names.iter().all(|name| around.binding(name).is_none());
                let mention = self.module.mentions_in(&reference.expr.location_of(node.span)).first().map(|it| it.span);
                let is_whole = around.attribute.is_some_and(|attribute| std::ptr::eq(&attribute.value, node));
                let text = match is_loose && !(is_whole && reference.accesses.is_empty()) {
                    true => format!("({})", value.text()),
                    false => value.text().to_owned(),
                };
                edits.extend(mention.map(|span| edit(source, span, text)));
            });
        }
        (is_sound && !edits.is_empty()).then_some(edits)
    }
}

/// Of its lines, or of its block if nothing else is in it. A comment after it stays.
fn removal(local: At<Attribute>) -> Option<Edit> {
    let (source, text) = (local.source, &local.source.text);
    let block = source.tree.body.blocks.iter().find(|block| block.span.contains(local.span))?;
    let is_alone =
        source.slice(block.braces).trim_matches(['{', '}']).trim() == source.slice(local.span).trim_matches('}').trim();
    let span = if is_alone { block.span } else { local.span };
    let (before, after) = (text[..span.start as usize].trim_end_matches([' ', '\t']), &text[span.end as usize..]);
    let rest = match after.split_once('\n') {
        _ if is_alone => after.trim_start(),
        Some((line, next)) if line.trim().is_empty() => next,
        _ => after,
    };
    Some(edit(source, Span::new(before.len(), text.len() - rest.len()), ""))
}
