//! Which credentials are used, and which servers receive them.

use foreplan_tests::project::{Project, Run};
use foreplan_tests::samples::GATE;
use serde_json::json;

use crate::archives::tar_gz;
use crate::registry::{configured, publish};
use crate::server::{Answer, Server};
use crate::{fetch_with, project, unit, write_in_home};

const DISCOVERY: &str = "/.well-known/terraform.json";
const TOKEN: &str = "Bearer secret";

fn credentials_block(host: &str, token: &str) -> String {
    format!("credentials \"{host}\" {{\n  token = \"{token}\"\n}}\n")
}

fn document_naming(service: &Server) -> Answer {
    Answer::of(json!({ "modules.v1": service.url("/v1/") }).to_string())
}

#[track_caller]
fn fetch_trusting(server: &Server, project: &Project, variables: &[(&str, &str)]) {
    write_in_home(project, "trusted.pem", server.certificate.as_ref().unwrap());
    let file = project.home().join("trusted.pem");
    let run = fetch_with(project, &[variables, &[("SSL_CERT_FILE", file.to_str().unwrap())]].concat());
    assert_eq!(run.status, 0, "{run:?}");
}

fn fetch_with_token_for(host: &Server) {
    let project = project(&format!("{}/acme/gate/any", host.host), "");
    write_in_home(&project, ".terraformrc", &credentials_block(&host.host, "secret"));
    fetch_trusting(host, &project, &[]);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux takes trusted certificates from SSL_CERT_FILE")]
fn a_token_goes_to_the_https_service_that_its_host_names() {
    for (service, expected) in [(Server::secure(), TOKEN), (Server::plain(), "")] {
        let (host, downloads) = (Server::secure(), Server::secure());
        publish(&service, &downloads, &["1.2.0"]);
        host.answer(DISCOVERY, [document_naming(&service)]);
        fetch_with_token_for(&host);
        assert_eq!(host.authorizations(), [TOKEN]);
        assert_eq!(service.authorizations(), [expected; 2]);
        assert_eq!(downloads.authorizations(), [""]);
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux takes trusted certificates from SSL_CERT_FILE")]
fn a_discovery_that_passes_through_plain_http_does_not_direct_the_token() {
    let (host, plain, service) = (Server::secure(), Server::plain(), Server::secure());
    publish(&service, &service, &["1.2.0"]);
    let document = service.answer("/document", [document_naming(&service)]);
    let detour = plain.answer("/detour", [Answer::with_header(302, "Location", &document)]);
    host.answer(DISCOVERY, [Answer::with_header(302, "Location", &detour)]);
    fetch_with_token_for(&host);
    assert_eq!([plain.authorizations(), service.authorizations()].concat(), [""; 5]);
}

#[test]
fn each_place_for_a_token_overrides_the_previous_ones() {
    let (registry, host) = (Server::plain(), "my-registry.example.test");
    let project = configured(&registry, &format!("{host}/acme/gate/any"), "1.2.0");
    let hosts = std::fs::read_to_string(project.home().join(".terraformrc")).unwrap();
    let sent = |variables: &[(&str, &str)]| {
        fetch_with(&project, variables);
        registry.authorizations().concat().replace("Bearer ", "")
    };
    for (name, text, expected) in [
        (".tofurc", credentials_block(host, "tofu"), "tofu"),
        (".terraformrc", hosts.clone() + &credentials_block(host, "main"), "main"),
        (".terraform.d/a.tfrc", credentials_block(host, "a"), "a"),
        (
            ".terraform.d/credentials.tfrc.json",
            json!({ "credentials": { host: { "token": "login" } } }).to_string(),
            "login",
        ),
        (".terraform.d/z.tfrc.bak", credentials_block(host, "backup"), "login"),
        (".terraform.d/z.tfrc", credentials_block(host, "z"), "z"),
    ] {
        write_in_home(&project, name, &text);
        assert_eq!(sent(&[]), expected, "{name}");
    }
    assert_eq!(sent(&[("TF_TOKEN_my__registry_example_test", "variable")]), "variable");

    write_in_home(&project, "chosen", &hosts);
    fetch_with(&project, &[("TF_CLI_CONFIG_FILE", project.home().join("chosen").to_str().unwrap())]);
    assert_eq!(registry.authorizations(), [""]);
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux takes trusted certificates from SSL_CERT_FILE")]
fn the_token_of_terragrunt_is_only_for_its_own_sources() {
    let registry = Server::secure();
    publish(&registry, &registry, &["1.2.0"]);
    let address = format!("{}/acme/gate/any", registry.host);
    for (project, token) in [(unit(&format!("tfr://{address}?version=1.2.0")), TOKEN), (project(&address, ""), "")] {
        fetch_trusting(&registry, &project, &[("TG_TF_REGISTRY_TOKEN", "secret")]);
        assert_eq!(registry.authorizations(), [token, token, token, ""]);
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux takes trusted certificates from SSL_CERT_FILE")]
fn a_password_for_an_archive_goes_only_to_its_own_host() {
    let (server, other) = (Server::secure(), Server::secure());
    let archive = other.answer("/a.tgz", [Answer::of(tar_gz(&[("main.tf", GATE)]))]);
    server.answer("/moved.tgz", [Answer::with_header(302, "Location", &archive)]);
    server.answer("/a.tgz", [Answer::with_header(302, "Location", "/moved.tgz")]);
    server.answer("/page", [Answer::with_header(200, "X-Terraform-Get", "./moved.tgz")]);
    let netrc = format!("machine {} login me password secret\ndefault login any password secret\n", server.host);
    // These encode `me:secret` and `a@b:secret/:%`.
    for (user, expected) in [("", "Basic bWU6c2VjcmV0"), ("a%40b:secret%2F%3A%25@", "Basic YUBiOnNlY3JldC86JQ==")] {
        for path in ["a.tgz", "page"] {
            let project = project(&format!("https://{user}{}/{path}", server.host), "");
            write_in_home(&project, if cfg!(windows) { "_netrc" } else { ".netrc" }, &netrc);
            fetch_trusting(&server, &project, &[]);
            assert_eq!(server.authorizations(), [expected; 2]);
            assert_eq!(other.authorizations(), [""]);
        }
    }
}

#[test]
fn a_variable_can_name_the_netrc_file() {
    let server = Server::plain();
    let project = project(&server.url("/a.zip"), "");
    write_in_home(&project, "chosen", &format!("machine {} login me password secret", server.host));
    Run::of(project.command(&["fetch"]).env("NETRC", project.home().join("chosen")));
    assert_eq!(server.authorizations(), ["Basic bWU6c2VjcmV0"]);
}
