//! The single experiments that can be made on a resource type: validate, create, and change what was created.

use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use anyhow::Result;
use foreplan_schemas::{Block, Sdk};

use super::draft::{Draft, Pick, Picks};
use super::member::{self, is_within};
use super::record::{Outcome, Planned, Record};
use super::state::{self, Filling};
use crate::plugin::{Failure, Plan, PlanRequest, Planner, Value, dotted};

/// A call costs about as much as the schema is large, so calls times members is what is bounded.
const WORK_LIMIT: usize = 1_500_000;
/// Beyond this many members, even one call is slow, and only the top level is probed.
const SIZE_LIMIT: usize = 2_000;
/// Each crash costs a restart, which takes seconds.
const CRASH_LIMIT: usize = 4;

pub struct Bench<'a> {
    planner: &'a mut dyn Planner,
    pub root: &'a Block,
    pub draft: Draft<'a>,
    pub filling: Filling,
    pub record: Record,
    /// False for a type whose create cannot be planned without a cloud.
    pub can_create: bool,
    /// The old SDK lists these even in a create plan. Whatever else replaces does so by the provider's own logic.
    pub marked_replacing: BTreeSet<String>,
    call_limit: usize,
    /// By state and configuration, since many experiments share a plan.
    plans: HashMap<[Vec<u8>; 2], Rc<Plan>>,
    /// Why the latest plan failed.
    pub refusal: String,
    /// Whether the latest failure taught better samples, so that trying again may help.
    pub has_learnt: bool,
}

/// A resource as if it had been applied.
pub struct Existing {
    pub picks: Picks,
    pub config: Value,
    pub state: Value,
}

/// What an update plan does.
#[derive(Default)]
pub struct Effect {
    pub replaced_for: BTreeSet<String>,
    turned_unknown: BTreeSet<String>,
    /// Top-level names.
    pub changed: BTreeSet<String>,
}

impl<'a> Bench<'a> {
    pub fn new(planner: &'a mut dyn Planner, resource: &str, root: &'a Block) -> Self {
        let size = member::size(root);
        Self {
            planner,
            can_create: true,
            marked_replacing: BTreeSet::new(),
            root,
            draft: Draft::new(root),
            filling: Filling::Samples,
            record: Record { resource: resource.to_owned(), ..Record::default() },
            call_limit: if size > SIZE_LIMIT { 0 } else { WORK_LIMIT / size.max(1) },
            plans: HashMap::new(),
            refusal: String::new(),
            has_learnt: false,
        }
    }

    pub fn is_over_budget(&mut self) -> bool {
        self.record.calls >= self.call_limit || self.record.crashes >= CRASH_LIMIT || self.planner.is_short_of_time()
    }

    /// Validates until the provider has nothing more to teach.
    pub fn study(&mut self, picks: &Picks, add_missing: bool, rounds: usize) -> Result<()> {
        for _ in 0..rounds {
            self.record.calls += 1;
            match self.planner.validate(&self.record.resource, &self.draft.write(picks))? {
                Err(Failure::Refused(problems)) if self.draft.learn(&problems, add_missing) => continue,
                Err(Failure::Crashed) => self.record.crashes += 1,
                _ => {}
            }
            break;
        }
        Ok(())
    }

    /// Whether the provider accepts a configuration. If not, `refusal` says why.
    pub fn is_valid(&mut self, config: &Value) -> Result<bool> {
        self.record.calls += 1;
        let verdict = self.planner.validate(&self.record.resource, config)?;
        if let Err(Failure::Refused(problems)) = &verdict {
            self.has_learnt = self.draft.learn(problems, false);
            self.refusal = problems.iter().map(|problem| format!("{} {} ", problem.path, problem.message)).collect();
        }
        Ok(verdict.is_ok())
    }

    pub fn plan(&mut self, prior: &Value, config: &Value) -> Result<Option<Rc<Plan>>> {
        self.has_learnt = false;
        if self.record.crashes >= CRASH_LIMIT {
            return Ok(None);
        }
        self.record.calls += 1;
        let question = [prior, config].map(Value::to_msgpack);
        if let Some(known) = self.plans.get(&question) {
            return Ok(Some(known.clone()));
        }
        let request = PlanRequest { prior, proposed: &state::proposed(self.root, prior, config), config };
        match self.planner.plan(&self.record.resource, request)? {
            Ok(plan) => {
                self.record.sdk = if plan.legacy { Sdk::Legacy } else { Sdk::Framework };
                return Ok(Some(self.plans.entry(question).or_insert(Rc::new(plan)).clone()));
            }
            Err(Failure::Refused(problems)) => {
                self.has_learnt = self.draft.learn(&problems, false);
                self.refusal = problems.iter().flat_map(|problem| problem.message.chars()).take(400).collect();
            }
            Err(Failure::Crashed) => {
                self.record.crashes += 1;
                self.refusal = "the provider crashed or hung".to_owned();
            }
        }
        Ok(None)
    }

    /// Plans a create, and notes what it holds for everything that was left out.
    pub fn create(&mut self, picks: &Picks) -> Result<Option<Existing>> {
        let config = self.draft.write(picks);
        let Some(plan) = self.plan(&Value::Null, &config)? else { return Ok(None) };
        self.marked_replacing.extend(plan.requires_replace.iter().map(|path| dotted(path)));
        let is_second = picks.get("") == Some(&Pick::Sample(1));
        state::each_unset(self.root, "", &config, [&plan.state], &mut |path, [value]| {
            let planned = match value {
                Value::Unknown => Planned::Unknown,
                _ => value.to_json().map_or(Planned::PartlyUnknown, |json| Planned::Json(json.to_string())),
            };
            let unset = self.record.unset.entry(path).or_default();
            *(if is_second { &mut unset.under_second } else { &mut unset.under_first }) = true;
            if unset.seen.len() < 2 && !unset.seen.contains(&planned) {
                unset.seen.push(planned);
            }
        });
        let state = state::applied(&self.draft, self.root, "", &plan.state, self.filling);
        Ok(Some(Existing { picks: picks.clone(), config, state }))
    }

    pub fn existing(&mut self, picks: &Picks) -> Result<Option<Existing>> {
        if self.can_create { self.create(picks) } else { Ok(Some(self.assume_created(picks))) }
    }

    fn assume_created(&self, picks: &Picks) -> Existing {
        let config = self.draft.write(picks);
        let planned = state::proposed(self.root, &Value::Unknown, &config);
        Existing {
            picks: picks.clone(),
            state: state::applied(&self.draft, self.root, "", &planned, self.filling),
            config,
        }
    }

    pub fn update(&mut self, existing: &Existing, picks: &Picks) -> Result<Option<Effect>> {
        self.effect(existing, &self.draft.write(picks))
    }

    /// What a plan does when nothing has changed. All of it comes from the state being made up.
    pub fn noise(&mut self, existing: &Existing) -> Result<Option<Effect>> {
        self.effect(existing, &existing.config)
    }

    fn effect(&mut self, existing: &Existing, config: &Value) -> Result<Option<Effect>> {
        let prior = &existing.state;
        let Some(plan) = self.plan(prior, config)? else { return Ok(None) };
        // Terraform also ignores a path whose value stays the same, unless it is write-only.
        let counts = |path: &&Vec<_>| {
            plan.state.at(path) != prior.at(path)
                || member::find(self.root, &dotted(path)).is_some_and(|member| member.is_write_only())
        };
        let replaced_for = plan.requires_replace.iter().filter(counts).map(|path| dotted(path)).collect();
        let mut turned_unknown = BTreeSet::new();
        state::each_unset(self.root, "", config, [prior, &plan.state], &mut |path, [old, new]| {
            if *new == Value::Unknown && *old != Value::Null {
                turned_unknown.insert(path);
            }
        });
        let names = member::members(self.root).map(|member| member.name());
        let changed = names.filter(|name| !plan.state.get(name).resembles(prior.get(name))).map(ToString::to_string);
        Ok(Some(Effect { replaced_for, turned_unknown, changed: changed.collect() }))
    }

    /// Plans `existing` with `edits`, and records the outcome against the argument at `path`.
    pub fn change(&mut self, existing: &Existing, path: &str, edits: &Picks) -> Result<Option<Outcome>> {
        let mut picks = existing.picks.clone();
        picks.extend(edits.clone());
        if edits.get(path) == Some(&Pick::Absent) {
            picks.retain(|inner, _| inner == path || !is_within(inner, path));
        }
        let Some(mut effect) = self.update(existing, &picks)? else { return Ok(None) };
        let is_known = !edits.values().any(|pick| matches!(pick, Pick::Unknown | Pick::UnknownElement));
        let is_related = |other: &String| is_within(other, path) || is_within(path, other);

        let may_be_noise = !effect.replaced_for.is_empty()
            || (is_known && !effect.turned_unknown.is_empty() && self.record.sdk == Sdk::Legacy);
        if may_be_noise && !effect.replaced_for.contains(path) {
            let Some(noise) = self.noise(existing)? else { return Ok(None) };
            if noise.replaced_for.iter().any(is_related) {
                self.refusal = "it is replaced even when nothing changes".to_owned();
                return Ok(None);
            }
            effect.replaced_for.retain(|path| !noise.replaced_for.contains(path));
            effect.turned_unknown.retain(|path| !noise.turned_unknown.contains(path));
        }

        let member = |path: &str| member::find(self.root, path);
        let is_output = |other: &String| member(other).is_some_and(|member| !member.is_settable());
        let outcome = if effect.replaced_for.iter().any(|other| is_related(other) || is_output(other)) {
            Outcome::Replaces
        } else if !effect.replaced_for.is_empty() {
            Outcome::ReplacesThroughAnother
        } else if effect.changed.contains(member::top_name(path)) || member(path).is_some_and(|m| m.is_write_only()) {
            Outcome::Updates
        } else {
            Outcome::Ignored
        };

        let changes = self.record.changes.entry(path.to_owned()).or_default();
        if is_known { &mut changes.known } else { &mut changes.unknown }.insert(outcome);
        if is_known && outcome == Outcome::Updates {
            effect.turned_unknown.remove(path);
            let earlier = changes.unsettles.as_ref().unwrap_or(&effect.turned_unknown);
            changes.unsettles = Some(earlier & &effect.turned_unknown);
        }
        Ok(Some(outcome))
    }
}
