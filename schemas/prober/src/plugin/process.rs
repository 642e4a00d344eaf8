//! One run of a provider binary: its start, its greeting, and noticing that it hangs.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use prost::Message;

use super::grpc::Channel;

const VARIABLES: [(&str, &str); 3] = [
    ("TF_PLUGIN_MAGIC_COOKIE", "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2"),
    ("PLUGIN_PROTOCOL_VERSIONS", "5,6"),
    // Waking threads would cost more than the plans do.
    ("GOMAXPROCS", "1"),
];

/// Logging and collecting garbage would each cost more than the plans do.
pub const QUIET: [(&str, &str); 9] = [
    ("TF_LOG", "off"),
    ("TF_LOG_SDK", "off"),
    ("TF_LOG_SDK_PROTO", "off"),
    ("TF_LOG_SDK_MUX", "off"),
    ("TF_LOG_SDK_FRAMEWORK", "off"),
    ("TF_LOG_SDK_HELPER_SCHEMA", "off"),
    ("TF_LOG_PROVIDER", "off"),
    ("GOGC", "400"),
    ("GOMEMLIMIT", "4GiB"),
];

/// A call hangs once the provider has been found asleep this often, a second apart. On Linux, time spent working or
/// waiting for a processor does not count, so the load on the machine cannot change a result.
const IDLE_CHECKS: u32 = if cfg!(target_os = "linux") { 8 } else { 30 };
/// An apply waits for the cloud in earnest.
const IDLE_CHECKS_OF_APPLY: u32 = 60;
pub(super) const APPLY: &str = "ApplyResourceChange";

const MAX_GREETING_BYTES: u64 = 4096;

pub(super) struct Running {
    process: Process,
    channel: Channel,
    is_version_5: bool,
}

struct Process(Child);

impl Running {
    pub fn start(mut command: Command, scratch: &Path) -> Result<Self> {
        let log = scratch.join("provider.log");
        command.envs(VARIABLES).envs(QUIET).current_dir(scratch);
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(File::create(&log)?);
        let mut process = Process(command.spawn().context("it cannot be started")?);
        let greeting = process.greeting()?;
        let [_, protocol @ ("5" | "6"), network, address, ..] = greeting.split('|').collect::<Vec<_>>()[..] else {
            let log = fs::read_to_string(&log).unwrap_or_default();
            let said = greeting.lines().chain(log.lines()).find(|line| !line.trim().is_empty());
            bail!("it does not speak version 5 or 6 of the plugin protocol; it printed {:?}", said.unwrap_or_default());
        };
        Ok(Self { process, channel: Channel::connect(network, address)?, is_version_5: protocol == "5" })
    }

    pub fn is_version_5(&self) -> bool {
        self.is_version_5
    }

    /// `names` are the method's in protocols 5 and 6.
    pub fn call<R: Message + Default>(&self, names: [&str; 2], request: &impl Message) -> Result<R> {
        let (version, name) = if self.is_version_5 { (5, names[0]) } else { (6, names[1]) };
        let limit = if name == APPLY { IDLE_CHECKS_OF_APPLY } else { IDLE_CHECKS };
        self.channel.call(&format!("tfplugin{version}.Provider/{name}"), request, self.process.hang_check(limit))
    }
}

impl Process {
    /// Reads the first line that the provider prints, which says where it listens.
    fn greeting(&mut self) -> Result<String> {
        let mut output = BufReader::new(self.0.stdout.take().context("it has no output")?);
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || {
            let mut line = Vec::new();
            output.by_ref().take(MAX_GREETING_BYTES).read_until(b'\n', &mut line)?;
            let _ = sender.send(String::from_utf8_lossy(&line).into_owned());
            // A closed pipe would end a provider that prints more.
            io::copy(&mut output, &mut io::sink())
        });
        let mut hangs = self.hang_check(IDLE_CHECKS);
        loop {
            match receiver.recv_timeout(Duration::from_secs(1)) {
                Err(RecvTimeoutError::Timeout) => ensure!(!hangs(), "it hangs when it starts"),
                line => return Ok(line.unwrap_or_default()),
            }
        }
    }

    /// Returns a function to call once a second, which says whether to stop waiting.
    fn hang_check(&self, limit: u32) -> impl FnMut() -> bool {
        let mut idle = 0;
        move || {
            idle += u32::from(!self.is_busy());
            idle >= limit
        }
    }

    fn is_busy(&self) -> bool {
        let threads = fs::read_dir(format!("/proc/{}/task", self.0.id())).into_iter().flatten().flatten();
        let mut states = threads.filter_map(|thread| fs::read_to_string(thread.path().join("stat")).ok());
        states.any(|state| state.contains(") R ") || state.contains(") D "))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Both fail only when the process is gone already.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
