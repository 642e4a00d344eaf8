//! Applies trials with the real Terraform, many at a time, against a cloud that refuses every call.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Result, ensure};
use foreplan_schemas::faults::Symptom;
use foreplan_toolbox::Sandbox;
use serde_json::Value as Json;

use super::candidate::Candidate;
use super::case;
use crate::catalog::Release;
use foreplan_prober::plugin::{QUIET, Schema};

use foreplan_prober::planning::member::top_name;

/// More make Terraform's graph slow.
pub const BATCH: usize = 300;
/// A provider may try a refused call again for much longer. By then all else has been planned.
const APPLY_SECONDS: &str = "240";

/// For each candidate, None if it is proved, and else what Terraform did.
pub fn prove(release: &Release, schema: &Schema, batch: &[&Candidate], home: &Path) -> Result<Vec<Option<String>>> {
    let (source, binary, terraform) = (release.source(), release.binary()?, release.terraform()?);
    let settings = schema.configuration.attributes.iter().map(|it| it.name.as_str());
    let sandbox =
        Sandbox::new(home)?.with_providers([(source.as_str(), binary.as_path())])?.with_refusing_cloud(settings)?;

    let mut objections: Vec<Option<String>> = vec![None; batch.len()];
    loop {
        let trials: Vec<(usize, &Candidate)> =
            batch.iter().copied().enumerate().filter(|(at, _)| objections[*at].is_none()).collect();
        let folder = tempfile::tempdir()?;
        case::write(folder.path(), release, schema, &trials)?;
        let run = |arguments: &[&str]| -> Result<Log> {
            let mut command = sandbox.command("timeout");
            command.args(["--foreground", "-s", "INT", "-k", "60", APPLY_SECONDS]).arg(&terraform).args(arguments);
            let output = command.args(["-json", "-refresh=false"]).envs(QUIET).current_dir(folder.path()).output()?;
            Ok(Log::of(&String::from_utf8_lossy(&output.stdout)))
        };

        let applied = run(&["apply", "-auto-approve"])?;
        // One resource that cannot be planned stops them all.
        if !applied.has_started {
            ensure!(!applied.errors.is_empty(), "Terraform stopped: {}", applied.other_errors);
            applied.errors.into_iter().for_each(|(number, error)| objections[number] = Some(error));
            continue;
        }
        let is_dropped = |(_, it): &(usize, &Candidate)| it.hit.symptom == Symptom::Dropped;
        let later = if trials.iter().any(is_dropped) { run(&["plan"])? } else { Log::default() };
        for (number, candidate) in trials {
            let error = applied.errors.get(&number).cloned().unwrap_or_default();
            let is_proved = match candidate.hit.symptom {
                // Terraform plans an update if anything else in the state differs, and then the apply stops.
                Symptom::Dropped
                    if error.contains(&format!("invalid new value for .{}", top_name(&candidate.hit.argument))) =>
                {
                    true
                }
                Symptom::Dropped => !applied.changed.contains(&number) && later.changed.contains(&number),
                Symptom::LateReplacement => {
                    error.contains("inconsistent final plan") && error.contains("planned action")
                }
                _ => error.contains("inconsistent final plan") && error.contains("invalid new value"),
            };
            objections[number] =
                (!is_proved).then(|| format!("planned: {}; {error}", applied.changed.contains(&number)));
        }
        return Ok(objections);
    }
}

/// Resources are identified by their numbers.
#[derive(Default)]
struct Log {
    has_started: bool,
    changed: Vec<usize>,
    errors: BTreeMap<usize, String>,
    other_errors: String,
}

impl Log {
    fn of(output: &str) -> Log {
        let mut log = Log::default();
        let number = |address: &str| address.split('.').nth(1)?.strip_prefix('n')?.parse::<usize>().ok();
        for message in output.lines().filter_map(|line| serde_json::from_str::<Json>(line).ok()) {
            log.has_started |= message["type"] == "apply_start";
            log.changed.extend(message["change"]["resource"]["addr"].as_str().and_then(number));
            let diagnostic = &message["diagnostic"];
            if diagnostic["severity"] != "error" {
                continue;
            }
            let text = format!("{}: {}", diagnostic["summary"], diagnostic["detail"]);
            let in_file = || diagnostic["range"]["filename"].as_str()?.strip_suffix(".tf")?.parse().ok();
            let in_text = || text.split(' ').find_map(|word| number(word.trim_end_matches([',', '.', ':'])));
            match diagnostic["address"].as_str().and_then(number).or_else(in_file).or_else(in_text) {
                Some(number) => *log.errors.entry(number).or_default() += &text,
                None => log.other_errors += &text,
            }
        }
        log
    }
}
