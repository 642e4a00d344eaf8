//! Real editors, driven through the configuration in `editors/`. Each test installs its editor from conda-forge; the
//! VS Code test also needs npm and Chromium.
//!
//! Run with `cargo test -p foreplan-tests --test editors`.

mod helix;
mod neovim;
mod vscode;

use foreplan_tests::project::Project;

/// The file, line and column where the README's example has its finding.
const EXAMPLE_SINK: (&str, u32, u32) = ("queue/main.tf", 9, 35);

fn example() -> Project {
    Project::new(&[
        ("main.tf", include_str!("../../../examples/tagged-queue/main.tf")),
        ("queue/main.tf", include_str!("../../../examples/tagged-queue/queue/main.tf")),
        (".git/HEAD", ""),
    ])
}

/// Writes the root `added`, which has the fake provider installed, and a mistake that only its schema shows.
fn write_root_with_provider(project: &Project) {
    let program = std::env::var("CARGO_BIN_EXE_fake-provider").unwrap();
    let script = format!("#!/bin/sh\nexec {program:?} works /dev/null\n");
    let package = foreplan_tests::providers::ProviderPackage::new("acme/thing", "1.2.0", script);
    package.write_unpacked(&project.path("added/.terraform/providers"));
    project.write("added/.terraform.lock.hcl", package.lock_entry());
    let requirement = "terraform {\n  required_providers {\n    thing = { source = \"acme/thing\" }\n  }\n}\n";
    project.write(
        "added/main.tf",
        format!("resource \"thing_part\" \"a\" {{\n  name = \"a\"\n  nots = 1\n}}\n{requirement}"),
    );
}
