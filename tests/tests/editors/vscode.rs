use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use foreplan_tests::project::{Run, binary};
use foreplan_toolbox::{Package, Sandbox};

use crate::{EXAMPLE_SINK, example};

fn succeed(command: &mut Command) -> Run {
    let run = Run::of(command);
    assert_eq!(run.status, 0, "{command:?}\n{}{}", run.stdout, run.stderr);
    run
}

fn chromium() -> PathBuf {
    let path = std::env::var_os("PATH").unwrap();
    let mut candidates =
        std::env::split_paths(&path).flat_map(|folder| ["chromium", "chromium-browser"].map(|it| folder.join(it)));
    candidates.find(|candidate| candidate.is_file()).expect("this test needs `chromium` on PATH")
}

/// With `FOREPLAN_SCREENSHOT` set to a path, it also takes the README's picture.
#[test]
fn a_finding_is_fixed_and_a_file_is_typed_in_an_untrusted_workspace() {
    let installed = Package::new("code-server", "4.114.0").with_dependencies().install().unwrap();
    let extension = Path::new(env!("CARGO_MANIFEST_DIR")).join("../editors/vscode");
    let (project, home) = (example(), tempfile::tempdir().unwrap());
    let vsix = home.path().join("foreplan.vsix");
    if !extension.join("node_modules").exists() {
        succeed(Command::new("npm").arg("ci").current_dir(&extension));
    }
    succeed(
        Command::new("npm")
            .args(["run", "package", "--", "--binary"])
            .arg(binary())
            .arg("--out")
            .arg(&vsix)
            .current_dir(&extension),
    );

    project.write("typed/new.tf", "");
    project.write(".vscode/own-binary", "#!/bin/sh\ntouch \"$0.ran\"\n");
    std::fs::set_permissions(project.path(".vscode/own-binary"), PermissionsExt::from_mode(0o755)).unwrap();
    project.write(
        ".vscode/settings.json",
        serde_json::json!({ "foreplan.path": project.path(".vscode/own-binary") }).to_string(),
    );

    let node = installed.prefix().join("bin/node");
    let mut command = Sandbox::new(home.path()).unwrap().command(&node);
    // The package's own wrapper drops the quoting of its arguments.
    command
        .arg(extension.join("test/drive.mjs"))
        .arg(&node)
        .arg(installed.prefix().join("share/code-server/out/node/entry.js"));
    command.arg(chromium()).arg(vsix).arg(home.path()).arg(project.root());
    command
        .arg(EXAMPLE_SINK.0)
        .arg(format!("{}:{}", EXAMPLE_SINK.1, EXAMPLE_SINK.2))
        .args(std::env::var_os("FOREPLAN_SCREENSHOT"));
    assert!(succeed(&mut command).stdout.ends_with("done\n"));

    assert!(project.read(EXAMPLE_SINK.0).contains("var.region_name"));
    assert_eq!(project.run(&["check"]).status, 0);
    assert!(!project.path(".vscode/own-binary.ran").exists(), "the workspace chose the binary");
}
