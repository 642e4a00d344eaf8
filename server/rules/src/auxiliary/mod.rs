//! Checks the files that no plan reads: tests, mocks, queries and stacks.

mod references;
mod test_file;
mod variables;

use std::path::Path;
use std::sync::Arc;

use foreplan_analysis::{
    FileKind, Location, Reader, SecretText, Settings, Source, is_tofu, reads_tofu, tofu_counterpart,
};

use crate::context::Suppresses;
use crate::finding::{Finding, Message};
use crate::project::{Suppression, Suppressions};
use crate::rules::language::syntax_error;
use crate::unchecked::{self, Unchecked, UncheckedReason};

/// The result for one file. Suppression comments are applied, but the levels of foreplan.toml are not.
#[derive(Default)]
pub struct FileCheck {
    pub findings: Vec<Finding>,
    /// The suppression comments, each with whether it suppressed a finding.
    pub suppressions: Vec<(Suppression, bool)>,
    pub unchecked: Vec<Unchecked>,
    pub secrets: SecretText,
}

/// The result is empty for a file that does not exist, or that the engine in use ignores.
pub fn check_file(reader: &Reader, settings: &Settings, path: &Path) -> FileCheck {
    let mut check = FileCheck::default();
    let Some(folder) = path.parent().filter(|folder| is_read(reader, settings, folder, path)) else { return check };
    let source = reader.source(path);
    check.secrets = SecretText::of_all_values(&source);
    if let Some(error) = source.tree.errors.first() {
        check.findings.extend(syntax_error::findings(&source, folder));
        let (reason, message) = unchecked::broken_file(&source, error, "The contents of this file were not checked");
        let location = Location { source: source.clone(), span: error.span }.first_line();
        let (message, has_finding) = (message.to_string(), source.unprepared.is_none());
        check.unchecked.push(Unchecked {
            location,
            root: folder.into(),
            reason,
            message,
            has_finding,
            provider_to_add: None,
        });
        return check;
    }
    match FileKind::of(path) {
        FileKind::Test => (check.findings, check.unchecked) = test_file::check(reader, settings, &source),
        FileKind::Query => {
            let help = "Run `terraform validate -query` to check the rest.";
            check.unchecked.push(only_syntax(&source, "Foreplan does not evaluate queries", help));
        }
        FileKind::StackComponent | FileKind::StackDeployment => {
            let help = "Run `terraform stacks validate` to check the rest.";
            check.unchecked.push(only_syntax(&source, "Foreplan does not evaluate stacks", help));
        }
        _ => {}
    }
    let suppressions = Suppressions::in_file(&source);
    check.findings.retain(|finding| !suppressions.suppresses(finding.rule, &|| vec![finding.location.clone()]));
    check.suppressions = suppressions.with_use().map(|(it, is_used)| (it.clone(), is_used)).collect();
    check
}

/// Whether the engine reads a file. Terraform ignores `a.tofutest.hcl`, and OpenTofu reads it instead of
/// `a.tftest.hcl`.
fn is_read(reader: &Reader, settings: &Settings, folder: &Path, path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_replaced = || tofu_counterpart(&name).is_some_and(|other| reader.has(folder, &other));
    reader.has(folder, &name) && if reads_tofu(settings) { !is_replaced() } else { !is_tofu(path) }
}

/// An entry for a file that was only parsed. `cause` is a clause.
fn only_syntax(source: &Arc<Source>, cause: &str, help: &str) -> Unchecked {
    let span = source.tree.body.blocks.first().map(|block| block.kind.span).unwrap_or_default();
    Unchecked {
        location: Location { source: source.clone(), span },
        root: source.path.parent().unwrap_or(&source.path).into(),
        reason: UncheckedReason::OnlySyntax,
        message: Message::new(format!("Only the syntax of this file was checked, because {cause}."))
            .with_help(help)
            .to_string(),
        has_finding: false,
        provider_to_add: None,
    }
}
