//! Formatting for both the command line and the editor.

use std::path::Path;

use foreplan_analysis::{FileKind, is_json};
use foreplan_rules::{Edit, Fix};
use foreplan_syntax::Span;

use crate::Document;

/// Whether a path is a Terraform file in the native syntax.
pub fn is_native_terraform(path: &Path) -> bool {
    let kind = FileKind::of(path);
    (kind.is_plan_input() || kind.is_auxiliary()) && !is_json(path)
}

/// Formats a file. None for JSON and for text with a syntax error. `terraform fmt` does not support stack or Terragrunt
/// files, so only their whitespace is changed.
pub fn formatted(path: &Path, text: &str) -> Option<String> {
    match FileKind::of(path) {
        _ if is_json(path) => None,
        kind if kind.is_stack() || kind.may_be_terragrunt() => {
            foreplan_syntax::parse(text).errors.is_empty().then(|| foreplan_syntax::format(text))
        }
        _ if is_native_terraform(path) => foreplan_syntax::format_file(text),
        _ => None,
    }
}

impl Document<'_> {
    /// Returns the edits for the lines that `within` touches, aligned as if the whole file were formatted.
    pub fn formatting(&self, within: Span) -> Option<Vec<Edit>> {
        let text = formatted(&self.source.path, &self.source.text).filter(|_| self.source.tree.errors.is_empty())?;
        let fix = Fix::rewriting(String::new(), [(self.source.clone(), text.as_str())].into_iter());
        let is_touched = |edit: &Edit| {
            edit.location.span.start < within.end.max(within.start + 1) && within.start < edit.location.span.end
                || within.contains(edit.location.span)
        };
        Some(fix.into_iter().flat_map(|fix| fix.edits).flat_map(line_by_line).filter(is_touched).collect())
    }
}

fn line_by_line(edit: Edit) -> Vec<Edit> {
    let (old, mut start) = (edit.location.text(), edit.location.span.start as usize);
    if old.matches('\n').count() != edit.text.matches('\n').count() || !old.ends_with('\n') {
        return vec![edit];
    }
    let line = |(old, new): (&str, &str)| {
        let mut location = edit.location.clone();
        location.span = Span::new(start, start + old.len());
        start += old.len();
        Edit { location, text: new.into() }
    };
    old.split_inclusive('\n').zip(edit.text.split_inclusive('\n')).map(line).collect()
}
