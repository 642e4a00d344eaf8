//! Applies a resource once for each argument, with a marker as the value of that argument.

use std::time::{Duration, Instant};

use anyhow::Result;
use foreplan_prober::planning::draft::Pick;
use foreplan_prober::planning::member;
use foreplan_prober::planning::sweep::Sweep;
use foreplan_prober::plugin::{Plugin, Value};
use foreplan_schemas::cloud::TextPart;
use foreplan_schemas::{Block, Type};
use serde::{Deserialize, Serialize};

use super::recorder::{Call, Field, Recorder};
use crate::faults::trial::edited;

/// The markers have both cases, so that one is not found if the provider changes the case.
const TEXT: &str = "Zq7Marker";
const KEY: &str = "Zq7Key";
const NUMBER: u16 = 7349;
/// An apply that takes longer is being retried, or has crashed. The other arguments of the type would do the same.
const SLOW_APPLY: Duration = Duration::from_secs(10);

/// The field of a request in which the marker of an argument arrived unchanged.
#[derive(Debug, Serialize, Deserialize)]
pub struct Landing {
    pub path: String,
    pub part: Option<TextPart>,
    pub call: Call,
    pub field: Field,
}

struct Trial {
    path: String,
    markers: Vec<(Option<TextPart>, String)>,
    config: Value,
    planned: Value,
}

pub fn land(plugin: &mut Plugin, recorder: &Recorder, resource: &str, root: &Block) -> Result<Vec<Landing>> {
    let plain = trials(plugin, resource, root, None)?;
    let count = plain.len();
    let landings = apply(plugin, recorder, resource, plain)?;
    // The smallest configuration may send no request, as when it names a local file. An argument that arrived avoids that.
    let Some(base) = landings.first().filter(|_| landings.len() * 4 < count) else { return Ok(landings) };
    let with_base = trials(plugin, resource, root, Some(&base.path))?;
    let others = apply(plugin, recorder, resource, with_base)?;
    Ok(if others.len() > landings.len() { others } else { landings })
}

fn apply(plugin: &mut Plugin, recorder: &Recorder, resource: &str, trials: Vec<Trial>) -> Result<Vec<Landing>> {
    let mut landings = Vec::new();
    for Trial { path, markers, config, planned } in trials {
        recorder.take();
        let started = Instant::now();
        plugin.apply(resource, [&Value::Null, &planned, &config])?;
        let requests = recorder.take();
        for (part, marker) in markers {
            let found = requests.iter().find_map(|request| Some((request, request.field_with(&marker)?)));
            landings.extend(found.map(|(request, field)| Landing {
                path: path.clone(),
                part,
                call: request.call.clone(),
                field: field.clone(),
            }));
        }
        if started.elapsed() > SLOW_APPLY {
            break;
        }
    }
    Ok(landings)
}

/// Plans the smallest configuration with each argument marked. The provider is not asked to validate the marker.
fn trials(plugin: &mut Plugin, resource: &str, root: &Block, base: Option<&str>) -> Result<Vec<Trial>> {
    let (mut sweep, mut trials) = (Sweep::new(plugin, resource, root)?, Vec::new());
    if let Some(base) = base {
        sweep.bench.draft.require(sweep.bench.draft.only(base, Pick::Sample(0)));
    }
    for (path, member) in member::arguments(root) {
        if member::depth(&path) > 1 && sweep.bench.is_over_budget() {
            break;
        }
        if let Some((_, inner)) = member.inner() {
            sweep.study(&path, inner)?;
        }
        let Some((value, ty)) = member.leaf_type().and_then(|ty| Some((marked(ty)?, ty))) else { continue };
        let sample = sweep.bench.draft.write(&sweep.bench.draft.only(&path, Pick::Sample(0)));
        let config = edited(root, &sample, &path, &|_| value.clone());
        if let Some(plan) = sweep.bench.plan(&Value::Null, &config)? {
            trials.push(Trial { path, markers: markers(ty), config, planned: plan.state.clone() });
        }
    }
    Ok(trials)
}

fn marked(ty: &Type) -> Option<Value> {
    match ty {
        Type::String => Some(Value::String(TEXT.into())),
        Type::Number => Some(Value::Number(NUMBER.into())),
        Type::List(element) | Type::Set(element) => Some(Value::List(vec![marked(element)?])),
        Type::Map(element) if **element == Type::String => Some(Value::Map([(KEY.into(), marked(element)?)].into())),
        _ => None,
    }
}

fn markers(ty: &Type) -> Vec<(Option<TextPart>, String)> {
    match ty {
        Type::Number => vec![(None, NUMBER.to_string())],
        Type::List(element) | Type::Set(element) => markers(element),
        Type::Map(_) => vec![(Some(TextPart::Keys), KEY.into()), (Some(TextPart::Values), TEXT.into())],
        _ => vec![(None, TEXT.into())],
    }
}
