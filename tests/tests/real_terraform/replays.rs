//! A few quick cases, applied with the real Terraform: one for each outcome, and the fixes of the main examples.

use std::path::Path;
use std::process::Command;

use foreplan_tests::case::cases_folder;
use foreplan_tests::project::{Run, binary};

fn replay(flags: &[&str], cases: &[&str]) -> Run {
    let folders = cases.iter().map(|case| cases_folder().join(case));
    Run::of(Command::new(env!("CARGO_BIN_EXE_replay")).args(flags).args(folders))
}

fn assert_passes(run: &Run, count: usize) {
    assert!(
        run.status == 0 && run.stdout.ends_with(&format!("{count} passed, 0 failed\n")),
        "{}{}",
        run.stdout,
        run.stderr
    );
}

#[test]
fn each_outcome_is_observed() {
    let cases = [
        "language/count-null-gate",
        "language/count-null-gate--fixed",
        "language/import-id-unknown",
        "language/churn-timestamp-year",
        "replacement/replace-terraform-data-output",
        "provider/time-offset-unknown-base",
        "terragrunt/dependency-output-turns-count-on",
        "terragrunt/generated-variable-declared--safe",
    ];
    assert_passes(&replay(&[], &cases), cases.len());
}

#[test]
fn a_fault_from_automated_testing_is_reproduced_against_a_mock_that_rejects_requests() {
    assert_passes(&replay(&[], &["tested-faults/google-subnetwork-range", "tested-faults/azurerm-backup-type"]), 2);
}

#[test]
fn a_case_that_behaves_otherwise_fails() {
    let run = replay(&["--engine", "terraform=1.5.7"], &["language/count-null-gate-template--safe"]);
    assert!(
        run.status == 1 && run.stdout.contains("plan-error terraform_data.encryption"),
        "{}{}",
        run.stdout,
        run.stderr
    );
}

#[test]
fn the_example_fails_and_its_fix_applies_cleanly() {
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/tagged-queue");
    assert_passes(&replay(&[], &[example.to_str().unwrap()]), 1);
    assert_passes(&replay(&["--fixed-by", binary().to_str().unwrap()], &[example.to_str().unwrap()]), 1);
}
