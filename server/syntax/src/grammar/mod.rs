//! The blocks and arguments that Terraform and OpenTofu themselves define in a configuration file.
//!
//! The other tables describe backends, provisioners, tests and Terragrunt's files. Only hover and completion read them,
//! so they need not be complete.

mod backends;
mod builder;
mod provisioners;
mod table;
mod terragrunt;
mod test_files;
mod values;

pub use backends::{BACKENDS, ENCRYPTION_SETTINGS, PROVIDER_REQUIREMENT};
pub use provisioners::{CONNECTION_SETTINGS, PROVISIONERS};
pub use table::{DYNAMIC, FILE, MODULE, PROVIDER, RESOURCE, TERRAFORM, TERRAFORM_DATA, stores_state};
pub use terragrunt::{TERRAGRUNT_STACK, TERRAGRUNT_UNIT};
pub use test_files::{MOCK_FILE, TEST_FILE};
pub use values::{Constancy, Reading, Strings, ValueRules};

/// A block, an argument, or a keyword that an argument accepts.
#[derive(Debug)]
pub struct Entry {
    pub name: &'static str,
    /// One sentence, in Markdown.
    pub description: &'static str,
    pub since: Since,
    /// The kinds of top-level block in which it has a meaning. Empty if there is no such restriction.
    pub only_in: &'static [&'static str],
    pub is_required: bool,
    pub is_repeatable: bool,
    /// False for what is obsolete or rarely needed, which completion leaves out.
    pub is_suggested: bool,
    /// For a block, the rules of the arguments that `entries` does not list.
    pub value: ValueRules,
    pub labels: &'static [&'static str],
    /// None unless this is a block.
    pub contents: Option<Contents>,
    /// The arguments and nested blocks of a block, or the keywords of an argument.
    pub entries: &'static [Entry],
}

/// The minor version of each engine that introduced something. None if no stable release of the engine has it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Since {
    pub terraform: Option<u32>,
    pub opentofu: Option<u32>,
}

/// What a block may contain besides its entries.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Contents {
    Closed,
    /// Arguments whose names the user or a module chooses.
    AnyArguments,
    /// What the schema of a provider defines, and `dynamic` blocks.
    ProviderSchema,
    /// Arguments and blocks that Foreplan has no complete list of.
    Open,
}

impl Entry {
    pub fn is_block(&self) -> bool {
        self.contents.is_some()
    }

    pub fn arguments(&self) -> impl Iterator<Item = &'static Entry> + use<> {
        self.entries.iter().filter(|entry| !entry.is_block())
    }

    pub fn blocks(&self) -> impl Iterator<Item = &'static Entry> + use<> {
        self.entries.iter().filter(|entry| entry.is_block())
    }

    pub fn argument(&self, name: &str) -> Option<&'static Entry> {
        self.arguments().find(|entry| entry.name == name)
    }

    pub fn block(&self, kind: &str) -> Option<&'static Entry> {
        self.blocks().find(|entry| entry.name == kind)
    }

    /// Like [`Self::block`], but where a provider defines the contents, any other kind is one of the provider's blocks.
    pub fn nested(&self, kind: &str) -> Option<&'static Entry> {
        let unlisted = if kind == DYNAMIC.name { &DYNAMIC } else { &table::PROVIDER_DEFINED };
        self.block(kind).or((self.contents == Some(Contents::ProviderSchema)).then_some(unlisted))
    }

    /// The innermost of some blocks inside this one, given their kinds from the outermost.
    pub fn block_at(&'static self, kinds: &[&str]) -> Option<&'static Entry> {
        kinds.iter().try_fold(self, |outer, kind| outer.nested(kind))
    }

    /// The rules for the value of an argument of this block, whether it is listed or not.
    pub fn value_of(&self, argument: &str) -> ValueRules {
        self.argument(argument).map_or(self.value, |entry| entry.value)
    }

    /// Whether it has a meaning inside a top-level block of this kind.
    pub fn applies_in(&self, top_level: &str) -> bool {
        self.only_in.is_empty() || self.only_in.contains(&top_level)
    }
}

/// The innermost of some nested blocks, given their kinds from the outermost. It is [`FILE`] if there are none.
pub fn block_at(kinds: &[&str]) -> Option<&'static Entry> {
    FILE.block_at(kinds)
}

/// The entries of [`block_at`] that have a meaning there, in any engine and version.
pub fn entries_at(kinds: &[&str]) -> Vec<&'static Entry> {
    let entries = block_at(kinds).map_or(&[][..], |block| block.entries);
    entries.iter().filter(|entry| kinds.first().is_none_or(|top_level| entry.applies_in(top_level))).collect()
}

/// The rules for the value of an argument inside blocks of these kinds, which need not be known.
pub fn value_at<'a>(kinds: impl IntoIterator<Item = &'a str>, argument: &str) -> ValueRules {
    let mut block = &FILE;
    for (depth, kind) in kinds.into_iter().enumerate() {
        block = match block.nested(kind) {
            Some(inner) => inner,
            None if depth == 0 || block.contents == Some(Contents::AnyArguments) => return values::UNEVALUATED,
            None => return block.value,
        };
    }
    block.value_of(argument)
}
