//! Translates the regular expression of a model into one that Foreplan can match against ASCII text.

use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Look, Repetition};

/// A larger bound makes a large automaton. The limits on the length are checked separately.
const LARGEST_BOUND: u32 = 64;

/// None if the pattern uses a feature that is not supported, or if it rejects hardly anything.
pub fn translate(pattern: &str) -> Option<String> {
    let parsed = ParserBuilder::new().dot_matches_new_line(true).build().parse(pattern).ok()?;
    let properties = parsed.properties();
    let text = write(&parsed)?;
    // A pattern without anchors describes the whole value, unless it is a single character that must occur in it.
    let text = match (properties.look_set().is_empty(), parsed.kind()) {
        (_, HirKind::Class(_)) => return None,
        (true, _) => format!("^{text}$"),
        (false, _) => text,
    };
    let regex = regex_lite::Regex::new(&text).ok()?;
    let printable: String = (' '..='~').rev().collect();
    (!regex.is_match(&printable)).then_some(text)
}

fn write(pattern: &Hir) -> Option<String> {
    let all = |parts: &[Hir]| parts.iter().map(write).collect::<Option<Vec<String>>>();
    Some(match pattern.kind() {
        HirKind::Empty => String::new(),
        HirKind::Literal(literal) => regex_lite::escape(str::from_utf8(&literal.0).ok().filter(|it| it.is_ascii())?),
        HirKind::Class(Class::Unicode(class)) => write_class(class)?,
        HirKind::Look(Look::Start) => "^".into(),
        HirKind::Look(Look::End) => "$".into(),
        HirKind::Class(Class::Bytes(_)) | HirKind::Look(_) => return None,
        HirKind::Repetition(repetition) => write_repetition(repetition)?,
        HirKind::Capture(group) => write(&group.sub)?,
        HirKind::Concat(parts) => all(parts)?.concat(),
        HirKind::Alternation(parts) => format!("({})", all(parts)?.join("|")),
    })
}

fn write_repetition(Repetition { min, max, sub, .. }: &Repetition) -> Option<String> {
    let count = match (*min, max.filter(|most| *most <= LARGEST_BOUND)) {
        (0, None) => "*".into(),
        (1, None) => "+".into(),
        (0, Some(1)) => "?".into(),
        (least, None) => format!("{{{least},}}"),
        (least, Some(most)) if least == most => format!("{{{least}}}"),
        (least, Some(most)) => format!("{{{least},{most}}}"),
    };
    let inner = write(sub)?;
    Some(if matches!(sub.kind(), HirKind::Class(_)) { inner + &count } else { format!("({inner}){count}") })
}

/// Writes the ASCII characters of a class.
fn write_class(class: &ClassUnicode) -> Option<String> {
    let mut ascii = ClassUnicode::new([ClassUnicodeRange::new('\0', '\x7f')]);
    ascii.intersect(class);
    let has = |character: char| ascii.iter().any(|range| (range.start()..=range.end()).contains(&character));
    let one = |character: char| match character {
        '\\' | '[' | ']' | '^' | '-' | '&' | '~' => format!("\\{character}"),
        '`' | '\0'..' ' | '\x7f' => format!("\\x{:02x}", character as u8),
        _ => character.to_string(),
    };
    let mut text = String::new();
    let mut rest: Vec<char> = ('\0'..='\x7f').filter(|it| has(*it)).collect();
    // Punctuation is listed in full, so that a reader can see which characters are allowed.
    for (first, last) in
        [('\0', '\x7f'), (' ', '~'), ('!', '~'), ('a', 'z'), ('A', 'Z'), ('0', '9'), ('a', 'f'), ('A', 'F')]
    {
        if (first..=last).all(|it| rest.contains(&it)) {
            rest.retain(|it| !(first..=last).contains(it));
            text += &format!("{}-{}", one(first), one(last));
        }
    }
    text.extend(rest.into_iter().map(one));
    (!text.is_empty()).then(|| format!("[{text}]"))
}

#[cfg(test)]
mod tests {
    use super::translate;

    #[test]
    fn a_pattern_describes_the_whole_value_unless_it_has_anchors() {
        assert_eq!(translate(r"[\w+=,.@-]+").unwrap(), r"^[a-zA-Z0-9+,\-.=@_]+$");
        assert_eq!(translate(r"^([\p{L}\p{Z}\p{N}_]*)$").unwrap(), "^[a-zA-Z0-9 _]*$");
        assert_eq!(translate("^arn:(aws|cn)").unwrap(), "^arn:(aws|cn)");
        assert_eq!(translate("[a-z]{3,255}").unwrap(), "^[a-z]{3,}$");
    }

    #[test]
    fn unsupported_and_useless_patterns_are_dropped() {
        for pattern in [r"\S", r".*\S.*", r"[\s\S]*", "^(?!aws:)[a-z]+$"] {
            assert_eq!(translate(pattern), None, "{pattern}");
        }
    }
}
