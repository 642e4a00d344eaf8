//! How far the schema at hand speaks for the version of a provider that a root runs with.

use foreplan_analysis::{Basis, Nearness, ProviderChoice, Releases};
use foreplan_schemas::history::Release;

use crate::finding::{Assumption, Severity};

pub struct SchemaConfidence<'a> {
    pub choice: &'a ProviderChoice,
    pub releases: Option<Releases>,
    /// The most that a finding on its word can be.
    pub severity: Severity,
}

impl<'a> SchemaConfidence<'a> {
    /// For the version that `init` would install. None if nothing is known of it.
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

    /// How loudly to say that a name is not there. None where a later version has as likely added it.
    pub fn of_absence(&self, name: &str, is_suspect: bool) -> Option<Severity> {
        let is_newer =
            self.choice.source == "builtin/terraform" && foreplan_schemas::conventions::is_newer_built_in(name);
        (!is_newer && (is_suspect || self.severity > Severity::Hint)).then_some(self.severity)
    }

    /// Such as `aws 5.49.0`.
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

    pub fn caveat(&self) -> String {
        self.assumption().map(|it| format!(" {it}")).unwrap_or_default()
    }

    /// None if the schema is that of the version in use.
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

    /// Which other releases have something, with a space before it. `verb` is "have" or "accept".
    pub fn elsewhere(&self, verb: &str, holds: impl Fn(&Release) -> bool) -> Option<String> {
        let Releases { history, upper, .. } = self.releases?;
        let (earlier, later) =
            history.releases().split_at(history.releases().partition_point(|it| it.version < upper.version));
        let from =
            later.iter().find(|release| holds(release)).map(|it| format!(" Versions from {} {verb} it.", it.version));
        from.or_else(|| {
            earlier
                .iter()
                .rfind(|release| holds(release))
                .map(|it| format!(" Versions up to {} {verb} it.", it.version))
        })
    }

    /// Whether `init` may well install a version past all that are known.
    pub fn is_open_ended(&self) -> bool {
        let is_newest = |it: Releases| it.history.releases().last() == Some(it.upper);
        self.choice.basis != Basis::Pinned && self.releases.is_some_and(is_newest)
    }
}
