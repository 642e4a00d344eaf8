use foreplan_tests::providers::platform;
use foreplan_tests::server::{Answer, Server};
use serde_json::json;

use super::*;
use crate::write_in_home;

const ON_DISK: &str = "filesystem_mirror {\n  path = \"mirror\"\n}\n";

fn install_from(project: &Project, public: &ProviderRegistry, methods: &str) {
    write_in_home(project, ".terraformrc", &format!("{}provider_installation {{\n{methods}}}\n", public.host_blocks()));
}

#[test]
fn a_mirror_on_disk_is_verified_against_the_lock_file() {
    for write in [ProviderPackage::write_packed, ProviderPackage::write_unpacked] {
        let (project, registry) = setup(None);
        registry.publish(&genuine());
        install_from(&project, &registry, &format!("{ON_DISK}direct {{\n  exclude = [\"acme/*\"]\n}}\n"));
        write(&genuine(), &project.path("mirror"));
        assert_warns(&project, FOUND, "was not verified");
        project.write(LOCK, genuine().lock_entry());
        assert_eq!(installed(&project), FOUND);
        write(&tampered(), &project.path("mirror"));
        assert_refused(&project, "may have been tampered with");
        assert!(registry.server.asked().is_empty());
    }
}

#[test]
fn the_index_of_a_mirror_on_disk_verifies_its_archive() {
    let (project, registry) = setup(None);
    install_from(&project, &registry, ON_DISK);
    let index = genuine().write_packed(&project.path("mirror")).with_file_name("1.2.0.json");
    std::fs::write(index, json!({ "archives": { platform(): { "hashes": [genuine().h1()] } } }).to_string()).unwrap();
    assert_eq!(installed(&project), FOUND);
    tampered().write_packed(&project.path("mirror"));
    assert_refused(&project, "does not match its published checksum");
}

#[test]
fn a_provider_in_an_implied_mirror_is_never_downloaded() {
    for folder in ["terraform.d/plugins", "../home/.terraform.d/plugins"] {
        let (project, registry) = setup(None);
        registry.publish(&ProviderPackage::new("acme/thing", "1.3.0", "newer"));
        genuine().write_unpacked(&project.path(folder));
        assert_warns(&project, FOUND, "was not verified");
        install_from(&project, &registry, "direct {}\n");
        assert_eq!(installed(&project), "downloaded\n1.3.0 newer\n");
    }
}

#[test]
fn the_newest_version_of_all_methods_comes_from_the_first_that_has_it() {
    let ((project, public), mirror) = (setup(None), ProviderRegistry::plain());
    install_from(&project, &public, &format!("{ON_DISK}{}direct {{}}\n", mirror.mirror_block()));
    ProviderPackage::new("acme/thing", "1.1.0", "older").write_packed(&project.path("mirror"));
    mirror.publish(&genuine());
    public.publish(&genuine());
    assert_eq!((installed(&project).as_str(), mirror.downloads(), public.downloads()), (DOWNLOADED, 1, 0));
    public.publish(&ProviderPackage::new("acme/thing", "1.3.0", "newer"));
    assert_eq!(installed(&project), "downloaded\n1.3.0 newer\n");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux takes trusted certificates from SSL_CERT_FILE")]
fn a_network_mirror_gets_its_token_and_its_hashes_are_enforced() {
    let ((project, public), mirror) = (setup(None), ProviderRegistry::on(Server::secure()));
    install_from(&project, &public, &mirror.mirror_block());
    let credentials = json!({ "credentials": { &mirror.server.host: { "token": "secret" } } });
    write_in_home(&project, ".terraform.d/credentials.tfrc.json", &credentials.to_string());
    write_in_home(&project, "trusted.pem", mirror.server.certificate.as_ref().unwrap());
    mirror.publish(&genuine());
    mirror.serve_archive(&genuine(), [Answer::of(tampered().archive), Answer::of(genuine().archive)]);

    let mut command = command(&project);
    let run = Run::of(command.env("SSL_CERT_FILE", project.home().join("trusted.pem")));
    assert!(run.status == 1 && run.stderr.contains("does not match its published checksum"), "{run:?}");
    assert_eq!(mirror.server.authorizations(), ["Bearer secret", "Bearer secret", ""]);
    assert_eq!(installed_by(&mut command), DOWNLOADED);
}

#[test]
fn the_registry_is_not_asked_unless_the_configuration_allows_it() {
    let (project, public) = setup(Some(&genuine().lock_entry()));
    public.publish(&genuine());
    for (methods, reason) in [
        (ON_DISK, "was not found in the mirror"),
        ("direct {\n  include = [\"hashicorp/*\"]\n}\n", "no method in `provider_installation`"),
        ("oci_mirror {\n  repository_template = \"any\"\n}\n", "cannot download from an `oci_mirror`"),
        ("network_mirror {\n  url = \"file:///mirror\"\n}\n", "must start with `https://`"),
    ] {
        install_from(&project, &public, methods);
        assert_refused(&project, reason);
    }
    assert!(public.server.asked().is_empty());
}
