//! The conditions that clouds check during the apply.

use std::path::Path;

use foreplan_schemas::conditions::{Condition, Entry};

/// Each condition, with its resource type and its text.
fn conditions() -> Vec<(String, Condition)> {
    let mut conditions = Vec::new();
    for file in Path::new(env!("CARGO_MANIFEST_DIR")).join("refusals").read_dir().unwrap() {
        let text = std::fs::read_to_string(file.unwrap().path()).unwrap();
        let entries = Entry::split(&text).1.into_iter();
        conditions.extend(entries.map(|it| (format!("{}{}", it.resource, it.body), it.parse().unwrap())));
    }
    assert!(!conditions.is_empty());
    conditions
}

#[test]
fn each_condition_names_its_source() {
    for (text, condition) in conditions() {
        assert!(!condition.source.trim().is_empty(), "{text}");
    }
}

#[test]
fn each_condition_has_one_requirement() {
    for (text, condition) in conditions() {
        let count = condition.require.len() + condition.forbid.len() + usize::from(!condition.require_any.is_empty());
        assert_eq!(count, 1, "{text}");
    }
}
