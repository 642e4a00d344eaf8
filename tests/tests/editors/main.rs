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
