//! Finds the objects that a saved plan destroys at one address and creates again at another.

use std::collections::BTreeMap;
use std::sync::Arc;

use foreplan_analysis::{AddressStep, SavedAction, SavedInstance, SavedPart};
use foreplan_schemas::changes;
use foreplan_syntax::Name;
use foreplan_value::fingerprint;
use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::PlanExplainer;
use crate::address::{steps_of, written};
use crate::repair::{Essence, PARTS_WITH_NAME, Pair, SHARED_PARTS, moved_blocks_for};

#[derive(Debug, Default)]
pub struct SuggestedMoves {
    /// The old and the new address of each instance.
    pub instances: Vec<[String; 2]>,
    /// The `moved` blocks for the root module, formatted.
    pub blocks: Vec<String>,
}

type Candidate<'a> = (&'a SavedInstance, Vec<AddressStep>);

impl PlanExplainer<'_> {
    /// Two instances are paired only on evidence that fits no other instance.
    pub fn moves(&self) -> SuggestedMoves {
        let with = |action| self.instances().iter().filter(move |it| it.action == action && !it.is_deposed);
        let kind = |it: &SavedInstance| it.address.resource.as_ref().map(|(name, _)| name.kind.clone());
        let mut deleted: BTreeMap<Option<Name>, Vec<Candidate>> = BTreeMap::new();
        with(SavedAction::Delete).for_each(|it| deleted.entry(kind(it)).or_default().push((it, steps_of(&it.address))));
        let (mut pairs, mut taken) = (Vec::new(), FxHashSet::default());
        for by_name in [false, true] {
            let mut created: BTreeMap<(Option<Name>, Vec<Name>), Vec<Candidate>> = BTreeMap::new();
            for new in with(SavedAction::Create).filter(|it| deleted.contains_key(&kind(it))) {
                let Some(fields) = self.compared_fields(new, by_name) else { continue };
                created.entry((kind(new), fields)).or_default().push((new, steps_of(&new.address)));
            }
            for ((kind, fields), created) in &created {
                for part in &SHARED_PARTS[..if fields.is_empty() { PARTS_WITH_NAME } else { SHARED_PARTS.len() }] {
                    let mut groups: BTreeMap<u64, [Vec<&Candidate>; 2]> = BTreeMap::new();
                    for (side, candidates) in [&deleted[kind], created].into_iter().enumerate() {
                        for candidate in candidates.iter().filter(|(_, steps)| !taken.contains(steps)) {
                            let object = if side == 0 { candidate.0.before() } else { candidate.0.after() };
                            groups.entry(fingerprint((signature(object, fields), part(&candidate.1)))).or_default()
                                [side]
                                .push(candidate);
                        }
                    }
                    for [old, new] in groups.values() {
                        if let ([(_, from)], [(_, to)]) = (&old[..], &new[..]) {
                            taken.extend([from.clone(), to.clone()]);
                            pairs.push(Pair { from: from.clone(), to: to.clone() });
                        }
                    }
                }
            }
        }
        pairs.sort_by_cached_key(|pair| written(&pair.from));
        let blocks: IndexSet<String> =
            moved_blocks_for(&self.plan.root, &pairs, true).into_iter().map(|(_, text)| text).collect();
        SuggestedMoves {
            instances: pairs.iter().map(|pair| [&pair.from, &pair.to].map(|steps| written(steps))).collect(),
            blocks: blocks.iter().map(|text| foreplan_syntax::format(text)).collect(),
        }
    }

    /// The known fields that must be equal: all that are written, or only those that identify the object.
    fn compared_fields(&self, new: &Arc<SavedInstance>, by_name: bool) -> Option<Vec<Name>> {
        let (evaluated, after) = (self.evaluated.get(&Arc::as_ptr(new)), new.after());
        let mut names: Vec<Name> = match evaluated {
            Some(it) if by_name => {
                Some(Essence::of(Some(it.block), &it.instance.config)).filter(|it| it.is_named)?.arguments
            }
            Some(it) => it.instance.config.arguments.iter().map(|it| it.name.clone()).collect(),
            None if by_name => return None,
            None => after.keys()?.into_iter().map(Name::from).collect(),
        };
        names.extend(changes::places().map(Name::new_static));
        names.retain(|name| !after.get(name.as_str()).holds_unknown() && !after.get(name.as_str()).is_empty());
        names.sort();
        names.dedup();
        // A place alone is no evidence.
        Some(names).map(|names| {
            if names.iter().all(|name| changes::places().any(|it| it == name)) { Vec::new() } else { names }
        })
    }
}

fn signature(object: SavedPart, fields: &[Name]) -> u64 {
    fingerprint(Vec::from_iter(fields.iter().map(|name| object.get(name.as_str()).text())))
}
