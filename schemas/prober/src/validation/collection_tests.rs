//! The prober against a made-up provider that validates collections, and crashes on a null member.

use anyhow::Result;
use foreplan_schemas::validation::{Check, Constraint};
use foreplan_schemas::{Mode, Provider};
use serde_json::json;

use crate::plugin::{Problem, Step, Validator, Value};

struct Toy;

impl Validator for Toy {
    fn problems(&mut self, _: Mode, _: &str, config: &Value) -> Result<Option<Vec<Problem>>> {
        let mut problems = Vec::new();
        let mut refuse =
            |path: &str, message: &str| problems.push(Problem { path: path.into(), message: message.into() });
        if matches!(config.get("index"), Value::List(all) if all.iter().any(|it| *it.get("name") == Value::Null)) {
            return Ok(None);
        }
        if let Value::Map(tags) = config.get("tags") {
            if tags.keys().any(|key| key.len() > 12) {
                refuse("tags", "the maximum length for a key is 12 characters");
            }
            if tags.values().any(|value| matches!(value, Value::String(text) if text.len() > 20)) {
                refuse("tags", "the maximum length for a value is 20 characters");
            }
        }
        match config.get("zones") {
            Value::List(zones) if zones.len() > 3 => refuse("zones", "zones supports 3 item maximum"),
            Value::List(zones) if zones.len() < 2 => refuse("zones", "zones requires 2 item minimum"),
            _ => {}
        }
        if matches!(config.get("index"), Value::List(all) if !all.is_empty()) {
            refuse("index", "index must contain at most 4 elements of the first kind, got 0");
        }
        let is_status = |text: &str| text.len() == 3 && text.starts_with(['2', '4']) && text.parse::<u16>().is_ok();
        if matches!(config.get("index").at(&[Step::Index(0)]).get("status"), Value::String(text) if !is_status(text)) {
            refuse("index", r#"expected status to match regular expression "^[24]\\d\\d$""#);
        }
        Ok(Some(problems))
    }
}

#[test]
fn keys_values_lengths_and_patterns_are_found_after_a_crash() {
    let optional = |ty| json!({ "type": ty, "optional": true });
    let index = json!({ "name": { "type": "string", "required": true }, "status": optional(json!("string")) });
    let block = json!({
        "attributes": { "tags": optional(json!(["map", "string"])), "zones": optional(json!(["set", "string"])) },
        "block_types": { "index": { "nesting_mode": "list", "block": { "attributes": index } } },
    });
    let types = json!({ "resource_schemas": { "toy": { "block": block } } });
    let schemas = json!({ "format_version": "1.0", "provider_schemas": { "a/toy": types } }).to_string();
    let provider = Provider::from_terraform_json(schemas.as_bytes(), "a/toy", semver::Version::new(1, 0, 0)).unwrap();
    let block = &provider.resource(Mode::Managed, "toy").unwrap().block;

    let found = super::probe(&mut Toy, (Mode::Managed, "toy"), block, None).unwrap().constraints;
    let expected = [
        Constraint::Value { path: "tags".into(), any_of: vec![Check::MaxLength(20)] },
        Constraint::Value { path: "index.status".into(), any_of: vec![Check::Pattern(r"^[24]\d\d$".into())] },
        Constraint::Key { path: "tags".into(), any_of: vec![Check::MaxLength(12)] },
        Constraint::Length { path: "zones".into(), any_of: vec![Check::AtLeast(2.0)] },
        Constraint::Length { path: "zones".into(), any_of: vec![Check::AtMost(3.0)] },
    ];
    assert_eq!(found, expected);
}
