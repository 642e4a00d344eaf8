//! Random edits of generated configurations, planned by the real Terraform and explained by `foreplan explain --plan`.
//!
//! `FOREPLAN_PLANS` is how many, and `FOREPLAN_SEED` picks them.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use foreplan_tests::project::Project;
use serde_json::Value as Json;

use crate::setting;
use crate::terraform::{Terraform, errors};

const PLANS_OF_ONE: usize = 8;
const NODES: usize = 12;
const CHILD: &str = r#"variable "text" {}
data "cloudinit_config" "this" {
  gzip          = false
  base64_encode = false
  part { content = var.text }
}
resource "null_resource" "this" {
  triggers = { text = data.cloudinit_config.this.rendered }
}
output "id" { value = null_resource.this.id }
"#;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Variable,
    Local,
    /// A change of its text updates it.
    Holder,
    Triggered,
    Pet,
    Null,
    Lookup,
    File,
    Call,
}

/// A block. Its text is a word of its own, joined with what it reads from earlier blocks.
#[derive(Clone)]
struct Node {
    kind: Kind,
    word: String,
    reads: Vec<usize>,
    /// The block in its `depends_on`, or in its `replace_triggered_by`.
    waits_for: Option<usize>,
    is_counted: bool,
}

impl Node {
    fn is_resource(&self) -> bool {
        matches!(self.kind, Kind::Holder | Kind::Triggered | Kind::Pet | Kind::Null | Kind::File)
    }
}

fn generate(random: &mut Rng) -> Vec<Node> {
    use Kind::*;
    let mut nodes: Vec<Node> = Vec::new();
    for index in 0..NODES {
        let kinds = [Variable, Local, Holder, Holder, Triggered, Pet, Null, Lookup, Lookup, File, Call];
        let kind = kinds[random.usize(..kinds.len())];
        let count = if kind == Variable || index == 0 { 0 } else { random.usize(0..=2) };
        let waits_for = random.choice(Vec::from_iter((0..index).filter(|it| nodes[*it].is_resource())));
        nodes.push(Node {
            kind,
            word: word(random),
            reads: (0..count).map(|_| random.usize(..index)).collect(),
            waits_for: waits_for.filter(|_| matches!(kind, Lookup | Call | Triggered) && random.u8(..4) > 0),
            is_counted: matches!(kind, Pet | Null) && random.bool(),
        });
    }
    nodes
}

fn word(random: &mut Rng) -> String {
    (0..6).map(|_| random.lowercase()).collect()
}

fn address(nodes: &[Node], index: usize) -> String {
    let prefix = match nodes[index].kind {
        Kind::Variable => "var",
        Kind::Local => "local",
        Kind::Holder | Kind::Triggered => "terraform_data",
        Kind::Pet => "random_pet",
        Kind::Null => "null_resource",
        Kind::Lookup => "data.cloudinit_config",
        Kind::File => "local_file",
        Kind::Call => "module",
    };
    format!("{prefix}.n{index}{}", if nodes[index].is_counted { "[0]" } else { "" })
}

fn line(nodes: &[Node], index: usize) -> String {
    let Node { kind, word, reads, waits_for, is_counted } = &nodes[index];
    let read = |other: &usize| {
        let attribute = match nodes[*other].kind {
            Kind::Variable | Kind::Local => "",
            Kind::Holder if index.is_multiple_of(2) => ".input",
            Kind::Holder => ".output",
            Kind::Lookup => ".rendered",
            _ => ".id",
        };
        format!("-${{{}{attribute}}}", address(nodes, *other))
    };
    let text = format!("\"{word}{}\"", reads.iter().map(read).collect::<String>());
    let text = if reads.len() == 2 && index.is_multiple_of(3) { format!("md5({text})") } else { text };
    let waited = waits_for.map(|other| address(nodes, other)).unwrap_or_default();
    let count = if *is_counted { "count = 2\n" } else { "" };
    match kind {
        Kind::Variable => format!("variable \"n{index}\" {{\ndefault = {text}\n}}"),
        Kind::Local => format!("locals {{\nn{index} = {text}\n}}"),
        Kind::Holder => format!("resource \"terraform_data\" \"n{index}\" {{\ninput = {text}\n}}"),
        Kind::Triggered => format!(
            "resource \"terraform_data\" \"n{index}\" {{\ntriggers_replace = {text}\n\
             lifecycle {{ replace_triggered_by = [{waited}] }}\n}}"
        ),
        Kind::Pet => format!("resource \"random_pet\" \"n{index}\" {{\n{count}keepers = {{ a = {text} }}\n}}"),
        Kind::Null => format!("resource \"null_resource\" \"n{index}\" {{\n{count}triggers = {{ a = {text} }}\n}}"),
        Kind::File => {
            format!("resource \"local_file\" \"n{index}\" {{\nfilename = \"n{index}.txt\"\ncontent = {text}\n}}")
        }
        Kind::Lookup => format!(
            "data \"cloudinit_config\" \"n{index}\" {{\ngzip = false\nbase64_encode = false\n\
             part {{ content = {text} }}\ndepends_on = [{waited}]\n}}"
        ),
        Kind::Call => {
            format!("module \"n{index}\" {{\nsource = \"./child\"\ntext = {text}\ndepends_on = [{waited}]\n}}")
        }
    }
}

/// Each block has a file of its own, so a location names its block.
fn write(nodes: &[Node], project: &Project) {
    (0..nodes.len()).for_each(|index| project.write(&format!("n{index}.tf"), line(nodes, index) + "\n"));
    project.write("child/main.tf", CHILD);
}

fn upstream(nodes: &[Node], index: usize) -> BTreeSet<usize> {
    let direct = nodes[index].reads.iter().chain(&nodes[index].waits_for);
    direct.flat_map(|other| upstream(nodes, *other)).chain([index]).collect()
}

/// The number in a name such as `module.n3.null_resource.this` or `n3.tf`.
fn node_in(text: &str) -> Option<usize> {
    text.split(['.', '[']).find_map(|name| name.strip_prefix('n')?.parse().ok())
}

#[test]
fn plans() {
    let terraform =
        Terraform::with(&[("cloudinit", "2.4.0"), ("local", "2.9.0"), ("null", "3.3.0"), ("random", "3.9.0")]);
    let mut tally = BTreeMap::<&str, usize>::new();
    for seed in setting("FOREPLAN_SEED", 1) as u64 * 10_000.. {
        if tally.get("plans").is_some_and(|done| *done >= setting("FOREPLAN_PLANS", 16)) {
            break;
        }
        let (mut random, base) = (Rng::with_seed(seed), Project::new(&[]));
        let nodes = generate(&mut random);
        write(&nodes, &base);
        terraform.run(&base, &["get"]);
        assert_eq!(
            errors(&terraform.run(&base, &["apply", "-auto-approve", "-json"])),
            [&Json::Null; 0],
            "seed {seed}"
        );
        (0..PLANS_OF_ONE).for_each(|_| compare(&terraform, &base, nodes.clone(), &mut random, &mut tally));
    }
    println!("{tally:#?}");
    assert!(tally["replacements that name the injected cause"] * 100 >= tally["replacements"] * 95);
    assert_eq!(tally["necessary replacements called unnecessary"], 0);
}

fn compare(
    terraform: &Terraform,
    base: &Project,
    mut nodes: Vec<Node>,
    random: &mut Rng,
    tally: &mut BTreeMap<&str, usize>,
) {
    let mut count = |what, holds: bool| *tally.entry(what).or_default() += usize::from(holds);
    let head = Project::new(&[("terraform.tfstate", &base.read("terraform.tfstate"))]);
    let files = (0..NODES).filter(|index| nodes[*index].kind == Kind::File).map(|index| format!("n{index}.txt"));
    files.for_each(|name| head.write(&name, base.read(&name)));
    let mut arguments = vec!["plan".to_owned(), "-json".into(), "-out=saved".into()];
    let injected: BTreeSet<usize> = (0..random.usize(1..=2)).map(|_| random.usize(..NODES * 2 / 3)).collect();
    for index in injected.iter().copied() {
        match random.u8(..4) {
            0 if nodes[index].kind == Kind::File => std::fs::remove_file(head.path(&format!("n{index}.txt"))).unwrap(),
            0 if nodes[index].is_resource() => arguments.push(format!("-replace={}", address(&nodes, index))),
            _ => nodes[index].word = word(random),
        }
    }
    write(&nodes, &head);
    terraform.run(&head, &["get"]);
    assert_eq!(errors(&terraform.run(&head, &Vec::from_iter(arguments.iter().map(String::as_str)))), [&Json::Null; 0]);
    let plan = terraform.run(&head, &["show", "-json", "saved"]).remove(0);
    head.write("plan.json", plan.to_string());
    let run = head.run(&["explain", "--plan", "plan.json", "--output-format", "json"]);
    let explained: Json = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{run:?}"));
    terraform.run(&head, &["apply", "saved"]);
    let state = terraform.run(&head, &["show", "-json"]).remove(0);

    count("plans", true);
    count("necessary replacements called unnecessary", false);
    for cause in explained["causes"].as_array().unwrap() {
        for change in cause["changes"].as_array().unwrap().iter().filter(|it| it["action"] == "replace") {
            let address = change["address"].as_str().unwrap();
            let is_injected = |reason: &Json| {
                let blamed = reason["location"]["path"]
                    .as_str()
                    .and_then(node_in)
                    .or_else(|| node_in(reason["message"].as_str()?));
                blamed.is_some_and(|it| {
                    injected.contains(&it) && upstream(&nodes, node_in(address).unwrap()).contains(&it)
                })
            };
            // Behind a hash, a plan does not show which input has changed.
            let is_right = is_injected(cause) || change["possible_causes"].as_array().unwrap().iter().any(is_injected);
            let is_unnecessary = is_unnecessary(&plan, &state, address);
            let is_false_alarm = change["unnecessary"] == true && is_unnecessary == Some(false);
            if !is_right || is_unnecessary.is_some_and(|truth| change["unnecessary"] != truth) {
                let reasons = Vec::from_iter(change["reasons"].as_array().unwrap().iter().map(|it| &it["message"]));
                let text: Vec<String> = upstream(&nodes, node_in(address).unwrap())
                    .into_iter()
                    .map(|index| line(&nodes, index).replace('\n', " "))
                    .collect();
                println!("=== injected {injected:?} {arguments:?}: {address}: {reasons:?}\n{}", text.join("\n"));
            }
            count("replacements", true);
            count("replacements whose root cause is the injected one", is_injected(cause));
            count("replacements that name the injected cause", is_right);
            count("unnecessary replacements", is_unnecessary == Some(true));
            count("unnecessary replacements found", is_unnecessary == Some(true) && change["unnecessary"] == true);
            count("necessary replacements called unnecessary", is_false_alarm);
        }
    }
}

/// Whether the arguments that forced a replacement are the same after the apply. None if no argument forced it.
fn is_unnecessary(plan: &Json, state: &Json, address: &str) -> Option<bool> {
    let change = &plan["resource_changes"].as_array()?.iter().find(|it| it["address"] == address)?["change"];
    let root = &state["values"]["root_module"];
    let modules = root["child_modules"].as_array().into_iter().flatten().chain([root]);
    let applied = modules.filter_map(|it| it["resources"].as_array()).flatten().find(|it| it["address"] == address)?;
    let mut names = change["replace_paths"].as_array()?.iter().filter_map(|path| path[0].as_str());
    Some(names.all(|name| change["before"][name] == applied["values"][name]))
}
