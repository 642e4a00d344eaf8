//! The settings that a client sends.

use foreplan_ide::HintKind;
use foreplan_rules::Finding;
use serde::Deserialize;
use serde_json::{Value, json};

use super::log::LogLevel;

pub const SECTION: &str = "foreplan";

/// The client's settings. Unknown keys are allowed, because an editor keeps its own settings in the same section.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Preferences {
    pub companion: bool,
    /// The active environment. Empty for the first environment of each root.
    pub environment: String,
    inlay_hints: InlayHints,
    diff: DiffPreferences,
    pub code_lens: CodeLens,
    pub log_level: LogLevel,
    /// The client's command that shows signature help. Empty if it has none.
    pub signature_help_command: String,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct CodeLens {
    pub references: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(default)]
struct DiffPreferences {
    enabled: Option<bool>,
    base: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct InlayHints {
    known_after_apply: Option<bool>,
    read_during_apply: Option<bool>,
    forces_replacement: Option<bool>,
}

impl Preferences {
    /// Merges the settings. `section` overrides `options`.
    pub fn read(options: &Value, section: &Value) -> serde_json::Result<Self> {
        let mut merged = json!({});
        [options, section].into_iter().for_each(|layer| lay_over(&mut merged, layer));
        serde_json::from_value(merged)
    }

    pub fn are_named_in(settings: &Value) -> bool {
        ["companion", "environment", "inlayHints", "diff", "codeLens", "logLevel", "signatureHelpCommand"]
            .iter()
            .any(|key| settings.get(key).is_some())
    }

    /// The revision that edits are compared with, unless that is turned off.
    pub fn base(&self) -> Option<&str> {
        self.diff
            .enabled
            .unwrap_or(true)
            .then(|| Some(self.diff.base.trim()).filter(|it| !it.is_empty()).unwrap_or("HEAD"))
    }

    pub fn shows(&self, finding: &Finding) -> bool {
        !(self.companion && finding.is_reported_by_terraform_ls())
    }

    pub fn wants(&self, kind: HintKind) -> bool {
        let choice = match kind {
            HintKind::KnownAfterApply => self.inlay_hints.known_after_apply,
            HintKind::ReadDuringApply => self.inlay_hints.read_during_apply,
            HintKind::ForcesReplacement => self.inlay_hints.forces_replacement,
        };
        choice.unwrap_or(true)
    }
}

fn lay_over(base: &mut Value, layer: &Value) {
    match (base, layer) {
        (_, Value::Null) => {}
        // Lua does not distinguish an empty object from an empty array.
        (_, Value::Array(items)) if items.is_empty() => {}
        (Value::Object(base), Value::Object(layer)) => {
            for (key, value) in layer.iter().filter(|(_, value)| !value.is_null()) {
                lay_over(base.entry(key).or_insert(json!({})), value);
            }
        }
        (base, layer) => *base = layer.clone(),
    }
}
