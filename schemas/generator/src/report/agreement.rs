//! Compares probed facts with the "forces a new resource" marks in azurerm's documentation.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use foreplan_schemas::{Provider, Replaces};

use super::{Share, managed};
use foreplan_prober::planning::member::{arguments, depth};

/// `folder` holds a page for each resource, such as `virtual_network.html.markdown`.
pub fn compare(provider: &Provider, folder: &Path) -> Result<String> {
    let mut counts: BTreeMap<(bool, String), usize> = BTreeMap::new();
    let (mut agreeing, mut disagreements) = (Share::default(), String::new());
    for (name, resource) in managed(provider) {
        let page = format!("{}.html.markdown", name.split_once('_').map_or(name, |(_, rest)| rest));
        let Ok(page) = fs::read_to_string(folder.join(page)) else { continue };
        let marks = marks(&page);
        let top_level = arguments(&resource.block).into_iter().filter(|(path, _)| depth(path) == 1);
        for (path, member) in top_level.filter(|(_, member)| member.leaf_type().is_some()) {
            let (Some(&marked), probed) = (marks.get(path.as_str()), member.facts().replaces) else { continue };
            *counts.entry((marked, format!("{probed:?}"))).or_default() += 1;
            if matches!(probed, Replaces::Always | Replaces::Never) {
                let agrees = marked == (probed == Replaces::Always);
                agreeing.count(agrees);
                if !agrees {
                    disagreements += &format!("{name}.{path}: probed {probed:?}, marked {marked}\n");
                }
            }
        }
    }
    ensure!(!counts.is_empty(), "{} holds no page on a resource of {}", folder.display(), provider.source());
    let row = |marked: bool| {
        let count = |probed: &str| counts.get(&(marked, probed.to_owned())).unwrap_or(&0).to_string();
        ["Always", "Conditionally", "Never", "NotProbed"].map(count).join(" | ")
    };
    Ok(format!(
        "{disagreements}\n| documentation | always | conditionally | never | not probed |\n\
         | --- | ---: | ---: | ---: | ---: |\n| marked | {} |\n| not marked | {} |\n\n\
         Agreement where the answer is always or never: {agreeing}\n",
        row(true),
        row(false)
    ))
}

/// The top-level arguments of a page, and whether each is said to force a new resource.
fn marks(page: &str) -> BTreeMap<&str, bool> {
    let is_heading = |line: &str| line.starts_with("## Argument");
    let starts_a_block = |line: &str| {
        let is_prose = line.starts_with(char::is_alphabetic) || line.starts_with('`');
        is_prose && line.contains('`') && (line.contains(" support") || line.trim_end().ends_with(':'))
    };
    let section = page.lines().skip_while(|line| !is_heading(line)).skip(1);
    let top_level = section.take_while(|line| !line.starts_with("## ") && !starts_a_block(line));
    let mut marks = BTreeMap::new();
    for (name, text) in top_level.filter_map(|line| line.strip_prefix("* `")?.split_once('`')) {
        let text = text.to_lowercase();
        marks.entry(name).or_insert(text.contains("forces a new") || text.contains("force a new"));
    }
    marks
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_top_level_arguments_are_read() {
        let page = "* `early` - x\n## Arguments Reference\nThe following arguments are supported:\n\
            * `name` - (Required) Changing this forces a new resource to be created.\n---\n* `tags` - (Optional) Tags.\n\
            ---\nA `rule` block supports the following:\n* `port` - Changing this forces a new resource.\n";
        assert_eq!(super::marks(page), [("name", true), ("tags", false)].into());
    }
}
