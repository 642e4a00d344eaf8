//! Makes the bundled provider data from real provider binaries.

mod catalog;
mod conditions;
mod examples;
mod facts;
mod faults;
mod history;
mod journal;
mod limits;
mod members;
mod providers;
mod report;
mod schema;
mod threads;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{Args, Parser, Subcommand};
use foreplan_schemas::Provider;
use semver::VersionReq;

use catalog::Release;

#[derive(Parser)]
#[command(about)]
struct Options {
    /// The folder of data files
    #[arg(long, global = true, default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/../data"))]
    data: PathBuf,
    /// Where journals and logs are kept
    #[arg(long, global = true, default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/../../target/generator"))]
    scratch: PathBuf,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Read schemas, probe the providers and write the data files
    Generate(Generate),
    /// Add the releases of a provider to its history: their schemas, and what their validation rejects
    History {
        /// Such as aws
        providers: Vec<String>,
        /// Only these releases, as in ">=5, <6"
        #[arg(long, default_value = "*")]
        versions: VersionReq,
    },
    /// Probe the validation of some releases again, and add what is new to the history
    Reprobe {
        /// Such as aws
        providers: Vec<String>,
        /// Probe every Nth release, besides the first and the last of each major version
        #[arg(long, value_name = "N", default_value_t = 20)]
        every: usize,
        /// Only these releases, as in ">=5, <6"
        #[arg(long, default_value = "*")]
        versions: VersionReq,
    },
    /// Find the required members of the attributes that are written as blocks
    Members {
        /// Such as aws
        providers: Vec<String>,
    },
    /// Add to a history the keywords that arguments accept besides their format. Run this after `history`
    Keywords {
        /// As in azurerm=4.74.0
        provider: String,
        /// The folder website/docs of the provider's repository, whose pages suggest more keywords
        docs: Option<PathBuf>,
    },
    /// Test the conditions across arguments on some releases, and record the versions that they hold for
    Conditions {
        /// Such as aws
        providers: Vec<String>,
        /// Test every Nth release, besides the first and the last of each major version
        #[arg(long, value_name = "N", default_value_t = 20)]
        every: usize,
    },
    /// Test the conditions across arguments on one release, and print the results
    Confirm {
        /// As in aws=6.46.0
        provider: String,
        /// Run this binary instead of installing the release
        #[arg(long)]
        binary: Option<PathBuf>,
    },
    /// Propose conditions across arguments, by planning variations of a resource
    Discover {
        /// As in aws=6.46.0
        provider: String,
        /// Such as aws_ebs_volume
        resources: Vec<String>,
    },
    /// Plan each argument unknown and known, and note where the plans do not fit
    Sweep {
        #[command(flatten)]
        selection: Selection,
        /// Only the resources whose names start with this
        #[arg(long, value_name = "PREFIX", default_value = "")]
        only: String,
    },
    /// Apply the hits of a sweep with Terraform, and keep those that fail as they should. Name the newest release first
    Prove(Selection),
    /// Find the releases that have each proved fault, and write the bundled file
    Bisect {
        /// Such as aws
        provider: String,
        /// How many releases to measure, those of earlier runs included
        #[arg(long, default_value_t = 40)]
        releases: usize,
    },
    #[command(hide = true)]
    Measure { provider: String, binary: PathBuf, faults: PathBuf },
    /// Apply the kept proofs again
    Replay {
        #[command(flatten)]
        selection: Selection,
        /// Only those whose RESOURCE.ARGUMENT starts with this
        #[arg(long, value_name = "PREFIX", default_value = "")]
        only: String,
        /// Write them to this folder as a case, and apply nothing
        #[arg(long, value_name = "FOLDER")]
        write: Option<PathBuf>,
    },
    /// Update the resources of stale.tf in moto, and list the attributes that change though the plan kept them
    Stale(Selection),
    /// Apply aws resources with markers, and write the limits that the API models have for their arguments
    Limits {
        /// As in aws=6.46.0
        provider: String,
    },
    /// Fill gaps in the data files from examples.toml, as `generate` does last
    Examples(Selection),
    /// Print the releases in each history
    Releases,
    /// Print what the validation of a release rejects
    Constraints {
        /// As in aws=6.46.0
        provider: String,
        /// Only the types whose names start with this
        #[arg(long, value_name = "PREFIX", default_value = "")]
        only: String,
    },
    /// Print how many arguments have an answer
    Coverage(Selection),
    /// List the arguments that plan differently when their value is unknown
    Candidates(Selection),
    /// Print the facts
    Facts {
        #[command(flatten)]
        selection: Selection,
        /// Only the resources whose names start with this
        #[arg(long, value_name = "PREFIX", default_value = "")]
        only: String,
    },
    /// Compare the facts with the "forces a new resource" marks in azurerm's documentation
    Agreement {
        /// As in azurerm=4.74.0
        provider: String,
        /// The folder website/docs/r of the provider's repository
        docs: PathBuf,
    },
}

#[derive(Args)]
struct Selection {
    /// NAME or NAME=VERSION [default: every bundled provider]
    providers: Vec<String>,
}

#[derive(Args)]
struct Generate {
    #[command(flatten)]
    selection: Selection,
    /// Probe only the resources whose names start with this; the others get no facts
    #[arg(long, value_name = "PREFIX", default_value = "", requires = "data")]
    only: String,
    /// Start again instead of resuming
    #[arg(long)]
    fresh: bool,
}

fn main() -> Result<()> {
    let Options { data, scratch, command } = Options::parse();
    let each = |selectors: &[String], report: &dyn Fn(&Provider) -> Result<String>| -> Result<String> {
        catalog::select(selectors)?.iter().map(|release| report(&release.load_from(&data)?)).collect()
    };
    let folders = faults::Folders { data: &data, scratch: &scratch };
    let text = match command {
        Command::Generate(options) => return generate(&options, &data, &scratch),
        Command::Sweep { selection, only } => {
            isolated(&selection)?.iter().map(|it| faults::sweep(it, &only, &folders)).collect::<Result<_>>()?
        }
        Command::Prove(selection) => {
            isolated(&selection)?.iter().map(|it| faults::prove(it, &folders)).collect::<Result<_>>()?
        }
        Command::Bisect { provider, releases } => return faults::bundle::write(&provider, releases, &folders),
        Command::Measure { provider, binary, faults } => faults::bundle::measure_here(&provider, &binary, &faults)?,
        Command::Replay { selection, only, write } => {
            let replay = |release| faults::replay(release, &only, write.as_deref(), &folders);
            isolated(&selection)?.iter().map(replay).collect::<Result<_>>()?
        }
        Command::History { providers, versions } => {
            return providers.iter().try_for_each(|name| history::extend(name, &versions, &data));
        }
        Command::Reprobe { providers, every, versions } => {
            return providers
                .iter()
                .try_for_each(|name| history::reprobe::run(name, every, &versions, &data, &scratch));
        }
        Command::Conditions { providers, every } => {
            return providers.iter().try_for_each(|name| conditions::write_versions(name, every, &data));
        }
        Command::Confirm { provider, binary } => {
            let release = catalog::select(&[provider])?.remove(0);
            conditions::confirm(&release, binary.map_or_else(|| release.binary(), Ok)?, &data)?
        }
        Command::Discover { provider, resources } => {
            return conditions::discover(&catalog::select(&[provider])?.remove(0), &resources, &data);
        }
        Command::Members { providers } => return providers.iter().try_for_each(|name| members::write(name, &data)),
        Command::Keywords { provider, docs } => {
            let add = |release| history::keywords::add(release, docs.as_deref(), &data);
            catalog::select(&[provider])?.iter().map(add).collect::<Result<_>>()?
        }
        Command::Stale(selection) => {
            let server = foreplan_toolbox::moto::MockCloud::install()?;
            let root = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/stale.tf"));
            isolated(&selection)?
                .iter()
                .map(|it| faults::stale::list(it, root, &server, &folders))
                .collect::<Result<_>>()?
        }
        Command::Limits { provider } => {
            let server = foreplan_toolbox::moto::MockCloud::install()?;
            let release = isolated(&Selection { providers: vec![provider] })?.remove(0);
            return limits::write(&release, &server, &data, &scratch);
        }
        Command::Examples(selection) => {
            return isolated(&selection)?.iter().try_for_each(|release| {
                let provider = examples::complete(release, &release.load_from(&data)?, tempfile::tempdir()?.path())?;
                write_whole(&release.file_in(&data), provider.as_bytes())
            });
        }
        Command::Releases => report::releases::table(&data)?,
        Command::Constraints { provider, only } => {
            let list = |release: &Release| {
                report::constraints::list(&history::load(&data, &release.name)?, &release.version, &only)
            };
            catalog::select(&[provider])?.iter().map(list).collect::<Result<_>>()?
        }
        Command::Coverage(selection) => {
            report::coverage::HEADER.to_owned()
                + &each(&selection.providers, &|provider| Ok(report::coverage::row(provider)))?
        }
        Command::Candidates(selection) => {
            each(&selection.providers, &|provider| Ok(report::candidates::list(provider)))?
        }
        Command::Facts { selection, only } => {
            each(&selection.providers, &|provider| Ok(report::listing::list(provider, &only)))?
        }
        Command::Agreement { provider, docs } => {
            each(&[provider], &|provider| report::agreement::compare(provider, &docs))?
        }
    };
    Ok(io::stdout().write_all(text.as_bytes())?)
}

/// Installs the releases while the network is still there, and then leaves it.
fn isolated(selection: &Selection) -> Result<Vec<Release>> {
    let releases = catalog::select(&selection.providers)?;
    for release in &releases {
        release.terraform()?;
        if !release.is_built_in() {
            release.binary()?;
        }
    }
    foreplan_toolbox::enter_namespace()?;
    Ok(releases)
}

fn generate(options: &Generate, data: &Path, scratch: &Path) -> Result<()> {
    let releases = isolated(&options.selection)?;
    fs::create_dir_all(data)?;
    releases
        .iter()
        .try_for_each(|release| generate_one(release, options, data, scratch).with_context(|| release.to_string()))
}

fn generate_one(release: &Release, options: &Generate, data: &Path, scratch: &Path) -> Result<()> {
    let scratch = std::path::absolute(scratch.join(format!("{}-{}", release.name, release.version)))?;
    if options.fresh && scratch.exists() {
        fs::remove_dir_all(&scratch)?;
    }
    let mut provider = schema::read(release, &scratch)?;
    if !release.is_built_in() {
        provider = facts::added_to(&provider, release, &options.only, &scratch)?;
        provider = examples::complete(release, &provider, &scratch)?;
    }
    write_whole(&release.file_in(data), provider.as_bytes())?;
    eprint!("{}", report::coverage::row(&provider));
    Ok(())
}

/// A build that runs meanwhile must not embed half a file.
fn write_whole(file: &Path, bytes: &[u8]) -> Result<()> {
    let partial = file.with_extension("partial");
    fs::write(&partial, bytes)?;
    Ok(fs::rename(partial, file)?)
}
