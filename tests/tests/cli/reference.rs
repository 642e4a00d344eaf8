use foreplan_tests::project::Project;

#[test]
fn every_listed_rule_has_a_page() {
    let project = Project::new(&[]);
    let list = project.run(&["rule"]).stdout;
    assert!(list.contains("syntax-error"));
    for id in list.lines().filter_map(|line| line.split_whitespace().next()) {
        let run = project.run(&["rule", id]);
        assert!(run.status == 0 && run.stdout.starts_with(&format!("# {id}\n")), "{run:?}");
    }
}

#[test]
fn bundled_schemas_are_listed() {
    let list = Project::new(&[]).run(&["schema", "list"]).stdout;
    assert!(list.lines().any(|line| line.split_whitespace().take(2).eq(["hashicorp/aws", "3.74.1"])), "{list}");
}
