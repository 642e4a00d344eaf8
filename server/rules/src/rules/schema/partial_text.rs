//! Decides whether a string that is only partly known can pass a check of the provider.

use foreplan_schemas::validation::{Check, Format, NameFlaw, is_plain_name};
use foreplan_value::{Gap, TextPart, TextShape};
use regex_automata::MatchKind;
use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson;
use regex_automata::util::{start, syntax};
use rustc_hash::FxHashSet;

/// Only the length of a longer string is checked.
const LONGEST_MATCHED: usize = 2048;
const EXAMPLE_LENGTHS: [usize; 2] = [1, 8];
/// A search that reaches more states than this is given up.
const MAX_STATES: usize = 600;
/// Stands for any character beyond ASCII. The patterns have only ASCII, so they treat all those characters alike.
const BEYOND_ASCII: u8 = 0x80;

/// False only if no string of this shape passes the check.
pub fn may_pass(check: &Check, shape: &TextShape) -> bool {
    let whole = shape.as_gap();
    match check {
        Check::MaxLength(most) => whole.shortest <= *most,
        // Some providers count bytes.
        Check::MinLength(least) => !whole.characters.is_ascii() || whole.longest.is_none_or(|it| it >= *least),
        Check::Empty => whole.shortest == 0,
        _ if whole.shortest > LONGEST_MATCHED || shape.parts() == [TextPart::Gap(Gap::ANY)] => true,
        // Most values are valid, and an example shows that much faster than a search.
        _ if EXAMPLE_LENGTHS.iter().any(|length| check.passes(&example(shape, *length))) => true,
        _ => pattern_of(check, shape).and_then(|pattern| may_match(&pattern, shape)).unwrap_or(true),
    }
}

/// Fills each gap with as close to `length` characters as it allows.
fn example(shape: &TextShape, length: usize) -> String {
    let part = |part: &TextPart| match part {
        TextPart::Literal(text) => text.clone(),
        TextPart::Gap(gap) => {
            let character =
                ['a', '0'].into_iter().chain(gap.characters.ascii_members()).find(|it| gap.characters.contains(*it));
            character
                .map(String::from)
                .unwrap_or_default()
                .repeat(gap.shortest.max(length.min(gap.longest.unwrap_or(length))))
        }
    };
    shape.parts().iter().map(part).collect()
}

/// A regular expression that every valid string matches.
fn pattern_of(check: &Check, shape: &TextShape) -> Option<String> {
    let pattern = match check {
        Check::Pattern(pattern) => pattern,
        Check::OneOf { values, ignore_case } => {
            let values: Vec<String> = values.iter().map(|value| regex_lite::escape(value)).collect();
            return Some(format!("^(?{}:{})$", if *ignore_case { "i" } else { "" }, values.join("|")));
        }
        Check::Format(Format::Arn) => "^arn:",
        Check::Format(Format::AzureId) => "/",
        Check::Format(Format::Cidr | Format::CidrNetwork) => "^[0-9a-fA-F:.+]+/[0-9+]+$",
        Check::Format(Format::IpAddress) => "^[0-9a-fA-F:.+]+$",
        // A string counts as a plain name, and not as an address, if its literal parts do.
        Check::Without(_)
            if shape.parts().iter().any(|it| matches!(it, TextPart::Literal(text) if !is_plain_name(text))) =>
        {
            return None;
        }
        Check::Without(NameFlaw::Capital) => "^[^A-Z]*$",
        Check::Without(NameFlaw::Dot) => "^[^.]*$",
        Check::Without(NameFlaw::DoubleHyphen) => "^-?([^-]+-?)*$",
        Check::Without(NameFlaw::Hyphen) => "^[^-]*$",
        Check::Without(NameFlaw::LeadingDigit) => "^([^0-9]|$)",
        Check::Without(NameFlaw::Space) => "^[^ ]*$",
        Check::Without(NameFlaw::TrailingHyphen) => "(^|[^-])$",
        Check::Without(NameFlaw::Underscore) => "^[^_]*$",
        _ => return None,
    };
    Some(pattern.into())
}

/// Whether the pattern matches some string of this shape. None if the pattern is not supported or is too large.
fn may_match(pattern: &str, shape: &TextShape) -> Option<bool> {
    // The lazy automaton must not clear its cache, because that would invalidate the states that the search holds.
    let automaton = DFA::builder()
        .configure(DFA::config().match_kind(MatchKind::All).minimum_cache_clear_count(Some(0)))
        .syntax(syntax::Config::new().unicode(false).utf8(false))
        .thompson(thompson::Config::new().utf8(false))
        .build(Some(pattern).filter(|pattern| pattern.is_ascii())?)
        .ok()?;
    let mut search = Search { cache: automaton.create_cache(), automaton: &automaton };
    let mut states = States::from_iter([automaton.start_state(&mut search.cache, &start::Config::new()).ok()?]);
    for part in shape.parts() {
        states = match part {
            TextPart::Literal(text) if !text.is_ascii() => return None,
            TextPart::Literal(text) => text.bytes().try_fold(states, |states, byte| search.step(&states, &[byte]))?,
            TextPart::Gap(gap) => search.cross(states, gap)?,
        };
    }
    for state in states {
        if state.is_match() || automaton.next_eoi_state(&mut search.cache, state).ok()?.is_match() {
            return Some(true);
        }
    }
    Some(false)
}

/// The states that the automaton can be in after some start of the string.
type States = FxHashSet<LazyStateID>;

struct Search<'a> {
    automaton: &'a DFA,
    cache: Cache,
}

impl Search<'_> {
    /// Reads any one of the bytes. A state that has found a match is kept, because the rest no longer matters.
    fn step(&mut self, states: &States, bytes: &[u8]) -> Option<States> {
        if let Some(matched) = states.iter().find(|state| state.is_match()) {
            return Some(States::from_iter([*matched]));
        }
        let pairs =
            states.iter().filter(|it| !it.is_dead()).flat_map(|state| bytes.iter().map(move |byte| (*state, *byte)));
        pairs.map(|(state, byte)| self.automaton.next_state(&mut self.cache, state, byte).ok()).collect()
    }

    fn cross(&mut self, mut states: States, gap: &Gap) -> Option<States> {
        let others = (!gap.characters.is_ascii()).then_some(BEYOND_ASCII);
        let mut bytes: Vec<u8> = gap.characters.ascii_members().map(|it| it as u8).chain(others).collect();
        bytes.dedup_by_key(|byte| self.automaton.byte_classes().get(*byte));
        for _ in 0..gap.shortest {
            states = self.step(&states, &bytes)?;
        }
        let mut newest = states.clone();
        for _ in gap.shortest..gap.longest.unwrap_or(usize::MAX) {
            newest = self.step(&newest, &bytes)?;
            newest.retain(|state| states.insert(*state));
            if newest.is_empty() {
                break;
            }
            if states.len() > MAX_STATES {
                return None;
            }
        }
        Some(states)
    }
}
