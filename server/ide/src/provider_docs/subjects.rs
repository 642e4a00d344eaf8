//! Finds the blocks that the titles of a list name.

use rustc_hash::FxHashMap;

use super::inert::Paragraph;
use super::page::{ArgumentList, Page, argument_path};

/// No name of a block has more words.
const MAX_WORDS: usize = 10;
/// In a sentence, the name of the block comes before one of these words.
const VERBS: [&str; 7] = ["support", "export", "contain", "accept", "take", "have", "block"];

/// Returns the names and paths in the titles of each list. They can include the blocks around the one that it describes.
pub fn of_lists(page: &Page) -> Vec<Vec<String>> {
    let names = page.lists.iter().flat_map(|list| &list.entries).flat_map(|entry| &entry.names);
    let names = names.map(String::as_str).chain(["timeouts"]).map(|name| (words(name).concat(), name)).collect();
    page.lists.iter().map(|list| of_list(list, &names)).collect()
}

/// `names` has the entries of the page, by their joined [`words`].
fn of_list(list: &ArgumentList, names: &FxHashMap<String, &str>) -> Vec<String> {
    let introduction = list.introduction.as_ref().filter(|it| may_name_block(it));
    let mut subjects: Vec<String> = list.heading.iter().chain(introduction).flat_map(in_code).collect();
    if let Some(heading) = list.heading.as_ref().filter(|heading| in_code(heading).is_empty()) {
        let text = heading.plain_text();
        let paths = text.split(' ').filter(|word| word.contains(['_', '.'])).filter_map(argument_path);
        subjects.extend(paths.chain(in_words(&words(&text), names)));
    }
    if let Some(introduction) = introduction.filter(|_| subjects.is_empty()) {
        let words = words(&introduction.plain_text());
        let before_verb = words.iter().position(|word| VERBS.contains(&word.as_str())).map(|end| &words[..end]);
        let is_general =
            |words: &&[String]| words.iter().any(|word| matches!(&**word, "following" | "thi" | "addition"));
        subjects.extend(in_words(before_verb.filter(|it| !is_general(it)).unwrap_or_default(), names));
    }
    subjects
}

/// False for a sentence such as "If `mode` is `manual`, these can be set:", which continues the same block.
fn may_name_block(introduction: &Paragraph) -> bool {
    let words = words(&introduction.plain_text());
    let has_any = |wanted: &[&str]| words.iter().any(|word| wanted.iter().any(|it| word.ends_with(it)));
    let is_condition = words.first().is_some_and(|first| first == "if" || first == "when");
    has_any(&["block"]) || !is_condition && (words.len() <= MAX_WORDS || has_any(&VERBS) || has_any(&["following"]))
}

fn in_code(title: &Paragraph) -> Vec<String> {
    title.runs.iter().filter(|run| run.is_code).filter_map(|run| argument_path(&run.text)).collect()
}

/// Finds the longest names that some words spell, such as `cors_rule` in "CORS Rules".
fn in_words(mut words: &[String], names: &FxHashMap<String, &str>) -> Vec<String> {
    let mut found = Vec::new();
    while !words.is_empty() {
        let name_of = |count: usize| Some((count, *names.get(&words[..count].concat())?));
        let (count, name) = (1..=words.len().min(MAX_WORDS)).rev().find_map(name_of).unzip();
        let is_filler = matches!(words, [first, second, ..] if first == "configuration" && second == "block");
        found.extend(name.filter(|_| !is_filler).map(String::from));
        words = &words[count.unwrap_or(1)..];
    }
    found
}

/// Splits a text into words in lower case, without the endings of plurals.
fn words(text: &str) -> Vec<String> {
    let singular = |word: &str| match word.strip_suffix("ies") {
        Some(stem) => format!("{stem}y"),
        None => word.trim_end_matches('s').into(),
    };
    text.to_lowercase().split(|it: char| !it.is_alphanumeric()).map(singular).filter(|it| !it.is_empty()).collect()
}
