//! Which values, keys and lengths each argument refuses. A call tries one value on as many arguments as it can tell
//! apart.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use foreplan_schemas::validation::{Check, Constraint, Format, NameFlaw};

use super::checks;
use super::outline::{Argument, Holds, Setting, Settings};
use super::relations::complaint;
use super::session::{Session, dotted_words, without_indices};
use crate::planning::member::{is_within, last_name};

/// The answers to the values that one guess asks for suggest further guesses, this many times.
const ROUNDS: usize = 4;
/// It breaks nearly every check but a length.
const GARBAGE: &str = "1_Zq. ~--z-";

/// The words for what is left out of a block on purpose.
const OMISSIONS: [&str; 4] = [
    "Missing required argument",
    "Missing Configuration",
    "required field is not set",
    "Required attribute is not set",
];

/// The longest collection that is tried. A higher limit is not found.
const LONGEST_COLLECTION: usize = 65;

/// The part of an argument that is varied.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Aspect {
    Value,
    Key,
    /// The values that are tried are numbers of elements.
    Length,
}

struct Leaf {
    path: String,
    aspect: Aspect,
    is_block: bool,
    is_number: bool,
    /// The provider's objections to each value tried.
    answers: BTreeMap<String, Vec<String>>,
}

/// The value is refused if it fails every one of the checks.
struct Guess {
    any_of: Vec<Check>,
    inside: Vec<String>,
}

struct Prober<'a, 'b> {
    session: &'a mut Session<'b>,
    relations: &'a [Constraint],
    leaves: Vec<Leaf>,
    /// Blocks within which a problem does not say where it is.
    blurred: BTreeSet<String>,
}

pub fn probe(session: &mut Session, relations: &[Constraint]) -> Result<Vec<Constraint>> {
    let (arguments, mut constraints) = (session.arguments(), Vec::new());
    for aspect in [Aspect::Value, Aspect::Key, Aspect::Length] {
        let leaves = arguments.iter().filter_map(|argument| Leaf::of(argument, aspect)).collect();
        constraints.extend(probe_leaves(Prober { session, relations, leaves, blurred: BTreeSet::new() })?);
    }
    Ok(constraints)
}

fn probe_leaves(mut prober: Prober) -> Result<Vec<Constraint>> {
    prober.try_values(Leaf::extreme_values, true)?;
    prober.try_values(Leaf::empty_value, false)?;
    prober.leaves.retain(|leaf| leaf.answers.values().any(|objections| !objections.is_empty()));
    for _ in 0..ROUNDS {
        prober.try_values(Leaf::values_to_try, false)?;
    }
    let constraints: Vec<Constraint> = prober.leaves.iter().flat_map(Leaf::constraints).collect();
    // Messages do not show whether case matters, nor all that a name may hold.
    let edges = |leaf: &Leaf| {
        let checks = leaf.confirmed().into_iter().flatten();
        let unsaid = checks.filter(|check| matches!(check, Check::OneOf { .. } | Check::Without(_)));
        unsaid.filter_map(|check| checks::nearby(&check).into_iter().next()).collect()
    };
    prober.try_values(edges, true)?;
    Ok(constraints)
}

/// See [`super::accepted`].
pub fn accepted(
    session: &mut Session,
    relations: &[Constraint],
    candidates: &BTreeMap<String, BTreeSet<String>>,
) -> Result<BTreeMap<String, Vec<String>>> {
    let leaf = |path: &String| Leaf {
        path: path.clone(),
        aspect: Aspect::Value,
        is_block: false,
        is_number: false,
        answers: BTreeMap::new(),
    };
    let leaves = candidates.keys().map(leaf).collect();
    let mut prober = Prober { session, relations, leaves, blurred: BTreeSet::new() };
    prober.try_values(|leaf| candidates[&leaf.path].iter().cloned().chain([GARBAGE.into()]).collect(), false)?;
    // An argument that accepts garbage was not validated, and a crash looks like acceptance.
    let validated =
        prober.leaves.iter().filter(|it| it.accepts(GARBAGE) == Some(false) && !prober.session.has_crashed());
    let keywords = |leaf: &Leaf| {
        let accepted: Vec<String> = leaf.answers.keys().filter(|it| leaf.accepts(it) == Some(true)).cloned().collect();
        (!accepted.is_empty()).then(|| (leaf.path.clone(), accepted))
    };
    Ok(validated.filter_map(keywords).collect())
}

impl Prober<'_, '_> {
    fn try_values(&mut self, values: impl Fn(&Leaf) -> Vec<String>, is_witness: bool) -> Result<()> {
        let mut waiting: Vec<Vec<String>> = self.leaves.iter().map(values).collect();
        loop {
            let mut chosen: Vec<usize> = Vec::new();
            for index in (0..waiting.len()).filter(|index| !waiting[*index].is_empty()) {
                if !chosen.iter().any(|other| self.clash(&self.leaves[index].path, &self.leaves[*other].path)) {
                    chosen.push(index);
                }
            }
            if chosen.is_empty() {
                return Ok(());
            }
            let setting = |index: &usize| {
                let leaf = &self.leaves[*index];
                Some((leaf.path.clone(), leaf.setting(waiting[*index].last()?)))
            };
            let settings: Settings = chosen.iter().filter_map(setting).collect();
            let Some(mut objections) = self.objections(settings, is_witness)? else { continue };
            for index in chosen {
                let leaf = &mut self.leaves[index];
                leaf.answers.extend(
                    waiting[index].pop().map(|value| (value, objections.remove(&leaf.path).unwrap_or_default())),
                );
            }
        }
    }

    /// A conflict would hide what the provider thinks of either value.
    fn clash(&self, one: &str, other: &str) -> bool {
        let are_rivals = |relation: &Constraint| {
            let Constraint::AtMostOneOf(paths) = relation else { return false };
            let around = |leaf| paths.iter().position(|path| is_within(leaf, path));
            around(one).zip(around(other)).is_some_and(|(first, second)| first != second)
        };
        is_within(one, other)
            || is_within(other, one)
            || self.blurred.iter().any(|set| is_within(one, set) && is_within(other, set))
            || self.relations.iter().any(are_rivals)
    }

    /// By path. `None` if some could be about several arguments, which are then kept apart.
    fn objections(&mut self, settings: Settings, is_witness: bool) -> Result<Option<BTreeMap<String, Vec<String>>>> {
        let answer = self.session.ask(&settings)?;
        let (mut objections, mut is_clear) = (BTreeMap::<String, Vec<String>>::new(), true);
        let tests_lengths = settings.values().any(|setting| matches!(setting, Setting::Length(_)));
        let is_about_a_value = |message: &str| {
            checks::is_about_count(message) == tests_lengths
                && complaint(message).is_none()
                && !OMISSIONS.iter().any(|words| message.contains(words))
        };
        for problem in answer.iter().filter(|problem| !problem.path.is_empty() && is_about_a_value(&problem.message)) {
            let message = without_indices(&problem.message);
            // The old SDK shares one buffer among the paths below this depth, and may report a neighbour's.
            let place = problem.path.match_indices('.').nth(1).map_or(&*problem.path, |(end, _)| &problem.path[..end]);
            let inside: Vec<&String> = settings.keys().filter(|path| is_within(path, place)).collect();
            let named =
                inside.iter().find(|path| inside.len() == 1 || dotted_words(&message).any(|word| word == **path));
            // Some validators give only the last name.
            let by_last_name = || {
                let subject = message.strip_prefix("expected ")?.split_once(" to ")?.0;
                let mut matching = inside.iter().filter(|path| last_name(path) == subject);
                matching.next().filter(|_| matching.next().is_none())
            };
            match named.or_else(by_last_name) {
                Some(path) => objections.entry((*path).clone()).or_default().push(problem.message.clone()),
                None if inside.is_empty() => {}
                None => {
                    self.blurred.insert(place.to_owned());
                    is_clear = false;
                }
            }
        }
        if is_witness && is_clear {
            self.session.keep(settings, &answer);
        }
        Ok(is_clear.then_some(objections))
    }
}

impl Leaf {
    fn of(argument: &Argument, aspect: Aspect) -> Option<Self> {
        let (applies, is_number) = match aspect {
            Aspect::Value => {
                (matches!(argument.holds, Holds::Strings | Holds::Numbers), argument.holds == Holds::Numbers)
            }
            Aspect::Key => (argument.is_map && argument.holds != Holds::Other, false),
            Aspect::Length => (argument.has_length, true),
        };
        let is_block = !matches!(argument.holds, Holds::Strings | Holds::Numbers);
        applies.then(|| Self { path: argument.path.clone(), aspect, is_block, is_number, answers: BTreeMap::new() })
    }

    fn setting(&self, value: &str) -> Setting {
        match self.aspect {
            Aspect::Value => Setting::Text(value.to_owned()),
            Aspect::Key => Setting::Key(value.to_owned()),
            Aspect::Length => Setting::Length(value.parse().unwrap_or_default()),
        }
    }

    /// The values that nearly every check refuses.
    fn extreme_values(&self) -> Vec<String> {
        match self.aspect {
            // Blocks are expensive to validate, and their limits are low.
            Aspect::Length if self.is_block => vec!["11".into()],
            Aspect::Length => vec![LONGEST_COLLECTION.to_string()],
            _ if self.is_number => vec!["2000000011".into(), "-7777".into()],
            _ => vec!["a".repeat(2100), GARBAGE.into()],
        }
    }

    /// Whether a block may be missing is a relation, which is probed separately.
    fn empty_value(&self) -> Vec<String> {
        let value = if self.is_number { "0" } else { "" };
        (!self.is_block).then(|| value.to_owned()).into_iter().collect()
    }

    /// A validator with alternatives gives an objection for each, so a guess has to explain all of them.
    fn guesses(&self) -> Vec<Guess> {
        let mut guesses: Vec<Guess> = Vec::new();
        for (value, objections) in self.answers.iter().filter(|(_, objections)| (1..=3).contains(&objections.len())) {
            let mut partial = vec![Guess { any_of: Vec::new(), inside: Vec::new() }];
            // azurerm follows this objection with a description of the same pattern, which is no alternative.
            let pattern = objections.iter().find(|message| message.contains("did not match regex \""));
            let objections = pattern.map_or(&objections[..], std::slice::from_ref);
            for message in objections {
                let checks = checks::guesses(message, value, self.is_number);
                let longer = |guess: &Guess, check: &Check| Guess {
                    any_of: [&guess.any_of[..], std::slice::from_ref(check)].concat(),
                    inside: [guess.inside.clone(), checks::inside(check, message)].concat(),
                };
                partial = partial.iter().flat_map(|guess| checks.iter().map(|check| longer(guess, check))).collect();
            }
            // These stand beside other checks, and are no alternative to them.
            let is_additional =
                |check: &Check| matches!(check, Check::Without(_) | Check::MinLength(_) | Check::MaxLength(_));
            partial.retain(|guess| objections.len() == 1 || !guess.any_of.iter().any(is_additional));
            for mut guess in partial {
                let mut laxest: Vec<Check> = Vec::new();
                for check in guess.any_of {
                    if !laxest.iter().any(|other| implies(&check, other)) {
                        laxest.retain(|other| !implies(other, &check));
                        laxest.push(check);
                    }
                }
                guess.any_of = laxest;
                if !guesses.iter().any(|known| known.any_of == guess.any_of) && !self.refutes(&guess) {
                    guesses.push(guess);
                }
            }
        }
        guesses
    }

    fn accepts(&self, value: &str) -> Option<bool> {
        self.answers.get(value).map(Vec::is_empty)
    }

    fn refutes(&self, guess: &Guess) -> bool {
        let is_wrongly_refused = |(value, objections): (&String, &Vec<String>)| {
            objections.is_empty() && !value.is_empty() && !guess.any_of.iter().any(|check| check.passes(value))
        };
        self.answers.iter().any(is_wrongly_refused)
            || guess.inside.iter().any(|value| self.accepts(value) == Some(false))
    }

    fn values_to_try(&self) -> Vec<String> {
        let mut values: BTreeSet<String> = self.guesses().iter().flat_map(|guess| self.trials(guess)).collect();
        let messages = || self.answers.values().flatten();
        values.extend(messages().find_map(|message| checks::example(message)).filter(|_| !self.is_number));
        if !self.is_number
            && messages().any(|message| checks::is_about_characters(message))
            && self.accepts(checks::PLAIN) != Some(false)
        {
            let flaws = NameFlaw::ALL.map(Check::Without);
            let samples = flaws.iter().filter_map(|flaw| checks::nearby(flaw).into_iter().next());
            values.extend(samples.filter(|_| self.accepts(checks::PLAIN).is_some()).chain([checks::PLAIN.to_owned()]));
        }
        values.into_iter().filter(|value| !self.answers.contains_key(value)).collect()
    }

    fn trials(&self, guess: &Guess) -> Vec<String> {
        let is_closed = |check: &Check| self.is_number || matches!(check, Check::OneOf { .. } | Check::Empty);
        let other_forms = match &guess.any_of[..] {
            [Check::MinLength(1)] => return vec![checks::PLAIN.to_owned()],
            checks if checks.iter().all(is_closed) => Vec::new(),
            _ => checks::other_forms(),
        };
        let values = guess.any_of.iter().flat_map(checks::nearby).chain(guess.inside.iter().cloned());
        let is_length = |value: &String| value.parse().is_ok_and(|length: usize| length <= 2 * LONGEST_COLLECTION);
        values.chain(other_forms).filter(|value| self.aspect != Aspect::Length || is_length(value)).collect()
    }

    /// The guesses that came through all their trials, without those that a stricter one covers.
    fn confirmed(&self) -> Vec<Vec<Check>> {
        let accepts_something =
            self.answers.iter().any(|(value, objections)| objections.is_empty() && !value.is_empty());
        // No id can be made up for an argument whose errors show none.
        let needs_no_example = |guess: &Guess| guess.any_of == [Check::Format(Format::AzureId)] && self.wants_a_path();
        let stands = |guess: &Guess| {
            ((accepts_something && guess.any_of.iter().all(|check| self.takes_a_sample_of(check)))
                || needs_no_example(guess))
                && self.trials(guess).iter().chain(&guess.inside).all(|value| self.answers.contains_key(value))
        };
        let mut guesses: Vec<Vec<Check>> =
            self.guesses().into_iter().filter(stands).map(|guess| guess.any_of).collect();
        guesses.sort_by_key(Vec::len);
        let mut kept: Vec<Vec<Check>> = Vec::new();
        for guess in guesses {
            if !kept.iter().any(|stricter| stricter.iter().all(|check| guess.iter().any(|other| implies(check, other))))
            {
                kept.retain(|laxer| !guess.iter().all(|check| laxer.iter().any(|other| implies(check, other))));
                kept.push(guess);
            }
        }
        kept
    }

    /// A message may speak of a format that only a part of the value has.
    fn takes_a_sample_of(&self, check: &Check) -> bool {
        let is_taken = |sample: &String| check.passes(sample) && self.accepts(sample) == Some(true);
        !matches!(check, Check::Format(format) if *format != Format::AzureId)
            || checks::nearby(check).iter().any(is_taken)
    }

    fn wants_a_path(&self) -> bool {
        self.answers.get(checks::PLAIN).into_iter().flatten().any(|message| message.contains("invalid URI for request"))
    }

    fn constraints(&self) -> Vec<Constraint> {
        let constraint = |mut any_of: Vec<Check>| {
            if self.accepts("") == Some(true) && !any_of.iter().any(|check| check.passes("")) {
                any_of.push(Check::Empty);
            }
            let path = self.path.as_str().into();
            match self.aspect {
                Aspect::Value => Constraint::Value { path, any_of },
                Aspect::Key => Constraint::Key { path, any_of },
                Aspect::Length => Constraint::Length { path, any_of },
            }
        };
        // If no element is accepted, the objection is probably about what the made-up elements contain.
        let is_plausible = |any_of: &Vec<Check>| self.aspect != Aspect::Length || *any_of != [Check::AtMost(0.0)];
        self.confirmed().into_iter().filter(is_plausible).map(constraint).collect()
    }
}

/// Whether what passes `strict` always passes `lax`.
fn implies(strict: &Check, lax: &Check) -> bool {
    use NameFlaw::{DoubleHyphen, Hyphen, TrailingHyphen};
    match (strict, lax) {
        (Check::OneOf { values, ignore_case: false }, _) => values.iter().all(|value| lax.passes(value)),
        (Check::MinLength(one), Check::MinLength(other)) => one >= other,
        (Check::MaxLength(one), Check::MaxLength(other)) => one <= other,
        (Check::AtLeast(one), Check::AtLeast(other)) => one >= other,
        (Check::AtMost(one), Check::AtMost(other)) => one <= other,
        (Check::Format(Format::CidrNetwork), Check::Format(Format::Cidr)) => true,
        (Check::Without(Hyphen), Check::Without(DoubleHyphen | TrailingHyphen)) => true,
        _ => strict == lax,
    }
}
