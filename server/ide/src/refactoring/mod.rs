//! Rewrites that leave the plan as it is.

mod extract;
mod inline;
mod rekey;

use foreplan_analysis::{Location, Source};
use foreplan_rules::{Edit, Fix};
use foreplan_syntax::Span;

use crate::Document;

impl Document<'_> {
    /// A syntax error may hide a reference.
    fn can_refactor(&self) -> bool {
        self.is_configuration() && !self.source.is_json() && !self.module.is_damaged()
    }
}

fn edit(source: &std::sync::Arc<Source>, span: Span, text: impl Into<String>) -> Edit {
    Edit { location: Location { source: source.clone(), span }, text: text.into() }
}

fn point(offset: u32) -> Span {
    Span { start: offset, end: offset }
}

/// None if a file would no longer parse.
fn finish(title: String, edits: Vec<Edit>) -> Option<Fix> {
    let mut fix = Fix::formatted(edits)?;
    fix.title = title;
    fix.applied().iter().all(|(_, text)| foreplan_syntax::parse(text).errors.is_empty()).then_some(fix)
}
