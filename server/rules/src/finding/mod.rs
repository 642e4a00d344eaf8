//! What a check returns.

mod message;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::Location;

pub use message::{Assumption, Message};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    /// Worth knowing, not proven.
    Hint,
    /// It goes wrong on an ordinary later change, or under an assumption that the message states.
    Warning,
    /// Applying the configuration from empty state fails.
    Error,
}

/// What would happen in a plan or an apply.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Outcome {
    InconsistentPlan,
    PlanError,
    NeedlessReplacement,
    NeverSettles,
    ApplyFails,
}

/// One problem, with its place, its cause and its fixes.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    pub rule: &'static str,
    pub severity: Severity,
    /// None for a finding of another kind, such as a syntax error.
    pub outcome: Option<Outcome>,
    /// The affected object, with its module path and no instance keys.
    pub address: Option<String>,
    /// The other resources that are affected by the same cause.
    pub also: Vec<String>,
    /// The folder of the root module that it was reached from.
    pub root: PathBuf,
    /// The environments that it holds in. Empty if the root has none, or if it holds for any inputs.
    pub environments: Vec<String>,
    pub message: Message,
    /// Never inside an installed module.
    pub location: Location,
    /// From the cause to the place of the finding.
    pub trail: Vec<Note>,
    /// The other places that an editor should mark: the caller's argument or `depends_on`, and the other affected
    /// resources.
    pub ends: Vec<Location>,
    /// The preferred one first. See [`Checker::prove`](crate::Checker::prove).
    pub fixes: Vec<Fix>,
    /// For a finding in a template, the place in the configuration that causes the template to be rendered.
    pub(crate) in_configuration: Option<Location>,
    /// Findings of a rule that lack the same thing become one in a report.
    pub(crate) missing: Option<MissingThing>,
    /// The expression that fails, if the finding is placed at an input of it.
    pub(crate) fails_at: Option<Location>,
    /// Until the environments of its root are combined: where the environment that it depends on was inferred from.
    pub(crate) inferred_from: Option<String>,
    /// It reports a bug in Foreplan, not a mistake in the configuration.
    pub(crate) is_crash: bool,
    /// It is a hint only because a baseline holds it.
    pub(crate) is_baselined: bool,
    /// It predicts no outcome, and yet need not hold for other inputs.
    pub(crate) depends_on_inputs: bool,
    pub(crate) is_in_terraform_ls: bool,
    /// It is about an expression that fails only if Terraform evaluates it, which the plan may not have done.
    pub(crate) needs_evaluation: bool,
}

/// Something that several places can need, so that adding it resolves all their findings.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum MissingThing {
    /// A file or a folder. The path may be secret, so only a hash is kept.
    Path(u64),
    /// A name in the module of a folder.
    Declaration(Arc<Path>, String),
    /// A key or an attribute. The key may be secret, so only a hash is kept.
    Member(Arc<Path>, u64),
}

impl MissingThing {
    pub fn path(path: impl AsRef<Path>) -> MissingThing {
        MissingThing::Path(foreplan_value::fingerprint(path.as_ref()))
    }

    /// `collection` is the text that the key is read from, in the module of `folder`.
    pub fn member(folder: &Arc<Path>, collection: &str, key: impl ToString) -> MissingThing {
        MissingThing::Member(folder.clone(), foreplan_value::fingerprint((collection, key.to_string())))
    }
}

/// One step of a finding's trail.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Note {
    pub message: String,
    pub location: Location,
}

/// Edits, in one or more files, that resolve a finding.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fix {
    pub title: String,
    /// It cannot change what gets built.
    pub safe: bool,
    /// Sorted, and none overlaps another. Each is against the text in its location's source.
    pub edits: Vec<Edit>,
    /// Modules that get a new required input, so that the fix holds only if it edits their one caller.
    pub(crate) needs_sole_caller: Vec<PathBuf>,
    /// Most fixes are never shown, so the edits are formatted only once it is clear that this one may be.
    pub(crate) is_tidy: bool,
}

/// Puts text in the place of a span.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Edit {
    pub location: Location,
    pub text: String,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Severity::Hint => "hint",
            Severity::Warning => "warning",
            Severity::Error => "error",
        }
    }
}

impl Outcome {
    pub fn name(self) -> &'static str {
        match self {
            Outcome::InconsistentPlan => "inconsistent-plan",
            Outcome::PlanError => "plan-error",
            Outcome::NeedlessReplacement => "needless-replacement",
            Outcome::NeverSettles => "never-settles",
            Outcome::ApplyFails => "apply-fails",
        }
    }
}

impl Finding {
    /// A finding about the text itself, which predicts no outcome.
    pub(crate) fn plain(
        rule: &'static str,
        severity: Severity,
        root: PathBuf,
        location: Location,
        message: impl Into<Message>,
    ) -> Finding {
        let (also, environments, trail, ends, fixes) = Default::default();
        Finding {
            rule,
            severity,
            outcome: None,
            address: None,
            also,
            root,
            environments,
            message: message.into(),
            location,
            trail,
            ends,
            fixes,
            in_configuration: None,
            missing: None,
            fails_at: None,
            inferred_from: None,
            is_crash: false,
            is_baselined: false,
            depends_on_inputs: false,
            is_in_terraform_ls: false,
            needs_evaluation: false,
        }
    }

    /// Whether HashiCorp's language server marks this mistake itself, so that a companion can leave it out.
    pub fn is_reported_by_terraform_ls(&self) -> bool {
        let kind = foreplan_analysis::FileKind::of(self.location.path());
        match self.rule {
            "syntax-error" => kind.is_plan_input() || kind.is_auxiliary(),
            "missing-module-input" | "unknown-module-input" => kind.is_plan_input(),
            _ => self.is_in_terraform_ls && kind.is_plan_input(),
        }
    }

    /// The place by which settings and baselines identify it. That is its location, unless that is in a template.
    pub(crate) fn anchor(&self) -> &Location {
        self.in_configuration.as_ref().unwrap_or(&self.location)
    }

    pub fn affected(&self) -> impl Iterator<Item = &String> {
        self.address.iter().chain(&self.also)
    }
}
