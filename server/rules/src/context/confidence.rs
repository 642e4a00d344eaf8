//! How reliable the available schema is for the provider version that a root uses.

use foreplan_analysis::{Basis, Nearness, ProviderChoice, Releases};
use foreplan_schemas::history::Release;
use foreplan_schemas::{Provider, conventions};
use semver::Version;

use crate::finding::{Assumption, Severity};
use crate::wording::is_misspelling;

pub struct SchemaConfidence<'a> {
    pub choice: &'a ProviderChoice,
    pub releases: Option<Releases>,
    /// The added schema of the version in use, if that is what is checked against. `releases` then only give context.
    pub own: Option<&'static Provider>,
    /// The highest severity of a finding that is based on this schema.
    pub severity: Severity,
}

impl<'a> SchemaConfidence<'a> {
    /// The confidence for the version that `init` would install. None if nothing is known about that version.
    pub fn of_installed(choice: &'a ProviderChoice) -> Option<Self> {
        let exact = SchemaConfidence { choice, releases: choice.installed, own: choice.own, severity: Severity::Error };
        match choice.source.as_str() {
            _ if choice.has_exact_schema() => Some(exact),
            "builtin/terraform" => Some(exact),
            _ if choice.own.is_some_and(|own| is_near_what_init_installs(choice, own)) => {
                Some(SchemaConfidence { severity: Severity::Warning, ..exact })
            }
            _ => SchemaConfidence::of(choice, choice.installed?).into(),
        }
    }

    pub fn of(choice: &'a ProviderChoice, releases: Releases) -> Self {
        let severity = match (releases.nearness, choice.basis) {
            (Nearness::Exact, Basis::Pinned) => Severity::Error,
            (Nearness::Far, _) => Severity::Hint,
            _ => Severity::Warning,
        };
        SchemaConfidence { choice, releases: Some(releases), own: None, severity }
    }

    /// The severity for a name that the schema lacks, given the most similar name. `is_suspect` says that there is other
    /// evidence of a mistake. None if the version in use may well have the name.
    pub fn of_absence(&self, name: &str, near: Option<&str>, is_suspect: bool) -> Option<Severity> {
        if self.choice.source == "builtin/terraform" && conventions::is_newer_built_in(name) {
            return None;
        }
        let is_sure = is_suspect || is_near_miss(name, near);
        match if is_sure || !self.may_be_newer() { self.severity } else { Severity::Hint } {
            // The provider is listed as not fully checked instead.
            Severity::Hint if !is_sure && (self.severity == Severity::Hint || self.choice.basis == Basis::Pinned) => {
                None
            }
            severity => Some(severity),
        }
    }

    /// The name to suggest. If the written name may be a new one, only a near miss gets a suggestion.
    pub fn suggestion<'n>(&self, name: &str, near: Option<&'n str>) -> Option<&'n str> {
        near.filter(|_| !self.may_be_newer() || is_near_miss(name, near))
    }

    /// Names the provider in a message, such as `aws 5.49.0`.
    pub fn provider(&self) -> String {
        let release = self.releases.filter(|it| self.choice.basis != Basis::Pinned && it.nearness == Nearness::Exact);
        match self.own.map(Provider::version).or(release.map(|it| &it.upper.version)).or(self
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
        if self.own.is_some() && self.severity < Severity::Error {
            return Some(Assumption::NewestVersion { provider, version: None, fits_arguments: false });
        }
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

    /// Whether the version in use may have names and values that none of the known versions has.
    pub fn may_be_newer(&self) -> bool {
        let is_open_ended = |newest: &Version| {
            self.choice.basis != Basis::Pinned
                && self.choice.allowed.allows(&Version::new(newest.major, newest.minor.saturating_add(1), 0))
                && !conventions::is_stable_provider(&self.choice.source)
        };
        match (self.own, self.releases) {
            _ if self.severity == Severity::Error => false,
            (Some(own), _) => is_open_ended(own.version()),
            (None, Some(Releases { history, upper, nearness, .. })) => {
                nearness == Nearness::Newer || is_open_ended(&upper.version) && history.releases().last() == Some(upper)
            }
            (None, None) => false,
        }
    }
}

/// A schema that was added for another root module may be a major version behind what this one would get.
fn is_near_what_init_installs(choice: &ProviderChoice, own: &Provider) -> bool {
    choice.basis == Basis::Newest
        && (choice.added.is_some() || own.was_latest() || !choice.allowed.allows_break_after(own.version()))
}

/// Whether a name is a misspelling of a known one, or lacks only its last word. Releases rarely add such a name.
fn is_near_miss(name: &str, near: Option<&str>) -> bool {
    is_misspelling(name, near) || near.and_then(|near| near.rsplit_once('_')).is_some_and(|(start, _)| start == name)
}
