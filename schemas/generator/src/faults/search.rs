//! The trials that are made on each argument of one resource type.

use std::collections::BTreeMap;

use anyhow::Result;
use foreplan_schemas::faults::{Form, Occasion};
use foreplan_schemas::{Block, Sdk, Type, changes};

use super::conditions;
use super::hit::{Hit, TypeResults, to_json};
use super::trial::{self, Trial, TrialVerdict};
use foreplan_prober::planning::draft::{Pick, Picks};
use foreplan_prober::planning::member::{self, Member, is_within};
use foreplan_prober::planning::repair::variations;
use foreplan_prober::planning::state;
use foreplan_prober::planning::sweep::Sweep;
use foreplan_prober::plugin::{Planner, Value};

/// How many configurations are tried in order to get one past validation.
const VALIDATIONS: usize = 8;

/// What becomes of one argument.
#[derive(Clone, Copy, PartialEq)]
pub struct Variant {
    pub occasion: Occasion,
    /// The indices of the samples before and after, where the occasion has them.
    pub samples: [usize; 2],
    pub form: Form,
}

pub struct Search<'a> {
    pub sweep: Sweep<'a>,

    states: BTreeMap<Picks, Option<Value>>,
}

/// Of the arguments that are `wanted`.
pub fn sweep(
    planner: &mut dyn Planner,
    resource: &str,
    root: &Block,
    wanted: impl Fn(&str) -> bool,
) -> Result<TypeResults> {
    let mut results = TypeResults::default();
    let arguments: Vec<(String, Member)> = member::arguments(root).into_iter().filter(|it| wanted(&it.0)).collect();
    if arguments.is_empty() {
        return Ok(results);
    }
    let mut search = Search { sweep: Sweep::new(planner, resource, root)?, states: BTreeMap::new() };
    for (path, member) in &arguments {
        results.arguments += usize::from(member.leaf_type().is_some());
        match (member.inner(), member.leaf_type()) {
            _ if member::depth(path) > 1 && search.sweep.bench.is_over_budget() => {}
            (Some((_, inner)), _) => search.sweep.study(path, inner)?,
            (_, Some(ty)) if *ty != Type::Dynamic && !member.is_write_only() => {
                search.argument(path, *member, ty, &mut results)?
            }
            _ => {}
        }
    }
    Ok(results)
}

impl Search<'_> {
    fn argument(&mut self, path: &str, member: Member, ty: &Type, results: &mut TypeResults) -> Result<()> {
        let smallest = self.sweep.bench.draft.only(path, Pick::Sample(0));
        let picks = self.sweep.existing(&smallest, true)?.map_or(smallest, |existing| existing.picks);
        let mut verdicts = Vec::new();
        for variant in self.variants(path, member, ty) {
            verdicts.push((variant, self.verdict(&picks, path, variant)?));
        }
        verdicts.retain(|(_, verdict)| *verdict != TrialVerdict::Void);
        results.trials += verdicts.len();
        results.tried += usize::from(!verdicts.is_empty());

        let first = results.hits.len();
        for (variant, _) in verdicts.iter().filter(|(_, verdict)| *verdict != TrialVerdict::Sound) {
            let is_like = |occasion, form| (occasion, form) == (variant.occasion, variant.form);
            if results.hits[first..].iter().any(|hit| is_like(hit.occasion, hit.form)) {
                continue;
            }
            let Some(mut hit) = self.hit(&picks, path, *variant, &results.hits[first..])? else {
                results.unwritable.push(path.to_owned());
                continue;
            };
            hit.needs_values =
                verdicts.iter().any(|(it, verdict)| is_like(it.occasion, it.form) && *verdict == TrialVerdict::Sound);
            results.hits.push(hit);
        }
        results.unwritable.dedup();
        Ok(())
    }

    fn variants(&self, path: &str, member: Member, ty: &Type) -> Vec<Variant> {
        let draft = &self.sweep.bench.draft;
        let is_collection = matches!(ty, Type::List(_) | Type::Set(_) | Type::Map(_));
        let has_direction = *ty == Type::Bool || !is_collection && draft.samples(path, ty).ordered;
        let is_marked = self.sweep.bench.marked_replacing.contains(path);
        let directions: &[[usize; 2]] = if has_direction && !is_marked { &[[0, 1], [1, 0]] } else { &[[0, 1]] };

        // A block is added with its needed arguments unknown, or any if it needs none.
        let parent = member::find(self.sweep.bench.root, member::parent(path));
        let is_needed = draft.is_needed(path, member);
        let opens_block =
            parent.filter(|parent| member::depth(path) == 2 && !draft.is_needed(member::parent(path), *parent));
        let needs_none = |(_, inner): (_, &Block)| !member::members(inner).any(Member::is_required);
        let opens_block = opens_block.and_then(Member::inner).is_some_and(|inner| is_needed || needs_none(inner));

        let mut variants = Vec::new();
        for form in [Form::Whole, Form::Element].into_iter().take(if is_collection { 2 } else { 1 }) {
            for [old, new] in directions.iter().copied() {
                let occasions = [
                    (Occasion::Create, [old, old], self.sweep.bench.can_create && (old == 0 || *ty != Type::Number)),
                    (Occasion::Same, [old, old], !is_marked || is_collection),
                    (Occasion::Change, [old, new], !is_marked || is_collection || member.is_computed()),
                    (Occasion::Grow, [old, new], is_collection),
                    // A state has the first sample for what the cloud fills in.
                    (Occasion::Gain, [old, if member.is_computed() || *ty == Type::Bool { 1 } else { 0 }], !is_needed),
                    (Occasion::GainBlock, [old, usize::from(*ty == Type::Bool)], opens_block),
                ];
                let applying = occasions.into_iter().filter(|(.., applies)| *applies);
                variants.extend(applying.map(|(occasion, samples, _)| Variant { occasion, samples, form }));
            }
        }
        variants
    }

    /// The configurations before and after.
    fn configurations(picks: &Picks, path: &str, Variant { occasion, samples, .. }: Variant) -> [Picks; 2] {
        let [mut before, mut after] = samples.map(|index| {
            let mut picks = picks.clone();
            picks.insert(path.to_owned(), Pick::Sample(index));
            picks
        });
        let parent = member::parent(path);
        match occasion {
            Occasion::Grow => _ = after.insert(path.to_owned(), Pick::Longer),
            Occasion::Gain => before.extend([(path.to_owned(), Pick::Absent)].into_iter().chain(
                (!parent.is_empty() && !picks.contains_key(parent)).then(|| (parent.to_owned(), Pick::Sample(0))),
            )),
            Occasion::GainBlock => before.retain(|other, _| !is_within(other, parent)),
            _ => {}
        }
        [before, after]
    }

    fn trial(&mut self, picks: &Picks, path: &str, variant: Variant) -> Result<Option<Trial>> {
        let [before, after] = Self::configurations(picks, path, variant);
        let state = if variant.occasion == Occasion::Create { Some(Value::Null) } else { self.settled(&before)? };
        let config = self.sweep.bench.draft.write(&after);
        Ok(state.map(|state| Trial { state, config, argument: path.to_owned(), form: variant.form }))
    }

    pub fn verdict(&mut self, picks: &Picks, path: &str, variant: Variant) -> Result<TrialVerdict> {
        let Some(trial) = self.trial(picks, path, variant)? else { return Ok(TrialVerdict::Void) };
        trial.verdict(&mut self.sweep.bench)
    }

    fn settled(&mut self, picks: &Picks) -> Result<Option<Value>> {
        if let Some(known) = self.states.get(picks) {
            return Ok(known.clone());
        }
        let (bench, mut settled) = (&mut self.sweep.bench, None);
        if let Some(existing) = bench.existing(picks)? {
            let is_legacy = bench.record.sdk == Sdk::Legacy;
            let state = if is_legacy { state::read_back(bench.root, &existing.state, false) } else { existing.state };
            settled = trial::settled(bench, state, &existing.config)?;
        }
        Ok(self.states.entry(picks.clone()).or_insert(settled).clone())
    }

    pub fn is_valid(&mut self, picks: &Picks, path: &str, variant: Variant) -> Result<bool> {
        let bench = &mut self.sweep.bench;
        let [_, after] = Self::configurations(picks, path, variant);
        bench.is_valid(&bench.draft.write(&after))
    }

    /// Terraform validates, as a plan that is asked for directly does not.
    fn made_valid(&mut self, picks: &Picks, path: &str, variant: Variant) -> Result<Option<Picks>> {
        let mut untried = vec![picks.clone()];
        for _ in 0..VALIDATIONS {
            let Some(picks) = untried.pop() else { break };
            if self.is_valid(&picks, path, variant)? {
                return Ok(Some(picks));
            } else if self.sweep.bench.has_learnt {
                self.states.clear();
                untried.push(picks);
            } else {
                untried.extend(variations(&self.sweep.bench, &picks));
            }
        }
        Ok(None)
    }

    fn hit(&mut self, picks: &Picks, path: &str, variant: Variant, earlier: &[Hit]) -> Result<Option<Hit>> {
        let Some(picks) = self.made_valid(picks, path, variant)? else { return Ok(None) };
        let Some(trial) = self.trial(&picks, path, variant)? else { return Ok(None) };
        let TrialVerdict::Faulty(symptom, attribute) = trial.verdict(&mut self.sweep.bench)? else {
            return Ok(None);
        };
        // The search is dear, and one fault shows on several occasions. That of a region shows in every type.
        let is_create = |occasion| occasion == Occasion::Create;
        let is_alike = |hit: &&Hit| {
            (hit.symptom, &hit.attribute, is_create(hit.occasion)) == (symptom, &attribute, is_create(variant.occasion))
        };
        let (unless, is_unexplained) = match earlier.iter().find(is_alike) {
            Some(hit) => (hit.unless.clone(), hit.is_unexplained),
            None if changes::places().any(|place| place == path) => Default::default(),
            None => conditions::of(self, &picks, path, variant)?,
        };
        let [state, config] = [&trial.state, &trial.config].map(|value| to_json(self.sweep.bench.root, value));
        let Variant { occasion, form, .. } = variant;
        let (argument, has_defaults) = (path.to_owned(), false);
        Ok(Some(Hit {
            argument,
            occasion,
            form,
            symptom,
            attribute,
            has_defaults,
            unless,
            is_unexplained,
            needs_values: false,
            state,
            config,
        }))
    }
}
