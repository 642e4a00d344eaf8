//! The calls of the plugin protocol. The provider is started again whenever it dies.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};
use foreplan_schemas::Mode;
use prost::Message;

use super::messages::{self, Diagnostic, Empty, Encoded, PlanChangeResponse, ValidateResponse};
use super::process::{APPLY, Running};
use super::schema::{Attribute5, Attribute6, Reply, Schema};
use super::{Failure, Plan, PlanRequest, Planner, Problem, Step, Validator, Value, dotted};

const GET_SCHEMA: [&str; 2] = ["GetSchema", "GetProviderSchema"];
/// The version that providers are told they run under.
const TERRAFORM_VERSION: &str = "1.15.5";

pub struct Plugin {
    command: Box<dyn Fn() -> Command>,
    scratch: PathBuf,
    /// Without one, the provider can validate, but may fail to plan.
    configuration: Option<Value>,
    running: Option<Running>,
}

impl Plugin {
    /// `command` must start the provider in a sandbox. It runs in `scratch`, and writes its log there.
    pub fn new(scratch: &Path, command: impl Fn() -> Command + 'static) -> Self {
        Self { command: Box::new(command), scratch: scratch.to_owned(), configuration: None, running: None }
    }

    pub fn schema(&mut self) -> Result<Schema> {
        let running = Running::start((self.command)(), &self.scratch)?;
        let schema = if running.is_version_5() {
            running.call::<Reply<Attribute5>>(GET_SCHEMA, &Empty {})?.lower()?
        } else {
            running.call::<Reply<Attribute6>>(GET_SCHEMA, &Empty {})?.lower()?
        };
        (self.running, self.configuration) = (Some(running), None);
        Ok(schema)
    }

    /// Gives the provider its `provider` block. If it refuses the block, it is left without one.
    pub fn configure(&mut self, configuration: Value) -> Result<()> {
        // A provider is configured only once in its life.
        let unconfigured = self.running.take().filter(|_| self.configuration.is_none());
        self.configuration = Some(configuration);
        let started = self.start(unconfigured).inspect_err(|_| self.configuration = None);
        self.running = Some(started?);
        Ok(())
    }

    /// Gives the new state. Only the generator applies, and only to a mock.
    pub fn apply(&mut self, resource: &str, [prior, planned, config]: [&Value; 3]) -> Result<Option<Value>> {
        let [prior, planned, config] = [prior, planned, config].map(encode);
        let request = messages::ApplyChange { resource: resource.to_owned(), prior, planned, config };
        let reply: Option<messages::AppliedChange> = self.call([APPLY; 2], &request)?.ok();
        let state = reply.and_then(|reply| reply.state.filter(|_| errors(reply.diagnostics).is_empty()));
        state.map(|state| Value::from_msgpack(&state.msgpack)).transpose()
    }

    fn start(&self, unconfigured: Option<Running>) -> Result<Running> {
        let running = match unconfigured {
            Some(running) => running,
            None => {
                let running = Running::start((self.command)(), &self.scratch)?;
                // Until it is asked for its schema, a provider may build all of it again on each call.
                running.call::<Empty>(GET_SCHEMA, &Empty {})?;
                running
            }
        };
        if let Some(configuration) = &self.configuration {
            let request =
                messages::Configure { terraform_version: TERRAFORM_VERSION.to_owned(), config: encode(configuration) };
            let verdict: ValidateResponse =
                running.call(["Configure", "ConfigureProvider"], &request).context("it failed on dummy settings")?;
            if let Some(problem) = errors(verdict.diagnostics).first() {
                bail!("it refused dummy settings: {}", problem.message.trim_end_matches([':', ' ']));
            }
        }
        Ok(running)
    }

    fn call<R: Message + Default>(&mut self, names: [&str; 2], request: &impl Message) -> Result<Result<R, Failure>> {
        let running = match self.running.take() {
            Some(running) => running,
            None => self.start(None)?,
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
