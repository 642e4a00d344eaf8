//! `foreplan explain --plan`.

mod json;
mod markdown;
mod text;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, bail, ensure};
use foreplan_analysis::{Address, Key, Location, SavedAction, SavedInstance};
use foreplan_diff::{CauseGroup, ExplainedAction, PlanExplainer, SuggestedMoves};
use foreplan_rules::{Reach, Unchecked};
use indexmap::IndexMap;

use crate::arguments::{ExplainArguments, ExplainFormat};
use crate::commands::with_plan;
use crate::output;
use crate::terminal::{self, WorkingFolder, counted, note};

struct Explanation<'a> {
    causes: Vec<CauseGroup>,
    moves: SuggestedMoves,
    unchecked: &'a [Unchecked],
    here: &'a WorkingFolder,
}

pub fn run(file: &Path, options: &ExplainArguments, here: &WorkingFolder) -> anyhow::Result<ExitCode> {
    let write = match options.output_format {
        ExplainFormat::Full | ExplainFormat::Text => text::write,
        ExplainFormat::Json => json::write,
        ExplainFormat::Markdown => markdown::write,
        _ => bail!("with `--plan`, the output format must be `text`, `json` or `markdown`"),
    };
    let (mut folders, others): (Vec<PathBuf>, Vec<PathBuf>) = options.paths.iter().cloned().partition(|it| it.is_dir());
    folders.extend(folders.is_empty().then(|| ".".into()));
    let wanted = others.iter().map(|text| address(&text.to_string_lossy())).collect::<anyhow::Result<Vec<_>>>()?;
    let (checker, plan) = with_plan::load(file, &folders, &options.inputs, here)?;
    let explainer = PlanExplainer::new(checker.store(), &plan);
    for address in &wanted {
        ensure!(explainer.instances().iter().any(|it| covers(address, &it.address)), "the plan has no `{address}`");
    }
    let is_wanted = |instance: &SavedInstance| match wanted.is_empty() {
        true => matches!(instance.action, SavedAction::Delete | SavedAction::Replace | SavedAction::Read),
        false => wanted.iter().any(|address| covers(address, &instance.address)),
    };
    let report = checker.report(Reach::AllFiles);
    let mut explanation = Explanation {
        causes: explainer.causes(is_wanted),
        moves: explainer.moves(),
        unchecked: &report.unchecked,
        here,
    };
    if !explanation.actions().any(|it| matches!(it.instance.action, SavedAction::Delete | SavedAction::Create)) {
        explanation.moves = SuggestedMoves::default();
    }
    terminal::print(|output| write(&explanation, !wanted.is_empty(), output))?;
    output::unchecked::lines(&report.unchecked, here).iter().for_each(|line| note(line));
    Ok(ExitCode::SUCCESS)
}

fn address(text: &str) -> anyhow::Result<Address> {
    Address::parse(text).filter(|it| !it.has_computed_key()).with_context(|| {
        format!(
            "`{text}` is neither a folder nor the address of a resource or a module. Quote an address that has a key"
        )
    })
}

/// An address without a key covers every instance, and that of a module covers everything in it.
fn covers(wanted: &Address, address: &Address) -> bool {
    fn fits<T: PartialEq>((name, key): &(T, Key), other: &(T, Key)) -> bool {
        *name == other.0 && (*key == Key::None || *key == other.1)
    }
    wanted.calls.len() <= address.calls.len()
        && wanted.calls.iter().zip(&address.calls).all(|(wanted, call)| fits(wanted, call))
        && wanted.resource.as_ref().is_none_or(|resource| {
            wanted.calls.len() == address.calls.len() && address.resource.as_ref().is_some_and(|it| fits(resource, it))
        })
}

impl Explanation<'_> {
    fn actions(&self) -> impl Iterator<Item = &ExplainedAction> {
        self.causes.iter().flat_map(|group| &group.actions)
    }

    fn place(&self, location: Option<&Location>) -> Option<String> {
        location.map(|it| format!("{}:{}", self.here.relative(it.path()), it.start().line))
    }

    fn totals(&self, is_selection: bool) -> String {
        match (self.causes.len(), is_selection) {
            (0, true) => "The plan does not change this.".into(),
            (0, false) => "The plan replaces and destroys nothing, and reads no data source during the apply.".into(),
            (causes, _) => format!("{}, from {}.", counts(self.actions()), counted(causes, "root cause")),
        }
    }
}

fn counts<'a>(actions: impl Iterator<Item = &'a ExplainedAction>) -> String {
    let mut all: Vec<SavedAction> = actions.map(|it| it.instance.action).collect();
    all.sort();
    let count = |same: &[SavedAction]| format!("{} to {}", same.len(), same[0].verb());
    Vec::from_iter(all.chunk_by(PartialEq::eq).map(count)).join(", ")
}

/// Puts together the instances of a block that have the same reasons. Each entry has a name and its first instance.
fn alike(group: &CauseGroup) -> Vec<(String, Option<usize>, &ExplainedAction)> {
    let mut blocks: IndexMap<_, Vec<&ExplainedAction>> = IndexMap::new();
    for action in &group.actions {
        let key =
            (action.instance.address.without_keys(), action.instance.action, action.is_unnecessary, &action.reasons);
        blocks.entry(key).or_default().push(action);
    }
    let entry = |((block, ..), actions): ((Address, _, _, _), Vec<_>)| match actions[..] {
        [only] => (ExplainedAction::address(only), None, only),
        _ => (block.to_string(), Some(actions.len()), actions[0]),
    };
    blocks.into_iter().map(entry).collect()
}

/// Sentences about an action besides its reasons. They mark code with backticks.
fn remarks(action: &ExplainedAction) -> Vec<String> {
    let others = action.other_causes.iter().map(|cause| format!("Another cause is that {}.", cause.clause));
    let possible = Vec::from_iter(action.possible_causes.iter().map(|cause| cause.clause.as_str())).join(", or that ");
    let others = others.chain((!possible.is_empty()).then(|| format!("The reason for that may be that {possible}.")));
    let notes = [
        (
            action.is_unnecessary,
            "The replacement is unnecessary, because the unknown value is expected to stay the same.",
        ),
        (action.destroys() && action.holds_data, "It stores data, which may be lost."),
    ];
    notes.into_iter().filter(|(applies, _)| *applies).map(|(_, text)| text.into()).chain(others).collect()
}

const MOVES: &str = "Some objects are destroyed and created again under another address. To keep them, add these blocks to the root \
                     module and plan again:";
