//! The command that loads a saved plan, or unloads it.

use std::sync::Arc;

use anyhow::{Context, ensure};
use foreplan_analysis::relative_path;
use foreplan_ide::LoadedPlan;
use tower_lsp_server::Client;
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::{MessageType, Uri};

use crate::server::session::{Needs, ServerSession};
use crate::server::view::View;
use crate::terminal::counted;
use crate::{disk, environment, saved_plan};

/// The arguments are the file and, optionally, the folder of its root. Each is a URI or a path.
pub async fn handle(client: Client, session: &ServerSession, arguments: Vec<String>) -> Result<()> {
    let Some(file) = arguments.first().filter(|file| !file.is_empty()).cloned() else {
        session.set_saved_plan(None);
        client.show_message(MessageType::INFO, "No plan is loaded now.").await;
        return Ok(());
    };
    let outcome = session.ask(Needs::Text, move |view| load(view, &file, arguments.get(1))).await?;
    let (plan, message) = outcome.map_err(|error| Error::invalid_params(format!("Foreplan {error:#}.")))?;
    session.set_saved_plan(Some(Arc::new(plan)));
    client.show_message(MessageType::INFO, message).await;
    Ok(())
}

fn load(view: &View, file: &str, folder: Option<&String>) -> anyhow::Result<(LoadedPlan, String)> {
    let top = view.folders.tops().next().cloned().unwrap_or_default();
    let path_of = |text: &str| {
        let uri = text.parse::<Uri>().ok().filter(|_| text.starts_with("file:"));
        uri.and_then(|uri| crate::server::uri::to_path(&uri)).unwrap_or_else(|| disk::real_path(&top.join(text)))
    };
    let file = path_of(file);
    ensure!(file.is_file(), "{}: there is no such file", saved_plan::refusal(&file));
    let saved = saved_plan::read(&file)?;
    let candidates = folder.map_or_else(|| view.checker.applied_folders(|_| true), |folder| vec![path_of(folder)]);
    let folder =
        saved_plan::root_of(view.checker, &saved, &file, candidates).with_context(|| saved_plan::refusal(&file))?;
    let mut checker = environment::checker((**view.checker.settings()).clone());
    checker.set_saved_plan(saved, &folder);
    let loaded = LoadedPlan::new(checker).context("the plan was not loaded")?;
    let name = relative_path(&top, &folder);
    let mut message = format!("Loaded the plan of {}.", if name == "." { "the root module" } else { &name });
    if !loaded.outdated.is_empty() {
        message +=
            &format!(" It is not shown in {} edited since it was made.", counted(loaded.outdated.len(), "block"));
    }
    Ok((loaded, message))
}
