//! Makes up a string that matches a pattern.

use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Class, Hir, HirKind};

/// Nested repetitions multiply, so a longer sample is given up.
const LONGEST: usize = 2_048;

/// Each repetition is taken `repeats` times, as far as its bounds allow. Anchors are ignored.
pub fn matching(pattern: &str, repeats: u32) -> Option<String> {
    let parsed = ParserBuilder::new().unicode(false).utf8(false).build().parse(pattern).ok()?;
    String::from_utf8(sample(&parsed, repeats)?).ok()
}

fn sample(part: &Hir, repeats: u32) -> Option<Vec<u8>> {
    let bytes = match part.kind() {
        HirKind::Empty | HirKind::Look(_) => Vec::new(),
        HirKind::Literal(literal) => literal.0.to_vec(),
        HirKind::Class(class) => vec![b"a1A".iter().copied().chain(b' '..=b'~').find(|byte| contains(class, *byte))?],
        HirKind::Repetition(repetition) => {
            let count = repeats.min(repetition.max.unwrap_or(repeats)).max(repetition.min) as usize;
            sample(&repetition.sub, repeats)?.repeat(count.min(LONGEST + 1))
        }
        HirKind::Capture(capture) => sample(&capture.sub, repeats)?,
        HirKind::Concat(parts) => parts.iter().map(|it| sample(it, repeats)).collect::<Option<Vec<_>>>()?.concat(),
        HirKind::Alternation(parts) => sample(parts.first()?, repeats)?,
    };
    (bytes.len() <= LONGEST).then_some(bytes)
}

fn contains(class: &Class, byte: u8) -> bool {
    match class {
        Class::Bytes(class) => class.iter().any(|range| (range.start()..=range.end()).contains(&byte)),
        Class::Unicode(class) => class.iter().any(|range| (range.start()..=range.end()).contains(&byte.into())),
    }
}

#[cfg(test)]
mod tests {
    use super::matching;

    #[test]
    fn a_sample_respects_classes_and_bounds() {
        assert_eq!(matching(r"^[245]\d\d$", 1).unwrap(), "211");
        assert_eq!(matching(r"^(vpc|net)-[0-9a-f]{2,4}\.?$", 8).unwrap(), "vpc-aaaa.");
        assert_eq!(matching("((a{900}){900}){900}", 1), None);
    }
}
