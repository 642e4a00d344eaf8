//! Probes a made-up provider whose behaviour is known.

use anyhow::Result;
use foreplan_schemas::{AtCreate, Facts, Mode, Provider, Replaces, Sdk, UnknownAfter};
use serde_json::json;

use super::{facts, member, sweep};
use crate::plugin::{Failure, Plan, PlanRequest, Planner, Problem, Step, Value};

fn schema() -> Provider {
    let optional = |ty: &str| json!({ "type": ty, "optional": true });
    let computed = json!({ "type": "string", "computed": true });
    let block = json!({
        "attributes": {
            "name": { "type": "string", "required": true },
            "owner": optional("string"),
            "size": optional("number"),
            "image": optional("string"),
            "script": optional("string"),
            "script_file": optional("string"),
            "rerun": optional("bool"),
            "note": optional("string"),
            "tier": optional("string"),
            "fragile": optional("string"),
            "zone": { "type": "string", "optional": true, "computed": true },
            "id": computed, "label": computed, "digest": computed, "revision": computed,
        },
        "block_types": { "disk": { "nesting_mode": "list", "block": { "attributes": { "kind": optional("string") } } } },
    });
    let provider = json!({
        "provider": { "block": { "attributes": { "zone": optional("string") } } },
        "resource_schemas": { "toy": { "block": block } },
    });
    let document = json!({ "format_version": "1.0", "provider_schemas": { "acme/toy": provider } });
    Provider::from_terraform_json(document.to_string().as_bytes(), "acme/toy", semver::Version::new(1, 0, 0)).unwrap()
}

struct Toy;

fn refuse(path: &str, message: &str) -> Failure {
    Failure::Refused(vec![Problem { path: path.to_owned(), message: message.to_owned() }])
}

fn text(value: &str) -> Value {
    Value::String(value.into())
}

impl Planner for Toy {
    fn validate(&mut self, _: &str, config: &Value) -> Result<Result<(), Failure>> {
        if *config.get("script") != Value::Null && *config.get("script_file") != Value::Null {
            return Ok(Err(refuse("script", r#""script": conflicts with script_file"#)));
        }
        let is_valid = [Value::Null, text("basic"), text("gold")].contains(config.get("tier"));
        Ok(if is_valid { Ok(()) } else { Err(refuse("tier", "expected tier to be one of [gold basic]")) })
    }

    fn plan(&mut self, resource: &str, request: PlanRequest) -> Result<Result<Plan, Failure>> {
        let PlanRequest { prior, proposed, config } = request;
        if *config.get("fragile") != Value::Null {
            return Ok(Err(Failure::Crashed));
        }
        if *config.get("owner") == Value::Null {
            return Ok(Err(refuse("", "owner must be set")));
        }
        if *config.get("tier") != Value::Unknown
            && let Err(failure) = self.validate(resource, config)?
        {
            return Ok(Err(failure));
        }
        let Value::Map(mut state) = proposed.clone() else { panic!("not an object") };
        let mut set = |name: &str, value: Value| state.insert(name.into(), value);
        let changed = |name: &str| *prior != Value::Null && prior.get(name) != config.get(name);
        set("label", config.get("name").clone());
        for (name, default) in [("tier", "basic"), ("zone", "north")] {
            if *config.get(name) == Value::Null {
                set(name, text(default));
            }
        }
        if *prior == Value::Null {
            set("id", Value::Unknown);
            set("digest", if *config.get("script") == Value::Null { Value::Unknown } else { text("abc") });
        }
        if *prior == Value::Null || changed("size") {
            set("revision", Value::Unknown);
        }
        if *config.get("note") == Value::Unknown {
            set("note", prior.get("note").clone());
        }
        let shrinks =
            matches!((prior.get("size"), config.get("size")), (Value::Number(old), Value::Number(new)) if new < old);
        let replacing = [
            // Listed whether or not it changed, as real providers may.
            ("name", true),
            ("size", shrinks),
            ("image", changed("image") && *config.get("image") != Value::Unknown),
            ("script", changed("script") && *config.get("rerun") == Value::Bool(true)),
        ];
        let replacing = replacing.into_iter().filter(|(_, replaces)| *replaces);
        let mut requires_replace: Vec<_> = replacing.map(|(name, _)| vec![Step::Attribute(name.into())]).collect();
        requires_replace.push(vec![Step::Attribute("disk".into()), Step::Index(0), Step::Attribute("kind".into())]);
        Ok(Ok(Plan { state: Value::Map(state), requires_replace, legacy: true }))
    }
}

fn probed(path: &str) -> Facts {
    let provider = schema();
    let mut resource = provider.resource(Mode::Managed, "toy").unwrap().clone();
    // It would use up the crashes allowed for one type before the other arguments are reached.
    if path != "fragile" {
        resource.block.attributes.retain(|attribute| attribute.name != "fragile");
    }
    let record = sweep::probe(&mut Toy, "toy", &resource.block, provider.configuration()).unwrap();
    facts::annotate(&mut resource, &record, provider.configuration());
    assert_eq!(resource.sdk, Sdk::Legacy);
    member::find(&resource.block, path).unwrap().facts().clone()
}

#[test]
fn replacement_is_detected_for_known_and_unknown_values() {
    use Replaces::*;
    for (path, known, unknown) in [
        ("name", Always, Always),
        ("tier", Never, Never),
        ("size", Conditionally, Never),
        ("image", Always, Never),
        ("script", Conditionally, Conditionally),
        ("disk.kind", Always, Always),
        ("fragile", NotProbed, NotProbed),
    ] {
        let facts = probed(path);
        assert_eq!((facts.replaces, facts.replaces_when_unknown), (known, unknown), "{path}");
    }
}

#[test]
fn a_dropped_unknown_is_noticed() {
    assert!(probed("note").drops_unknown);
    assert!(!probed("image").drops_unknown);
}

#[test]
fn only_a_value_that_never_varies_is_a_default() {
    for (path, expected) in [
        ("id", AtCreate::Unknown),
        ("note", AtCreate::Null),
        ("tier", AtCreate::Default(r#""basic""#.into())),
        ("disk", AtCreate::Default("[]".into())),
        ("label", AtCreate::Derived),
        ("digest", AtCreate::Derived),
        ("zone", AtCreate::Derived),
    ] {
        assert_eq!(probed(path).at_create, expected, "{path}");
    }
}

#[test]
fn an_output_names_the_arguments_that_unsettle_it() {
    assert_eq!(probed("revision").unknown_after, UnknownAfter::Arguments(vec!["size".into()]));
    assert_eq!(probed("id").unknown_after, UnknownAfter::Nothing);
}
