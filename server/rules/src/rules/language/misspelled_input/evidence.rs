//! Distinguishes a misspelling from a similar name that is meant for another module.

use std::path::{Path, PathBuf};

use foreplan_analysis::{EntryKind, FileKind, Query, Reader, Source, is_tool_folder, repository_of, slot_of};
use foreplan_syntax::Name;

use crate::context::Context;
use crate::wording::{closest, is_misspelling};

/// Words up to this length are usually abbreviations, in which one letter changes the meaning.
const MAX_ABBREVIATION: usize = 3;

/// The declared name that `written` is a misspelling of. If `is_doubtful` holds for that name, a singular does not
/// count as a misspelling of its plural.
pub fn intended_name<'a>(
    written: &str,
    declared: impl Iterator<Item = &'a Name>,
    is_doubtful: impl Fn(&str) -> bool,
) -> Option<&'a str> {
    let near = closest(written, declared.map(Name::as_str)).filter(|near| is_misspelling(written, Some(near)))?;
    let differs_in_number = written.trim_end_matches('s') == near.trim_end_matches('s');
    let is_other_name = differs_in_abbreviation(written, near) || differs_in_number && is_doubtful(near);
    (!is_other_name).then_some(near)
}

/// As in `zone_a` and `zone_b`, or `alb_name` and `nlb_name`.
fn differs_in_abbreviation(left: &str, right: &str) -> bool {
    left.split('_').zip(right.split('_')).any(|(left, right)| {
        let changed = left.chars().zip(right.chars()).filter(|(left, right)| !left.eq_ignore_ascii_case(right));
        left.len() == right.len() && left.len() <= MAX_ABBREVIATION && changed.count() == 1
    })
}

/// Whether a variable file is outside the folder of the root, so that other roots probably load it too.
pub fn is_shared(context: &Context, file: &Source) -> bool {
    !context.reader.real_path(&file.path).starts_with(context.reader.real_path(context.root.folder()))
}

/// Whether any configuration file in the repository of the root contains a name.
pub fn is_in_repository(context: &Context, name: &str) -> bool {
    let folder = context.root.folder();
    let files = context.root.variable_files.iter().chain(context.root.unit.iter().flat_map(|unit| &unit.files));
    let paths: Vec<PathBuf> = files.map(|file| context.reader.real_path(&file.path)).collect();
    let holds_all_files = |outer: &&Path| outer.parent().is_some() && paths.iter().all(|path| path.starts_with(outer));
    let top = repository_of(context.reader, folder).or_else(|| folder.ancestors().find(holds_all_files));
    context.reader.query(FindWord { top: top.unwrap_or(folder).into(), word: name.into() })
}

pub fn contains_word(text: &str, word: &str) -> bool {
    let is_in_name = |letter: char| letter.is_alphanumeric() || letter == '_' || letter == '-';
    text.match_indices(word).any(|(start, _)| {
        let continues_name = word.starts_with(is_in_name) && text[..start].ends_with(is_in_name);
        !continues_name && !text[start + word.len()..].starts_with(is_in_name)
    })
}

#[derive(Clone, PartialEq, Hash)]
struct FindWord {
    top: PathBuf,
    word: Name,
}

impl Query for FindWord {
    type Value = bool;

    fn slot(&self) -> u64 {
        slot_of(self)
    }

    fn compute(&self, reader: &Reader, _: Option<&bool>) -> bool {
        let mut pending = vec![self.top.clone()];
        while let Some(folder) = pending.pop() {
            for entry in reader.listing(&folder).iter() {
                let path = folder.join(&entry.name);
                if entry.kind == EntryKind::Folder {
                    pending.extend((!entry.is_link && !is_tool_folder(&entry.name)).then_some(path));
                } else if FileKind::of(&path) == FileKind::Configuration
                    && contains_word(&reader.source(&path).text, &self.word)
                {
                    return true;
                }
            }
        }
        false
    }
}
