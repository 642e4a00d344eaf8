//! Checking an untrusted repository only reads it.

use std::path::{Path, PathBuf};

use foreplan_tests::project::{Project, Run};

use crate::support::GATED;

fn snapshot(folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let mut paths: Vec<PathBuf> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let below = |path: PathBuf| match std::fs::read(&path) {
        Ok(content) => vec![(path, content)],
        Err(_) => [snapshot(&path), vec![(path, Vec::new())]].concat(),
    };
    paths.into_iter().flat_map(below).collect()
}

#[test]
fn nothing_is_run_fetched_or_written() {
    use std::os::unix::fs::PermissionsExt;

    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let text = format!(
        r#"terraform {{
  backend "http" {{ address = "{url}" }}
}}
module "remote" {{ source = "{url}/module.zip" }}
data "http" "page" {{ url = "{url}" }}
data "external" "script" {{ program = ["./bin/terraform"] }}
resource "terraform_data" "script" {{
  provisioner "local-exec" {{ command = "./bin/terraform" }}
}}
{GATED}"#
    );
    let project = Project::new(&[("main.tf", &text), ("home/.keep", "")]);
    let plugin = ".terraform/providers/example.com/acme/external/1.0.0/linux_amd64/terraform-provider-external";
    for program in ["bin/terraform", "bin/tofu", "bin/git", plugin] {
        project.write(program, "#!/bin/sh\n: > \"$HOME/ran\"\n");
        std::fs::set_permissions(project.path(program), PermissionsExt::from_mode(0o755)).unwrap();
    }
    let before = snapshot(project.root());
    let mut command = project.command(&["check"]);
    let run = Run::of(command.env("HOME", project.path("home")).env("PATH", project.path("bin")));
    assert!(run.stdout.contains("unknown-count"), "{run:?}");
    assert_eq!(snapshot(project.root()), before);
    listener.set_nonblocking(true).unwrap();
    assert!(listener.accept().is_err());
}

#[test]
fn a_file_outside_the_workspace_is_not_read_even_through_a_link() {
    let (project, elsewhere) =
        (Project::new(&[("main.tf", ""), ("inside.txt", "seen")]), Project::new(&[("secret.txt", "hidden")]));
    std::os::unix::fs::symlink(elsewhere.path("secret.txt"), project.path("link.txt")).unwrap();
    let outside = format!("file({:?})", elsewhere.path("secret.txt").to_str().unwrap());
    let run = project.run(&["eval", "file(\"inside.txt\")", "file(\"link.txt\")", &outside]);
    assert!(run.stdout.contains("seen") && !run.stdout.contains("hidden"), "{run:?}");
}

#[test]
fn no_chain_of_links_is_long_enough_to_lead_out_of_the_workspace() {
    let (project, elsewhere) = (Project::new(&[("main.tf", "")]), Project::new(&[("secret.txt", "hidden")]));
    let link =
        |index: usize, target: &Path| std::os::unix::fs::symlink(target, project.path(&index.to_string())).unwrap();
    link(0, elsewhere.root());
    (1..100).for_each(|index| link(index, Path::new(&(index - 1).to_string())));
    let expressions: Vec<String> = (0..100).map(|index| format!("try(file(\"{index}/secret.txt\"), 0)")).collect();
    let run = project.run(&["eval", &format!("[{}]", expressions.join(", "))]);
    assert!(run.status == 0 && !run.stdout.contains("hidden"), "{run:?}");
}

#[test]
fn a_module_that_calls_itself_through_links_is_checked_up_to_the_limit() {
    let call = |name: &str| format!("module \"{name}\" {{\n  source = \"./{name}\"\n}}\n");
    let project = Project::new(&[("main.tf", &(call("a") + &call("b")))]);
    ["a", "b"].iter().for_each(|name| std::os::unix::fs::symlink(".", project.path(name)).unwrap());
    let run = project.run(&["check"]);
    assert!(run.stderr.contains("not checked"), "{run:?}");
}
