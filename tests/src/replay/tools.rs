//! The engine and the providers that a case runs with.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::{MemoryFiles, Root, Settings, Store};

use crate::case::Case;

const ENGINE: &str = "terraform=1.15.5";

/// What the command line says in place of a case's own versions.
#[derive(Debug, Default)]
pub struct Choices {
    /// Such as `opentofu=1.11.5`.
    pub engine: Option<String>,
    /// Names and versions.
    pub providers: Vec<(String, String)>,
}

pub struct Tools {
    pub engine: PathBuf,
    pub terragrunt: Option<PathBuf>,
    pub providers: Vec<Provider>,
}

pub struct Provider {
    pub source: String,
    pub version: String,
    pub binary: PathBuf,
    /// Those of the root module.
    pub aliases: Vec<String>,
}

impl Tools {
    /// A provider that the case does not pin runs at its newest bundled version.
    pub fn install(case: &Case, choices: &Choices) -> io::Result<Tools> {
        let engine = match choices.engine.as_deref().or(case.engine.as_deref()).unwrap_or(ENGINE).split_once('=') {
            Some(("terraform", version)) => foreplan_toolbox::terraform(version)?,
            Some(("opentofu", version)) => foreplan_toolbox::opentofu(version)?,
            _ => return Err(io::Error::other("the engine must be terraform=VERSION or opentofu=VERSION")),
        };
        let (folder, files) = (Path::new("/case"), Arc::new(MemoryFiles::default()));
        case.files().into_iter().for_each(|(path, content)| files.write(folder.join(path), content));
        let root = Root::load(&Store::new(files).reader(), folder, &Settings::default());
        let mut providers = Vec::new();
        for choice in root.providers.values().filter(|choice| !choice.source.starts_with("builtin/")) {
            let chosen =
                choices.providers.iter().find(|(name, _)| name == choice.name()).map(|(_, version)| version.clone());
            let version = chosen.or(choice.version.as_ref().map(ToString::to_string));
            let version =
                version.ok_or_else(|| io::Error::other(format!("{} must pin {}", case.name(), choice.source)))?;
            let configurations = root.tree.module.providers.keys().filter(|name| name.local == choice.name());
            providers.push(Provider {
                binary: foreplan_toolbox::provider(choice.name(), &version)?,
                aliases: configurations.filter_map(|name| Some(name.alias.as_ref()?.to_string())).collect(),
                source: choice.source.to_string(),
                version,
            });
        }
        let terragrunt = case.terragrunt.as_deref().map(foreplan_toolbox::terragrunt).transpose()?;
        Ok(Tools { engine, terragrunt, providers })
    }

    pub fn aws(&self) -> Option<&Provider> {
        self.providers.iter().find(|provider| provider.source == "hashicorp/aws")
    }
}
