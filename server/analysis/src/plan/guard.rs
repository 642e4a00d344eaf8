//! Whether a quirk's `when` and `unless` hold for one resource instance.

use foreplan_schemas::faults::{Condition, Fault};
use foreplan_schemas::quirks::{Quirk, Test};
use foreplan_syntax::Name;
use foreplan_value::{Event, Kind, Marks};

use super::{Argument, Config};
use crate::resource_kind;

/// Whether a quirk's conditions hold.
#[derive(Debug, Clone)]
pub enum GuardResult {
    Holds,
    Fails,
    /// The value of this argument cannot be determined.
    Undecided(Argument),
}

pub fn verdict(quirk: &Quirk, config: &Config) -> GuardResult {
    let unless =
        if quirk.unless.is_empty() { GuardResult::Holds } else { verdict_on_tests(&quirk.unless, config).not() };
    verdict_on_tests(&quirk.when, config).and(unless)
}

/// Whether a fault from automated testing applies. Any one of its conditions prevents it.
pub fn verdict_on_fault(fault: &Fault, config: &Config) -> GuardResult {
    let spares = |condition: &Condition| {
        let test = |argument: &Name, set, one_of| Test {
            argument: argument.clone(),
            set,
            one_of,
            contains: None,
            from: Vec::new(),
        };
        match condition {
            Condition::Set(argument) => check(&test(argument, Some(true), Vec::new()), config).not(),
            Condition::Is(argument, value) => check(&test(argument, None, vec![value.to_string()]), config).not(),
            Condition::IsNot(argument, value) => check(&test(argument, None, vec![value.to_string()]), config),
        }
    };
    fault.unless.iter().map(spares).fold(GuardResult::Holds, GuardResult::and)
}

impl GuardResult {
    fn not(self) -> GuardResult {
        match self {
            GuardResult::Holds => GuardResult::Fails,
            GuardResult::Fails => GuardResult::Holds,
            undecided => undecided,
        }
    }
    fn and(self, other: GuardResult) -> GuardResult {
        match (self, other) {
            (GuardResult::Fails, _) | (_, GuardResult::Fails) => GuardResult::Fails,
            (GuardResult::Holds, either) | (either, _) => either,
        }
    }
}

impl From<bool> for GuardResult {
    fn from(holds: bool) -> GuardResult {
        if holds { GuardResult::Holds } else { GuardResult::Fails }
    }
}

/// Whether all of some tests hold.
pub fn verdict_on_tests(tests: &[Test], config: &Config) -> GuardResult {
    tests.iter().fold(GuardResult::Holds, |so_far, test| so_far.and(check(test, config)))
}

fn check(test: &Test, config: &Config) -> GuardResult {
    let Some((argument, _)) = config.arguments_at(&test.argument).into_iter().next() else {
        let has_block = config.blocks_of(&test.argument).any(|block| !block.bodies.is_empty());
        return (test.set == Some(has_block)).into();
    };
    let value = &argument.value;
    let text = match &value.kind {
        Kind::String(text) => text.to_string(),
        Kind::Bool(on) => on.to_string(),
        Kind::Number(number) => number.to_string(),
        Kind::Opaque(_) | Kind::Unknown(_) => return check_unseen(test, argument),
        _ => return (test.set == Some(true)).into(),
    };
    let is_listed = test.one_of.iter().any(|other| other.eq_ignore_ascii_case(&text));
    (test.set == Some(!text.is_empty()) || is_listed || test.contains.as_ref().is_some_and(|part| text.contains(part)))
        .into()
}

fn check_unseen(test: &Test, argument: &Argument) -> GuardResult {
    let steps = argument.value.trail.steps(Marks::SOURCE | Marks::UNKNOWN);
    let is_undecided = steps.iter().any(|step| step.event == Event::Undecided);
    let makers: Vec<&str> = steps
        .iter()
        .filter_map(|step| match &step.event {
            Event::Computed { address, .. } => Some(resource_kind(address)),
            _ => None,
        })
        .collect();
    let is_listed = |maker: &&str| test.from.iter().any(|kind| kind == maker);
    let is_set = argument.never_null || !(makers.is_empty() || is_undecided);
    let asks_only_if_set = test.one_of.is_empty() && test.contains.is_none() && test.from.is_empty();
    if is_set && (asks_only_if_set || test.set == Some(true)) {
        (test.set == Some(true)).into()
    } else if !test.from.is_empty() && !makers.is_empty() && makers.iter().all(is_listed) {
        GuardResult::Holds
    } else if !test.from.is_empty()
        && !makers.is_empty()
        && !makers.iter().any(is_listed)
        && !argument.value.holds_unseen()
    {
        GuardResult::Fails
    } else {
        GuardResult::Undecided(argument.clone())
    }
}
