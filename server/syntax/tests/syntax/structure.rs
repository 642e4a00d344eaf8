use std::collections::HashSet;

use foreplan_syntax::*;

#[test]
fn spans_index_the_text_as_given() {
    let text = "\u{feff}# 😀\r\nblock \"é\" b /* { */ {\r\n  x = f(a.b[0], \"${-1 + c}\")\r\n}\r\n";
    let file = parse(text);
    let (block, mut spans) = (&file.body.blocks[0], Vec::new());
    file.body.walk_expressions(&mut |expr| spans.push(&text[expr.span.range()]));
    assert_eq!(spans[1..], ["a.b[0]", "a", "0", "\"${-1 + c}\"", "-1 + c", "-1", "1", "c"]);
    assert_eq!(&text[block.header().range()], "block \"é\" b");
    assert_eq!(&text[block.braces.range()], "{\r\n  x = f(a.b[0], \"${-1 + c}\")\r\n}");
    let attribute = &block.body.attributes[0];
    assert_eq!(&text[attribute.span.range()], "x = f(a.b[0], \"${-1 + c}\")");
    assert_eq!(&text[attribute.name.span.range()], "x");
}

#[test]
fn accesses_have_their_own_spans() {
    let text = "a . b [ 1 ].2[*]";
    let ExprKind::Traversal(traversal) = parse_expression(text).unwrap().kind else { panic!() };
    let written = traversal.accesses.iter().map(|access| match access {
        Access::Attribute(Word { span, .. }) | Access::Index(_, span) | Access::Splat(_, span) => &text[span.range()],
    });
    assert_eq!(written.collect::<Vec<_>>(), ["b", "[ 1 ]", ".2", "[*]"]);
}

#[test]
fn a_one_line_block_has_spans_too() {
    let text = "a { b = {c = 1} }";
    let file = parse(text);
    let attribute = &file.body.blocks[0].body.attributes[0];
    assert_eq!((&text[attribute.name.span.range()], &text[attribute.span.range()]), ("b", "b = {c = 1}"));
}

fn ids(text: &str) -> Vec<NodeId> {
    let mut ids = Vec::new();
    parse(text).body.walk_expressions(&mut |expr| ids.push(expr.id));
    ids
}

#[test]
fn ids_are_unique_and_outlive_edits_elsewhere() {
    let text = "locals {\n  a = [1, 1]\n}\nlocals {\n  a = [1, 1]\n}\n";
    let before = ids(text);
    assert_eq!(before.iter().collect::<HashSet<_>>().len(), 6);
    assert_eq!(ids(&format!("# new\nother {{\n  broken = a.\n}}\n{text}"))[1..], before);
}

/// In parentheses a value is no longer plain, and goes through hcl-rs.
#[test]
fn plain_arguments_read_as_any_others_do() {
    for value in
        ["a", "a.b-c.é", "a . b", "true", "null", "1.50e3", "\"\"", "\"é $ %\"", "\"\\n$${\"", "true.a", "a.0.b"]
    {
        let file = parse(&format!("x = {value} # note\nb {{\n  y = ({value})\n  z = 1\n}}\nw = {value}"));
        let ([first, last], [block]) = (&*file.body.attributes, &*file.body.blocks) else { panic!("{file:?}") };
        let expected = crate::outline::expr(block.body.attributes[0].value.without_parentheses());
        assert_eq!([first, last].map(|it| crate::outline::expr(&it.value)), [&*expected; 2]);
        assert_eq!((file.errors.len(), block.body.attributes.len()), (0, 2));
    }
    for broken in ["a = 1\na = [1]\n", "a = b +\nc = 1\n", "a = b.\n", "a = b c\n", "b { a = 1\nc = 2\n}\n"] {
        assert!(!parse(broken).errors.is_empty(), "{broken}");
    }
}

#[test]
fn the_layout_of_blocks_and_arguments_follows_the_rules_of_hcl() {
    for valid in ["", "a {}", "a { b = 1 }\n", "a b \"c\\n\" {\n\n}\n", "a { # note\n}\n", "a = [\n1,\n]\nb = 2"] {
        assert!(parse(valid).errors.is_empty(), "{valid:?}");
    }
    let invalid = [
        "a {} b {}\n",
        "a { b {} }\n",
        "a { b = 1\n}\n",
        "a {\nb = 1 }\n",
        "a\n{\n}\n",
        "a \"${b}\" {}\n",
        "a 1 {}\n",
        "a =\n1\n",
        "a = 1, b = 2\n",
        "\"a\" = 1\n",
        "a {\n}\n}\n",
    ];
    for text in invalid {
        assert!(!parse(text).errors.is_empty(), "{text:?}");
    }
}
