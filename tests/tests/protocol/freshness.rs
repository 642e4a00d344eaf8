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

/// Each path with what it may hold, starting with the first. The workspace is the folder `ws`. The first path is never
/// changed.
type Paths = &'static [(&'static str, &'static [Content])];

const MODULES: Paths = &[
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

const IN_RANGE: Content = Text("index = 0\n");
const OUT_OF_RANGE: Content = Text("index = 5\n");

/// The workspace is a part of a repository, so some of the files that give it environments are outside it.
const ENVIRONMENTS: Paths = &[
    (".git/HEAD", &[Text("")]),
    ("ws/app/main.tf", &[Text("variable \"index\" {}\noutput \"a\" {\n  value = [1][var.index]\n}\n")]),
    ("ws/app/envs/dev.tfvars", &[Absent, IN_RANGE, OUT_OF_RANGE]),
    ("ws/variables/prod/app.tfvars", &[Absent, IN_RANGE, OUT_OF_RANGE]),
    ("ws/variables/prod/common.tfvars", &[Absent, OUT_OF_RANGE]),
    ("variables/staging/app.tfvars", &[Absent, IN_RANGE, OUT_OF_RANGE]),
    ("ws/app/chosen.vars", &[Text("index = 9\n"), IN_RANGE]),
    ("atlantis.yaml", &[Absent, Absent, ATLANTIS, Text("projects: [")]),
    (".envrc", &[Absent, Absent, Absent, DIRENV]),
    ("ws/app/.envrc", &[Absent, Absent, Text("export A=1\n"), DIRENV]),
];
const ATLANTIS: Content = Text(
    "version: 3\nprojects:\n- name: blue\n  dir: ws/app\n  workspace: blue\n  workflow: own\n\
     workflows:\n  own:\n    plan:\n      steps:\n      - plan:\n          extra_args: [-var, index=7]\n",
);
const DIRENV: Content = Text("export TF_CLI_ARGS_plan=\"-var-file=chosen.vars\"\n");

struct World {
    project: Project,
}

impl World {
    fn new(paths: Paths) -> World {
        let world = World { project: Project::new(&[]) };
        paths.iter().for_each(|(path, contents)| world.save(path, contents[0]));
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

fn report_change(client: &mut Client, name: &str, client_watches: bool) {
    if client_watches && name.starts_with("ws/") {
        let changes = json!([{ "uri": client.uri(name), "type": 2 }]);
        client.notify("workspace/didChangeWatchedFiles", json!({ "changes": changes }));
    }
}

/// Returns the different results that were compared.
fn random_changes(paths: Paths, seed: u64, client_watches: bool) -> BTreeSet<String> {
    let (mut rng, world) = (Rng::with_seed(seed), World::new(paths));
    // Hints are published only for open files, so the library keeps one open.
    let (mut buffers, mut states) = (BTreeMap::from([("ws/library/open.tf", GATE)]), BTreeSet::new());
    let mut running = world.start(&buffers, client_watches);
    let all = paths[1..].iter().flat_map(|(name, contents)| contents.iter().map(move |it| (name, contents, *it)));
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
                    report_change(&mut running, name, client_watches);
                }
            }
        }
        let expected = world.start(&buffers, true).all_diagnostics();
        println!("waiting for {expected:#?}");
        running.wait_until(|client| client.all_diagnostics() == expected);
        states.insert(json!(expected).to_string());
    }
    states
}

fn change_modules(seed: u64, client_watches: bool) {
    let states = random_changes(MODULES, seed, client_watches);
    let all = Vec::from_iter(states.iter().cloned()).concat();
    for rule in ["unknown-argument", "invalid-index", "unknown-attribute", "unknown-count", "input-must-be-known"] {
        assert!(all.contains(rule), "{rule} never came up");
    }
    assert!(states.len() >= 20, "only {} different results were compared", states.len());
}

#[test]
fn with_the_servers_own_watcher() {
    change_modules(1, false);
}

#[test]
fn with_the_clients_watcher() {
    change_modules(2, true);
}

#[test]
fn while_the_sources_of_environments_change() {
    for (seed, client_watches) in [(3, false), (4, true)] {
        let states = random_changes(ENVIRONMENTS, seed, client_watches);
        assert!(states.len() >= 4, "only {} different results were compared", states.len());
    }
}

/// One source can hide another, so this changes each by itself.
#[test]
fn each_source_of_environments_is_noticed_when_it_is_created_changed_and_deleted() {
    let sources = [
        ("ws/app/envs/dev.tfvars", OUT_OF_RANGE, IN_RANGE),
        ("ws/variables/prod/app.tfvars", OUT_OF_RANGE, IN_RANGE),
        ("variables/staging/app.tfvars", OUT_OF_RANGE, IN_RANGE),
        ("atlantis.yaml", ATLANTIS, Text("version: 3\n")),
        (".envrc", DIRENV, Text("")),
        ("ws/app/.envrc", DIRENV, Text("")),
    ];
    for client_watches in [false, true] {
        let world = World::new(ENVIRONMENTS);
        let mut running = world.start(&BTreeMap::new(), client_watches);
        for (name, failing, passing) in sources {
            for (content, fails) in [(failing, true), (passing, false), (failing, true), (Absent, false)] {
                println!("{name}: {content:?}, the client watches: {client_watches}");
                world.save(name, content);
                report_change(&mut running, name, client_watches);
                running.wait_until(|client| {
                    json!(client.all_diagnostics()).to_string().contains("invalid-index") == fails
                });
            }
        }
    }
}
