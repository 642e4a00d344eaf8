//! What is known about the text of a string that is opaque or unknown.
//!
//! The real plan does not have this information, so it never affects evaluation. Only rules read it.

mod characters;
mod edits;
mod recipe;

use std::sync::Arc;

pub use characters::Characters;
pub use recipe::{HOLE, Piece, Recipe, Symbol};

use crate::{Kind, Opaque, Type, Unknown, Value};

/// A shape with more parts, or with a longer literal, keeps only its length.
const MAX_PARTS: usize = 64;
const MAX_LITERAL_BYTES: usize = 1024;
/// A choice between more strings than this has no shape.
const MAX_CHOICES: usize = 8;

/// A pattern that a string is certain to match: its literal parts, and the gaps between them.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct TextShape {
    parts: Vec<TextPart>,
    recipe: Recipe,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum TextPart {
    /// Never empty, and never next to another literal.
    Literal(String),
    Gap(Gap),
}

/// A run of characters that are not known. Its length is counted in characters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Gap {
    pub characters: Characters,
    pub shortest: usize,
    pub longest: Option<usize>,
}

impl Gap {
    pub const ANY: Gap = Gap { characters: Characters::ANY, shortest: 0, longest: None };
    const EMPTY: Gap = Gap { characters: Characters::NONE, shortest: 0, longest: Some(0) };

    /// See [`Characters::from_ranges`] for the syntax of `ranges`.
    pub(crate) fn exactly(length: usize, ranges: &str) -> Gap {
        Gap { characters: Characters::from_ranges(ranges), shortest: length, longest: Some(length) }
    }

    fn covering(text: &str) -> Gap {
        let length = text.chars().count();
        Gap { characters: text.chars().collect(), shortest: length, longest: Some(length) }
    }

    fn followed_by(self, next: Gap) -> Gap {
        Gap {
            characters: self.characters.union(next.characters),
            shortest: self.shortest.saturating_add(next.shortest),
            longest: self.longest.zip(next.longest).and_then(|(own, next)| own.checked_add(next)),
        }
    }

    fn or(self, other: Gap) -> Gap {
        Gap {
            characters: self.characters.union(other.characters),
            shortest: self.shortest.min(other.shortest),
            longest: self.longest.zip(other.longest).map(|(own, other)| own.max(other)),
        }
    }
}

impl TextPart {
    /// The narrowest gap that the part matches.
    pub fn as_gap(&self) -> Gap {
        match self {
            TextPart::Literal(text) => Gap::covering(text),
            TextPart::Gap(gap) => *gap,
        }
    }
}

fn merged(parts: &[TextPart]) -> Gap {
    parts.iter().map(TextPart::as_gap).fold(Gap::EMPTY, Gap::followed_by)
}

impl From<Gap> for TextShape {
    fn from(gap: Gap) -> TextShape {
        TextShape::from_iter([TextPart::Gap(gap)])
    }
}

impl From<Recipe> for TextShape {
    fn from(recipe: Recipe) -> TextShape {
        TextShape { parts: vec![TextPart::Gap(Gap::ANY)], recipe }
    }
}

impl FromIterator<TextPart> for TextShape {
    fn from_iter<T: IntoIterator<Item = TextPart>>(parts: T) -> TextShape {
        let mut shape = TextShape::default();
        parts.into_iter().for_each(|part| shape.push(&part));
        shape
    }
}

impl TextShape {
    /// The shape of any value as a string. A known string is a single literal.
    pub fn of(value: &Value) -> TextShape {
        TextShape::joined([value], None)
    }

    pub(crate) fn joined<'a>(values: impl IntoIterator<Item = &'a Value>, separator: Option<&Value>) -> TextShape {
        let mut shape = TextShape::default();
        for (index, value) in values.into_iter().enumerate() {
            if let Some(separator) = separator.filter(|_| index > 0) {
                shape.push_value(separator);
            }
            shape.push_value(value);
        }
        shape
    }

    pub fn parts(&self) -> &[TextPart] {
        &self.parts
    }

    pub fn recipe(&self) -> &Recipe {
        &self.recipe
    }

    /// The characters and the length of the whole string.
    pub fn as_gap(&self) -> Gap {
        merged(&self.parts)
    }

    /// The shape of a string that is one of `choices`. None if one of them may be any string, or is not a string.
    pub(crate) fn one_of(choices: &[Value]) -> Option<TextShape> {
        let is_described = |choice: &Value| choice.as_str().is_some() || choice.text_shape().is_some();
        if choices.len() > MAX_CHOICES || !choices.iter().all(is_described) {
            return None;
        }
        choices.iter().map(TextShape::of).reduce(TextShape::or)
    }

    /// Keeps the parts that both shapes start or end with.
    fn or(self, other: TextShape) -> TextShape {
        if self == other {
            return self;
        }
        let (own, other) = (&self.parts[..], &other.parts[..]);
        let start = own.iter().zip(other).take_while(|(left, right)| left == right).count();
        let ends = own[start..].iter().rev().zip(other[start..].iter().rev());
        let end = ends.take_while(|(left, right)| left == right).count();
        let middle = merged(&own[start..own.len() - end]).or(merged(&other[start..other.len() - end]));
        own[..start].iter().chain([&TextPart::Gap(middle)]).chain(&own[own.len() - end..]).cloned().collect()
    }

    pub(crate) fn push_value(&mut self, value: &Value) {
        match (value.as_str(), value.text_shape()) {
            (Some(text), _) => self.push_str(text),
            (_, Some(shape)) => {
                shape.recipe.pieces().iter().for_each(|piece| self.recipe.push(piece));
                for part in &shape.parts {
                    match part {
                        TextPart::Literal(text) => self.push_literal_part(text),
                        TextPart::Gap(gap) => self.push_gap_part(*gap),
                    }
                }
            }
            _ => self.push_gap(Gap::ANY),
        }
    }

    fn push(&mut self, part: &TextPart) {
        match part {
            TextPart::Literal(text) => self.push_str(text),
            TextPart::Gap(gap) => self.push_gap(*gap),
        }
    }

    pub(crate) fn push_str(&mut self, text: &str) {
        self.recipe.push_str(text);
        self.push_literal_part(text);
    }

    pub(crate) fn push_gap(&mut self, gap: Gap) {
        self.recipe.push(&Piece::Unnamed);
        self.push_gap_part(gap);
    }

    fn push_literal_part(&mut self, text: &str) {
        match self.parts.last_mut() {
            _ if text.is_empty() => {}
            Some(TextPart::Literal(last)) if last.len() + text.len() <= MAX_LITERAL_BYTES => last.push_str(text),
            None | Some(TextPart::Gap(_)) if text.len() <= MAX_LITERAL_BYTES => {
                self.parts.push(TextPart::Literal(text.into()));
            }
            _ => self.push_gap_part(Gap { shortest: text.chars().count(), ..Gap::ANY }),
        }
    }

    fn push_gap_part(&mut self, gap: Gap) {
        if gap.longest == Some(0) || gap == Gap::ANY && self.parts.last() == Some(&TextPart::Gap(Gap::ANY)) {
            return;
        }
        if self.parts.len() >= MAX_PARTS {
            self.parts = vec![TextPart::Gap(self.as_gap())];
        }
        self.parts.push(TextPart::Gap(gap));
    }
}

impl Value {
    /// What is known about the text of an opaque or unknown string, if it is not null.
    pub fn text_shape(&self) -> Option<&TextShape> {
        match &self.kind {
            Kind::Unknown(unknown) => unknown.text.as_deref(),
            Kind::Opaque(opaque) => opaque.text.as_deref(),
            _ => None,
        }
    }

    /// The text of a string, with a [`HOLE`] for each part that is not known.
    pub fn text_with_holes(&self) -> String {
        let partial = || self.text_shape().map_or(HOLE.into(), |shape| shape.recipe.with_holes());
        self.as_str().map_or_else(partial, ToString::to_string)
    }

    /// The symbol that is the whole of this string, if there is one.
    pub fn symbol(&self) -> Option<&Symbol> {
        if let [Piece::Symbol(symbol)] = self.text_shape()?.recipe.pieces() { Some(symbol) } else { None }
    }

    /// Says how an opaque or unknown string is put together, and keeps what is known of its characters and its length.
    #[must_use]
    pub fn with_recipe(self, recipe: Recipe) -> Value {
        let parts = self.text_shape().map_or_else(|| vec![TextPart::Gap(Gap::ANY)], |shape| shape.parts.clone());
        self.with_text_shape(Some(TextShape { parts, recipe }))
    }

    /// Sets the shape of an opaque or unknown string, and leaves any other value as it is.
    ///
    /// An opaque result is a new allocation, so it has no fingerprint.
    #[must_use]
    pub fn with_text_shape(mut self, shape: Option<TextShape>) -> Value {
        let shape =
            shape.filter(|shape| shape.parts != [TextPart::Gap(Gap::ANY)] || shape.recipe.pieces() != [Piece::Unnamed]);
        if shape.is_none() && self.text_shape().is_none() {
            return self;
        }
        match &mut self.kind {
            Kind::Unknown(unknown) if unknown.ty == Type::String => {
                Arc::<Unknown>::make_mut(unknown).text = shape.map(Arc::new);
            }
            Kind::Opaque(opaque) if opaque.ty == Type::String => {
                Arc::<Opaque>::make_mut(opaque).text = shape.map(Arc::new);
            }
            _ => {}
        }
        self
    }
}
