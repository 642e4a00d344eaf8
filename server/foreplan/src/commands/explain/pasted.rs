//! Extracts the addresses and lines from a Terraform or OpenTofu error, however a terminal or a CI log wrapped it.

use std::collections::BTreeSet;

#[derive(Debug, Default, PartialEq)]
pub struct Subjects {
    /// Without instance keys.
    pub addresses: BTreeSet<String>,
    /// Pairs of a path, relative to the root module, and a line number.
    pub lines: BTreeSet<(String, usize)>,
}

pub fn subjects(pasted: &str) -> Subjects {
    // The log of `-json` has the same sentences, escaped.
    let text = anstream::adapter::strip_str(pasted).to_string().replace("\\n", " ").replace("\\\"", "\"");
    let text = without_keys(&text.replace(['│', '╷', '╵'], " "));
    let words: Vec<&str> = text.split_whitespace().collect();
    let mut subjects = Subjects::default();
    for at in 0..words.len() {
        match words[at..] {
            ["with" | "for" | "#", address, ..] | ["changes", "to", address, ..] => {
                subjects.addresses.extend(resource_in(address))
            }
            ["on", path, "line", line, ..] => {
                let line = line.trim_end_matches([',', ':']).parse().ok();
                subjects.lines.extend(line.map(|line| (path.replace('\\', "/"), line)));
            }
            _ => {}
        }
    }
    subjects
}

/// Removes instance keys, which may contain spaces and dots.
fn without_keys(text: &str) -> String {
    let mut parts = text.split('[');
    let first = parts.next().unwrap_or_default();
    let rest = parts
        .map(|part| part.split_once(if part.starts_with('"') { "\"]" } else { "]" }).map_or(part, |(_, after)| after));
    std::iter::once(first).chain(rest).collect()
}

/// The address at the start of a word such as `module.a.aws_vpc.main.tags:`.
fn resource_in(word: &str) -> Option<String> {
    let names: Vec<&str> = word.trim_end_matches([',', ':', '.']).split('.').collect();
    let modules = 2 * names.chunks_exact(2).take_while(|pair| pair[0] == "module").count();
    let start = modules + usize::from(names.get(modules) == Some(&"data"));
    let is_name =
        |name: &&str| !name.is_empty() && name.chars().all(|it| it.is_alphanumeric() || it == '_' || it == '-');
    let address = names.get(..start + 2).filter(|names| names.iter().all(is_name) && names[start].contains('_'))?;
    Some(address.join("."))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_inconsistent_result_gives_its_address() {
        let pasted = "│ When applying changes to\n│ module.a.aws_lb.main[0], provider produced an unexpected new value";
        assert_eq!(subjects(pasted).addresses, ["module.a.aws_lb.main".to_owned()].into());
    }

    #[test]
    fn a_wrapped_and_coloured_error_gives_its_address_and_line() {
        let pasted = "\u{1b}[31m│\u{1b}[0m When expanding the plan for\r\n│ module.a[\"x y.z\"].aws_lb.main[0] to include new values\n\
            │ produced an invalid new value for .tags_all: was null\n│   on modules\\a\\main.tf line 12, in resource";
        let addresses = ["module.a.aws_lb.main".to_owned()].into();
        assert_eq!(subjects(pasted), Subjects { addresses, lines: [("modules/a/main.tf".to_owned(), 12)].into() });
    }
}
