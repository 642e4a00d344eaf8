//! Gets the providers of the root in the current folder, and prints the version and the content of each binary. Tests
//! use it to see which binary would run, without running it. The optional argument is the timeout in seconds.

use std::error::Error;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs};

use foreplan_analysis::{Settings, Store, load_root};
use foreplan_fetch::{ProviderInstaller, ProviderRequest};

fn main() -> ExitCode {
    run().inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn run() -> Result<(), Box<dyn Error>> {
    let timeout = Duration::from_secs(env::args().nth(1).map_or(Ok(60), |seconds| seconds.parse())?);
    let (store, mut settings) = (Store::new(Arc::new(foreplan::Disk)), Settings::default());
    settings.installation.data_folder = env::var_os("TF_DATA_DIR").map(Into::into);
    let root = load_root(&store.reader(), &env::current_dir()?, &settings);
    let installer = ProviderInstaller::new(env::var("FOREPLAN_CACHE_DIR")?.into(), timeout)?;
    for need in root.provider_needs(&store.reader(), &settings).ok_or("the lock file has a syntax error")? {
        let request = ProviderRequest::from(need);
        let version = installer.version_of(&request).map_err(|error| format!("{error:#}"))?;
        let progress = |bytes, total| {
            if Some(bytes) == total {
                println!("downloaded");
            }
        };
        let binary = installer.binary(&request, &version, &progress).map_err(|error| format!("{error:#}"))?;
        binary.warnings().iter().for_each(|warning| eprintln!("{warning}"));
        println!("{version} {}", fs::read_to_string(binary.path()).unwrap_or_else(|_| "(not text)".into()));
    }
    Ok(())
}
