//! Shows planned values in hovers, for each caller, instance and environment.

use std::fmt::Write;

use foreplan_analysis::Surroundings;
use foreplan_analysis::{Plan, Target, for_each_part, mark_evident_secrets};
use foreplan_rules::{Note, explain};
use foreplan_syntax::{Block, Expr};
use foreplan_value::{AtPlan, Event, Marks, Trail, Value};

use super::groups::{Compared, MAX_ENVIRONMENTS, ValueGroups, omission_note};
use crate::uses::Use;
use crate::{Document, markdown};

/// How many module instances are evaluated in one environment.
const MAX_USES: usize = 100;
/// No further environment is compared once this many module instances are evaluated in total.
const MAX_USES_IN_ALL: usize = 200;
const MAX_ASSUMPTIONS: usize = 3;
const MAX_TRAILS: usize = 2;
const MAX_LINES: usize = 24;
const MAX_COLUMNS: usize = 160;
/// Values whose first bytes are equal up to this limit count as the same.
const MAX_BYTES: usize = 16_384;

/// The module instances that a hover evaluates, starting with those of the active environment.
struct Sample<'a> {
    uses: Vec<(Use<'a>, Option<Compared<'a>>)>,
    /// Says which environments are left out.
    note: Option<String>,
}

impl Sample<'_> {
    /// Names an instance of a block. The module instance is named only if there are several.
    fn label(&self, used: &Use, key: &str) -> String {
        match key {
            _ if self.uses.iter().all(|(other, _)| other.name == used.name) => key.into(),
            "" => used.name.clone(),
            _ => format!("{key} in {}", used.name),
        }
    }
}

impl Document<'_> {
    fn sample(&self) -> Sample<'_> {
        let has_module = |plan: &Plan| plan.root.tree.all().iter().any(|node| node.module.folder == self.module.folder);
        let roots: Vec<_> =
            self.plans_by_root().iter().filter(|plans| plans.iter().any(|it| has_module(&it.plan))).collect();
        let total = roots.iter().map(|plans| plans.len()).max().unwrap_or_default();
        // Each round takes the next environment of every root.
        let (mut found, mut rounds) = (Vec::new(), 0);
        while rounds < total.min(MAX_ENVIRONMENTS) && found.len() < MAX_USES_IN_ALL {
            let next = roots.iter().filter_map(|plans| Some((plans.get(rounds)?, plans.len())));
            let uses = next.flat_map(|(it, count)| {
                self.uses_in(&it.plan).into_iter().map(move |used| (used, &it.environment, count))
            });
            found.extend(uses.take(MAX_USES));
            rounds += 1;
        }
        let uses = found
            .into_iter()
            .map(|(used, environment, count)| (used, Some(Compared { environment, count: count.min(rounds) })));
        let mut uses: Vec<_> = uses.collect();
        uses.sort_by_key(|(_, compared)| !compared.is_some_and(|it| self.checker.is_selected(it.environment)));
        Sample { uses, note: omission_note(rounds, total) }
    }

    /// Describes the values of an expression. Each is prefixed with `name`, unless that is empty.
    pub(super) fn value_sections(&self, name: &str, expr: &Expr, around: &Surroundings) -> Vec<String> {
        let mut sample = self.sample();
        // If no caller creates an instance of this module, plan it alone with its defaults.
        let alone = sample.uses.is_empty().then(|| self.checker.plan(&self.module.folder));
        sample.uses.extend(alone.iter().flat_map(|plan| self.uses_in(plan)).map(|used| (used, None)));
        let mut results = Vec::new();
        for (used, compared) in &sample.uses {
            for frame in self.frames(used, around) {
                let (label, result) = (sample.label(used, &frame.key.to_string()), self.evaluate(used, &frame, expr));
                results.push(((label, *compared), frame.is_hypothetical, result));
            }
        }
        let is_hypothetical = results.iter().all(|(_, is_hypothetical, _)| *is_hypothetical);
        results.retain(|(_, it, _)| *it == is_hypothetical);
        // An expression that fails in only some instances is usually on a branch that they do not take.
        if is_hypothetical || results.iter().any(|(.., result)| result.is_ok()) {
            results.retain(|(.., result)| result.is_ok());
        }
        // A library is planned as a root, where an input with no value counts as known.
        let is_own_root = sample.uses.iter().all(|(used, _)| used.instance.node.address.is_empty());
        let depends_on_callers = is_own_root && self.is_called(&self.module) && self.reads_input(expr);
        let mut groups = ValueGroups::default();
        for ((label, compared), _, result) in results {
            let assumed = result.as_ref().map(|value| assumptions(&value.trail)).unwrap_or_default();
            let shown = match result {
                // For groups that are not shown, only their number matters.
                Ok(value) => self.show(name, &value, !groups.is_full(), depends_on_callers),
                Err(error) => format!("This expression cannot be evaluated: {}.", markdown::prose(&error.to_string())),
            };
            groups.add(label, compared, shown, assumed);
        }
        let mut sections = groups.sections(self.checker, false);
        sections.extend(sample.note.filter(|_| !sections.is_empty()));
        sections.extend(
            is_hypothetical.then(|| "With the current inputs, the plan creates no instance of this block.".into()),
        );
        sections
    }

    fn reads_input(&self, expr: &Expr) -> bool {
        let (mut pending, mut seen) = (vec![self.at(expr)], rustc_hash::FxHashSet::default());
        while let Some(expr) = pending.pop() {
            for reference in foreplan_analysis::references_in(&self.module, expr) {
                match reference.target {
                    Target::Variable(_) => return true,
                    Target::Local(index) if seen.insert(index) => {
                        pending.push(self.module.locals[index].attribute().expr())
                    }
                    _ => {}
                }
            }
        }
        false
    }

    /// Explains why a data source is read during apply. Empty if it is read during the plan.
    pub(super) fn deferral_section(&self, block: &Block) -> Vec<String> {
        let (sample, mut groups, mut is_always) = (self.sample(), ValueGroups::default(), true);
        for (used, compared) in &sample.uses {
            for instance in used.instance.resource_of(block).into_iter().flat_map(|plan| &plan.instances) {
                let Some(trail) = instance.deferral() else {
                    is_always = false;
                    continue;
                };
                let notes = self.routes(trail).into_iter().map(|notes| self.list(&notes));
                let parts: Vec<String> = ["**Read during apply**".into()].into_iter().chain(notes).collect();
                groups.add(sample.label(used, ""), *compared, parts.join("\n\n"), assumptions(trail));
            }
        }
        groups.sections(self.checker, !is_always)
    }

    fn show(&self, name: &str, value: &Value, with_trails: bool, depends_on_callers: bool) -> String {
        let prefix = if name.is_empty() { String::new() } else { format!("{name} = ") };
        let mut shown = markdown::code_block(&(prefix + &abridged(&mark_evident_secrets(value))));
        if let Some(opaque) = value.as_opaque().filter(|_| !value.trail.has(Marks::SENSITIVE)) {
            shown += match opaque.at_plan {
                AtPlan::Known if depends_on_callers => "\nThe value depends on the inputs that the caller passes.",
                AtPlan::Known if !value.holds_unknown() => {
                    "\nThe value is known at plan time, but cannot be determined from the configuration."
                }
                AtPlan::Known => "",
                AtPlan::Unseen => "\nForeplan cannot determine whether this value is known at plan time.",
            };
        }
        let mut trails: Vec<Vec<Note>> = Vec::new();
        for_each_part(value, Marks::UNKNOWN, &mut |_, part| {
            // The attributes of a whole resource are unknown for an obvious reason, so they get no explanation.
            let is_plain = || value.trail.has(Marks::OF_THE_WHOLE);
            if with_trails && trails.len() < MAX_TRAILS && part.is_unknown() && !is_plain() {
                let new: Vec<_> = self.routes(&part.trail).into_iter().filter(|it| !trails.contains(it)).collect();
                trails.extend(new);
            }
        });
        for (index, notes) in trails.iter().take(MAX_TRAILS).enumerate() {
            shown += &format!(
                "\n\n{}\n\n{}",
                if index == 0 { "Why it is not known until apply:" } else { "Another reason:" },
                self.list(notes)
            );
        }
        shown
    }

    fn routes(&self, trail: &Trail) -> Vec<Vec<Note>> {
        let routes = trail.routes(Marks::UNKNOWN);
        let notes = routes.iter().map(|route| explain(self.checker.store(), &route.steps));
        notes.filter(|notes| !notes.is_empty()).take(MAX_TRAILS).collect()
    }

    fn list(&self, notes: &[Note]) -> String {
        let item = |(index, note): (usize, &Note)| {
            let place = markdown::code(&self.place(&note.location));
            format!("{}. {} ({place})", index + 1, markdown::prose(&note.message))
        };
        notes.iter().enumerate().map(item).collect::<Vec<_>>().join("\n")
    }
}

/// Describes the defaults and assumptions that a value depends on.
fn assumptions(trail: &Trail) -> String {
    let assumption = |step: &foreplan_value::Step| match &step.event {
        Event::Default { variable } => Some(format!("This assumes that `var.{variable}` has its default value.")),
        Event::Assumed(what) => Some(format!("This assumes that {}.", what.clause(" here"))),
        _ => None,
    };
    let steps = trail.steps(Marks::DEFAULT | Marks::BY_DEFAULT | Marks::ASSUMED | Marks::OTHER_STATE);
    let mut assumptions: Vec<String> = steps.into_iter().filter_map(assumption).collect();
    assumptions.sort();
    assumptions.dedup();
    assumptions.truncate(MAX_ASSUMPTIONS);
    if assumptions.is_empty() { String::new() } else { format!("\n\n{}", markdown::prose(&assumptions.join(" "))) }
}

/// A string buffer that returns an error once it is full.
struct Capped(String);

impl Write for Capped {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.0.push_str(&text[..text.floor_char_boundary(MAX_BYTES)]);
        if self.0.len() < MAX_BYTES { Ok(()) } else { Err(std::fmt::Error) }
    }
}

fn abridged(value: &Value) -> String {
    let mut whole = Capped(String::new());
    let is_cut = write!(whole, "{value}").is_err() || whole.0.lines().count() > MAX_LINES;
    let shorten = |line: &str| match line.char_indices().nth(MAX_COLUMNS) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line.to_owned(),
    };
    let lines = whole.0.lines().take(MAX_LINES).map(shorten);
    lines.chain(is_cut.then(|| "…".into())).collect::<Vec<_>>().join("\n")
}
