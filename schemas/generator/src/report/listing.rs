//! The facts as text, one line a path, for reading and for comparing two runs.

use std::fmt::Write;

use foreplan_schemas::{Block, Facts, Provider};

use super::managed;
use foreplan_prober::planning::member::{join, members};

/// Of the managed resources whose names start with `prefix`.
pub fn list(provider: &Provider, prefix: &str) -> String {
    let mut text = String::new();
    for (name, resource) in managed(provider).filter(|(name, _)| name.starts_with(prefix)) {
        text += &format!("{name} sdk={:?}\n", resource.sdk);
        list_block(&resource.block, name, &mut text);
    }
    text
}

fn list_block(block: &Block, parent: &str, text: &mut String) {
    for member in members(block) {
        let path = join(parent, member.name());
        if *member.facts() != Facts::default() {
            let Facts { replaces, replaces_when_unknown, drops_unknown, at_create, unknown_after } = member.facts();
            let dropped = if *drops_unknown { ",dropped" } else { "" };
            let _ = writeln!(
                text,
                "{path} replaces={replaces:?} when_unknown={replaces_when_unknown:?}{dropped} \
                 at_create={at_create:?} unknown_after={unknown_after:?}"
            );
        }
        if let Some((_, inner)) = member.inner() {
            list_block(inner, &path, text);
        }
    }
}
