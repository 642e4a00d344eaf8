//! Shows planned values in hovers, grouped by the callers and instances that share them.

use std::fmt::Write;

use foreplan_analysis::Surroundings;
use foreplan_analysis::{Target, for_each_part, mark_evident_secrets};
use foreplan_rules::{Note, explain};
use foreplan_syntax::{Block, Expr};
use foreplan_value::{AtPlan, Event, Marks, Trail, Value};

use crate::uses::Use;
use crate::{Document, markdown};

const MAX_USES: usize = 100;
const MAX_GROUPS: usize = 5;
const MAX_NAMES: usize = 3;
const MAX_TRAILS: usize = 2;
const MAX_LINES: usize = 24;
const MAX_COLUMNS: usize = 160;
/// Values whose first bytes are equal up to this limit count as the same.
const MAX_BYTES: usize = 16_384;

/// The instances that have the same value, and that value in Markdown.
struct ValueGroup {
    names: Vec<String>,
    shown: String,
}

impl Document<'_> {
    /// Describes the values of an expression. Each is prefixed with `name`, unless that is empty.
    pub(super) fn value_sections(&self, name: &str, expr: &Expr, around: &Surroundings) -> Vec<String> {
        let mut uses = self.uses();
        // If no caller creates an instance of this module, plan it alone with its defaults.
        let alone = uses.is_empty().then(|| self.checker.plan(&self.module.folder));
        uses.extend(alone.iter().flat_map(|plan| self.uses_in(plan)));
        let mut results = Vec::new();
        for used in uses.iter().take(MAX_USES) {
            for frame in self.frames(used, around) {
                let result = self.evaluate(used, &frame, expr);
                results.push((label(used, &frame.key.to_string(), uses.len()), frame.is_hypothetical, result));
            }
        }
        let is_hypothetical = results.iter().all(|(_, is_hypothetical, _)| *is_hypothetical);
        results.retain(|(_, it, _)| *it == is_hypothetical);
        // An expression that fails in only some instances is usually on a branch that they do not take.
        if is_hypothetical || results.iter().any(|(.., result)| result.is_ok()) {
            results.retain(|(.., result)| result.is_ok());
        }
        // A library is planned as a root, where an input with no value counts as known.
        let is_own_root = uses.iter().all(|used| used.instance.node.address.is_empty());
        let depends_on_callers = is_own_root && self.is_called(&self.module) && self.reads_input(expr);
        let mut groups = Vec::new();
        for (label, _, result) in results {
            let shown = match result {
                // For groups that are not shown, only their number matters.
                Ok(value) => self.show(name, &value, groups.len() <= MAX_GROUPS, depends_on_callers),
                Err(error) => format!("This expression cannot be evaluated: {}.", markdown::prose(&error.to_string())),
            };
            add(&mut groups, label, shown);
        }
        let mut sections = sections(&groups, false);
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
        let uses = self.uses();
        let (mut groups, mut is_always) = (Vec::new(), true);
        for used in uses.iter().take(MAX_USES) {
            for instance in used.instance.resource_of(block).into_iter().flat_map(|plan| &plan.instances) {
                let Some(trail) = instance.deferral() else {
                    is_always = false;
                    continue;
                };
                let notes = self.routes(trail).into_iter().map(|notes| self.list(&notes));
                let parts: Vec<String> = ["**Read during apply**".into()].into_iter().chain(notes).collect();
                add(&mut groups, label(used, "", uses.len()), parts.join("\n\n") + &assumptions(trail));
            }
        }
        sections(&groups, !is_always)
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
        shown + &assumptions(&value.trail)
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

fn label(used: &Use, key: &str, uses: usize) -> String {
    match key {
        _ if uses == 1 => key.into(),
        "" => used.name.clone(),
        _ => format!("{key} in {}", used.name),
    }
}

fn add(groups: &mut Vec<ValueGroup>, name: String, shown: String) {
    match groups.iter_mut().find(|group| group.shown == shown) {
        Some(group) if group.names.contains(&name) => {}
        Some(group) => group.names.push(name),
        None => groups.push(ValueGroup { names: vec![name], shown }),
    }
}

fn sections(groups: &[ValueGroup], always_named: bool) -> Vec<String> {
    let mut sections = Vec::new();
    let mut heading = &Vec::new();
    for ValueGroup { names, shown } in groups.iter().take(MAX_GROUPS) {
        let named: Vec<String> = names.iter().filter(|it| !it.is_empty()).map(|it| markdown::code(it)).collect();
        if (groups.len() > 1 || always_named) && !named.is_empty() && heading != names {
            let more =
                if named.len() > MAX_NAMES { format!(" and {} more", named.len() - MAX_NAMES) } else { "".into() };
            sections.push(format!("For {}{more}:", named[..named.len().min(MAX_NAMES)].join(", ")));
        }
        heading = names;
        sections.push(shown.clone());
    }
    sections
        .extend((groups.len() > MAX_GROUPS).then(|| "Other instances have other values, which are not shown.".into()));
    sections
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
    assumptions.truncate(MAX_NAMES);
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
