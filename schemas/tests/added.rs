//! Schemas that the user adds: reading Terraform's JSON, and the stored form.

use foreplan_schemas::validation::{Check, Constraint};
use foreplan_schemas::{Details, Error, Mode, Nesting, Probed, Provider, Type};
use semver::Version;

const JSON: &str = include_str!("fixtures/widget.json");
/// Made from `JSON` by the first release. Never make it again: users have files like it.
const FORMAT_1: &[u8] = include_bytes!("fixtures/widget-format-1.bin");
const SOURCE: &str = "example.com/acme/widget";

fn read(json: &str, source: &str) -> Result<Provider, Error> {
    Provider::from_terraform_json(json.as_bytes(), source, Version::new(1, 2, 3))
}

fn assert_is_widget(provider: &Provider) {
    assert_eq!((provider.source(), provider.version()), (SOURCE, &Version::new(1, 2, 3)));
    assert!(provider.configuration().attribute("token").unwrap().sensitive);
    assert_eq!(provider.names(Mode::Ephemeral).collect::<Vec<_>>(), ["widget_pass"]);
    assert!(provider.resource(Mode::Data, "widget_box").unwrap().block.attributes.is_empty());
    assert!(provider.resource(Mode::Managed, "widget_pass").is_none());

    let block = &provider.resource(Mode::Managed, "widget_box").unwrap().block;
    let [name, id, key, shape, lids] =
        ["name", "id", "key", "shape", "lids"].map(|name| block.attribute(name).unwrap());
    assert_eq!(name.description.as_deref(), Some("What the box is called."));
    assert!(name.required && !name.optional && id.computed && !id.required);
    assert!(key.write_only && key.deprecated && key.ty == Type::Dynamic);
    let fields = vec![("a".into(), Type::Tuple(vec![Type::Number])), ("z".into(), Type::Bool)];
    assert_eq!(shape.ty, Type::Map(Box::new(Type::Object(fields))));
    let lid = Type::Object(vec![("sizes".into(), Type::List(Box::new(Type::Number)))]);
    assert_eq!(lids.ty, Type::Set(Box::new(lid)));
    assert!(lids.nested.as_ref().unwrap().1.attribute("sizes").unwrap().required);
    let label = block.nested_block("label").unwrap();
    assert_eq!((label.nesting, label.min_items, label.max_items, label.deprecated), (Nesting::List, 1, 3, true));
}

#[test]
fn json_survives_being_stored() {
    let provider = read(JSON, SOURCE).unwrap();
    assert_is_widget(&provider);
    assert_is_widget(&Provider::from_bytes(provider.as_bytes().to_vec()).unwrap());
}

#[test]
fn format_1_still_opens() {
    assert_is_widget(&Provider::from_bytes(FORMAT_1.to_vec()).unwrap());
}

#[test]
fn format_2_still_opens() {
    let provider = Provider::from_bytes(include_bytes!("fixtures/widget-format-2.bin").to_vec()).unwrap();
    assert_is_widget(&provider);
    assert!(provider.was_latest());
    assert_eq!(provider.details(Mode::Managed, "widget_box"), Some(&details()));
    assert!(!Provider::from_bytes(FORMAT_1.to_vec()).unwrap().was_latest());
}

fn details() -> Details {
    let any_of = vec![Check::OneOf { values: vec!["red".into()], ignore_case: true }, Check::Empty];
    let constraints = vec![
        Constraint::Value { path: "name".into(), any_of },
        Constraint::RequiredWith { path: "a".into(), other: "b".into() },
    ];
    let probed = Probed { revision: 1, is_partial: true, constraints, required_members: vec!["a.b".into()] };
    Details { descriptions: [("label".into(), "A sticker.".into())].into(), is_deprecated: true, probed: Some(probed) }
}

#[test]
fn the_public_registries_are_one() {
    for source in ["acme/other", "Acme/Other", "registry.terraform.io/acme/other"] {
        assert_eq!(read(JSON, source).unwrap().source(), "acme/other");
    }
}

#[test]
fn bad_json_says_what_is_wrong() {
    let message = |json: &str, source: &str| read(json, source).unwrap_err().to_string();
    assert_eq!(
        message(JSON, "acme/widget"),
        format!("there is no schema for acme/widget, only for {SOURCE}, acme/other")
    );
    assert!(message(r#"{"format_version":"1.0"}"#, SOURCE).contains("nor for any other"));
    assert!(message("Error: no init", SOURCE).contains("line 1"));
    assert!(message(&JSON.replace(r#""1.0""#, r#""2.0""#), SOURCE).contains("format_version 2.0"));
    assert!(message(&JSON.replace("dynamic", "float"), SOURCE).contains("widget_box: key has no valid type"));
    assert!(message(&JSON.replace(r#""set""#, r#""bag""#), SOURCE).contains("nesting_mode \"bag\""));
    assert!(
        message(&JSON.replace(r#""dynamic""#, &format!("{}0{}", "[".repeat(9999), "]".repeat(9999))), SOURCE)
            .contains("recursion")
    );
}

#[test]
fn any_damage_is_refused() {
    for index in 0..FORMAT_1.len() {
        assert!(Provider::from_bytes(FORMAT_1[..index].to_vec()).is_err(), "cut at {index}");
        let mut flipped = FORMAT_1.to_vec();
        flipped[index] ^= 1;
        assert!(Provider::from_bytes(flipped).is_err(), "flipped at {index}");
    }
}

#[test]
fn other_files_and_later_formats_are_distinguished() {
    assert_eq!(Provider::from_bytes(JSON.into()).unwrap_err(), Error::NotProviderData);
    let mut later = FORMAT_1.to_vec();
    later[b"foreplan schema\n".len()] = 9;
    assert_eq!(Provider::from_bytes(later).unwrap_err(), Error::UnsupportedFormat(9));
}
