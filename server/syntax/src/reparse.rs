//! Parses a file after an edit. Top-level blocks that are written as before are only moved to their new place.

use rustc_hash::FxHashMap;

use crate::lexer::{Kind, Lexer, Token};
use crate::tree::*;
use crate::walk::children_mut;

/// Returns the same as [`parse`](crate::parse), but faster. `earlier` is the tree of `earlier_text`.
pub fn parse_again(text: &str, earlier_text: &str, earlier: &File) -> File {
    let sound = earlier.body.blocks.iter().filter(|_| earlier.errors.is_empty());
    let known: FxHashMap<&str, &Block> =
        sound.filter_map(|it| Some((earlier_text.get(it.span.range())?, it))).collect();
    let Some(blocks) = (!known.is_empty()).then(|| blocks(text, &known)).flatten() else { return crate::parse(text) };
    let mut body = Body { blocks: blocks.into(), ..Body::default() };
    crate::ids::assign_in_body(&mut body);
    File { body, errors: Vec::new() }
}

/// None unless the text holds only blocks, and no error.
fn blocks(text: &str, known: &FxHashMap<&str, &Block>) -> Option<Vec<Block>> {
    let parsed = |tokens: &[Token]| {
        let body = crate::structure::file(text, tokens.iter().copied())?;
        body.attributes.is_empty().then_some(body.blocks)
    };
    let tokens: Vec<Token> = Lexer::new(text, 0).collect();
    let (mut blocks, mut done, mut statement, mut depth) = (Vec::new(), 0, 0, 0usize);
    for (index, token) in tokens.iter().enumerate() {
        depth = (depth + usize::from(token.kind.closer().is_some())).checked_sub(token.kind.is_closer().into())?;
        if depth == 0 && token.kind == Kind::Newline {
            statement = index + 1;
        } else if depth == 0 && tokens.get(index + 1).is_none_or(|next| next.kind == Kind::Newline) {
            let span = Span { start: tokens[statement].span.start, end: token.span.end };
            let Some(&earlier) = known.get(&text[span.range()]) else { continue };
            blocks.extend(parsed(&tokens[done..statement])?);
            let mut block = earlier.clone();
            Shift(span.start.wrapping_sub(earlier.span.start)).block(&mut block);
            blocks.push(block);
            done = index + 1;
        }
    }
    blocks.extend(parsed(&tokens[done..])?);
    Some(blocks)
}

/// A change of offset. It wraps around to move backwards.
#[derive(Clone, Copy)]
struct Shift(u32);

impl Shift {
    fn span(self, span: &mut Span) {
        *span = Span { start: span.start.wrapping_add(self.0), end: span.end.wrapping_add(self.0) };
    }

    fn block(self, block: &mut Block) {
        let words = block.labels.iter_mut().chain([&mut block.kind]).map(|word| &mut word.span);
        words.chain([&mut block.span, &mut block.braces]).for_each(|span| self.span(span));
        for attribute in &mut block.body.attributes {
            self.span(&mut attribute.span);
            self.span(&mut attribute.name.span);
            self.expression(&mut attribute.value);
        }
        block.body.blocks.iter_mut().for_each(|inner| self.block(inner));
    }

    fn expression(self, expr: &mut Expr) {
        self.span(&mut expr.span);
        match &mut expr.kind {
            ExprKind::Template(parts) => self.loops_in(parts),
            ExprKind::Traversal(traversal) => self.accesses(&mut traversal.accesses),
            ExprKind::Call(call) => self.span(&mut call.name.span),
            ExprKind::For(parts) => self.names_of(&mut parts.head),
            _ => {}
        }
        children_mut(expr, &mut |child| self.expression(child));
    }

    fn accesses(self, accesses: &mut [Access]) {
        for access in accesses {
            let (Access::Attribute(Word { span, .. }) | Access::Index(_, span) | Access::Splat(_, span)) = access;
            self.span(span);
            if let Access::Splat(each, _) = access {
                self.accesses(each);
            }
        }
    }

    fn loops_in(self, parts: &mut [TemplatePart]) {
        for part in parts {
            match part {
                TemplatePart::Text(_) | TemplatePart::Interpolation(_) => {}
                TemplatePart::If(directive) => {
                    self.loops_in(&mut directive.then);
                    self.loops_in(&mut directive.otherwise);
                }
                TemplatePart::For(directive) => {
                    self.names_of(&mut directive.head);
                    self.loops_in(&mut directive.body);
                }
            }
        }
    }

    fn names_of(self, head: &mut LoopHead) {
        head.key_name.iter_mut().chain([&mut head.value_name]).for_each(|name| self.span(&mut name.span));
    }
}
