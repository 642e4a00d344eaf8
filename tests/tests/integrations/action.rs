//! Runs the script of the GitHub Action, with stand-ins for `cargo` and `gh`.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use foreplan_tests::project::{Project, Run, binary};
use foreplan_tests::providers::{ProviderPackage, ProviderRegistry};
use foreplan_tests::remote::Repository;
use foreplan_tests::samples::FAULTY;

use crate::repository;

const RELEASED: &str = "1111111111111111111111111111111111111111";
const UNRELEASED: &str = "2222222222222222222222222222222222222222";
const REPLACED: &str = "resource \"terraform_data\" \"a\" {\n  triggers_replace = 1\n}\n";

/// Knows one release, `v1.2.3`, whose commit the tag `v1` also names, and the comments of one pull request.
const GH: &str = r#"case "$1 $2 $3" in
  "api repos/acme/foreplan/commits/v1"* | "api repos/acme/foreplan/commits/1111"*) echo 1111 ;;
  "api repos/acme/foreplan/commits/2222"*) echo 2222 ;;
  "release download v1.2.3")
    name=foreplan-x86_64-unknown-linux-musl
    cd "$9" && mkdir packed packed/$name && cp "$STAND_IN" packed/$name && tar -czf $name.tar.gz -C packed $name ;;
  "api --paginate repos/acme/shop/issues/7/comments") test ! -e "$TMPDIR/posted" || echo 42 ;;
  "api --silent --method") echo "$4 $5" >"$TMPDIR/posted" && cat "${7#body=@}" >>"$TMPDIR/posted" ;;
  *) exit 1 ;;
esac"#;

/// The checkout of the action, which also holds the files of the runner.
struct Runner(Project);

impl Runner {
    fn new() -> Self {
        let checkout = Project::new(&[("Cargo.toml", "[workspace.package]\nversion = \"1.2.3\"\n")]);
        for script in ["scripts/action", "scripts/pre-commit"] {
            checkout.write(script, std::fs::read(repository().join(script)).unwrap());
        }
        let foreplan = format!("exec '{}' \"$@\"", binary().display());
        let cargo = "echo compiled >&2 && mkdir -p target/release && cp \"$STAND_IN\" target/release";
        for (name, text) in [("foreplan", foreplan.as_str()), ("bin/cargo", cargo), ("bin/gh", GH)] {
            checkout.write(name, format!("#!/bin/sh\n{text}\n"));
            std::fs::set_permissions(checkout.path(name), PermissionsExt::from_mode(0o755)).unwrap();
        }
        Runner(checkout)
    }

    fn run(&self, script: &str, project: &Project, variables: &[(&str, &str)]) -> Run {
        let Runner(checkout) = self;
        ["summary", "output"].iter().for_each(|name| checkout.write(name, ""));
        let mut command = Command::new("bash");
        command.arg(checkout.path("scripts").join(script)).current_dir(project.root()).env_clear();
        command.env("PATH", format!("{}:/usr/bin:/bin", checkout.path("bin").display()));
        command.envs([("RUNNER_OS", "Linux"), ("RUNNER_ARCH", "X64"), ("ACTION_REPOSITORY", "acme/foreplan")]);
        let paths = [
            ("STAND_IN", "foreplan"),
            ("GITHUB_STEP_SUMMARY", "summary"),
            ("GITHUB_OUTPUT", "output"),
            ("FOREPLAN_CACHE_DIR", "cache"),
            ("MODULES_FOLDER", "cache/modules"),
            ("SCHEMAS_FOLDER", "cache/schemas"),
            ("BUILD_FOLDER", "build"),
            ("TMPDIR", ""),
        ];
        Run::of(command.envs(paths.map(|(name, path)| (name, checkout.path(path)))).envs(variables.iter().copied()))
    }
}

fn head(project: &Project) -> String {
    Run::of(Command::new("git").args(["rev-parse", "HEAD"]).current_dir(project.root())).stdout.trim().into()
}

#[test]
fn the_action_and_the_hook_build_their_checkout_and_report() {
    let inputs = [("INPUT_ARGS", "--var a=b"), ("INPUT_FETCH", "true"), ("INPUT_DIFF", "HEAD")];
    for (script, expected) in [("action", "::error title=Foreplan"), ("pre-commit", "child/main.tf:5:14: error[")] {
        let (runner, project) = (Runner::new(), Project::committed(&[]));
        FAULTY.iter().for_each(|(name, text)| project.write(name, text));
        let run = runner.run(script, &project, &inputs);
        assert_eq!(run.stderr.contains("Downloaded 0 packages"), script == "action", "{run:?}");
        assert!(run.status == 1 && run.stdout.starts_with(expected), "{run:?}");
        assert!(script != "action" || runner.0.read("summary").contains("will be created"));
    }
}

#[test]
fn any_ref_of_a_release_is_downloaded_and_another_commit_is_built_once() {
    let (runner, project) = (Runner::new(), Project::new(FAULTY));
    for (name, is_built) in
        [("v1.2.3", false), ("v1", false), (RELEASED, false), (UNRELEASED, true), (UNRELEASED, false)]
    {
        let run = runner.run("action", &project, &[("ACTION_REF", name)]);
        assert_eq!((run.status, run.stderr.contains("compiled")), (1, is_built), "{name}: {run:?}");
        assert_eq!(runner.0.read("output").contains("built=true"), is_built);
    }
}

#[test]
fn args_may_repeat_or_override_the_flags_of_the_action() {
    let (runner, project) = (Runner::new(), Project::new(FAULTY));
    for (arguments, status, start) in [
        ("--fetch", 1, "::error"),
        ("--output-format=concise", 1, "child/main.tf"),
        ("--write-baseline baseline.json", 0, ""),
    ] {
        let run = runner.run("action", &project, &[("INPUT_FETCH", "true"), ("INPUT_ARGS", arguments)]);
        assert!(run.status == status && run.stdout.starts_with(start), "{arguments}: {run:?}");
    }
}

#[test]
fn the_module_cache_is_saved_only_if_it_has_files() {
    let (runner, project) = (Runner::new(), Project::new(FAULTY));
    let is_saved = || {
        assert_eq!(runner.run("action", &project, &[("INPUT_FETCH", "true")]).status, 1);
        runner.0.read("output").contains("has-modules=true")
    };
    assert!(!is_saved());
    runner.0.write("cache/modules/downloaded/main.tf", "");
    assert!(is_saved());
}

#[test]
fn a_shallow_checkout_is_compared_on_a_pull_request_and_on_a_push() {
    let origin = Project::committed(&[("main.tf", REPLACED)]);
    let (previous, zeros) = (head(&origin), "0".repeat(40));
    origin.git(&["switch", "--quiet", "--create", "topic"]);
    origin.write("main.tf", REPLACED.replace('1', "2"));
    origin.commit();
    let runner = Runner::new();
    for (revision, before) in
        [("origin/main...", ""), ("origin/...", &previous), ("origin/...", &zeros), (&previous, ""), ("HEAD~1", "")]
    {
        let project = Project::new(&[]);
        project.git(&["clone", "--quiet", "--no-local", "--depth=1", origin.root().to_str().unwrap(), "."]);
        let inputs = [("INPUT_DIFF", revision), ("PREVIOUS_COMMIT", before), ("DEFAULT_BRANCH", "main")];
        let run = runner.run("action", &project, &inputs);
        let summary = runner.0.read("summary");
        assert!(run.status == 0 && summary.contains("replaced"), "{revision} {before}: {run:?} {summary}");
    }
}

#[test]
fn one_comment_is_posted_and_then_updated() {
    let (runner, project) = (Runner::new(), Project::committed(&[("main.tf", REPLACED)]));
    project.write("main.tf", REPLACED.replace('1', "2"));
    let run = |number| {
        let inputs = [("INPUT_DIFF", "HEAD"), ("INPUT_COMMENT", "true"), ("GITHUB_REPOSITORY", "acme/shop")];
        runner.run("action", &project, &[&inputs[..], &[("PULL_REQUEST", number)]].concat())
    };
    for request in ["POST repos/acme/shop/issues/7/comments\n", "PATCH repos/acme/shop/issues/comments/42\n"] {
        assert_eq!(run("7").status, 0);
        let posted = runner.0.read("posted");
        assert!(posted.starts_with(request) && posted.contains("will be replaced"), "{posted}");
    }
    let refused = run("8");
    assert!(refused.status == 0 && refused.stdout.contains("The comment could not be written"), "{refused:?}");
}

#[test]
fn the_check_runs_when_there_is_nothing_to_compare_with() {
    let (runner, project) = (Runner::new(), Project::committed(FAULTY));
    for (revision, level) in [("origin/...", "notice"), ("origin/absent...", "warning")] {
        let run = runner.run("action", &project, &[("INPUT_DIFF", revision)]);
        assert!(run.stdout.starts_with(&format!("::{level} title=Foreplan (not compared)")), "{run:?}");
        assert!(run.status == 1 && run.stdout.contains("\n::error title=Foreplan"), "{run:?}");
    }
}

/// A provider that is not bundled, whose package is a real build of `random`.
const UNBUNDLED: &str = r#"
terraform {
  required_providers {
    random = { source = "acme/random", version = "3.9.0" }
  }
}
resource "random_pet" "a" {}
"#;

/// Runs the action with `add-providers`, and with the registry in place of the public ones.
fn run_adding(runner: &Runner, project: &Project, registry: &ProviderRegistry, flags: &str) -> Run {
    runner.0.write("cli.tfrc", registry.host_blocks());
    let config = runner.0.path("cli.tfrc");
    let inputs = [("INPUT_FETCH", "true"), ("INPUT_ADD_PROVIDERS", "true"), ("INPUT_ADD_PROVIDERS_ARGS", flags)];
    runner.run("action", project, &[&inputs[..], &[("TF_CLI_CONFIG_FILE", config.to_str().unwrap())]].concat())
}

#[test]
fn the_providers_of_remote_modules_are_added_and_saved_once() {
    let (runner, registry, module) = (Runner::new(), ProviderRegistry::plain(), Repository::new());
    registry.publish(&ProviderPackage::of_build("acme/random", "3.9.0"));
    module.commit(&[("main.tf", UNBUNDLED)], "v1");
    let call = format!(
        "terraform {{\n  backend \"local\" {{}}\n}}\nmodule \"a\" {{\n  source = \"git::{}\"\n}}\n",
        module.url()
    );
    let project = Project::new(&[("main.tf", &call)]);
    assert!(runner.run("action", &project, &[("INPUT_FETCH", "true")]).stdout.contains("acme/random"));
    std::fs::remove_dir_all(runner.0.path("cache")).unwrap();
    for is_first in [true, false] {
        let run = run_adding(&runner, &project, &registry, "");
        assert_eq!((run.status, run.stdout.as_str(), registry.downloads()), (0, "", usize::from(is_first)), "{run:?}");
        assert_eq!(runner.0.read("output").contains("new-schemas="), is_first);
    }
}

#[test]
fn a_missing_provider_is_a_warning_and_a_wrong_flag_fails_the_job() {
    let (runner, project) = (Runner::new(), Project::new(&[("main.tf", UNBUNDLED)]));
    for (flags, status, level) in [("", 0, "warning"), ("--absent", 2, "error")] {
        let run = run_adding(&runner, &project, &ProviderRegistry::plain(), flags);
        assert!(
            run.status == status && run.stdout.starts_with(&format!("::{level} title=Foreplan (providers)")),
            "{run:?}"
        );
        assert!(run.stdout.contains("acme/random") && !runner.0.read("output").contains("new-schemas"), "{run:?}");
    }
}
