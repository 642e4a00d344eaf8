//! Finds and describes what Terraform, OpenTofu and Terragrunt themselves define at a place in a file.

mod names;

use foreplan_analysis::FileKind;
use foreplan_syntax::Block;
use foreplan_syntax::grammar::{self, Entry};

use crate::Document;
pub use names::{PRIMITIVE_TYPES, describe_name};

impl Document<'_> {
    /// The arguments and blocks that the language has inside some nested blocks, in any version.
    pub(crate) fn language_entries(&self, blocks: &[&Block]) -> Vec<&'static Entry> {
        let kinds = kinds_of(blocks);
        let file = match FileKind::of(&self.source.path) {
            FileKind::Configuration => {
                let settings = settings_in(blocks, &kinds).map_or(&[][..], |block| block.entries);
                return grammar::entries_at(&kinds).into_iter().chain(settings).collect();
            }
            FileKind::Variables => return Vec::new(),
            FileKind::Mock => &grammar::MOCK_FILE,
            _ if self.is_test() => &grammar::TEST_FILE,
            FileKind::TerragruntStack => &grammar::TERRAGRUNT_STACK,
            _ => &grammar::TERRAGRUNT_UNIT,
        };
        file.block_at(&kinds).into_iter().flat_map(|block| block.entries).collect()
    }

    /// The keywords that an argument inside some nested blocks accepts.
    pub(crate) fn language_keywords(&self, blocks: &[&Block], argument: &str) -> &'static [Entry] {
        let entry = self.language_entries(blocks).into_iter().find(|it| it.name == argument && !it.is_block());
        entry.map_or(&[], |entry| entry.entries)
    }
}

pub fn kinds_of<'a>(blocks: &[&'a Block]) -> Vec<&'a str> {
    blocks.iter().map(|block| block.kind.text.as_str()).collect()
}

/// The types that the label of a block of this kind can name.
pub fn types_of(kind: &str) -> &'static [Entry] {
    match kind {
        "backend" => grammar::BACKENDS,
        "provisioner" => grammar::PROVISIONERS,
        _ => &[],
    }
}

/// The backend or the provisioner that the label of a block names.
pub fn type_of(block: &Block) -> Option<&'static Entry> {
    types_of(&block.kind.text).iter().find(|entry| block.label(0).is_some_and(|label| label == entry.name))
}

/// Describes a block of a configuration file whose contents the main table does not list.
fn settings_in(blocks: &[&Block], kinds: &[&str]) -> Option<&'static Entry> {
    match kinds {
        ["terraform", "backend", inner @ ..] | ["resource" | "removed", "provisioner", inner @ ..]
            if inner != ["connection"] =>
        {
            type_of(blocks[1])?.block_at(inner)
        }
        ["resource" | "removed", "connection"] | ["resource" | "removed", "provisioner", "connection"] => {
            Some(&grammar::CONNECTION_SETTINGS)
        }
        ["terraform", "encryption", inner @ ..] => grammar::ENCRYPTION_SETTINGS.block_at(inner),
        _ => None,
    }
}

/// Describes an entry in Markdown, and adds the engine versions that support it unless all do.
pub fn describe_entry(entry: &Entry) -> String {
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
