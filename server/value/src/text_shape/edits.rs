//! The shapes that result from editing a string. Each keeps only what is true for every string of the given shape.

use super::{Characters, Gap, TextPart, TextShape, merged};

impl TextShape {
    /// Replaces each character by another one, as a change of case does.
    pub(crate) fn map_characters(&self, change: fn(char) -> char) -> TextShape {
        let part = |part: &TextPart| match part {
            TextPart::Literal(text) => TextPart::Literal(text.chars().map(change).collect()),
            // A few letters beyond ASCII turn into ASCII letters.
            TextPart::Gap(gap) if !gap.characters.is_ascii() => {
                TextPart::Gap(Gap { characters: Characters::ANY, ..*gap })
            }
            TextPart::Gap(gap) => {
                TextPart::Gap(Gap { characters: gap.characters.ascii_members().map(change).collect(), ..*gap })
            }
        };
        self.parts.iter().map(part).collect()
    }

    /// Replaces each of the `replaced` characters by a text. Any character beyond ASCII may or may not be replaced.
    pub(crate) fn replace_characters(&self, replaced: Characters, replacement: &str) -> TextShape {
        let added = Gap::covering(replacement);
        let in_gap = |gap: Gap| {
            if gap.characters.is_ascii() && !gap.characters.ascii_members().any(|it| replaced.contains(it)) {
                return gap;
            }
            let kept: Characters = gap.characters.ascii_members().filter(|it| !replaced.contains(*it)).collect();
            Gap {
                characters: kept.union(gap.characters.beyond_ascii()).union(added.characters),
                shortest: if replacement.is_empty() { 0 } else { gap.shortest },
                longest: gap.longest.and_then(|longest| longest.checked_mul(added.shortest.max(1))),
            }
        };
        let part = |part: &TextPart| match part {
            TextPart::Literal(text) if text.is_ascii() => {
                TextPart::Literal(text.replace(|it| replaced.contains(it), replacement))
            }
            other => TextPart::Gap(in_gap(other.as_gap())),
        };
        self.parts.iter().map(part).collect()
    }

    /// Removes the first `count` characters.
    pub(crate) fn skip(&self, mut count: usize) -> TextShape {
        for (index, part) in self.parts.iter().enumerate() {
            let (first, rest) = match (part, fixed_length(part)) {
                (_, Some(length)) if length <= count => {
                    count -= length;
                    continue;
                }
                _ if count == 0 => (part.clone(), index + 1),
                (TextPart::Literal(text), Some(_)) => (TextPart::Literal(text[count..].into()), index + 1),
                (TextPart::Gap(gap), Some(length)) => {
                    (TextPart::Gap(Gap { shortest: length - count, longest: Some(length - count), ..*gap }), index + 1)
                }
                (_, None) => {
                    let gap = merged(&self.parts[index..]);
                    // One visible character can consist of several characters beyond ASCII.
                    let shortest = if is_countable(gap) { gap.shortest.saturating_sub(count) } else { 0 };
                    (TextPart::Gap(Gap { shortest, ..gap }), self.parts.len())
                }
            };
            return [first].into_iter().chain(self.parts[rest..].iter().cloned()).collect();
        }
        TextShape::default()
    }

    /// Keeps the first `count` characters.
    pub(crate) fn take(&self, mut count: usize) -> TextShape {
        if self.as_gap().longest.is_some_and(|longest| longest <= count) {
            return self.clone();
        }
        let mut shape = TextShape::default();
        for (index, part) in self.parts.iter().enumerate() {
            match (part, fixed_length(part)) {
                _ if count == 0 => break,
                (TextPart::Literal(text), Some(length)) => shape.push_str(&text[..length.min(count)]),
                (TextPart::Gap(gap), Some(_)) => shape.push_gap(cut(*gap, count)),
                (_, None) => {
                    shape.push_gap(cut(merged(&self.parts[index..]), count));
                    break;
                }
            }
            count = count.saturating_sub(part.as_gap().shortest);
        }
        shape
    }

    /// Removes all the leading characters that pass `is_trimmed`. Unless `is_certain`, any number of them may remain.
    pub(crate) fn trim_start(&self, is_trimmed: &dyn Fn(char) -> bool, mut is_certain: bool) -> TextShape {
        let mut shape = TextShape::default();
        let mut parts = self.parts.iter();
        for part in parts.by_ref() {
            match part {
                TextPart::Literal(text) => {
                    let kept = text.trim_start_matches(is_trimmed);
                    if !is_certain {
                        shape.push_gap(Gap { shortest: 0, ..Gap::covering(&text[..text.len() - kept.len()]) });
                    }
                    shape.push_str(kept);
                    if !kept.is_empty() {
                        break;
                    }
                }
                TextPart::Gap(gap) => {
                    let is_kept = gap.characters.is_ascii() && !gap.characters.ascii_members().any(is_trimmed);
                    shape.push_gap(if is_kept { *gap } else { Gap { shortest: 0, ..*gap } });
                    if is_kept && gap.shortest > 0 {
                        break;
                    }
                    is_certain = false;
                }
            }
        }
        parts.for_each(|part| shape.push(part));
        shape
    }

    pub(crate) fn trim_prefix(&self, prefix: &str) -> TextShape {
        match self.parts.split_first() {
            Some((TextPart::Literal(first), others)) if let Some(rest) = first.strip_prefix(prefix) => {
                [TextPart::Literal(rest.into())].into_iter().chain(others.iter().cloned()).collect()
            }
            Some((TextPart::Literal(first), _)) if !prefix.starts_with(first.as_str()) => self.clone(),
            _ => self.trim_start(&|character| prefix.contains(character), false),
        }
    }

    /// The shape with its characters in the opposite order, so that an edit of the start applies to the end.
    pub(crate) fn reversed(&self) -> TextShape {
        let part = |part: &TextPart| match part {
            TextPart::Literal(text) => TextPart::Literal(text.chars().rev().collect()),
            gap => gap.clone(),
        };
        self.parts.iter().rev().map(part).collect()
    }
}

/// Whether `substr` counts each character of the gap as one. It counts grapheme clusters, and CR LF is one of those.
fn is_countable(gap: Gap) -> bool {
    gap.characters.is_ascii() && !gap.characters.contains('\r')
}

fn fixed_length(part: &TextPart) -> Option<usize> {
    let gap = part.as_gap();
    gap.longest.filter(|longest| *longest == gap.shortest && is_countable(gap))
}

/// The first `count` characters of a gap.
fn cut(gap: Gap, count: usize) -> Gap {
    let longest = if is_countable(gap) { Some(gap.longest.map_or(count, |it| it.min(count))) } else { gap.longest };
    Gap { shortest: gap.shortest.min(count), longest, ..gap }
}
