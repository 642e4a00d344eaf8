use foreplan_tests::project::Project;
use foreplan_tests::samples::FAULTY;

use crate::support::{GATED, findings, summary};

#[test]
fn levels_excludes_and_overrides_apply_by_path() {
    let settings = r#"
exclude = ["vendor", "live/c/main.tf"]
[rules]
unknown-count = "warning"
[[overrides]]
paths = ["live/*"]
rules = { unknown-count = "hint" }
[[overrides]]
paths = ["live/b/**"]
rules = { unknown-count = "off" }
"#;
    let folders = ["main.tf", "live/a/main.tf", "live/b/deep/main.tf", "live/c/main.tf", "live/vendor/x/main.tf"];
    let project = Project::new(&folders.map(|path| (path, GATED)));
    project.write("foreplan.toml", settings);
    assert_eq!(summary(&project, &[]), ["live/a/main.tf:3 hint unknown-count", "main.tf:3 warning unknown-count"]);
    assert_eq!(summary(&project, &["live/a"]), ["live/a/main.tf:3 hint unknown-count"], "the file is found upward");
}

#[test]
fn a_level_does_not_raise_an_unproven_finding() {
    let undecided = format!(
        "variable \"on\" {{}}\n{}",
        GATED.replace("length(random_pet.name.id)", "var.on ? length(random_pet.name.id) : 0")
    );
    let project = Project::new(&[("main.tf", &undecided), ("foreplan.toml", "rules.unknown-count = 'error'")]);
    assert_eq!(summary(&project, &[]), ["main.tf:4 hint unknown-count"]);
}

#[test]
fn versions_in_the_settings_override_the_configuration() {
    let project = Project::new(FAULTY);
    project.write("foreplan.toml", "providers.aws = '5.16.0'");
    assert_eq!(summary(&project, &[]), [""; 0]);

    let refined = GATED.replace("length(random_pet.name.id)", "\"a-${random_pet.name.id}\" == null ? 0 : 1");
    let project = Project::new(&[("old/main.tf", &refined), ("new/main.tf", &refined)]);
    project.write("foreplan.toml", "\u{feff}[[overrides]]\r\npaths = ['old']\r\nengine-version = '1.5.7'");
    assert_eq!(summary(&project, &[]), ["old/main.tf:3 error unknown-count"]);
}

#[test]
fn a_finding_names_the_environments_that_it_holds_in() {
    let switched = format!(
        "variable \"on\" {{}}\n{}",
        GATED.replace("length(random_pet.name.id)", "var.on ? length(random_pet.name.id) : 0")
    );
    let settings = "[environments]\ndev.var-files = ['{root}/dev.tfvars']\nprod.var-files = ['on.tfvars']\nstaging.var-files = ['on.tfvars']\n\
                    absent.var-files = ['{root}/absent.tfvars']\nother = { roots = ['elsewhere'], var-files = ['on.tfvars'] }";
    let files = [
        ("app/main.tf", switched.as_str()),
        ("app/dev.tfvars", "on = false"),
        ("on.tfvars", "on = true"),
        ("foreplan.toml", settings),
    ];
    let project = Project::new(&files);
    let [finding] = &findings(&project, &[])[..] else { panic!("expected one finding") };
    assert_eq!(finding["environments"], serde_json::json!(["prod", "staging"]));
    assert!(finding["message"].as_str().unwrap().contains("This applies to the environments `prod`, `staging`."));
    assert_eq!(summary(&project, &["--var", "on=false"]), [""; 0], "a flag wins over an environment");
}

#[test]
fn a_mistake_stops_the_run_with_its_line_and_a_suggestion() {
    for (settings, expected) in [
        ("\nexclued = []", "foreplan.toml:2:1: `exclued` is not a valid key here. Help: Did you mean `exclude`?"),
        (
            "[rules]\nunknown-cuont = 'off'",
            "foreplan.toml:2:1: Foreplan has no rule named `unknown-cuont`. Help: Did you mean `unknown-count`?",
        ),
        (
            "rules.unknown-count = 'warn'",
            "foreplan.toml:1:23: `warn` is not a valid value here. Help: Did you mean `warning`?",
        ),
        ("providers.aws = '~> 5.0'", "foreplan.toml:1:17: `~> 5.0` is not a valid version."),
        ("exclude = ['a[']", "foreplan.toml:1:12: `a[` is not a valid pattern"),
        (
            "environments.a.var-files = ['no.tfvars']",
            "foreplan.toml:1:29: The variable file `no.tfvars` does not exist.",
        ),
        ("[rules", "foreplan.toml:1:7: foreplan.toml is not valid"),
    ] {
        let run = Project::new(&[("main.tf", GATED), ("foreplan.toml", settings)]).run(&["check"]);
        assert!(run.status == 2 && run.stdout.is_empty() && run.stderr.contains(expected), "{settings}: {run:?}");
    }
}
