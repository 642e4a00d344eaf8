//! The environment variables of a provider or of Terraform: dummy credentials, and addresses on loopback.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use super::{RefusingCloud, ZERO_UUID};

/// A loopback address where nothing listens.
const CLOSED_PORT_URL: &str = "http://127.0.0.1:9";

const FIXED_VARIABLES: [(&str, &str); 11] = [
    ("CHECKPOINT_DISABLE", "1"),
    ("AWS_ACCESS_KEY_ID", "test"),
    ("AWS_SECRET_ACCESS_KEY", "test"),
    ("AWS_REGION", "us-east-1"),
    ("AWS_DEFAULT_REGION", "us-east-1"),
    ("AWS_EC2_METADATA_DISABLED", "true"),
    ("ARM_USE_MSI", "false"),
    ("ARM_USE_CLI", "false"),
    // Google's libraries have no switch for metadata look-ups, only an address.
    ("GCE_METADATA_HOST", "127.0.0.1:9"),
    ("HTTPS_PROXY", CLOSED_PORT_URL),
    ("NO_PROXY", "127.0.0.1"),
];

/// The variables that name the home folder or the folders in it, on any system.
const HOME_VARIABLES: [&str; 4] = ["HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"];

/// The complete environment of a program. It inherits no variable, except the one that Windows needs for sockets.
#[derive(Debug, Clone)]
pub struct Environment {
    home: PathBuf,
    /// A later value of a name replaces an earlier one.
    variables: Vec<(String, OsString)>,
}

impl Environment {
    /// `home` is a scratch folder. It is created if it does not exist.
    pub fn new(home: impl AsRef<Path>) -> io::Result<Self> {
        fs::create_dir_all(&home)?;
        let home = std::path::absolute(home)?;
        let environment = Self { home: home.clone(), variables: Vec::new() };
        let environment = environment.with(FIXED_VARIABLES).with(HOME_VARIABLES.map(|name| (name, &home)));
        Ok(environment.with(env::var_os("SYSTEMROOT").map(|it| ("SYSTEMROOT", it))).with_endpoint(CLOSED_PORT_URL))
    }

    pub fn home(&self) -> &Path {
        &self.home
    }

    pub fn with(mut self, variables: impl IntoIterator<Item = (impl Into<String>, impl Into<OsString>)>) -> Self {
        self.variables.extend(variables.into_iter().map(|(name, value)| (name.into(), value.into())));
        self
    }

    /// Sends AWS calls and all plain HTTP to this address.
    pub fn with_endpoint(self, url: &str) -> Self {
        self.with([("AWS_ENDPOINT_URL", url), ("HTTP_PROXY", url)])
    }

    /// Sends every call to `cloud`. `settings` are the names in the `provider` blocks, which identify google's services.
    pub fn with_cloud<'a>(
        self,
        cloud: &RefusingCloud,
        settings: impl IntoIterator<Item = &'a str>,
    ) -> io::Result<Self> {
        let (certificate, url) = (self.home.join("cloud.pem"), cloud.url());
        fs::write(&certificate, cloud.certificate())?;
        let fixed = [
            ("HTTPS_PROXY", url.as_str()),
            ("AWS_MAX_ATTEMPTS", "1"),
            ("ARM_METADATA_HOSTNAME", &cloud.secure_host()),
            ("ARM_SUBSCRIPTION_ID", ZERO_UUID),
            ("ARM_TENANT_ID", ZERO_UUID),
            ("ARM_CLIENT_ID", ZERO_UUID),
            ("ARM_CLIENT_SECRET", "test"),
            ("ARM_PROVIDER_ENHANCED_VALIDATION", "false"),
            ("ARM_RESOURCE_PROVIDER_REGISTRATIONS", "none"),
            ("GOOGLE_OAUTH_ACCESS_TOKEN", "test"),
        ];
        let endpoints = settings.into_iter().filter(|name| name.ends_with("_custom_endpoint"));
        let endpoints = endpoints.map(|name| (format!("GOOGLE_{}", name.to_uppercase()), format!("{url}/v1/")));
        Ok(self.with_endpoint(&url).with(fixed).with(endpoints).with([("SSL_CERT_FILE", certificate)]))
    }

    /// Replaces the environment of a command with this one.
    pub fn apply_to(&self, command: &mut Command) {
        command.env_clear().envs(self.variables.iter().map(|(name, value)| (name, value)));
    }
}
