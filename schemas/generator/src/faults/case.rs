//! Writes trials as a case for the real Terraform: a file for each resource, and a state.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use foreplan_schemas::faults::Symptom;
use foreplan_schemas::{Block, Mode, Nesting};
use serde_json::{Value as Json, json};

use super::candidate::Candidate;
use super::trial::hide;
use crate::catalog::{Release, TERRAFORM};
use foreplan_prober::planning::member::{Member, elements, members};
use foreplan_prober::plugin::{DEFAULTS, Schema, TypeSchema, Value, provider_block};

/// A list of one element, indexed by this, is that element once the apply runs.
const LATE: &str = "terraform_data.late.output";

/// Each resource has its number in its name and in that of its file.
pub fn write(folder: &Path, release: &Release, schema: &Schema, trials: &[(usize, &Candidate)]) -> Result<()> {
    fs::create_dir_all(folder)?;
    let (mut stored, mut expected) = (Vec::new(), String::new());
    for (number, Candidate { resource, hit, .. }) in trials {
        let TypeSchema { block, version, .. } =
            schema.types.get(&(Mode::Managed, resource.into())).context("no such type")?;
        let trial = hit.trial(block);
        let alias = if hit.has_defaults { format!(".{DEFAULTS}") } else { String::new() };
        let provider = if hit.has_defaults { format!("provider = {}{alias}\n", release.name) } else { String::new() };
        let body = body(block, [&trial.config, &hide(block, &trial.config, &trial.argument, trial.form)]);
        fs::write(
            folder.join(format!("{number}.tf")),
            format!("resource \"{resource}\" \"n{number}\" {{\n{provider}{body}}}\n"),
        )?;

        stored.extend(trial.state.to_json().filter(|state| !state.is_null()).map(|state| {
            json!({
                "mode": "managed", "type": resource, "name": format!("n{number}"),
                "provider": format!("provider[\"registry.terraform.io/{}\"]{alias}", release.source()),
                "instances": [{ "schema_version": version, "attributes": state, "sensitive_attributes": sensitive(block, &trial.state) }],
            })
        }));
        let outcome = if hit.symptom == Symptom::Dropped { "never-settles" } else { "inconsistent-plan" };
        expected += &format!("  {{ outcome = \"{outcome}\", address = \"{resource}.n{number}\" }},\n");
    }

    let Release { name, version } = release;
    let has_defaults = trials.iter().any(|(_, it)| it.hit.has_defaults);
    let providers = [Some(false), has_defaults.then_some(true)].into_iter().flatten();
    let providers: String =
        providers.map(|it| format!("provider \"{name}\" {{\n{}}}\n\n", provider_block(name, it))).collect();
    let required = format!("{name} = {{ source = \"{}\", version = \"{version}\" }}", release.source());
    let late = "resource \"terraform_data\" \"late\" {\ninput = 0\n}\n";
    fs::write(
        folder.join("main.tf"),
        format!("terraform {{\nrequired_providers {{\n{required}\n}}\n}}\n\n{providers}{late}"),
    )?;
    let state =
        json!({ "version": 4, "terraform_version": TERRAFORM, "serial": 1, "lineage": "made-up", "resources": stored });
    fs::write(folder.join("terraform.tfstate"), format!("{state:#}\n"))?;
    Ok(fs::write(folder.join("case.toml"), format!("cloud = \"refusing\"\nexpect = [\n{expected}]\n"))?)
}

/// Terraform plans an update unless the state lists these paths.
fn sensitive(block: &Block, state: &Value) -> Vec<Vec<Json>> {
    let paths = |member: Member| {
        let inside = match (member, member.inner()) {
            (Member::Attribute(attribute), _) if attribute.sensitive => vec![Vec::new()],
            (_, None) => Vec::new(),
            (_, Some((nesting, inner))) => {
                let all = elements(nesting, state.get(member.name())).into_iter().enumerate();
                let paths = all.flat_map(|(index, it)| sensitive(inner, it).into_iter().map(move |path| (index, path)));
                let indexed = |(index, path)| {
                    [vec![json!({ "type": "index", "value": { "value": index, "type": "number" } })], path].concat()
                };
                match nesting {
                    Nesting::List => paths.map(indexed).collect(),
                    Nesting::Set => paths.take(1).map(|_| Vec::new()).collect(),
                    _ => paths.map(|(_, path)| path).collect(),
                }
            }
        };
        let own = json!({ "type": "get_attr", "value": member.name().as_str() });
        inside.into_iter().map(move |path| [vec![own.clone()], path].concat())
    };
    members(block).flat_map(paths).collect()
}

/// `values` are as the apply has them, and as the plan does.
fn body(block: &Block, values: [&Value; 2]) -> String {
    let line = |member: Member| {
        let (name, values) = (member.name(), values.map(|it| it.get(member.name())));
        let Some((nesting, inner)) = member.inner() else { return format!("{name} = {}\n", expression(values)) };
        let [known, planned] = values.map(|value| elements(nesting, value));
        let bodies = known.into_iter().zip(planned).map(|pair| body(inner, pair.into()));
        let bodies = bodies.enumerate().map(|(index, body)| match (member, nesting) {
            (Member::Block(_), Nesting::Map) => format!("{name} \"key{index}\" {{\n{body}}}\n"),
            (Member::Block(_), _) => format!("{name} {{\n{body}}}\n"),
            (_, Nesting::Map) => format!("key{index} = {{\n{body}}},"),
            _ => format!("{{\n{body}}},"),
        });
        let bodies: String = bodies.collect();
        match (member, nesting) {
            (Member::Block(_), _) => bodies,
            (_, Nesting::Map) => format!("{name} = {{{bodies}}}\n"),
            (_, Nesting::List | Nesting::Set) => format!("{name} = [{bodies}]\n"),
            _ => format!("{name} = {}\n", bodies.trim_end_matches(',')),
        }
    };
    members(block).filter(|member| *values[0].get(member.name()) != member.absent()).map(line).collect()
}

fn expression([known, planned]: [&Value; 2]) -> String {
    match (known, planned) {
        (_, Value::Unknown) => format!("[{}][{LATE}]", expression([known; 2])),
        (Value::List(known), Value::List(planned)) => {
            format!(
                "[{}]",
                known.iter().zip(planned).map(|pair| expression(pair.into())).collect::<Vec<_>>().join(", ")
            )
        }
        (Value::Map(known), Value::Map(planned)) => {
            let entries = known
                .iter()
                .zip(planned.values())
                .map(|((key, known), it)| format!("{key} = {}", expression([known, it])));
            format!("{{ {} }}", entries.collect::<Vec<_>>().join(", "))
        }
        _ => known.to_json().unwrap_or_default().to_string().replace("${", "$${").replace("%{", "%%{"),
    }
}
