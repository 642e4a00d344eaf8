//! A result's trail is that of exactly what it depends on.

use foreplan_value::{Event, Loss, Marks};

use crate::support::eval;

/// Where the mark ends up: on the top level, only on members, or nowhere.
fn check(mark: Marks, place: &str, expressions: &[&str]) {
    for text in expressions {
        let value = eval(text).unwrap();
        let found = if value.trail.has(mark) {
            "top"
        } else if value.marks().intersects(mark) {
            "member"
        } else {
            "none"
        };
        assert_eq!(found, place, "{text}");
    }
}

#[test]
fn what_is_not_used_leaves_no_trail() {
    check(
        Marks::STALE,
        "none",
        &[
            "length([marked.stale, 1])",
            "keys({ k = marked.stale })",
            r#"lookup({ a = 1 }, "a", marked.stale)"#,
            "merge({ a = marked.stale }, { a = 1 })",
            r#"true ? "x" : marked.stale"#,
            r#"false && marked.stale == "x""#,
            "[marked.stale, 1][1]",
            r#"coalesce("x", marked.stale)"#,
            "{ a = marked.stale } != null",
            r#"templatefile("uses-a.tftpl", { a = 1, b = marked.stale })"#,
        ],
    );
}

#[test]
fn operations_that_keep_the_shape_keep_each_trail_on_its_leaf() {
    check(
        Marks::TURNS_UNKNOWN,
        "member",
        &[
            r#"concat([marked.turns_unknown], ["x"])"#,
            "values(tomap({ a = marked.turns_unknown }))",
            r#"toset([marked.turns_unknown, "x"])"#,
            "[for v in [marked.turns_unknown] : upper(v)]",
            r#"formatlist("%s", [marked.turns_unknown])"#,
            "flatten([[marked.turns_unknown]])",
            r#"zipmap(["a"], [marked.turns_unknown])"#,
        ],
    );
}

#[test]
fn operations_that_lose_everything_raise_the_trail() {
    check(
        Marks::TURNS_UNKNOWN,
        "top",
        &[
            "try([marked.turns_unknown], [])",
            "compact([marked.turns_unknown])",
            "distinct([marked.turns_unknown])",
            r#"length(toset([marked.turns_unknown, "x"]))"#,
            r#"tolist(toset([marked.turns_unknown, "x"]))"#,
            "{ (marked.turns_unknown) = 1 }",
            r#"[for v in [marked.turns_unknown] : 1 if v != ""]"#,
            "jsonencode({ a = marked.turns_unknown, b = opaque.any })",
        ],
    );
    check(Marks::STALE, "member", &["try([marked.stale], [])", "compact([marked.stale])"]);
    check(Marks::STALE, "top", &["md5(jsonencode([marked.stale]))", r#"opaque.bool ? marked.stale : "x""#]);
}

#[test]
fn a_switch_does_not_pass_on_its_changes() {
    check(Marks::CHANGES, "none", &[r#"marked.changes == "a" ? 1 : 2"#, "{ changes = 1 }[marked.changes]"]);
    check(Marks::BY_DEFAULT, "top", &[r#"marked.default == "a" ? 1 : 2"#, "try(marked.default.missing, 1)"]);
}

#[test]
fn a_known_result_does_not_say_it_is_unknown() {
    check(
        Marks::UNKNOWN | Marks::IMPURE,
        "none",
        &[
            r#""app-${uuid()}" != """#,
            r#"startswith("app-${timestamp()}", "app")"#,
            "length(local.o)",
            "local.b ? 1 : 1",
            "length(local.ps) > 0",
        ],
    );
}

#[test]
fn the_time_of_the_plan_settles_at_a_day() {
    check(
        Marks::IMPURE,
        "top",
        &[
            "plantimestamp()",
            r#"formatdate("YYYY-MM-DD hh", plantimestamp())"#,
            r#"formatdate("YYYY", timestamp())"#,
            "substr(plantimestamp(), 11, 2)",
            r#"bcrypt("x")"#,
        ],
    );
    check(
        Marks::IMPURE,
        "none",
        &[
            "length(plantimestamp())",
            r#"formatdate("YYYY-MM-DD 'hh'", plantimestamp())"#,
            r#"timecmp(plantimestamp(), "2000-01-01T00:00:00Z")"#,
            "substr(plantimestamp(), 0, 10)",
        ],
    );
}

#[test]
fn a_misplanned_order_shows_only_where_the_order_matters() {
    check(
        Marks::MISPLANNED,
        "member",
        &["[for v in local.ps : v]", "local.ps[*]", "flatten([for v in local.ps : [v]])"],
    );
    check(Marks::MISPLANNED, "top", &["[for v in local.ps : v][0]", r#"length(matchkeys(["a"], ["k"], local.pl))"#]);
    check(
        Marks::MISPLANNED,
        "none",
        &[
            "length([for v in local.ps : v])",
            "toset([for v in local.ps : v])",
            "sort([for v in local.ps : v])",
            r#"contains([for v in local.ps : v], "a")"#,
            "{ for r in [for r in toset(local.recs) : r] : r.name => r }",
            r#"[for v in local.ps : "k"]"#,
            r#"[for r in toset([{ a = "1", b = local.s }, { a = "2", b = "x" }]) : r.a]"#,
        ],
    );
}

#[test]
fn the_step_that_lost_the_shape_is_named() {
    let function = |name: &str| Some(Loss::Function(name.into()));
    for (text, expected) in [
        ("try(local.pm, {})", function("try")),
        ("length(toset(local.pl))", function("toset")),
        ("compact(local.pl)", function("compact")),
        ("flatten([local.l])", function("flatten")),
        ("{ for v in local.pl : v => 1 }", Some(Loss::Key)),
        (r#"[for v in local.pl : v if v != ""]"#, Some(Loss::Filter)),
        ("local.b ? 1 : 0", Some(Loss::Condition)),
        ("upper(local.s)", None),
    ] {
        let trail = eval(text).unwrap().trail;
        let lost = trail.routes(Marks::UNKNOWN)[0].events().find_map(|event| match event {
            Event::Lost(loss) => Some(loss.clone()),
            _ => None,
        });
        assert_eq!(lost, expected, "{text}");
    }
}

#[test]
fn a_sensitive_value_is_never_shown() {
    for text in
        [r#"upper(sensitive("hush"))"#, r#"{ (sensitive("hush")) = 1 }"#, r#"[for v in sensitive(["hush"]) : v]"#]
    {
        assert_eq!(eval(text).unwrap().to_string(), "(sensitive value)");
    }
    assert!(!eval(r#"tonumber(sensitive("hush"))"#).unwrap_err().to_string().contains("hush"));
    assert_eq!(
        eval(r#"[sensitive("hush"), 1]"#).unwrap().redacted().to_plan_json().after,
        serde_json::json!([null, 1])
    );
}
