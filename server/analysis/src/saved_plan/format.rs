//! Reads the JSON of a plan, and recognizes the other files that are mistaken for one.

use std::borrow::Cow;

use foreplan_schemas::Mode;
use foreplan_syntax::Name;
use foreplan_value::Engine;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value as Json;
use serde_json::value::RawValue;

use super::instance::{RawObjects, SavedAction, SavedInstance};
use super::{PlannedConfiguration, SavedModule, SavedPlan};
use crate::{Address, Key, ResourceName};

pub const MAX_PLAN_BYTES: u64 = 512 << 20;
/// The command that makes the input.
pub const SHOW_COMMAND: &str = "`terraform show -json PLANFILE > plan.json`";

#[derive(Deserialize)]
struct PlanFile<'a> {
    format_version: Option<String>,
    terraform_version: Option<String>,
    #[serde(default)]
    variables: FxHashMap<Name, Variable>,
    #[serde(default, borrow)]
    resource_changes: Vec<ResourceChange<'a>>,
    #[serde(default, borrow)]
    resource_drift: Vec<ResourceChange<'a>>,
    #[serde(borrow)]
    prior_state: Option<State<'a>>,
    configuration: Option<Configuration>,
    planned_values: Option<IgnoredAny>,
    complete: Option<bool>,
    #[serde(default)]
    errored: bool,
}

/// What tells the kinds of file apart. It is read only if the file is no valid plan.
#[derive(Deserialize)]
struct Outline {
    format_version: Option<String>,
    values: Option<IgnoredAny>,
    lineage: Option<IgnoredAny>,
    #[serde(rename = "@level")]
    log_level: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Configuration {
    #[serde(default)]
    root_module: PlannedConfiguration,
}

#[derive(Deserialize)]
struct Variable {
    #[serde(default)]
    value: Json,
}

#[derive(Deserialize)]
struct ResourceChange<'a> {
    #[serde(borrow)]
    address: Cow<'a, str>,
    module_address: Option<Name>,
    mode: Name,
    #[serde(rename = "type")]
    kind: Name,
    name: Name,
    #[serde(default)]
    index: Json,
    deposed: Option<IgnoredAny>,
    #[serde(default, borrow)]
    provider_name: Cow<'a, str>,
    change: Change,
    #[serde(default)]
    action_reason: Name,
}

#[derive(Deserialize)]
struct Change {
    actions: Vec<Name>,
    before: Option<Box<RawValue>>,
    after: Option<Box<RawValue>>,
    after_unknown: Option<Box<RawValue>>,
    before_sensitive: Option<Box<RawValue>>,
    after_sensitive: Option<Box<RawValue>>,
    #[serde(default)]
    replace_paths: Vec<Vec<Json>>,
}

#[derive(Deserialize)]
struct State<'a> {
    #[serde(borrow)]
    values: Option<StateValues<'a>>,
}

#[derive(Deserialize)]
struct StateValues<'a> {
    #[serde(borrow)]
    root_module: StateModule<'a>,
}

#[derive(Deserialize)]
struct StateModule<'a> {
    address: Option<Name>,
    #[serde(default, borrow)]
    resources: Vec<StateResource<'a>>,
    #[serde(default, borrow)]
    child_modules: Vec<StateModule<'a>>,
}

#[derive(Deserialize)]
struct StateResource<'a> {
    mode: Name,
    #[serde(rename = "type")]
    kind: Name,
    name: Name,
    #[serde(default)]
    index: Json,
    #[serde(borrow)]
    values: Option<&'a RawValue>,
    #[serde(borrow)]
    sensitive_values: Option<&'a RawValue>,
}

pub(super) fn parse(bytes: &[u8]) -> Result<SavedPlan, String> {
    if bytes.starts_with(b"PK\x03\x04") {
        return Err(format!("it is a binary plan. Convert it with {SHOW_COMMAND}"));
    }
    // Windows PowerShell redirects output as UTF-16, with a byte order mark.
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    let mut file: PlanFile = serde_json::from_str(&text).map_err(|error| diagnose(&text, Some(&error)))?;
    let configuration = file.configuration.take().filter(|_| file.planned_values.is_some());
    let configuration = configuration.filter(|_| file.format_version.as_deref().is_some_and(is_supported));
    let configuration = configuration.ok_or_else(|| diagnose(&text, None))?.root_module;
    if file.errored {
        return Err("the plan failed, so it cannot be applied. Fix the errors that `terraform plan` shows".into());
    }
    let engine_of = |change: &ResourceChange| match change.provider_name.split('/').next()? {
        host if host.ends_with(".opentofu.org") => Some(Engine::OpenTofu),
        _ => None,
    };
    let mut plan = SavedPlan {
        folder: Default::default(),
        instances: Vec::new(),
        engine: file.resource_changes.iter().find_map(engine_of),
        engine_version: file.terraform_version.and_then(|version| version.parse().ok()),
        is_complete: file.complete == Some(true),
        configuration,
        variables: file.variables.into_iter().map(|(name, variable)| (name, variable.value)).collect(),
        modules: vec![SavedModule::default()],
        secrets: Default::default(),
    };
    let mut addresses = Addresses::default();
    let mut drift: FxHashMap<Cow<str>, Change> =
        file.resource_drift.into_iter().map(|it| (it.address, it.change)).collect();
    for entry in file.resource_changes {
        let address = addresses.of(entry.module_address, &entry.mode, entry.kind, entry.name, &entry.index)?;
        let (change, drift) = (entry.change, drift.remove(&entry.address));
        let actions: Vec<&str> = change.actions.iter().map(Name::as_str).collect();
        let objects = RawObjects {
            before: [change.before, change.before_sensitive],
            after: [change.after, change.after_sensitive],
            unknown: change.after_unknown,
            before_drift: drift.map(|drift| [drift.before, drift.before_sensitive]),
        };
        let mut instance = SavedInstance::new(address, action_of(&actions)?, objects);
        (instance.creates_first, instance.is_deposed) = (actions == ["create", "delete"], entry.deposed.is_some());
        (instance.reason, instance.replace_paths) = (entry.action_reason, change.replace_paths);
        plan.add(instance);
    }
    // The results of the data sources that were read during the plan are only in the state.
    let mut modules = Vec::from_iter(file.prior_state.and_then(|state| Some(state.values?.root_module)));
    while let Some(module) = modules.pop() {
        modules.extend(module.child_modules);
        for resource in module.resources.into_iter().filter(|resource| resource.mode == "data") {
            let address =
                addresses.of(module.address.clone(), "data", resource.kind, resource.name, &resource.index)?;
            let after = [resource.values, resource.sensitive_values].map(|raw| raw.map(RawValue::to_owned));
            plan.add(SavedInstance::new(address, SavedAction::None, RawObjects { after, ..RawObjects::default() }));
        }
    }
    Ok(plan)
}

/// A later minor version only adds fields.
fn is_supported(version: &str) -> bool {
    matches!(version.split('.').next(), Some("0" | "1"))
}

fn action_of(actions: &[&str]) -> Result<SavedAction, String> {
    Ok(match actions {
        ["no-op"] => SavedAction::None,
        ["create"] | ["create", "forget"] | ["forget", "create"] => SavedAction::Create,
        ["read"] => SavedAction::Read,
        ["update"] => SavedAction::Update,
        ["delete", "create"] | ["create", "delete"] => SavedAction::Replace,
        ["delete"] => SavedAction::Delete,
        ["forget"] => SavedAction::Forget,
        // OpenTofu lists its ephemeral resources.
        ["open"] => SavedAction::None,
        _ => return Err("it has an action that this version of Foreplan does not know. Upgrade Foreplan".into()),
    })
}

/// Parses the address of each module once.
#[derive(Default)]
struct Addresses(FxHashMap<Name, Option<Address>>);

impl Addresses {
    fn of(
        &mut self,
        module: Option<Name>,
        mode: &str,
        kind: Name,
        name: Name,
        index: &Json,
    ) -> Result<Address, String> {
        let invalid = || format!("it has an invalid resource address. Create it again with {SHOW_COMMAND}");
        let calls = match module.map(|module| self.0.entry(module).or_insert_with_key(|text| Address::parse(text))) {
            None => Vec::new(),
            Some(parsed) => parsed.as_ref().ok_or_else(invalid)?.calls.clone(),
        };
        let key = match index {
            Json::Null => Key::None,
            Json::String(name) => Key::Name(name.into()),
            _ => Key::Index(index.as_u64().and_then(|index| index.try_into().ok()).ok_or_else(invalid)?),
        };
        let mode = match mode {
            "managed" => Mode::Managed,
            "data" => Mode::Data,
            _ => Mode::Ephemeral,
        };
        Ok(Address { calls, resource: Some((ResourceName { mode, kind, name }, key)) })
    }
}

/// Says what a file is instead of a plan. The parser's own message is left out, because it may quote a secret.
fn diagnose(text: &str, error: Option<&serde_json::Error>) -> String {
    let first = serde_json::Deserializer::from_str(text).into_iter::<Outline>().next().and_then(Result::ok);
    let cause = match (first, error) {
        _ if text.trim().is_empty() => "it is empty".into(),
        _ if text.trim_start().starts_with("[command]") => {
            return "it has the extra lines that the wrapper of the setup-terraform action prints. Set \
                    `terraform_wrapper: false` on that action"
                .into();
        }
        (Some(Outline { log_level: Some(_), .. }), _) => "it is the log that `terraform plan -json` prints".into(),
        (Some(Outline { format_version: Some(version), .. }), _) if !is_supported(&version) => {
            return "its format is newer than version 1, which this version of Foreplan reads. Upgrade Foreplan".into();
        }
        (Some(Outline { values: Some(_), .. } | Outline { lineage: Some(_), .. }), _) => {
            "it is a state, not a plan".into()
        }
        (_, Some(error)) if error.is_eof() => "it ends too early, so it was not written completely".into(),
        (None, _) if !text.trim_start().starts_with('{') => "it is not JSON".into(),
        (_, Some(error)) => format!("it has unexpected content at line {}, column {}", error.line(), error.column()),
        (_, None) => String::from("it is JSON, but not a plan"),
    };
    format!("{cause}. Run `terraform plan -out=PLANFILE`, and then {SHOW_COMMAND}")
}
