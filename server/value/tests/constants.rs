//! Results that were checked against the real Terraform, for where its rules are easy to get wrong.

use crate::support::{TERRAFORM_1_5, check, check_in};

#[test]
fn numbers_have_the_precision_of_their_source() {
    check(
        r#"
        0.1 + 0.2 ==> 0.3
        length("a") / length("abc") ==> 0.33333333333333333334
        9007199254740993 * 1e20 ==> 900719925474099300000000000000000000
        -7 % 2 ==> -1
        ceil(log(8, 2)) ==> 3
        format("%v %.2f %05d %x", 1000000, 2.675, -42, 255) ==> "1e+06 2.67 -0042 ff"
        "#,
    );
}

#[test]
fn text_functions() {
    check(
        r#"
        substr("é👍🏽ß", 1, 1) ==> "👍🏽"
        jsonencode({ b = "<", a = [1.50, null] }) ==> "{\"a\":[1.5,null],\"b\":\"\\u003c\"}"
        yamlencode({ a = [1, { b = "c" }] }) ==> "\"a\":\n- 1\n- \"b\": \"c\"\n"
        yamldecode("a: [yes, 1.5, x]") ==> {a:[true,1.5,"x"]}
        replace("ab", "/(a)/", "<$1>") ==> "<a>b"
        cidrsubnets("10.0.0.0/16", 8, 4, 8) ==> ["10.0.0.0/24","10.0.16.0/20","10.0.32.0/24"]
        formatdate("EEE, D MMM YY", timeadd("2024-02-28T23:00:00Z", "1h30m")) ==> "Thu, 29 Feb 24"
        fileset(".", "**/*.txt") ==> ["a.txt","deep/c.txt"]
        "#,
    );
}

#[test]
fn failures_come_where_terraform_has_them() {
    check(
        r#"
        "a${local.l}" ==> ?
        element(local.d, null) ==> ?
        regex("(", local.s) ==> error
        convert(local.m, list(string)) ==> ?
        setproduct([], local.t) ==> []
        length(setproduct(local.t, ["a"])) > 0 ==> true
        [][0] || true ==> true
        local.m ? 1 : 2 ==> ?
        [for v in ["a"] : v if local.st] ==> error
        false ? (1 ? ["a"] : []) : 10 ==> error
        { for v in toset([null, local.s]) : v => 1 } ==> ?
        { for v in ["a", local.s, "a"] : v => 1 } ==> error
        length(local.ps) >= 0 ==> true
        length(local.l) > 1e20 ==> false
        toset([tolist(null), toset(["a"])]) ==> error
        true ? [["a"], ["b", "c"]] : tolist([]) ==> error
        true ? [] : { a = [][0] } ==> error
        cidrsubnets("0.0.0.0/8", 1) ==> error
        true ? 1 : "a${[][0]}" ==> "1"
        "#,
    );
}

#[test]
fn older_engines() {
    check_in(
        TERRAFORM_1_5,
        r#"
        local.o["absent"] ==> ?
        [for v in local.l : v if [][0]] ==> ?
        tomap(local.m) != {} ==> ?
        formatlist("%v", null) ==> ["null"]
        format("%v", null) ==> "null"
        "#,
    );
}
