//! Keeps secrets out of the edits that JSON and SARIF list. A masked edit would damage the file that it is applied to.

use foreplan_analysis::{Location, SecretText};
use foreplan_rules::{Edit, Finding, Fix};
use foreplan_syntax::Span;

/// Splits each edit around the secrets that it leaves in place. A fix that moves or copies a secret is left out.
pub fn without_secrets<'a>(finding: &'a Finding, secrets: &'a SecretText) -> impl Iterator<Item = Fix> + 'a {
    finding.fixes.iter().filter_map(move |fix| {
        let edits: Vec<Edit> = fix.edits.iter().flat_map(|edit| split(edit, secrets)).collect();
        let places = fix.edits.iter().map(|edit| &edit.location).chain([&finding.location]);
        let mut places = places.chain(finding.trail.iter().map(|note| &note.location));
        let is_copied = |Location { source, span }: &Location| {
            let mut texts = secrets.spans(source, *span).iter().map(|secret| source.slice(*secret));
            texts.any(|secret| edits.iter().any(|edit| contains_word(&edit.text, secret)))
        };
        (!places.any(is_copied)).then(|| {
            let mut fix = fix.clone();
            fix.edits = edits;
            fix
        })
    })
}

/// The parts together make the same change as the whole.
fn split(edit: &Edit, secrets: &SecretText) -> Vec<Edit> {
    let Location { source, span: whole } = &edit.location;
    let part = |span: Span, text: &str| {
        let location = Location { source: source.clone(), span };
        (location.text() != text).then(|| Edit { location, text: text.to_owned() })
    };
    let (mut parts, mut start, mut rest) = (Vec::new(), whole.start, edit.text.as_str());
    for secret in secrets.spans(source, *whole).iter().filter(|secret| whole.contains(**secret)) {
        let text = source.slice(*secret);
        if let Some(at) = find_word(rest, text) {
            parts.extend(part(Span { start, end: secret.start }, &rest[..at]));
            (start, rest) = (secret.end, &rest[at + text.len()..]);
        }
    }
    parts.extend(part(Span { start, end: whole.end }, rest));
    parts
}

fn contains_word(text: &str, word: &str) -> bool {
    word.contains(char::is_alphanumeric) && find_word(text, word).is_some()
}

/// A short secret can occur inside another word by chance.
fn find_word(text: &str, word: &str) -> Option<usize> {
    let is_in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let mut starts = text.match_indices(word).map(|(at, _)| at);
    starts.find(|at| !text[..*at].ends_with(is_in_word) && !text[at + word.len()..].starts_with(is_in_word))
}
