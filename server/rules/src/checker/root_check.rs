//! Runs every rule on one root.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;

use foreplan_analysis::{Dependencies, Phase, Plan, Reader, Root, Settings, Store, reads_tofu};

use super::BlindSpots;
use crate::Finding;
use crate::context::Context;
use crate::rules::{RULES, not_analysed};

pub(super) struct RootCheck {
    pub dependencies: Dependencies,
    pub findings: Vec<Finding>,
    pub blind_spots: BlindSpots,
    /// The create plan and the update plan.
    pub plans: Option<[Plan; 2]>,
}

impl RootCheck {
    pub fn new(
        store: &Store,
        settings: &Settings,
        folder: &Path,
        earlier: Option<&RootCheck>,
        keep_plans: bool,
    ) -> RootCheck {
        let reader = store.reader();
        let earlier = earlier.and_then(|earlier| earlier.plans.as_ref());
        // A fault of ours in one root must not cost the others their findings.
        let (findings, blind_spots, plans) = match catch_unwind(AssertUnwindSafe(|| {
            run(&reader, settings, folder, earlier)
        })) {
            Ok((findings, plans)) => (findings, blind_spots(&plans[0].root), keep_plans.then_some(plans)),
            Err(_) => {
                (not_analysed::after_panic(&reader.module(folder, reads_tofu(settings))), BlindSpots::default(), None)
            }
        };
        RootCheck { dependencies: reader.dependencies(), findings, blind_spots, plans }
    }

    pub fn has_plans(&self) -> bool {
        self.plans.is_some()
    }

    pub fn drop_plans(&mut self) {
        self.plans = None;
    }
}

fn run(reader: &Reader, settings: &Settings, folder: &Path, earlier: Option<&[Plan; 2]>) -> (Vec<Finding>, [Plan; 2]) {
    let root = Arc::new(Root::load(reader, folder, settings));
    let plans = [(0, Phase::Create), (1, Phase::Update)]
        .map(|(index, phase)| Plan::new(reader, &root, phase, earlier.map(|it| &it[index])));
    let context = Context::new(reader, &plans[0], &plans[1]);
    let findings = RULES.iter().flat_map(|rule| context.run(rule)).collect();
    drop(context);
    (findings, plans)
}

fn blind_spots(root: &Root) -> BlindSpots {
    let mut spots = BlindSpots::default();
    for node in root.tree.all() {
        let module = &node.module;
        for (call, _) in module.calls.values().zip(&node.children).filter(|(_, child)| child.is_err()) {
            let source = call.attribute("source").map(|source| source.expr().text().trim_matches('"'));
            spots.modules.extend(source.map(String::from));
        }
        let providers =
            (0..module.resources.len()).filter_map(|index| root.provider(module, &module.provider_of(index).local));
        for choice in providers.filter(|choice| choice.schema.is_none()) {
            spots.providers.insert(choice.source.to_string());
        }
    }
    spots
}
