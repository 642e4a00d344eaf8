//! What the validation of one release rejects, a line a constraint.

use anyhow::{Context, Result};
use foreplan_schemas::Mode;
use foreplan_schemas::history::History;
use semver::Version;

pub fn list(history: &History, version: &Version, prefix: &str) -> Result<String> {
    let release = history.releases().iter().find(|release| release.version == *version);
    let release = release.with_context(|| format!("{version} is not in the history"))?;
    let mut lines = String::new();
    for mode in Mode::ALL {
        for name in history.names(mode, release).filter(|name| name.starts_with(prefix)) {
            let constraints = history.constraints(mode, name, release);
            lines.extend(constraints.iter().map(|constraint| format!("{mode:?} {name} {constraint:?}\n")));
        }
    }
    Ok(lines)
}
