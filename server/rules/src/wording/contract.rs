//! Describes a module's contract in words, for the `contract` command, the editor and findings.

use foreplan_analysis::contract::{Clause, Contract, Input, InputVerdict, Need};
use foreplan_analysis::{Location, Module};
use foreplan_syntax::Name;
use foreplan_value::{Event, Type};

use super::{Wording, explain};
use crate::finding::Note;

/// Which inputs of a module must be known at plan time, and whether a call may use `depends_on`.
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

/// One requirement of a contract, with its location and its reason.
#[derive(Debug, Clone)]
pub struct Term {
    pub verdict: InputVerdict,
    /// The place that needs the value. None if there is no requirement.
    pub location: Option<Location>,
    pub trail: Vec<Note>,
    /// The requirement, such as "The length of this value must be known at plan time when `var.create` is true".
    pub demand: String,
    /// A clause such as "`count` of `aws_subnet.private` depends on this input". Empty if there is no requirement.
    pub reason: String,
}

impl InputTerms {
    /// Returns the requirements on this input, the stricter one first. Empty if the input accepts an unknown value.
    pub fn demands(&self) -> Vec<&Term> {
        let whole = Some(&self.whole).filter(|whole| whole.verdict > self.leaves.verdict);
        whole.into_iter().chain([&self.leaves]).filter(|term| term.verdict != InputVerdict::Works).collect()
    }
}

impl Wording<'_> {
    pub(crate) fn terms(&self, module: &Module, contract: &Contract) -> Terms {
        let demand = match contract.depends_on.verdict {
            InputVerdict::Works => "A call of this module can use `depends_on`",
            InputVerdict::Unseen => "The plan might fail if a call of this module uses `depends_on`",
            _ => "A call of this module cannot use `depends_on`",
        };
        let inputs = contract.inputs.iter().map(|input| self.input_terms(module, input)).collect();
        Terms { inputs, depends_on: self.term(&contract.depends_on, demand) }
    }

    pub(crate) fn input_terms(&self, module: &Module, input: &Input) -> InputTerms {
        let all = match input.leaves.verdict {
            InputVerdict::Works => "Accepts a value that is not known until apply",
            InputVerdict::Unseen => "This value might have to be known at plan time",
            _ => "This value must be known at plan time",
        };
        let shape = match (input.whole.verdict, module.variable_type(&input.name)) {
            (verdict, _) if verdict == input.leaves.verdict => all,
            (InputVerdict::Unseen, _) => {
                "The structure of this value (its length or keys) might have to be known at plan time"
            }
            (_, Type::Map(_)) => "The keys of this map must be known at plan time",
            (_, Type::List(_) | Type::Set(_) | Type::Tuple(_)) => "The length of this value must be known at plan time",
            _ => "The structure of this value (its length or keys) must be known at plan time",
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

    /// Returns the place that needs the value, or else the last place on the way there that is in the user's own files.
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
        let mut steps: Vec<Note> = Vec::new();
        for step in &need.steps {
            let Some(next) = explain(self.store, &[step]).pop() else { continue };
            // The analysis simulates a call of the module, and that call's argument has the variable's location.
            let is_input = matches!(step.event, Event::Input { .. });
            if !steps.last().is_some_and(|last| *last == next || is_input && last.location == next.location) {
                steps.push(next);
            }
        }
        let last = match need.by {
            Some(by) => format!("`{}` must be known during the plan", by.keyword()),
            None => format!("the source of {} is not available", need.address),
        };
        conditions.filter_map(|(site, message)| note(site, message)).chain(steps).chain(note(need.site, last)).collect()
    }
}

/// Describes the conditions of a requirement, such as " when `var.create` is true". Empty if there are none.
pub fn when(need: &Need) -> String {
    let states: Vec<String> =
        need.conditions.iter().map(|it| format!("`var.{}` is {}", it.variable, it.state)).collect();
    if states.is_empty() { String::new() } else { format!(" when {}", states.join(" and ")) }
}

fn reason(need: &Need) -> String {
    let Some(by) = need.by else {
        return format!("a value is passed to `{}`, whose source is not available", need.address);
    };
    let lookup = need.steps.iter().find_map(|step| match &step.event {
        Event::ReadLate { address, .. } => Some(address),
        _ => None,
    });
    let what =
        lookup.map_or("this input".into(), |address| format!("`{address}`, which would then not be read until apply"));
    match need.others.len() {
        0 => format!("`{}` of `{}` depends on {what}", by.keyword(), need.address),
        1 => format!("`{}` of `{}` and of 1 other block depend on {what}", by.keyword(), need.address),
        others => format!("`{}` of `{}` and of {others} other blocks depend on {what}", by.keyword(), need.address),
    }
}
