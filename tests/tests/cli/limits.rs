//! Input that is far past real use costs only itself.

use foreplan_tests::project::Project;

use crate::support::{GATED, summary};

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
    assert_eq!(beside_a_fault(&locals(20_000, "random_pet.name.id", str::to_owned)), ["hint not-analysed"]);
}

#[test]
fn values_that_double_turn_opaque() {
    let doublings: [fn(&str) -> String; 4] = [
        |it| format!("[{it}, {it}]"),
        |it| format!("\"${{{it}}}${{{it}}}\""),
        |it| format!("flatten([{it}, {it}])"),
        |it| format!("{{ a = {it}, b = {it} }}"),
    ];
    for (double, first) in doublings.iter().flat_map(|double| [(double, "\"x\""), (double, "random_pet.name.id")]) {
        assert_eq!(beside_a_fault(&locals(60, first, double)), [""; 0], "{}", double(first));
    }
}

#[test]
fn huge_results_and_endless_files_are_opaque() {
    for value in
        ["setproduct(range(1000), range(1000), range(1000))", "file(\"/dev/zero\")", "format(\"%999999999s\", 1)"]
    {
        assert_eq!(beside_a_fault(&locals(0, value, str::to_owned)), [""; 0], "{value}");
    }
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

#[cfg(unix)]
#[test]
fn a_file_outside_the_workspace_is_not_read_even_through_a_link() {
    let (project, elsewhere) =
        (Project::new(&[("main.tf", ""), ("inside.txt", "seen")]), Project::new(&[("secret.txt", "hidden")]));
    std::os::unix::fs::symlink(elsewhere.path("secret.txt"), project.path("link.txt")).unwrap();
    let outside = format!("file({:?})", elsewhere.path("secret.txt").to_str().unwrap());
    let run = project.run(&["eval", "file(\"inside.txt\")", "file(\"link.txt\")", &outside]);
    assert!(run.stdout.contains("seen") && !run.stdout.contains("hidden"), "{run:?}");
}
