//! How many arguments have an answer, as a Markdown table.

use foreplan_schemas::{AtCreate, Provider, Replaces};

use super::{Share, managed};
use foreplan_prober::planning::member::{arguments, depth};

pub const HEADER: &str = "\
| provider | resources | top-level arguments | also when unknown | nested arguments | computed attributes at create | KB |
| --- | ---: | ---: | ---: | ---: | ---: | ---: |
";

pub fn row(provider: &Provider) -> String {
    let [mut top, mut unknown, mut nested, mut computed] = [Share::default(); 4];
    for (_, resource) in managed(provider) {
        for (path, member) in arguments(&resource.block).into_iter().filter(|(_, member)| !member.is_fixed()) {
            let facts = member.facts();
            if depth(&path) == 1 {
                top.count(facts.replaces != Replaces::NotProbed);
                unknown.count(facts.replaces_when_unknown != Replaces::NotProbed);
            } else {
                nested.count(facts.replaces != Replaces::NotProbed);
            }
        }
        for attribute in resource.block.attributes.iter().filter(|attribute| attribute.computed) {
            computed.count(attribute.facts.at_create != AtCreate::NotProbed);
        }
    }
    let (source, version, resources) = (provider.source(), provider.version(), managed(provider).count());
    let size = provider.as_bytes().len().div_ceil(1000);
    format!("| {source} {version} | {resources} | {top} | {unknown} | {nested} | {computed} | {size} |\n")
}
