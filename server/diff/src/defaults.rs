//! Finds the destructions that happen only if root variables keep their defaults, which any run may override.

use foreplan_analysis::{AddressStep, Location};
use foreplan_syntax::Name;
use foreplan_value::{Event, Fingerprints, Marks, Trail};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::address::{block_at, written};
use crate::root::ComparedRoots;
use crate::{ComparedPlan, Comparison, Diff, report};

/// Compares the root again with opaque defaults. A destruction that is then uncertain depends on a default.
pub(crate) fn mark_uncertain(
    comparison: &Comparison,
    versions: &ComparedRoots,
    planned: &ComparedPlan,
    diff: &mut Diff,
) {
    let uses_defaults = versions.old.iter().chain([&versions.new]).any(|root| {
        root.tree.module.variable_blocks().any(|(name, block)| !block.is_required() && !root.is_given(name))
    });
    if !uses_defaults || diff.destructions().all(|change| change.uncertainty.is_some()) {
        return;
    }
    let prints = Fingerprints::default();
    let (recorder, _) = comparison.record(versions, &prints, false);
    let regardless = comparison.plan_head(versions, recorder, |planned| report::of(comparison, planned));
    let certain: FxHashSet<&str> = regardless
        .destructions()
        .filter(|change| change.uncertainty.is_none())
        .map(|change| &*change.address)
        .collect();
    let variables = variables_behind(planned);
    let causes = diff.destructions().filter_map(|it| Some((it.location.clone(), variables.get(&it.address)?)));
    let by_cause: FxHashMap<Location, &Name> = causes.collect();
    let destructions =
        diff.changes.iter_mut().filter(|change| change.action.destroys() && change.uncertainty.is_none());
    for change in destructions.filter(|change| !certain.contains(&*change.address)) {
        // A destruction that another change causes depends on the same default.
        let of_cause = || by_cause.get(&change.location).copied();
        change.uncertainty = Some(match variables.get(&change.address).or_else(of_cause) {
            Some(name) => format!(
                "it assumes that `var.{name}` has its default value. To check another value, \
                set it with `--var` or `--var-file`"
            ),
            None => "it assumes that root variables have their default values. To check other values, set them \
                with `--var` or `--var-file`"
                .into(),
        });
    }
}

/// Maps each address to a variable whose default decides whether the instance exists or is replaced.
fn variables_behind(planned: &ComparedPlan) -> FxHashMap<String, Name> {
    let (predictor, observed) = (planned.predictor, planned.predictor.observed.borrow());
    let of_blocks = |address: &[AddressStep]| {
        (0..address.len()).map(|depth| block_at(address, depth)).find_map(|block| {
            let old = predictor.state.blocks.get(&block).and_then(|block| variable_in(&block.repetition));
            old.or_else(|| variable_in(&observed.blocks.get(&block)?.repetition))
        })
    };
    let objects = predictor.state.objects.iter();
    let mut variables: FxHashMap<String, Name> =
        objects.filter_map(|object| Some((written(&object.address), of_blocks(&object.applied_at)?))).collect();
    for resource in &observed.resources {
        let Some((object, difference)) = resource.object.zip(resource.differences.first()) else { continue };
        let old =
            || variable_in(&predictor.state.objects[object].config.argument(&difference.argument)?.value.deep_trail());
        variables.extend(variable_in(&difference.trail).or_else(old).map(|name| (written(&resource.address), name)));
    }
    variables
}

fn variable_in(trail: &Trail) -> Option<Name> {
    trail.each_route(Marks::DEFAULT | Marks::BY_DEFAULT).find_map(|route| match &route.origin().event {
        Event::Default { variable } => Some(variable.clone()),
        _ => None,
    })
}
