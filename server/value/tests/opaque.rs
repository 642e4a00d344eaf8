//! A definite answer must hold whatever the opaque inputs are.

use foreplan_value::{Event, Marks};

use crate::support::{TERRAFORM_1_5, check, check_in, eval};

#[test]
fn an_opaque_that_could_decide_makes_an_unknown_unseen() {
    check(
        r#"
        opaque.bool && local.b ==> unseen
        opaque.bool ? local.s : "x" ==> unseen
        try(opaque.any.a, local.s) ==> unseen
        coalesce(opaque.string, local.s) ==> unseen
        "${opaque.string}${local.s}" != "" ==> unseen
        contains([opaque.string, local.s], "a") ==> unseen
        { for k in opaque.list : local.s => 1 } ==> unseen
        [for k in opaque.list : k if local.b] ==> unseen
        local.b ? length(opaque.list) : 1 ==> unseen
        keys(merge(opaque.any, local.o)) ==> unseen
        flatten([opaque.bool ? local.l : []]) ==> unseen
        join("", opaque.counted[*].id) ==> unseen
        length(toset(opaque.counted[*].id)) ==> unseen
        provider::aws::arn_parse(local.s) ==> unseen
        upper(opaque.unseen) ==> unseen
        tolist([local.ps, opaque.any])[0] ==> unseen with ["a",?]
        concat(opaque.unseen, local.ps) ==> unseen
        try(toset([opaque.list, [local.d]]), {}) ==> unseen
        (opaque.bool ? tomap({}) : local.m) ? 1 : 2 ==> unseen
        "#,
    );
    check_in(TERRAFORM_1_5, "opaque.bool && local.b ==> ?\nopaque.bool && false ==> known");
}

#[test]
fn an_unknown_that_wins_anyway_stays_unknown() {
    check(
        r#"
        join("", [opaque.string, local.s]) ==> ?
        opaque.bool ? local.s : local.pre ==> ?
        "${opaque.unseen}${local.s}" ==> ?
        merge(opaque.any, local.m) ==> ?
        length(toset([opaque.string, local.s])) ==> ?
        coalesce(local.s, opaque.string) ==> ?
        opaque.list[local.n] ==> ?
        random_string.counted[length(opaque.list)].id ==> ?
        "#,
    );
}

#[test]
fn known_inputs_give_known_results() {
    check(
        r#"
        opaque.bool ? 1 : 0 ==> known
        opaque.bool ? 1 : 1 ==> 1
        false ? parseint(opaque.string, 16) : ["a"] ==> ["a"]
        toset(formatlist("%s", [opaque.string])) ==> [known]
        opaque.bool && false ==> false
        length(opaque.any) ==> known
        length(opaque.counted) ==> known
        length([opaque.unseen, local.s]) ==> 2
        try(opaque.any.a, "x") ==> known
        try(length([opaque.any.a]), 0) ==> known
        can(opaque.any.a) ==> known
        contains([opaque.string, "a"], "a") ==> true
        provider::aws::arn_parse("x") ==> known
        base64gzip("x") ==> known
        opaque.bool ? { a = 1, b = local.s } : { a = 1, b = local.s } ==> {a:1,b:?}
        "#,
    );
}

#[test]
fn members_that_can_be_seen_are_kept() {
    check(
        r#"
        merge(opaque.any, { a = local.s }) ==> known with {a:?}
        merge(opaque.any, { a = 1 }).a ==> 1
        merge(opaque.unseen, { a = 1 }).a ==> unseen
        concat(opaque.list, [local.s]) ==> known with [?]
        concat(opaque.list, ["a"])[0] ==> known
        flatten([opaque.list, ["a"]]) ==> known with ["a"]
        toset(concat(opaque.list, [local.s])) ==> known with [?]
        toset(["a", opaque.string]) ==> known with ["a",known]
        values(tomap(merge(opaque.any, { a = 1 }))) ==> known with [1]
        { for k, v in merge(opaque.any, { a = local.s }) : v => k } ==> ?
        opaque.counted[*].id ==> known like ?
        [for r in values(opaque.keyed) : { id = r.id }] ==> known like {id:?}
        [for v in local.pl : local.s if opaque.bool] ==> known like ?
        merge([for k in opaque.list : { a = 1 }]...) ==> known
        "#,
    );
}

#[test]
fn a_member_that_may_not_be_there_is_assumed() {
    for text in [
        "merge({ a = local.s }, opaque.any).a",
        "opaque.counted[0].id",
        "opaque.keyed[opaque.string].id",
        r#"try(opaque.counted[0].id, "")"#,
        r#"lookup(opaque.keyed, "a", null).id"#,
        "one(opaque.counted[*].id)",
        "element(opaque.counted[*].id, 1)",
    ] {
        let value = eval(text).unwrap();
        assert!(value.is_unknown(), "{text}");
        assert!(matches!(value.trail.routes(Marks::ASSUMED)[0].origin().event, Event::Assumed(_)), "{text}");
    }
    assert!(!eval("merge(opaque.any, { a = local.s }).a").unwrap().marks().contains(Marks::ASSUMED));
}

#[test]
fn an_undecided_condition_is_on_the_trail() {
    for text in [
        "opaque.bool && local.b",
        r#"opaque.bool ? local.s : "x""#,
        "try(opaque.any.a, local.s)",
        "coalesce(opaque.string, local.s)",
        "{ for k in opaque.list : local.s => 1 }",
        r#""${opaque.string}${local.s}" != """#,
        r#"contains([opaque.string, local.s], "a")"#,
        "length(toset(opaque.counted[*].id))",
    ] {
        let trail = eval(text).unwrap().trail;
        assert!(trail.routes(Marks::UNKNOWN)[0].events().any(|event| *event == Event::Undecided), "{text}");
    }
}

#[test]
fn a_file_that_cannot_be_read_is_opaque() {
    check(
        r#"
        file("absent") ==> known
        try(file("absent"), "x") ==> "x"
        try(file("/outside"), "x") ==> known
        fileexists("absent") ==> false
        fileexists("/outside") ==> known
        templatefile("absent", { a = 1 }) ==> known
        templatefile("absent", { a = local.s }) ==> unseen
        templatefile("uses-a.tftpl", merge(opaque.any, { a = 1 })) ==> "v-1"
        fileset("/outside", "*") ==> known
        "#,
    );
    let value = eval(r#"templatefile("absent", { a = marked.stale })"#).unwrap();
    assert_eq!(value.trail.marks(), Marks::FILE | Marks::STALE);
}

#[test]
fn a_string_that_exists_is_not_empty() {
    check(
        r#"
        [opaque.arn != "", "" == opaque.arn, opaque.arn == null] ==> [true,false,false]
        [length(opaque.arn) > 0, length(opaque.arn) >= 1, 0 == length(opaque.arn)] ==> [true,true,false]
        [length(opaque.arn) < 1, 0 < length(opaque.arn), 1 > length(opaque.arn)] ==> [false,true,false]
        length(opaque.arn) > 1 ==> known
        length(opaque.arn) <= 1 ==> known
        opaque.arn == "a" ==> known
        substr(opaque.arn, 0, 0) == "" ==> known
        coalesce(opaque.arn, local.s) != "" ==> true
        coalesce(opaque.key_id, local.s) ==> unseen
        length(compact([opaque.arn, "", "a"])) ==> 2
        "${opaque.string}-a" == "" ==> false
        "${opaque.string}${opaque.string}" == "" ==> known
        can(tonumber("${opaque.string}1")) ==> known
        "#,
    );
    let is_assumed = |text| eval(text).unwrap().trail.has(Marks::ASSUMED);
    assert_eq!([r#"opaque.arn != """#, r#"opaque.key_id != """#].map(is_assumed), [false, true]);
}

#[test]
fn what_only_the_newest_engines_have() {
    use foreplan_value::{Dialect, Engine};
    check(r#"[contains(["a", null], null), contains(["a"], null)] ==> [true,false]"#);
    check_in(Dialect { engine: Engine::Terraform, minor: 15 }, r#"contains(["a", null], null) ==> error"#);
    check_in(
        Dialect::NEWEST_OPENTOFU,
        r#"
        assumenotnull(local.s) != null ==> unseen
        assumestringprefix("ab", "a") ==> "ab"
        length(assumelistlength(local.l, 2, 2)) ==> unseen
        convert(1, string) ==> "1"
        "#,
    );
}
