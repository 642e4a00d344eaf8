//! Compares the values that Terragrunt passes to each unit under tests/units with those that Foreplan computes.

use std::path::Path;

use foreplan_tests::case::Case;
use foreplan_tests::project::{Project, Run};
use foreplan_toolbox::Sandbox;
use serde_json::Value;

const UNITS: [&str; 10] = [
    "live/shallow",
    "live/deep",
    "live/mixed",
    "live/copied",
    "live/unmerged",
    "live/eu/paths",
    "live/eu/dependent",
    "live/arguments",
    "live/generated",
    "live/stack/.terragrunt-stack/inner/.terragrunt-stack/leaf",
];

#[test]
fn each_unit_gets_the_values_that_terragrunt_gives_it() {
    let case = Case::read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("units")).unwrap();
    let (ours, theirs, home) = (Project::new(&[]), tempfile::tempdir().unwrap(), Project::new(&[]));
    for (path, content) in case.files() {
        ours.write(path.to_str().unwrap(), &content);
        // Terragrunt takes the brackets in a project's name for a pattern.
        std::fs::create_dir_all(theirs.path().join(&path).parent().unwrap()).unwrap();
        std::fs::write(theirs.path().join(path), content).unwrap();
    }
    let terragrunt = |folder: &str, arguments: &[&str]| {
        let program = foreplan_toolbox::terragrunt(case.terragrunt.as_deref().unwrap()).unwrap();
        let mut command = Sandbox::new(home.root()).unwrap().command(program);
        command.env("TG_TF_PATH", foreplan_toolbox::terraform("1.15.5").unwrap()).env("TG_NON_INTERACTIVE", "true");
        let run = Run::of(command.args(arguments).current_dir(theirs.path().join(folder)));
        assert_eq!(run.status, 0, "{}", run.stderr);
        run.stdout
    };
    terragrunt("live", &["run", "--all", "--parallelism=1", "--", "apply"]);
    for unit in UNITS {
        let real: Value = serde_json::from_str(&terragrunt(unit, &["output", "-json", "all"])).unwrap();
        // A stack's units are there before it is generated, though `--dir` needs the folder.
        std::fs::create_dir_all(ours.path(unit)).unwrap();
        let run = ours.run(&["eval", "--json", "--dir", unit, "local.all"]);
        let evaluated: Value = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{run:?}"));
        assert_eq!(evaluated["after"], real, "{unit}");
    }
}
