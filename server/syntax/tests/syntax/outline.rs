//! Prints a tree on one line, so that a test can state its whole shape.

use foreplan_syntax::*;

pub fn body(body: &Body) -> String {
    let attributes = body.attributes.iter().map(|it| format!("{}={}", it.name.text, expr(&it.value)));
    let blocks = body.blocks.iter().map(|it| {
        let labels: String = it.labels.iter().map(|label| format!(":{}", label.text)).collect();
        format!("{}{labels}{{{}}}", it.kind.text, self::body(&it.body))
    });
    attributes.chain(blocks).chain(body.damaged.then(|| "DAMAGED".into())).collect::<Vec<_>>().join(" ")
}

pub fn expr(node: &Expr) -> String {
    let list = |items: &[Expr]| items.iter().map(expr).collect::<Vec<_>>().join(" ");
    match &node.kind {
        ExprKind::Null => "null".into(),
        ExprKind::Broken => "BROKEN".into(),
        ExprKind::Bool(value) => value.to_string(),
        ExprKind::Number(text) | ExprKind::Variable(text) => text.to_string(),
        ExprKind::String(text) => format!("{text:?}"),
        ExprKind::Template(inner) => format!("<{}>", parts(inner)),
        ExprKind::Tuple(items) => format!("[{}]", list(items)),
        ExprKind::Object(items) => {
            let items: Vec<_> = items.iter().map(|it| format!("{}:{}", expr(&it.key), expr(&it.value))).collect();
            format!("{{{}}}", items.join(" "))
        }
        ExprKind::Traversal(it) => expr(&it.source) + &accesses(&it.accesses),
        ExprKind::Call(it) => {
            format!("{}({}{})", it.name.text, list(&it.arguments), if it.expands_last { "..." } else { "" })
        }
        ExprKind::Unary(operator, inner) => format!("({operator:?} {})", expr(inner)),
        ExprKind::Binary(operator, operands) => format!("({operator:?} {})", list(&operands[..])),
        ExprKind::Conditional(operands) => format!("(If {})", list(&operands[..])),
        ExprKind::Parenthesized(inner) => expr(inner),
        ExprKind::For(it) => {
            let rest: Vec<Expr> = it.key.iter().chain([&it.value]).chain(&it.condition).cloned().collect();
            format!("(For {} {}{})", head(&it.head), list(&rest), if it.groups { " grouped" } else { "" })
        }
    }
}

fn head(head: &LoopHead) -> String {
    let key = head.key_name.as_ref().map_or(String::new(), |name| format!("{},", name.text));
    format!("{key}{} {}", head.value_name.text, expr(&head.collection))
}

fn accesses(all: &[Access]) -> String {
    let one = |access: &Access| match access {
        Access::Attribute(name) => format!(".{}", name.text),
        Access::Index(key, _) => format!("[{}]", expr(key)),
        Access::Splat(each, _) => format!("*({})", accesses(each)),
    };
    all.iter().map(one).collect()
}

fn parts(all: &[TemplatePart]) -> String {
    let one = |part: &TemplatePart| match part {
        TemplatePart::Text(text) => format!("{text:?}"),
        TemplatePart::Interpolation(value) => expr(value),
        TemplatePart::If(it) => {
            format!("(If {} <{}> <{}>)", expr(&it.condition), parts(&it.then), parts(&it.otherwise))
        }
        TemplatePart::For(it) => format!("(For {} <{}>)", head(&it.head), parts(&it.body)),
    };
    all.iter().map(one).collect::<Vec<_>>().join(" ")
}
