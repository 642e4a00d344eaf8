//! `diff` and `fmt --diff` take shortcuts on large inputs, which must not change their results.

use foreplan_tests::project::Project;

const RULES: usize = 300;

/// `extra` goes into each rule.
fn security_group(ports: impl Iterator<Item = usize>, extra: &str) -> String {
    let rule = |port| format!("ingress {{\nfrom_port = {port}\nto_port = {port}\nprotocol = \"tcp\"\n{extra}}}\n");
    format!("resource \"aws_security_group\" \"main\" {{\n{}}}\n", ports.map(rule).collect::<String>())
}

#[test]
fn a_large_set_is_unchanged_if_its_blocks_only_move_or_gain_empty_values() {
    let project = Project::committed(&[("main.tf", &security_group(0..RULES, ""))]);
    for extra in ["", "cidr_blocks = []\ndescription = \"\"\n"] {
        project.write("main.tf", security_group((0..RULES).rev(), extra));
        let run = project.run(&["diff"]);
        assert!(run.stdout.starts_with("Compared 1 plan: no resources change."), "{run:?}");
    }
}

#[test]
fn the_one_changed_block_of_a_large_set_is_found() {
    let project = Project::committed(&[("main.tf", &security_group(0..RULES, ""))]);
    let reordered = security_group((0..RULES).rev(), "cidr_blocks = []\n");
    project.write("main.tf", reordered.replace("to_port = 123\n", "to_port = 999\n"));
    let run = project.run(&["diff"]);
    let details: Vec<&str> = run.stdout.lines().map(str::trim).filter(|line| line.starts_with("~ ingress")).collect();
    assert_eq!(details, ["~ ingress.to_port = 123 -> 999"], "{run:?}");
}

#[test]
fn the_patch_for_a_large_file_gives_the_formatted_file() {
    let resource = |index: usize| match index % 7 {
        0 | 1 => format!("resource \"terraform_data\" \"r{index}\" {{\ninput   = \"${{1}}\"\n}}\n"),
        _ => format!("resource \"terraform_data\" \"r{index}\" {{\n  input = 1\n}}\n"),
    };
    let list = "1,\n    1,\n".repeat(500);
    let text = format!("a=1\n{}locals {{\nlist = [\n{list}]\n }}", (0..500).map(resource).collect::<String>());
    for text in [text.replace('\n', "\r\n"), text] {
        let project = Project::committed(&[("main.tf", &text)]);
        let patch = project.run(&["fmt", "--diff"]).stdout;
        assert!(patch.matches("@@ -").count() > 50 && !patch.contains("\n-resource"), "{patch}");
        project.run(&["fmt"]);
        let formatted = project.read("main.tf");
        project.write("main.tf", &text);
        project.write("format.patch", patch);
        project.git(&["apply", "format.patch"]);
        assert_eq!(project.read("main.tf"), formatted);
    }
}
