//! Compares `foreplan check` with what the real Terraform did in each case.

use foreplan_tests::case::{Case, Expected, cases_folder};
use foreplan_tests::project::Project;
use serde_json::Value;

fn project_of(case: &Case) -> Project {
    let project = Project::new(&[]);
    case.files().iter().for_each(|(path, content)| project.write(path.to_str().unwrap(), content));
    project
}

/// On an update, whether the apply stops or lags depends on what else changes with it.
fn predicts(finding: &Value, expected: &Expected, on_update: bool) -> bool {
    if let Some(at) = &expected.at {
        return finding["outcome"].is_null() && expected.or.iter().chain([at]).any(|line| marks(finding, line));
    }
    let outcomes = [finding["outcome"].as_str().unwrap_or_default(), &expected.outcome];
    let are_related =
        on_update && outcomes.iter().all(|outcome| ["inconsistent-plan", "never-settles"].contains(outcome));
    let mut affected = finding["also"].as_array().unwrap().iter().chain([&finding["address"]]);
    (outcomes[0] == outcomes[1] || are_related) && affected.any(|address| *address == expected.address)
}

/// Whether the finding, or a step of its trail, covers a line such as `main.tf:3`.
fn marks(finding: &Value, line: &str) -> bool {
    let Some((path, line)) = line.split_once(':') else { return false };
    let mut places = finding["trail"].as_array().unwrap().iter().chain([finding]).map(|it| &it["location"]);
    places.any(|it| it["path"] == path && (it["line"].as_u64()..=it["end_line"].as_u64()).contains(&line.parse().ok()))
}

fn mismatch(case: &Case) -> Option<String> {
    let all = project_of(case).findings(&["--min-severity", "hint"]);
    let is_derived = case.derived_from.is_some();
    let loud: Vec<&Value> =
        all.iter().filter(|it| it["severity"] != "hint" && !(is_derived && it["outcome"].is_null())).collect();
    if let Some(alarm) = loud.first().filter(|_| case.hint || case.expect.is_empty()) {
        return Some(format!("false alarm: {}", alarm["message"]));
    }
    let counted: Vec<&Value> = if case.hint { all.iter().collect() } else { loud.clone() };
    let on_update = is_derived || case.has_change();
    if let Some(missed) = case.expect.iter().find(|it| !counted.iter().any(|finding| predicts(finding, it, on_update)))
    {
        return Some(format!("missed {missed:?}"));
    }
    let fails_at_once =
        |finding: &Value| !case.has_change() && case.expect.iter().any(|it| predicts(finding, it, is_derived));
    loud.iter()
        .find(|it| it["severity"] == "error" && !fails_at_once(it))
        .map(|it| format!("overstated: {}", it["message"]))
}

fn assert_none(problem_of: impl Fn(&Case) -> Option<String>) {
    let cases = Case::all_under(&cases_folder()).unwrap();
    assert!(cases.len() > 200, "the cases were not found");
    let problems: Vec<String> =
        cases.iter().filter_map(|case| Some(format!("{}: {}", case.name(), problem_of(case)?))).collect();
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}

#[test]
fn each_faulty_case_is_caught_and_each_clean_one_is_quiet() {
    assert_none(mismatch);
}

#[test]
fn fixing_twice_changes_no_more_than_fixing_once() {
    assert_none(|case| {
        let project = Some(case).filter(|case| !case.expect.is_empty()).map(project_of)?;
        [&[][..], &["--unsafe-fixes", "--min-severity", "hint"]].into_iter().find_map(|flags| {
            project.run(&[&["check", "--fix"], flags].concat());
            let again = project.run(&[&["check", "--diff"], flags].concat());
            (again.status != 0).then_some(again.stdout + &again.stderr)
        })
    });
}

#[test]
fn a_fixed_case_is_quiet_and_as_well_formatted_as_before() {
    assert_none(|case| {
        if case.expect.is_empty() || case.hint || case.derived_from.is_some() {
            return None;
        }
        let project = project_of(case);
        let (mut unfixable, mut left) = (project.findings(&[]), project.findings(&["--fix", "--unsafe-fixes"]));
        // A case may hold many pairs of owners, and only some have a fix.
        unfixable.retain(|it| it["rule"] == "two-owners" && it["fixes"].as_array().is_some_and(Vec::is_empty));
        left.retain(|it| unfixable.iter().all(|before| before["address"] != it["address"]));
        let texts = case
            .files()
            .into_iter()
            .filter_map(|(path, old)| Some((String::from_utf8(old).ok()?, project.read(path.to_str()?))));
        let changed: Vec<(String, String)> = texts.filter(|(old, new)| old != new).collect();
        let is_formatted = |text: &str| foreplan_syntax::format(text) == text;
        match (changed.is_empty(), left.first()) {
            (true, _) if case.folder.parent()?.ends_with("founding") => Some("it has no fix".into()),
            (true, _) => None,
            (false, Some(finding)) => Some(format!("the fix left {}", finding["message"])),
            (false, None) => {
                changed.iter().find(|(old, new)| is_formatted(old) && !is_formatted(new)).map(|(_, new)| new.clone())
            }
        }
    });
}
