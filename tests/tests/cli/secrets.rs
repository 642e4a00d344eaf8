//! No output prints a secret. Every secret in these files contains `hush`.

use foreplan_tests::project::{Project, Run};
use serde_json::{Value, json};

const TOO_SHORT: &str = r#"  validation {
    condition     = length(var.given) > 40
    error_message = "Too short."
  }
"#;

const USES_GIVEN: &str =
    "resource \"aws_db_instance\" \"main\" {\n  instance_class = \"a\"\n  password = var.given\n}\n";

fn variable(settings: &str) -> String {
    format!("variable \"given\" {{\n  {settings}\n{TOO_SHORT}}}\n")
}

#[track_caller]
fn assert_hidden(run: &Run) {
    assert!(!format!("{}{}", run.stdout, run.stderr).to_lowercase().contains("hush"), "{}{}", run.stdout, run.stderr);
}

/// A mask before the marked text is as wide as its secret.
fn with_short_masks(text: &str) -> String {
    if text.contains("****") { with_short_masks(&text.replace("****", "***")) } else { text.to_owned() }
}

/// Checks in every format and writes a baseline. The `full` format must contain `expected`.
#[track_caller]
fn assert_check_masks(files: &[(&str, &str)], expected: &str) {
    let project = Project::new(files);
    for format in ["full", "concise", "json", "github", "gitlab", "sarif"] {
        let run = project.run(&["check", "--min-severity", "hint", "--output-format", format]);
        assert_hidden(&run);
        assert!(format != "full" || with_short_masks(&run.stdout).contains(expected), "{}", run.stdout);
    }
    project.run(&["check", "--write-baseline", "known.json"]);
    assert!(!project.read("known.json").contains("hush"), "{}", project.read("known.json"));
    assert_eq!(project.run(&["check", "--baseline", "known.json"]).status, 0);
}

#[test]
fn the_value_of_a_sensitive_variable_is_masked_wherever_it_is_written() {
    let module = variable("sensitive = true");
    let cases = [
        ("terraform.tfvars", "given = \"hush\" # was hush-1\n", "given = \"***\" # ***"),
        (
            "terraform.tfvars",
            "given = { hush = \"hush\", \"hush-2\" = 7 }\n",
            "given = { *** = \"***\", \"***\" = *** }",
        ),
        ("terraform.tfvars", "given = <<EOT\nhush\n  hush\nEOT\n", "given = <<EOT"),
        ("terraform.tfvars.json", r#"{"other": "shown", "given": "a\"hush"}"#, r#""other": "shown", "given": "***""#),
        ("terragrunt.hcl", "inputs = { other = \"shown\", given = \"hush\" }\n", "\"shown\", given = \"***\""),
    ];
    for (name, text, expected) in cases {
        assert_check_masks(&[("main.tf", &module), (name, text)], expected);
    }
    let call = "module \"m\" {\n  source = \"./m\"\n  given = \"hush-${\"hush\"}\"\n}\n";
    assert_check_masks(&[("main.tf", call), ("m/main.tf", &module)], "given = \"***${\"***\"}\"");
    let default = "variable \"given\" {\n  sensitive = true\n  type = number\n  default = \"hush\"\n}\n";
    assert_check_masks(&[("main.tf", default)], "default = \"***\"");
}

#[test]
fn a_plain_variable_is_masked_if_it_feeds_a_secret() {
    let uses = [
        USES_GIVEN,
        "provider \"aws\" {\n  secret_key = trimspace(var.given)\n}\n",
        "locals {\n  all = { a = { text = var.given } }\n}\nresource \"aws_ssm_parameter\" \"a\" {\n  for_each = local.all\n  value = each.value.text\n}\n",
        "module \"remote\" {\n  source = \"a/b/c\"\n  admin_password = var.given\n}\n",
        "resource \"acme_thing\" \"a\" {\n  blob = var.given\n}\n",
        "locals {\n  env = { A = var.given }\n}\nresource \"kubernetes_secret\" \"a\" {\n  data = local.env\n}\n",
        "output \"a\" {\n  value = [for text in [var.given] : text]\n  sensitive = true\n}\n",
    ];
    for used in uses {
        let files = [("main.tf", &*variable("")), ("uses.tf", used), ("terraform.tfvars", "given = \"hush\"\n")];
        assert_check_masks(&files, "given = \"***\"");
    }
}

#[test]
fn a_value_that_feeds_no_secret_is_shown() {
    let uses = r#"variable "db" {}
variable "region" {}
resource "aws_db_instance" "main" {
  instance_class = var.db.size
  password       = var.given == "" ? var.db.text : "${var.region}-${var.db.text}"
}
"#;
    let values = r#"{"given": "shown", "region": "north", "db": {"size": "large", "text": "hush"}}"#;
    let files = [("main.tf", &*variable("")), ("uses.tf", uses), ("terraform.tfvars.json", values)];
    assert_check_masks(&files, &values.replace("hush", "***"));
}

#[test]
fn a_literal_in_a_secret_argument_is_masked() {
    let cases = [
        ("resource \"aws_elasticache_user\" \"u\" {\n  passwords = [\"hush\"]\n}\n", "passwords = [\"***\"]"),
        ("resource \"aws_db_instance\" \"a\" {\n  pasword = \"hush\"\n}\n", "pasword = \"***\""),
        ("resource \"aws_db_instance\" \"a\" {\n  password = hush\n}\n", "password = ***"),
        ("resource \"aws_db_instance\" \"a\" {\n  password = -\"hush\"\n}\n", "password = -\"***\""),
        ("resource \"aws_ssm_parameter\" \"a\" { value = \"hush\" }\n", "{ value = \"***\" }"),
        ("locals {\n  a = { API_TOKEN = \"hush\", b = local.missing }\n}\n", "API_TOKEN = \"***\", b = local.missing"),
        ("locals {\n  a = [\"https://me:hush@host/\", local.missing]\n}\n", "https://me:***@host/"),
        (
            "locals {\n  a = <<EOT\nuser: me\npassword: hush ${local.missing}\nEOT\n}\n",
            "password: *** ${local.missing}",
        ),
        ("module \"a\" {\n  source = \"git::https://hush@host/a.git\"\n  version = \"1.0\"\n}\n", ""),
    ];
    for (text, expected) in cases {
        assert_check_masks(&[("main.tf", text)], expected);
    }
    let json = r#"{"resource": {"aws_ssm_parameter": {"a": {"nmae": "shown", "value": "hush"}}}}"#;
    assert_check_masks(&[("main.tf.json", json)], r#""nmae": "shown", "value": "***""#);
}

#[test]
fn a_definition_that_is_repeated_or_overridden_is_masked() {
    let parameter = "resource \"aws_ssm_parameter\" \"a\" { value = \"hush\" }\n";
    assert_check_masks(&[("main.tf", &parameter.repeat(2))], "{ value = \"***\" }");
    assert_check_masks(&[("main.tf", parameter), ("override.tf", parameter)], "{ value = \"***\" }");
    let variables = "variable \"given\" { default = \"hush\" }\n".repeat(2) + USES_GIVEN;
    assert_check_masks(&[("main.tf", &variables)], "{ default = \"***\" }");
    let locals = "locals { a = \"hush\" }\n".repeat(2) + &USES_GIVEN.replace("var.given", "local.a");
    assert_check_masks(&[("main.tf", &locals)], "{ a = \"***\" }");
}

#[test]
fn a_type_error_names_no_key_of_a_sensitive_variable() {
    let module = "variable \"given\" {\n  sensitive = true\n  type = map(number)\n}\n";
    let with_default = module.replace("\n}", "\n  default = { hush = \"a\" }\n}");
    assert_check_masks(&[("main.tf", &with_default)], "`default[*]` has the wrong type");
    let call = "module \"m\" {\n  source = \"./m\"\n  given = { hush = \"a\" }\n}\n";
    assert_check_masks(&[("main.tf", call), ("m/main.tf", module)], "`given[*]` has the wrong type");
}

#[test]
fn a_terragrunt_local_that_feeds_a_sensitive_input_is_masked() {
    let shared = "locals {\n  values = { text = \"hush\", broken = 1 + \"a\" }\n}\n";
    let unit = r#"include "root" {
  path   = find_in_parent_folders("root.hcl")
  expose = true
}
inputs = { given = include.root.locals.values.text }
"#;
    let files = [("root.hcl", shared), ("app/terragrunt.hcl", unit), ("app/main.tf", &variable("sensitive = true"))];
    assert_check_masks(&files, "text = \"***\", broken = 1 + \"a\"");
}

#[test]
fn an_autoinclude_that_feeds_a_sensitive_input_is_masked() {
    let stack = r#"unit "app" {
  source = "../app"
  path   = "app"
  autoinclude {
    inputs = { given = "hush", broken = 1 + "a" }
  }
}
"#;
    let module = variable("sensitive = true");
    let files = [("live/terragrunt.stack.hcl", stack), ("app/terragrunt.hcl", ""), ("app/main.tf", &module)];
    assert_check_masks(&files, r#"given = "***", broken"#);
}

#[test]
fn a_line_with_a_syntax_error_is_masked() {
    for line in ["given = 9hush", "hush", "given = \"hush", "given = [hush hush]", "given = 'hush'", "given = hush"] {
        assert_check_masks(&[("main.tf", &variable("sensitive = true")), ("terraform.tfvars", line)], "");
    }
    assert_check_masks(&[("main.tf", ""), ("terraform.tfvars.json", r#"{"a": "hush", "b": hush}"#)], r#""a": "***""#);
    for line in ["password = \"hush", "password = hush hush", "password \"hush\"", "value = \"a\"\n  value = \"hush\""]
    {
        assert_check_masks(&[("main.tf", &format!("resource \"aws_db_instance\" \"a\" {{\n  {line}\n}}\n"))], "***");
    }
}

#[test]
fn a_message_quotes_no_part_of_a_secret() {
    let failing = [
        "templatestring(var.given, {})",
        "templatestring(replace(var.given, \"}\", \"()}\"), { hush = 1 })",
        "{ a = 1 }[var.given]",
        "file(var.given)",
        "tonumber(upper(var.given))",
    ];
    for settings in ["sensitive = true", ""] {
        for expression in failing.map(|it| it.replace("hush", "(substr(var.given, 2, 4))")) {
            let text = format!("variable \"given\" {{ {settings} }}\nlocals {{\n  a = {expression}\n}}\n{USES_GIVEN}");
            let files = [("main.tf", &*text), ("terraform.tfvars", "given = \"$${hush}\"\n")];
            assert_check_masks(&files, "main.tf:3");
            assert_hidden(&Project::new(&files).run(&["eval", &expression]));
        }
    }
    let echoes = variable("").replace("\"Too short.\"", "\"${var.given} is too short.\"") + USES_GIVEN;
    assert_check_masks(&[("main.tf", &echoes), ("terraform.tfvars", "given = \"hush\"\n")], "fails its validation");
}

#[test]
fn a_mask_does_not_change_the_column_of_a_finding() {
    let text = "locals {\n  a = { token = \"hush-and-more\", b = local.missing }\n}\n";
    assert_check_masks(&[("main.tf", text)], "main.tf:2:38");
}

#[test]
fn explain_masks_the_lines_that_it_quotes() {
    let error = "Error: Invalid value for variable\n\n  on terraform.tfvars line 1:\n";
    let module = variable("sensitive = true");
    let project = Project::new(&[("main.tf", &module), ("terraform.tfvars", "given = \"hush\"\n"), ("log", error)]);
    let run = Run::of(project.command(&["explain"]).stdin(std::fs::File::open(project.path("log")).unwrap()));
    assert!(run.stdout.contains("given = \"***\""), "{run:?}");
}

#[test]
fn a_listed_fix_leaves_a_secret_in_place() {
    let text =
        "resource \"aws_db_instance\" \"a\" {\n  instance_class = \"db.a\"\n  pasword        = \"hush-hush\"\n}\n";
    let findings = Project::new(&[("main.tf", text)]).findings(&[]);
    let edits = findings[0]["fixes"][0]["edits"].as_array().unwrap();
    assert_eq!(edits.len(), 1, "{edits:?}");
    assert_eq!(edits[0]["text"], "  password       = \"");
    assert_eq!((&edits[0]["location"]["column"], &edits[0]["location"]["end_column"]), (&json!(1), &json!(21)));
}

#[test]
fn a_stored_baseline_that_holds_a_secret_still_matches_and_loses_it_when_rewritten() {
    let text = "resource \"aws_elasticache_user\" \"u\" {\n  passwords = [\"hush\"]\n}\n";
    let project = Project::new(&[("main.tf", text), ("known.json", include_str!("baselines/0.1.0-with-secret.json"))]);
    assert!(project.read("known.json").contains("hush"));
    assert_eq!(project.run(&["check"]).status, 1);
    assert_eq!(project.run(&["check", "--baseline", "known.json"]).status, 0);
    project.run(&["check", "--write-baseline", "known.json"]);
    assert!(!project.read("known.json").contains("hush"));
}

#[test]
fn a_fingerprint_does_not_depend_on_a_secret() {
    let report = |secret: &str| {
        let text = format!("resource \"aws_elasticache_user\" \"u\" {{\n  passwords = [\"{secret}\"]\n}}\n");
        Project::new(&[("main.tf", &text)]).run(&["check", "--output-format", "gitlab"]).stdout
    };
    assert!(report("hush-1").contains("invalid-value"));
    assert_eq!(report("hush-1"), report("hush-2"));
}

#[test]
fn eval_hides_secrets_unless_asked_with_nonsensitive() {
    let text = format!("variable \"given\" {{}}\nvariable \"marked\" {{ sensitive = true }}\n{USES_GIVEN}");
    let project = Project::new(&[("main.tf", &text), ("config.yaml", "db: { password: hush, host: shown }\n")]);
    let eval = |arguments: &[&str]| {
        Run::of(project.command(&[&["eval", "--var", "marked=hush"], arguments].concat()).env("TF_VAR_given", "hush"))
    };
    for expression in ["var.given", "upper(var.given)", "[var.marked]", "yamldecode(file(\"config.yaml\"))"] {
        assert!(eval(&[expression]).stdout.contains("(sensitive value)"), "{expression}");
        assert_hidden(&eval(&[expression]));
        assert_hidden(&eval(&["--json", expression]));
    }
    let answer: Value = serde_json::from_str(&eval(&["--json", "[var.given, 1]"]).stdout).unwrap();
    assert_eq!((&answer["after"], &answer["after_sensitive"]), (&json!([null, 1]), &json!([true, false])));
    assert_eq!(eval(&["nonsensitive(var.given)"]).stdout, "\"hush\"\n");
}

#[test]
fn contract_prints_no_default_of_a_sensitive_variable() {
    let text = r#"variable "given" {
  type      = object({ text = optional(string, "hush") })
  default   = { text = "hush" }
  sensitive = true
}
resource "terraform_data" "a" {
  count = nonsensitive(var.given.text == "" ? 0 : 1)
}
"#;
    for format in ["text", "markdown", "json"] {
        let run = Project::new(&[("main.tf", text)]).run(&["contract", "--output-format", format]);
        assert!(run.stdout.contains("given"), "{run:?}");
        assert_hidden(&run);
    }
}

/// Replaces each `OLD` in the files with `NEW`, and compares in every format. The text must contain `expected`.
#[track_caller]
fn assert_diff_hides(files: &[(&str, &str)], expected: &[&str]) {
    let project = Project::committed(files);
    files.iter().for_each(|(name, text)| project.write(name, text.replace("OLD", "NEW")));
    for format in ["text", "markdown", "json", "github"] {
        let run = project.run(&["diff", "--output-format", format]);
        assert_hidden(&run);
        assert!(format != "text" || expected.iter().all(|it| run.stdout.contains(it)), "{}", run.stdout);
    }
}

#[test]
fn diff_hides_the_strings_of_a_provider_without_a_schema() {
    let text = r#"resource "acme_thing" "a" {
  name = "OLD"
  blob = "hush-OLD"
  env  = { A = "hush-OLD" }
  tags = { A = "OLD" }
  size = length("OLD") == 3 && "OLD" == upper("old") ? 1 : 2
  auth {
    pair = { first = ["hush-OLD"] }
  }
}
"#;
    assert_diff_hides(
        &[("main.tf", text)],
        &["name = \"OLD\" -> \"NEW\"", "tags[\"A\"] = \"OLD\"", "size = 1 -> 2", "~ blob #", "auth.pair"],
    );
}

#[test]
fn diff_hides_set_sensitive_in_every_version_of_helm() {
    let forms = [
        "set_sensitive {\n    name = \"a\"\n    value = \"hush-OLD\"\n  }",
        "set_sensitive = [{ name = \"a\", value = \"hush-OLD\" }]",
        "set_sensitive = [for name in [\"hush-OLD\"] : { name = \"a\", value = name }]",
        "set = [{ name = \"auth.rootPassword\", value = \"hush-OLD\" }]",
        "values = [yamlencode({ auth = { password = \"hush-OLD\" } })]",
    ];
    for version in ["2.17.0", "3.1.2"] {
        for form in forms {
            let versions = format!("terraform {{\n  required_providers {{\n    helm = \"{version}\"\n  }}\n}}\n");
            let text = format!("{versions}resource \"helm_release\" \"a\" {{\n  chart = \"OLD\"\n  {form}\n}}\n");
            assert_diff_hides(&[("main.tf", &text)], &["chart = \"OLD\" -> \"NEW\""]);
        }
    }
}

#[test]
fn diff_hides_a_value_that_reaches_both_a_sensitive_and_a_plain_argument() {
    let text = r#"variable "given" {}
variable "environment" {}
provider "aws" {
  default_tags {
    tags = { Note = var.given }
  }
}
resource "aws_ssm_parameter" "a" {
  name  = "/${var.environment}/a"
  value = "${var.environment}:${var.given}"
}
resource "aws_sqs_queue" "a" {
  name   = "queue-${upper(var.given)}"
  policy = jsonencode({ text = var.given })
  tags   = { (var.given) = "a" }
}
resource "aws_sns_topic" "a" {}
"#;
    let files = [("main.tf", text), ("terraform.tfvars", "given = \"hush-OLD\"\nenvironment = \"OLD\"\n")];
    assert_diff_hides(
        &files,
        &["name = \"/OLD/a\" -> \"/NEW/a\"", "~ name # forces replacement", "tags_all[\"Note\"]"],
    );
}

#[test]
fn diff_hides_a_secret_from_terragrunt_or_a_data_file() {
    let module = r#"variable "given" { sensitive = true }
variable "address" {}
locals {
  settings = yamldecode(file("settings.yaml"))
}
resource "aws_db_instance" "a" {
  password = local.settings.text
  tags     = { A = var.address, B = local.settings.text, C = local.settings.note }
}
"#;
    let unit = "locals {\n  a = \"hush-OLD\"\n}\ninputs = { given = local.a, address = \"host/${local.a}\" }\n";
    let files = [("main.tf", module), ("terragrunt.hcl", unit), ("settings.yaml", "text: hush2-OLD\nnote: OLD\n")];
    assert_diff_hides(&files, &["tags[\"A\"]", "tags[\"B\"]", "tags[\"C\"] = \"OLD\" -> \"NEW\""]);
}

#[test]
fn diff_hides_a_copy_of_a_changed_secret() {
    let text = r#"resource "aws_db_instance" "a" {
  password = file("password.txt")
}
resource "acme_thing" "a" {
  blob = "hush2-OLD"
}
resource "aws_sqs_queue" "a" {
  tags = { A = file("password.txt"), B = acme_thing.a.blob, C = "plain-OLD" }
}
"#;
    let files = [("main.tf", text), ("password.txt", "hush-OLD")];
    assert_diff_hides(&files, &["tags[\"A\"]", "tags[\"B\"]", "tags[\"C\"] = \"plain-OLD\" -> \"plain-NEW\""]);
}

#[test]
fn many_secret_inputs_of_a_unit_do_not_hide_the_others() {
    let variables: String = (0..300).map(|index| format!("variable \"s{index}\" {{ sensitive = true }}\n")).collect();
    let module = variables + "variable \"note\" {}\nresource \"aws_sqs_queue\" \"a\" {\n  name = var.note\n}\n";
    let inputs: String = (0..300).map(|index| format!("    s{index} = \"hush\"\n")).collect();
    let unit = format!("locals {{\n  all = {{\n{inputs}    note = \"plain-OLD\"\n  }}\n}}\ninputs = local.all\n");
    assert_diff_hides(&[("main.tf", &module), ("terragrunt.hcl", &unit)], &["\"plain-OLD\" -> \"plain-NEW\""]);
}

#[test]
fn a_malformed_variable_flag_is_not_repeated() {
    let run = Project::new(&[("main.tf", "")]).run(&["check", "--var", "password:hunter2"]);
    assert!(run.status == 2 && run.stderr.contains("NAME=VALUE") && !run.stderr.contains("hunter2"), "{run:?}");
}

#[test]
fn diff_shows_no_expression_that_may_contain_a_secret() {
    let text = r#"variable "a" {}
resource "acme_thing" "no_schema" {
  blob = "${var.a}-hush-one-OLD"
}
resource "aws_db_instance" "main" {
  password = "${var.a}-hush-two-OLD"
}
resource "aws_db_instance" "other" {
  password = "hush-three-OLD"
}
resource "terraform_data" "copy" {
  input = "${var.a}-hush-three-OLD"
}
resource "terraform_data" "address" {
  input = "postgres://app:hush-four-OLD@${var.a}"
}
resource "terraform_data" "comment" {
  input = format("%s-OLD", /* hush */ var.a)
}
"#;
    assert_diff_hides(&[("main.tf", text)], &["terraform_data.copy", "(cannot be determined)"]);
}
