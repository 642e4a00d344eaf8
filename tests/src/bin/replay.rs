//! Applies cases with the real Terraform or OpenTofu, real providers and a mock of AWS, cut off from the network.

use std::path::PathBuf;
use std::process::ExitCode;
use std::{io, time::Instant};

use clap::Parser;
use foreplan_tests::case::Case;
use foreplan_tests::replay::{Choices, MockCloud, Tools, agrees, replay};

/// Applies each case, and compares what happens with its case.toml. Needs Linux, micromamba and Python 3.
#[derive(Parser)]
struct Arguments {
    /// Cases, or folders of cases
    #[arg(required = true)]
    folders: Vec<PathBuf>,
    /// terraform=VERSION or opentofu=VERSION, in place of the case's own
    #[arg(long)]
    engine: Option<String>,
    /// NAME=VERSION, in place of the case's pin
    #[arg(long, value_parser = name_and_version)]
    provider: Vec<(String, String)>,
    /// Let this foreplan binary fix each faulty case first. It must then apply cleanly
    #[arg(long, value_name = "BINARY")]
    fixed_by: Option<PathBuf>,
}

fn name_and_version(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=').map(|(name, version)| (name.into(), version.into())).ok_or("expected NAME=VERSION")
}

fn main() -> ExitCode {
    run(Arguments::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::from(2)
    })
}

fn run(arguments: Arguments) -> io::Result<ExitCode> {
    let choices = Choices { engine: arguments.engine, providers: arguments.provider };
    let fixer = arguments.fixed_by.map(std::fs::canonicalize).transpose()?;
    let mut cases = Vec::new();
    for folder in &arguments.folders {
        cases.extend(Case::all_under(folder).map_err(io::Error::other)?);
    }
    cases.retain(|case| case.derived_from.is_none() && (fixer.is_none() || !case.expect.is_empty()));
    if cases.is_empty() {
        return Err(io::Error::other("there is no case to replay in those folders"));
    }
    // Everything is installed while there still is a network.
    let tools: Vec<Tools> = cases.iter().map(|case| Tools::install(case, &choices)).collect::<io::Result<_>>()?;
    let needs_moto = |(case, tools): (&Case, &Tools)| case.cloud.is_none() && tools.aws().is_some();
    let moto = cases.iter().zip(&tools).any(needs_moto).then(MockCloud::install).transpose()?;
    foreplan_toolbox::enter_namespace()?;
    let home = tempfile::tempdir()?;
    let cloud = moto.map(|server| MockCloud::start(&server, home.path())).transpose()?;

    let (mut passed, mut failed) = (0, 0);
    for (case, tools) in cases.iter().zip(&tools) {
        let started = Instant::now();
        let (events, is_as_stated) = match replay(case, tools, cloud.as_ref(), fixer.as_deref()) {
            Ok(None) => {
                println!("no fix: {}", case.name());
                continue;
            }
            Ok(Some(events)) => {
                let lines = events
                    .iter()
                    .map(|it| format!("{}: {} {}: {}", it.step, it.outcome, it.address, it.detail))
                    .collect();
                (lines, if fixer.is_some() { events.is_empty() } else { agrees(case, &events) })
            }
            Err(error) => (vec![error.to_string()], false),
        };
        let versions: String = tools.providers.iter().map(|it| format!("{}={} ", it.source, it.version)).collect();
        let verdict = if is_as_stated { "as stated" } else { "DIFFERS" };
        println!("{verdict}: {} ({versions}{} s)", case.name(), started.elapsed().as_secs());
        events.iter().for_each(|event| println!("    {event}"));
        *(if is_as_stated { &mut passed } else { &mut failed }) += 1;
    }
    println!("{passed} passed, {failed} failed");
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
