//! Puts trails and causes into words.

mod contract;
mod headline;
mod names;
mod routes;

use std::path::Path;

use foreplan_analysis::Store;
use foreplan_syntax::Name;
use foreplan_value::{Change, Event, Loss, Misplan, Site, Step, Wait};

use crate::finding::Note;

pub use contract::{InputTerms, Term, Terms, when};
pub use headline::Telling;
pub use names::{closest, going_by_copy, listed, meant, quoted_or, sentence};
pub use routes::{best_change, unknown_parts, unknown_route};

/// One note for each step that has a place in a configuration file.
pub fn explain(store: &Store, steps: &[&Step]) -> Vec<Note> {
    let note = |step: &&Step| Some(Note { location: store.locate(step.site)?, message: caption(&step.event)? });
    let mut notes: Vec<Note> = steps.iter().filter_map(note).collect();
    notes.dedup();
    notes
}

fn caption(event: &Event) -> Option<String> {
    Some(match event {
        Event::Computed { address, attribute } => format!("{} is known only after apply", member(address, attribute)),
        Event::ReadLate { address, attribute } => format!("{} is read during apply", member(address, attribute)),
        Event::Waits { reason: Wait::ModuleDependsOn, holder, target } => {
            format!("`depends_on` makes every data source in {holder} wait for {target}")
        }
        Event::Waits { reason: Wait::DependsOn, holder, target } => {
            format!("`depends_on` makes {holder} wait for {target}")
        }
        Event::Waits { reason: Wait::Reference, holder, target } => {
            format!("this reference makes {holder} wait for {target}")
        }
        Event::Waits { reason: Wait::Condition, holder, .. } => {
            format!("a condition makes {holder} wait for all that it depends on")
        }
        Event::Impure { function } => format!("`{function}()` gives another result in each run"),
        Event::Misplanned(Misplan::SetOrder) => "a set with an unknown member is put in order here".into(),
        Event::Misplanned(Misplan::MatchKeys) => "`matchkeys` takes an unknown value to match nothing".into(),
        Event::Change(change) => format!("the change: {}", change_phrase(change)),
        Event::Replaced { address, attribute } => format!("that replaces {address}, so `{attribute}` turns unknown"),
        Event::Recomputed { address, attribute } => format!("that updates {address}, so `{attribute}` turns unknown"),
        Event::Stale { address, attribute, .. } => {
            format!("{} is planned with a value that the apply changes", member(address, attribute))
        }
        Event::FileRead { path } => format!("{} is read during the plan", file_name(path)),
        Event::Undecided => "the files do not tell which way this goes".into(),
        Event::Local { name } => format!("through `local.{name}`"),
        Event::Input { address, name } => format!("into {address} as `{name}`"),
        Event::Output { address, name } => format!("out of {address} as `{name}`"),
        Event::Argument { address, name } => format!("through {}", member(address, name)),
        Event::Lost(loss) => format!("{} {}", loser(loss), damage(loss)),
        Event::Default { .. } | Event::Assumed(_) | Event::Sensitive | Event::PastLimit(_) => return None,
    })
}

pub fn member(address: &Name, attribute: &Name) -> String {
    if attribute.is_empty() { format!("`{address}`") } else { format!("`{address}.{attribute}`") }
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn change_phrase(change: &Change) -> String {
    match change {
        Change::Variable(name) => format!("changing `var.{name}`"),
        Change::File(path) => format!("editing {}", file_name(path)),
        Change::Retag { address } => format!("retagging {address}"),
        Change::Edit { address, argument } => format!("editing `{argument}` of {address}"),
        Change::Grow { address } => format!("adding an instance to {address}"),
        Change::Within { address } => format!("any change in {address}"),
    }
}

/// The change at the start of a route, as the subject of a sentence.
pub fn change(origin: &Step) -> String {
    let phrase = match &origin.event {
        Event::Change(change) => change_phrase(change),
        _ => "every apply".into(),
    };
    phrase[..1].to_uppercase() + &phrase[1..]
}

fn loser(loss: &Loss) -> String {
    match loss {
        Loss::Function(name) => format!("`{name}`"),
        Loss::Key => "an unknown key".into(),
        Loss::Filter => "an unknown `if`".into(),
        Loss::Condition => "an unknown condition".into(),
        Loss::SetType { variable } => format!("the type constraint of `var.{variable}`"),
    }
}

fn damage(loss: &Loss) -> &'static str {
    match loss {
        Loss::Function(name) if name == "toset" || name.starts_with("set") => {
            "makes a set whose members cannot be told apart"
        }
        Loss::SetType { .. } => "makes a set whose members cannot be told apart",
        Loss::Function(_) => "gives a wholly unknown result",
        Loss::Key | Loss::Filter => "makes the whole collection unknown",
        Loss::Condition => "makes the result unknown",
    }
}

/// Names places for a message, which must stand alone.
pub struct Wording<'a> {
    pub store: &'a Store,
    pub root: &'a foreplan_analysis::Root,
}

impl Wording<'_> {
    /// Such as ` at main.tf:28`, or nothing for a node with no place.
    pub fn at(&self, site: Site) -> String {
        let place = self.store.locate(site).map(|place| place.as_written());
        place.map(|place| format!(" at {}:{}", self.root.name_of(place.path()), place.start().line)).unwrap_or_default()
    }

    /// Where the unknown at the end of a route comes from, and what lost its shape on the way.
    pub fn source(&self, steps: &[&Step]) -> String {
        let read = steps.iter().enumerate().find_map(|(index, step)| match &step.event {
            Event::ReadLate { address, .. } => Some((index, address)),
            _ => None,
        });
        let cause = read
            .and_then(|(index, _)| steps[..index].iter().rev().find(|step| matches!(step.event, Event::Waits { .. })));
        let source = match (read, cause.map(|step| (step.site, &step.event))) {
            (Some((_, data)), Some((site, Event::Waits { reason, target, .. }))) => match reason {
                Wait::ModuleDependsOn | Wait::DependsOn => {
                    format!("`{data}`, which `depends_on`{} defers", self.at(site))
                }
                Wait::Reference => format!("`{data}`, which is read during apply because it refers to {target}"),
                Wait::Condition => format!("`{data}`, which its condition{} defers", self.at(site)),
            },
            (Some((_, data)), _) => format!("`{data}`, which is read during apply because it needs {}", maker(steps)),
            (None, _) => maker(steps),
        };
        let rank = |loss: &Loss| match loss {
            Loss::Function(_) | Loss::SetType { .. } => 0,
            Loss::Key | Loss::Filter => 1,
            Loss::Condition => 2,
        };
        let losses = steps.iter().filter_map(|step| match &step.event {
            Event::Lost(loss) => Some((step.site, loss)),
            _ => None,
        });
        match losses.min_by_key(|(_, loss)| rank(loss)) {
            Some((site, loss)) => {
                format!("It comes from {source}, and {}{} {}.", loser(loss), self.at(site), damage(loss))
            }
            None => format!("It comes from {source}."),
        }
    }
}

fn maker(steps: &[&Step]) -> String {
    let named = |step: &&Step| match &step.event {
        Event::Computed { address, attribute }
        | Event::Replaced { address, attribute }
        | Event::Recomputed { address, attribute } => Some(member(address, attribute)),
        Event::Impure { function } => Some(format!("`{function}()`")),
        _ => None,
    };
    steps.iter().rev().find_map(named).unwrap_or_else(|| "a value that is not known yet".into())
}
