//! The data sources that are computed from their arguments and from their provider block.

use std::path::Path;
use std::sync::Arc;

use foreplan_analysis::{MemoryFiles, Settings};
use foreplan_rules::Checker;
use foreplan_value::Value;
use serde_json::json;

fn checker_of(texts: &[(&str, &str)]) -> (Arc<MemoryFiles>, Checker) {
    let files = Arc::new(MemoryFiles::default());
    texts.iter().for_each(|(path, text)| files.write(Path::new("/w").join(path), text));
    (files.clone(), Checker::new(files, Settings::default()))
}

fn evaluate(texts: &[(&str, &str)], expression: &str) -> Value {
    checker_of(texts).1.evaluate(Path::new("/w"), &[expression.into()]).remove(0).unwrap().value
}

const REGION: &str = "data \"aws_region\" \"here\" {}\noutput \"region\" {\n  value = data.aws_region.here.id\n}\n";

#[test]
fn results_equal_those_of_the_real_provider() {
    let value = evaluate(&[("main.tf", include_str!("computed/main.tf"))], "local.recorded");
    let recorded: serde_json::Value = serde_json::from_str(include_str!("computed/outputs.json")).unwrap();
    assert_eq!(value.to_plan_json().after, recorded);
}

#[test]
fn a_region_comes_from_the_provider_block_that_the_module_gets() {
    let root = r#"
variable "region" {}
provider "aws" { region = "eu-west-1" }
provider "aws" {
  alias  = "us"
  region = "us-east-2"
}
provider "aws" {
  alias  = "open"
  region = var.region
}
module "inherits" { source = "./middle" }
module "passed" {
  source    = "./middle"
  providers = { aws = aws.us }
}
module "open" {
  source    = "./middle"
  providers = { aws = aws.open }
}
module "own" { source = "./own" }
"#;
    let middle = "module \"leaf\" { source = \"../leaf\" }\noutput \"region\" { value = module.leaf.region }\n";
    let own = format!("provider \"aws\" {{ region = \"sa-east-1\" }}\n{middle}");
    let files = [("main.tf", root), ("middle/main.tf", middle), ("own/main.tf", &own), ("leaf/main.tf", REGION)];
    let regions = evaluate(&files, "[module.inherits, module.passed, module.open, module.own][*].region");
    assert_eq!(regions.to_plan_json().after, json!(["eu-west-1", "us-east-2", null, "sa-east-1"]));
}

#[test]
fn an_edit_of_a_provider_block_reaches_the_data_sources_that_use_it() {
    let root = |region: &str| {
        format!("provider \"aws\" {{ region = {region:?} }}\nmodule \"leaf\" {{ source = \"./leaf\" }}\n{REGION}")
    };
    let (files, mut checker) = checker_of(&[("leaf/main.tf", REGION)]);
    checker.set_open(vec!["/w/main.tf".into()]);
    for region in ["eu-west-1", "us-east-2"] {
        files.write("/w/main.tf", root(region));
        checker.store_mut().changed(Path::new("/w/main.tf"));
        checker.check(&["/w".into(), "/w/leaf".into()]);
        let root = checker.open_plans().pop().unwrap().instance.clone();
        for instance in [&root, root.children().next().unwrap()] {
            assert_eq!(instance.output_values().next().unwrap().1.as_str().unwrap(), region);
        }
    }
}

#[test]
fn an_invalid_unknown_value_predicts_that_the_apply_fails() {
    let text = "resource \"aws_iam_role\" \"a\" {\nname = \"a${sha256(uuid())}\"\nassume_role_policy = \"{}\"\n}\n";
    let findings = checker_of(&[("main.tf", text)]).1.check(&["/w".into()]).findings;
    let invalid = findings.iter().find(|finding| finding.rule == "invalid-value").unwrap();
    assert_eq!(invalid.outcome.map(|outcome| outcome.name()), Some("apply-fails"));
    assert_eq!(invalid.address.as_deref(), Some("aws_iam_role.a"));
}

fn policy_json(body: &str) -> Value {
    let text = format!("variable \"open\" {{}}\ndata \"aws_iam_policy_document\" \"a\" {{\n{body}\n}}\n");
    evaluate(&[("main.tf", &text)], "data.aws_iam_policy_document.a.json")
}

#[test]
fn a_policy_is_opaque_unless_every_byte_is_certain() {
    let principal = |name: &str| format!("principals {{\ntype = \"AWS\"\nidentifiers = [{name:?}]\n}}");
    for body in [
        "statement { resources = [var.open] }",
        "statement { actions = [\"\"] }",
        "dynamic \"statement\" {\nfor_each = var.open\ncontent {}\n}",
        "source_policy_documents = [jsonencode({ statement = [] })]",
        &format!("statement {{\n{}\n{}\n}}", principal("a"), principal("b")),
    ] {
        assert!(policy_json(body).is_opaque(), "{body}");
    }
}

#[test]
fn a_policy_with_a_secret_in_it_is_hidden() {
    assert!(policy_json("statement { resources = [sensitive(\"a\")] }").is_hidden());
    assert!(!policy_json("statement { resources = [\"a\"] }").is_hidden());
}

#[test]
fn every_formula_parses_and_names_an_attribute_of_its_types() {
    use foreplan_schemas::{Mode, bundled, quirks};
    for source in quirks::sources().filter(|source| !quirks::computed(source).is_empty()) {
        let newest = bundled().iter().filter(|it| it.source() == source).max_by_key(|it| it.version()).unwrap();
        for computed in quirks::computed(source) {
            for (name, formula) in &computed.attributes {
                assert!(foreplan_syntax::parse_expression(formula).is_ok(), "{formula}");
                for mode in [Mode::Managed, Mode::Data] {
                    for kind in computed.types(mode) {
                        assert!(newest.resource(mode, kind).unwrap().block.attribute(name).is_some(), "{kind}.{name}");
                    }
                }
            }
        }
    }
}
