use foreplan_syntax::*;

use crate::outline;

#[track_caller]
fn reads(source: &str, expected: &str) {
    let file = parse(&format!("x = {source}\n"));
    assert_eq!(file.errors, [], "{source}");
    assert_eq!(outline::body(&file.body), format!("x={expected}"));
    assert_eq!(outline::expr(&parse_expression(source).unwrap()), expected);
}

#[test]
fn operators_bind_as_in_terraform() {
    reads("a || b && c == d < e + f * g", "(Or a (And b (Equal c (Less d (Add e (Multiply f g))))))");
    reads("a - b - c % d / e", "(Subtract (Subtract a b) (Divide (Remainder c d) e))");
    reads("!a.b == -c[0] * -2", "(Equal (Not a.b) (Multiply (Negate c[0]) (Negate 2)))");
    reads("a ? b : c ? d : e || f", "(If a b (If c d (Or e f)))");
}

#[test]
fn numbers_keep_their_digits() {
    reads("[123456789012345678901234567890, 1.50, 1e999, 007]", "[123456789012345678901234567890 1.50 1e999 007]");
}

#[test]
fn splats_take_what_terraform_gives_them() {
    reads("a[*].b[0].c", "a*(.b[0].c)");
    reads("a.*.b.0[1].c", "a*(.b[0])[1].c");
    reads("a[*].b[*].c", "a*(.b*(.c))");
    reads("a.0.b", "a[0].b");
}

#[test]
fn calls_keep_their_namespace() {
    reads("provider::aws::arn_parse(a, b...)", "provider::aws::arn_parse(a b...)");
}

#[test]
fn objects_keep_duplicate_keys() {
    reads("{ a = 1, \"a\" : 2, a = 3 }", r#"{"a":1 "a":2 "a":3}"#);
    reads("{\n  (a) = b ? 1 : 2 # c\n\n  null : [1]\n  -1 = {},\n}", r#"{a:(If b 1 2) "null":[1] (Negate 1):{}}"#);
}

#[test]
fn line_breaks_mean_nothing_in_brackets() {
    reads("{ for k, v in m : k => v\n ? 1\n : 2... if v\n }", "(For k,v m k (If v 1 2) v grouped)");
    reads("[!\na, -\nb, -\n1]", "[(Not a) (Negate b) (Negate 1)]");
    reads("[for\r\nv in m : v]", "(For v m v)");
    reads("\"%{ if a &&\n b }c%{ endif }\"", r#"<(If (And a b) <"c"> <>)>"#);
}

#[test]
fn heredocs_end_at_their_own_delimiter() {
    let file = parse("a = <<EOT\nEOT\nb = 1\nc = <<EOT\nEOT x\n  EOT  \n");
    assert_eq!((outline::body(&file.body), file.errors), (r#"a="" b=1 c="EOT x\n""#.into(), vec![]));
}

#[test]
fn escapes_are_read_in_quotes_only() {
    reads(r#""%{ if a }\n\"\u00e9%{ else }$${b}%{ endif }""#, r#"<(If a <"\n\"é"> <"${b}">)>"#);
    reads("<<E\n\\n%%{a}\nE", r#""\\n%{a}\n""#);
}

#[test]
fn heredocs_lose_their_common_indentation() {
    reads("<<-E\n    a\n\n  \n      ${b} c\n    E", r#"<"a\n\n  \n  " b " c\n">"#);
    reads("<<-E\n  a\n${b}\n  E", r#"<"  a\n" b "\n">"#);
    reads("<<-E\r\n  a\r\n   b\r\n  E", r#""a\r\n b\r\n""#);
}

#[test]
fn a_tilde_strips_within_one_line() {
    reads(r#""a ${~ b ~} c""#, r#"<"a" b "c">"#);
    reads("<<E\n5 % \n${~b}\nE", r#"<"5 % " b "\n">"#);
    reads("<<E\n%{ for v in m ~}\n  ${v}\n%{ endfor ~}\nE", r#"<(For v m <"  " v "\n">)>"#);
}

#[test]
fn only_a_lone_interpolation_passes_through() {
    reads(r#""${a}""#, "<a>");
    reads(r#"" ${~a}""#, r#"<a "">"#);
    reads("<<E\n${a~}\nE", r#"<a "">"#);
    assert_eq!(outline::expr(&parse_template("${a}").unwrap()), "<a>");
    assert_eq!(outline::expr(&parse_template("\"a\\\n${b}").unwrap()), r#"<"\"a\\\n" b>"#);
}

#[test]
fn broken_expressions_are_refused() {
    let sources =
        ["", "a b", "{ a }", "{ a = }", "{ a = 1 b = 2 }", "{,}", "a { b = 1 }", "\"a\nb\"", "{ a = 1 +\n2 }"];
    for source in sources.into_iter().chain(["\"${}\"", "\"%{ if a }\"", "\"%{ endif }\"", "\"\\q${a}\"", "[1 2]"]) {
        assert!(parse_expression(source).is_err(), "{source}");
    }
}
