//! The calls made for one type, and those that are worth making again on the next release.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use anyhow::Result;
use foreplan_schemas::Mode;
use regex_lite::Regex;

use super::outline::{Argument, FILLER, Outline, Settings};
use crate::planning::pattern;
use crate::plugin::{Problem, Validator};

pub struct Session<'a> {
    validator: &'a mut dyn Validator,
    mode: Mode,
    name: &'a str,
    outline: &'a Outline,
    has_crashed: bool,
    pub witnesses: Vec<Witness>,
}

/// A call, and a digest of its answer.
pub struct Witness(Settings, u64);

impl<'a> Session<'a> {
    pub fn new(validator: &'a mut dyn Validator, mode: Mode, name: &'a str, outline: &'a Outline) -> Self {
        Self { validator, mode, name, outline, has_crashed: false, witnesses: Vec::new() }
    }

    pub fn arguments(&self) -> Vec<Argument> {
        self.outline.arguments()
    }

    /// A crash reads as acceptance, from which no constraint follows. It ends the session, because each restart takes
    /// seconds.
    pub fn ask(&mut self, settings: &Settings) -> Result<Vec<Problem>> {
        if self.has_crashed {
            return Ok(Vec::new());
        }
        let answer = self.validator.problems(self.mode, self.name, &self.outline.write(settings))?;
        self.has_crashed = answer.is_none();
        let problems = answer.into_iter().flatten().filter(|problem| !problem.message.contains(FILLER));
        Ok(problems.map(|problem| with_path(problem, settings)).collect())
    }

    pub fn has_crashed(&self) -> bool {
        self.has_crashed
    }

    pub fn keep(&mut self, settings: Settings, answer: &[Problem]) {
        if !self.has_crashed() {
            self.witnesses.push(Witness(settings, digest(answer)));
        }
    }

    pub fn agrees_with(&mut self, witnesses: &[Witness]) -> Result<bool> {
        for Witness(settings, expected) in witnesses {
            if digest(&self.ask(settings)?) != *expected || self.has_crashed {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// Version 1 of the SDK gives no path, but its standard validators name the argument.
fn with_path(mut problem: Problem, settings: &Settings) -> Problem {
    if problem.path.is_empty() {
        let message = without_indices(&problem.message);
        let subject = message.strip_prefix("expected ").and_then(|rest| rest.split(" to ").next()?.rsplit(' ').next());
        problem.path = subject.filter(|path| settings.contains_key(*path)).unwrap_or_default().into();
    }
    problem
}

/// It ignores order, since some lists of allowed values come in map order.
fn digest(answer: &[Problem]) -> u64 {
    let words = answer.iter().flat_map(|problem| problem.message.split(|c: char| !c.is_alphanumeric()));
    let hash = |word: &str| {
        let mut hasher = DefaultHasher::new();
        word.hash(&mut hasher);
        hasher.finish()
    };
    words.map(hash).fold(0, u64::wrapping_add)
}

/// `rule[0].port`, `rule.0.port` and `rule[Value({...})].port` all become `rule.port`.
pub fn without_indices(message: &str) -> String {
    static INDICES: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"\[Value\(.*?\)\]|\[[\d*]\]|\[\"key0\"\]|\.key0\b|([a-z_]\d*)\.0\b"#));
    INDICES.replace_all(message, "$1").into_owned()
}

/// What could be a path.
pub fn dotted_words(message: &str) -> impl Iterator<Item = &str> {
    message.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '.').map(|word| word.trim_matches('.'))
}
