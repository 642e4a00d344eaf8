use foreplan_tests::project::Project;
use serde_json::Value;

/// A root with one `unknown-count` error, on line 3.
pub const GATED: &str = r#"resource "random_pet" "name" {}
resource "terraform_data" "gate" {
  count = length(random_pet.name.id)
}
"#;

pub fn findings(project: &Project, flags: &[&str]) -> Vec<Value> {
    project.findings(&[&["--min-severity", "hint"], flags].concat())
}

/// Each as `path:line severity rule`.
pub fn summary(project: &Project, flags: &[&str]) -> Vec<String> {
    let line =
        |it: &Value| format!("{}:{} {} {}", it["location"]["path"], it["location"]["line"], it["severity"], it["rule"]);
    findings(project, flags).iter().map(|finding| line(finding).replace('"', "")).collect()
}
