//! Compares the evaluator with what real plans knew about each expression in measured.json.

use foreplan_value::{Dialect, Engine};
use serde_json::Value as Json;

use crate::support::{TABLE, World};

fn check(name: &str, engine: Engine, minor: u32) {
    let rows = TABLE["rows"].as_array().unwrap();
    let (mut wrong, mut undecided) = (Vec::new(), Vec::new());
    for row in rows {
        let (text, expected): (&str, &Json) = (row["expr"].as_str().unwrap(), row["differs"].get(name).unwrap_or(row));
        match World(Dialect { engine, minor }).eval(text) {
            Ok(value) if value.holds_opaque() => undecided.push(text),
            Err(_) if expected.get("error").is_some() => {}
            Ok(value)
                if expected.get("after") == Some(&value.to_plan_json().after)
                    && expected["after_unknown"] == value.to_plan_json().after_unknown => {}
            other => wrong.push(format!("{text}\n  plan: {expected}\n  ours: {:?}", other.map(|it| it.to_plan_json()))),
        }
    }
    println!("{name}: {} rows, {} wrong, undecided: {undecided:?}", rows.len(), wrong.len());
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(undecided.len() * 50 <= rows.len(), "{undecided:#?}");
}

#[test]
fn newest_terraform() {
    check("terraform=1.15.5", Engine::Terraform, 15);
}

#[test]
fn terraform_without_refinements() {
    check("terraform=1.5.7", Engine::Terraform, 5);
}

#[test]
fn terraform_releases_between() {
    for (name, minor) in
        [("terraform=1.7.5", 7), ("terraform=1.9.8", 9), ("terraform=1.11.2", 11), ("terraform=1.13.5", 13)]
    {
        check(name, Engine::Terraform, minor);
    }
}

#[test]
fn opentofu() {
    check("opentofu=1.9.1", Engine::OpenTofu, 9);
    check("opentofu=1.11.5", Engine::OpenTofu, 11);
}
