//! `workspace/executeCommand`. The server opens a connection only for one of these commands.

use std::time::Duration;

use foreplan_rules::Checker;
use serde_json::Value;
use tower_lsp_server::Client;
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::ExecuteCommandParams;

use super::{add_providers, environments, load_plan};
use crate::server::background::{BackgroundCommand, CommandResult, Reporter};
use crate::server::progress;
use crate::server::session::ServerSession;
use crate::{download, provider_docs};

pub const DOWNLOAD_MODULES: &str = "foreplan.downloadModules";
const DOWNLOAD_DOCUMENTATION: &str = "foreplan.downloadDocumentation";
const LIST_ENVIRONMENTS: &str = "foreplan.listEnvironments";
const LOAD_PLAN: &str = "foreplan.loadPlan";
const SELECT_ENVIRONMENT: &str = "foreplan.selectEnvironment";
pub const COMMANDS: [&str; 6] = [
    DOWNLOAD_MODULES,
    DOWNLOAD_DOCUMENTATION,
    add_providers::COMMAND,
    LIST_ENVIRONMENTS,
    SELECT_ENVIRONMENT,
    LOAD_PLAN,
];

const TIMEOUT: Duration = Duration::from_secs(download::DEFAULT_TIMEOUT);

static MODULES: BackgroundCommand = BackgroundCommand::new("download modules", progress::DOWNLOADING);
static DOCUMENTATION: BackgroundCommand =
    BackgroundCommand::new("download documentation", progress::DOWNLOADING_DOCUMENTATION);
static PROVIDERS: BackgroundCommand = BackgroundCommand::new("add providers", progress::ADDING_PROVIDERS);

pub async fn handle(client: Client, session: &ServerSession, params: ExecuteCommandParams) -> Result<Option<Value>> {
    match params.command.as_str() {
        DOWNLOAD_MODULES => MODULES.start(client, session, download_modules).await.map(|()| None),
        DOWNLOAD_DOCUMENTATION => DOCUMENTATION.start(client, session, download_documentation).await.map(|()| None),
        add_providers::COMMAND => {
            let selection = optional_argument(&params)?.unwrap_or_default();
            let work = |checker, reporter: &Reporter| add_providers::run(&checker, selection, reporter);
            PROVIDERS.start(client, session, work).await.map(|()| None)
        }
        LIST_ENVIRONMENTS => environments::list(session, optional_argument(&params)?).await.map(Some),
        SELECT_ENVIRONMENT => environments::select(client, session, optional_argument(&params)?).await.map(|()| None),
        LOAD_PLAN => {
            let arguments = params.arguments.iter().filter_map(Value::as_str).map(String::from).collect();
            load_plan::handle(client, session, arguments).await.map(|()| None)
        }
        other => Err(Error::invalid_params(format!("unknown command `{other}`"))),
    }
}

fn optional_argument<T: serde::de::DeserializeOwned>(params: &ExecuteCommandParams) -> Result<Option<T>> {
    serde_json::from_value(params.arguments.first().cloned().unwrap_or_default())
        .map_err(|error| Error::invalid_params(format!("the argument of `{}` is not valid: {error}", params.command)))
}

fn download_modules(mut checker: Checker, reporter: &Reporter) -> anyhow::Result<CommandResult> {
    let downloads = download::all(&mut checker, None, false, TIMEOUT, |done, total, _| reporter.count(done, total))?;
    let failures = downloads.failed.iter().map(|(package, why)| format!("{package}: {why}.")).collect();
    Ok(CommandResult { summary: downloads.summary(), failures, notes: Vec::new() })
}

fn download_documentation(checker: Checker, reporter: &Reporter) -> anyhow::Result<CommandResult> {
    let downloads = provider_docs::download(&checker, TIMEOUT, |done, total, _| reporter.count(done, total))?;
    Ok(CommandResult { summary: downloads.summary(), failures: downloads.failures, notes: downloads.notes })
}
