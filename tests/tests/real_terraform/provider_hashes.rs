//! The hashes that Foreplan computes, against the lock files that the engines write.

use std::fs;

use foreplan_tests::project::{Project, Run};
use foreplan_tests::providers::{PUBLIC_HOSTS, ProviderPackage, install_command};
use foreplan_toolbox::{Sandbox, opentofu, terraform};

const ROOT: &str = "terraform {\n  required_providers {\n    thing = { source = \"acme/thing\" }\n  }\n}\n";
const MIRROR_ONLY: &str = "provider_installation {\n  filesystem_mirror {\n    path = \"mirror\"\n  }\n}\n";

#[test]
fn a_real_lock_file_accepts_its_package_and_no_other() {
    for (engine, host) in [terraform("1.15.5").unwrap(), opentofu("1.11.5").unwrap()].iter().zip(PUBLIC_HOSTS) {
        for arguments in [&["init"][..], &["providers", "lock", "-fs-mirror=mirror"]] {
            let project = Project::new(&[("main.tf", ROOT)]).with_cache();
            let package = |content| ProviderPackage::new("acme/thing", "1.2.0", content).on_host(host);
            package("genuine").write_packed(&project.path("mirror"));
            let config = project.home().join(".terraformrc");
            fs::write(&config, MIRROR_ONLY).unwrap();
            let mut lock = Sandbox::new(project.home()).unwrap().command(engine);
            let run = Run::of(lock.env("TF_CLI_CONFIG_FILE", config).args(arguments).current_dir(project.root()));
            assert!(run.status == 0 && project.read(".terraform.lock.hcl").contains("h1:"), "{run:?}");

            let install = || {
                let run = Run::of(&mut install_command(&project));
                run.stdout + &run.stderr
            };
            assert_eq!(install(), "1.2.0 genuine\n");
            package("tampered").write_packed(&project.path("mirror"));
            if arguments == ["init"] {
                assert_eq!(install(), "1.2.0 genuine\n");
                fs::remove_dir_all(project.path(".terraform")).unwrap();
            }
            assert!(install().contains("matches no checksum in the lock file"));
        }
    }
}
