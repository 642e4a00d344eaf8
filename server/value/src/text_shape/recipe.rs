//! How a string that is not known is put together, so that two such strings can be compared.

use std::sync::Arc;

use foreplan_syntax::Name;

/// Stands for text that is not known, in [`Recipe::with_holes`]. It is the object replacement character.
pub const HOLE: char = '\u{fffc}';

/// A longer recipe keeps nothing.
const MAX_BYTES: usize = 32 * 1024;
const MAX_PIECES: usize = 512;

/// An attribute of one instance of a resource or data source, or a root variable. It does not tell the instances of a
/// module apart, because those with equal inputs are evaluated only once.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Symbol {
    /// Identifies the root. A value can come from another one, through a dependency or a state.
    pub root: u64,
    /// With its module path, and without instance keys. It is `var` for a variable.
    pub address: Name,
    /// The position among the instances of its block.
    pub instance: usize,
    pub attribute: Name,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Piece {
    /// Never empty, and never next to another literal.
    Literal(String),
    Symbol(Arc<Symbol>),
    /// Any other text.
    Unnamed,
}

/// The pieces of a string, in order.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Recipe {
    pieces: Vec<Piece>,
    is_too_long: bool,
}

impl Recipe {
    /// The opposite of [`Self::with_holes`].
    pub fn from_holes(text: &str) -> Recipe {
        let mut recipe = Recipe::default();
        for (index, literal) in text.split(HOLE).enumerate() {
            if index > 0 {
                recipe.push(&Piece::Unnamed);
            }
            recipe.push_str(literal);
        }
        recipe
    }

    pub fn pieces(&self) -> &[Piece] {
        if self.is_too_long { &[Piece::Unnamed] } else { &self.pieces }
    }

    /// The text, with a [`HOLE`] for each piece that is not known.
    pub fn with_holes(&self) -> String {
        let mut text = String::new();
        for piece in self.pieces() {
            if let Piece::Literal(literal) = piece { text.push_str(literal) } else { text.push(HOLE) }
        }
        text
    }

    pub(super) fn push(&mut self, piece: &Piece) {
        match piece {
            Piece::Literal(text) => self.push_str(text),
            Piece::Unnamed if self.pieces.last() == Some(piece) => {}
            _ if self.is_too_long || self.pieces.len() >= MAX_PIECES => self.give_up(),
            _ => self.pieces.push(piece.clone()),
        }
    }

    pub(super) fn push_str(&mut self, text: &str) {
        match self.pieces.last_mut() {
            _ if text.is_empty() => {}
            Some(Piece::Literal(last)) if last.len() + text.len() <= MAX_BYTES => last.push_str(text),
            None | Some(Piece::Symbol(_) | Piece::Unnamed) if text.len() <= MAX_BYTES && !self.is_too_long => {
                self.pieces.push(Piece::Literal(text.into()));
            }
            _ => self.give_up(),
        }
    }

    fn give_up(&mut self) {
        *self = Recipe { pieces: Vec::new(), is_too_long: true };
    }
}

impl From<Symbol> for Recipe {
    fn from(symbol: Symbol) -> Recipe {
        Recipe { pieces: vec![Piece::Symbol(Arc::new(symbol))], is_too_long: false }
    }
}
