//! Extremely large input is reported, and does not affect the other findings.

use foreplan_tests::project::Project;

use crate::support::{GATED, findings, summary};

const NOTICE: &str = "hint not-analysed";

/// What is found in `text`, after making sure that a fault beside it is still found.
fn beside_a_fault(text: &str) -> Vec<String> {
    let mut found = summary(&Project::new(&[("main.tf", GATED), ("wild.tf", text)]), &[]);
    assert_eq!(found.remove(0), "main.tf:3 error unknown-count");
    found.iter().map(|line| line.split_once(' ').unwrap().1.to_owned()).collect()
}

fn locals(count: usize, first: &str, next: impl Fn(&str) -> String) -> String {
    let lines: String =
        (1..=count).map(|index| format!("l{index} = {}\n", next(&format!("local.l{}", index - 1)))).collect();
    format!("locals {{\nl0 = {first}\n{lines}}}\nresource \"terraform_data\" \"end\" {{\ninput = local.l{count}\n}}\n")
}

#[test]
fn a_long_chain_of_locals_gets_a_notice() {
    let found = beside_a_fault(&locals(20_000, "random_pet.name.id", str::to_owned));
    assert!((1..=40).contains(&found.len()) && found.iter().all(|it| it == NOTICE), "{found:?}");
}

#[test]
fn values_that_double_get_a_notice() {
    let doublings: [fn(&str) -> String; 4] = [
        |it| format!("[{it}, {it}]"),
        |it| format!("\"${{{it}}}${{{it}}}\""),
        |it| format!("flatten([{it}, {it}])"),
        |it| format!("{{ a = {it}, b = {it} }}"),
    ];
    for (double, first) in doublings.iter().flat_map(|double| [(double, "\"x\""), (double, "random_pet.name.id")]) {
        let found = beside_a_fault(&locals(60, first, double));
        // Text with an unknown in it is one unknown, however long.
        let stays_small = double(first).starts_with("\"${random");
        assert!(found.is_empty() == stays_small && found.iter().all(|it| it == NOTICE), "{}: {found:?}", double(first));
    }
}

#[test]
fn a_huge_result_gets_a_notice_that_names_the_limit() {
    for (value, limit) in [
        ("setproduct(range(1000), range(1000), range(1000))", "more than 1000000 parts"),
        ("length(format(\"%999999999s\", 1))", "16 MiB of text"),
        ("[for a in range(1000) : length([for b in range(1000) : length(range(1000))])]", "more than 5000000 steps"),
    ] {
        let found = findings(&Project::new(&[("main.tf", &locals(3, value, str::to_owned))]), &[]);
        assert!(found.len() == 1 && found[0]["message"].as_str().unwrap().contains(limit), "{found:?}");
        assert_eq!(found[0]["location"]["line"], 2, "only where the limit is reached");
    }
}

#[test]
fn an_endless_file_is_opaque() {
    assert_eq!(beside_a_fault(&locals(0, "file(\"/dev/zero\")", str::to_owned)), [""; 0]);
}

#[test]
fn a_cycle_does_not_hide_other_findings() {
    let cyclic = "locals {\na = local.b\nb = [local.a]\n}\nresource \"terraform_data\" \"a\" {\ninput = local.a\n}\n";
    assert_eq!(beside_a_fault(cyclic), ["error dependency-cycle"]);
    assert_eq!(beside_a_fault("module \"me\" {\nsource = \"./\"\n}\n"), [NOTICE]);
}

#[test]
fn a_hundred_million_instances_get_a_notice() {
    assert_eq!(beside_a_fault("resource \"terraform_data\" \"a\" {\ncount = 100000000\n}\n"), [NOTICE]);
}

#[test]
fn work_that_adds_up_over_instances_stops_at_the_plan_s_limit() {
    let slow = "[for a in range(100) : endswith(format(\"%999999s\", count.index), a)]";
    let found = beside_a_fault(&format!("resource \"terraform_data\" \"a\" {{\ncount = 2000\ninput = {slow}\n}}\n"));
    assert_eq!(found, [NOTICE]);
}

#[test]
fn a_large_value_that_is_only_passed_on_counts_towards_the_plan_limit() {
    let large = locals(15, "random_pet.name.id", |it| format!("[{it}, {it}]"));
    let reader = "resource \"terraform_data\" \"a\" {\ncount = 2000\ninput = local.l15\n}\n";
    let found = beside_a_fault(&(large + reader));
    assert!(!found.is_empty() && found.iter().all(|it| it == NOTICE), "{found:?}");
}

#[test]
fn a_file_too_large_or_too_deep_to_read_is_a_notice_and_no_error() {
    assert_eq!(
        beside_a_fault(&format!("locals {{\n  a = {}{}\n}}\n", "[".repeat(100_000), "]".repeat(100_000))),
        [NOTICE]
    );
    let project = Project::new(&[]);
    std::fs::File::create(project.path("huge.tf")).unwrap().set_len(1 << 32).unwrap();
    let run = project.run(&["check"]);
    assert!(run.status == 0 && run.stderr.contains("`huge.tf` is too large"), "{run:?}");
}

#[test]
fn modules_that_multiply_stop_at_the_plan_s_limit() {
    let call = |next: usize| {
        format!(
            "variable \"key\" {{\ndefault = 0\n}}\nmodule \"m\" {{\nsource = \"../m{next}\"\ncount = 1000\nkey = \"${{var.key}}-${{count.index}}\"\n}}\n"
        )
    };
    let project = Project::new(&[("a/main.tf", GATED), ("m4/main.tf", "variable \"key\" {}\n")]);
    (0..4).for_each(|depth| project.write(&format!("m{depth}/main.tf"), call(depth + 1)));
    let found = summary(&project, &[]);
    assert!(found[0] == "a/main.tf:3 error unknown-count" && found[1].ends_with("hint not-analysed"), "{found:?}");
}

#[test]
fn a_hundred_thousand_brackets_are_one_syntax_error() {
    assert_eq!(beside_a_fault(&format!("locals {{\n  a = {}\n}}\n", "[".repeat(100_000))), ["error syntax-error"]);
}

#[test]
fn every_refused_block_of_a_resource_is_reported() {
    let ingress =
        |port| format!("ingress {{\nprotocol = \"-1\"\nfrom_port = {port}\nto_port = {port}\nself = true\n}}\n");
    let blocks: String = (1..=150).map(ingress).collect();
    let found = beside_a_fault(&format!("resource \"aws_security_group\" \"a\" {{\n{blocks}}}\n"));
    assert_eq!(found.iter().filter(|line| line.ends_with("refused-request")).count(), 150, "{found:?}");
}
