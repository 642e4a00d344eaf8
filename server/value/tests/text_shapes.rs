//! What is kept about a string that is only partly known.

use foreplan_syntax::parse_expression;
use foreplan_value::*;

use crate::support::World;

fn eval_with(text: &str, x: &Value) -> Value {
    let bindings = [("x".into(), x.clone())];
    evaluate(&parse_expression(text).unwrap(), FileId(0), &World(Dialect::NEWEST_TERRAFORM), &bindings).unwrap()
}

/// Literals as they are, and each gap as the bounds of its length.
fn sketch(value: &Value) -> String {
    let part = |part: &TextPart| match part {
        TextPart::Literal(text) => text.clone(),
        TextPart::Gap(gap) => format!("<{}..{}>", gap.shortest, gap.longest.map_or(String::new(), |it| it.to_string())),
    };
    TextShape::of(value).parts().iter().map(part).collect()
}

fn fits(parts: &[TextPart], text: &[char]) -> bool {
    match parts.split_first() {
        None => text.is_empty(),
        Some((TextPart::Literal(literal), rest)) => {
            text.strip_prefix(&literal.chars().collect::<Vec<_>>()[..]).is_some_and(|text| fits(rest, text))
        }
        Some((TextPart::Gap(gap), rest)) => {
            let allowed = text.iter().take_while(|it| gap.characters.contains(**it)).count();
            (gap.shortest..=allowed.min(gap.longest.unwrap_or(allowed))).any(|length| fits(rest, &text[length..]))
        }
    }
}

#[test]
fn literals_and_lengths_pass_through_templates_and_functions() {
    for x in [Value::opaque(Type::String, AtPlan::Known), Value::unknown(Type::String)] {
        for (text, expected) in [
            (r#""a_${x}-${1}""#, "a_<0..>-1"),
            (r#""%{ for it in ["a", "b"] }${it}${x}%{ endfor }""#, "a<0..>b<0..>"),
            (r#"format("%s_%02d%%%5s", "a${x}", 7, x)"#, "a<0..>_07%<0..>"),
            (r#"formatlist("%s-%s", ["a"], "b${x}")[0]"#, "a-b<0..>"),
            (r#"join("-", ["a", x], [md5(x)])"#, "a-<0..>-<32..32>"),
            (r#"lower("A${x}")"#, "a<0..>"),
            (r#"upper(tostring("a${x}"))"#, "A<0..>"),
            (r#"replace("a_b${x}", "_", "--")"#, "a--b<0..>"),
            (r#"replace("a_B${x}", "/[^a-z]+/", "")"#, "a<0..>"),
            (r#"replace("a_b${x}", "a_", "")"#, "<0..>"),
            (r#"substr("ab${sha1(x)}", 1, 9)"#, "b<8..8>"),
            (r#"substr("${x}abcdef", 0, 4)"#, "<4..>"),
            (r#"substr(uuid(), -4, -1)"#, "<4..4>"),
            (r#"trimspace(" a${x}b ")"#, "a<0..>b"),
            (r#"trim("${x}-a-", "-")"#, "<0..><0..1>a"),
            (r#"trimsuffix(trimprefix("ab${x}cd", "a"), "d")"#, "b<0..>c"),
            (r#"formatdate("YYYY-MM", x)"#, "<4..4>-<2..2>"),
            (r#"opaque.bool ? "a${md5(x)}bc" : "a${md5(x)}d""#, "a<32..32><1..2>"),
            (r#"opaque.bool ? "a${x}" : null"#, "<0..>"),
            (r#"strrev("a${x}")"#, "<0..>"),
        ] {
            assert_eq!(sketch(&eval_with(text, &x)), expected, "{text}");
        }
    }
}

#[test]
fn every_real_result_fits_the_shape() {
    const TEXTS: [&str; 6] = [
        r#""${x}_A-""#,
        r#"" -a${x}""#,
        r#""a-${x}-b ${x}""#,
        r#""é${md5(x)}-""#,
        r#""${substr(sha1(x), 0, 3)}_${x}""#,
        r#"(x == "a" ? "-long_" : "B")"#,
    ];
    const EDITS: [&str; 20] = [
        "@",
        "lower(@)",
        "upper(@)",
        "title(@)",
        "chomp(@)",
        "trimspace(@)",
        r#"trim(@, "-a0123456789")"#,
        r#"trimprefix(@, "a-a")"#,
        r#"trimsuffix(@, "a_A-")"#,
        r#"replace(@, "-", "")"#,
        r#"replace(@, "a", "x_")"#,
        r#"replace(@, "/[^a-z]/", "-")"#,
        r#"replace(@, "/\\W+/", "")"#,
        "substr(@, 0, 3)",
        "substr(@, 2, 4)",
        "substr(@, 1, -1)",
        "substr(@, -3, 2)",
        "substr(@, -2, 0)",
        r#"format("%v|%.2s", @, x)"#,
        r#"join(x, ["-", @])"#,
    ];
    let opaque = Value::opaque(Type::String, AtPlan::Known);
    for text in TEXTS {
        for edited in EDITS.iter().flat_map(|outer| EDITS.map(|inner| outer.replace('@', &inner.replace('@', text)))) {
            let shape = TextShape::of(&eval_with(&edited, &opaque));
            for x in ["", "a", "-", " a-B_c \n", "Éİß\r\n"] {
                let real = eval_with(&edited, &Value::string(x));
                let characters: Vec<char> = real.as_str().unwrap().chars().collect();
                assert!(fits(shape.parts(), &characters), "{edited} with {x:?} is {real}");
            }
        }
    }
}

#[test]
fn a_shape_stays_small_when_a_string_is_doubled_many_times() {
    let mut value = eval_with(r#""a${x}""#, &Value::unknown(Type::String));
    for _ in 0..100 {
        value = eval_with(r#""${x}${x}""#, &value);
    }
    let shape = value.text_shape().unwrap();
    assert!(shape.parts().len() < 100 && shape.as_gap().shortest == usize::MAX);
}
