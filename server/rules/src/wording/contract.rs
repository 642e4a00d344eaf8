//! A module's contract in words, for the command, the editor and the findings alike.

use foreplan_analysis::contract::{Clause, Contract, Input, InputVerdict, Need};
use foreplan_analysis::{Location, Module};
use foreplan_syntax::Name;
use foreplan_value::{Event, Step, Type};

use super::{Wording, explain};
use crate::finding::Note;

/// What a caller may pass to a module before it is known.
#[derive(Debug, Clone)]
pub struct Terms {
    /// Sorted by name.
    pub inputs: Vec<InputTerms>,
    pub depends_on: Term,
}

#[derive(Debug, Clone)]
pub struct InputTerms {
    pub name: Name,
    pub whole: Term,
    pub leaves: Term,
}

/// One verdict, with its place and its reason.
#[derive(Debug, Clone)]
pub struct Term {
    pub verdict: InputVerdict,
    /// None if it works.
    pub location: Option<Location>,
    pub trail: Vec<Note>,
    /// Such as "Its length must be known at plan time when `var.create` is true".
    pub demand: String,
    /// Such as "`count` of `aws_subnet.private` needs it". Empty if it works.
    pub reason: String,
}

impl InputTerms {
    /// Those that tell a caller something, the stricter verdict first. Empty if it may be unknown.
    pub fn demands(&self) -> Vec<&Term> {
        let whole = Some(&self.whole).filter(|whole| whole.verdict > self.leaves.verdict);
        whole.into_iter().chain([&self.leaves]).filter(|term| term.verdict != InputVerdict::Works).collect()
    }
}

impl Wording<'_> {
    pub(crate) fn terms(&self, module: &Module, contract: &Contract) -> Terms {
        let demand = match contract.depends_on.verdict {
            InputVerdict::Works => "The call may have `depends_on`",
            InputVerdict::Unseen => "The call may not bear `depends_on`",
            _ => "The call cannot have `depends_on`",
        };
        let inputs = contract.inputs.iter().map(|input| self.input_terms(module, input)).collect();
        Terms { inputs, depends_on: self.term(&contract.depends_on, demand) }
    }

    pub(crate) fn input_terms(&self, module: &Module, input: &Input) -> InputTerms {
        let all = match input.leaves.verdict {
            InputVerdict::Works => "May be known only after apply",
            InputVerdict::Unseen => "May have to be known at plan time",
            _ => "Must be known at plan time",
        };
        let shape = match (input.whole.verdict, module.variable_type(&input.name)) {
            (verdict, _) if verdict == input.leaves.verdict => all,
            (InputVerdict::Unseen, _) => "Its shape may have to be known at plan time",
            (_, Type::Map(_)) => "Its keys must be known at plan time",
            (_, Type::List(_) | Type::Set(_) | Type::Tuple(_)) => "Its length must be known at plan time",
            _ => "Its shape must be known at plan time",
        };
        let (whole, leaves) = (self.term(&input.whole, shape), self.term(&input.leaves, all));
        InputTerms { name: input.name.clone(), whole, leaves }
    }

    pub(crate) fn term(&self, Clause { verdict, need, .. }: &Clause, demand: &str) -> Term {
        let Some(need) = need else {
            let (location, trail, reason) = Default::default();
            return Term { verdict: *verdict, location, trail, demand: demand.into(), reason };
        };
        let unless = need.way_round.iter().map(|flag| format!(", unless `var.{flag}` is set")).collect::<String>();
        let demand = format!("{demand}{}{unless}", when(need));
        Term {
            verdict: *verdict,
            location: self.place_of(need),
            trail: self.way_to(need),
            demand,
            reason: reason(need),
        }
    }

    /// The place that needs the value, or the last on the way there that is the user's own.
    fn place_of(&self, need: &Need) -> Option<Location> {
        let inputs = need.steps.iter().rev().filter(|step| matches!(step.event, Event::Input { .. }));
        let sites = [need.site].into_iter().chain(inputs.map(|step| step.site)).chain(need.calls.iter().rev().copied());
        let places: Vec<Location> = sites.filter_map(|site| self.store.locate(site)).collect();
        let is_call_or_sink = |place: &&Location| !place.text().starts_with("variable ");
        places.iter().filter(is_call_or_sink).find(|place| self.root.owns(place.path())).or(places.first()).cloned()
    }

    fn way_to(&self, need: &Need) -> Vec<Note> {
        let note = |site, message| Some(Note { location: self.store.locate(site)?, message });
        let conditions = need.conditions.iter().map(|it| (it.site, format!("`var.{}` is {}", it.variable, it.state)));
        // The first two are the variable, and the imagined call's argument for it.
        let steps: Vec<&Step> = need.steps.iter().collect();
        let mut steps = explain(self.store, &steps);
        steps.dedup_by(|argument, variable| {
            argument.location == variable.location && argument.message.starts_with("into ")
        });
        let last = match need.by {
            Some(by) => format!("`{}` must be known during the plan", by.keyword()),
            None => format!("{} cannot be seen", need.address),
        };
        conditions.filter_map(|(site, message)| note(site, message)).chain(steps).chain(note(need.site, last)).collect()
    }
}

/// Such as " when `var.create` is true", or nothing.
pub fn when(need: &Need) -> String {
    let states: Vec<String> =
        need.conditions.iter().map(|it| format!("`var.{}` is {}", it.variable, it.state)).collect();
    if states.is_empty() { String::new() } else { format!(" when {}", states.join(" and ")) }
}

fn reason(need: &Need) -> String {
    let Some(by) = need.by else { return format!("it reaches `{}`, which cannot be seen", need.address) };
    let lookup = need.steps.iter().find_map(|step| match &step.event {
        Event::ReadLate { address, .. } => Some(address),
        _ => None,
    });
    let what = lookup.map_or("it".into(), |address| format!("`{address}`, which it defers"));
    match need.others.len() {
        0 => format!("`{}` of `{}` needs {what}", by.keyword(), need.address),
        1 => format!("`{}` of `{}` and 1 other block need {what}", by.keyword(), need.address),
        others => format!("`{}` of `{}` and {others} other blocks need {what}", by.keyword(), need.address),
    }
}
