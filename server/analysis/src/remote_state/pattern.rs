//! A text of which only some parts are known.

use foreplan_syntax::{Expr, ExprKind, TemplatePart};
use foreplan_value::Value;

/// No backend accepts a longer name. A longer text counts as undetermined, which bounds the cost of a comparison.
const MAX_LENGTH: usize = 4096;

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Pattern(Vec<Piece>);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Piece {
    Character(char),
    /// The name of any workspace, which does not contain these characters.
    Workspace(&'static [char]),
    Undetermined,
}

impl Pattern {
    pub fn text(text: &str) -> Pattern {
        if text.len() > MAX_LENGTH {
            Pattern::undetermined()
        } else {
            Pattern(text.chars().map(Piece::Character).collect())
        }
    }

    pub fn undetermined() -> Pattern {
        Pattern(vec![Piece::Undetermined])
    }

    pub fn workspace(without: &'static [char]) -> Pattern {
        Pattern(vec![Piece::Workspace(without)])
    }

    /// If the value is not known, the literal parts of the template that it is `written` as are still used.
    pub fn of(value: &Value, written: Option<&Expr>) -> Pattern {
        let part = |part: &TemplatePart| match part {
            TemplatePart::Text(text) => Pattern::text(text),
            _ => Pattern::undetermined(),
        };
        match (value.as_str(), written.map(|expr| &expr.without_parentheses().kind)) {
            (Some(text), _) => Pattern::text(text),
            (_, Some(ExprKind::String(text))) => Pattern::text(text),
            (_, Some(ExprKind::Template(parts))) => Pattern::joined(parts.iter().map(part)),
            _ => Pattern::undetermined(),
        }
    }

    pub fn joined(parts: impl IntoIterator<Item = Pattern>) -> Pattern {
        let mut pieces: Vec<Piece> = parts.into_iter().flat_map(|part| part.0).collect();
        pieces.dedup_by(|left, right| left == right && *left == Piece::Undetermined);
        if pieces.len() > MAX_LENGTH { Pattern::undetermined() } else { Pattern(pieces) }
    }

    pub fn without_outer_slashes(&self) -> Pattern {
        let mut pieces = &self.0[..];
        while let [Piece::Character('/'), rest @ ..] | [rest @ .., Piece::Character('/')] = pieces {
            pieces = rest;
        }
        Pattern(pieces.to_vec())
    }

    /// None unless all of it is known.
    pub fn as_text(&self) -> Option<String> {
        self.0.iter().map(|piece| piece.character()).collect()
    }

    /// Whether all of it is known, apart from the name of a workspace.
    pub fn is_determined(&self) -> bool {
        !self.0.contains(&Piece::Undetermined)
    }

    /// The known characters, with a `*` for each other part.
    pub fn outline(&self) -> String {
        self.0.iter().map(|piece| piece.character().unwrap_or('*')).collect()
    }

    /// Whether some text fits both patterns.
    pub fn overlaps(&self, other: &Pattern) -> bool {
        let (left, right) = (&self.0[..], &other.0[..]);
        let differ = |(left, right): (&Piece, &Piece)| Some(left.character()? != right.character()?);
        let starts = left.iter().zip(right).map_while(differ);
        if starts.chain(left.iter().rev().zip(right.iter().rev()).map_while(differ)).any(|differs| differs) {
            return false;
        }
        // In the row of `left[row]`, `reached[column]` says whether a text can lead to there and to `right[column]`.
        let mut reached: Vec<bool> = (0..=right.len()).map(|column| column == 0).collect();
        for row in 0..=left.len() {
            let mut next = vec![false; right.len() + 1];
            for column in 0..=right.len() {
                if !reached[column] {
                    continue;
                }
                let (own, other) = (left.get(row).copied(), right.get(column).copied());
                next[column] |= Piece::can_pass(own, other);
                if Piece::can_pass(other, own) {
                    reached[column + 1] = true;
                }
                if own.is_some() && own == other {
                    next[column + 1] = true;
                }
            }
            if row < left.len() {
                reached = next;
            }
        }
        reached[right.len()]
    }
}

impl Piece {
    fn character(self) -> Option<char> {
        if let Piece::Character(character) = self { Some(character) } else { None }
    }

    /// Whether one pattern can move past a piece while the other stays at its own piece.
    fn can_pass(piece: Option<Piece>, other: Option<Piece>) -> bool {
        match (piece, other) {
            (Some(Piece::Character(character)), Some(Piece::Workspace(without))) => !without.contains(&character),
            (Some(Piece::Character(_)), other) => other == Some(Piece::Undetermined),
            (piece, _) => piece.is_some(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `*` is undetermined, and `?` is a workspace.
    fn pattern(text: &str) -> Pattern {
        Pattern::joined(text.chars().map(|character| match character {
            '*' => Pattern::undetermined(),
            '?' => Pattern::workspace(&['/']),
            _ => Pattern::text(&character.to_string()),
        }))
    }

    #[test]
    fn patterns_overlap_if_a_text_fits_both() {
        for (left, right, expected) in [
            ("", "", true),
            ("", "*", true),
            ("a", "ab", false),
            ("a/?/b", "a/prod/b", true),
            ("a/?/b", "a/x/prod/b", false),
            ("a/?/b", "a/x/?/b", false),
            ("a/*/b", "a/x/?/b", true),
            ("a*", "*b", true),
            ("*net*", "prod/dns", false),
            ("*/net", "env:/?/net", true),
        ] {
            assert_eq!(pattern(left).overlaps(&pattern(right)), expected, "{left} {right}");
            assert_eq!(pattern(right).overlaps(&pattern(left)), expected, "{right} {left}");
        }
    }
}
