use schemars::{Schema, SchemaGenerator, json_schema};

use super::file::{Level, SettingsFile};

pub fn levels(generator: &mut SchemaGenerator) -> Schema {
    let level = generator.subschema_for::<Level>();
    // A test of the rules keeps these pages current.
    let pages = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/rules")).unwrap().flatten();
    let ids = pages.filter_map(|page| Some(page.file_name().to_str()?.strip_suffix(".md")?.to_owned()));
    let ids: std::collections::BTreeSet<String> = ids.filter(|id| id != "README").collect();
    let rules: serde_json::Map<_, _> = ids.into_iter().map(|id| (id, level.clone().to_value())).collect();
    json_schema!({ "type": "object", "properties": rules, "additionalProperties": false })
}

#[test]
fn the_published_schema_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/foreplan.schema.json");
    let schema = serde_json::to_string_pretty(&schemars::schema_for!(SettingsFile)).unwrap() + "\n";
    if std::env::var_os("FOREPLAN_UPDATE_DOCS").is_some() {
        std::fs::write(path, &schema).unwrap();
    }
    let parse = |text: &str| serde_json::from_str::<serde_json::Value>(text).unwrap();
    assert!(
        parse(&std::fs::read_to_string(path).unwrap()) == parse(&schema),
        "run `FOREPLAN_UPDATE_DOCS=1 cargo test`"
    );
}
