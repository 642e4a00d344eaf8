//! Indexes the arguments and blocks of a body by name, so that large bodies can be compared quickly.

use std::collections::BTreeMap;

use foreplan_analysis::{Argument, Config, Nested};
use foreplan_syntax::Name;
use foreplan_value::{Site, Value};

/// What one body has under one name.
#[derive(Default)]
pub(crate) struct BodyMember<'a> {
    pub argument: Option<&'a Argument>,
    pub blocks: Vec<&'a Nested>,
}

impl<'a> BodyMember<'a> {
    /// Returns the argument's value. None if it is not set or is null.
    pub fn value(&self) -> Option<&'a Value> {
        self.argument.map(|argument| &argument.value).filter(|value| !value.is_null())
    }

    pub fn site(&self) -> Option<Site> {
        self.argument.map(|argument| argument.site).or(self.blocks.first().map(|block| block.site))
    }

    pub fn bodies(&self) -> Vec<&'a Config> {
        self.blocks.iter().flat_map(|block| &block.bodies).map(|(body, _)| body).collect()
    }

    /// The values that its `dynamic` blocks repeat over.
    pub fn collections(&self) -> impl Iterator<Item = &'a Value> {
        self.blocks.iter().flat_map(|block| &block.repeated_over).map(|argument| &argument.value)
    }
}

/// Every name that any of the bodies has, in order, with what each body has under it.
pub(crate) fn members<const N: usize>(bodies: [&Config; N]) -> BTreeMap<&Name, [BodyMember<'_>; N]> {
    let mut members = BTreeMap::new();
    let empty = || std::array::from_fn(|_| BodyMember::default());
    for (side, body) in bodies.into_iter().enumerate() {
        for argument in &body.arguments {
            members.entry(&argument.name).or_insert_with(empty)[side].argument.get_or_insert(argument);
        }
        for block in &body.blocks {
            members.entry(&block.name).or_insert_with(empty)[side].blocks.push(block);
        }
    }
    members
}
