//! Learns one version of a provider for a user: its schema, and the facts of the types that they use.

mod keywords;
mod pool;
mod protocol;
mod timed;
mod worker;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use foreplan_schemas::{Details, Mode, Probed, Provider, Resource, is_bundled};
pub use keywords::quoted_words;
pub use pool::NoNamespace;
use pool::{OutOfTime, Worker};
use protocol::{Answer, Request};
use semver::Version;
use smol_str::SmolStr;
pub use worker::serve;

use crate::planning::member;

/// Raise this when the prober finds more than before, so that users' types are probed again.
const REVISION: u32 = 1;
/// A worker gives up on a type long before this, unless a single call keeps the provider busy.
const REQUEST_LIMIT: Duration = Duration::from_secs(120);
/// A large provider takes up to a gigabyte of memory in each worker.
const MAX_WORKERS: usize = 4;
/// What a killed run loses at most.
const SAVE_INTERVAL: Duration = Duration::from_secs(20);

pub type TypeName = (Mode, SmolStr);

/// A command that calls [`serve`].
pub struct WorkerCommand {
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
}

pub struct Job<'a> {
    pub worker: &'a WorkerCommand,
    pub binary: &'a Path,
    /// As in [`Provider::source`].
    pub source: &'a str,
    pub version: &'a Version,
    /// See [`Provider::was_latest`].
    pub is_latest: bool,
    /// The types in use. The provider need not have them.
    pub types: &'a BTreeSet<TypeName>,
    /// What an earlier run learnt of this version.
    pub known: Option<&'a Provider>,
    pub time_limit: Duration,
    /// Whether to refuse to run the provider on Linux if no network namespace can be created.
    pub needs_namespace: bool,
}

pub enum Event<'a> {
    /// What has been learnt so far, to be saved.
    Learnt(&'a Provider),
    Progress {
        done: usize,
        total: usize,
    },
}

pub struct Learnt {
    pub provider: Provider,
    /// Why the provider had to plan without a `provider` block, if it did.
    pub unconfigured: Option<String>,
    /// Why some types were not probed, if any were not. The next run tries them again.
    pub interrupted: Option<String>,
}

/// The types in use that `provider` has, and that this prober has not probed yet.
pub fn unprobed<'a>(provider: &Provider, types: &'a BTreeSet<TypeName>) -> Vec<&'a TypeName> {
    let is_bundled = is_bundled(provider.source(), provider.version());
    let is_due = |details: &Details| details.probed.as_ref().is_none_or(|probed| probed.revision < REVISION);
    types.iter().filter(|(mode, name)| !is_bundled && provider.details(*mode, name).is_some_and(is_due)).collect()
}

/// Fails only if the schema cannot be read, or if `on_event` fails.
pub fn learn(job: &Job, on_event: &mut dyn FnMut(Event) -> Result<()>) -> Result<Learnt> {
    let deadline = Instant::now() + job.time_limit;
    let mut first = Worker::start(job, request_deadline(deadline))?;
    let mut provider = Provider::from_bytes(first.schema(request_deadline(deadline))?)?;
    if let Some(known) = job.known {
        provider = provider.with_probed_types_of(known);
    }
    on_event(Event::Learnt(&provider))?;

    let mut types = unprobed(&provider, job.types);
    // The largest go first, so that no worker is still busy long after the others.
    types.sort_by_cached_key(|(mode, name)| Reverse(provider.resource(*mode, name).map(|it| member::size(&it.block))));
    let total = types.len();
    let workers = thread::available_parallelism().map_or(1, NonZero::get).min(MAX_WORKERS).min(total);
    let (queue, (sender, results)) = (Mutex::new(types.into_iter()), mpsc::channel());
    thread::scope(|scope| {
        let mut first = Some(first);
        for _ in 0..workers {
            let (mut worker, sender, queue) = (first.take(), sender.clone(), &queue);
            scope.spawn(move || {
                while let Some(name) = queue.lock().ok().and_then(|mut queue| queue.next()) {
                    let result = probe(job, &mut worker, name, deadline);
                    // After a failure to start, or at the time limit, the remaining types would fail too.
                    let is_last = result.is_err() && worker.is_none();
                    if sender.send((name, result)).is_err() || is_last {
                        break;
                    }
                }
            });
        }
        drop(sender);
        collect(provider, results, total, on_event)
    })
}

/// What probing one type gave.
struct TypeResult {
    probed: Probed,
    /// `None` for a data source or an ephemeral resource.
    resource: Option<Resource>,
    unconfigured: Option<String>,
}

fn collect(
    mut provider: Provider,
    results: mpsc::Receiver<(&TypeName, Result<TypeResult>)>,
    total: usize,
    on_event: &mut dyn FnMut(Event) -> Result<()>,
) -> Result<Learnt> {
    let (mut unconfigured, mut interrupted) = (None, None);
    let (mut unsaved, mut saved_at) = (BTreeMap::new(), Instant::now());
    if total > 0 {
        on_event(Event::Progress { done: 0, total })?;
    }
    for (done, (key, result)) in (1..).zip(results) {
        match result {
            Ok(result) => {
                let resource = result.resource.or_else(|| provider.resource(key.0, &key.1).cloned());
                let details = provider.details(key.0, &key.1).cloned().unwrap_or_default();
                let details = Details { probed: Some(result.probed), ..details };
                unsaved.insert(key.clone(), (resource.unwrap_or_default(), details));
                unconfigured = unconfigured.or(result.unconfigured);
            }
            Err(error) => interrupted = Some(format!("{error:#}")),
        }
        on_event(Event::Progress { done, total })?;
        if saved_at.elapsed() > SAVE_INTERVAL {
            provider = saved(provider, &std::mem::take(&mut unsaved), on_event)?;
            saved_at = Instant::now();
        }
    }
    Ok(Learnt { provider: saved(provider, &unsaved, on_event)?, unconfigured, interrupted })
}

fn saved(
    provider: Provider,
    types: &BTreeMap<TypeName, (Resource, Details)>,
    on_event: &mut dyn FnMut(Event) -> Result<()>,
) -> Result<Provider> {
    let provider = provider.with_types(types);
    if !types.is_empty() {
        on_event(Event::Learnt(&provider))?;
    }
    Ok(provider)
}

/// Probes one type. A worker that fails is replaced. It is `None` afterwards if no other can be started.
fn probe(job: &Job, worker: &mut Option<Worker>, (mode, name): &TypeName, deadline: Instant) -> Result<TypeResult> {
    let start = || {
        anyhow::ensure!(Instant::now() < deadline, OutOfTime);
        Worker::start(job, request_deadline(deadline))
    };
    let mut running = worker.take().map_or_else(start, Ok)?;
    let mut result = TypeResult { probed: Probed::default(), resource: None, unconfigured: None };
    let plans = (*mode == Mode::Managed).then(|| Request::Plans(name.clone()));
    for request in [Request::Validation(*mode, name.clone())].into_iter().chain(plans) {
        match running.ask(&request, request_deadline(deadline)) {
            Ok(Answer::Validation(probed)) => result.probed = probed,
            Ok(Answer::Plans { resource, is_partial, unconfigured }) => {
                result.probed.is_partial |= is_partial;
                (result.resource, result.unconfigured) = (Some(resource), unconfigured);
            }
            Ok(_) => {}
            Err(error) => {
                drop(running);
                *worker = start().ok();
                return Err(error);
            }
        }
    }
    *worker = Some(running);
    Ok(result)
}

fn request_deadline(deadline: Instant) -> Instant {
    deadline.min(Instant::now() + REQUEST_LIMIT)
}
