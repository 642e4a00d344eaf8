//! The files that `generate` blocks write into the engine's working folder.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_syntax::{Attribute, Expr, ExprKind, Name, TemplatePart};
use foreplan_value::{Scope, Type, Value, convert};

use super::config::Config;
use super::run::Run;
use super::scope::FileScope;
use crate::source::Origin;
use crate::{At, FileKind, Location, Source, Table, is_override};

/// An expression that is opaque to the plan, for a part of the text that is opaque to us.
const GAP: &str = "terraform.workspace";
/// Text that does not parse, so that the module counts as one that may declare anything.
const UNREADABLE: &str = "?";

pub(super) struct Generated {
    /// Relative to the working folder. None if it cannot be told.
    pub path: Option<PathBuf>,
    pub keeps_existing: bool,
    text: Option<String>,
    origin: Origin,
}

impl Generated {
    /// A file that may hold anything.
    pub fn unseen(expression: Location) -> Generated {
        Generated { path: None, keeps_existing: false, text: None, origin: Origin { expression, has_gaps: true } }
    }

    /// A copy of one of the user's files is that file, so that findings and fixes reach it.
    pub fn into_source(self, run: &Run, name: &str) -> Arc<Source> {
        let is_original = |(path, bytes): &&(PathBuf, Arc<[u8]>)| {
            let kind = |path: &Path| (FileKind::of(path), is_override(path), path.extension().map(ToOwned::to_owned));
            self.text.as_ref().is_some_and(|text| text.as_bytes() == &**bytes) && kind(path) == kind(Path::new(name))
        };
        if let Some((original, _)) = run.data_files.borrow().iter().find(is_original) {
            return run.reader.source(original);
        }
        let path = run.folder.join(".terragrunt-cache").join(name);
        let text = self.text.as_deref().unwrap_or(UNREADABLE);
        run.reader.generated(&path, text, self.origin, run.depth == super::DEPENDENCY_DEPTH)
    }
}

pub(super) fn files(config: &Config) -> Vec<Generated> {
    let mut by_label: Table<Name, Option<Generated>> = Table::default();
    for scope in config.merged().rev() {
        for block in scope.file.blocks("generate") {
            let Some(contents) = block.attribute("contents") else { continue };
            let settings = Value::object(scope.members(block));
            let file = file(&settings, contents, || with_gaps(scope, &contents.value));
            by_label.insert(block.label(0).cloned().unwrap_or_default(), file);
        }
        if let Some(attribute) = scope.file.attribute("generate") {
            let all = scope.attribute(attribute).entries().unwrap_or_else(|| vec![("".into(), Value::unseen())]);
            by_label.extend(all.into_iter().map(|(label, settings)| (label, file(&settings, attribute, || None))));
        }
    }
    by_label.into_values().flatten().collect()
}

/// None if it is disabled.
fn file(settings: &Value, attribute: At<Attribute>, guess: impl FnOnce() -> Option<String>) -> Option<Generated> {
    let text = |name| settings.get(name).and_then(|value| value.as_str().map(Name::to_string));
    let (whole, disable) = (text("contents"), settings.get("disable").map(|it| it.as_bool()));
    let origin = Origin { expression: attribute.location_of(attribute.value.span), has_gaps: whole.is_none() };
    let file = Generated {
        path: text("path").map(path_clean::clean),
        keeps_existing: text("if_exists").is_some_and(|choice| choice == "skip"),
        text: whole.or_else(guess),
        origin,
    };
    match disable {
        Some(Some(true)) => None,
        Some(None) => Some(Generated { path: file.path, ..Generated::unseen(file.origin.expression) }),
        _ => Some(file),
    }
}

/// The text of a template in which only values are opaque, such as the account in a provider's role.
fn with_gaps(scope: FileScope, template: &Expr) -> Option<String> {
    let ExprKind::Template(parts) = &template.kind else { return None };
    let mut text = String::new();
    for part in parts {
        let alone = Expr { kind: ExprKind::Template([part.clone()].into()), id: template.id, span: template.span };
        let piece = convert(&scope.part(&alone), &Type::String, scope.dialect()).ok();
        if let Some(piece) = piece.as_ref().and_then(Value::as_str) {
            text += piece;
            continue;
        }
        let line = text.rsplit('\n').next().unwrap_or_default();
        let is_quoted = (line.matches('"').count() - line.matches("\\\"").count()) % 2 == 1;
        let argument = line.split_once('=')?.0.trim();
        // The engine reads these before it evaluates anything.
        if !matches!(part, TemplatePart::Interpolation(_)) || matches!(argument, "alias" | "default" | "source") {
            return None;
        }
        text += &if is_quoted { format!("${{{GAP}}}") } else { format!("jsondecode({GAP})") };
    }
    Some(text)
}
