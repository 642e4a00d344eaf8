//! The `foreplan` command, run as a user runs it.

mod auxiliary_files;
mod bad_input;
mod baseline;
mod check;
mod contract;
mod diff;
mod diff_fix;
mod diff_review;
mod environments;
mod eval;
mod explain;
mod fix;
mod fmt;
mod formats;
mod fresh_clones;
mod gate;
mod large_edits;
mod limits;
mod messages;
mod reference;
mod remote_state;
mod saved_files;
mod saved_plans;
mod schemas;
mod secrets;
mod settings;
mod support;
mod templates;
#[cfg(unix)]
mod trust;
mod unchecked;
#[cfg(windows)]
mod windows;

use foreplan_tests::project::Project;
use serde_json::Value;

fn paths(project: &Project, arguments: &[&str]) -> Vec<Value> {
    project.findings(arguments).iter().map(|finding| finding["location"]["path"].clone()).collect()
}
