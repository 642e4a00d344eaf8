//! `foreplan contract`.

mod interface;
mod json;
mod prose;

use std::process::ExitCode;

use anyhow::ensure;

use crate::arguments::{ContractArguments, ContractFormat, Inputs};
use crate::output::place;
use crate::terminal::{self, WorkingFolder};

pub fn run(options: &ContractArguments) -> anyhow::Result<ExitCode> {
    let (here, folder) = (WorkingFolder::current()?, super::existing(&options.folder)?);
    ensure!(folder.is_dir(), "{} is not a folder", options.folder.display());
    let recorded = options.check.as_deref().map(json::read).transpose()?;
    let checker = crate::environment::checker(super::settings(vec![folder.clone()], &Inputs::default())?);
    super::stop_on_bad_settings(checker.settings_problems(&folder).iter(), &here)?;
    let root = checker.root(&folder);
    ensure!(!root.tree.module.sources.is_empty(), "{} contains no Terraform files", options.folder.display());
    // In a file with a syntax error, a missing block could make an input appear to have no requirement.
    for source in root.tree.all().into_iter().flat_map(|node| &node.module.sources) {
        if let Some(error) = source.tree.errors.first() {
            let location = foreplan_analysis::Location { source: source.clone(), span: error.span };
            anyhow::bail!(
                "{}: {}",
                place(&location, &here),
                root.secrets.text.masked_message(&error.message, &location)
            );
        }
    }

    let terms = checker.contract(&root, &root.tree);
    let breaking = Vec::from_iter(recorded.iter().flat_map(|it| interface::breaking_changes(it, &root.tree.module)));
    let stricter = recorded.map(|recorded| recorded.outdated_by(&terms));
    terminal::print(|output| match (&stricter, options.output_format) {
        (Some(stricter), _) => prose::incompatibilities(&breaking, stricter, &here, output),
        (None, ContractFormat::Text) => prose::text(&terms, &here, output),
        (None, ContractFormat::Markdown) => prose::markdown(&terms, output),
        (None, ContractFormat::Json) => json::write(&terms, &root.tree.module, &here, output),
    })?;
    if root.packages().iter().any(|(_, used)| used.is_missing) {
        terminal::note("Not checked: some modules are not downloaded. Run `foreplan fetch` to download them.");
    }
    let breaks_callers = !breaking.is_empty() || stricter.is_some_and(|stricter| !stricter.is_empty());
    Ok(if breaks_callers { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
