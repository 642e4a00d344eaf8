use foreplan_tests::providers::PUBLIC_HOSTS;

use super::*;

fn publish_all(registry: &ProviderRegistry) {
    for version in ["1.2.0", "1.9.0", "1.10.0", "1.11.0-beta1", "2.0.0"] {
        registry.publish(&ProviderPackage::new("acme/thing", version, "genuine"));
    }
}

#[test]
fn without_a_lock_file_the_newest_release_that_all_modules_allow_is_used() {
    for (constraint, of_child, version) in [
        ("~> 1.0", "", "1.10.0"),
        ("", "", "2.0.0"),
        (">= 1", "< 1.10", "1.9.0"),
        ("1.2", "", "1.2.0"),
        ("= 1.11.0-beta1", "", "1.11.0-beta1"),
    ] {
        let (project, registry) = setup(None);
        publish_all(&registry);
        project.write("main.tf", requiring("Acme/Thing", constraint) + "module \"a\" {\n  source = \"./a\"\n}\n");
        project.write("a/main.tf", requiring("acme/thing", of_child) + "resource \"terraform_data\" \"a\" {}\n");
        assert_eq!(installed(&project), format!("downloaded\n{version} genuine\n"));
    }
}

#[test]
fn the_locked_version_is_used_while_the_constraints_allow_it() {
    for (locked, used) in [("1.2.0", "1.2.0"), ("1.11.0-beta1", "1.11.0-beta1"), ("2.0.0", "1.10.0")] {
        let (project, registry) = setup(Some(&ProviderPackage::new("acme/thing", locked, "genuine").lock_entry()));
        publish_all(&registry);
        assert_eq!(installed(&project), format!("downloaded\n{used} genuine\n"));
    }
}

#[test]
fn the_host_comes_from_the_lock_file() {
    let package = genuine().on_host(PUBLIC_HOSTS[1]);
    let (project, _registry) = setup(Some(&package.lock_entry()));
    tampered().write_unpacked(&project.path(".terraform/providers"));
    package.write_unpacked(&project.path(".terraform/providers"));
    assert_eq!(installed(&project), FOUND);
}

#[test]
fn a_missing_provider_or_version_is_named() {
    let (project, registry) = setup(None);
    assert_refused(&project, "it was not found in the registry");
    registry.publish(&ProviderPackage::new("acme/thing", "2.0.0", ""));
    assert_refused(&project, "matches the version constraints");
    project.write(LOCK, genuine().lock_entry());
    assert_refused(&project, "version 1.2.0 for ");
}
