//! Reports the parts of a plan that an edit affects and that could not be compared.

use foreplan_analysis::{AddressStep, Location, Unseen as Reason};

use crate::address::{BlockAddress, NO_KEY, block_at, without_keys};
use crate::moves::module_at;
use crate::obstacles::REVIEW;
use crate::predictor::Observations;
use crate::report::unavailable_call_around;
use crate::{ComparedPlan, Comparison, Uncompared};

pub(crate) const FAILED_ARGUMENT: &str = "an argument cannot be evaluated";
const FIND_THE_CAUSE: &str = "`foreplan check` may show the cause. If you use variable files with `terraform plan`, pass \
                              them with `--var-file`. Otherwise, review the output of `terraform plan`.";

pub(crate) fn of(comparison: &Comparison, planned: &ComparedPlan, observed: &Observations) -> Vec<Uncompared> {
    let (root, state, store) = (&planned.plan.root, &planned.predictor.state, comparison.head.store());
    let header = |block: &BlockAddress| store.locate(observed.blocks.get(block)?.header);
    let uncompared = |place: Option<Location>, cause, message| {
        Uncompared::new(root.folder(), place.as_ref().filter(|place| root.owns(place.path())), cause, message)
    };
    let mut all = Vec::new();

    let unlisted = observed.blocks.iter().filter(|(_, block)| block.unlisted.is_some()).map(|(address, _)| address);
    for block in unlisted.chain(state.unlisted.keys()) {
        let (old, new) = (state.unlisted.get(block).copied(), observed.blocks.get(block).and_then(|it| it.unlisted));
        let address = without_keys(&[&block.0[..], &[(block.1.clone(), NO_KEY)]].concat());
        let version = match new {
            _ if old == new => continue,
            Some(_) => "",
            None => " in the base revision",
        };
        let message = format!(
            "The instances of {address} cannot be listed{version}, because its `count` or `for_each` fails or is not \
             known until apply. {FIND_THE_CAUSE}"
        );
        all.push(uncompared(header(block), "some instances cannot be listed", message));
    }

    let moved_inside =
        state.objects.iter().filter_map(|object| unavailable_call_around(planned, observed, &object.address));
    let calls = observed.unavailable_calls.iter().map(|(call, names)| (call.as_slice(), Vec::from_iter(names)));
    for (call, names) in calls.chain(moved_inside.map(|call| (call, Vec::new()))) {
        let names: Vec<String> = names.iter().map(|name| format!("`{name}`")).collect();
        let changed =
            if names.is_empty() { String::new() } else { format!(" The call differs in {}.", names.join(", ")) };
        all.push(uncompared(
            header(&block_at(call, call.len() - 1)),
            "a module is not available",
            unavailable_module(planned, call) + &changed,
        ));
    }

    let mut instances = vec![&planned.plan.instance];
    while let Some(instance) = instances.pop() {
        instances.extend(instance.children());
        for notice in instance.notices() {
            let Some(place) = store.locate(notice.site) else { continue };
            let at = format!("{}:{}", root.name_of(place.path()), place.start().line);
            let message = format!("{at} exceeds one of Foreplan's limits: {}. {REVIEW}", notice.message);
            all.push(uncompared(Some(place.first_line()), "a limit was exceeded", message));
        }
    }

    for (address, name, site) in &observed.failed_arguments {
        let message = format!(
            "`{name}` of {} cannot be evaluated in one or both versions. {FIND_THE_CAUSE}",
            without_keys(address)
        );
        all.push(uncompared(store.locate(*site).map(|place| place.first_line()), FAILED_ARGUMENT, message));
    }
    all
}

fn unavailable_module(planned: &ComparedPlan, call: &[AddressStep]) -> String {
    let address = without_keys(call);
    let found = call.split_last().and_then(|((name, _), callers)| {
        let caller = module_at(&planned.plan.root.tree, callers)?;
        let index = caller.module.calls.get_index_of(name.strip_prefix("module.")?)?;
        Some((
            caller.children[index].as_ref().err().copied(),
            &caller.packages[index],
            caller.children[index].as_ref().is_ok_and(|it| it.is_owned()),
        ))
    });
    let fetch = "Run `foreplan diff --fetch` to download and compare both versions.";
    match found {
        Some((Some(Reason::Missing), ..)) => format!(
            "{address} changed, and its folder has no Terraform files. Check its `source`. If that is a git submodule, \
             run `git submodule update --init`."
        ),
        Some((Some(Reason::TooDeep), ..)) => {
            format!("{address} changed, and it calls itself or exceeds Foreplan's limit on module calls. {REVIEW}")
        }
        Some((Some(Reason::NotInstalled), None, _)) => format!(
            "{address} changed, and its `source` or `version` cannot be determined. Set the variables that they use \
             with `--var` or `--var-file`."
        ),
        Some((Some(_), Some(package), _)) => {
            format!("{address} changed, and its module `{package}` is not downloaded. {fetch}")
        }
        Some((None, _, true)) => format!(
            "{address} changed, and the module that the base revision calls was not found. If it is remote, run \
             `foreplan diff --fetch`."
        ),
        _ => format!("{address} changed, and the module that the base revision calls is not downloaded. {fetch}"),
    }
}
