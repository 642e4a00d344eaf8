//! A configured provider process that is started again whenever it dies.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};

use anyhow::{Context, Result, bail};
use foreplan_schemas::Block;
use foreplan_toolbox::Sandbox;
use prost::Message;

use super::grpc::Channel;
use super::messages::{self, Diagnostic, Empty, Encoded, PlannedChange, Verdict};
use super::{Failure, Plan, PlanRequest, Planner, Problem, Step, Value, dotted, mock, settings};
use crate::catalog::{Release, TERRAFORM};

const VARIABLES: [(&str, &str); 13] = [
    ("TF_PLUGIN_MAGIC_COOKIE", "d602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2"),
    ("PLUGIN_PROTOCOL_VERSIONS", "5,6"),
    ("ARM_PROVIDER_ENHANCED_VALIDATION", "false"),
    // Logging, collecting garbage and waking threads would each cost more than the plans do.
    ("TF_LOG", "off"),
    ("TF_LOG_SDK", "off"),
    ("TF_LOG_SDK_PROTO", "off"),
    ("TF_LOG_SDK_MUX", "off"),
    ("TF_LOG_SDK_FRAMEWORK", "off"),
    ("TF_LOG_SDK_HELPER_SCHEMA", "off"),
    ("TF_LOG_PROVIDER", "off"),
    ("GOGC", "400"),
    ("GOMEMLIMIT", "4GiB"),
    ("GOMAXPROCS", "1"),
];

/// A call hangs once the provider has been found asleep this often, a second apart. Time spent working or waiting
/// for a processor does not count, so the load on the machine cannot change a result.
const IDLE_CHECKS: u32 = 8;

pub struct Plugin {
    binary: PathBuf,
    scratch: PathBuf,
    configuration: Value,
    running: Option<Running>,
}

struct Running {
    process: Process,
    channel: Channel,
    version_5: bool,
}

struct Process(Child);

impl Plugin {
    pub fn new(release: &Release, configuration: &Block, scratch: &Path) -> Result<Self> {
        let configuration = settings::configuration(&release.name, configuration);
        Ok(Self { binary: release.binary()?, scratch: scratch.to_owned(), configuration, running: None })
    }

    fn start(&self) -> Result<Running> {
        let (certificate, log) = (self.scratch.join("mock.pem"), self.scratch.join("provider.log"));
        fs::write(&certificate, mock::start()?)?;
        let mut command = Sandbox::new(&self.scratch)?.with_mock(mock::HTTP_PORT).command(&self.binary);
        command
            .envs(VARIABLES)
            .env("HTTPS_PROXY", format!("http://127.0.0.1:{}", mock::HTTP_PORT))
            .env("SSL_CERT_FILE", certificate)
            .current_dir(&self.scratch);
        let mut process =
            Process(command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(File::create(&log)?).spawn()?);

        let mut greeting = String::new();
        BufReader::new(process.0.stdout.as_mut().context("no pipe")?).read_line(&mut greeting)?;
        let [_, protocol @ ("5" | "6"), "unix", socket, ..] = greeting.split('|').collect::<Vec<_>>()[..] else {
            bail!("the provider greeted with {greeting:?}; see {}", log.display());
        };
        let running = Running { process, channel: Channel::connect(socket)?, version_5: protocol == "5" };
        // A provider that is killed leaves its socket behind.
        fs::remove_file(socket)?;
        running
            .configure(&self.configuration)
            .with_context(|| format!("cannot configure it; see {}", log.display()))?;
        Ok(running)
    }

    fn call<R: Message + Default>(&mut self, names: [&str; 2], request: &impl Message) -> Result<Result<R, Failure>> {
        let running = match self.running.take() {
            Some(running) => running,
            None => self.start()?,
        };
        let reply = running.call(names, request).map_err(|_| Failure::Crashed);
        self.running = reply.is_ok().then_some(running);
        Ok(reply)
    }
}

impl Planner for Plugin {
    fn validate(&mut self, resource: &str, config: &Value) -> Result<Result<(), Failure>> {
        let capabilities = Some(messages::Capabilities { write_only: true });
        let request = messages::Validate { resource: resource.to_owned(), config: encode(config), capabilities };
        let reply = self.call(["ValidateResourceTypeConfig", "ValidateResourceConfig"], &request)?;
        Ok(reply.and_then(|verdict: Verdict| refuse_on_errors(verdict.diagnostics)))
    }

    fn plan(&mut self, resource: &str, request: PlanRequest) -> Result<Result<Plan, Failure>> {
        let request = messages::PlanChange {
            resource: resource.to_owned(),
            prior: encode(request.prior),
            proposed: encode(request.proposed),
            config: encode(request.config),
        };
        Ok(self.call(["PlanResourceChange"; 2], &request)?.and_then(|reply: PlannedChange| {
            refuse_on_errors(reply.diagnostics)?;
            let state = Value::from_msgpack(&reply.state.unwrap_or_default().msgpack)
                .map_err(|error| Failure::Refused(vec![Problem { path: String::new(), message: error.to_string() }]))?;
            Ok(Plan {
                state,
                requires_replace: reply.requires_replace.into_iter().map(steps).collect(),
                legacy: reply.legacy,
            })
        }))
    }
}

impl Running {
    /// `names` are the method's in protocols 5 and 6.
    fn call<R: Message + Default>(&self, names: [&str; 2], request: &impl Message) -> Result<R> {
        let (version, name) = if self.version_5 { (5, names[0]) } else { (6, names[1]) };
        let mut idle = 0;
        self.channel.call(&format!("tfplugin{version}.Provider/{name}"), request, || {
            idle += u32::from(!self.process.is_busy());
            idle >= IDLE_CHECKS
        })
    }

    fn configure(&self, configuration: &Value) -> Result<()> {
        // Until it is asked for its schema, a provider may build all of it again on each call.
        self.call::<Empty>(["GetSchema", "GetProviderSchema"], &Empty {})?;
        let request = messages::Configure { terraform_version: TERRAFORM.to_owned(), config: encode(configuration) };
        let verdict: Verdict = self.call(["Configure", "ConfigureProvider"], &request)?;
        refuse_on_errors(verdict.diagnostics).or_else(|failure| bail!("{failure:?}"))
    }
}

impl Process {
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

fn encode(value: &Value) -> Option<Encoded> {
    Some(Encoded { msgpack: value.to_msgpack() })
}

fn steps(path: messages::Path) -> Vec<Step> {
    let step = |step: messages::PathStep| {
        let index = Step::Index(step.index.unwrap_or(0) as usize);
        step.attribute.map(Step::Attribute).or(step.key.map(Step::Key)).unwrap_or(index)
    };
    path.steps.into_iter().map(step).collect()
}

fn refuse_on_errors(diagnostics: Vec<Diagnostic>) -> Result<(), Failure> {
    let errors = diagnostics.into_iter().filter(|diagnostic| diagnostic.severity == messages::SEVERITY_ERROR);
    let problem = |error: Diagnostic| Problem {
        path: dotted(&steps(error.path.unwrap_or_default())),
        message: format!("{}: {}", error.summary, error.detail),
    };
    let mut problems: Vec<Problem> = errors.map(problem).collect();
    problems.sort();
    if problems.is_empty() { Ok(()) } else { Err(Failure::Refused(problems)) }
}
