//! Updates real resources in moto, one argument at a time, and lists the attributes that change though the plan kept them.

use std::path::Path;
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};
use foreplan_schemas::{Block, Mode, Type, changes};
use foreplan_toolbox::Sandbox;
use foreplan_toolbox::moto::{self, MockCloud};
use serde_json::Value as Json;

use super::Folders;
use super::trial::{self, Action, edited};
use crate::catalog::Release;
use crate::journal::Journal;
use foreplan_prober::planning::bench::Bench;
use foreplan_prober::planning::member::{self, Member, collect, elements, members};
use foreplan_prober::plugin::{Plugin, Value, conform};

/// An apply mostly waits.
const PROVIDERS: usize = 6;
const SAMPLES: usize = 3;

/// By the argument that was updated, the attributes that were planned stale.
type Updates = Vec<(String, Vec<String>)>;

/// `root` is applied first, and has one resource of each type.
pub fn list(release: &Release, root: &Path, server: &Path, folders: &Folders) -> Result<String> {
    let (folder, _, schema) = folders.open(release)?;
    let journal = Mutex::new(Journal::<Updates>::open(&folder.join("stale.jsonl"))?);
    let _cloud = MockCloud::start(server, &folder)?;
    let state = applied(release, root, &folder)?;
    let resources = state["resources"].as_array().context("the state has no resources")?;
    let queue = Mutex::new(resources.iter().filter(|it| it["mode"] == "managed" && it["name"] == "main"));

    let work = || -> Result<()> {
        let mut plugin = crate::providers::against_mock(release, &schema.configuration, &folder, moto::PORT)?;
        while let Some(resource) = queue.lock().ok().and_then(|mut queue| queue.next()) {
            let name = resource["type"].as_str().unwrap_or_default();
            let is_done = journal.lock().is_ok_and(|journal| journal.records.contains_key(name));
            let Some(ty) = schema.types.get(&(Mode::Managed, name.into())).filter(|_| !is_done) else { continue };
            let updates =
                updates(&mut plugin, name, &ty.block, conform(&ty.block, &resource["instances"][0]["attributes"]))?;
            eprintln!("{name}: {} updates", updates.len());
            journal.lock().ok().context("a thread failed")?.add(name, updates)?;
        }
        Ok(())
    };
    crate::threads::each(PROVIDERS, work)?;

    let records = journal.into_inner().ok().context("a thread failed")?.records;
    let all = records.iter().flat_map(|(name, updates)| updates.iter().map(move |update| (name, update)));
    let stale = all.clone().filter(|(_, (_, stale))| !stale.is_empty());
    let lines: String =
        stale.map(|(name, (argument, stale))| format!("{name}.{argument}: {}\n", stale.join(", "))).collect();
    Ok(format!("{lines}{} updates of {} types\n", all.count(), records.len()))
}

fn applied(release: &Release, root: &Path, home: &Path) -> Result<Json> {
    let (source, binary, folder) = (release.source(), release.binary()?, tempfile::tempdir()?);
    std::fs::copy(root, folder.path().join("main.tf"))?;
    let sandbox = Sandbox::new(home)?.with_providers([(source.as_str(), binary.as_path())])?.with_mock(moto::PORT);
    // The second run reads back what the first has made.
    for flag in ["-parallelism=30", "-refresh-only"] {
        let mut terraform = sandbox.command(release.terraform()?);
        let output = terraform.args(["apply", "-auto-approve", "-no-color", flag]).current_dir(&folder).output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
    Ok(serde_json::from_slice(&std::fs::read(folder.path().join("terraform.tfstate"))?)?)
}

/// Each update that works is kept, and the next is made on top of it.
fn updates(plugin: &mut Plugin, resource: &str, root: &Block, mut state: Value) -> Result<Updates> {
    let (mut config, mut updates) = (config_of(root, &state), Updates::new());
    for (path, member) in member::arguments(root) {
        let is_plain =
            !member.is_write_only() && member::depth(&path) <= 2 && !changes::places().any(|place| place == path);
        let Some(ty) = member.leaf_type().filter(|ty| is_plain && **ty != Type::Dynamic) else { continue };
        let Some((new, planned)) = update_of(&mut Bench::new(plugin, resource, root), [&state, &config], &path, ty)?
        else {
            continue;
        };
        let Some(applied) = plugin.apply(resource, [&state, &planned, &new])? else { continue };

        let is_stale = |it: &Member| {
            let [before, kept, after] = [&state, &planned, &applied].map(|state| state.get(it.name()));
            let is_merged = changes::defaults().iter().any(|defaults| defaults.merged == *it.name());
            it.is_computed()
                && !is_merged
                && *new.get(it.name()) == Value::Null
                && kept == before
                && !after.resembles(kept)
        };
        let stale = members(root).filter(is_stale).map(|it| it.name().to_string()).collect();
        updates.push((path, stale));
        (state, config) = (applied, new);
    }
    Ok(updates)
}

/// A configuration with another value at the path, and its plan, if that is an update in place.
fn update_of(bench: &mut Bench, [state, config]: [&Value; 2], path: &str, ty: &Type) -> Result<Option<(Value, Value)>> {
    for index in 0..SAMPLES {
        let with_sample = |bench: &Bench| edited(bench.root, config, path, &|_| bench.draft.sample(path, ty, index));
        // A refusal may teach the values that are allowed.
        bench.is_valid(&with_sample(bench))?;
        let new = with_sample(bench);
        match trial::plan(bench, state, &new)? {
            Some((Action::Update, plan)) if new != *config => return Ok(Some((new, plan.state.clone()))),
            Some((Action::Replace, _)) => break,
            _ => {}
        }
    }
    Ok(None)
}

/// What someone may have written to get a state.
fn config_of(block: &Block, state: &Value) -> Value {
    let field = |member: Member| {
        let value = state.get(member.name());
        let value = match member.inner() {
            _ if member.is_computed() || value.is_empty() => member.absent(),
            Some((nesting, inner)) => {
                collect(nesting, elements(nesting, value).into_iter().map(|it| config_of(inner, it)).collect())
            }
            None => value.clone(),
        };
        (member.name().clone(), value)
    };
    Value::Map(members(block).map(field).collect())
}
