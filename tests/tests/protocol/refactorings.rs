use foreplan_tests::client::range;
use serde_json::{Value, json};

use crate::support::{Editor, assert_has, project};

/// The file after the action of that title, for what stands between `«` and `»`.
fn refactored(marked: &str, title: &str) -> Option<String> {
    outcome(&[("main.tf", marked)], title)?.ok().map(|mut texts| texts.remove(0))
}

/// The text of each file after the action, or the reason why it is disabled. The first file has the selection.
fn outcome(files: &[(&str, &str)], title: &str) -> Option<Result<Vec<String>, String>> {
    let ((name, marked), project) = (files[0], project(files));
    project.write(name, crate::support::awkward(&marked.replace(['«', '»'], "")));
    let capabilities = json!({ "textDocument": { "codeAction": { "disabledSupport": true } } });
    let mut editor = Editor::with(&project, capabilities, Value::Null);
    let action = offered(&mut editor, (name, marked), title, json!({ "diagnostics": [], "only": ["refactor"] }))?;
    if let Some(reason) = action["disabled"]["reason"].as_str() {
        assert_eq!(action["edit"], Value::Null);
        return Some(Err(reason.into()));
    }
    editor.apply(&action["edit"]);
    Some(Ok(files.iter().map(|(name, _)| editor.text(name).replace("\r\n", "\n")).collect()))
}

fn offered(editor: &mut Editor, (name, marked): (&str, &str), title: &str, context: Value) -> Option<Value> {
    let position = |mark| {
        let before = marked[..marked.find(mark).unwrap()].replace('«', "");
        (before.matches('\n').count() as u32, before.rsplit('\n').next().unwrap().len() as u32)
    };
    let params = json!({ "range": range(position('«'), position('»')), "context": context });
    let actions = editor.about("codeAction", name, params)["result"].take();
    actions.as_array().unwrap().iter().find(|it| it["title"].as_str().unwrap().starts_with(title)).cloned()
}

#[track_caller]
fn assert_refused(files: &[(&str, &str)], title: &str, reason: &[&str]) {
    match outcome(files, title) {
        Some(Err(given)) => assert_has(&given, reason),
        other => panic!("{files:?} gave {other:?}"),
    }
}

fn resource(body: &str) -> String {
    format!("# A thing.\nresource \"terraform_data\" \"a\" {{\n  {body}\n}}\n")
}

#[test]
fn an_expression_becomes_a_local_and_a_literal_a_variable() {
    let local = refactored(&resource("input = { Team = «upper(\"a\")» }"), "Extract to `local");
    assert_eq!(
        local.unwrap(),
        format!("locals {{\n  team = upper(\"a\")\n}}\n\n{}", resource("input = { Team = local.team }"))
    );
    let second = refactored(&format!("locals {{\n  input = 1\n}}\n{}", resource("input = «2»")), "Extract to `local");
    assert_eq!(
        second.unwrap(),
        format!("locals {{\n  input   = 1\n  input_2 = 2\n}}\n{}", resource("input = local.input_2"))
    );
    let variable = refactored(&resource("input = «\"a\"»"), "Extract to `var");
    let declared = "variable \"input\" {\n  type    = string\n  default = \"a\"\n}\n\n";
    assert_eq!(variable.unwrap(), format!("{declared}{}", resource("input = var.input")));
}

#[test]
fn an_expression_that_depends_on_its_context_is_not_extracted() {
    for body in [
        "count = 1\n  input = «count.index + 1»",
        "input = [for a in [1] : «a + 1»]",
        "input = try(«[][0]», 1)",
        "input = false ? «[][0]» : 1",
        "input = { «a» = 1 }",
        "input = «1 +» 2",
        "lifecycle {\n    prevent_destroy = «true»\n  }",
    ] {
        assert_eq!(refactored(&resource(body), "Extract"), None, "{body}");
    }
}

#[test]
fn a_local_is_inlined_unless_that_changes_its_meaning() {
    let sum = format!("locals {{\n  sum = 1 + 2\n}}\n\n{}", resource("input = [«»local.sum * 3, local.sum]"));
    assert_eq!(refactored(&sum, "Inline").unwrap(), resource("input = [(1 + 2) * 3, (1 + 2)]"));
    let part = "locals {\n  «»a = { b = 1 }\n  c = local.a.b\n}\n";
    assert_eq!(refactored(part, "Inline").unwrap(), "locals {\n  c = { b = 1 }.b\n}\n");
    for locals in ["«»a = uuid()\n  b = [local.a, local.a]", "«»a = path.module\n  b = [for path in [1] : local.a]"]
    {
        assert_eq!(refactored(&format!("locals {{\n  {locals}\n}}\n"), "Inline"), None, "{locals}");
    }
}

#[test]
fn count_becomes_for_each_with_moved_blocks() {
    let with = |list: &str, input: &str| {
        format!(
            "locals {{\n  names = {list}\n}}\n{}",
            resource(&format!("«»count = length(local.names)\n  input = {input}"))
        )
    };
    let keyed = refactored(&with("[\"x\", \"y\"]", "local.names[count.index]"), "Convert `count`").unwrap();
    let moved = |index, key| {
        format!("\nmoved {{\n  from = terraform_data.a[{index}]\n  to   = terraform_data.a[\"{key}\"]\n}}\n")
    };
    let expected = resource("for_each = toset(local.names)\n  input    = each.value") + &moved(0, "x") + &moved(1, "y");
    assert!(keyed.ends_with(&expected), "{keyed}");
    assert_eq!(refactored(&with("[\"x\", \"x\"]", "local.names[count.index]"), "Convert `count`"), None);
    assert_eq!(refactored(&with("[\"x\", \"y\"]", "count.index"), "Convert `count`"), None);
}

const NULLABLE: &str = "variable \"c\" {\n  type    = object({ n = string })\n  default = { n = \"a\" }\n}\n";

#[test]
fn what_a_guard_keeps_from_failing_is_not_extracted() {
    for body in [
        "count = var.c == null ? 0 : 1\n  input = «var.c.n»",
        "input = var.c != null && «var.c.n == \"a\"»",
        "input = «var.c.n == \"a\"» || var.c == null",
        "input = \"a%{if var.c != null}${«var.c.n»}%{endif}\"",
        "input = [for it in var.c[*] : «var.c.n»]",
        "input = core::try(«var.c.n», 1)",
    ] {
        let text = format!("{NULLABLE}{}", resource(body));
        assert_refused(&[("main.tf", &text)], "Extract to `local", &["may prevent this expression from failing"]);
    }
}

#[test]
fn what_cannot_fail_is_extracted_from_behind_a_guard() {
    let variables = "variable \"name\" {\n  type = string\n}\nvariable \"tags\" {\n  type = map(string)\n}\n";
    for expression in ["var.name", "\"${lower(var.name)}-a\"", "merge(var.tags, { Name = var.name })"] {
        let text = format!("{variables}{}", resource(&format!("count = 2\n  input = «{expression}»")));
        assert_has(&refactored(&text, "Extract to `local").unwrap(), &["locals {", expression, "= local.input"]);
    }
}

#[test]
fn an_impure_call_is_neither_extracted_nor_inlined() {
    let extracted = resource("count = 2\n  input = «uuid()»");
    assert_refused(&[("main.tf", &extracted)], "Extract", &["`uuid` returns a different result"]);
    let inlined = "locals {\n  «»a = core::timestamp()\n  b = [local.a, local.a]\n}\n";
    assert_refused(&[("main.tf", inlined)], "Inline", &["`timestamp` returns a different result"]);
    let rendered = inlined.replace("core::timestamp()", "templatefile(\"t.tpl\", {})");
    assert_refused(
        &[("main.tf", &rendered), ("t.tpl", "${uuid()}")],
        "Inline",
        &["`templatefile` returns a different result"],
    );
    assert!(outcome(&[("main.tf", &rendered), ("t.tpl", "${1}")], "Inline").unwrap().is_ok());
}

#[test]
fn a_data_source_keeps_the_stage_at_which_it_is_read() {
    let lookup =
        |name: &str| format!("{}data \"local_file\" \"f\" {{\n  filename = {name}\n}}\n", resource("input = \"a\""));
    assert_refused(&[("main.tf", &lookup("«terraform_data.a.input»"))], "Extract", &["would no longer wait"]);
    let through_local = format!("locals {{\n  «»name = terraform_data.a.input\n}}\n{}", lookup("local.name"));
    assert_refused(&[("main.tf", &through_local)], "Inline", &["would then wait for the resource"]);
}

#[test]
fn a_declaration_goes_neither_into_an_override_file_nor_into_a_comment() {
    let (base, amended) = (resource("input = 1"), resource("input = «\"two\"»"));
    for title in ["Extract to `local", "Extract to `var"] {
        let texts = outcome(&[("override.tf", &amended), ("main.tf", &base)], title).unwrap().unwrap();
        assert!(!texts[0].contains("two") && texts[1].contains("two"), "{texts:?}");
    }
    let block = "resource \"terraform_data\" \"a\" {\n  input = «2»\n}\n";
    let commented = refactored(&format!("/* old\n# x */\n{block}"), "Extract to `local").unwrap();
    assert!(commented.starts_with("locals {\n  input = 2\n}\n\n/* old\n# x */\nresource"), "{commented}");
    let odd_locals = "locals {\n  b = 1\n  /* last\n  */ }\n";
    assert!(refactored(&format!("{odd_locals}{block}"), "Extract to `local").unwrap().starts_with(odd_locals));
}

#[test]
fn a_new_variable_does_not_take_a_name_that_is_already_set() {
    let files = [("main.tf", &*resource("input = «\"a\"»")), ("prod.tfvars", "input = \"b\"\n")];
    assert_has(&outcome(&files, "Extract to `var").unwrap().unwrap()[0], &["var.input_2"]);
}

#[test]
fn an_inlined_value_gets_the_parentheses_that_it_needs() {
    for (value, reference, expected) in [
        ("local.l[*].a", "local.s[0]", "(local.l[*].a)[0]"),
        ("local.l.*.a", "local.s[*][0]", "(local.l.*.a)[*][0]"),
        ("local.l[*].a", "local.s", "local.l[*].a"),
        ("local.l.0.a.0", "local.s.*", "(local.l.0.a.0).*"),
        ("-1", "1 - local.s", "1 - (-1)"),
    ] {
        let locals = format!("locals {{\n  l = [{{ a = [1, 2] }}, {{ a = [3, 4] }}]\n  «»s = {value}\n}}\n");
        let text = refactored(&(locals + &resource(&format!("input = {reference}"))), "Inline");
        assert!(text.as_ref().is_some_and(|it| it.ends_with(&resource(&format!("input = {expected}")))), "{text:?}");
    }
}

#[test]
fn a_local_that_an_override_file_or_a_template_needs_is_not_inlined() {
    let main = format!("locals {{\n  «»a = 1\n}}\n{}", resource("input = local.a"));
    assert_refused(
        &[("main.tf", &main), ("override.tf", "locals {\n  a = 2\n}\n")],
        "Inline",
        &["also uses this local value"],
    );
    let template =
        format!("locals {{\n  «»a = \"$${{x}}\"\n}}\n{}", resource("input = templatestring(local.a, { x = 1 })"));
    assert_refused(&[("main.tf", &template)], "Inline", &["cannot be replaced"]);
}

#[cfg(unix)]
#[test]
fn a_local_that_another_root_reads_through_a_link_is_not_inlined() {
    let (marked, reader) = ("locals {\n  «»a = 1\n}\n", resource("input = local.a"));
    let project =
        project(&[("a/main.tf", &reader), ("b/main.tf", &reader), ("a/shared.tf", &marked.replace("«»", ""))]);
    std::os::unix::fs::symlink("../a/shared.tf", project.path("b/shared.tf")).unwrap();
    let capabilities = json!({ "textDocument": { "codeAction": { "disabledSupport": true } } });
    let mut editor = Editor::with(&project, capabilities, Value::Null);
    let action = offered(&mut editor, ("a/shared.tf", marked), "Inline", json!({ "diagnostics": [] })).unwrap();
    assert_has(action["disabled"]["reason"].as_str().unwrap(), &["the root `b`", "local.a"]);
}

const COUNTED: &str = "variable \"l\" {\n  type    = list(string)\n  default = [\"a\"]\n}\nresource \"terraform_data\" \"a\" {\n  «»count = length(var.l)\n  \
                       triggers_replace = var.l[count.index]\n}\n";
const REKEY: &str = "Convert `count`";

#[test]
fn count_stays_unless_every_environment_has_the_same_element_at_each_index() {
    let named = "[environments.prod]\nvar-files = [\"prod.tfvars\"]\n[environments.dev]\nvar-files = []\n";
    let other = "l = [\"x\", \"y\"]\n";
    assert_refused(
        &[("main.tf", COUNTED), ("prod.tfvars", other), ("foreplan.toml", named)],
        REKEY,
        &["`prod`", "differs between callers or environments"],
    );
    assert_refused(
        &[("app/main.tf", COUNTED), ("envs/prod.tfvars", other)],
        REKEY,
        &["envs/prod.tfvars", "differs between callers or environments"],
    );
    let longer = outcome(&[("main.tf", COUNTED), ("prod.tfvars", "l = [\"a\", \"b\"]\n")], REKEY).unwrap().unwrap();
    assert_has(&longer[0], &["a[0]", "a[\"a\"]", "a[1]", "a[\"b\"]"]);
}

#[test]
fn count_stays_if_a_key_would_be_an_inferred_secret() {
    assert!(outcome(&[("main.tf", COUNTED)], REKEY).unwrap().is_ok());
    // Terraform marks neither list as sensitive.
    let by_name = COUNTED.replace("\"l\"", "\"passwords\"").replace("var.l", "var.passwords");
    assert_refused(&[("main.tf", &by_name)], REKEY, &["strings that are not secret"]);
    let database = "resource \"aws_db_instance\" \"a\" {\n  password = var.l[0]\n}\n";
    assert_refused(&[("main.tf", COUNTED), ("database.tf", database)], REKEY, &["strings that are not secret"]);
}

#[test]
fn count_stays_if_any_root_has_other_elements() {
    let call = |list: &str| format!("module \"m\" {{\n  source = \"../m\"\n  l      = {list}\n}}\n");
    let (dev, prod) = (call("[\"a\"]"), call("[\"x\"]"));
    let files = [("m/main.tf", COUNTED), ("dev/main.tf", &dev)];
    assert!(outcome(&files, REKEY).unwrap().is_ok());
    let unit = "terraform {\n  source = \"../m\"\n}\ninputs = {\n  l = [\"x\"]\n}\n";
    for other in [
        &[("prod/main.tf", &*prod)][..],
        &[("prod/main.tf", &prod), ("foreplan.toml", "exclude = [\"prod\"]\n")],
        &[("prod/terragrunt.hcl", unit)],
    ] {
        assert_refused(
            &[&files, other].concat(),
            REKEY,
            &["the root `prod`", "differs between callers or environments"],
        );
    }
}

#[test]
fn count_stays_if_something_names_an_instance_by_an_index_that_cannot_be_rewritten() {
    let trigger = "resource \"terraform_data\" \"b\" {\n  lifecycle {\n    replace_triggered_by = [terraform_data.a[0]]\n  }\n}\n";
    let test = "run \"r\" {\n  assert {\n    condition     = terraform_data.a[0].id != \"\"\n    error_message = \"x\"\n  }\n}\n";
    for (other, reason) in [
        (("b.tf", trigger), "b.tf:3 refers to an instance by its index"),
        (
            ("b.tf", "import {\n  to = terraform_data.a[0]\n  id = \"x\"\n}\n"),
            "b.tf:2 refers to an instance by its index",
        ),
        (("override.tf", "resource \"terraform_data\" \"a\" {\n  input = count.index\n}\n"), "override file"),
        (("a.tftest.hcl", test), "a.tftest.hcl:3 refers to this resource"),
        (("versions.tf", "terraform {\n  required_version = \"1.0.11\"\n}\n"), "moved"),
    ] {
        assert_refused(&[("main.tf", COUNTED), other], REKEY, &[reason]);
    }
}

#[test]
fn a_client_without_disabled_actions_gets_none() {
    let project = project(&[("main.tf", &COUNTED.replace("«»", "")), ("prod.tfvars", "l = [\"x\"]\n")]);
    assert_eq!(offered(&mut Editor::start(&project), ("main.tf", COUNTED), REKEY, json!({ "diagnostics": [] })), None);
}

#[test]
fn an_automatic_request_is_proven_when_the_client_resolves_it() {
    let project = project(&[("main.tf", &COUNTED.replace("«»", "")), ("prod.tfvars", "l = [\"a\"]\n")]);
    let support = json!({ "dataSupport": true, "resolveSupport": { "properties": ["edit"] } });
    let mut editor = Editor::with(&project, json!({ "textDocument": { "codeAction": support } }), Value::Null);
    let action =
        offered(&mut editor, ("main.tf", COUNTED), REKEY, json!({ "diagnostics": [], "triggerKind": 2 })).unwrap();
    assert_eq!(action["edit"], Value::Null);
    let resolve = |editor: &mut Editor| editor.client.request("codeAction/resolve", action.clone());
    assert!(resolve(&mut editor)["result"]["edit"].to_string().contains("for_each"));
    editor.set("prod.tfvars", "l = [\"x\"]\n");
    assert_has(
        resolve(&mut editor)["error"]["message"].as_str().unwrap(),
        &["differs between callers or environments"],
    );
    editor.set("main.tf", "\n");
    assert_has(resolve(&mut editor)["error"]["message"].as_str().unwrap(), &["has changed"]);
}

#[test]
fn the_comments_of_an_inlined_local_stay() {
    let text = "locals {\n  «»a = /* before */ 1 # after\n  b = local.a\n}\n";
    assert_eq!(refactored(text, "Inline").unwrap(), "locals {\n  /* before */\n  # after\n  b = 1\n}\n");
}

#[test]
fn a_local_that_a_unit_copies_into_another_module_is_not_inlined() {
    let unit = "generate \"shared\" {\n  path      = \"shared.tf\"\n  if_exists = \"overwrite\"\n  contents  = file(\"../common/main.tf\")\n}\n";
    let shared = "locals {\n  «»a = 1\n  b = local.a\n}\n";
    let files =
        [("common/main.tf", shared), ("app/terragrunt.hcl", unit), ("app/main.tf", &resource("input = local.a"))];
    assert_refused(&files, "Inline", &["the root `app`", "local.a"]);
}
