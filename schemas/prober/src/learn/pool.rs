//! Starts the workers, gives each request a time limit, and replaces a worker that exceeds it.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{fmt, thread};

use anyhow::{Context, Result, bail};
use serde::Serialize;
use tempfile::TempDir;

use super::Job;
use super::protocol::{Answer, Request, Setup};
use crate::sandbox::Environment;

/// The system does not let this user create a network namespace.
#[derive(Debug)]
pub struct NoNamespace(String);

impl fmt::Display for NoNamespace {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot create a network namespace: {}", self.0)
    }
}

impl std::error::Error for NoNamespace {}

#[derive(Debug)]
pub(super) struct OutOfTime;

impl fmt::Display for OutOfTime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("it did not answer within the time limit")
    }
}

impl std::error::Error for OutOfTime {}

pub(super) struct Worker {
    process: Child,
    answers: Receiver<String>,
    /// Dropped after the process has ended.
    scratch: TempDir,
}

impl Worker {
    /// Returns once the worker has started the provider.
    pub fn start(job: &Job, deadline: Instant) -> Result<Worker> {
        let scratch = TempDir::with_prefix("foreplan-").context("cannot create a temporary folder")?;
        let mut command = Command::new(&job.worker.program);
        Environment::new(scratch.path())?.apply_to(&mut command);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        command.args(&job.worker.arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut process = command.spawn().context("cannot start a process")?;
        let (output, (sender, answers)) = (process.stdout.take().context("no pipe")?, mpsc::channel());
        thread::spawn(move || BufReader::new(output).lines().map_while(Result::ok).try_for_each(|it| sender.send(it)));
        let setup = Setup {
            binary: std::path::absolute(job.binary)?,
            source: job.source.to_owned(),
            version: job.version.to_string(),
            is_latest: job.is_latest,
            scratch: scratch.path().to_owned(),
            needs_namespace: job.needs_namespace,
        };
        let mut worker = Worker { process, answers, scratch };
        worker.exchange(&setup, deadline)?;
        Ok(worker)
    }

    /// Returns the schema file.
    pub fn schema(&mut self, deadline: Instant) -> Result<Vec<u8>> {
        let file = self.scratch.path().join("schema.bin");
        self.ask(&Request::Schema(file.clone()), deadline)?;
        Ok(std::fs::read(file)?)
    }

    /// After an error, the worker must not be used again.
    pub fn ask(&mut self, request: &Request, deadline: Instant) -> Result<Answer> {
        self.exchange(request, deadline)
    }

    fn exchange(&mut self, message: &impl Serialize, deadline: Instant) -> Result<Answer> {
        const ENDED: &str = "the process that probes it ended unexpectedly";
        let input = self.process.stdin.as_mut().context("no pipe")?;
        input.write_all((serde_json::to_string(message)? + "\n").as_bytes()).context(ENDED)?;
        let remaining: Duration = deadline.saturating_duration_since(Instant::now());
        match self.answers.recv_timeout(remaining).map(|line| serde_json::from_str(&line)) {
            Err(RecvTimeoutError::Timeout) => bail!(OutOfTime),
            Err(RecvTimeoutError::Disconnected) => bail!(ENDED),
            Ok(Ok(Answer::NoNamespace(reason))) => bail!(NoNamespace(reason)),
            Ok(Ok(Answer::Failed(reason))) => bail!(reason),
            Ok(answer) => Ok(answer?),
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        end_group(self.process.id());
        // This fails only if the process is already gone.
        let _ = self.process.wait();
    }
}

/// Ends a worker, the provider, and any process that the provider started.
#[cfg(unix)]
pub(super) fn end_group(worker: u32) {
    let _ = nix::sys::signal::killpg(nix::unistd::Pid::from_raw(worker.cast_signed()), nix::sys::signal::SIGKILL);
}

#[cfg(not(unix))]
pub(super) fn end_group(worker: u32) {
    let program = std::path::Path::new(&std::env::var_os("SYSTEMROOT").unwrap_or_default()).join("System32/taskkill");
    let _ = Command::new(program).args(["/F", "/T", "/PID", &worker.to_string()]).output();
}
