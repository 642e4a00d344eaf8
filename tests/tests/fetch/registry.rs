use foreplan_tests::project::{Project, Run};
use foreplan_tests::samples::{GATE, gate_call};
use serde_json::json;

use crate::archives::tar_gz;
use crate::server::{Answer, Server};
use crate::{GATED, fetch, fetch_with, found, project, refused, unit, write_in_home};

const MODULE: &str = "/v1/acme/gate/any";

/// Only 1.2.0 has the gate.
pub fn publish(registry: &Server, downloads: &Server, versions: &[&str]) {
    registry.answer("/.well-known/terraform.json", [Answer::of(r#"{"modules.v1": "/v1/"}"#)]);
    let listed: Vec<_> = versions.iter().map(|version| json!({ "version": version })).collect();
    let listing = json!({ "modules": [{ "versions": listed }] });
    registry.answer(&format!("{MODULE}/versions"), [Answer::of(listing.to_string())]);
    for version in versions {
        let text = if *version == "1.2.0" { GATE } else { "variable \"id\" {}\n" };
        let url = downloads.answer(&format!("/{version}.tgz"), [Answer::of(tar_gz(&[("main.tf", text)]))]);
        let answer = match *version {
            "1.2.0" => Answer::with_header(204, "X-Terraform-Get", &url),
            _ => Answer::of(json!({ "location": url }).to_string()),
        };
        registry.answer(&format!("{MODULE}/{version}/download"), [answer]);
    }
}

pub fn configured(registry: &Server, source: &str, version: &str) -> Project {
    let project = project(source, &format!("version = \"{version}\""));
    let block =
        |host| format!("host \"{host}\" {{\n  services = {{ \"modules.v1\" = \"{}\" }}\n}}\n", registry.url("/v1/"));
    let hosts = block("registry.terraform.io") + &block("my-registry.example.test");
    std::fs::write(project.home().join(".terraformrc"), hosts).unwrap();
    project
}

#[test]
fn the_newest_allowed_version_is_fetched_once() {
    let registry = Server::plain();
    publish(&registry, &registry, &["1.1.0", "1.2.0", "2.0.0"]);
    let project = configured(&registry, "acme/gate/any", "~> 1.1");
    assert!(found(&project).is_empty() && registry.asked().is_empty());
    fetch(&project, &[]);
    assert_eq!((found(&project), registry.asked().len()), (vec![GATED.into()], 3));

    publish(&registry, &registry, &["1.2.0", "1.3.0"]);
    fetch(&project, &[]);
    project.run(&["check", "--fetch"]);
    assert_eq!((found(&project), registry.asked().len()), (vec![GATED.into()], 0));
    fetch(&project, &["--upgrade"]);
    assert!(found(&project).is_empty());
    assert!(refused(&configured(&registry, "acme/gate/any", "> 2"), &[]).contains("no version that matches"));
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux takes trusted certificates from SSL_CERT_FILE")]
fn a_private_registry_is_discovered_and_its_token_goes_nowhere_else() {
    let (registry, other) = (Server::secure(), Server::plain());
    publish(&registry, &other, &["1.2.0"]);
    let listing = other.answer("/listing", [Answer::of(r#"{"modules": [{"versions": [{"version": "1.2.0"}]}]}"#)]);
    registry.answer(&format!("{MODULE}/versions"), [Answer::with_header(302, "Location", &listing)]);
    let project = project(&format!("{}/acme/gate/any", registry.host), "");
    let credentials = json!({ "credentials": { &registry.host: { "token": "secret" } } });
    std::fs::create_dir(project.home().join(".terraform.d")).unwrap();
    std::fs::write(project.home().join(".terraform.d/credentials.tfrc.json"), credentials.to_string()).unwrap();
    assert!(refused(&project, &[]).contains("certificate") && registry.asked().is_empty());

    let trusted = project.home().join("trusted.pem");
    std::fs::write(&trusted, registry.certificate.as_ref().unwrap()).unwrap();
    let run = Run::of(project.command(&["fetch"]).env("SSL_CERT_FILE", trusted));
    assert!(run.status == 0 && !run.stderr.contains("secret"), "{run:?}");
    let has_token = |server: &Server| server.asked().iter().map(|it| it.contains("Bearer secret")).collect::<Vec<_>>();
    assert_eq!((has_token(&registry), has_token(&other)), (vec![true; 3], vec![false; 2]));
    assert_eq!(found(&project), [GATED]);
}

#[test]
fn a_token_in_the_environment_is_for_the_host_in_its_name() {
    let registry = Server::plain();
    publish(&registry, &Server::plain(), &["1.2.0"]);
    for (source, is_sent) in [("my-registry.example.test/acme/gate/any", true), ("acme/gate/any", false)] {
        let project = configured(&registry, source, "1.2.0");
        assert_eq!(Run::of(project.command(&["fetch"]).env("TF_TOKEN_my__registry_example_test", "secret")).status, 0);
        assert_eq!(registry.asked()[0].contains("Bearer secret"), is_sent);
    }
}

#[test]
fn broken_credentials_are_named_and_not_quoted() {
    let registry = Server::plain();
    let project = configured(&registry, "acme/gate/any", "1.2.0");
    std::fs::create_dir(project.home().join(".terraform.d")).unwrap();
    std::fs::write(project.home().join(".terraform.d/credentials.tfrc.json"), "{ secret").unwrap();
    let run = project.run(&["fetch"]);
    assert!(
        run.status == 2 && run.stderr.contains("credentials.tfrc.json") && !run.stderr.contains("secret"),
        "{run:?}"
    );
}

#[test]
fn an_installed_module_wins_while_it_matches_the_call() {
    let registry = Server::plain();
    publish(&registry, &registry, &["1.2.0"]);
    let project = configured(&registry, "acme/gate/any", "~> 1.1");
    fetch(&project, &[]);
    project.write(".terraform/modules/gate/main.tf", "variable \"id\" {}\n");
    for (version, is_installed) in [("1.1.0", true), ("0.9.0", false)] {
        let (source, folder) = ("registry.terraform.io/acme/gate/any", ".terraform/modules/gate");
        let entry = json!({ "Key": "gate", "Source": source, "Version": version, "Dir": folder });
        project.write(".terraform/modules/modules.json", json!({ "Modules": [entry] }).to_string());
        assert_eq!(found(&project).is_empty(), is_installed);
    }
}

fn host_block(host: &str, registry: &Server) -> String {
    format!("host \"{host}\" {{\n  services = {{ \"modules.v1\" = \"{}\" }}\n}}\n", registry.url("/v1/"))
}

#[test]
fn the_generic_host_stands_for_the_host_of_the_backend() {
    let (default, own) = (Server::plain(), Server::plain());
    publish(&default, &default, &["1.2.0"]);
    publish(&own, &own, &["1.1.0"]);
    let hosts = host_block("app.terraform.io", &default) + &host_block("own.example.test", &own);
    let call = gate_call("localterraform.com/acme/gate/any", "");
    // The cases share one cache, which must keep the two hosts apart.
    let project = Project::new(&[("main.tf", &call)]).with_cache();
    write_in_home(&project, ".terraformrc", &hosts);
    assert!(refused(&project, &[]).contains("the root module names none"));
    for (backend, registry, token, findings) in [
        ("cloud {}", &default, "Bearer secret", &[GATED][..]),
        ("backend \"remote\" { hostname = \"own.example.test\" }", &own, "", &[]),
    ] {
        project.write("backend.tf", format!("terraform {{\n  {backend}\n}}\n"));
        assert_eq!(fetch_with(&project, &[("TF_TOKEN_app_terraform_io", "secret")]).status, 0);
        assert_eq!(registry.authorizations(), [token, token, ""]);
        assert_eq!(found(&project), findings);
    }
    project.write("backend.tf", "terraform {\n  cloud {}\n}\n");
    Run::of(project.command(&["fetch", "--upgrade"]).env("TF_CLOUD_HOSTNAME", "own.example.test"));
    assert_eq!((default.asked().len(), own.asked().len()), (0, 1));
}

#[test]
fn terragrunt_can_have_another_default_registry() {
    let (default, own) = (Server::plain(), Server::plain());
    publish(&own, &own, &["1.2.0"]);
    let project = unit("tfr:///acme/gate/any?version=1.2.0");
    let hosts = [("registry.terraform.io", &default), ("registry.opentofu.org", &default), ("own.example.test", &own)];
    write_in_home(&project, ".terraformrc", &hosts.map(|(host, registry)| host_block(host, registry)).concat());
    assert_eq!(fetch_with(&project, &[("TG_TF_DEFAULT_REGISTRY_HOST", "own.example.test")]).status, 0);
    assert_eq!((default.asked().len(), own.asked().len()), (0, 3));
}
