//! A clean environment with dummy credentials, for Terraform and providers.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use crate::namespace::{in_namespace, isolate};

use crate::refusing_cloud;

/// A loopback address where nothing listens.
pub const CLOSED_PORT_URL: &str = "http://127.0.0.1:9";

const FIXED_VARIABLES: [(&str, &str); 12] = [
    ("CHECKPOINT_DISABLE", "1"),
    ("TF_IN_AUTOMATION", "1"),
    ("TF_INPUT", "0"),
    ("AWS_ACCESS_KEY_ID", "test"),
    ("AWS_SECRET_ACCESS_KEY", "test"),
    ("AWS_REGION", "us-east-1"),
    ("AWS_DEFAULT_REGION", "us-east-1"),
    ("AWS_EC2_METADATA_DISABLED", "true"),
    ("ARM_USE_MSI", "false"),
    ("ARM_USE_CLI", "false"),
    ("HTTPS_PROXY", CLOSED_PORT_URL),
    ("NO_PROXY", "127.0.0.1"),
];

#[derive(Debug, Clone)]
pub struct Sandbox {
    home: PathBuf,
    endpoint: String,
    variables: Vec<(String, String)>,
}

impl Sandbox {
    /// `home` is a scratch folder, made if need be, that programs get as `HOME`.
    pub fn new(home: impl AsRef<Path>) -> io::Result<Self> {
        fs::create_dir_all(&home)?;
        Self { home: std::path::absolute(home)?, endpoint: CLOSED_PORT_URL.to_owned(), variables: Vec::new() }
            .with_providers([])
    }

    /// Sends AWS calls and all plain HTTP to a mock on this loopback port. To reach it, the programs must share its
    /// namespace: see [`crate::enter_namespace`].
    pub fn with_mock(self, port: u16) -> Self {
        Self { endpoint: format!("http://127.0.0.1:{port}"), ..self }
    }

    /// Starts the [refusing cloud](crate::refusing_cloud) and sends every call there. `settings` are the names in the
    /// `provider` blocks, which identify google's services.
    pub fn with_refusing_cloud<'a>(self, settings: impl IntoIterator<Item = &'a str>) -> io::Result<Self> {
        let certificate = self.home.join("cloud.pem");
        fs::write(&certificate, refusing_cloud::start()?)?;
        let mut variables = refusing_cloud::variables(settings);
        variables.push(("SSL_CERT_FILE".into(), certificate.to_string_lossy().into()));
        Ok(Self { variables, ..self.with_mock(refusing_cloud::HTTP_PORT) })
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
        command
            .env_clear()
            .envs(FIXED_VARIABLES)
            .env("PATH", env::var_os("PATH").unwrap_or_default())
            .env("HOME", &self.home)
            .env("TF_CLI_CONFIG_FILE", self.cli_config())
            .env("AWS_ENDPOINT_URL", &self.endpoint)
            .env("HTTP_PROXY", &self.endpoint)
            // Google's libraries have no switch for metadata look-ups, only an address.
            .env("GCE_METADATA_HOST", CLOSED_PORT_URL.trim_start_matches("http://"))
            .envs(self.variables.iter().cloned());
        command
    }

    fn cli_config(&self) -> PathBuf {
        self.home.join("terraformrc")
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
