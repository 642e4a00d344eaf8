//! `foreplan fetch` against `terraform get`.

use foreplan_tests::project::{Project, Run};
use foreplan_tests::remote::Repository;
use foreplan_tests::samples::{GATE, gate_call};
use foreplan_toolbox::Sandbox;

#[test]
fn the_findings_are_the_same_after_either() {
    let repository = Repository::new();
    repository.commit(&[("modules/gate/main.tf", GATE), ("main.tf", &gate_call("./modules/gate", ""))], "v1");
    repository.commit(&[("modules/gate/main.tf", "variable \"id\" {}\n")], "v2");
    let root = [("//modules/gate?ref=v1", "old"), ("//modules/gate", "new")]
        .map(|(rest, name)| (format!("{name}/main.tf"), gate_call(&format!("git::{}{rest}", repository.url()), "")));
    let project = || Project::new(&root.each_ref().map(|(path, text)| (path.as_str(), text.as_str())));
    let findings_of = |project: &Project| -> Vec<_> {
        let findings = project.findings(&[]).into_iter();
        findings.map(|it| ["rule", "severity", "address", "message", "location"].map(|key| it[key].clone())).collect()
    };

    let (installed, home) = (project(), Project::new(&[]));
    for folder in ["old", "new"] {
        let mut get = Sandbox::new(home.root()).unwrap().command(foreplan_toolbox::terraform("1.15.5").unwrap());
        let run = Run::of(get.arg("get").current_dir(installed.path(folder)));
        assert_eq!(run.status, 0, "{run:?}");
    }
    let fetched = project().with_cache();
    assert_eq!(fetched.run(&["fetch"]).status, 0);
    assert_eq!(findings_of(&fetched), findings_of(&installed));
    assert_eq!(findings_of(&fetched).len(), 1);
}
