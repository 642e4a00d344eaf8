//! Parses the native syntax inside a JSON string, and moves its spans from the unescaped text to the file.

use crate::grammar::Strings;
use crate::lower::{Lowered, node};
use crate::tree::*;
use crate::walk::children_mut;

/// `value` is the unescaped text of the string at `span`.
pub fn read(text: &str, value: &str, span: Span, strings: Strings) -> Lowered<Expr> {
    let parsed = match strings {
        // Terraform also takes an address that is wrapped in `${ }`.
        Strings::Expression if !value.starts_with("${") => crate::parse_expression(value),
        Strings::Expression => crate::parse_template(value).map(lone_interpolation),
        Strings::Template if value.contains("${") || value.contains("%{") => crate::parse_template(value),
        Strings::Template | Strings::Literal => return Ok(node(span, ExprKind::String(value.into()))),
    };
    let offsets = Offsets::new(text, value, span);
    let mut expr = parsed.map_err(|mut error| {
        offsets.shift(&mut error.span);
        error
    })?;
    offsets.shift_all(&mut expr);
    expr.span = span;
    Ok(expr)
}

fn lone_interpolation(expr: Expr) -> Expr {
    match &expr.kind {
        ExprKind::Template(parts) => match &parts[..] {
            [TemplatePart::Interpolation(inner)] => inner.clone(),
            _ => expr,
        },
        _ => expr,
    }
}

/// The offset in the file of each byte of the unescaped text, and of its end.
struct Offsets(Vec<u32>);

impl Offsets {
    fn new(text: &str, value: &str, span: Span) -> Self {
        let mut offsets = Vec::with_capacity(value.len() + 1);
        let (mut at, end) = (span.start as usize + 1, span.end as usize - 1);
        for character in value.chars() {
            offsets.extend(std::iter::repeat_n(at as u32, character.len_utf8()));
            let written = match text.as_bytes()[at..] {
                [b'\\', b'u', ..] => 6 * character.len_utf16(),
                [b'\\', ..] => 2,
                _ => character.len_utf8(),
            };
            at = end.min(at + written);
        }
        offsets.push(at as u32);
        Self(offsets)
    }

    fn shift(&self, span: &mut Span) {
        *span = Span { start: self.0[span.start as usize], end: self.0[span.end as usize] };
    }

    fn shift_all(&self, expr: &mut Expr) {
        self.shift(&mut expr.span);
        match &mut expr.kind {
            ExprKind::Call(call) => self.shift(&mut call.name.span),
            ExprKind::For(parts) => self.shift_head(&mut parts.head),
            ExprKind::Traversal(traversal) => self.shift_accesses(&mut traversal.accesses),
            ExprKind::Template(parts) => self.shift_parts(parts),
            _ => {}
        }
        children_mut(expr, &mut |child| self.shift_all(child));
    }

    fn shift_head(&self, head: &mut LoopHead) {
        head.key_name.iter_mut().chain([&mut head.value_name]).for_each(|name| self.shift(&mut name.span));
    }

    fn shift_accesses(&self, accesses: &mut [Access]) {
        for access in accesses {
            match access {
                Access::Attribute(Word { span, .. }) | Access::Index(_, span) => self.shift(span),
                Access::Splat(each, span) => {
                    self.shift(span);
                    self.shift_accesses(each);
                }
            }
        }
    }

    fn shift_parts(&self, parts: &mut [TemplatePart]) {
        for part in parts {
            match part {
                TemplatePart::Text(_) | TemplatePart::Interpolation(_) => {}
                TemplatePart::If(directive) => {
                    self.shift_parts(&mut directive.then);
                    self.shift_parts(&mut directive.otherwise);
                }
                TemplatePart::For(directive) => {
                    self.shift_head(&mut directive.head);
                    self.shift_parts(&mut directive.body);
                }
            }
        }
    }
}
