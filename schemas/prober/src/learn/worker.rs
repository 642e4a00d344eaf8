//! The process that leaves the network, runs the provider and probes it. It is separate because leaving the network
//! cannot be undone, and so that it can be stopped whatever the provider does.

use std::io::{self, Write};
use std::process::{self, Command};
use std::sync::mpsc;
use std::{fs, thread};

use anyhow::{Context, Result};
use foreplan_schemas::{Details, Mode, Probed, Provider, Resource, Sdk};
use smol_str::SmolStr;

use super::protocol::{Answer, Request, Setup};
use super::timed::Timed;
use super::{REVISION, keywords};
use crate::plugin::{Plugin, Schema, guesses, settings};
use crate::sandbox::{Environment, RefusingCloud, leave_network};
use crate::{planning, validation};

/// Answers the requests on standard input until it is closed. It must be called before any thread is started.
pub fn serve() -> Result<()> {
    let mut line = String::new();
    io::stdin().read_line(&mut line)?;
    let setup: Setup = serde_json::from_str(&line).context("this command is only for Foreplan's own use")?;
    if let Some(error) = leave_network().err().filter(|_| setup.needs_namespace) {
        return send(&Answer::NoNamespace(error.to_string()));
    }
    let (sender, requests) = mpsc::channel();
    thread::spawn(move || {
        io::stdin().lines().map_while(Result::ok).for_each(|line| drop(sender.send(line)));
        // The parent has ended, perhaps in the middle of a request.
        super::pool::end_group(process::id());
        process::exit(0);
    });
    let mut session = match Session::start(setup) {
        Ok(session) => session,
        Err(error) => return send(&Answer::Failed(format!("{error:#}"))),
    };
    send(&Answer::Ready)?;
    requests.iter().try_for_each(|line| {
        let answer = session.answer(serde_json::from_str(&line)?);
        send(&answer.unwrap_or_else(|error| Answer::Failed(format!("{error:#}"))))
    })
}

fn send(answer: &Answer) -> Result<()> {
    Ok(io::stdout().write_all((serde_json::to_string(answer)? + "\n").as_bytes())?)
}

struct Session {
    setup: Setup,
    cloud: &'static RefusingCloud,
    plugin: Plugin,
    schema: Schema,
    /// The result of giving the provider its settings, once that was tried.
    configured: Option<Result<(), String>>,
}

impl Session {
    fn start(setup: Setup) -> Result<Self> {
        let cloud = RefusingCloud::start().unwrap_or(RefusingCloud::UNREACHABLE);
        let temporary = ["TMPDIR", "TMP", "TEMP"].map(|name| (name, &setup.scratch));
        let environment = Environment::new(&setup.scratch)?.with(temporary).with_cloud(cloud, [])?;
        let binary = setup.binary.clone();
        let mut plugin = Plugin::new(&setup.scratch, move || {
            let mut command = Command::new(&binary);
            environment.apply_to(&mut command);
            command
        });
        Ok(Self { schema: plugin.schema()?, setup, cloud, plugin, configured: None })
    }

    fn answer(&mut self, request: Request) -> Result<Answer> {
        Ok(match request {
            Request::Schema(path) => {
                fs::write(path, self.provider()?.as_bytes())?;
                Answer::Ready
            }
            Request::Validation(mode, name) => Answer::Validation(self.validation(mode, name)?),
            Request::Plans(name) => {
                let configured = self.configured.take().unwrap_or_else(|| self.configure());
                let unconfigured = self.configured.insert(configured).clone().err();
                let (resource, is_partial) = self.plans(name)?;
                Answer::Plans { resource, is_partial, unconfigured }
            }
        })
    }

    fn provider(&self) -> Result<Provider> {
        let types = self.schema.types.iter().map(|(key, ty)| {
            let details =
                Details { descriptions: ty.descriptions.clone(), is_deprecated: ty.is_deprecated, probed: None };
            (key.clone(), (Resource { block: ty.block.clone(), sdk: Sdk::NotProbed }, details))
        });
        let (source, version) = (&self.setup.source, self.setup.version.parse()?);
        Ok(Provider::with_details(source, version, &self.schema.configuration, self.setup.is_latest, types))
    }

    fn validation(&mut self, mode: Mode, name: SmolStr) -> Result<Probed> {
        let block = &self.schema.types.get(&(mode, name.clone())).context("it has no such type")?.block;
        let (key, mut plugin) = ((mode, name.as_str()), Timed::new(&mut self.plugin));
        let mut constraints = validation::probe(&mut plugin, key, block, None)?.constraints;
        keywords::allow(&mut plugin, &self.setup.source, key, block, &mut constraints)?;
        let required_members = validation::members::probe(&mut plugin, key, block)?.iter().map(Into::into).collect();
        // A constraint is kept only after several answers, and a missing answer looks like acceptance.
        let (constraints, required_members) =
            if plugin.was_cut_short { Default::default() } else { (constraints, required_members) };
        Ok(Probed { revision: REVISION, is_partial: plugin.was_cut_short, constraints, required_members })
    }

    /// If the provider accepts no settings, it is left without any. Most resource types can be planned even so.
    fn configure(&mut self) -> Result<(), String> {
        let name = self.setup.source.rsplit('/').next().unwrap_or_default().trim_end_matches("-beta");
        let schema = &self.schema.configuration;
        let (mut tried, mut reason) = (Vec::new(), None);
        for settings in settings::known(name, schema, self.cloud, false).into_iter().chain(guesses(schema, self.cloud))
        {
            if !tried.contains(&settings) {
                let Err(error) = self.plugin.configure(settings.clone()) else { return Ok(()) };
                reason.get_or_insert(format!("{error:#}"));
                tried.push(settings);
            }
        }
        Err(reason.unwrap_or_default())
    }

    /// Also says whether the time ran out.
    fn plans(&mut self, name: SmolStr) -> Result<(Resource, bool)> {
        let block = &self.schema.types.get(&(Mode::Managed, name.clone())).context("it has no such type")?.block;
        let mut plugin = Timed::new(&mut self.plugin);
        let record = planning::sweep::probe(&mut plugin, &name, block, &self.schema.configuration)?;
        let mut resource = Resource { block: block.clone(), sdk: Sdk::NotProbed };
        planning::annotate(&mut resource, &record, &self.schema.configuration);
        Ok((resource, plugin.was_cut_short))
    }
}
