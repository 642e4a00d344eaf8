//! The files that `generate` blocks write into the engine's working folder.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use foreplan_syntax::{Attribute, Expr, Name};
use foreplan_value::Value;

use super::config::Config;
use super::partial_text::PartialText;
use super::remote_state;
use super::run::Run;
use super::scope::FileScope;
use crate::source::Origin;
use crate::{At, FileKind, Location, Omitted, Source, Table, is_json, is_override};

pub(super) struct Generated {
    /// Relative to the working folder. None if it cannot be determined.
    pub path: Option<PathBuf>,
    pub action: FileAction,
    /// Of what `text` does not show, unless it is complete.
    pub undetermined: Option<u64>,
    text: String,
    pub origin: Origin,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum FileAction {
    Write,
    WriteIfAbsent,
    /// The block is disabled, and `if_disabled` removes an existing file.
    Remove,
}

impl Generated {
    /// A file that may hold anything.
    pub fn unseen(expression: Location, fingerprint: u64) -> Generated {
        let origin = Origin { expression, has_gaps: true, omitted: Omitted::Anything };
        Generated {
            path: None,
            action: FileAction::Write,
            undetermined: Some(fingerprint),
            text: String::new(),
            origin,
        }
    }

    /// A copy of one of the user's files is that file, so that findings and fixes reach it.
    pub fn into_source(self, run: &Run, name: &str) -> Arc<Source> {
        let is_original = |(path, bytes): &&(PathBuf, Arc<[u8]>)| {
            let kind = |path: &Path| (FileKind::of(path), is_override(path), path.extension().map(ToOwned::to_owned));
            self.undetermined.is_none() && self.text.as_bytes() == &**bytes && kind(path) == kind(Path::new(name))
        };
        if let Some((original, _)) = run.data_files.borrow().iter().find(is_original) {
            return run.reader.source(original);
        }
        // The path only identifies the file, and must not be that of a real one.
        let folders = self.path.as_deref().and_then(Path::parent).into_iter().flat_map(Path::components);
        let folders = folders.map(|part| if let Component::Normal(name) = part { name } else { "_".as_ref() });
        let path = run.folder.join(".terragrunt-cache").join(folders.collect::<PathBuf>()).join(name);
        let text = if self.undetermined.is_some() && is_json(&path) { "{}" } else { &self.text };
        run.reader.generated(&path, text, self.origin, run.depth == super::DEPENDENCY_DEPTH)
    }
}

pub(super) fn files(config: &Config) -> Vec<Generated> {
    let mut by_label: Table<Name, Option<Generated>> = Table::default();
    for scope in config.merged().rev() {
        for block in scope.file.blocks("generate") {
            let Some(contents) = block.attribute("contents") else { continue };
            let settings = Value::object(scope.members(block));
            let file = file(scope, &settings, contents, Some(&contents.value));
            by_label.insert(block.label(0).cloned().unwrap_or_default(), file);
        }
        if let Some(attribute) = scope.file.attribute("generate") {
            let all = scope.attribute(attribute);
            let all = all.entries().unwrap_or_else(|| vec![("".into(), all)]);
            by_label.extend(all.into_iter().map(|(label, settings)| (label, file(scope, &settings, attribute, None))));
        }
    }
    by_label.into_values().flatten().chain(remote_state::generated_file(config)).collect()
}

/// None if it has no effect. `written` is the expression of its `contents`, if it has one of its own.
pub(super) fn file(
    scope: FileScope,
    settings: &Value,
    attribute: At<Attribute>,
    written: Option<&Expr>,
) -> Option<Generated> {
    let text = |name| settings.get(name).and_then(|value| value.as_str().map(Name::to_string));
    let expression = attribute.location_of(attribute.value.span);
    // A file that is written to the folder of the unit is copied to the working folder from there.
    let path = text("path").map(path_clean::clean);
    let path = path.map(|path| path.strip_prefix(scope.config.folder()).map(Path::to_owned).unwrap_or(path));
    let disable = settings.get("disable").filter(|it| !it.is_null()).map_or(Some(false), |it| it.as_bool());
    let action = match disable {
        Some(true) if path.is_some() && text("if_disabled").is_some_and(|it| it != "skip") => FileAction::Remove,
        Some(true) => return None,
        _ if text("if_exists").is_some_and(|choice| choice == "skip") => FileAction::WriteIfAbsent,
        _ => FileAction::Write,
    };
    let contents = settings.get("contents").filter(|_| disable.is_some() && path.is_some());
    let (text, omitted, undetermined) = match &contents {
        _ if action == FileAction::Remove => (String::new(), Omitted::Nothing, None),
        Some(contents) if let Some(text) = contents.as_str() => (text.to_string(), Omitted::Nothing, None),
        Some(contents) if path.as_ref().is_some_and(|path| !is_json(path)) => {
            let partial = PartialText::of(scope, contents, written);
            (partial.text, partial.omitted, Some(partial.fingerprint))
        }
        _ => (String::new(), Omitted::Anything, Some(scope.config.run.prints.of(settings))),
    };
    let origin = Origin { expression, has_gaps: undetermined.is_some(), omitted };
    Some(Generated { path, action, undetermined, text, origin })
}
