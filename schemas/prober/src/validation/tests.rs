//! The prober against a made-up provider, whose checks are known.

use anyhow::Result;
use foreplan_schemas::validation::{Check, Constraint, Format, NameFlaw};
use foreplan_schemas::{Block, Mode, Provider};
use serde_json::json;

use super::{Probed, probe};
use crate::plugin::{Problem, Validator, Value};

#[derive(Default)]
struct Toy {
    ignores_case: bool,
    calls: usize,
}

impl Validator for Toy {
    fn problems(&mut self, _: Mode, _: &str, config: &Value) -> Result<Option<Vec<Problem>>> {
        self.calls += 1;
        let mut problems = Vec::new();
        let mut refuse = |path: &str, message: String| problems.push(Problem { path: path.into(), message });
        let text = |value: &Value| if let Value::String(text) = value { Some(text.to_string()) } else { None };
        let is_set = |name: &str| !matches!(config.get(name), Value::Null | Value::Unknown);

        if let Some(engine) = text(config.get("engine")) {
            let engine = if self.ignores_case { engine.to_lowercase() } else { engine };
            if !["", "mysql8.0", "postgres"].contains(&engine.as_str()) {
                refuse("engine", format!(r#"expected engine to be one of ["postgres" "mysql8.0"], got {engine}"#));
            }
        }
        if matches!(config.get("days"), Value::Number(days) if *days != 0.0 && !(7.0..=30.0).contains(days)) {
            refuse("days", "expected days to be one of [0]".into());
            refuse("days", "expected days to be in the range (7 - 30)".into());
        }
        if is_set("name") && is_set("name_prefix") {
            refuse("name", r#""name": conflicts with name_prefix"#.into());
        } else if text(config.get("name"))
            .is_some_and(|name| name.contains(|c: char| !c.is_ascii_alphanumeric() && c != '-'))
        {
            refuse("name", "only alphanumeric characters and hyphens are allowed".into());
        }
        // It takes an account too, which its message does not say.
        if text(config.get("owner")).is_some_and(|owner| !owner.starts_with("arn:aws:") && owner != "123456789012") {
            refuse("owner", "owner is an invalid ARN".into());
        }
        // As the old SDK does, it names the wrong neighbour deep in a block.
        let deep =
            ["rule", "match"].iter().fold(config, |outer, name| outer.get(name).at(&[crate::plugin::Step::Index(0)]));
        if text(deep.get("range")).is_some_and(|range| !["10.1.0.0/16", "10.1.2.3/16"].contains(&range.as_str())) {
            refuse("rule.match.label", "not a valid CIDR block".into());
        }
        Ok(Some(problems))
    }
}

fn block() -> Block {
    let optional = |ty: &str| json!({ "type": ty, "optional": true });
    let list = |block| json!({ "nesting_mode": "list", "block": block });
    let deep = list(json!({ "attributes": { "label": optional("string"), "range": optional("string") } }));
    let block = json!({
        "attributes": {
            "days": optional("number"), "engine": optional("string"), "name": optional("string"),
            "name_prefix": optional("string"), "owner": optional("string"),
        },
        "block_types": { "rule": list(json!({ "block_types": { "match": deep } })) },
    });
    let schemas = json!({ "format_version": "1.0", "provider_schemas": { "a/toy": { "resource_schemas": { "toy": { "block": block } } } } });
    let provider =
        Provider::from_terraform_json(schemas.to_string().as_bytes(), "a/toy", semver::Version::new(1, 0, 0));
    provider.unwrap().resource(Mode::Managed, "toy").unwrap().block.clone()
}

fn probed(toy: &mut Toy, neighbour: Option<Probed>) -> Probed {
    probe(toy, (Mode::Managed, "toy"), &block(), neighbour).unwrap()
}

fn checks_of(probed: &Probed, wanted: &str) -> Vec<Vec<Check>> {
    let of_path = |constraint: &Constraint| match constraint {
        Constraint::Value { path, any_of } if path == wanted => Some(any_of.clone()),
        _ => None,
    };
    probed.constraints.iter().filter_map(of_path).collect()
}

fn engines(ignore_case: bool) -> Vec<Vec<Check>> {
    vec![vec![Check::OneOf { values: vec!["mysql8.0".into(), "postgres".into()], ignore_case }, Check::Empty]]
}

#[test]
fn allowed_values_are_kept_letter_for_letter() {
    assert_eq!(checks_of(&probed(&mut Toy::default(), None), "engine"), engines(false));
}

#[test]
fn alternatives_stay_together() {
    let clauses = checks_of(&probed(&mut Toy::default(), None), "days");
    let passes = |days: &&str| clauses.iter().all(|any_of| any_of.iter().any(|check| check.passes(days)));
    assert_eq!(["0", "3", "7", "30", "31"].into_iter().filter(passes).collect::<Vec<_>>(), ["0", "7", "30"]);
}

#[test]
fn a_conflict_is_found_and_hides_no_check() {
    let probed = probed(&mut Toy::default(), None);
    assert!(probed.constraints.contains(&Constraint::AtMostOneOf(vec!["name".into(), "name_prefix".into()])));
    let flaws = checks_of(&probed, "name");
    assert!(flaws.contains(&vec![Check::Without(NameFlaw::Underscore)]));
    assert!(!flaws.contains(&vec![Check::Without(NameFlaw::Hyphen)]));
}

#[test]
fn a_guess_that_the_provider_refutes_is_dropped() {
    assert_eq!(checks_of(&probed(&mut Toy::default(), None), "owner"), Vec::<Vec<Check>>::new());
}

#[test]
fn an_objection_at_the_wrong_path_goes_to_its_own_argument() {
    let probed = probed(&mut Toy::default(), None);
    assert_eq!(checks_of(&probed, "rule.match.range"), [[Check::Format(Format::Cidr)]]);
    assert_eq!(checks_of(&probed, "rule.match.label"), Vec::<Vec<Check>>::new());
}

#[test]
fn the_next_release_is_probed_again_only_if_it_answers_otherwise() {
    let (mut first, mut same) = (Toy::default(), Toy::default());
    let neighbour = probed(&mut first, None);
    let neighbour = probed(&mut same, Some(neighbour));
    assert!(same.calls * 2 < first.calls, "{} calls after {}", same.calls, first.calls);
    let laxer = probed(&mut Toy { ignores_case: true, ..Toy::default() }, Some(neighbour));
    assert_eq!(checks_of(&laxer, "engine"), engines(true));
}

#[test]
fn the_upper_end_of_a_range_that_excludes_zero_is_no_lower_bound() {
    struct Fraction;
    impl Validator for Fraction {
        fn problems(&mut self, _: Mode, _: &str, config: &Value) -> Result<Option<Vec<Problem>>> {
            let is_refused = matches!(config.get("days"), Value::Number(days) if *days <= 0.0 || *days > 0.99);
            let problem = Problem { path: "days".into(), message: "days must be > 0 and <= 0.99".into() };
            Ok(Some(is_refused.then_some(problem).into_iter().collect()))
        }
    }
    let constraints = probe(&mut Fraction, (Mode::Managed, "toy"), &block(), None).unwrap().constraints;
    assert_eq!(constraints, [Constraint::Value { path: "days".into(), any_of: vec![Check::AtMost(0.99)] }]);
}
