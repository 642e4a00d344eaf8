//! Describes the blocks and arguments that Terraform itself defines.

use foreplan_syntax::Block;
use foreplan_syntax::grammar::{self, Entry};

/// Describes an argument or a block inside `outer`.
pub(super) fn describe(outer: &[&Block], name: &str, is_block: bool) -> Option<String> {
    let kinds: Vec<&str> = outer.iter().map(|block| block.kind.text.as_str()).collect();
    let dynamic = grammar::block_at(&kinds)?.nested(grammar::DYNAMIC.name);
    let mut entries = grammar::entries_at(&kinds).into_iter().chain(dynamic);
    entries.find(|entry| entry.name == name && entry.is_block() == is_block).map(describe_entry)
}

/// Describes an entry in Markdown, and adds the engine versions that support it unless all do.
pub(crate) fn describe_entry(entry: &Entry) -> String {
    let release = |engine: &str, minor: u32| match minor {
        0 => engine.to_owned(),
        _ => format!("{engine} 1.{minor} or later"),
    };
    let requirement = match (entry.since.terraform, entry.since.opentofu) {
        (Some(0), Some(0)) | (None, None) => return entry.description.into(),
        (Some(terraform), Some(opentofu)) => {
            format!("{}, or {}", release("Terraform", terraform), release("OpenTofu", opentofu))
        }
        (Some(terraform), None) => release("Terraform", terraform),
        (None, Some(opentofu)) => release("OpenTofu", opentofu),
    };
    format!("{} Requires {requirement}.", entry.description)
}
