//! Describes trails and causes in words.

mod contract;
mod forecast;
mod names;
mod planned;
mod routes;

use std::path::Path;

use foreplan_analysis::Store;
use foreplan_syntax::Name;
use foreplan_value::{Change, Event, Loss, Misplan, Site, Step, Wait};

use crate::finding::Note;

pub use contract::{InputTerms, Term, Terms, when};
pub use forecast::{Forecast, INCONSISTENT_PLAN, USE_KNOWN_VALUE};
pub use names::{closest, did_you_mean, is_misspelling, listed, quoted_or, sentence};
pub use planned::{planned_clause, root_cause_clause};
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
        Event::Computed { address, attribute } => format!("{} is not known until apply", member(address, attribute)),
        Event::ReadLate { address, attribute } => format!("{} is not read until apply", member(address, attribute)),
        Event::Waits { reason: Wait::ModuleDependsOn, holder, target } => {
            format!("`depends_on` makes every data source in `{holder}` wait for `{target}`")
        }
        Event::Waits { reason: Wait::DependsOn, holder, target } => {
            format!("`depends_on` makes `{holder}` wait for `{target}`")
        }
        Event::Waits { reason: Wait::Reference, holder, target } => {
            format!("this reference makes `{holder}` wait for `{target}`")
        }
        Event::Waits { reason: Wait::Condition, holder, .. } => {
            format!("a precondition or postcondition makes `{holder}` wait for everything that it depends on")
        }
        Event::Impure { function } => format!("`{function}()` returns a different result in each run"),
        Event::Misplanned(Misplan::SetOrder) => "a set with an unknown element is sorted here".into(),
        Event::Misplanned(Misplan::MatchKeys) => "`matchkeys` assumes that an unknown value matches nothing".into(),
        Event::Change(change @ Change::Planned { .. }) => change_clause(change),
        Event::Change(change) => format!("suppose that {}", change_clause(change)),
        Event::Replaced { address, attribute } => {
            format!("`{address}` is then replaced, so its `{attribute}` becomes unknown")
        }
        Event::Recomputed { address, attribute } => {
            format!("`{address}` is then updated, so its `{attribute}` becomes unknown")
        }
        Event::Stale { address, attribute, .. } => {
            format!("the plan keeps the old value of {}, but the apply changes it", member(address, attribute))
        }
        Event::FileRead { path } => format!("{} is read during the plan", file_name(path)),
        Event::Undecided => "the result of this cannot be determined from the configuration".into(),
        Event::Local { name } => format!("the value passes through `local.{name}`"),
        Event::Input { address, name } => format!("the value is passed to `{address}` as `{name}`"),
        Event::Output { address, name } => format!("the value is returned by `{address}` as `{name}`"),
        Event::Argument { address, name } => format!("the value passes through {}", member(address, name)),
        Event::Lost(loss) => format!("{} {}", loss_cause(loss), loss_effect(loss)),
        Event::Default { .. } | Event::Assumed(_) | Event::Sensitive | Event::PastLimit(_) => return None,
    })
}

pub fn member(address: &Name, attribute: &Name) -> String {
    if attribute.is_empty() { format!("`{address}`") } else { format!("`{address}.{attribute}`") }
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn change_clause(change: &Change) -> String {
    match change {
        Change::Variable(name) => format!("`var.{name}` changes"),
        Change::File(path) => format!("{} is edited", file_name(path)),
        Change::Retag { address } => format!("a tag of `{address}` changes"),
        Change::Edit { address, argument } => format!("`{argument}` of `{address}` changes"),
        Change::Grow { address } => format!("`{address}` gets a new instance"),
        Change::Planned { address, event } => planned_clause(address, event),
        Change::Within { address } => format!("anything in `{address}` changes"),
    }
}

fn loss_cause(loss: &Loss) -> String {
    match loss {
        Loss::Function(name) => format!("the call of `{name}`"),
        Loss::Key => "an unknown key".into(),
        Loss::Filter => "an unknown `if` clause".into(),
        Loss::Condition => "an unknown condition".into(),
        Loss::SetType { variable } => format!("the type constraint of `var.{variable}`"),
    }
}

fn loss_effect(loss: &Loss) -> &'static str {
    const MAKES_SET: &str = "creates a set, whose size is unknown while any of its elements is unknown";
    match loss {
        Loss::Function(name) if name == "toset" || name.starts_with("set") => MAKES_SET,
        Loss::SetType { .. } => MAKES_SET,
        Loss::Function(_) => "makes the whole result unknown",
        Loss::Key | Loss::Filter => "makes the whole collection unknown",
        Loss::Condition => "makes the result unknown",
    }
}

/// Describes places and causes in full, because a message may be shown without its trail.
pub struct Wording<'a> {
    pub store: &'a Store,
    pub root: &'a foreplan_analysis::Root,
    /// The changes are those of a saved plan.
    pub is_saved: bool,
}

impl Wording<'_> {
    /// The change at the start of a route, such as "when `var.name` changes".
    pub fn when_changed(&self, origin: &Step) -> String {
        match &origin.event {
            _ if self.is_saved => root_cause_clause(origin).map_or("in this plan".into(), |it| format!("because {it}")),
            Event::Change(change) => format!("when {}", change_clause(change)),
            _ => "on every run".into(),
        }
    }

    /// Such as ` at main.tf:28`, or nothing for a node with no place.
    pub fn at(&self, site: Site) -> String {
        let place = self.store.locate(site).map(|place| place.as_written());
        place.map(|place| format!(" at {}:{}", self.root.name_of(place.path()), place.start().line)).unwrap_or_default()
    }

    /// Sentences that say where the unknown value of a route comes from, and what spreads it to a whole collection.
    pub fn source(&self, steps: &[&Step]) -> String {
        let source = match deferred_read(steps) {
            Some((data, wait)) => {
                let reason = match wait {
                    Some((site, Wait::ModuleDependsOn | Wait::DependsOn, _)) => {
                        format!("of `depends_on`{}", self.at(site))
                    }
                    Some((_, Wait::Reference, target)) => format!("it refers to `{target}`"),
                    Some((site, Wait::Condition, _)) => {
                        format!("it has a precondition or postcondition{}", self.at(site))
                    }
                    None => format!("it needs {}", origin(steps)),
                };
                format!("`{data}`, which is not read until apply because {reason}")
            }
            None => origin(steps),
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
        let spread = losses.min_by_key(|(_, loss)| rank(loss)).map(|(site, loss)| match loss {
            Loss::Condition => format!(" It is used in the condition{}.", self.at(site)),
            _ => format!(" On its way here, {}{} {}.", loss_cause(loss), self.at(site), loss_effect(loss)),
        });
        format!("The unknown value comes from {source}.{}", spread.unwrap_or_default())
    }
}

/// How to keep the value of a route known. `otherwise` is the advice for a value that no delayed data source supplies.
pub fn remedy<'a>(steps: &[&Step], otherwise: &'a str) -> &'a str {
    match deferred_read(steps).and_then(|(_, wait)| wait) {
        Some((_, Wait::ModuleDependsOn, _)) => {
            "Remove `depends_on` from the module call, or read the data source \
             outside the module and pass in the value."
        }
        Some((_, Wait::DependsOn, _)) => {
            "Remove `depends_on` from the data source, or take the value from the resource that creates the object."
        }
        Some((_, Wait::Reference, _)) => {
            "Take the value from a resource instead of from the data source, or remove the data source's reference."
        }
        Some((_, Wait::Condition, _)) | None => otherwise,
    }
}

/// Where and why a data source waits, and for what.
type Waiting<'a> = (Site, &'a Wait, &'a Name);

/// The first data source of a route that is read during the apply, and what makes it wait.
fn deferred_read<'a>(steps: &[&'a Step]) -> Option<(&'a Name, Option<Waiting<'a>>)> {
    let (index, address) = steps.iter().enumerate().find_map(|(index, step)| match &step.event {
        Event::ReadLate { address, .. } => Some((index, address)),
        _ => None,
    })?;
    let wait = steps[..index].iter().rev().find_map(|step| match &step.event {
        Event::Waits { reason, target, .. } => Some((step.site, reason, target)),
        _ => None,
    });
    Some((address, wait))
}

fn origin(steps: &[&Step]) -> String {
    let named = |step: &&Step| match &step.event {
        Event::Computed { address, attribute }
        | Event::Replaced { address, attribute }
        | Event::Recomputed { address, attribute } => Some(member(address, attribute)),
        Event::Impure { function } => Some(format!("`{function}()`")),
        _ => None,
    };
    steps.iter().rev().find_map(named).unwrap_or_else(|| "something that does not exist yet".into())
}
