use foreplan_tests::project::{Project, Run};
use foreplan_tests::samples::{FAULTY, HOSTILE};
use serde_json::Value;

use crate::support::GATED;

fn json(project: &Project, format: &str) -> Value {
    serde_json::from_str(&project.run(&["check", "--output-format", format]).stdout).unwrap()
}

#[test]
fn github_gets_one_command_a_finding_with_paths_from_the_checkout() {
    let project = Project::new(&[("a,b/main.tf", GATED)]);
    let mut command = project.command(&["check", "--output-format", "github"]);
    let run = Run::of(command.current_dir(project.path("a,b")).env("GITHUB_WORKSPACE", project.root()));
    let expected = "::error title=Foreplan (unknown-count),file=a%2Cb/main.tf,line=3,endLine=3,col=18,endColumn=36::main.tf:3:18: The first plan will fail";
    assert!(run.stdout.starts_with(expected) && run.stdout.lines().count() == 1, "{run:?}");
}

#[test]
fn fingerprints_differ_between_findings_and_outlive_moved_lines() {
    let project = Project::new(&[("a/main.tf", GATED), ("b/main.tf", GATED)]);
    let before = json(&project, "gitlab");
    assert_eq!((&before[0]["severity"], &before[0]["location"]["path"]), (&"critical".into(), &"a/main.tf".into()));
    assert_ne!(before[0]["fingerprint"], before[1]["fingerprint"]);
    project.write("a/main.tf", format!("\n\n{GATED}"));
    assert_eq!(json(&project, "gitlab")[0]["location"]["lines"]["begin"], 5);
    assert_eq!(
        json(&project, "sarif")["runs"][0]["results"][0]["partialFingerprints"]["foreplan/v1"],
        before[0]["fingerprint"]
    );
}

#[test]
fn sarif_has_the_trail_and_the_fix_across_files() {
    let log = json(&Project::new(FAULTY), "sarif");
    let result = &log["runs"][0]["results"][0];
    assert_eq!(
        log["runs"][0]["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize]["id"],
        result["ruleId"]
    );
    let uris = |items: &Value, pointer: &str| -> Vec<String> {
        items.as_array().unwrap().iter().map(|item| item.pointer(pointer).unwrap().as_str().unwrap().into()).collect()
    };
    let steps =
        uris(&result["codeFlows"][0]["threadFlows"][0]["locations"], "/location/physicalLocation/artifactLocation/uri");
    assert_eq!((steps[0].as_str(), steps.last().unwrap().as_str()), ("main.tf", "child/main.tf"));
    assert_eq!(uris(&result["fixes"][0]["artifactChanges"], "/artifactLocation/uri"), ["child/main.tf", "main.tf"]);
}

#[test]
fn text_from_the_files_stays_text_in_every_format() {
    let project = Project::new(HOSTILE);
    for format in ["full", "concise", "json", "github", "gitlab", "sarif"] {
        let output = project.run(&["check", "--output-format", format]).stdout;
        assert!(output.contains("add-mask"), "{format} does not show the tag at all: {output}");
        assert!(!output.contains('\u{1b}'), "{format}: {output}");
        assert!(!output.lines().any(|line| line.trim_start().starts_with("::add-mask")), "{format}: {output}");
    }
    assert!(!project.run(&["check", "--output-format", "github"]).stdout.contains("##["));
    for message in [
        &json(&project, "gitlab")[0]["description"],
        &json(&project, "sarif")["runs"][0]["results"][0]["message"]["text"],
    ] {
        assert!(!["](", "://"].iter().any(|link| message.as_str().unwrap().contains(link)), "{message}");
    }
}

#[test]
fn a_diff_shows_the_fix_and_changes_nothing() {
    let project = Project::new(FAULTY);
    let run = project.run(&["check", "--diff"]);
    assert!(run.status == 1 && run.stdout.contains("--- a/child/main.tf\t\n+++ b/child/main.tf\t\n@@"), "{run:?}");
    assert!(run.stdout.contains("\n-data \"aws_region\" \"here\" {}\n"), "{run:?}");
    assert!(FAULTY.iter().all(|(path, text)| project.read(path) == *text));
    project.run(&["check", "--fix"]);
    let run = project.run(&["check", "--diff"]);
    assert_eq!((run.status, run.stdout.as_str()), (0, ""));
}

#[test]
fn a_completion_script_knows_the_flags() {
    assert!(Project::new(&[]).run(&["completions", "bash"]).stdout.contains("--write-baseline"));
}

#[test]
fn sarif_paths_are_relative_to_the_checkout() {
    // A `.git` file in a repository that has `.gitmodules` marks a submodule.
    let files =
        [("repo/.git/HEAD", ""), ("repo/.gitmodules", ""), ("repo/sub/.git", ""), ("repo/sub/a/main.tf", GATED)];
    let project = Project::new(&[&files[..], &[("export/a/main.tf", GATED)]].concat());
    for (folder, path, has_workspace, expected) in [
        ("repo/sub/a", ".", false, "sub/a/main.tf"),
        ("", "repo", true, "sub/a/main.tf"),
        ("export/a", ".", true, "export/a/main.tf"),
        ("export", ".", false, "a/main.tf"),
    ] {
        let mut command = project.command(&["check", "--output-format", "sarif", path]);
        command.current_dir(project.path(folder)).envs(has_workspace.then(|| ("GITHUB_WORKSPACE", project.root())));
        let log: Value = serde_json::from_str(&Run::of(&mut command).stdout).unwrap();
        let uri = log.pointer("/runs/0/results/0/locations/0/physicalLocation/artifactLocation/uri");
        assert_eq!(uri.unwrap(), expected, "in {folder}");
    }
}
