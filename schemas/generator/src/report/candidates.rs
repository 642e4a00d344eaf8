//! Arguments whose plan differs between a known and an unknown value: likely inconsistent plans, until replayed.

use foreplan_schemas::{Provider, Replaces};

use super::managed;
use foreplan_prober::planning::member::{Member, arguments};

pub fn list(provider: &Provider) -> String {
    let (mut late, mut dropped) = (Vec::new(), Vec::new());
    for (name, resource) in managed(provider) {
        for (path, member) in arguments(&resource.block) {
            let facts = member.facts();
            let kind = if matches!(member, Member::Block(_)) { "; the block is added" } else { "" };
            let (known, unknown) = (facts.replaces, facts.replaces_when_unknown);
            let line = format!("{name}.{path} (replaces when known: {known:?}, when unknown: {unknown:?}{kind})\n");
            if facts.drops_unknown {
                dropped.push(line);
            } else if matches!(
                (known, unknown),
                (Replaces::Always | Replaces::Conditionally, Replaces::Never)
                    | (Replaces::Always, Replaces::Conditionally)
            ) {
                late.push(line);
            }
        }
    }
    let section = |title: &str, lines: Vec<String>| {
        format!("## {} {}: {title} ({})\n{}\n", provider.source(), provider.version(), lines.len(), lines.concat())
    };
    section("replaces when known, updates when unknown", late) + &section("drops the change when unknown", dropped)
}
