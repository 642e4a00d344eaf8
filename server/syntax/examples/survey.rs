//! Measures parsing, formatting and recovery on real files, whose paths come one a line on standard input.
//!
//! For the formatting figures to mean anything, give it files that `terraform fmt -check` accepts.

use std::collections::BTreeMap;
use std::io;

use foreplan_syntax::{Body, ExprKind, NodeId, Span, format, parse};

fn main() -> io::Result<()> {
    let mut totals = BTreeMap::<&str, (usize, usize)>::new();
    for (index, path) in io::stdin().lines().enumerate() {
        let path = path?;
        let text = String::from_utf8_lossy(&std::fs::read(&path)?).into_owned();
        let mut record = |what: &'static str, holds: bool, detail: &str| {
            let (passed, tried) = totals.entry(what).or_default();
            (*passed, *tried) = (*passed + usize::from(holds), *tried + 1);
            if !holds {
                eprintln!("{path}: not {what} {detail}");
            }
        };
        let file = parse(&text);
        record("free of errors", file.errors.is_empty(), &format!("{:?}", file.errors.first()));
        record("left as it is", format(&text) == text, "");
        record("restored", format(&disturbed(&text, &file.body)) == text, "");
        let before = attributes(&file.body);
        if let Some(&(edited, span)) = before.get(index % before.len().max(1)) {
            let cut = text.floor_char_boundary(span.start as usize + index * 7919 % span.range().len());
            let line_end = cut + text[cut..].find('\n').unwrap_or(0);
            let after = attributes(&parse(&format!("{}{}", &text[..cut], &text[line_end..])).body);
            let kept = before.iter().all(|(id, _)| *id == edited || after.iter().any(|(other, _)| other == id));
            record("whole but for one attribute with a line cut short", kept, &format!("at byte {cut}"));
        }
    }
    totals.iter().for_each(|(what, (passed, tried))| println!("{what}: {passed} of {tried}"));
    Ok(())
}

fn attributes(body: &Body) -> Vec<(NodeId, Span)> {
    let sound = body.attributes.iter().filter(|attribute| !matches!(attribute.value.kind, ExprKind::Broken));
    let nested = body.blocks.iter().flat_map(|block| attributes(&block.body));
    sound.map(|attribute| (attribute.id, attribute.span)).chain(nested).collect()
}

/// Changes the indentation and the space around `=` of every attribute and object item.
fn disturbed(text: &str, body: &Body) -> String {
    let mut places: Vec<usize> = attributes(body).iter().map(|(_, span)| span.start as usize).collect();
    let mut names = vec![body];
    while let Some(body) = names.pop() {
        places.extend(body.attributes.iter().flat_map(|it| [it.name.span.end as usize, it.value.span.start as usize]));
        places.extend(body.blocks.iter().flat_map(|it| [it.span.start as usize, it.span.end as usize - 1]));
        names.extend(body.blocks.iter().map(|block| &block.body));
    }
    body.walk_expressions(&mut |expr| {
        if let ExprKind::Object(items) = &expr.kind {
            places.extend(items.iter().flat_map(|item| [item.key.span.start as usize, item.key.span.end as usize]));
        }
    });
    places.sort_unstable();
    let (mut result, mut from) = (String::new(), 0);
    for place in places {
        result.push_str(text[from..place].trim_end_matches(' '));
        result.push_str(&" ".repeat(place % 5));
        from = place;
    }
    result + &text[from..]
}
