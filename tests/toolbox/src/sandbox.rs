//! A clean environment with dummy credentials, for Terraform and providers.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use foreplan_prober::sandbox::{Environment, RefusingCloud};

use crate::namespace::{in_namespace, isolate};

#[derive(Debug, Clone)]
pub struct Sandbox {
    environment: Environment,
}

impl Sandbox {
    /// `home` is a scratch folder, made if need be, that programs get as `HOME`.
    pub fn new(home: impl AsRef<Path>) -> io::Result<Self> {
        let environment = Environment::new(home)?.with([("TF_IN_AUTOMATION", "1"), ("TF_INPUT", "0")]);
        Self { environment }.with_providers([])
    }

    /// Sends AWS calls and all plain HTTP to a mock on this loopback port. To reach it, the programs must share its
    /// namespace: see [`crate::enter_namespace`].
    pub fn with_mock(self, port: u16) -> Self {
        Self { environment: self.environment.with_endpoint(&format!("http://127.0.0.1:{port}")) }
    }

    /// Starts the [`RefusingCloud`] and sends every call there. `settings` are the names in the `provider` blocks.
    pub fn with_refusing_cloud<'a>(self, settings: impl IntoIterator<Item = &'a str>) -> io::Result<Self> {
        if !in_namespace() {
            return Err(io::Error::other("providers may only run cut off from the network"));
        }
        Ok(Self { environment: self.environment.with_cloud(RefusingCloud::start()?, settings)? })
    }

    /// Makes Terraform use these provider binaries, by source address, with no `terraform init`.
    pub fn with_providers<'a>(self, providers: impl IntoIterator<Item = (&'a str, &'a Path)>) -> io::Result<Self> {
        let overrides: String = providers
            .into_iter()
            .map(|(source, binary)| format!("    {source:?} = {:?}\n", binary.parent().unwrap_or(binary)))
            .collect();
        fs::write(self.cli_config(), format!("provider_installation {{\n  dev_overrides {{\n{overrides}  }}\n}}\n"))?;
        Ok(self)
    }

    /// A command that cannot reach the network: it shares this process's namespace after
    /// [`crate::enter_namespace`], and otherwise gets one of its own.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let plain = Command::new(program);
        let mut command = if in_namespace() { plain } else { isolate(&plain) };
        self.environment.apply_to(&mut command);
        command.env("PATH", env::var_os("PATH").unwrap_or_default()).env("TF_CLI_CONFIG_FILE", self.cli_config());
        command
    }

    fn cli_config(&self) -> PathBuf {
        self.environment.home().join("terraformrc")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_isolated_and_has_its_providers() {
        let home = env::temp_dir().join(format!("foreplan-toolbox-{}", std::process::id()));
        let providers = [("hashicorp/null", Path::new("/tools/null/terraform-provider-null_v3"))];
        let command = Sandbox::new(&home).unwrap().with_providers(providers).unwrap().command("terraform");
        let config = fs::read_to_string(home.join("terraformrc")).unwrap();
        fs::remove_dir_all(&home).unwrap();

        assert!(config.contains(r#""hashicorp/null" = "/tools/null""#), "{config}");
        assert_eq!(command.get_program(), "unshare");
        assert_eq!(command.get_args().next().unwrap(), "--net");
        assert_eq!(command.get_args().last().unwrap(), "terraform");
        assert!(command.get_envs().any(|pair| pair == ("CHECKPOINT_DISABLE".as_ref(), Some("1".as_ref()))));
    }
}
