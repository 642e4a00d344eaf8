use std::time::Duration;

use foreplan_tests::server::{Answer, Server};

use super::*;
use crate::write_in_home;

#[test]
fn either_kind_of_hash_in_the_lock_file_verifies_a_download() {
    let (package, other) = (genuine(), tampered());
    for hashes in [vec![package.h1()], vec![package.zh()], vec![other.h1(), other.zh(), package.zh()], vec![]] {
        let (project, registry) = setup(Some(&package.lock_entry_with(&hashes)));
        registry.publish(&package);
        assert_eq!([installed(&project), installed(&project)], [DOWNLOADED, FOUND], "{hashes:?}");
    }
}

#[test]
fn a_registry_cannot_replace_a_locked_package() {
    let package = genuine();
    for hashes in [vec![package.h1()], vec![package.zh()], vec![package.h1(), package.zh()], vec!["h9:new".into()]] {
        let (project, registry) = setup(Some(&package.lock_entry_with(&hashes)));
        registry.publish(&tampered());
        assert_refused(&project, "matches no checksum in the lock file, so it may have been tampered with");
        assert!(files_in_cache(&project, "archives").is_empty() && files_in_cache(&project, "scratch").is_empty());
    }
}

#[test]
fn a_lock_file_with_only_the_hash_of_another_platform_gets_advice() {
    let (project, registry) = setup(Some(&genuine().lock_entry_with(&[tampered().h1()])));
    registry.publish(&genuine());
    assert_refused(&project, "run `terraform providers lock -platform=");
}

#[test]
fn a_download_must_match_both_checksums_of_the_registry() {
    let (project, registry) = setup(None);
    registry.publish(&genuine());
    registry.serve_archive(&genuine(), [Answer::of(tampered().archive)]);
    assert_refused(&project, "does not match its published checksum");
    registry.publish(&tampered());
    registry.serve_checksums(&genuine(), &genuine().sha256());
    assert_refused(&project, "does not match the SHA256SUMS file");
    registry.publish(&genuine());
    assert_eq!(installed(&project), DOWNLOADED);
}

#[test]
fn a_damaged_lock_file_is_not_ignored() {
    let (project, registry) = setup(Some(&genuine().lock_entry().replace("hashes =", "<<<<<<< HEAD\nhashes")));
    registry.publish(&tampered());
    assert_refused(&project, "syntax error");
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux takes trusted certificates from SSL_CERT_FILE")]
fn a_private_registry_is_discovered_and_only_its_api_gets_the_token() {
    let private = ProviderRegistry::on(Server::secure());
    let package = genuine().on_host(&private.server.host);
    private.publish(&package);
    // The lock file's entry for the public provider of the same name does not apply.
    let (project, public) = setup(Some(&tampered().lock_entry()));
    project.write("main.tf", requiring(&package.address(), "1.2.0"));
    write_in_home(&project, "trusted.pem", private.server.certificate.as_ref().unwrap());
    let credentials = format!("credentials {:?} {{\n  token = \"secret\"\n}}\n", package.host);
    write_in_home(&project, ".terraformrc", &(public.host_blocks() + &credentials));
    assert_eq!(installed_by(command(&project).env("SSL_CERT_FILE", project.home().join("trusted.pem"))), DOWNLOADED);
    assert_eq!(private.server.authorizations(), ["Bearer secret", "Bearer secret", "", ""]);
    assert!(public.server.asked().is_empty());
}

#[test]
fn the_timeout_ends_a_stalled_download_but_not_a_slow_one() {
    let (project, registry) = setup(Some(&genuine().lock_entry()));
    registry.publish(&genuine());
    registry.serve_archive(&genuine(), [Answer { stalls_at: Some(10), ..Answer::of(genuine().archive) }]);
    let run = Run::of(command(&project).arg("1"));
    assert!(run.status == 1 && run.stderr.contains("timed out"), "{run:?}");
    registry.serve_archive(&genuine(), [Answer { pause: Duration::from_millis(200), ..Answer::of(genuine().archive) }]);
    assert_eq!(installed_by(command(&project).arg("3")), DOWNLOADED);
}

#[test]
fn a_package_that_is_not_a_provider_is_refused() {
    let (project, registry) = setup(None);
    let (mut misnamed, mut garbage) = (genuine(), genuine());
    misnamed.archive = ProviderPackage::new("acme/things", "1.2.0", "other").archive;
    garbage.archive = b"<html>".into();
    for (package, reason) in [(misnamed, "no file whose name starts with"), (garbage, "cannot be unpacked")] {
        registry.publish(&package);
        assert_refused(&project, reason);
    }
}
