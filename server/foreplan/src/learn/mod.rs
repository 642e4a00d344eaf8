//! Learns the providers that some roots use: gets each binary, has it probed, and saves the result.

mod outcome;
mod wanted;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Context;
use foreplan_fetch::ProviderInstaller;
use foreplan_prober::learn::{self, Event, Job, NoNamespace, WorkerCommand};
use foreplan_rules::Checker;
use foreplan_schemas::{Provider, is_bundled};
pub use outcome::Outcome;
use semver::Version;
use wanted::Wanted;

use crate::schema_cache::Destination;
use crate::{cache, download};

pub const DEFAULT_TIME_LIMIT: u64 = 600;

pub struct Options {
    /// Limits the run to these providers. A version replaces the one in use.
    pub only: Vec<(String, Option<Version>)>,
    /// Whether to save in the repository even if it has no shared schemas yet.
    pub is_shared: bool,
    /// For probing one provider.
    pub time_limit: Duration,
    pub needs_namespace: bool,
}

impl Default for Options {
    fn default() -> Options {
        let time_limit = Duration::from_secs(DEFAULT_TIME_LIMIT);
        Options { only: Vec::new(), is_shared: false, time_limit, needs_namespace: true }
    }
}

pub struct Progress<'a> {
    /// Its source and its version.
    pub provider: &'a str,
    /// How many providers came before it, and how many there are.
    pub position: (usize, usize),
    pub step: Step,
}

#[derive(Clone, Copy)]
pub enum Step {
    Downloading { bytes: u64, total: Option<u64> },
    ReadingSchema,
    Probing { done: usize, total: usize },
}

impl Step {
    pub fn verb(self) -> &'static str {
        match self {
            Step::Downloading { .. } => "Downloading",
            Step::ReadingSchema => "Reading the schema of",
            Step::Probing { .. } => "Probing",
        }
    }
}

/// Learns the providers of `roots`, or of all roots. A provider that fails does not stop the others.
pub fn all(
    checker: &Checker,
    roots: Option<&[PathBuf]>,
    options: &Options,
    progress: &(dyn Fn(Progress) + Sync),
) -> anyhow::Result<Outcome> {
    let roots = roots.map_or_else(|| checker.graph().roots.iter().cloned().collect(), Vec::from);
    let timeout = Duration::from_secs(download::DEFAULT_TIMEOUT);
    let learner = Learner {
        installer: ProviderInstaller::new(cache::folder().context(cache::MISSING)?, timeout)?,
        destination: Destination::for_folders(&checker.settings().workspace, options.is_shared)?,
        worker: WorkerCommand { program: std::env::current_exe()?, arguments: vec!["schema".into(), "worker".into()] },
        added: &checker.settings().added_providers,
        options,
    };
    let mut outcome = Outcome::new(learner.destination.0.clone());
    let all = wanted::of(checker, &roots, options, &learner.installer, &mut outcome);
    for (index, wanted) in all.iter().enumerate() {
        let name = format!("{} {}", wanted.source, wanted.version);
        let report = |step| progress(Progress { provider: &name, position: (index, all.len()), step });
        match learner.learn(wanted, &name, &report, &mut outcome) {
            Ok(()) => {}
            Err(error) if error.is::<NoNamespace>() => anyhow::bail!(
                "{error}. No provider was run. Some containers do not allow namespaces. To rely on proxy settings \
                 alone, run `foreplan schema add --allow-no-namespace`"
            ),
            Err(error) if is_bundled(&wanted.source, &wanted.version) => {
                outcome.notes.push(format!("{name} is bundled, but its descriptions could not be added: {error:#}."));
            }
            Err(error) => outcome.fail(&name, &error),
        }
    }
    Ok(outcome)
}

struct Learner<'a> {
    installer: ProviderInstaller,
    destination: Destination,
    worker: WorkerCommand,
    added: &'a [&'static Provider],
    options: &'a Options,
}

impl Learner<'_> {
    fn learn(
        &self,
        wanted: &Wanted,
        name: &str,
        report: &(dyn Fn(Step) + Sync),
        outcome: &mut Outcome,
    ) -> anyhow::Result<()> {
        let Wanted { source, types, .. } = wanted;
        // A check does not tell a pre-release from its release.
        let version = &Version::new(wanted.version.major, wanted.version.minor, wanted.version.patch);
        let saved = self.destination.load(source, version);
        let in_cache = self.added.iter().copied().find(|it| (it.source(), it.version()) == (source, version));
        let known = saved.as_ref().or(in_cache);
        let is_complete =
            |known: &&Provider| learn::unprobed(known, types).is_empty() && (known.was_latest() || !wanted.is_latest);
        if let Some(known) = known.filter(is_complete) {
            if saved.is_none() {
                self.destination.save(known)?;
            }
            outcome.add_unchanged(name, known, types);
            return Ok(());
        }

        let on_download = |bytes, total| report(Step::Downloading { bytes, total });
        let binary = self.installer.binary(&wanted.request, &wanted.version, &on_download)?;
        outcome.notes.extend(binary.warnings().iter().map(|warning| format!("{name}: {warning}.")));
        report(Step::ReadingSchema);
        let job = Job {
            worker: &self.worker,
            binary: binary.path(),
            source,
            version,
            is_latest: wanted.is_latest || known.is_some_and(Provider::was_latest),
            types,
            known,
            time_limit: self.options.time_limit,
            needs_namespace: self.options.needs_namespace,
        };
        let learnt = learn::learn(&job, &mut |event| {
            match event {
                Event::Learnt(provider) => drop(self.destination.save(provider)?),
                Event::Progress { done, total } => report(Step::Probing { done, total }),
            }
            Ok(())
        })?;
        outcome.add_learnt(name, &learnt, types);
        Ok(())
    }
}
