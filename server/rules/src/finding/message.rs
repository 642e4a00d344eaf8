//! The text of a finding, in typed parts that each output arranges in its own way.

use std::fmt;

use foreplan_syntax::Name;

/// Each part is one or more whole sentences, and none repeats another.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Message {
    /// One sentence that names what is affected and the effect, in at most 100 characters apart from long names.
    pub summary: String,
    /// The cause. It may be empty.
    pub explanation: String,
    /// What to do. It may be empty.
    pub help: String,
    pub assumptions: Vec<Assumption>,
}

/// Something that a finding takes to be true, and that Foreplan could not confirm.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Assumption {
    /// Clauses about values, such as "the collection at main.tf:3 is not empty".
    Values(Vec<String>),
    /// Clauses about the states of other root modules.
    OtherStates(Vec<String>),
    /// These root variables have their default values.
    Defaults(Vec<Name>),
    /// The root is run in an environment that was inferred. `evidence` completes "inferred from".
    Environment { evidence: String },
    /// An expression that cannot be determined decides whether it happens. `place` is such as ` at main.tf:3`.
    Undetermined { expression: Option<String>, place: String },
    /// No lock file selects a version, so the newest allowed one is assumed. With `fits_arguments`, newer ones were
    /// ruled out because they lack an argument that is in use.
    NewestVersion { provider: String, version: Option<String>, fits_arguments: bool },
    /// The newest allowed version is not affected, but the constraints allow older ones that are.
    OlderVersion { provider: String, newest: String },
    /// Foreplan has no schema of the version in use, and uses those of these versions.
    NearestSchema { provider: String, versions: Vec<String> },
    /// The behaviour of the provider is known from bug reports.
    NotReproduced,
    /// The behaviour of the provider is known from its documentation.
    OnlyDocumented,
}

/// A longer list of values or variables ends with a count of the rest.
const MAX_LISTED: usize = 2;

impl Message {
    pub fn new(summary: impl Into<String>) -> Message {
        Message { summary: summary.into(), ..Message::default() }
    }

    /// Adds to the explanation. An empty text adds nothing.
    pub fn explained(mut self, sentences: impl AsRef<str>) -> Message {
        append(&mut self.explanation, sentences.as_ref());
        self
    }

    /// Adds to the help. An empty text adds nothing.
    pub fn with_help(mut self, sentences: impl AsRef<str>) -> Message {
        append(&mut self.help, sentences.as_ref());
        self
    }

    pub fn assuming(mut self, assumptions: impl IntoIterator<Item = Assumption>) -> Message {
        self.assumptions.extend(assumptions);
        self
    }

    /// The parts after the summary, in the order in which they are read.
    pub fn details(&self) -> impl Iterator<Item = String> {
        let help = (!self.help.is_empty()).then(|| format!("Help: {}", self.help));
        let explanation = Some(self.explanation.clone()).filter(|text| !text.is_empty());
        explanation.into_iter().chain(help).chain(self.assumptions.iter().map(Assumption::to_string))
    }

    /// Rewrites every text that may quote the user's files.
    pub(crate) fn edit_texts(&mut self, edit: impl Fn(&str) -> String) {
        let quoted = self.assumptions.iter_mut().flat_map(|assumption| match assumption {
            Assumption::Values(clauses) => &mut clauses[..],
            Assumption::Undetermined { expression, .. } => expression.as_mut_slice(),
            _ => &mut [],
        });
        quoted.chain([&mut self.summary, &mut self.explanation, &mut self.help]).for_each(|text| *text = edit(text));
    }
}

fn append(text: &mut String, sentences: &str) {
    let sentences = sentences.trim();
    text.extend([if text.is_empty() || sentences.is_empty() { "" } else { " " }, sentences]);
}

/// A message that is only a summary.
impl From<String> for Message {
    fn from(summary: String) -> Message {
        Message::new(summary)
    }
}

impl From<&str> for Message {
    fn from(summary: &str) -> Message {
        Message::new(summary)
    }
}

/// All the parts on one line.
impl fmt::Display for Message {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.summary)?;
        self.details().try_for_each(|part| write!(formatter, " {part}"))
    }
}

impl Assumption {
    /// Its name in JSON.
    pub fn kind(&self) -> &'static str {
        match self {
            Assumption::Values(_) | Assumption::Undetermined { .. } => "value",
            Assumption::OtherStates(_) => "remote-state",
            Assumption::Defaults(_) => "default",
            Assumption::Environment { .. } => "environment",
            Assumption::NewestVersion { .. } | Assumption::OlderVersion { .. } => "provider-version",
            Assumption::NearestSchema { .. } => "provider-schema",
            Assumption::NotReproduced | Assumption::OnlyDocumented => "provider-behaviour",
        }
    }

    pub fn statement(&self) -> String {
        match self {
            Assumption::Values(clauses) | Assumption::OtherStates(clauses) => {
                format!("The finding assumes that {}.", shortened(clauses.clone(), "more condition"))
            }
            Assumption::Defaults(variables) => {
                let names = shortened(variables.iter().map(|name| format!("`var.{name}`")).collect(), "other variable");
                let rest = if variables.len() == 1 { "has its default value" } else { "have their default values" };
                format!("The finding assumes that {names} {rest}.")
            }
            Assumption::Environment { evidence } => {
                format!("The finding assumes an environment that Foreplan inferred from {evidence}.")
            }
            Assumption::Undetermined { expression, place } => {
                let what = expression.as_ref().map_or("a value".into(), |text| format!("`{text}`"));
                format!("The finding depends on {what}{place}, which cannot be determined from the configuration.")
            }
            Assumption::NewestVersion { provider, version, fits_arguments } => {
                let version = version.as_ref().map(|version| format!("{provider} {version}, ")).unwrap_or_default();
                let fitting = if *fits_arguments { " and that has all the arguments in use" } else { "" };
                let name = if version.is_empty() { format!(" of {provider}") } else { String::new() };
                format!("The finding assumes {version}the newest version{name} that your constraints allow{fitting}.")
            }
            Assumption::OlderVersion { provider, newest } => {
                format!(
                    "The finding assumes an older version of {provider} that your \
                     constraints allow. {newest} is not affected."
                )
            }
            Assumption::NearestSchema { provider, versions } => {
                let noun = if versions.len() == 1 { "version" } else { "versions" };
                format!(
                    "The finding is based on {provider} {}, the nearest {noun} that Foreplan knows.",
                    versions.join(" and ")
                )
            }
            Assumption::NotReproduced => "The finding is based on bug reports, and has not been reproduced.".into(),
            Assumption::OnlyDocumented => {
                "The finding is based on the provider's documentation, and has not been reproduced.".into()
            }
        }
    }

    /// How the user can remove the assumption.
    pub fn remedy(&self) -> &'static str {
        match self {
            Assumption::Values(_) | Assumption::Undetermined { .. } => {
                "If a variable decides this, give it a value with `--var-file` or in foreplan.toml."
            }
            Assumption::OtherStates(_) => "To see what the state has now, run `terraform output` in that root module.",
            Assumption::Defaults(_) => {
                "To check other values, pass `--var-file` or list your variable files in foreplan.toml."
            }
            Assumption::NewestVersion { .. } | Assumption::OlderVersion { .. } => {
                "To check the version that you use, commit .terraform.lock.hcl or set the version in foreplan.toml."
            }
            Assumption::Environment { .. } => "If it is not deployed, define your environments in foreplan.toml.",
            Assumption::NearestSchema { .. } => "To check against your exact version, run `foreplan schema add`.",
            Assumption::NotReproduced | Assumption::OnlyDocumented => {
                "To confirm it, apply twice in a test environment."
            }
        }
    }
}

impl fmt::Display for Assumption {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.statement(), self.remedy())
    }
}

fn shortened(mut items: Vec<String>, noun: &str) -> String {
    let rest = items.len().saturating_sub(MAX_LISTED);
    items.truncate(MAX_LISTED);
    match rest {
        0 => items.join(" and "),
        1 => format!("{} and 1 {noun}", items.join(", ")),
        _ => format!("{} and {rest} {noun}s", items.join(", ")),
    }
}
