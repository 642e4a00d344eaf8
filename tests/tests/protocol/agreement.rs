//! After any change to the files, the server must report the same findings as `check`.

use std::collections::BTreeSet;

use fastrand::Rng;
use foreplan_tests::case::{Case, cases_folder};
use foreplan_tests::client::{Client, range};
use foreplan_tests::edits::edited;
use foreplan_tests::project::Project;
use foreplan_tests::samples::{CHILD, FAULTY, ROOT, sound_root};
use serde_json::{Value, json};

/// The line, rule and message of each finding that sits in a file.
type Reported = BTreeSet<(u64, String, String)>;

/// Runs `check` on a file, which is equivalent to opening it in the editor.
fn checked(project: &Project, name: &str) -> Reported {
    let all = project.findings(&["--min-severity", "hint", ".", name]);
    let findings = all.iter().filter(|it| it["location"]["path"] == name);
    findings
        .map(|it| (it["location"]["line"].as_u64().unwrap(), it["rule"].to_string(), it["message"].to_string()))
        .collect()
}

fn published(diagnostics: &[Value]) -> Reported {
    let own = diagnostics.iter().filter(|it| !it["message"].as_str().unwrap().starts_with("At "));
    own.filter(|it| it["code"] != "not-checked")
        .map(|it| {
            let message = json!(it["message"].as_str().unwrap().replace('\n', " ")).to_string();
            (it["range"]["start"]["line"].as_u64().unwrap() + 1, it["code"].to_string(), message)
        })
        .collect()
}

/// As one change of the lines that differ.
fn change(old: &str, new: &str) -> Value {
    let (old, new): (Vec<&str>, Vec<&str>) = (old.split_inclusive('\n').collect(), new.split_inclusive('\n').collect());
    let start = old.iter().zip(&new).take_while(|(old, new)| old == new).count();
    let kept = old[start..].iter().rev().zip(new[start..].iter().rev()).take_while(|(old, new)| old == new).count();
    let lines = range((start as u32, 0), ((old.len() - kept) as u32, 0));
    json!([{ "range": lines, "text": new[start..new.len() - kept].concat() }])
}

#[test]
fn after_any_edits_the_diagnostics_are_those_of_a_fresh_check() {
    let (mut rng, mut cases) = (Rng::with_seed(4), Case::all_under(&cases_folder()).unwrap());
    cases.retain(|case| !case.expect.is_empty());
    rng.shuffle(&mut cases);
    let mut compared = 0;
    for case in &cases[..20] {
        let (project, saved) = (Project::new(&[]), Project::new(&[]));
        let mut files: Vec<(String, String, String)> = Vec::new();
        for (path, content) in case.files() {
            let (name, text) =
                (&*foreplan_analysis::relative_path("".as_ref(), &path), String::from_utf8(content).unwrap());
            [&project, &saved].iter().for_each(|it| it.write(name, &text));
            files.extend((name.ends_with(".tf") && !name.starts_with('.')).then(|| (name.into(), text.clone(), text)));
        }
        let mut client = Client::start(&project, json!({}));
        files.iter().for_each(|(name, text, _)| client.open(name, text));
        for round in 0..5 {
            for _ in 0..rng.usize(1..3) {
                let (name, text, original) = rng.choice(files.iter_mut()).unwrap();
                let new = edited(&mut rng, text, original);
                client.change(name, change(text, &new));
                saved.write(name, &new);
                *text = new;
            }
            for (name, ..) in &files {
                let expected = checked(&saved, name);
                compared += expected.len();
                println!("{}, round {round}, {name}: waiting for {expected:?}", case.name());
                client.diagnostics_when(name, |all| published(all) == expected);
            }
        }
    }
    assert!(compared > 50, "{compared}");
}

#[test]
fn a_branch_may_be_switched_under_the_server() {
    let project = Project::new(FAULTY);
    let mut client = Client::start(&project, json!({}));
    client.open("child/main.tf", CHILD);
    client.diagnostics("child/main.tf", 1);

    std::fs::remove_dir_all(project.path("child")).unwrap();
    project.write("main.tf", sound_root());
    (0..1200).for_each(|index| project.write(&format!("many/m{}/f{index}.tf", index % 40), ""));
    project.write("many/m7/broken.tf", "terraform {}\nlocals {");
    client.diagnostics("child/main.tf", 0);
    client.diagnostics("many/m7/broken.tf", 1);

    std::fs::remove_dir_all(project.path("many")).unwrap();
    project.write("child/main.tf", CHILD);
    project.write("main.tf", ROOT);
    client.diagnostics("many/m7/broken.tf", 0);
    client.diagnostics("child/main.tf", 1);
}

// Windows cannot delete the working folder of a process.
#[cfg(unix)]
#[test]
fn the_whole_workspace_may_be_deleted_under_the_server() {
    let project = Project::new(FAULTY);
    let mut client = Client::start(&project, json!({}));
    client.diagnostics("child/main.tf", 1);
    std::fs::remove_dir_all(project.root()).unwrap();
    client.diagnostics("child/main.tf", 0);
    client.open("main.tf", "locals {");
    client.diagnostics("main.tf", 1);
}
