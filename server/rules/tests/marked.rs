//! Small sources of several files, with each expected finding marked on its line.
//!
//! In a file under `marked/`, `=== title` starts a test and `--- path` one of its files. A line that must have a finding
//! ends in `#! severity rule`, then any words that the message must hold; no other line may have one. `+++ path` gives
//! a file as the first fix of the first finding leaves it, or with `nothing` says that there is no fix, and
//! `@aws 5.49.0` stands for a block that pins the provider.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::{FileKind, MemoryFiles, Settings};
use foreplan_rules::{Checker, Finding, RULES};
use foreplan_workspace::Inventory;

const ROOT: &str = "/project";

#[derive(Default)]
struct Test {
    title: String,
    files: Vec<(PathBuf, String)>,
    fixed: Vec<(PathBuf, String)>,
    marks: Vec<(PathBuf, usize, String)>,
}

fn parse(text: &str) -> Vec<Test> {
    let mut tests: Vec<Test> = Vec::new();
    let mut is_fixed = false;
    for line in text.lines() {
        if let Some(title) = line.strip_prefix("=== ") {
            tests.push(Test { title: title.into(), ..Test::default() });
            continue;
        }
        let test = tests.last_mut().unwrap();
        let header = line.strip_prefix("--- ").or(line.strip_prefix("+++ "));
        is_fixed = if header.is_some() { line.starts_with('+') } else { is_fixed };
        let files = if is_fixed { &mut test.fixed } else { &mut test.files };
        if let Some(path) = header {
            files.push((Path::new(ROOT).join(path), String::new()));
            continue;
        }
        let (path, text) = files.last_mut().unwrap();
        let mut parts = line.split(" #! ");
        let code = parts.next().unwrap();
        match code.strip_prefix('@').and_then(|pin| pin.split_once(' ')) {
            Some((name, version)) => {
                *text += &format!("terraform {{\n  required_providers {{\n    {name} = \"{version}\"\n  }}\n}}\n")
            }
            None => *text += &format!("{code}\n"),
        }
        test.marks.extend(parts.map(|mark| (path.clone(), text.lines().count(), mark.to_owned())));
    }
    for (_, text) in tests.iter_mut().flat_map(|test| test.files.iter_mut().chain(&mut test.fixed)) {
        *text = format!("{}\n", text.trim_end());
    }
    tests
}

fn matches(finding: &Finding, (path, line, mark): &(PathBuf, usize, String)) -> bool {
    let words = mark.strip_prefix(&format!("{} {}", finding.severity.name(), finding.rule));
    let said = format!("{} also: {}", finding.message, finding.also.join(" "));
    (finding.location.path(), finding.location.start().line) == (path, *line)
        && words.is_some_and(|words| said.contains(words.trim()))
}

/// Other tests may abbreviate their resources.
const SCHEMA_RULES: [&str; 6] = [
    "conflicting-arguments",
    "invalid-combination",
    "invalid-value",
    "missing-argument",
    "unknown-argument",
    "unknown-resource-type",
];
/// Most small sources would have these, so they count only in a test that marks one or names it in its title.
const TIDYING_RULES: [&str; 5] =
    ["deferred-by-depends-on", "deprecated", "input-must-be-known", "needlessly-unknown-output", "unused-declaration"];

fn problems(test: &Test, checks_all: bool) -> Vec<String> {
    let files = Arc::new(MemoryFiles::default());
    test.files.iter().for_each(|(path, text)| files.write(path, text));
    let is_module_file = |path: &&PathBuf| {
        (FileKind::of(path).is_plan_input() || FileKind::of(path).marks_unit())
            && !path.to_string_lossy().contains(".terraform/")
    };
    let folders: Vec<PathBuf> =
        test.files.iter().map(|(path, _)| path).filter(is_module_file).map(|it| it.parent().unwrap().into()).collect();
    let mut settings = Settings::default();
    settings.workspace.push(ROOT.into());
    let mut checker = Checker::new(files, settings);
    let paths = test.files.iter().map(|(path, _)| path.clone());
    let auxiliary_files = paths.filter(|path| FileKind::of(path).is_auxiliary()).collect();
    checker.set_inventory(Arc::new(Inventory { auxiliary_files, ..Inventory::default() }));
    let mut findings = checker.check(&folders).findings;
    let is_asked_for =
        |rule: &str| test.title.contains(rule) || test.marks.iter().any(|(.., mark)| mark.contains(rule));
    let checks_schemas = checks_all || SCHEMA_RULES.iter().any(|rule| is_asked_for(rule));
    findings.retain(|finding| checks_schemas || !SCHEMA_RULES.contains(&finding.rule));
    findings.retain(|finding| !TIDYING_RULES.contains(&finding.rule) || is_asked_for(finding.rule));

    let missing = test.marks.iter().filter(|mark| !findings.iter().any(|finding| matches(finding, mark)));
    let mut problems: Vec<String> =
        missing.map(|(path, line, mark)| format!("missing at {}:{line}: {mark}", path.display())).collect();
    for it in findings.iter().filter(|finding| !test.marks.iter().any(|mark| matches(finding, mark))) {
        let place = format!("{}:{}", it.location.path().display(), it.location.start().line);
        problems.push(format!(
            "unexpected at {place}: {} {} {} also: {:?}",
            it.severity.name(),
            it.rule,
            it.message,
            it.also
        ));
    }
    if !test.fixed.is_empty() {
        checker.prove(&mut findings);
        let mut fixed =
            findings.iter().find_map(|finding| finding.fixes.first()).map(|fix| fix.applied()).unwrap_or_default();
        fixed.retain(|file| !test.fixed.contains(file));
        problems.extend(fixed.iter().map(|(path, text)| format!("{} is fixed as:\n{text}", path.display())));
        let edited = findings.iter().find_map(|finding| finding.fixes.first()).map_or(0, |fix| fix.applied().len());
        problems.extend(
            (edited != test.fixed.iter().filter(|(path, _)| !path.ends_with("nothing")).count())
                .then(|| format!("the fix edits {edited} files")),
        );
    }
    problems
}

#[test]
fn findings_are_on_the_marked_lines_and_no_others() {
    let mut report = String::new();
    let mut count = 0;
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/marked")).unwrap() {
        let path = entry.unwrap().path();
        let checks_all = ["rejected", "schemas"].iter().any(|name| path.file_stem().unwrap() == *name);
        for test in parse(&std::fs::read_to_string(&path).unwrap()) {
            count += 1;
            report.extend(problems(&test, checks_all).iter().map(|problem| format!("{}: {problem}\n", test.title)));
        }
    }
    assert!(count > 0 && report.is_empty(), "\n{report}");
}

#[test]
fn rules_are_sorted_and_each_has_a_whole_page() {
    assert!(RULES.is_sorted_by(|left, right| left.id < right.id));
    for rule in RULES {
        assert!(
            ["## What it does", "## Why it is bad", "## Example"].iter().all(|heading| rule.page.contains(heading)),
            "{}",
            rule.id
        );
    }
}
