//! Seeded edits of the kinds that people make, most of which leave the file valid.

use fastrand::Rng;
use foreplan_syntax::{ExprKind, Span};

pub fn edited(rng: &mut Rng, text: &str, original: &str) -> String {
    match rng.u8(..8) {
        0 => None,
        1 | 2 => with_line_changed(rng, text),
        3 => with_block_changed(rng, text),
        _ => with_expression_changed(rng, text),
    }
    .unwrap_or_else(|| original.into())
}

fn with_line_changed(rng: &mut Rng, text: &str) -> Option<String> {
    let mut lines: Vec<&str> = text.lines().collect();
    let (at, other) = (rng.choice(0..lines.len())?, *rng.choice(&lines)?);
    match rng.u8(..4) {
        0 => drop(lines.remove(at)),
        1 => lines.insert(at, ""),
        2 => lines.insert(at, other),
        _ => lines[at] = &lines[at][..lines[at].floor_char_boundary(rng.usize(..=lines[at].len()))],
    }
    Some(lines.join("\n") + "\n")
}

/// Deletes a block, moves it to the end, or copies it under a name that sorts first.
fn with_block_changed(rng: &mut Rng, text: &str) -> Option<String> {
    let file = foreplan_syntax::parse(text);
    let block = rng.choice(&file.body.blocks)?;
    let (written, without) = (&text[block.span.range()], replaced(text, block.span, ""));
    Some(match rng.u8(..3) {
        0 => without,
        1 => format!("{without}\n{written}\n"),
        _ => format!("{}\n{written}\n", replaced(text, block.labels.last()?.span, &format!("\"a{}\"", rng.u8(..)))),
    })
}

/// Puts a constant, or another expression of the file, in place of one.
fn with_expression_changed(rng: &mut Rng, text: &str) -> Option<String> {
    let mut spans = Vec::new();
    foreplan_syntax::parse(text).body.walk_expressions(&mut |expr| {
        spans.extend((!matches!(expr.kind, ExprKind::Variable(_))).then_some(expr.span));
    });
    let (span, other) = (*rng.choice(&spans)?, &text[rng.choice(&spans)?.range()]);
    let constant = rng.choice(["0", "2", "true", "false", "null", "\"edited\"", "[]", "{ a = 1 }"])?;
    Some(replaced(text, span, if rng.bool() { other } else { constant }))
}

fn replaced(text: &str, span: Span, new: &str) -> String {
    [&text[..span.start as usize], new, &text[span.end as usize..]].concat()
}
