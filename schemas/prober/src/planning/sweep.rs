//! Which experiments are made on a resource type, and in what order.
//!
//! Each argument is changed alone in the smallest configuration. Then [`conditions`] tries other ones.

use std::collections::BTreeSet;

use anyhow::Result;
use foreplan_schemas::{Block, Type};

use super::bench::{Bench, Existing};
use super::conditions;
use super::draft::{Pick, Picks, edit, innermost};
use super::member::{self, Member, join, members};
use super::record::{Outcome, Record};
use super::repair::repair;
use super::state::Filling;
use crate::plugin::Planner;

const STUDY_ROUNDS: usize = 5;

/// `configuration` is the schema of the `provider` block.
pub fn probe(planner: &mut dyn Planner, resource: &str, root: &Block, configuration: &Block) -> Result<Record> {
    let mut sweep = Sweep::new(planner, resource, root)?;
    let arguments = member::arguments(root);

    for (path, member) in &arguments {
        if member::depth(path) > 1 && sweep.bench.is_over_budget() {
            break;
        }
        if let Some((_, inner)) = member.inner() {
            sweep.study(path, inner)?;
        }
        sweep.argument(path, *member)?;
    }
    conditions::search(&mut sweep.bench, &arguments, configuration)?;
    Ok(sweep.bench.record)
}

pub struct Sweep<'a> {
    pub bench: Bench<'a>,
    /// Refusals that a repair has failed on.
    beyond_repair: BTreeSet<String>,
}

impl<'a> Sweep<'a> {
    /// Finds the smallest configuration that the provider plans, and a state for it.
    pub fn new(planner: &'a mut dyn Planner, resource: &str, root: &'a Block) -> Result<Self> {
        let mut sweep = Sweep { bench: Bench::new(planner, resource, root), beyond_repair: BTreeSet::new() };
        sweep.study("", root)?;
        sweep.settle()?;
        Ok(sweep)
    }
    /// Learns what a block needs, and valid samples for its attributes.
    pub fn study(&mut self, path: &str, block: &Block) -> Result<()> {
        let mut picks = self.bench.draft.only(path, Pick::Sample(0));
        self.bench.study(&picks, true, STUDY_ROUNDS)?;
        let optional = members(block).filter(|member| member.is_settable() && !member.is_required());
        let leaves = optional.filter(|member| member.leaf_type().is_some() && member.name() != "id");
        let leaves: Vec<String> = leaves.map(|member| join(path, member.name())).collect();
        if leaves.is_empty() {
            return Ok(());
        }
        picks.extend(leaves.iter().map(|leaf| (leaf.clone(), Pick::Sample(0))));
        self.bench.study(&picks, false, STUDY_ROUNDS)?;
        // A conflict hides any objection to the value.
        for leaf in &leaves {
            if self.bench.draft.rivals_of(leaf).next().is_some() {
                self.bench.study(&self.bench.draft.only(leaf, Pick::Sample(0)), false, 2)?;
            }
        }
        Ok(())
    }

    /// Finds a way to make up a state that the provider accepts and leaves alone.
    fn settle(&mut self) -> Result<()> {
        let smallest = Picks::new();
        self.bench.can_create = self.retrying(|sweep| sweep.bench.create(&smallest))?.is_some();
        if !self.bench.can_create
            && let Some(repaired) = repair(&mut self.bench, &smallest)?
        {
            self.bench.draft.require(repaired);
            self.bench.can_create = true;
        }
        let mut accepted = None;
        for filling in [Filling::Samples, Filling::Outputs, Filling::Nothing] {
            self.bench.filling = filling;
            let noise = self.retrying(|sweep| match sweep.bench.existing(&smallest)? {
                Some(existing) => sweep.bench.noise(&existing),
                None => Ok(None),
            })?;
            match noise {
                Some(noise) if noise.replaced_for.is_empty() => {
                    accepted = Some(filling);
                    break;
                }
                Some(_) => accepted = accepted.or(Some(filling)),
                None => {}
            }
        }
        self.bench.filling = accepted.unwrap_or(Filling::Samples);
        self.create_with_second_samples(smallest)
    }

    fn retrying<T>(&mut self, attempt: impl Fn(&mut Self) -> Result<Option<T>>) -> Result<Option<T>> {
        for _ in 0..STUDY_ROUNDS {
            match attempt(self)? {
                None if self.bench.has_learnt => {}
                result => return Ok(result),
            }
        }
        Ok(None)
    }

    pub fn existing(&mut self, picks: &Picks, insist: bool) -> Result<Option<Existing>> {
        let existing = self.bench.existing(picks)?;
        if existing.is_some() || !insist || self.bench.has_learnt || self.beyond_repair.contains(&self.bench.refusal) {
            return Ok(existing);
        }
        match repair(&mut self.bench, picks)? {
            Some(repaired) => self.bench.existing(&repaired),
            None => {
                self.beyond_repair.insert(self.bench.refusal.clone());
                Ok(None)
            }
        }
    }

    /// Shows which planned values depend on the required arguments.
    fn create_with_second_samples(&mut self, mut picks: Picks) -> Result<()> {
        picks.insert(String::new(), Pick::Sample(1));
        if !self.bench.can_create || self.bench.create(&picks)?.is_some() {
            return Ok(());
        }
        // Another choice may call for other arguments. Each choice is also tried alone, so hold those still.
        let draft = &self.bench.draft;
        let is_choice = |(path, member): &(String, Member)| {
            draft.is_needed(path, *member) && member.leaf_type().is_some_and(|ty| draft.samples(path, ty).ordered)
        };
        let top = members(self.bench.root).map(|member| (member.name().to_string(), member));
        let held: Picks = top.filter(is_choice).map(|(path, _)| (path, Pick::Sample(0))).collect();
        if !held.is_empty() {
            picks.extend(held);
            self.bench.create(&picks)?;
        }
        Ok(())
    }

    fn argument(&mut self, path: &str, member: Member) -> Result<()> {
        self.bench.refusal = "the plan ignores the change".to_owned();
        let answered = self.retrying(|sweep| {
            match (member.leaf_type(), member.inner()) {
                (Some(ty), _) => sweep.leaf(path, member, ty)?,
                (_, Some((_, inner))) => sweep.block(path, member, inner)?,
                (None, None) => {}
            }
            Ok((sweep.bench.record.answers(path) || member.is_fixed()).then_some(()))
        })?;
        if answered.is_none() {
            self.bench.record.refusals.insert(path.to_owned(), self.bench.refusal.clone());
        }
        Ok(())
    }

    fn leaf(&mut self, path: &str, member: Member, ty: &Type) -> Result<()> {
        let samples = self.bench.draft.samples(path, ty);
        let has_direction = *ty == Type::Bool || samples.ordered;
        let count = if member::depth(path) == 1 { samples.values.len() } else { 2 };
        let mut created = Vec::new();
        for index in 0..count {
            if index > 0 && !has_direction && self.bench.record.answers(path) {
                break;
            }
            let Some(existing) =
                self.existing(&self.bench.draft.only(path, Pick::Sample(index)), !self.bench.record.answers(path))?
            else {
                continue;
            };
            self.bench.change(&existing, path, &edit(path, Pick::Sample((index + 1) % count)))?;
            created.push(existing);
        }
        let Some((first, others)) = created.split_first() else { return Ok(()) };
        if matches!(innermost(ty), Type::Object(_)) {
            self.bench.change(first, path, &edit(path, Pick::Longer))?;
        }
        if !self.bench.record.answers(path) && !member.is_required() {
            // Only one value may be allowed here, which leaves setting it as the only change.
            if let Some(without) = self.bench.existing(&self.around(path))? {
                self.bench.change(&without, path, &edit(path, first.picks[path]))?;
            }
        }
        self.bench.change(first, path, &edit(path, Pick::Unknown))?;
        if self.bench.record.is_uncertain(path) {
            for existing in others {
                self.bench.change(existing, path, &edit(path, Pick::Unknown))?;
            }
            if matches!(ty, Type::List(element) | Type::Set(element) | Type::Map(element) if **element == Type::String)
            {
                self.bench.change(first, path, &edit(path, Pick::UnknownElement))?;
            }
        }
        Ok(())
    }

    /// The blocks around `path`, without it.
    fn around(&self, path: &str) -> Picks {
        let mut picks = self.bench.draft.only(path, Pick::Absent);
        picks.insert(member::parent(path).to_owned(), Pick::Sample(0));
        picks
    }

    fn block(&mut self, path: &str, member: Member, inner: &Block) -> Result<()> {
        let leaves = self.leaves_to_write(path, inner);
        let written = |pick: Pick| -> Picks {
            leaves.iter().map(|leaf| (leaf.clone(), pick)).chain([(path.to_owned(), Pick::Sample(0))]).collect()
        };
        let mut picks = self.bench.draft.only(path, Pick::Sample(1));
        self.create_with_second_samples(picks.clone())?;
        if member.is_fixed() {
            return Ok(());
        }
        picks.extend(written(Pick::Sample(0)));
        let Some(with) = self.existing(&picks, true)? else { return Ok(()) };
        if member.is_required() {
            self.bench.change(&with, path, &edit(path, Pick::Longer))?;
            return Ok(());
        }
        self.bench.change(&with, path, &edit(path, Pick::Absent))?;
        if let Some(without) = self.bench.existing(&self.around(path))? {
            let added = self.bench.change(&without, path, &written(Pick::Sample(0)))?;
            if !leaves.is_empty() && added.is_some_and(|outcome| outcome != Outcome::Ignored) {
                self.bench.change(&without, path, &written(Pick::Unknown))?;
            }
        }
        Ok(())
    }

    /// The attributes that a block needs, or else one that it may have: providers ignore an empty block.
    fn leaves_to_write(&self, path: &str, block: &Block) -> Vec<String> {
        let settable = members(block).filter(|member| member.is_settable());
        let settable: Vec<(String, Member)> = settable.map(|member| (join(path, member.name()), member)).collect();
        let leaves_of = |(path, member): &(String, Member)| match member.inner() {
            Some((_, inner)) => self.leaves_to_write(path, inner),
            None => vec![path.clone()],
        };
        let needed = settable.iter().filter(|(path, member)| self.bench.draft.is_needed(path, *member));
        let leaves: Vec<String> = needed.flat_map(leaves_of).collect();
        if !leaves.is_empty() {
            return leaves;
        }
        // The first sample of a switch is `false`, which looks empty too.
        let telling = settable.iter().find(|(_, member)| member.leaf_type().is_some_and(|ty| *ty != Type::Bool));
        telling.or(settable.first()).map(leaves_of).unwrap_or_default()
    }
}
