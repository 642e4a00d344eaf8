//! The rule must agree with the real provider on the examples of each bundled condition.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::{MemoryFiles, Settings};
use foreplan_rules::Checker;
use foreplan_schemas::conditions::{self, Example};
use semver::Version;
use serde_json::json;

/// The messages of the rule for one resource.
fn messages(source: &str, version: &Version, kind: &str, example: &Example) -> Vec<String> {
    let name = source.rsplit('/').next().unwrap();
    let root = json!({
        "terraform": { "required_providers": { name: { "source": source, "version": version.to_string() } } },
        "resource": { kind: { "example": example } },
    });
    let files = Arc::new(MemoryFiles::default());
    files.write(Path::new("/project/main.tf.json"), root.to_string());
    let findings = Checker::new(files, Settings::default()).check(&[PathBuf::from("/project")]).findings;
    findings.iter().filter(|it| it.rule == "invalid-combination").map(|it| it.message.to_string()).collect()
}

#[test]
fn each_failing_example_is_reported_and_no_passing_one() {
    let mut wrong = Vec::new();
    for (source, kind) in conditions::types() {
        let releases = foreplan_schemas::history_of(source).unwrap().releases();
        for condition in conditions::of(source, kind) {
            let version = &releases.iter().rfind(|it| condition.holds_in(&it.version)).unwrap().version;
            let [failing, passing] =
                [&condition.fails, &condition.passes].map(|it| messages(source, version, kind, it));
            if failing.is_empty() || !passing.is_empty() {
                wrong.push(format!("{kind} {:?}: {failing:?} {passing:?}", condition.fails));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
