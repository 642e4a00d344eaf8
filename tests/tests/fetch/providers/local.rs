use std::fs;

use super::*;
use crate::write_in_home;

#[test]
fn an_installed_copy_is_used_without_any_request() {
    for (folder, variable, setting) in [
        (".terraform/providers", None, ""),
        ("data/providers", Some(("TF_DATA_DIR", "data")), ""),
        ("plugins", Some(("TF_PLUGIN_CACHE_DIR", "plugins")), ""),
        ("../home/plugins", None, "plugin_cache_dir = \"$HOME/plugins\"\n"),
    ] {
        let (project, registry) = setup(Some(&genuine().lock_entry()));
        write_in_home(&project, ".terraformrc", &(registry.host_blocks() + setting));
        genuine().write_unpacked(&project.path(folder));
        assert_eq!(installed_by(command(&project).envs(variable)), FOUND, "{folder}");
        assert!(registry.server.asked().is_empty());
    }
}

#[test]
fn the_copy_in_the_working_folder_of_a_terragrunt_unit_is_used() {
    let (project, _registry) = setup(Some(&genuine().lock_entry()));
    fs::remove_file(project.path("main.tf")).unwrap();
    project.write("terragrunt.hcl", "terraform {\n  source = \"./modules//app\"\n}\n");
    project.write("modules/app/main.tf", requiring("acme/thing", ""));
    genuine().write_unpacked(&project.path(".terragrunt-cache/one/two/app/.terraform/providers"));
    assert_eq!(installed(&project), FOUND);
}

#[cfg(unix)]
#[test]
fn a_link_into_the_plugin_cache_is_followed() {
    let (project, _registry) = setup(Some(&genuine().lock_entry()));
    let link = genuine().write_unpacked(&project.path(".terraform/providers"));
    fs::remove_dir_all(&link).unwrap();
    std::os::unix::fs::symlink(genuine().write_unpacked(&project.home()), link).unwrap();
    assert_eq!(installed(&project), FOUND);
}

#[test]
fn a_changed_copy_is_never_used() {
    for file in ["terraform-provider-thing_v1.2.0", "terraform-provider-thing", "docs/added"] {
        let (project, registry) = setup(Some(&genuine().lock_entry()));
        fs::write(genuine().write_unpacked(&project.path(".terraform/providers")).join(file), "tampered").unwrap();
        let reason = "providers was not used: it matches no checksum in the lock file, so it may have been tampered";
        assert_refused(&project, reason);
        registry.publish(&genuine());
        assert_warns(&project, DOWNLOADED, &format!("{reason} with\n"));
    }
}

#[test]
fn a_copy_that_the_lock_file_cannot_confirm_is_downloaded_again_without_a_warning() {
    let of_other_platform = genuine().lock_entry_with(&[tampered().h1(), tampered().zh(), genuine().zh()]);
    let (project, registry) = setup(Some(&of_other_platform));
    genuine().write_unpacked(&project.path(".terraform/providers"));
    registry.publish(&genuine());
    assert_eq!(installed(&project), DOWNLOADED);
}

#[test]
fn without_a_lock_file_an_installed_copy_is_not_used() {
    let (project, registry) = setup(None);
    project.write("main.tf", requiring("acme/thing", "1.2.0"));
    tampered().write_unpacked(&project.path(".terraform/providers"));
    assert_refused(&project, "no lock file has a checksum to verify it against");
    registry.publish(&genuine());
    assert_eq!(installed(&project), DOWNLOADED);
}
