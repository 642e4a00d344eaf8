//! Reports what prevents the comparison of a root, and what the user can do about it.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::path::Path;

use foreplan_analysis::{Location, Root, Undetermined, Unit, Version, relative_path};

use crate::edits::Touched;
use crate::root::ComparedRoots;
use crate::{Comparison, Uncompared};

pub(crate) const REVIEW: &str = "Run `terraform plan` and review the result.";

/// Returns what prevents planning both versions. None if nothing does, and an empty list if they are the same anyway.
pub(crate) fn blocking(
    comparison: &Comparison,
    versions: &ComparedRoots,
    touched: &Touched,
) -> Option<Vec<Uncompared>> {
    let (root, old) = (&versions.new, versions.old.as_deref());
    let unavailable = touched.files.iter().filter_map(|file| match comparison.layer.covering(file)? {
        (_, Version::UnavailableFile(message) | Version::UnavailableFolder(message)) => Some(message.clone()),
        _ => None,
    });
    let mut all: Vec<Uncompared> = unavailable
        .map(|message| Uncompared::new(root.folder(), None, "a file of the base revision is not available", message))
        .collect();
    if all.is_empty() {
        all.extend(broken_file(root, "Fix it, and run `foreplan diff` again."));
    }
    if all.is_empty() {
        let advice = "The error is in the base revision. Compare with a revision in which the file is valid.";
        all.extend(old.and_then(|old| broken_file(old, advice)));
    }
    all.extend(duplicate(comparison, root));
    if !all.is_empty() {
        return Some(all);
    }
    let lacks_module = |root: &Root| root.unit.as_ref().is_some_and(|unit| unit.module.is_none());
    let is_skipped = |root: &Root| root.unit.as_ref().is_some_and(|unit| unit.is_skipped);
    let old = old.filter(|old| lacks_module(old) || lacks_module(root))?;
    Some(match (is_skipped(old), is_skipped(root)) {
        (true, true) => Vec::new(),
        (was_skipped, is_skipped) if was_skipped != is_skipped => {
            let message = format!(
                "This unit is skipped in only one of the versions, so the versions cannot be compared. {REVIEW}"
            );
            vec![Uncompared::new(root.folder(), root.anchor(), "a unit is skipped in one version", message)]
        }
        _ => missing_source(old, root).into_iter().collect(),
    })
}

fn broken_file(root: &Root, advice: &str) -> Option<Uncompared> {
    let source = root.sources().find(|source| !source.tree.errors.is_empty())?;
    let (name, error) = (root.name_of(&source.path), &source.tree.errors[0]);
    let message = match source.text.is_empty() {
        true => format!("{name}: {} {advice}", error.message),
        false => format!("{name} has a syntax error on line {}. {advice}", source.position(error.span.start).line),
    };
    let cause = if source.text.is_empty() { "a file cannot be read" } else { "a file has a syntax error" };
    Some(Uncompared::new(root.folder(), None, cause, message))
}

/// Reports a duplicate declaration. Only the first is evaluated, so an edit of the second would go unnoticed.
fn duplicate(comparison: &Comparison, root: &Root) -> Option<Uncompared> {
    let nodes = root.tree.all();
    let place = nodes.iter().flat_map(|node| &node.module.duplicates).find(|it| comparison.layer.has(it.path()))?;
    let (name, line) = (root.name_of(place.path()), place.start().line);
    let message =
        format!("{name}:{line} declares a name that is already declared. Fix it, and run `foreplan diff` again.");
    Some(Uncompared::new(root.folder(), None, "a name is declared twice", message))
}

/// Reports a unit whose module is not available in one or both versions. None if its source and inputs are unchanged.
fn missing_source(old: &Root, new: &Root) -> Option<Uncompared> {
    let summary = |root: &Root| {
        let unit = root.unit.as_deref()?;
        let sources: Vec<_> = unit.sources.iter().map(|it| (it.written.clone(), it.folder.clone())).collect();
        let files = unit.added.iter().chain(&root.variable_files).map(|it| (it.path.clone(), tokens(&it.text)));
        Some((unit.module.is_some(), sources, unit.inputs_fingerprint(), files.collect::<Vec<_>>()))
    };
    let is_stack = |root: &Root| root.unit.as_ref().is_some_and(|unit| unit.is_stack);
    if summary(old) == summary(new) || is_stack(old) && is_stack(new) {
        return None;
    }
    let mut sources = [new, old].into_iter().flat_map(|root| &root.unit).flat_map(|unit| &unit.sources);
    let message = match sources.find(|source| source.folder.is_err()).and_then(|source| source.package.as_ref()) {
        Some(package) => format!(
            "This unit changed, and its module `{package}` is not downloaded. Run `foreplan diff --fetch` to download \
             and compare both versions."
        ),
        None => "This unit changed, and its module was not found in both versions. Check its `source`. If the module \
                 is in another repository, clone that repository to the path that `source` expects."
            .into(),
    };
    Some(Uncompared::new(new.folder(), new.anchor(), "a module is not available", message))
}

/// Splits a text into tokens, without whitespace and comments.
pub(crate) fn tokens(text: &str) -> Vec<String> {
    use foreplan_syntax::TokenKind;
    let tokens =
        foreplan_syntax::Lexer::new(text, 0).filter(|it| !matches!(it.kind, TokenKind::Comment | TokenKind::Newline));
    tokens.map(|token| text[token.span.range()].into()).collect()
}

/// Reports the edits that no plan of the root would show.
pub(crate) fn besides_the_plan(versions: &ComparedRoots) -> Vec<Uncompared> {
    let (Some(old), new) = (&versions.old, &versions.new) else { return Vec::new() };
    let mut all = Vec::from_iter(moved_state(old, new));
    let units = [old, new].map(|root| root.unit.as_deref());
    let parts = |unit: Option<&'_ Unit>| -> BTreeSet<(String, u64)> {
        unit.iter().flat_map(|unit| &unit.undetermined).map(|it| (it.subject.clone(), it.fingerprint)).collect()
    };
    let (before, after) = (parts(units[0]), parts(units[1]));
    let differing: BTreeSet<&String> = before.symmetric_difference(&after).map(|(subject, _)| subject).collect();
    for subject in differing {
        let part = units[1].iter().flat_map(|unit| &unit.undetermined).find(|it| it.subject == *subject);
        let message =
            format!("The edit changes {subject}, whose value cannot be determined from the configuration. {REVIEW}");
        all.push(Uncompared::new(
            new.folder(),
            part.map(|Undetermined { location, .. }| location),
            "a changed value cannot be determined",
            message,
        ));
    }
    let members = |unit: Option<&'_ Unit>| unit.iter().flat_map(|unit| unit.members.clone()).collect::<BTreeSet<_>>();
    for member in members(units[0]).difference(&members(units[1])) {
        all.push(removed_root(member, "This unit is no longer in its stack"));
    }
    all
}

/// Reports the edited files that a unit overwrites. It may generate another text when it runs with other variables.
pub(crate) fn overwritten(comparison: &Comparison, versions: &ComparedRoots) -> Vec<Uncompared> {
    let (root, reader) = (&versions.new, comparison.head.store().reader());
    let folder = root.unit.as_ref().and_then(|unit| Some(&unit.module.as_ref()?.folder));
    let Some(folder) = folder.filter(|_| versions.environment.name.is_none()) else { return Vec::new() };
    let generated = root.tree.module.sources.iter().filter(|source| source.is_generated());
    let hidden = generated.filter_map(|source| {
        let path = folder.join(source.path.file_name()?);
        let written = comparison.layer.has(&path).then(|| reader.source(&path))?;
        let message = format!(
            "{} changed, but this unit generates a file of that name in its place. If that depends on `get_env`, define \
             the environments in foreplan.toml.",
            root.name_of(&path)
        );
        let is_hidden = reader.bytes(&path).is_ok() && written.text != source.text;
        is_hidden.then(|| Uncompared::new(root.folder(), None, "a changed file is overwritten", message))
    });
    hidden.collect()
}

fn moved_state(old: &Root, new: &Root) -> Option<Uncompared> {
    let (before, after) = (old.state_settings(), new.state_settings());
    let print = |settings: &foreplan_analysis::StateSettings, name: &str| settings.get(name).map(|(print, _)| *print);
    let name = after.keys().chain(before.keys()).find(|name| print(&before, name) != print(&after, name))?;
    let location = after.get(name).map(|(_, location)| location);
    Some(other_state(new.folder(), location, BackendChange::of_setting(name)))
}

/// A change of the backend that makes Terraform use a different state.
pub(crate) enum BackendChange<'a> {
    Type,
    Setting(&'a str),
    /// A setting in a file for `-backend-config`.
    InFile {
        setting: &'a str,
        file: &'a OsStr,
    },
}

impl<'a> BackendChange<'a> {
    /// Converts a key of `StateSettings`, which stores the backend's type under `backend`.
    fn of_setting(name: &'a str) -> Self {
        if name == "backend" { BackendChange::Type } else { BackendChange::Setting(name) }
    }
}

/// Reports that a root will use a different state.
pub(crate) fn other_state(root: &Path, location: Option<&Location>, change: BackendChange) -> Uncompared {
    let subject = match change {
        BackendChange::Type => "The type of the backend".into(),
        BackendChange::Setting(setting) => format!("The backend's `{setting}`"),
        BackendChange::InFile { setting, file } => format!("The backend's `{setting}` in {}", file.display()),
    };
    let message = format!(
        "{subject} changed, so Terraform will use a different state, and the plan may create or destroy every \
         resource. Move the state with `terraform init -migrate-state`, and then review the output of `terraform plan`."
    );
    Uncompared::new(root, location, "the backend changed", message)
}

pub(crate) fn removed_root(folder: &Path, what_happened: &str) -> Uncompared {
    let message = format!(
        "{what_happened}, so nothing manages its resources any more. If you no longer need them, destroy them from the \
         base revision before you merge. If it was moved, check that it still uses the same state."
    );
    Uncompared::new(folder, None, "a root module or a unit was removed", message)
}

pub(crate) fn uncompared_dependency(root: &Path, unit: &Path) -> Uncompared {
    let message = format!(
        "This unit depends on {}, where the edit could not be compared. Run `foreplan diff` on that unit to see \
         the reason.",
        relative_path(root, unit)
    );
    Uncompared::new(root, None, "a dependency could not be compared", message)
}
