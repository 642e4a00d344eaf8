use foreplan_syntax::*;

use crate::outline;

/// `broken` goes on line 3, between two attributes, and a second block follows.
#[track_caller]
fn assert_recovers(broken: &str, kept: &str, line: usize, message: &str) {
    let text = format!("resource \"t\" \"n\" {{\n  a = 1\n  {broken}\n  z = 2\n}}\n\nlocals {{\n  l = 3\n}}\n");
    for text in [text.clone(), text.replace('\n', "\r\n")] {
        assert_parses_as(&text, &format!("resource:t:n{{a=1 {kept}}} locals{{l=3}}"), line, message);
    }
}

#[track_caller]
fn assert_parses_as(text: &str, tree: &str, line: usize, message: &str) {
    let file = parse(text);
    assert_eq!(outline::body(&file.body), tree);
    let [error] = &file.errors[..] else { panic!("{:?}", file.errors) };
    assert!(error.message.contains(message), "{}", error.message);
    assert_eq!(text[..error.span.start as usize].matches('\n').count() + 1, line, "{}", error.message);
}

#[test]
fn an_incomplete_attribute_loses_only_its_value() {
    for (value, line, message) in [
        ("", 3, "a value after `=`"),
        ("aws_instance.web.", 3, "a name after `.`"),
        ("a +", 3, "a value after `+`"),
        ("a ? b", 3, "`:` after `b`"),
        ("f(a,", 3, "`(` is not closed"),
        ("[", 3, "`[` is not closed"),
        ("{", 3, "`{` is not closed"),
        ("merge({", 3, "`{` is not closed"),
        ("\"open", 3, "string is not closed"),
        ("\"${var.", 3, "`${` is not closed"),
        ("\"${var.}\"", 3, "a name after `.`"),
        ("'a'", 3, "double quotes"),
        ("\"C:\\dir\"", 3, "escape"),
        ("<<EOT\n    text", 3, "only `EOT`"),
        ("{\n    k = [\n  }", 4, "`[` is not closed"),
        ("<<EOT\n${a.}\nEOT", 4, "a name after `.`"),
        ("a)", 3, "no matching opening bracket"),
        ("[for v in m v]", 3, "`:` before `v`"),
    ] {
        assert_recovers(&format!("x = {value}"), "x=BROKEN z=2", line, message);
    }
}

#[test]
fn an_incomplete_item_leaves_the_other_items() {
    for (value, kept, line, message) in [
        ("[\n    a\n    b\n  ]", "[BROKEN]", 4, "a comma"),
        ("[\n    a.,\n    b\n  ]", "[BROKEN b]", 4, "a name after `.`"),
        ("{\n    k = 1\n    half\n  }", r#"{"k":1 BROKEN:BROKEN}"#, 5, "`=` and a value"),
        ("{\n    k = v.\n    l = 1\n  }", r#"{"k":BROKEN "l":1}"#, 4, "a name after `.`"),
        ("{ k = [1, { l = }] }", r#"{"k":[1 {"l":BROKEN}]}"#, 3, "a value after `=`"),
    ] {
        assert_recovers(&format!("x = {value}"), &format!("x={kept} z=2"), line, message);
    }
}

#[test]
fn a_value_ends_with_its_line() {
    assert_recovers("x = a.\n    b", "x=BROKEN z=2", 3, "a name after `.`");
    assert_recovers("x = [a]\n    .b", "x=[a] z=2 DAMAGED", 4, "Unexpected `.`");
}

#[test]
fn a_duplicate_attribute_leaves_the_rest_intact() {
    assert_recovers("a = 5", "z=2", 3, "`a` is already set");
}

#[test]
fn a_body_with_dropped_text_is_marked() {
    assert_recovers("half", "z=2 DAMAGED", 3, "Expected `=`");
    assert_recovers("nested\n    b = 1\n  }", "z=2 DAMAGED", 3, "Expected `=`");
    assert_recovers("\"b\" = 1", "z=2 DAMAGED", 3, "must not be in quotes");
}

#[test]
fn an_unclosed_block_ends_where_its_indentation_does() {
    assert_recovers("nested {\n    b = 1", "z=2 nested{b=1}", 3, "`nested` block is not closed");
    assert_parses_as("a {\n  b = 1\n\nc \"d\" {\n  e = 2\n}\n", "a{b=1} c:d{e=2}", 1, "`a` block is not closed");
    assert_parses_as("a {\n  b = 1", "a{b=1}", 1, "not closed");
    assert_parses_as("locals\n  b = 1\n}\n", "locals{b=1}", 1, "Expected `{`");
}

#[test]
fn an_error_leaves_unindented_neighbours_whole() {
    assert_parses_as(
        "a {\nb {\nc = [\n1,\n]\n}\nd = {\ne = 1\n}\n}\nf = g.\n",
        r#"f=BROKEN a{d={"e":1} b{c=[1]}}"#,
        11,
        "a name",
    );
}

#[test]
fn misplaced_braces_are_reported() {
    assert_parses_as("a {\n}\n}\n", "a{DAMAGED}", 3, "no matching opening bracket");
    assert_parses_as("a { b = 1\n  c = 2\n}\n", "a{b=1 c=2}", 1, "a new line after `{`");
    assert_parses_as("a {\n  b = 1 }\n", "a{b=1}", 2, "line of its own");
    assert_parses_as("a {} b {}\n", "a{} b{}", 1, "new line");
    assert_parses_as("a { b = c. }\nd = 1\n", "d=1 a{b=BROKEN}", 1, "a name");
}

#[test]
fn a_broken_variables_file_keeps_its_other_values() {
    assert_parses_as("a = {\n  b = \n}\nc = 1\n", r#"a={"b":BROKEN} c=1"#, 2, "a value after `=`");
    assert_parses_as("a = [\nc = 1\n", "a=BROKEN c=1", 1, "not closed");
}

#[test]
fn a_comma_that_is_missing_before_a_string_is_named() {
    for second in ["\"b\"", "\"b${c}\""] {
        let errors = parse(&format!("x = [a {second}]\n")).errors;
        assert!(errors[0].message.starts_with("Expected a comma") && errors[0].span.start == 7, "{errors:?}");
    }
}
