//! The descriptions of providers' arguments, and `foreplan schema docs` against a registry on loopback.

use std::process::Stdio;

use foreplan_tests::project::{Project, Run};
use foreplan_tests::server::{Answer, Server};
use serde_json::{Value, json};

use crate::completion::items;
use crate::support::{AWS, Editor, assert_has};

const MAIN: &str = r#"resource "aws_alb" "front" {
  load_balancer_type = "network"
  dynamic "access_logs" {
    for_each = [1]
    content {
      enabled = true
    }
  }
  connection_logs {
    enabled = true
  }
}
data "aws_region" "here" {}
output "host" {
  value = aws_alb.front.dns_name
}
"#;

const LOAD_BALANCER: &str = "---\npage_title: x\n---\n\n# Resource: aws_lb\n\nSpreads the load.\n\n## Argument Reference\n\n\
    * `load_balancer_type` - (Optional) Picks the [layer](command:a.b). ![x](https://a.test/x.png)<img src=x>\n\
    * `access_logs` - (Optional) Records requests.\n* `connection_logs` - (Optional) Records connections.\n\n\
    ### connection_logs\n\n* `enabled` - Turns on the connection log.\n\n\
    ### access_logs\n\n* `enabled` - Turns on the request log.\n\n\
    ## Attribute Reference\n\n* `dns_name` - Where clients connect.\n";

const PROVIDER: &str = "/mirror/registry/docs/providers/hashicorp/aws";
const HINT: &str = "`foreplan schema docs`";

fn workspace() -> Project {
    Project::new(&[AWS, ("main.tf", MAIN)]).with_cache()
}

fn registry(version: &str) -> Server {
    let server = Server::plain();
    let docs = json!({
        "index": { "name": "index" },
        "resources": [{ "name": "lb" }, { "name": "vpc" }],
        "datasources": [{ "name": "this_region", "title": "AWS: aws_region" }],
    });
    for (path, body) in [
        ("index.json", json!({ "docs": docs }).to_string().as_str()),
        ("index.md", "# AWS\n\n## Argument Reference\n\n* `region` - Where to work."),
        ("resources/lb.md", LOAD_BALANCER),
        ("datasources/this_region.md", "# aws_region\n\nTells the region."),
    ] {
        server.answer(&format!("{PROVIDER}/v{version}/{path}"), [Answer::of(body)]);
    }
    server
}

fn run(project: &Project, server: &Server, arguments: &[&str]) -> Run {
    Run::of(project.command(arguments).env("FOREPLAN_DOCS_URL", server.url("/mirror/")))
}

#[track_caller]
fn download(project: &Project, server: &Server, status: i32) -> String {
    let run = run(project, server, &["schema", "docs"]);
    assert_eq!((run.status, run.stdout.as_str()), (status, ""), "{}", run.stderr);
    run.stderr
}

fn item(editor: &mut Editor, text: &str, label: &str) -> Value {
    items(editor, text).into_iter().find(|item| item["label"] == label).expect(label)
}

fn documentation(editor: &mut Editor, text: &str, label: &str) -> String {
    item(editor, text, label)["documentation"]["value"].as_str().unwrap_or_default().into()
}

#[test]
fn a_running_server_shows_the_downloaded_pages() {
    let (project, server) = (workspace(), registry("5.100.0"));
    let mut editor = Editor::start(&project);
    assert_has(&editor.hover("main.tf", "‸load_balancer_type"), &["Allowed values: `application`", HINT]);

    assert_has(&download(&project, &server, 0), &["hashicorp/aws 5.100.0", "Downloaded 3 documentation pages."]);
    assert_eq!(server.asked().len(), 4, "the index, and only the pages in use");
    let shown = editor.hover("main.tf", "‸load_balancer_type");
    assert!(shown.starts_with("Picks the layer.\n\nAllowed values:") && !shown.contains(HINT), "{shown}");
    for (place, expected) in [
        ("\"‸aws_alb\"", "Spreads the load."),
        ("\"‸aws_region\"", "Tells the region."),
        ("\"‸access_logs\"", "Records requests."),
        ("      ‸enabled", "Turns on the request log."),
        ("front.‸dns_name", "Where clients connect."),
    ] {
        assert_has(&editor.hover("main.tf", place), &[expected]);
    }
    let in_block =
        editor.typed("hover", "main.tf", "resource \"aws_alb\" \"a\" {\nconnection_logs {\n‸enabled = true\n}\n}\n");
    assert_has(in_block["contents"]["value"].as_str().unwrap(), &["Turns on the connection log."]);

    let argument = documentation(&mut editor, "resource \"aws_alb\" \"a\" {\n‸\n}\n", "load_balancer_type");
    assert_has(&argument, &["Picks the layer.", "`network`", "Default: `\"application\"`", "**Forces replacement**"]);
    let reference = "resource \"aws_alb\" \"a\" {}\nlocals {\na = aws_alb.a.access_logs[0].‸\n}\n";
    assert_eq!(documentation(&mut editor, reference, "enabled"), "Turns on the request log.");
    assert_eq!(documentation(&mut editor, "provider \"aws\" {\n‸\n}\n", "region"), "Where to work.");
    let kind = item(&mut editor, "resource \"aws_alb‸\" \"a\" {}\n", "aws_alb");
    let resolved = editor.client.request("completionItem/resolve", kind);
    assert_eq!(resolved["result"]["documentation"]["value"], "Spreads the load.");

    assert_has(&download(&project, &server, 0), &["Downloaded 0 documentation pages. Already in the cache: 3."]);
    assert!(server.asked().is_empty());
}

#[test]
fn only_an_explicit_command_downloads() {
    let (project, server) = (workspace(), registry("5.100.0"));
    for command in ["check", "fetch"] {
        run(&project, &server, &[command]);
    }
    let mut editor = Editor::in_environment(&project, &[("FOREPLAN_DOCS_URL", &server.url("/mirror"))]);
    assert_has(&editor.hover("main.tf", "\"‸aws_alb\""), &[HINT]);
    assert!(server.asked().is_empty());

    editor.client.request("workspace/executeCommand", json!({ "command": "foreplan.downloadDocumentation" }));
    let message = editor.client.wait_for(|message| message["method"] == "window/showMessage");
    assert_eq!(message["params"]["message"], "Downloaded 3 documentation pages.");
    assert_has(&editor.hover("main.tf", "\"‸aws_alb\""), &["Spreads the load."]);
}

#[test]
fn a_version_that_the_registry_lacks_gets_the_pages_of_the_nearest() {
    let (project, server) = (workspace(), registry("5.99.1"));
    assert_has(&download(&project, &server, 1), &["hashicorp/aws 5.100.0", "does not have this provider"]);
    let versions = json!({ "versions": [{ "id": "v6.0.0" }, { "id": "v5.99.1" }, { "id": "v5.99.0" }, { "id": "x" }] });
    server.answer(&format!("{PROVIDER}/index.json"), [Answer::of(versions.to_string())]);
    assert_has(&download(&project, &server, 0), &["so 5.99.1 was used"]);
    let shown = Editor::start(&project).hover("main.tf", "‸connection_logs");
    assert_has(&shown, &["Records connections.", "As described in aws 5.99.1."]);
}

#[test]
fn a_type_without_a_page_is_reported_once() {
    let (project, server) = (workspace(), registry("5.100.0"));
    project.write("main.tf", "resource \"aws_eip\" \"a\" {}\nresource \"aws_../../b\" \"a\" {}\n");
    assert_has(&download(&project, &server, 0), &["has no page for aws_eip."]);
    assert!(!Editor::start(&project).hover("main.tf", "\"‸aws_eip").contains(HINT));
}

#[test]
fn bad_answers_are_reported_and_not_cached() {
    let project = workspace();
    for (path, answer, reason) in [
        ("index.json", Answer::of("<html>"), "did not return valid JSON"),
        ("index.json", Answer::of("[]"), "lists no pages"),
        ("index.json", Answer::of(r#"{"incompatible_license": true}"#), "licence"),
        ("resources/lb.md", Answer::status(404), "1 page failed"),
        ("resources/lb.md", Answer::of(vec![b'a'; 3 << 20]), "larger than 2 MiB"),
    ] {
        let server = registry("5.100.0");
        server.answer(&format!("{PROVIDER}/v5.100.0/{path}"), [answer]);
        assert_has(&download(&project, &server, 1), &["Could not download", reason]);
    }
    assert_has(&download(&project, &registry("5.100.0"), 0), &["Downloaded 1 documentation page."]);
    let run = Run::of(project.command(&["schema", "docs"]).env("FOREPLAN_DOCS_URL", "user:secret@mirror"));
    assert!(run.status == 2 && run.stderr.contains("FOREPLAN_DOCS_URL") && !run.stderr.contains("secret"), "{run:?}");
}

#[test]
fn a_killed_run_leaves_no_partial_page() {
    let (project, server) = (workspace(), registry("5.100.0"));
    let stalled = Answer { stalls_at: Some(100), ..Answer::of(LOAD_BALANCER) };
    server.answer(&format!("{PROVIDER}/v5.100.0/resources/lb.md"), [stalled, Answer::of(LOAD_BALANCER)]);
    let mut command = project.command(&["schema", "docs"]);
    let mut child = command.env("FOREPLAN_DOCS_URL", server.url("/mirror")).stderr(Stdio::null()).spawn().unwrap();
    while !server.asked().iter().any(|head| head.contains("lb.md")) {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    child.kill().and_then(|()| child.wait()).unwrap();
    let mut editor = Editor::start(&project);
    assert_has(&editor.hover("main.tf", "\"‸aws_alb\""), &[HINT]);
    download(&project, &server, 0);
    assert_has(&editor.hover("main.tf", "front.‸dns_name"), &["Where clients connect."]);
}

const WIDGET: &str = r#"terraform {
  required_providers {
    widget = { source = "example.com/acme/widget", version = "1.2.0" }
  }
}
resource "widget_part" "a" {
  size = 1
  grip {}
  paint = { shade = "a" }
}
"#;

fn add_widget(project: &Project, version: &str, [size, grip]: [&str; 2]) {
    let shade = json!({ "type": "string", "optional": true, "description": "How dark it is." });
    let block = json!({
        "description": "Makes a part.",
        "attributes": {
            "size": { "type": "number", "optional": true, "description": size },
            "paint": { "optional": true, "nested_type": { "nesting_mode": "single", "attributes": { "shade": shade } } },
        },
        "block_types": { "grip": { "nesting_mode": "list", "block": { "description": grip } } },
    });
    let provider = json!({ "provider": { "block": {} }, "resource_schemas": { "widget_part": { "block": block } } });
    let schemas = json!({ "format_version": "1.0", "provider_schemas": { "example.com/acme/widget": provider } });
    project.write("schemas.json", schemas.to_string());
    let provider = format!("example.com/acme/widget={version}");
    assert_eq!(project.run(&["schema", "add", "schemas.json", "--provider", &provider]).status, 0);
}

#[test]
fn added_schemas_describe_types_blocks_and_members() {
    let project = Project::new(&[("main.tf", WIDGET)]).with_cache();
    add_widget(&project, "1.2.0", ["", "Where to [hold](command:a.b) it."]);
    assert!(!Editor::start(&project).hover("main.tf", "‸size").contains(HINT), "a private provider has no pages");
    add_widget(&project, "1.1.0", ["How large it is.", "An older text."]);
    let mut editor = Editor::start(&project);
    assert_has(&editor.hover("main.tf", "\"‸widget_part"), &["Makes a part."]);
    assert!(editor.hover("main.tf", "‸grip").starts_with("Where to hold it.\n\nForeplan has no data"));
    assert_has(&editor.hover("main.tf", "‸size"), &["How large it is.", "As described in widget 1.1.0."]);
    assert_has(&editor.hover("main.tf", "‸shade"), &["How dark it is."]);
    assert_eq!(documentation(&mut editor, &WIDGET.replace("shade = \"a\"", "‸"), "shade"), "How dark it is.");
}

#[test]
fn the_name_of_a_private_provider_is_not_sent() {
    let (project, server) = (Project::new(&[("main.tf", WIDGET)]).with_cache(), Server::plain());
    add_widget(&project, "1.2.0", ["", ""]);
    project.write("other.tf", "resource \"unheard_of\" \"a\" {}\n");
    assert_has(&download(&project, &server, 0), &["not from a public registry", "hashicorp/unheard: it has no schema"]);
    assert!(server.asked().is_empty());
}

#[test]
fn ranges_and_lengths_are_shown() {
    let project = workspace();
    let mut editor = Editor::start(&project);
    let queue = "resource \"aws_sqs_queue\" \"a\" {\n‸\n}\n";
    assert_has(&documentation(&mut editor, queue, "delay_seconds"), &["Allowed range: 0 to 900."]);
    let role = "resource \"aws_iam_role\" \"a\" {\n‸\n}\n";
    assert_has(&documentation(&mut editor, role, "name"), &["Allowed length: ", "64 characters."]);
}
