//! `diff --fail-on`: every changed file is compared, or reported as not compared, or read by no root.

mod data_files;
mod environments;
mod git;
mod roots;
mod terragrunt;

use foreplan_tests::project::Project;
use serde_json::Value;

/// A resource that a change of `expression` replaces.
fn disk(expression: &str) -> String {
    format!("resource \"terraform_data\" \"disk\" {{\n  triggers_replace = {expression}\n}}\n")
}

fn disk_module() -> String {
    disk("var.name") + "variable \"name\" {}\n"
}

fn call(source: &str) -> String {
    format!("module \"it\" {{\n  source = \"{source}\"\n  name   = \"a\"\n}}\n")
}

fn edit(project: &Project, name: &str, old: &str, new: &str) {
    let text = project.read(name);
    assert!(text.contains(old), "{name} has no {old}");
    project.write(name, text.replace(old, new));
}

fn reset(project: &Project) {
    project.git(&["reset", "--quiet", "--hard"]);
    project.git(&["clean", "--quiet", "--force", "-d"]);
}

/// Compares the output with `expected`, and checks that the exit status of both gates matches the output.
///
/// A change is `ROOT (ENVIRONMENT): ACTION ADDRESS`, with a `?` after an action that is not certain. What was not
/// compared is `ROOT! WORDS`, with any part of its message.
#[track_caller]
fn expect(project: &Project, arguments: &[&str], expected: &[&str]) {
    let gate = |what| project.run(&[&["diff", "--output-format", "json", "--fail-on", what], arguments].concat());
    let run = gate("destroy");
    let report: Value = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{run:?}"));
    let [changes, unseen] = ["changes", "unseen"].map(|name| report[name].as_array().unwrap());
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let change = |it: &Value| {
        let environment = it["environment"].as_str().map(|name| format!(" ({name})")).unwrap_or_default();
        let suffix = if it["certain"] == true { "" } else { "?" };
        format!("{}{environment}: {}{suffix} {}", text(&it["root"]), text(&it["action"]), text(&it["address"]))
    };
    let gaps = unseen.iter().map(|it| format!("{}! {}", text(&it["root"]), text(&it["message"])));
    let reported: Vec<String> = changes.iter().map(change).chain(gaps).collect();
    let fits = |(reported, expected): (&String, &&str)| match expected.split_once("! ") {
        Some((root, words)) => reported.starts_with(&format!("{root}! ")) && reported.contains(words),
        None => reported == expected,
    };
    assert!(reported.len() == expected.len() && reported.iter().zip(expected).all(fits), "{reported:#?}");

    let destroyed = || changes.iter().filter(|it| it["action"] == "delete" || it["action"] == "replace");
    assert_eq!(run.status, i32::from(destroyed().next().is_some() || !unseen.is_empty()));
    assert_eq!(gate("certain-destroy").status, i32::from(destroyed().any(|it| it["certain"] == true)));
}
