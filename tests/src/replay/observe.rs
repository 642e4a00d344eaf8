//! Runs the engine through its plans and applies, and reads outcomes from what it prints.

use std::io;
use std::path::Path;

use foreplan_toolbox::Sandbox;
use serde_json::Value as Json;

use crate::case::{CHANGE, Step};

const STEP_SECONDS: &str = "300";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Event {
    pub step: &'static str,
    /// One of the four outcomes, or `other-error`.
    pub outcome: &'static str,
    pub address: String,
    pub detail: String,
}

impl Event {
    pub(super) fn new(step: &'static str, outcome: &'static str, address: &str, detail: &str) -> Event {
        let without_keys: String =
            address.split('[').map(|part| part.split_once(']').map_or(part, |(_, rest)| rest)).collect();
        let detail = detail.split_whitespace().collect::<Vec<_>>().join(" ").chars().take(300).collect();
        Event { step, outcome, address: without_keys, detail }
    }
}

pub(super) struct Engine<'a> {
    pub binary: &'a Path,
    pub sandbox: Sandbox,
    pub root: &'a Path,
}

impl Engine<'_> {
    /// Stops at the first step that fails.
    pub fn observe(&self, has_change: bool, until: Option<Step>) -> io::Result<Vec<Event>> {
        self.run(&["get"])?;
        // A plan validates first.
        if until.is_some() {
            return Ok(self.failures("create", &self.run(&["plan", "-json"])?));
        }
        let (mut events, changed) = (Vec::new(), format!("-var-file={CHANGE}"));
        for step in ["create", "change", "replan"].into_iter().filter(|step| has_change || *step != "change") {
            let inputs = (has_change && step != "create").then_some(changed.as_str());
            let log = self.run(&["plan", "-json", "-out=plan.bin"].into_iter().chain(inputs).collect::<Vec<_>>())?;
            let mut failures = self.failures(step, &log);
            let is_empty = !log.iter().any(|message| message["type"] == "planned_change");
            let needs_plan = step != "create" && failures.is_empty() && !is_empty;
            let plan = if needs_plan {
                self.run(&["show", "-json", "plan.bin"])?.pop().unwrap_or_default()
            } else {
                Json::Null
            };
            if step != "replan" && failures.is_empty() {
                failures = self.failures(step, &self.run(&["apply", "-json", "plan.bin"])?);
            }
            if !failures.is_empty() {
                return Ok([events, failures].concat());
            }
            let changes =
                plan["resource_changes"].as_array().into_iter().flatten().filter(|it| it["mode"] == "managed");
            match step {
                "replan" => events.extend(changes.filter_map(pending_change)),
                _ => events.extend(changes.filter_map(|change| self.needless_replacement(step, change))),
            }
        }
        Ok(events)
    }

    /// All that the cloud would do fails. What is left are the errors before any call, and the changes that the first plan lacked.
    pub fn observe_refused(&self) -> io::Result<Vec<Event>> {
        let changes = |log: &[Json]| -> Vec<String> {
            log.iter().filter_map(|message| message["change"]["resource"]["addr"].as_str()).map(String::from).collect()
        };
        self.run(&["get"])?;
        let log = self.run(&["apply", "-json", "-refresh=false", "-auto-approve"])?;
        let mut events = self.failures("create", &log);
        if log.iter().any(|message| message["type"] == "apply_start") {
            events.retain(|event| event.outcome == "inconsistent-plan");
            let (planned, later) = (changes(&log), changes(&self.run(&["plan", "-json", "-refresh=false"])?));
            let dropped = later.iter().filter(|address| !planned.contains(address));
            events.extend(
                dropped.map(|address| Event::new("replan", "never-settles", address, "the first plan left it out")),
            );
        }
        Ok(events)
    }

    /// Applies each unit once, in the order of their dependencies.
    pub fn observe_units(&self, terragrunt: &Path) -> io::Result<Vec<Event>> {
        let all = ["run", "--all", "--working-dir=live", "--non-interactive", "--tf-forward-stdout", "--parallelism=1"];
        Ok(self.failures("create", &self.log_of(terragrunt, &[&all[..], &["--", "apply", "-json"]].concat())?))
    }

    fn run(&self, arguments: &[&str]) -> io::Result<Vec<Json>> {
        self.log_of(self.binary, arguments)
    }

    fn log_of(&self, program: &Path, arguments: &[&str]) -> io::Result<Vec<Json>> {
        let mut command = self.sandbox.command("timeout");
        command.args(["-k", "5", STEP_SECONDS]).arg(program).args(arguments).env("TG_TF_PATH", self.binary);
        let output = command.current_dir(self.root).output()?;
        let log: Vec<Json> = String::from_utf8_lossy(&output.stdout)
            .lines()
            .filter_map(|line| serde_json::from_str(line).ok())
            .collect();
        if output.status.success() || log.iter().any(|message| message["diagnostic"]["severity"] == "error") {
            return Ok(log);
        }
        Err(io::Error::other(format!(
            "{} ended with {}: {}",
            arguments[0],
            output.status,
            String::from_utf8_lossy(&output.stderr).trim()
        )))
    }

    fn failures(&self, step: &'static str, log: &[Json]) -> Vec<Event> {
        let mut events: Vec<Event> = Vec::new();
        for error in log.iter().map(|message| &message["diagnostic"]).filter(|it| it["severity"] == "error") {
            let (summary, detail) = (text(&error["summary"]), text(&error["detail"]));
            let is_unknown = ["until apply", "only after apply", "until the apply", "known at plan time"]
                .iter()
                .any(|it| detail.contains(it));
            let event = match detail.split_once("the plan for ").filter(|_| summary.contains("inconsistent final plan"))
            {
                Some((_, rest)) => {
                    let complaint = rest
                        .split("This is a bug")
                        .next()
                        .and_then(|it| it.split_once("\" "))
                        .map_or(rest, |(_, it)| it);
                    Event::new(step, "inconsistent-plan", rest.split(' ').next().unwrap_or_default(), complaint)
                }
                None if summary.contains("inconsistent result after apply") => {
                    let after = detail.split_once("changes to ").map_or("", |(_, rest)| rest);
                    Event::new(step, "apply-fails", after.split(", ").next().unwrap_or_default(), detail)
                }
                None => Event::new(
                    step,
                    if is_unknown { "plan-error" } else { "other-error" },
                    &self.subject(error),
                    &format!("{summary}: {detail}"),
                ),
            };
            if !events.iter().any(|other| (other.outcome, &other.address) == (event.outcome, &event.address)) {
                events.push(event);
            }
        }
        events
    }

    /// The address of the block that an error is in. An import block is identified by its target.
    fn subject(&self, error: &Json) -> String {
        let header = text(&error["snippet"]["context"]).replace('"', "");
        match error["address"].as_str() {
            Some(address) => address.to_owned(),
            None if header == "import" => self.import_target(&error["range"]).unwrap_or(header),
            None => header.trim_start_matches("resource ").replace(' ', "."),
        }
    }

    fn import_target(&self, range: &Json) -> Option<String> {
        let source = std::fs::read_to_string(self.root.join(text(&range["filename"]))).ok()?;
        let (file, offset) = (foreplan_syntax::parse(&source), range["start"]["byte"].as_u64()? as usize);
        let block = file.body.blocks.iter().find(|block| block.span.range().contains(&offset))?;
        Some(source[block.body.attribute("to")?.value.span.range()].to_owned())
    }

    /// A replacement that only unknown values forced, all of which came out as they were.
    fn needless_replacement(&self, step: &'static str, resource: &Json) -> Option<Event> {
        let (change, paths) = (&resource["change"], resource["change"]["replace_paths"].as_array()?);
        let state: Json = serde_json::from_slice(&std::fs::read(self.root.join("terraform.tfstate")).ok()?).ok()?;
        let is_it = |stored: &&Json| {
            stored["mode"] == "managed"
                && (&stored["module"], &stored["type"], &stored["name"])
                    == (&resource["module_address"], &resource["type"], &resource["name"])
        };
        let instances = state["resources"].as_array()?.iter().find(is_it)?["instances"].as_array()?;
        let after = &instances.iter().find(|instance| instance["index_key"] == resource["index"])?["attributes"];
        let came_out_the_same = |path: &Json| {
            has_true(at(&change["after_unknown"], path)) && at(&change["before"], path) == at(after, path)
        };
        let is_needless = !paths.is_empty() && paths.iter().all(came_out_the_same);
        is_needless.then(|| {
            Event::new(step, "needless-replacement", text(&resource["address"]), &change["replace_paths"].to_string())
        })
    }
}

fn pending_change(resource: &Json) -> Option<Event> {
    let change = Some(&resource["change"]).filter(|change| change["actions"][0] != "no-op")?;
    let before = change["before"].as_object().into_iter().flatten();
    let differing: Vec<&str> =
        before.filter(|(name, old)| change["after"][name.as_str()] != **old).map(|(name, _)| name.as_str()).collect();
    Some(Event::new(
        "replan",
        "never-settles",
        text(&resource["address"]),
        &format!("{}: {}", change["actions"], differing.join(", ")),
    ))
}

fn text(value: &Json) -> &str {
    value.as_str().unwrap_or_default()
}

/// A `true` on the way marks an unknown parent, and stands for all below it.
fn at<'a>(value: &'a Json, path: &Json) -> &'a Json {
    path.as_array().into_iter().flatten().fold(value, |value, key| {
        let member = match key {
            _ if *value == true => value,
            Json::String(name) => &value[name],
            index => &value[index.as_u64().unwrap_or(u64::MAX) as usize],
        };
        // The state wraps an attribute of no fixed type with its type.
        if member.as_object().is_some_and(|it| it.len() == 2 && it.contains_key("type")) {
            member.get("value").unwrap_or(member)
        } else {
            member
        }
    })
}

fn has_true(value: &Json) -> bool {
    match value {
        Json::Array(items) => items.iter().any(has_true),
        Json::Object(entries) => entries.values().any(has_true),
        _ => *value == true,
    }
}
