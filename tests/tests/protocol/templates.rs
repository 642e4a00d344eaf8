//! Template files in the editor.

use foreplan_tests::project::Project;
use serde_json::Value;

use crate::support::{Editor, project};

const NAME: &str = "app/files/hosts.tftpl";
const MAIN: &str = r#"variable "servers" {
  type = list(object({ address = string }))
}
locals {
  common = { domain = "example.com", vault = sensitive({ hunter2 = 1 }) }
}
output "hosts" {
  value = templatefile("${path.module}/files/hosts.tftpl", merge(local.common, { servers = var.servers }))
}
output "other" {
  value = templatefile("${path.module}/other/hosts.tftpl", { elsewhere = 1 })
}
"#;

fn workspace() -> Project {
    project(&[("app/main.tf", MAIN), (NAME, "${domain}\n"), ("app/other/hosts.tftpl", "")])
}

#[test]
fn a_mistake_is_marked_as_it_is_typed_and_is_suppressed_at_the_call() {
    let project = workspace();
    let mut editor = Editor::start(&project);
    editor.set(NAME, "😀 ${domian}\n");
    let diagnostic = editor.client.diagnostics(NAME, 1).remove(0);
    assert_eq!(editor.slice(NAME, &diagnostic["range"]), "domian");
    let call = editor.show(&diagnostic["relatedInformation"][0]["location"]);
    assert!(call.starts_with("app/main.tf:8:templatefile("), "{call}");
    let suppression = editor.client.code_actions(NAME, &diagnostic["range"]).remove(0);
    assert_eq!(editor.apply(&suppression["edit"]), ["app/main.tf"]);
    editor.client.diagnostics(NAME, 0);
}

#[test]
fn what_is_passed_is_completed_inside_sequences_only() {
    let project = workspace();
    let mut editor = Editor::start(&project);
    let mut labels = |text: &str| -> Vec<String> {
        let items = editor.typed("completion", NAME, text)["items"].take();
        let label = |item: &Value| item["label"].as_str().unwrap().to_owned();
        items.as_array().into_iter().flatten().map(label).collect()
    };
    let all = labels("☺ ${‸");
    assert_eq!(all[..3], ["domain", "servers", "vault"]);
    assert!(all.contains(&"upper".into()) && !all.contains(&"elsewhere".into()) && !all.contains(&"var".into()));
    assert_eq!(labels("%{ for server in servers }\n${upper(‸)}")[0], "server");
    assert_eq!(labels("%{ for server in servers ~}\n${server.‸}"), ["address"]);
    assert_eq!(labels("${servers[0].‸}"), ["address"]);
    assert!(!labels("%{ for server in servers }%{ endfor }${‸}").contains(&"server".into()));
    assert!(labels("%{ end‸ }").contains(&"endfor".into()));
    for text in ["dom‸", "${domain} dom‸", "$${dom‸", "${\"dom‸\"}", "${domain ‸}", "${vault.‸}"] {
        assert_eq!(labels(text), [""; 0], "{text}");
    }
}
