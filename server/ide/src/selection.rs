//! The ranges for "expand selection".

use foreplan_syntax::{Access, Body, Expr, ExprKind, Span};

use crate::Document;
use crate::document::{touches, unquoted};

/// Limits the depth, because some clients read the nested ranges recursively.
const MAX_STEPS: usize = 48;

impl Document<'_> {
    /// Returns the spans around an offset, from the outermost to the innermost.
    pub fn selections(&self, offset: u32) -> Vec<Span> {
        let mut spans = Vec::new();
        self.spans_in_body(&self.source.tree.body, offset, &mut spans);
        spans.retain(|span| touches(*span, offset) && span.start < span.end);
        spans.sort_by_key(|span| std::cmp::Reverse(span.end - span.start));
        spans.dedup_by(|inner, outer| inner == outer || !outer.contains(*inner));
        spans.split_off(spans.len().saturating_sub(MAX_STEPS))
    }

    fn spans_in_body(&self, body: &Body, offset: u32, spans: &mut Vec<Span>) {
        for block in body.blocks.iter().filter(|block| touches(block.span, offset)) {
            let words = block.labels.iter().chain([&block.kind]);
            spans.extend(words.flat_map(|word| [word.span, unquoted(&self.source, word.span)]));
            spans.extend([block.span, block.header(), block.braces]);
            self.spans_in_body(&block.body, offset, spans);
        }
        for attribute in body.attributes.iter().filter(|attribute| touches(attribute.span, offset)) {
            spans.extend([attribute.span, attribute.name.span]);
            attribute.value.walk(&mut |expr| self.spans_of(expr, spans));
        }
    }

    fn spans_of(&self, expr: &Expr, spans: &mut Vec<Span>) {
        spans.push(expr.span);
        match &expr.kind {
            ExprKind::String(_) | ExprKind::Template(_) => spans.push(unquoted(&self.source, expr.span)),
            ExprKind::Object(items) => {
                spans.extend(items.iter().map(|it| Span { end: it.value.span.end, ..it.key.span }))
            }
            ExprKind::Call(call) => spans.push(call.name.span),
            ExprKind::Traversal(traversal) => {
                for access in &traversal.accesses {
                    let own = match access {
                        Access::Attribute(word) => word.span,
                        Access::Index(_, span) | Access::Splat(_, span) => *span,
                    };
                    spans.extend([own, Span { end: own.end, ..expr.span }]);
                }
            }
            _ => {}
        }
    }
}
