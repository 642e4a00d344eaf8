//! The files that `generate` blocks write into the engine's working folder.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_syntax::{Attribute, Expr, Name};
use foreplan_value::Value;

use super::config::Config;
use super::partial_text::PartialText;
use super::run::Run;
use super::scope::FileScope;
use crate::source::Origin;
use crate::{At, FileKind, Location, Omitted, Source, Table, is_json, is_override};

pub(super) struct Generated {
    /// Relative to the working folder. None if it cannot be determined.
    pub path: Option<PathBuf>,
    pub keeps_existing: bool,
    /// Of what `text` does not show, unless it is complete.
    pub undetermined: Option<u64>,
    text: String,
    pub origin: Origin,
}

impl Generated {
    /// A file that may hold anything.
    pub fn unseen(expression: Location, fingerprint: u64) -> Generated {
        let origin = Origin { expression, has_gaps: true, omitted: Omitted::Anything };
        Generated { path: None, keeps_existing: false, undetermined: Some(fingerprint), text: String::new(), origin }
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
        let path = run.folder.join(".terragrunt-cache").join(name);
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
    by_label.into_values().flatten().collect()
}

/// None if it is disabled. `written` is the expression of its `contents`, if it has one of its own.
fn file(scope: FileScope, settings: &Value, attribute: At<Attribute>, written: Option<&Expr>) -> Option<Generated> {
    let text = |name| settings.get(name).and_then(|value| value.as_str().map(Name::to_string));
    let (expression, path) = (attribute.location_of(attribute.value.span), text("path").map(path_clean::clean));
    let keeps_existing = text("if_exists").is_some_and(|choice| choice == "skip");
    let disable = settings.get("disable").map_or(Some(false), |it| it.as_bool());
    let contents = settings.get("contents").filter(|_| disable.is_some() && path.is_some());
    let (text, omitted, undetermined) = match &contents {
        _ if disable == Some(true) => return None,
        Some(contents) if let Some(text) = contents.as_str() => (text.to_string(), Omitted::Nothing, None),
        Some(contents) if path.as_ref().is_some_and(|path| !is_json(path)) => {
            let partial = PartialText::of(scope, contents, written);
            (partial.text, partial.omitted, Some(partial.fingerprint))
        }
        _ => (String::new(), Omitted::Anything, Some(scope.config.run.prints.of(settings))),
    };
    let origin = Origin { expression, has_gaps: undetermined.is_some(), omitted };
    Some(Generated { path, keeps_existing, undetermined, text, origin })
}
