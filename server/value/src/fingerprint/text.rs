//! Strings that are joined from constants and opaque parts, which are the same however the joining is written.

use super::{FingerprintForm, Fingerprints, Likeness, Made, fingerprint};
use crate::{Kind, Value};

#[derive(Clone)]
pub(crate) enum TextPiece {
    Letter(char),
    Opaque(u64, Value),
}

/// A longer text is taken as a whole.
const MAX_PIECES: usize = 1 << 16;

impl PartialEq for TextPiece {
    fn eq(&self, other: &TextPiece) -> bool {
        self.key() == other.key()
    }
}

impl TextPiece {
    fn key(&self) -> Result<char, u64> {
        match self {
            TextPiece::Letter(letter) => Ok(*letter),
            TextPiece::Opaque(print, _) => Err(*print),
        }
    }

    fn is_letter(&self) -> bool {
        self.key().is_ok()
    }
}

impl Fingerprints {
    /// None unless each part is a primitive that the plan knows.
    pub(crate) fn joined(&self, value: &Value, parts: &[Value]) -> Option<Value> {
        let pieces = parts.iter().map(|part| self.pieces(part)).collect::<Option<Vec<_>>>()?.concat();
        if let [TextPiece::Opaque(_, only)] = &pieces[..] {
            return Some(self.carry(only, value.clone()));
        }
        let print = fingerprint(pieces.iter().map(TextPiece::key).collect::<Vec<_>>());
        let form = if pieces.len() > MAX_PIECES { FingerprintForm::Plain } else { FingerprintForm::Text(pieces) };
        Some(self.record(value.clone(), Made { print, form }))
    }

    /// For a `value` that is one of two texts, and so starts and ends as both do. None if they share neither end.
    pub(crate) fn either(&self, value: &Value, [first, second]: [&str; 2], source: u64) -> Option<Value> {
        let start: String = first.chars().zip(second.chars()).take_while(|(a, b)| a == b).map(|(a, _)| a).collect();
        let (first, second) = (&first[start.len()..], &second[start.len()..]);
        let shared = first.chars().rev().zip(second.chars().rev()).take_while(|(a, b)| a == b);
        let end = &first[first.len() - shared.map(|(a, _)| a.len_utf8()).sum::<usize>()..];
        if start.is_empty() && end.is_empty() {
            return None;
        }
        let middle = self.complete(Value::unseen(), source);
        self.joined(value, &[Value::string(start), middle, Value::string(end)])
    }

    /// Makes `path` the path of a file named `name` in a folder that cannot be determined.
    #[must_use]
    pub fn with_any_folder(&self, path: Value, name: &Value) -> Value {
        let folder = self.complete(Value::unseen(), fingerprint("folder"));
        self.joined(&path, &[folder, Value::string("/"), name.clone()]).unwrap_or(path)
    }

    /// The constant parts of a string, with one opaque part between each two. A known string has only one.
    pub fn constant_parts(&self, value: &Value) -> Vec<String> {
        if let Some(text) = value.as_str() {
            return vec![text.to_string()];
        }
        let Some(pieces) = self.pieces(value) else { return vec![String::new(); 2] };
        let text = |letters: &[TextPiece]| letters.iter().filter_map(|piece| piece.key().ok()).collect();
        pieces.split(|piece| !piece.is_letter()).map(text).collect()
    }

    /// The fingerprints of the parts between the [constant ones](Self::constant_parts).
    pub fn opaque_parts(&self, value: &Value) -> Vec<u64> {
        match self.pieces(value) {
            Some(pieces) => pieces.iter().filter_map(|piece| piece.key().err()).collect(),
            None => vec![self.of(value)],
        }
    }

    fn pieces(&self, value: &Value) -> Option<Vec<TextPiece>> {
        let letters = |text: &str| text.chars().map(TextPiece::Letter).collect();
        Some(match (&value.kind, self.made(value).as_deref()) {
            (Kind::String(text), _) => letters(text),
            (Kind::Number(number), _) => letters(&number.to_string()),
            (Kind::Bool(value), _) => letters(&value.to_string()),
            (_, Some(Made { form: FingerprintForm::Text(pieces), .. })) => pieces.clone(),
            (_, Some(made)) => vec![TextPiece::Opaque(made.print, value.clone())],
            _ => return None,
        })
    }

    pub(super) fn differ_as_text(&self, left: &Value, right: &Value) -> bool {
        let Some((left, right)) = self.pieces(left).zip(self.pieces(right)) else { return false };
        let start = left.iter().zip(&right).take_while(|(left, right)| left == right).count();
        let (left, right) = (&left[start..], &right[start..]);
        let end = left.iter().rev().zip(right.iter().rev()).take_while(|(left, right)| left == right).count();
        let (left, right) = (&left[..left.len() - end], &right[..right.len() - end]);

        let are_letters =
            |ends: Option<(&TextPiece, &TextPiece)>| ends.is_some_and(|(a, b)| a.is_letter() && b.is_letter());
        let opaque = |pieces: &[TextPiece]| pieces.iter().filter_map(|piece| piece.key().err()).collect::<Vec<u64>>();
        match (left, right) {
            ([], rest) | (rest, []) => rest.iter().any(TextPiece::is_letter),
            ([TextPiece::Opaque(_, old)], [TextPiece::Opaque(_, new)]) => {
                start + end > 0 && self.compare(old, new) == Likeness::Different
            }
            _ => {
                are_letters(left.first().zip(right.first()))
                    || are_letters(left.last().zip(right.last()))
                    || opaque(left) == opaque(right) && left.len() != right.len()
            }
        }
    }
}
