//! Applies a case with the real engine and real providers, and says what went wrong.
//!
//! A case is applied from scratch, applied again with its change.tfvars if it has one, and planned once more.

mod mock_cloud;
mod observe;
mod tools;

use std::io;
use std::path::Path;
use std::process::Command;

use foreplan_toolbox::Sandbox;

use crate::case::{CHANGE, Case};
pub use foreplan_toolbox::moto::MockCloud;
pub use observe::Event;
pub use tools::{Choices, Tools};

const WITHOUT_A_MOCK: [&str; 2] = ["hashicorp/azurerm", "hashicorp/google"];

/// `fixer` is a `foreplan` binary whose fixes are applied first. None if it has none for the case.
pub fn replay(
    case: &Case,
    tools: &Tools,
    cloud: Option<&MockCloud>,
    fixer: Option<&Path>,
) -> io::Result<Option<Vec<Event>>> {
    let scratch = tempfile::tempdir()?;
    let root = scratch.path().join("case");
    let files = case.files();
    for (path, content) in &files {
        std::fs::create_dir_all(root.join(path).parent().unwrap_or(&root))?;
        std::fs::write(root.join(path), content)?;
    }
    let providers = tools.providers.iter().map(|provider| (provider.source.as_str(), provider.binary.as_path()));
    let mut sandbox = Sandbox::new(scratch.path().join("home"))?.with_providers(providers)?;
    if let Some(fixer) = fixer {
        let is_formatted = || {
            io::Result::Ok(
                sandbox
                    .command(&tools.engine)
                    .args(["fmt", "-check", "-recursive"])
                    .current_dir(&root)
                    .output()?
                    .status
                    .success(),
            )
        };
        let was_formatted = is_formatted()?;
        Command::new(fixer).args(["check", "--fix", "--unsafe-fixes"]).current_dir(&root).output()?;
        if files.iter().all(|(path, old)| std::fs::read(root.join(path)).is_ok_and(|new| new == *old)) {
            return Ok(None);
        } else if was_formatted && !is_formatted()? {
            return Ok(Some(vec![Event::new("fmt", "other-error", "", "the fix left a file unformatted")]));
        }
    }
    if case.has_change() {
        std::fs::copy(case.folder.join(CHANGE), root.join(CHANGE))?;
    }
    let is_refused =
        case.cloud.is_some() || tools.providers.iter().any(|it| WITHOUT_A_MOCK.contains(&it.source.as_str()));
    if is_refused {
        let settings = foreplan_schemas::bundled()
            .iter()
            .filter(|it| tools.providers.iter().any(|used| used.source == it.source()));
        sandbox = sandbox
            .with_refusing_cloud(settings.flat_map(|it| &it.configuration().attributes).map(|it| it.name.as_str()))?;
    } else if let (Some(cloud), Some(aws)) = (cloud, tools.aws()) {
        cloud.reset()?;
        std::fs::write(root.join("mock_override.tf"), mock_cloud::provider_override(aws))?;
        sandbox = sandbox.with_mock(foreplan_toolbox::moto::PORT);
    }
    let engine = observe::Engine { binary: &tools.engine, sandbox, root: &root };
    let mut events = match &tools.terragrunt {
        Some(terragrunt) => engine.observe_units(terragrunt)?,
        None if is_refused && case.until.is_none() => engine.observe_refused()?,
        None => engine.observe(case.has_change(), case.until)?,
    };
    events.retain(|event| event.outcome != "never-settles" || !case.mock_drift.contains(&event.address));
    Ok(Some(events))
}

/// Whether the events are those that the case expects. A faulty case may have further ones.
pub fn agrees(case: &Case, events: &[Event]) -> bool {
    // Terraform names a block that it cannot expand without its module path.
    let is_same = |expected: &str, seen: &str| expected == seen || expected.ends_with(&format!(".{seen}"));
    let was_seen = |it: &crate::case::Expected| {
        events.iter().any(|event| match it.at {
            Some(_) => event.outcome == "other-error",
            // With a made-up state, whether a dropped change stops the apply depends on what else differs.
            None if case.cloud.is_some() && it.outcome == "never-settles" => {
                event.outcome != "other-error" && it.address == event.address
            }
            None => event.outcome == it.outcome && is_same(&it.address, &event.address),
        })
    };
    if case.expect.is_empty() { events.is_empty() } else { case.expect.iter().all(was_seen) }
}
