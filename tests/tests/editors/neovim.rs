use std::path::Path;

use foreplan_tests::project::{Project, Run, binary};
use foreplan_tests::samples::{FAULTY, ROOT};
use foreplan_toolbox::{Package, Sandbox};

#[test]
fn a_diagnostic_is_shown_hovered_fixed_and_cleared() {
    let neovim = Package::new("nvim", "0.12.2").with_dependencies().install().unwrap().binary("nvim").unwrap();
    let (project, home) = (Project::new(FAULTY), Project::new(&[]));
    project.write(".git/HEAD", "");
    crate::write_root_with_provider(&project);
    let tests = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut command = Sandbox::new(home.root()).unwrap().command(neovim);
    command.args(["--headless", "--clean", "-l"]).arg(tests.join("tests/editors/neovim.lua"));
    let run = Run::of(command.arg(tests.join("../editors/neovim")).arg(binary()).current_dir(project.root()));
    assert_eq!((run.status, run.stdout.as_str()), (0, "done"), "{}", run.stderr);

    assert_ne!(project.read("main.tf"), ROOT);
    assert_eq!(project.run(&["check"]).status, 0);
}
