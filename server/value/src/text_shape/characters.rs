//! Sets of characters.

/// A set of characters. It has either all the characters beyond ASCII or none of them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Characters {
    ascii: u128,
    has_others: bool,
}

impl Characters {
    pub const ANY: Characters = Characters { ascii: u128::MAX, has_others: true };
    pub(crate) const NONE: Characters = Characters { ascii: 0, has_others: false };

    /// Reads characters and ranges, such as `0-9a-f`. A hyphen at either end stands for itself.
    pub fn from_ranges(mut ranges: &str) -> Characters {
        let mut set = Characters::NONE;
        loop {
            let mut rest = ranges.chars();
            let Some(first) = rest.next() else { return set };
            ranges = rest.as_str();
            let last = match (rest.next(), rest.next()) {
                (Some('-'), Some(last)) => {
                    ranges = rest.as_str();
                    last
                }
                _ => first,
            };
            set = set.union((first..=last).collect());
        }
    }

    pub fn contains(self, character: char) -> bool {
        if character.is_ascii() { self.ascii >> u32::from(character) & 1 == 1 } else { self.has_others }
    }

    pub fn is_ascii(self) -> bool {
        !self.has_others
    }

    pub fn ascii_members(self) -> impl Iterator<Item = char> {
        ('\0'..='\x7f').filter(move |character| self.contains(*character))
    }

    pub(crate) fn union(self, other: Characters) -> Characters {
        Characters { ascii: self.ascii | other.ascii, has_others: self.has_others || other.has_others }
    }

    /// The set with only the members that are beyond ASCII.
    pub(crate) fn beyond_ascii(self) -> Characters {
        Characters { ascii: 0, ..self }
    }
}

impl FromIterator<char> for Characters {
    fn from_iter<T: IntoIterator<Item = char>>(characters: T) -> Characters {
        characters.into_iter().fold(Characters::NONE, |set, character| match character.is_ascii() {
            true => Characters { ascii: set.ascii | 1 << u32::from(character), ..set },
            false => Characters { has_others: true, ..set },
        })
    }
}
