//! Which properties of a test file in JSON are blocks.

use super::layout::{Meaning, Strings};

pub const TEST_FILE: &str = "test file";
const RUN: &str = "run block";
const ARGUMENTS: &str = "block of a test file";

/// What the property `name` is in a body of the kind `parent`. None if that body is not part of a test file.
pub fn meaning(parent: &str, name: &str) -> Option<Meaning<'static>> {
    let block = |labels: usize| Meaning::Block { labels, kind: ARGUMENTS };
    Some(match (parent, name) {
        (TEST_FILE, "run") => Meaning::Block { labels: 1, kind: RUN },
        (TEST_FILE, "variable" | "provider" | "mock_provider" | "mock_resource" | "mock_data") => block(1),
        (TEST_FILE, "test" | "variables") | (RUN, "variables" | "module" | "assert" | "plan_options") => block(0),
        (RUN, "expect_failures") => Meaning::Attribute(Strings::Expression),
        (TEST_FILE | RUN | ARGUMENTS, _) => Meaning::Attribute(Strings::Template),
        _ => return None,
    })
}
