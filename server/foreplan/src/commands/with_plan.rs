//! Sets up `check --plan` and `explain --plan`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, anyhow, bail, ensure};
use foreplan_analysis::{Plan, catch_crash, outline_of_root};
use foreplan_rules::{Checker, why_plan_does_not_fit};

use crate::arguments::Inputs;
use crate::disk::real_path;
use crate::saved_plan;
use crate::terminal::{WorkingFolder, note};

/// The checker for the one root in `paths`, and the evaluation of the plan. A plan that does not fit the files is an error.
pub fn load(
    file: &Path,
    paths: &[PathBuf],
    inputs: &Inputs,
    here: &WorkingFolder,
) -> anyhow::Result<(Checker, Arc<Plan>)> {
    let [given] = paths else {
        bail!("`--plan` takes one folder, which is the root module that the plan was made for")
    };
    let mut folder = super::existing(given)?;
    ensure!(folder.is_dir(), "with `--plan`, {} must be the folder of a root module", given.display());
    ensure!(
        inputs.variables.0.is_empty() && inputs.environment.is_none(),
        "a plan has its own variables, so `--plan` cannot be used with `--var`, `--var-file` or `--environment`"
    );
    let mut checker = crate::environment::checker(super::settings(vec![folder.clone()], inputs)?);
    let saved = saved_plan::read(file)?;
    if saved.blocks_shared_with(&outline_of_root(&checker.store().reader(), &folder, checker.settings()).tree.module).0
        == 0
    {
        // The user may have named the repository, and not the root in it.
        checker.set_folders(&Vec::from_iter(super::search(paths)?.1.modules));
        let roots = checker.applied_folders(|_| true);
        if !roots.is_empty() && !roots.contains(&folder) {
            folder = saved_plan::root_of(&checker, &saved, &real_path(file), roots)
                .with_context(|| saved_plan::refusal(file))?;
            note(&format!("The plan is for the root module in {}.", here.relative(&folder)));
        }
    }
    checker.set_folders(std::slice::from_ref(&folder));
    super::stop_on_bad_settings(checker.settings_problems(&folder).iter(), here)?;
    checker.set_saved_plan(saved, &folder);
    let plan =
        catch_crash(|| checker.saved_plan()).map_err(|crash| anyhow!("Foreplan crashed ({crash}). This is a bug"))?;
    let plan = plan.context("the plan was not loaded")?;
    match why_plan_does_not_fit(&plan) {
        Some(reason) => Err(anyhow!(reason).context(saved_plan::refusal(file))),
        None => Ok((checker, plan)),
    }
}
