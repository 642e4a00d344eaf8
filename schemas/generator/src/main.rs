//! Makes the bundled provider data from real provider binaries.

mod catalog;
mod history;
mod plugin;
mod probe;
mod report;
mod schema;
mod validation;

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
    /// Where journals and logs are kept
    #[arg(long, default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/../../target/generator"))]
    scratch: PathBuf,
}

fn main() -> Result<()> {
    let Options { data, command } = Options::parse();
    let each = |selectors: &[String], report: &dyn Fn(&Provider) -> Result<String>| -> Result<String> {
        catalog::select(selectors)?.iter().map(|release| report(&release.load_from(&data)?)).collect()
    };
    let text = match command {
        Command::Generate(options) => return generate(&options, &data),
        Command::History { providers, versions } => {
            return providers.iter().try_for_each(|name| history::extend(name, &versions, &data));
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

fn generate(options: &Generate, data: &Path) -> Result<()> {
    let releases = catalog::select(&options.selection.providers)?;
    // Install while the network is still there.
    for release in &releases {
        release.terraform()?;
        if !release.is_built_in() {
            release.binary()?;
        }
    }
    foreplan_toolbox::enter_namespace()?;
    fs::create_dir_all(data)?;
    releases.iter().try_for_each(|release| generate_one(release, options, data).with_context(|| release.to_string()))
}

fn generate_one(release: &Release, options: &Generate, data: &Path) -> Result<()> {
    let scratch = std::path::absolute(options.scratch.join(format!("{}-{}", release.name, release.version)))?;
    if options.fresh && scratch.exists() {
        fs::remove_dir_all(&scratch)?;
    }
    let mut provider = schema::read(release, &scratch)?;
    if !release.is_built_in() {
        provider = probe::with_facts(release, &provider, &options.only, &scratch)?;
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
