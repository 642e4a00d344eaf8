//! The kinds of edit that are timed, made from the text of any module.

use std::cmp::Reverse;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::Context;
use hcl::edit::Span;
use hcl::edit::expr::Expression;
use hcl::edit::structure::{Attribute, Body};

/// A file, and the replacements that its versions get in turn, each in the text as it was saved.
pub struct Edits {
    pub name: &'static str,
    pub file: PathBuf,
    saved: String,
    replacements: Vec<Replacement>,
}

type Replacement = (Range<usize>, String);

const WIDELY_USED_LOCALS: usize = 5;

const AS_SAVED: Replacement = (0..0, String::new());

impl Edits {
    /// Each kind that the module has a place for. The first edits strings, and is always there.
    pub fn of(file: &Path) -> anyhow::Result<Vec<Edits>> {
        let saved = fs::read_to_string(file).with_context(|| format!("cannot read {}", file.display()))?;
        let mut module = Vec::new();
        for entry in fs::read_dir(file.parent().unwrap_or(file))? {
            let path = entry?.path();
            if path.extension().is_some_and(|extension| extension == "tf") {
                module.push((fs::read_to_string(&path)?, path));
            }
        }
        module.sort();
        let edits = |name, (saved, file): &(String, PathBuf), replacements| Edits {
            name,
            file: file.clone(),
            saved: saved.clone(),
            replacements,
        };
        let uses = |name: &str| module.iter().map(|(text, _)| uses_of_local(text, name)).sum();
        let given = (saved, file.to_owned());
        let variables = module.iter().max_by_key(|(text, _)| defaults(text).len()).unwrap_or(&given);
        let others = [
            edits("a resource block removed or added", &given, blocks(&given.0)),
            edits("a variable's default", variables, defaults(&variables.0)),
            edits("a widely used local", &given, most_used_locals(&given.0, uses)),
        ];
        let others = others.into_iter().filter(|edits| !edits.replacements.is_empty());
        Ok([edits("a string", &given, strings(&given.0))].into_iter().chain(others).collect())
    }

    /// No two versions are alike. Each ends in a mistake that Foreplan and tflint both name, which shows that their
    /// diagnostics are of this very text.
    pub fn text(&self, version: usize) -> String {
        let (mut text, marker) = (self.saved.clone(), marker(version));
        if let Some(index) = version.checked_sub(1).and_then(|turn| turn.checked_rem(self.replacements.len())) {
            let (range, replacement) = &self.replacements[index];
            text.replace_range(range.clone(), replacement);
        }
        format!("{text}\nlocals {{\n  {marker} = var.{marker}\n}}\n")
    }
}

pub fn marker(version: usize) -> String {
    format!("edit_{version}_")
}

fn body(text: &str) -> Body {
    text.parse().unwrap_or_default()
}

fn strings(text: &str) -> Vec<Replacement> {
    let is_setting = |at: usize| ["source", "version", "alias"].iter().any(|it| text[..at].trim_end().ends_with(it));
    let starts = text.match_indices("= \"").map(|(at, _)| at).filter(|at| !is_setting(*at));
    starts.map(|at| (at + 3..at + 3, "e".into())).collect()
}

/// Each goes, and comes back with the next edit.
fn blocks(text: &str) -> Vec<Replacement> {
    body(text).get_blocks("resource").filter_map(Span::span).flat_map(|it| [(it, String::new()), AS_SAVED]).collect()
}

fn defaults(text: &str) -> Vec<Replacement> {
    let changed = |default: &Attribute| {
        let other = match &default.value {
            Expression::Bool(value) => (!value.value()).to_string(),
            Expression::Number(value) => format!("{}1", value.value()),
            Expression::String(_) => "\"edited\"".into(),
            _ => return None,
        };
        Some((default.value.span()?, other))
    };
    body(text).get_blocks("variable").filter_map(|block| changed(block.body.get_attribute("default")?)).collect()
}

/// Each loses its value, as while its first word is typed, and gets it back with the next edit.
fn most_used_locals(text: &str, uses: impl Fn(&str) -> usize) -> Vec<Replacement> {
    let body = body(text);
    let mut locals: Vec<&Attribute> = body.get_blocks("locals").flat_map(|block| block.body.attributes()).collect();
    locals.sort_by_cached_key(|local| Reverse(uses(&local.key)));
    let values = locals.iter().take(WIDELY_USED_LOCALS).filter_map(|local| local.value.span());
    values.flat_map(|value| [(value, "var.half_typed".into()), AS_SAVED]).collect()
}

fn uses_of_local(text: &str, name: &str) -> usize {
    let goes_on = |rest: &str| rest.starts_with(|it: char| it.is_alphanumeric() || "_-".contains(it));
    text.split(&format!("local.{name}")).skip(1).filter(|rest| !goes_on(rest)).count()
}

#[cfg(test)]
mod tests {
    use super::Edits;

    #[test]
    fn each_kind_changes_its_own_place_and_never_which_module_is_called() {
        let folder = tempfile::tempdir().unwrap();
        let main = "locals {\n  a = 1\n  ab = 2\n}\nmodule \"m\" {\n  source = \"./m\"\n  x = \"${local.ab}\"\n}\nresource \"t\" \"r\" {}\n";
        std::fs::write(folder.path().join("main.tf"), main).unwrap();
        std::fs::write(folder.path().join("inputs.tf"), "variable \"on\" {\n  default = true\n}\n").unwrap();
        let [string, block, default, local] = &Edits::of(&folder.path().join("main.tf")).unwrap()[..] else { panic!() };

        assert_eq!(string.text(0), format!("{main}\nlocals {{\n  edit_0_ = var.edit_0_\n}}\n"));
        assert!(string.text(1).contains("source = \"./m\"\n  x = \"e${local.ab}\""));
        assert!(!block.text(1).contains("resource") && block.text(2).starts_with(main));
        assert!(default.file.ends_with("inputs.tf") && default.text(1).contains("default = false"));
        assert!(local.text(1).contains("a = 1\n  ab = var.half_typed") && local.text(2).starts_with(main));
    }
}
