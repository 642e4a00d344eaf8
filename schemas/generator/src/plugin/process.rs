//! A provider process that is started again whenever it dies.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Stdio};

use anyhow::{Context, Result, bail};
use foreplan_schemas::{Block, Mode};
use foreplan_toolbox::Sandbox;
use prost::Message;

use super::grpc::Channel;
use super::messages::{self, Diagnostic, Empty, Encoded, PlanChangeResponse, ValidateResponse};
use super::schema::{Attribute5, Attribute6, Reply, Schema};
use super::{Failure, Plan, PlanRequest, Planner, Problem, Step, Validator, Value, dotted, settings};
use crate::catalog::{Release, TERRAFORM};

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

/// A call hangs once the provider has been found asleep this often, a second apart. Time spent working or waiting
/// for a processor does not count, so the load on the machine cannot change a result.
const IDLE_CHECKS: u32 = 8;

/// An apply waits for the cloud in earnest.
const IDLE_CHECKS_OF_APPLY: u32 = 60;
const APPLY: &str = "ApplyResourceChange";
const GET_SCHEMA: [&str; 2] = ["GetSchema", "GetProviderSchema"];

pub struct Plugin {
    binary: PathBuf,
    scratch: PathBuf,
    /// Without one it can validate, and cannot plan.
    configuration: Option<Value>,
    uses_moto: bool,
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
        let configuration = Some(settings::configuration(&release.name, configuration, false)?);
        Ok(Self {
            binary: release.binary()?,
            scratch: scratch.to_owned(),
            configuration,
            uses_moto: false,
            running: None,
        })
    }

    /// It runs in a network namespace of its own, with no mock.
    pub fn unconfigured(binary: PathBuf, scratch: &Path) -> Result<(Self, Schema)> {
        let mut plugin =
            Self { binary, scratch: scratch.to_owned(), configuration: None, uses_moto: false, running: None };
        let running = plugin.running.insert(plugin.spawn()?);
        let schema = if running.version_5 {
            running.call::<Reply<Attribute5>>(GET_SCHEMA, &Empty {})?.lower()?
        } else {
            running.call::<Reply<Attribute6>>(GET_SCHEMA, &Empty {})?.lower()?
        };
        Ok((plugin, schema))
    }

    /// The next call starts it again, so that it can plan. `has_defaults` gives it a default tag or label.
    pub fn configure(&mut self, name: &str, schema: &Schema, has_defaults: bool) -> Result<()> {
        self.configuration = Some(settings::configuration(name, &schema.configuration, has_defaults)?);
        self.running = None;
        Ok(())
    }

    /// Likewise for aws, with a moto server that runs already in place of the cloud that refuses.
    pub fn configure_for_moto(&mut self, schema: &Schema) {
        (self.configuration, self.uses_moto, self.running) =
            (Some(settings::for_moto(&schema.configuration)), true, None);
    }

    /// Gives the new state.
    pub fn apply(&mut self, resource: &str, [prior, planned, config]: [&Value; 3]) -> Result<Option<Value>> {
        let [prior, planned, config] = [prior, planned, config].map(encode);
        let request = messages::ApplyChange { resource: resource.to_owned(), prior, planned, config };
        let reply: Option<messages::AppliedChange> = self.call([APPLY; 2], &request)?.ok();
        let state = reply.and_then(|reply| reply.state.filter(|_| errors(reply.diagnostics).is_empty()));
        state.map(|state| Value::from_msgpack(&state.msgpack)).transpose()
    }

    fn start(&self) -> Result<Running> {
        let running = self.spawn()?;
        // Until it is asked for its schema, a provider may build all of it again on each call.
        running.call::<Empty>(GET_SCHEMA, &Empty {})?;
        if let Some(configuration) = &self.configuration {
            running
                .configure(configuration)
                .with_context(|| format!("cannot configure it; see {}", self.log().display()))?;
        }
        Ok(running)
    }

    fn log(&self) -> PathBuf {
        self.scratch.join("provider.log")
    }

    fn spawn(&self) -> Result<Running> {
        let (sandbox, log) = (Sandbox::new(&self.scratch)?, self.log());
        let sandbox = match self.configuration {
            Some(_) if self.uses_moto => sandbox.with_mock(foreplan_toolbox::moto::PORT),
            Some(_) => sandbox.with_refusing_cloud([])?,
            None => sandbox,
        };
        let mut command = sandbox.command(&self.binary);
        command.envs(VARIABLES).envs(QUIET).current_dir(&self.scratch);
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

impl Validator for Plugin {
    fn problems(&mut self, mode: Mode, resource: &str, config: &Value) -> Result<Option<Vec<Problem>>> {
        let names = match mode {
            Mode::Managed => ["ValidateResourceTypeConfig", "ValidateResourceConfig"],
            Mode::Data => ["ValidateDataSourceConfig", "ValidateDataResourceConfig"],
            Mode::Ephemeral => ["ValidateEphemeralResourceConfig"; 2],
        };
        let capabilities = Some(messages::Capabilities { write_only: true });
        let request = messages::Validate { resource: resource.to_owned(), config: encode(config), capabilities };
        Ok(self.call(names, &request)?.ok().map(|verdict: ValidateResponse| errors(verdict.diagnostics)))
    }
}

impl Planner for Plugin {
    fn validate(&mut self, resource: &str, config: &Value) -> Result<Result<(), Failure>> {
        Ok(match self.problems(Mode::Managed, resource, config)? {
            None => Err(Failure::Crashed),
            Some(problems) if problems.is_empty() => Ok(()),
            Some(problems) => Err(Failure::Refused(problems)),
        })
    }

    fn plan(&mut self, resource: &str, request: PlanRequest) -> Result<Result<Plan, Failure>> {
        let request = messages::PlanChange {
            resource: resource.to_owned(),
            prior: encode(request.prior),
            proposed: encode(request.proposed),
            config: encode(request.config),
        };
        Ok(self.call(["PlanResourceChange"; 2], &request)?.and_then(|reply: PlanChangeResponse| {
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
            idle >= if name == APPLY { IDLE_CHECKS_OF_APPLY } else { IDLE_CHECKS }
        })
    }

    fn configure(&self, configuration: &Value) -> Result<()> {
        let request = messages::Configure { terraform_version: TERRAFORM.to_owned(), config: encode(configuration) };
        let verdict: ValidateResponse = self.call(["Configure", "ConfigureProvider"], &request)?;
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
    let problems = errors(diagnostics);
    if problems.is_empty() { Ok(()) } else { Err(Failure::Refused(problems)) }
}

fn errors(diagnostics: Vec<Diagnostic>) -> Vec<Problem> {
    let errors = diagnostics.into_iter().filter(|diagnostic| diagnostic.severity == messages::SEVERITY_ERROR);
    let problem = |error: Diagnostic| Problem {
        path: dotted(&steps(error.path.unwrap_or_default())),
        message: format!("{}: {}", error.summary, error.detail),
    };
    let mut problems: Vec<Problem> = errors.map(problem).collect();
    problems.sort();
    problems
}
