use serde_json::{Value as Json, json};

use super::*;

/// The string `?` stands for a value that cannot be determined, and `?` in a longer string for such a part.
impl Node for Json {
    fn content(&self) -> Content<Self> {
        match self {
            Json::Null => Content::Unset,
            Json::String(text) if text == "?" => Content::Undetermined,
            Json::String(text) if text.contains('?') => Content::Partial(text.clone()),
            Json::Array(items) => Content::List(items.clone()),
            Json::Object(_) => Content::Object { is_empty: false },
            literal => Content::Literal(Literal::deserialize(literal).unwrap()),
        }
    }

    fn member(&self, name: &str) -> Self {
        self[name].clone()
    }

    fn members(&self) -> Option<Vec<Self>> {
        Some(self.as_object()?.values().cloned().collect())
    }
}

fn violated(condition: &str, configs: Json) -> Vec<usize> {
    let condition: Condition = toml::from_str(condition).unwrap();
    configs.as_array().unwrap().iter().map(|config| condition.violations(config).len()).collect()
}

#[test]
fn an_undetermined_or_empty_value_violates_nothing() {
    let configs = json!([
        { "type": "small", "iops": 3 }, { "type": "?", "iops": 3 }, { "type": "small", "iops": "?" },
        { "type": "small", "iops": 0 }, { "type": "SMALL", "iops": 3 }, { "iops": 3 },
    ]);
    assert_eq!(violated("when.type = 'small'\nforbid = ['iops']", configs), [1, 0, 0, 0, 0, 0]);
    let configs = json!([{ "type": "small" }, { "type": "?" }, { "type": "Fast" }, {}]);
    assert_eq!(violated("when.type.not = 'fast'\nrequire.size.set = true", configs), [1, 0, 0, 0]);
}

#[test]
fn a_default_stands_only_for_an_unset_argument() {
    let condition = "defaults.kind = 'zip'\nwhen.kind = 'zip'\nrequire.runtime.set = true";
    assert_eq!(
        violated(condition, json!([{}, { "kind": "?" }, { "kind": "image" }, { "runtime": "a" }])),
        [1, 0, 0, 0]
    );
}

#[test]
fn every_alternative_must_certainly_fail() {
    let configs = json!([{}, { "a": "?" }, { "b": [] }, { "b": ["x"] }]);
    assert_eq!(violated("require_any = { a.set = true, b.set = true }", configs), [1, 0, 0, 0]);
}

#[test]
fn a_value_is_missing_from_others_only_if_all_of_them_are_known() {
    let with = |index: Json| json!({ "field": [{ "name": "a" }, { "name": "b" }], "key": "a", "index": index });
    let configs = [json!(null), json!([{ "key": "b" }]), json!([{ "key": "?" }]), json!("?")].map(with);
    assert_eq!(violated("require.'field.name'.among = ['key', 'index.key']", json!(configs)), [1, 0, 0, 0]);
}

#[test]
fn each_block_is_checked_alone_and_can_read_the_resource() {
    let condition = "within = 'disk'\nwhen.boot = true\nrequire.size.at_most = '/limit'";
    let disks = json!([{ "boot": true, "size": 9 }, { "boot": false, "size": 9 }, { "boot": true, "size": 6 }]);
    let configs =
        json!([{ "limit": 5, "disk": disks }, { "limit": 6, "disk": disks }, { "limit": "?", "disk": disks }]);
    assert_eq!(violated(condition, configs), [2, 1, 0]);
}

#[test]
fn repetitions_and_counts_are_found() {
    let configs = json!([{ "ports": [1, "?", 1] }, { "ports": [1, "?", "?"] }, { "ports": "?" }, {}]);
    assert_eq!(violated("require.ports.unique = true", configs.clone()), [1, 0, 0, 0]);
    assert_eq!(violated("require.ports.count.at_most = 2", configs), [1, 1, 0, 0]);
}

#[test]
fn a_block_is_empty_only_if_it_is_written_and_sets_nothing() {
    let blocks =
        json!([[{}], [{ "a": "", "b": [], "c": null }], null, [{ "a": false }], [{ "a": "?" }], [{ "b": [{}] }]]);
    let configs = blocks.as_array().unwrap().iter().map(|block| json!({ "block": block })).collect();
    assert_eq!(violated("require.block.empty = false", configs), [1, 1, 0, 0, 0, 0]);
}

#[test]
fn a_partly_known_string_is_set_and_contains_its_known_parts() {
    let configs = json!([{ "key": "?:alias/a" }, { "key": "?:key/a" }, { "key": "alias/a" }, { "key": "?" }]);
    assert_eq!(violated("require.key.not.contains = 'alias/'", configs.clone()), [1, 0, 1, 0]);
    assert_eq!(violated("require.key.contains = 'alias/'", configs.clone()), [0, 0, 0, 0]);
    assert_eq!(violated("forbid = ['key']", configs), [1, 1, 1, 0]);
}

#[test]
fn each_condition_about_drift_has_evidence_and_names_arguments_of_some_release() {
    let mut unknown = Vec::new();
    for (source, name) in drift_types() {
        let history = crate::history_of(source).unwrap();
        for condition in of_drift(source, name) {
            let drift = condition.drift.as_ref().unwrap();
            assert!(condition.source.starts_with("https://") && !condition.help.is_empty(), "{name}: {condition:?}");
            assert!(drift.because.ends_with('.') && condition.help.ends_with('.'), "{name}: {condition:?}");
            for path in condition.paths().chain(drift.instead.iter().map(ToString::to_string)) {
                // The keys of a map are not in the schema.
                let is_map = |name: &&str| ["app_settings", "provider_details", "limits"].contains(name);
                let mut names: Vec<&str> = path.split('.').collect();
                names.truncate(names.iter().position(is_map).map_or(usize::MAX, |map| map + 1));
                if !history.releases().iter().rev().any(|it| history.has(crate::Mode::Managed, name, &names, it)) {
                    unknown.push(format!("{name}.{path}"));
                }
            }
        }
    }
    assert_eq!(unknown, [""; 0]);
}

#[test]
fn each_bundled_condition_is_confirmed_and_fits_its_examples_and_its_schema() {
    assert!(types().count() > 50);
    for (source, name) in types() {
        let history = crate::history_of(source).unwrap();
        for condition in of(source, name) {
            let count = |example: &Example| condition.violations(&Json::Object(example.clone())).len();
            assert!(count(&condition.fails) > 0 && count(&condition.passes) == 0, "{name}: {condition:?}");
            // The failing example can confirm only one requirement.
            assert_eq!(
                condition.require.len() + condition.forbid.len() + condition.require_any.len().min(1),
                1,
                "{name}"
            );
            let releases: Vec<_> = history.releases().iter().filter(|it| condition.holds_in(&it.version)).collect();
            for path in condition.paths() {
                // The keys of a map are not in the schema.
                let names: Vec<&str> =
                    path.split('.').take(if path.starts_with("labels.") { 1 } else { usize::MAX }).collect();
                assert!(releases.iter().any(|it| history.has(crate::Mode::Managed, name, &names, it)), "{name}.{path}");
            }
        }
    }
}
