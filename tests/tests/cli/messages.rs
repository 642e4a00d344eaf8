//! Each rule's whole message, as `check` prints it. `INSTA_UPDATE=always cargo test` rewrites the snapshots.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use foreplan_rules::RULES;
use foreplan_tests::project::{Run, binary};

/// The rules that a case shows. Each of the others has a folder of its name under tests/messages.
const CASES: &[(&str, &str)] = &[
    ("changed-by-other-resource", "provider/instance-address-after-eip"),
    ("collapsing-set-elements", "as-written/installed-registry-module"),
    ("conflicting-arguments", "mistakes/validation-aws-conflict-false-is-set"),
    ("conflicting-versions", "mistakes/wiring-required-version-too-old"),
    ("dependency-cycle", "mistakes/cycle-module-depends-on"),
    ("derived-from-unknown", "provider/time-offset-unknown-base"),
    ("dropped-change", "provider/nlb-first-security-group"),
    ("endless-change", "provider/instance-group-ids-as-names"),
    ("failed-condition", "mistakes/condition-tfvars-fails-validation"),
    ("file-rewritten-during-apply", "provider/file-hash-of-rewritten-file"),
    ("impure-argument", "language/churn-timestamp-year"),
    ("invalid-block", "mistakes/meta-prevent-destroy-variable"),
    ("invalid-combination", "mistakes/combination-aws-fifo-queue-name"),
    ("invalid-function-call", "mistakes/function-templatefile-missing-variable"),
    ("invalid-index", "mistakes/index-split-in-module"),
    ("invalid-meta-argument", "mistakes/type-for-each-list"),
    ("invalid-provider-wiring", "mistakes/wiring-alias-not-passed"),
    ("invalid-refactoring", "mistakes/meta-moved-source-still-declared"),
    ("invalid-value", "mistakes/validation-aws-enum-case"),
    ("misplaced-sensitive-value", "mistakes/meta-sensitive-output"),
    ("misplanned-value", "language/inconsistent-set-order"),
    ("needless-replacement", "replacement/replace-terraform-data-output"),
    ("replacement-decided-on-unknown", "provider/secret-version-unknown-string"),
    ("stale-attribute", "as-written/stale-into-unseen-module"),
    ("two-owners", "provider/tag-resource-on-managed-subnet"),
    ("unknown-attribute", "mistakes/attribute-module-output"),
    ("unknown-block-count", "provider/sg-dynamic-ingress-unknown-length"),
    ("unknown-count", "language/count-from-timestamp"),
    ("unknown-default-tags", "provider/default-tags-from-resource"),
    ("unknown-for-each", "language/foreach-unknown-object"),
    ("unknown-import-id", "language/import-id-unknown"),
    ("unknown-in-set-block", "provider/alarm-query-deferred-dimension"),
    ("unknown-provider-setting", "provider/manifest-on-unknown-cluster"),
    ("unknown-resource-type", "mistakes/schema-unknown-resource-type"),
    ("unknown-tag-with-default-tags", "founding/default-tags-late-value"),
    ("whole-resource-in-trigger", "provider/deployment-hashes-whole-resources"),
    ("wrong-type", "mistakes/type-module-input-missing-field"),
];

#[test]
fn every_rule_has_a_snapshot_of_its_message() {
    for rule in RULES {
        let case = CASES.iter().find(|(id, _)| *id == rule.id);
        let folder = case.map_or_else(|| format!("messages/{}", rule.id), |(_, case)| format!("cases/{case}"));
        let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(&folder);
        assert!(path.is_dir(), "`{}` needs an example in tests/{folder}", rule.id);
        let arguments = ["check", "--output-format", "full", "--min-severity", "hint"];
        let run = Run::of(Command::new(binary()).args(arguments).current_dir(path).env_clear());
        let output = run.stdout + &run.stderr;
        // `check` stops on a mistake in the settings, and then names no rule.
        assert!(
            output.contains(&format!("[{}]", rule.id)) || run.status == 2,
            "{folder} shows no `{}`:\n{output}",
            rule.id
        );
        insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
            insta::assert_snapshot!(rule.id, output);
        });
    }
}

/// A long name counts as this many characters of a summary.
const NAME_ALLOWANCE: usize = 16;

fn length_without_long_names(summary: &str) -> usize {
    let lengths = summary.split('`').map(|part| part.chars().count());
    lengths
        .enumerate()
        .map(|(index, length)| if index % 2 == 1 { length.min(NAME_ALLOWANCE) + 2 } else { length })
        .sum()
}

#[test]
fn every_message_has_a_short_summary_and_repeats_no_sentence() {
    let arguments = ["check", "--output-format", "json", "--min-severity", "hint"];
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("cases");
    let run = Run::of(Command::new(binary()).args(arguments).current_dir(cases).env_clear());
    let report: serde_json::Value = serde_json::from_str(&run.stdout).unwrap();
    let findings = report["findings"].as_array().unwrap();
    let mut problems = BTreeSet::new();
    for finding in findings {
        let [summary, message] = ["summary", "message"].map(|part| finding[part].as_str().unwrap());
        if length_without_long_names(summary) > 100 || !summary.ends_with('.') || summary.contains(". ") {
            problems.insert(format!("not one short sentence: {summary}"));
        }
        let mut sentences = BTreeSet::new();
        if !message.split(". ").all(|sentence| sentences.insert(sentence.trim_end_matches('.'))) {
            problems.insert(format!("repeats a sentence: {message}"));
        }
    }
    assert!(findings.len() > 100 && problems.is_empty(), "{problems:#?}");
}
