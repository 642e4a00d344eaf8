//! The commands that list the environments and select the active one.

use std::collections::BTreeSet;
use std::path::PathBuf;

use foreplan_workspace::Environment;
use serde_json::{Value, json};
use tower_lsp_server::Client;
use tower_lsp_server::jsonrpc::{Error, Result};
use tower_lsp_server::ls_types::{MessageType, Uri};

use crate::server::session::{Needs, ServerSession};
use crate::server::view::View;

/// How many names an error message lists.
const MAX_NAMES: usize = 20;

/// Lists the environments of the roots that read a file, or else of all roots.
pub async fn list(session: &ServerSession, file: Option<Uri>) -> Result<Value> {
    let answer = move |view: &View| {
        let roots = match &file {
            Some(uri) => view.document(uri).map(|document| document.roots()).unwrap_or_default(),
            None => view.checker.applied_folders(|_| true),
        };
        let active = roots.iter().map(|root| view.checker.active_environment(root)).filter(|it| it.name.is_some());
        json!({
            "environments": names(&environments_of(view, &roots)),
            "active": active.min_by_key(|it| !view.checker.is_selected(it)).and_then(|it| it.name),
            "selected": view.checker.selected_environment(),
        })
    };
    session.ask(Needs::Text, answer).await
}

/// Selects the active environment. Without a name, the client's setting applies again.
pub async fn select(client: Client, session: &ServerSession, name: Option<String>) -> Result<()> {
    let Some(name) = name.filter(|name| !name.is_empty()) else {
        session.select_environment(None);
        client.show_message(MessageType::INFO, "Foreplan uses the default environment.").await;
        return Ok(());
    };
    let all = session.ask(Needs::Text, |view| environments_of(view, &view.checker.applied_folders(|_| true))).await?;
    if !all.iter().any(|environment| environment.is_called(&name)) {
        return Err(Error::invalid_params(not_found(&name, &names(&all))));
    }
    session.select_environment(Some(name.clone()));
    client.show_message(MessageType::INFO, format!("The active environment is `{name}`.")).await;
    Ok(())
}

fn environments_of(view: &View, roots: &[PathBuf]) -> Vec<Environment> {
    roots.iter().flat_map(|root| view.checker.environments(root).to_vec()).collect()
}

fn names(environments: &[Environment]) -> BTreeSet<&str> {
    environments.iter().filter_map(|environment| environment.name.as_deref()).collect()
}

fn not_found(name: &str, known: &BTreeSet<&str>) -> String {
    let listed = known.iter().take(MAX_NAMES).copied().collect::<Vec<_>>().join("`, `");
    let help = match known.len() {
        0 => "Foreplan found no environments in this workspace.".into(),
        1..=MAX_NAMES => format!("Choose from `{listed}`."),
        count => format!("Choose from `{listed}` and {} more.", count - MAX_NAMES),
    };
    format!("No root module has the environment `{name}`. {help}")
}
