//! Reads a saved plan from a file or a pipe, and finds its root. The plan is kept only in memory.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};
use foreplan_analysis::{MAX_PLAN_BYTES, SavedPlan};
use foreplan_rules::Checker;

/// The name that stands for standard input.
const STANDARD_INPUT: &str = "-";

pub fn read(path: &Path) -> anyhow::Result<SavedPlan> {
    let bytes = bytes_of(path).with_context(|| refusal(path))?;
    SavedPlan::parse(&bytes).map_err(|cause| anyhow!(cause).context(refusal(path)))
}

/// The start of each error about a plan.
pub fn refusal(path: &Path) -> String {
    match path == STANDARD_INPUT {
        true => "cannot use the plan on standard input".into(),
        false => format!("cannot use the plan {}", path.display()),
    }
}

fn bytes_of(path: &Path) -> anyhow::Result<Vec<u8>> {
    let too_large =
        || format!("it is larger than {} MiB. Split the root module, or plan with `-target`", MAX_PLAN_BYTES >> 20);
    let input: Box<dyn Read> = match path == STANDARD_INPUT {
        true => Box::new(std::io::stdin()),
        false => {
            ensure!(path.metadata()?.len() <= MAX_PLAN_BYTES, too_large());
            Box::new(File::open(path)?)
        }
    };
    let mut bytes = Vec::new();
    input.take(MAX_PLAN_BYTES + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() as u64 <= MAX_PLAN_BYTES, too_large());
    Ok(bytes)
}

/// The root that shares the most blocks with the plan. Among equals, it is the one that holds the file.
pub fn root_of(checker: &Checker, saved: &SavedPlan, file: &Path, candidates: Vec<PathBuf>) -> anyhow::Result<PathBuf> {
    let rank = |folder: PathBuf| {
        let root = foreplan_analysis::outline_of_root(&checker.store().reader(), &folder, checker.settings());
        let holds_file = file.starts_with(&folder).then(|| folder.components().count());
        ((saved.blocks_shared_with(&root.tree.module).0, holds_file), folder)
    };
    let mut ranked: Vec<_> = candidates.into_iter().map(rank).filter(|((shared, _), _)| *shared > 0).collect();
    ranked.sort();
    let (best, folder) = ranked.pop().context("it was not made for any root module here")?;
    ensure!(
        ranked.last().is_none_or(|(next, _)| *next != best),
        "it fits several root modules. Name the folder of the one that it was made for, or move the file there"
    );
    Ok(folder)
}
