//! Opens a message with its cause and its effect, in as much as an editor's line shows.

use foreplan_value::{Event, Step};

use super::member;
use crate::finding::Outcome;

const WIDTH: usize = 120;

/// The parts of a prediction's message.
pub struct Telling<'a> {
    /// Such as `Apply`, or a change.
    pub occasion: &'a str,
    /// `will` or `may`.
    pub verb: &'a str,
    /// What happens, a colon, and why.
    pub effect: &'a str,
    pub outcome: Outcome,
    pub steps: &'a [&'a Step],
}

/// What lies behind an ordinary plan or apply going wrong.
struct Cause {
    /// In backticks.
    subject: String,
    /// The fuller wording first.
    predicates: [&'static str; 2],
}

impl Telling<'_> {
    pub fn message(&self) -> String {
        let (what, why) = self.effect.split_once(": ").unwrap_or((self.effect, ""));
        let (occasion, what) = match (self.occasion, what.split_once(" on a fresh environment")) {
            ("Plan" | "Apply", Some((before, after))) => {
                (format!("The first {}", self.occasion.to_lowercase()), format!("{before}{after}"))
            }
            _ => (self.occasion.to_owned(), what.to_owned()),
        };
        let (cause, brief) = (self.cause(), self.in_brief(&what));
        let leads = match &cause {
            Some(it) => it.predicates.map(|is| format!("{} {is}, so {}", it.subject, occasion.to_lowercase())).into(),
            None => vec![occasion],
        };
        let sentence = |lead: &String, what: &str| format!("{lead} {} {what}.", self.verb);
        let fits = |text: &String| text.chars().count() <= WIDTH;
        let plain = format!("{} {} {what}: {why}", leads[0], self.verb);
        if cause.is_none() && !why.is_empty() && plain.split_inclusive(". ").next().is_some_and(|it| fits(&it.into())) {
            return plain;
        }
        let fitting = |what: &str| {
            let all = leads.iter().map(|lead| sentence(lead, what));
            all.clone().find(fits).or_else(|| all.map(|it| without_modules(&it)).find(fits))
        };
        let headline = fitting(&what).or_else(|| fitting(brief));
        let headline = headline.unwrap_or_else(|| elided(&without_modules(&sentence(&leads[leads.len() - 1], brief))));
        let mut rest = match headline.contains(&what) {
            _ if why.is_empty() => String::new(),
            true => format!(" {}", standing_alone(why)),
            false => format!(" It {} {what}: {why}", self.verb),
        };
        if let Some(cause) = cause.filter(|cause| headline.contains(&cause.subject)) {
            rest = rest.replace(&format!(" It comes from {}.", cause.subject), "");
        }
        headline + &rest
    }

    /// None if the occasion is a change, and so the cause itself.
    fn cause(&self) -> Option<Cause> {
        let is_ordinary = matches!(self.occasion, "Plan" | "Apply" | "The first apply" | "Every apply");
        let stops = matches!(self.outcome, Outcome::PlanError | Outcome::InconsistentPlan);
        let cause = |subject, predicates| Some(Cause { subject, predicates });
        let events = || self.steps.iter().map(|step| &step.event).filter(|_| is_ordinary);
        let read = events().find_map(|event| match event {
            Event::ReadLate { address, .. } => cause(format!("`{address}`"), ["is read during apply", "is read late"]),
            _ => None,
        });
        read.or_else(|| {
            events().rev().find_map(|event| match event {
                Event::Computed { address, attribute } if stops => {
                    cause(member(address, attribute), ["is known only after apply", "is unknown"])
                }
                Event::Impure { function } => cause(format!("`{function}()`"), ["differs in each run", "varies"]),
                Event::FileRead { path } => cause(
                    format!("`{}`", super::file_name(path)),
                    ["is read before it is written", "is read too early"],
                ),
                _ => None,
            })
        })
    }

    fn in_brief<'w>(&self, what: &'w str) -> &'w str {
        match (self.outcome, what.split(' ').next().unwrap_or_default()) {
            (Outcome::PlanError, _) => what,
            (Outcome::InconsistentPlan, "stop") => "stop with \"inconsistent final plan\"",
            (_, "destroy" | "replace") if what.ends_with("for nothing") => "replace this resource for nothing",
            (_, "destroy" | "replace") => "replace this resource",
            (_, "change") => "change this resource",
            _ => "need a second apply",
        }
    }
}

/// What followed a colon, as the start of a sentence. A name keeps its case.
fn standing_alone(clause: &str) -> String {
    match clause.split_once(' ') {
        Some(("the" | "it" | "one" | "a" | "an" | "there", _)) => clause[..1].to_uppercase() + &clause[1..],
        _ if clause.starts_with(|first: char| first == '`' || first == '"' || first.is_uppercase()) => clause.into(),
        _ => format!("Here {clause}"),
    }
}

/// `module.a.module.b.aws_vpc.main` becomes `aws_vpc.main`.
fn without_modules(text: &str) -> String {
    let shorten = |word: &str| {
        let (quote, mut address) = word.strip_prefix('`').map_or(("", word), |rest| ("`", rest));
        while let Some((_, inner)) = address.strip_prefix("module.").and_then(|rest| rest.split_once('.'))
            && inner.trim_end_matches(['.', ',', '`']).contains('.')
        {
            address = inner;
        }
        format!("{quote}{address}")
    };
    text.split(' ').map(shorten).collect::<Vec<_>>().join(" ")
}

/// Takes the middle out of the longest names until it fits.
fn elided(text: &str) -> String {
    const SHORTEST: usize = 21;
    let mut words: Vec<Vec<char>> = text.split(' ').map(|word| word.chars().collect()).collect();
    let mut excess = text.chars().count().saturating_sub(WIDTH);
    while let Some(word) = words.iter_mut().max_by_key(|word| word.len()).filter(|it| excess > 0 && it.len() > SHORTEST)
    {
        let cut = excess.min(word.len() - SHORTEST);
        let start = (word.len() - cut) / 2;
        word.splice(start..=start + cut, ['…']);
        excess -= cut;
    }
    words.iter().map(String::from_iter).collect::<Vec<_>>().join(" ")
}
