//! Makes typical mistakes at random places. They depend only on the syntax, not on what Foreplan checks, and many leave
//! a configuration that still works.

use fastrand::Rng;
use foreplan_syntax::{Access, Attribute, Block, Body, Expr, ExprKind, Span};

use super::{Files, is_code};

const VALUES: [&str; 14] = [
    "null",
    "\"\"",
    "\"text\"",
    "0",
    "-1",
    "1.5",
    "100000",
    "true",
    "false",
    "[]",
    "{}",
    "[\"a\", \"a\"]",
    "[1, [2]]",
    "{ a = 1 }",
];
const ACCESSES: [&str; 6] = ["[0]", "[7]", ".id", ".name", "[*]", "[\"a\"]"];
const META_ARGUMENTS: [&str; 4] =
    ["count = 2", "count = 0", "for_each = toset([\"a\"])", "depends_on = [local.common]"];

#[derive(Default)]
struct Nodes<'a> {
    blocks: Vec<&'a Block>,
    attributes: Vec<&'a Attribute>,
    expressions: Vec<&'a Expr>,
}

impl<'a> Nodes<'a> {
    /// The settings are left as they are, since they choose what is installed.
    fn add(&mut self, body: &'a Body) {
        for attribute in body.attributes.iter().filter(|it| it.name.text != "source" && it.name.text != "description") {
            self.attributes.push(attribute);
            attribute.value.walk(&mut |expr| self.expressions.push(expr));
        }
        for block in body.blocks.iter().filter(|it| !["terraform", "provider"].contains(&it.kind.text.as_str())) {
            self.blocks.push(block);
            self.add(&block.body);
        }
    }
}

/// Makes one mistake and describes it. The text still parses.
pub fn make_one(files: &mut Files, rng: &mut Rng) -> String {
    loop {
        let mut offset = rng.usize(..files.values().map(String::len).sum::<usize>());
        let is_it = |(_, text): &(_, &mut String)| offset.checked_sub(text.len()).map(|rest| offset = rest).is_none();
        let Some((path, text)) = files.iter_mut().find(is_it).filter(|(path, _)| is_code(path)) else { continue };
        let parse = if path.extension().is_some_and(|it| it == "tf") {
            foreplan_syntax::parse
        } else {
            foreplan_syntax::parse_variables
        };
        let (tree, mut nodes) = (parse(text), Nodes::default());
        nodes.add(&tree.body);
        let Some((span, new)) = mistake(text, &nodes, rng) else { continue };
        let old = &text[span.range()];
        let edited = [&text[..span.start as usize], &new, &text[span.end as usize..]].concat();
        if new != old && parse(&edited).errors.is_empty() {
            let line = 1 + text[..span.start as usize].matches('\n').count();
            let short =
                |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(70).collect::<String>();
            let description = format!("{}:{line} `{}` to `{}`", path.display(), short(old), short(&new));
            *text = edited;
            return description;
        }
    }
}

fn mistake(text: &str, nodes: &Nodes, rng: &mut Rng) -> Option<(Span, String)> {
    let of = |span: Span| &text[span.range()];
    let expr = *rng.choice(&nodes.expressions)?;
    let attribute = *rng.choice(&nodes.attributes)?;
    Some(match rng.u8(..16) {
        0 => (attribute.name.span, misspelt(of(attribute.name.span), rng)),
        1 => (attribute.span, String::new()),
        2 => (attribute.value.span, rng.choice(VALUES)?.into()),
        3 => (attribute.value.span, of(rng.choice(&nodes.attributes)?.value.span).into()),
        4 => (expr.span, rng.choice(VALUES)?.into()),
        5 => (attribute.value.span, format!("[{}]", of(attribute.value.span))),
        6 | 7 => return in_block(text, rng.choice(&nodes.blocks)?, rng),
        _ => return in_expression(text, expr, rng),
    })
}

fn in_block(text: &str, block: &Block, rng: &mut Rng) -> Option<(Span, String)> {
    let of = |span: Span| &text[span.range()];
    Some(match rng.u8(..6) {
        0 => (block.span, String::new()),
        1 => (block.span, format!("{0}\n{0}", of(block.span))),
        2 => (block.kind.span, misspelt(&block.kind.text, rng)),
        // The first word of a type names the provider, which `init` would fail to find.
        3 => {
            let label = rng.choice(&*block.labels)?;
            let (provider, rest) = label.text.split_at(label.text.find('_').map_or(0, |end| end + 1));
            (label.span, format!("\"{provider}{}\"", misspelt(rest, rng)))
        }
        4 => (Span { start: block.braces.start, end: block.braces.start }, "= ".into()),
        _ => (
            Span { start: block.braces.start, end: block.braces.start + 1 },
            format!("{{\n{}\n", rng.choice(META_ARGUMENTS)?),
        ),
    })
}

fn in_expression(text: &str, expr: &Expr, rng: &mut Rng) -> Option<(Span, String)> {
    let of = |span: Span| &text[span.range()];
    Some(match (&expr.kind, rng.u8(..4)) {
        (ExprKind::Traversal(_), 0) => (expr.span, format!("{}{}", of(expr.span), rng.choice(ACCESSES)?)),
        (ExprKind::Traversal(traversal), kind) => match (rng.choice(&*traversal.accesses)?, kind) {
            (Access::Attribute(word), 1 | 2) => (word.span, misspelt(&word.text, rng)),
            (Access::Attribute(word), _) => (Span { start: word.span.start - 1, end: word.span.end }, String::new()),
            (Access::Index(_, span) | Access::Splat(_, span), _) => (*span, String::new()),
        },
        (ExprKind::Call(call), 0) => (call.name.span, misspelt(&call.name.text, rng)),
        (ExprKind::Call(call), 1) => (expr.span, of(rng.choice(&*call.arguments)?.span).into()),
        (ExprKind::Call(call), kind) => {
            let mut arguments: Vec<&str> = call.arguments.iter().map(|it| of(it.span)).collect();
            if kind == 2 {
                arguments.reverse()
            } else {
                _ = arguments.pop()
            }
            (expr.span, format!("{}({})", call.name.text, arguments.join(", ")))
        }
        (ExprKind::String(value), kind) if of(expr.span).starts_with('"') && !value.contains(['"', '\\', '\n']) => {
            let changed = [value.to_uppercase(), value.to_lowercase(), format!("{value}_ x"), misspelt(value, rng)];
            (expr.span, format!("\"{}\"", changed[usize::from(kind)]))
        }
        (ExprKind::Number(digits), kind) => (
            expr.span,
            [format!("{digits}00"), format!("-{digits}"), "9".into(), format!("\"{digits}s\"")][usize::from(kind)]
                .clone(),
        ),
        (ExprKind::Conditional(parts), kind) => (expr.span, of(parts[1 + usize::from(kind) % 2].span).into()),
        (ExprKind::Object(items), _) => {
            let item = rng.choice(&**items)?;
            (Span { start: item.key.span.start, end: item.value.span.end }, String::new())
        }
        _ => return None,
    })
}

fn misspelt(word: &str, rng: &mut Rng) -> String {
    let mut letters: Vec<char> = word.chars().collect();
    match (rng.u8(..3), letters.len()) {
        (0, length @ 2..) => _ = letters.remove(rng.usize(..length)),
        (1, length @ 2..) => letters.swap(length - 2, length - 1),
        _ => letters.push('s'),
    }
    letters.into_iter().collect()
}
