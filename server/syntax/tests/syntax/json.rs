use foreplan_syntax::*;

use crate::outline;

#[track_caller]
fn reads(text: &str, expected: &str) {
    let file = parse_json(text);
    assert_eq!((outline::body(&file.body).as_str(), &file.errors[..]), (expected, &[][..]));
}

#[test]
fn blocks_come_from_their_label_counts() {
    reads(
        r#"{"//": "note", "resource": {"t": {"a": {"//": 1, "n": -1}, "b": {}}}, "provider": {"p": [{}, {"alias": "x"}]}}"#,
        r#"resource:t:a{n=(Negate 1)} resource:t:b{} provider:p{} provider:p{alias="x"}"#,
    );
}

#[test]
fn strings_are_templates_literals_or_expressions() {
    reads(
        r#"{"variable": {"v": {"type": "list(string)", "default": ["${a}"]}}, "locals": {"type": {"${k}": "${a}"}}}"#,
        r#"variable:v{type=list(string) default=["${a}"]} locals{type={<k>:<a>}}"#,
    );
    reads(
        r#"{"module": {"m": {"source": "${s}", "providers": {"p": "p.x", "p.y": "p"}, "depends_on": ["t.a"]}}}"#,
        r#"module:m{source=<s> providers={"p":p.x p.y:p} depends_on=[t.a]}"#,
    );
    reads(
        r#"{"terraform": {"required_providers": {"p": {"version": "~> 1", "configuration_aliases": ["p.x"]}}}}"#,
        r#"terraform{required_providers{p={"version":"~> 1" "configuration_aliases":[p.x]}}}"#,
    );
    assert_eq!(outline::body(&parse_json_variables(r#"{"resource": "${a}"}"#).body), r#"resource="${a}""#);
}

#[test]
fn only_known_or_dynamic_properties_become_blocks() {
    reads(
        r#"{"resource": {"t": {"n": {"tags": {"dynamic": "yes"}, "lifecycle": {"ignore_changes": ["tags"]},
            "rule": [{"dynamic": {"port": {"for_each": "${a}", "iterator": "i", "content": {"n": "${i.key}"}}}}]}}}}"#,
        r#"resource:t:n{tags={"dynamic":"yes"} lifecycle{ignore_changes=[tags]} rule{dynamic:port{for_each=<a> iterator=i content{n=<i.key>}}}}"#,
    );
}

#[test]
fn a_name_is_a_block_only_where_the_language_has_it() {
    reads(
        r#"{"terraform": {"cloud": {"workspaces": {"name": "${a}"}}}, "data": {"t": {"n": {"connection": "${a}"}}}}"#,
        r#"terraform{cloud{workspaces{name="${a}"}}} data:t:n{connection=<a>}"#,
    );
}

#[test]
fn spans_see_through_escapes() {
    let text = "\u{feff}{\"locals\": {\"é\": \"\\ud83d\\ude00\\n${f(\\\"k\\\", var.x)}\"}}";
    let mut spans = Vec::new();
    parse_json(text).body.walk_expressions(&mut |expr| spans.push(&text[expr.span.range()]));
    assert_eq!(spans[1..], [r#"f(\"k\", var.x)"#, r#"\"k\""#, "var.x", "var"]);
}

#[test]
fn errors_have_the_right_place() {
    let text = r#"{"locals": {"a": "${b.}", "c": 1, "c": 2}, "module": 3}"#;
    let file = parse_json(text);
    assert_eq!(outline::body(&file.body), "locals{a=BROKEN c=1} DAMAGED");
    assert_eq!(file.errors.iter().map(|error| &text[error.span.range()]).collect::<Vec<_>>(), [".", "\"c\"", "3"]);
    assert!(parse_json("{\"a\": 1,}").errors[0].message.contains("not valid JSON"));
}
