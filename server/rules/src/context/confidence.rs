//! How reliable the available schema is for the provider version that a root uses.

use foreplan_analysis::{Basis, Nearness, ProviderChoice, Releases};
use foreplan_schemas::history::Release;

use crate::finding::{Assumption, Severity};

pub struct SchemaConfidence<'a> {
    pub choice: &'a ProviderChoice,
    pub releases: Option<Releases>,
    /// The highest severity of a finding that is based on this schema.
    pub severity: Severity,
}

impl<'a> SchemaConfidence<'a> {
    /// The confidence for the version that `init` would install. None if nothing is known about that version.
    pub fn of_installed(choice: &'a ProviderChoice) -> Option<Self> {
        let exact = SchemaConfidence { choice, releases: choice.installed, severity: Severity::Error };
        match choice.source.as_str() {
            _ if choice.has_exact_schema() => Some(exact),
            "builtin/terraform" => Some(exact),
            _ => SchemaConfidence::of(choice, choice.installed?).into(),
        }
    }

    pub fn of(choice: &'a ProviderChoice, releases: Releases) -> Self {
        let severity = match (releases.nearness, choice.basis) {
            (Nearness::Exact, Basis::Pinned) => Severity::Error,
            (Nearness::Far, _) => Severity::Hint,
            _ => Severity::Warning,
        };
        SchemaConfidence { choice, releases: Some(releases), severity }
    }

    /// The severity for a name that the schema lacks. None if a later version may well have added the name.
    pub fn of_absence(&self, name: &str, is_suspect: bool) -> Option<Severity> {
        let is_newer =
            self.choice.source == "builtin/terraform" && foreplan_schemas::conventions::is_newer_built_in(name);
        (!is_newer && (is_suspect || self.severity > Severity::Hint)).then_some(self.severity)
    }

    /// Names the provider in a message, such as `aws 5.49.0`.
    pub fn provider(&self) -> String {
        let release = self.releases.filter(|it| self.choice.basis != Basis::Pinned && it.nearness == Nearness::Exact);
        match release.map(|it| &it.upper.version).or(self
            .choice
            .version
            .as_ref()
            .filter(|_| self.choice.basis == Basis::Pinned))
        {
            Some(version) => format!("{} {version}", self.choice.name()),
            None if self.choice.source == "builtin/terraform" => "the built-in provider".into(),
            None => format!("the {} provider", self.choice.name()),
        }
    }

    /// What a finding assumes about the provider. None if the schema is that of the version in use.
    pub fn assumption(&self) -> Option<Assumption> {
        let provider = self.choice.name().to_owned();
        let Releases { lower, upper, nearness, .. } = self.releases.filter(|_| self.severity < Severity::Error)?;
        let mut versions = vec![lower.version.to_string(), upper.version.to_string()];
        versions.dedup();
        Some(match nearness {
            Nearness::Exact => Assumption::NewestVersion { provider, version: None, fits_arguments: false },
            _ => Assumption::NearestSchema { provider, versions },
        })
    }

    /// A sentence that says which other releases have or accept something. `verb` is "has" or "accepts".
    pub fn in_other_versions(&self, verb: &str, holds: impl Fn(&Release) -> bool) -> Option<String> {
        let Releases { history, upper, .. } = self.releases?;
        let (earlier, later) =
            history.releases().split_at(history.releases().partition_point(|it| it.version < upper.version));
        let first = later.iter().find(|release| holds(release));
        first.map(|it| format!("A newer version, {}, {verb} it.", it.version)).or_else(|| {
            let last = earlier.iter().rfind(|release| holds(release))?;
            Some(format!("An older version, {}, {verb} it.", last.version))
        })
    }

    /// Whether `init` may install a version that is newer than all the known ones.
    pub fn is_open_ended(&self) -> bool {
        let is_newest = |it: Releases| it.history.releases().last() == Some(it.upper);
        self.choice.basis != Basis::Pinned && self.releases.is_some_and(is_newest)
    }
}
