//! `--provider-version`.

use anyhow::Context;
use foreplan_analysis::provider_source;
use foreplan_schemas::history_of;
use foreplan_schemas::quirks::parse_version;
use semver::Version;

/// Returns the source and the version. A version with fewer than three numbers stands for its newest known release.
pub fn parse(argument: &str) -> anyhow::Result<(String, Version)> {
    let parsed =
        argument.split_once('=').and_then(|(name, version)| Some((provider_source(name), parse_version(version)?)));
    let (source, (version, numbers)) = parsed
        .with_context(|| format!("`--provider-version {argument}` must have the form PROVIDER=VERSION, as in aws=6"))?;
    let starts_so = |it: &&Version| it.major == version.major && (numbers < 2 || it.minor == version.minor);
    let known = history_of(&source).into_iter().flat_map(|history| history.releases()).map(|release| &release.version);
    let chosen = if numbers < 3 { known.filter(starts_so).max() } else { Some(&version) };
    let chosen =
        chosen.with_context(|| format!("Foreplan knows no release that matches {argument}; give a whole version"))?;
    Ok((source.into(), chosen.clone()))
}
