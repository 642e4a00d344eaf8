//! Whatever changes on disk or in the editor, a running server ends up with the same diagnostics as a fresh one.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use fastrand::Rng;
use foreplan_tests::client::Client;
use foreplan_tests::project::Project;
use serde_json::json;

use Content::{Absent, Link, Text};

#[derive(Debug, Clone, Copy)]
enum Content {
    Absent,
    Text(&'static str),
    Link(&'static str),
}

const AWS_4: Content = Text("provider \"registry.terraform.io/hashicorp/aws\" {\n  version = \"4.67.0\"\n}\n");
const AWS_6: Content = Text("provider \"registry.terraform.io/hashicorp/aws\" {\n  version = \"6.46.0\"\n}\n");
const COUNTED: Content = Text(
    "variable \"vpc_id\" {\n  type = string\n}\nresource \"terraform_data\" \"a\" {\n  count = var.vpc_id == \"\" ? 0 : 1\n}\n",
);
const GATE: &str = "resource \"terraform_data\" \"gate\" {\n  count = var.vpc_id == \"a\" ? 0 : 1\n}\n";
const SOUND: Content = Text("variable \"vpc_id\" {\n  type = string\n}\noutput \"id\" {\n  value = var.vpc_id\n}\n");

/// Each path with what it may hold, starting with the first. The workspace is the folder `ws`.
const PATHS: &[(&str, &[Content])] = &[
    (
        "ws/app/main.tf",
        &[Text(
            "variable \"index\" {}\nresource \"aws_eip\" \"a\" {\n  vpc = true\n}\noutput \"a\" {\n  value = [1][var.index]\n}\n\
             output \"b\" {\n  value = jsondecode(file(\"data.json\")).name\n}\n",
        )],
    ),
    ("ws/app/.terraform.lock.hcl", &[Link("../shared/lock.hcl"), Link("../../outside/lock.hcl"), AWS_4, Absent]),
    ("ws/shared/lock.hcl", &[AWS_4, AWS_6, Link("../../outside/lock.hcl"), Absent]),
    ("outside/lock.hcl", &[AWS_6, AWS_4]),
    ("ws/app/terraform.tfvars", &[Link("../shared/inputs.tfvars"), Text("index = 0\n"), Absent]),
    ("ws/shared/inputs.tfvars", &[Text("index = 5\n"), Text("index = 0\n"), Absent]),
    ("ws/shared/live.tfvars", &[Text("index = 7\n"), Text("index = 0\n")]),
    ("ws/app/data.json", &[Link("../shared/data.json"), Text("{\"name\": 1}"), Absent]),
    ("ws/shared/data.json", &[Text("{\"other\": 1}"), Text("{\"name\": 1}"), Text("{")]),
    (
        "ws/foreplan.toml",
        &[Link("shared/settings.toml"), Text("exclude = [\"other\"]\n"), Link("shared/settings.toml"), Absent],
    ),
    (
        "ws/shared/settings.toml",
        &[
            Text(""),
            Text("[rules]\nunknown-argument = \"warning\"\nunknown-count = \"hint\"\n"),
            Text("[environments.live]\nvar-files = [\"shared/live.tfvars\"]\n"),
            Text("[providers]\naws = \"6.46.0\"\n"),
        ],
    ),
    (
        "ws/app/calls.tf",
        &[
            Text("module \"m\" {\n  source = \"../linked\"\n  vpc_id = timestamp()\n}\n"),
            Text(
                "locals {\n  up = \"..\"\n}\nmodule \"m\" {\n  source = \"${local.up}/library\"\n  vpc_id = timestamp()\n}\n",
            ),
            Absent,
        ],
    ),
    ("ws/linked", &[Link("other"), Link("library"), Absent]),
    ("ws/other/main.tf", &[SOUND, COUNTED, Link("../library/main.tf")]),
    ("ws/library/main.tf", &[COUNTED, SOUND]),
    (
        "ws/library/examples/a/main.tf",
        &[Absent, Text("module \"m\" {\n  source = \"../..\"\n  vpc_id = \"a\"\n}\n"), Text("module \"m\" {\n")],
    ),
    ("ws/library/.terraform.lock.hcl", &[Absent, AWS_6]),
];

struct World {
    project: Project,
}

impl World {
    fn new() -> World {
        let world = World { project: Project::new(&[]) };
        PATHS.iter().for_each(|(path, contents)| world.save(path, contents[0]));
        // With this many modules, the server says when it has finished loading.
        (0..50).for_each(|index| world.project.write(&format!("ws/empty/{index}/main.tf"), ""));
        world
    }

    fn save(&self, name: &str, content: Content) {
        let path = self.project.path(name);
        let _ = fs::remove_file(&path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        match content {
            Absent => {}
            Text(text) => fs::write(path, text).unwrap(),
            Link(target) => std::os::unix::fs::symlink(target, path).unwrap(),
        }
    }

    /// A server that has the buffers open and has loaded the workspace.
    fn start(&self, buffers: &BTreeMap<&str, &str>, client_watches: bool) -> Client<'_> {
        let watching = json!({ "didChangeWatchedFiles": { "dynamicRegistration": client_watches } });
        let capabilities = json!({ "workspace": watching, "window": { "workDoneProgress": true } });
        let mut client = Client::start_with(&self.project, json!({ "capabilities": capabilities }));
        buffers.iter().for_each(|(name, text)| client.open(name, text));
        let event = json!({ "added": [{ "uri": client.uri("ws"), "name": "ws" }], "removed": [] });
        client.notify("workspace/didChangeWorkspaceFolders", json!({ "event": event }));
        client.wait_for(|message| message["params"]["value"]["kind"] == "end");
        client
    }
}

fn random_changes(seed: u64, client_watches: bool) {
    let (mut rng, world) = (Rng::with_seed(seed), World::new());
    // Hints are published only for open files, so the library keeps one open.
    let (mut buffers, mut states) = (BTreeMap::from([("ws/library/open.tf", GATE)]), BTreeSet::new());
    let mut running = world.start(&buffers, client_watches);
    let all = PATHS[1..].iter().flat_map(|(name, contents)| contents.iter().map(move |it| (name, contents, *it)));
    let mut steps: Vec<_> = all.clone().chain(all).collect();
    rng.shuffle(&mut steps);
    for together in steps.chunks(2) {
        for &(name, contents, content) in together {
            // Two buffers for one file would have no order.
            let is_edited = rng.u8(..4) == 0 && contents.iter().all(|content| !matches!(content, Link(_)));
            println!("{name}: {content:?}, in the editor: {is_edited}");
            match content {
                Text(text) if is_edited && name.contains(".tf") => match buffers.insert(*name, text) {
                    Some(_) => running.change(name, json!([{ "text": text }])),
                    None => running.open(name, text),
                },
                _ => {
                    buffers.remove(name).into_iter().for_each(|_| running.close(name));
                    world.save(name, content);
                    if client_watches && name.starts_with("ws/") {
                        let changes = json!([{ "uri": running.uri(name), "type": 2 }]);
                        running.notify("workspace/didChangeWatchedFiles", json!({ "changes": changes }));
                    }
                }
            }
        }
        let expected = world.start(&buffers, true).all_diagnostics();
        println!("waiting for {expected:#?}");
        running.wait_until(|client| client.all_diagnostics() == expected);
        states.insert(json!(expected).to_string());
    }
    let all = Vec::from_iter(states.iter().cloned()).concat();
    for rule in ["unknown-argument", "invalid-index", "unknown-attribute", "unknown-count", "input-must-be-known"] {
        assert!(all.contains(rule), "{rule} never came up");
    }
    assert!(states.len() >= 20, "only {} different results were compared", states.len());
}

#[test]
fn with_the_servers_own_watcher() {
    random_changes(1, false);
}

#[test]
fn with_the_clients_watcher() {
    random_changes(2, true);
}
