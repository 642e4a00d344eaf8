//! The parts of the interface that expressions do not reach.

use std::hash::{DefaultHasher, Hasher};

use foreplan_syntax::parse_expression;
use foreplan_value::{Constraint, Dialect, FileId, functions};

use crate::support::{TERRAFORM_1_5, World, eval, sketch};

#[test]
fn a_constraint_fills_in_defaults_and_converts() {
    let world = World(Dialect::NEWEST_TERRAFORM);
    let nested = r#"map(object({ a = optional(number, 1), b = optional(object({ c = optional(string, "c") }), {}) }))"#;
    for (ty, value, expected) in [
        (nested, r#"{ x = { a = "2", z = local.s }, y = { a = null } }"#, r#"{x:{a:2,b:{c:"c"}},y:{a:1,b:{c:"c"}}}"#),
        (nested, "merge(opaque.any, { x = {} })", r#"known with {x:{a:1,b:{c:"c"}}}"#),
        ("object({ a = string, c = optional(bool) })", "local.o", "?"),
        ("object({ a = string, c = bool })", "local.o", "error"),
        ("object({ a = string, b = optional(bool) })", "merge(opaque.any, { a = local.s })", "{a:?,b:known}"),
        ("set(string)", r#"["b", 1, "b"]"#, r#"["1","b"]"#),
        ("list", r#"[1, "a"]"#, r#"["1","a"]"#),
        (r#""map""#, "{ a = 1 }", "{a:1}"),
        ("tuple([string, number])", "[1]", "error"),
    ] {
        let constraint = Constraint::from_expr(&parse_expression(ty).unwrap(), FileId(0), &world).unwrap();
        assert_eq!(sketch(&constraint.apply(&eval(value).unwrap(), world.0)), expected, "{value} as {ty}");
    }
    for text in ["text", "list(string, number)", "optional(string)", "object([])"] {
        assert!(Constraint::from_expr(&parse_expression(text).unwrap(), FileId(0), &world).is_err(), "{text}");
    }
}

#[test]
fn a_value_prints_as_in_a_plan() {
    let value = eval(r#"{ id = local.s, "a b" = [1, opaque.any], key = sensitive(1), none = {} }"#).unwrap();
    let expected = "{\n  \"a b\" = [\n    1,\n    (cannot be determined),\n  ]\n  id    = (known after apply)\n  key   = (sensitive value)\n  none  = {}\n}";
    assert_eq!(value.to_string(), expected);
    assert_eq!(value.to_plan_json().opaque, serde_json::json!({ "a b": [false, true], "none": {} }));
}

#[test]
fn values_differ_only_when_they_surely_do() {
    for (left, right, expected) in [
        ("local.pl", r#"["b", "x"]"#, true),
        ("local.pl", r#"["a", "x"]"#, false),
        ("local.pre", r#""web""#, true),
        ("local.ps", r#"toset(["a"])"#, false),
        ("opaque.string", r#""a""#, false),
        ("null", "local.s", false),
    ] {
        assert_eq!(eval(left).unwrap().differs_from(&eval(right).unwrap()), expected, "{left} and {right}");
    }
}

#[test]
fn a_fingerprint_covers_types_refinements_and_trails() {
    let fingerprint = |text| {
        let mut hasher = DefaultHasher::new();
        eval(text).unwrap().fingerprint(&mut hasher);
        hasher.finish()
    };
    assert_eq!(fingerprint("local.recs"), fingerprint("local.recs"));
    for (left, right) in [("[1]", "tolist([1])"), ("local.s", "local.pre"), ("[marked.stale]", r#"["stale"]"#)] {
        assert_ne!(fingerprint(left), fingerprint(right), "{left} and {right}");
    }
}

#[test]
fn a_signature_says_which_engines_have_the_function() {
    let find = |name| functions().find(|function| function.name == name).unwrap();
    assert!(find("urldecode").is_in(Dialect::NEWEST_OPENTOFU) && !find("urldecode").is_in(Dialect::NEWEST_TERRAFORM));
    assert!(!find("templatestring").is_in(TERRAFORM_1_5));
    assert_eq!(find("join").variadic.as_ref().unwrap().ty.to_string(), "list(string)");
}
