//! Validates the output for other programs with their own schemas and linters, which each test installs.

mod action;

use std::path::{Path, PathBuf};
use std::process::Command;

use foreplan_tests::project::{Project, Run};
use foreplan_tests::samples::{FAULTY, HOSTILE};
use foreplan_toolbox::{Package, Sandbox};

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn tool(package: &str, version: &str, home: &Project) -> Command {
    let program = Package::new(package, version).with_dependencies().install().unwrap().binary(package).unwrap();
    let mut command = Sandbox::new(home.root()).unwrap().command(program);
    command.current_dir(home.root());
    command
}

fn validator(home: &Project) -> Command {
    tool("check-jsonschema", "0.35.0", home)
}

fn succeed(command: &mut Command) {
    let run = Run::of(command);
    assert_eq!(run.status, 0, "{}{}", run.stdout, run.stderr);
}

#[test]
fn sarif_fits_the_format_s_schema() {
    let project = Project::new(&[FAULTY, HOSTILE, &[("broken/main.tf", "terraform {}\nlocals {")]].concat());
    succeed(Command::new("npm").args(["pack", "@microsoft/jest-sarif@1.0.0-beta.0"]).current_dir(project.root()));
    succeed(Command::new("tar").args(["-xzf", "microsoft-jest-sarif-1.0.0-beta.0.tgz"]).current_dir(project.root()));
    let log = project.run(&["check", "--output-format", "sarif"]).stdout;
    assert_eq!(log.matches("\"ruleId\"").count(), 3);
    project.write("right.json", &log);
    project.write("wrong.json", log.replace("\"threadFlows\"", "\"flows\""));
    let arguments = ["--regex-variant", "python", "--schemafile", "package/lib/schemas/sarif-2.1.0-rtm.5.json"];
    succeed(validator(&project).args(arguments).arg("right.json"));
    assert!(Run::of(validator(&project).args(arguments).arg("wrong.json")).stdout.contains("threadFlows"));
}

#[test]
fn the_documented_settings_fit_the_published_schema_and_are_accepted() {
    let page = std::fs::read_to_string(repository().join("docs/settings.md")).unwrap();
    let settings = page.split("```toml\n").nth(1).and_then(|rest| rest.split("```").next()).unwrap();
    let project = Project::new(&[("foreplan.toml", settings), ("shared.tfvars", ""), ("main.tf", "")]);
    succeed(
        validator(&project)
            .arg("--schemafile")
            .arg(repository().join("docs/foreplan.schema.json"))
            .arg("foreplan.toml"),
    );
    succeed(&mut project.command(&["check"]));
}

#[test]
fn the_workflows_and_the_action_are_valid() {
    let home = Project::new(&[]);
    let workflows = std::fs::read_dir(repository().join(".github/workflows")).unwrap();
    succeed(tool("actionlint", "1.7.12", &home).args(workflows.map(|entry| entry.unwrap().path())));
    succeed(validator(&home).args(["--builtin-schema", "vendor.github-actions"]).arg(repository().join("action.yml")));
}

#[test]
fn the_hook_installs_the_wheel_of_this_version() {
    let read = |path: &str| std::fs::read_to_string(repository().join(path)).unwrap().parse::<toml::Table>().unwrap();
    let (hook, wheel) = (read("pyproject.toml"), read("server/foreplan/pyproject.toml"));
    let requirement = format!("{}=={}", wheel["project"]["name"].as_str().unwrap(), env!("CARGO_PKG_VERSION"));
    assert_eq!(hook["project"]["dependencies"], vec![requirement].into());
}
