//! Reads the files in which a version manager, such as tfenv, tenv, asdf or mise, selects the version of an engine.

use std::path::Path;

use foreplan_schemas::quirks::{VersionRange, parse_version};
use foreplan_value::{Dialect, Engine};
use regex_lite::Regex;
use semver::Version;

use crate::Reader;

/// No list of releases is available, so each minor version is assumed to have patch releases up to this one.
const LAST_PATCH: u64 = 15;

/// The version that a file asks for.
pub(super) enum VersionRequest {
    Exact(Version),
    /// The newest release that matches.
    Newest(VersionFilter),
    /// The oldest release that matches.
    Oldest(VersionFilter),
    /// The file does not narrow the version, as with `latest` or `system`.
    Any,
}

pub(super) enum VersionFilter {
    Range(VersionRange),
    Pattern(Regex),
    /// The versions that `required_version` allows.
    Required,
}

/// Lists the requests from the folder of a root module up to the top of its repository, the nearest first.
pub(super) fn requests_for(reader: &Reader, root: &Path, required: &VersionRange) -> Vec<(Engine, VersionRequest)> {
    let (top, mut requests) = (super::repository_of(reader, root), Vec::new());
    for folder in root.ancestors().take_while(|folder| top.is_none_or(|top| folder.starts_with(top))) {
        let lines_of = |name: &str| {
            let bytes = reader.has(folder, name).then(|| reader.bytes(&folder.join(name)).ok())??;
            Some(lines_without_comments(&crate::decode(&bytes)))
        };
        for (name, engine) in [(".opentofu-version", Engine::OpenTofu), (".terraform-version", Engine::Terraform)] {
            let request =
                |lines: Vec<String>| lines.first().map_or(VersionRequest::Any, |it| VersionRequest::parse(it));
            requests.extend(lines_of(name).map(|lines| (engine, request(lines))));
        }
        let tools = lines_of(".tool-versions").unwrap_or_default();
        // A file that lists both engines is no sign of OpenTofu, so Terraform comes first.
        for (tool, newest) in [("terraform", Dialect::NEWEST_TERRAFORM), ("opentofu", Dialect::NEWEST_OPENTOFU)] {
            let version = tools.iter().find_map(|line| {
                let mut words = line.split_whitespace();
                words.next().filter(|name| *name == tool).and(words.next())
            });
            let Some(request) = version.map(VersionRequest::of_tool) else { continue };
            // Often only some developers use this file. A version that cannot run the configuration is not in use.
            let is_outdated = request.resolve(newest, required).is_some_and(|version| !required.allows(&version));
            requests.push((newest.engine, if is_outdated { VersionRequest::Any } else { request }));
        }
    }
    requests
}

fn lines_without_comments(text: &str) -> Vec<String> {
    let lines = text.trim_start_matches('\u{feff}').lines().filter_map(|line| line.split('#').next());
    lines.map(str::trim).filter(|line| !line.is_empty()).map(String::from).collect()
}

impl VersionRequest {
    /// Parses a line of `.terraform-version` or `.opentofu-version`.
    fn parse(text: &str) -> VersionRequest {
        // tfenv gives a pattern to grep, in which `\+` means what `+` means elsewhere.
        let pattern = |text: &str| Regex::new(&text.replace("\\+", "+")).ok().map(VersionFilter::Pattern);
        let newest_in = |range: &str| {
            VersionRange::parse_module_constraint(range).map(VersionFilter::Range).map(VersionRequest::Newest)
        };
        let request = match (text.split_once(':'), parse_version(text)) {
            (Some(("latest", text)), _) => pattern(text).map(VersionRequest::Newest),
            (Some(("min", text)), _) => pattern(text).map(VersionRequest::Oldest),
            _ if text == "min-required" => Some(VersionRequest::Oldest(VersionFilter::Required)),
            (_, Some((version, 3))) => Some(VersionRequest::Exact(version)),
            // `1.5` stands for its newest patch release.
            (_, Some((version, 2))) => newest_in(&format!("~> {version}")),
            (_, Some((version, _))) => newest_in(&format!("~> {}.0", version.major)),
            _ => newest_in(text),
        };
        request.unwrap_or(VersionRequest::Any)
    }

    /// Parses a version in `.tool-versions`, where `latest:` is followed by the start of a version and not by a pattern.
    fn of_tool(text: &str) -> VersionRequest {
        let start = text.strip_prefix("latest:").or_else(|| text.strip_prefix("prefix:"));
        VersionRequest::parse(start.map_or(text, |start| start.trim_end_matches('.')))
    }

    pub fn exact(&self) -> Option<&Version> {
        if let VersionRequest::Exact(version) = self { Some(version) } else { None }
    }

    /// Selects a release up to `newest`, preferably one that `required` allows. Returns `None` if the request does not
    /// narrow the version, or if no release matches.
    pub fn resolve(&self, newest: Dialect, required: &VersionRange) -> Option<Version> {
        let (VersionRequest::Newest(filter) | VersionRequest::Oldest(filter)) = self else {
            return self.exact().cloned();
        };
        let is_match = |version: &Version| match filter {
            VersionFilter::Range(range) => range.allows(version),
            VersionFilter::Pattern(pattern) => pattern.is_match(&version.to_string()),
            // Without a lower bound, `min-required` does not name a version.
            VersionFilter::Required => required.allows(version) && !required.allows(&Version::new(0, 0, 0)),
        };
        let mut matching: Vec<Version> = releases_up_to(newest).filter(is_match).collect();
        if matches!(self, VersionRequest::Newest(_)) {
            matching.reverse();
        }
        matching.iter().find(|version| required.allows(version)).or(matching.first()).cloned()
    }
}

/// Lists the releases of an engine, the oldest first.
fn releases_up_to(newest: Dialect) -> impl Iterator<Item = Version> {
    let first = if newest.engine == Engine::OpenTofu { (1, 6) } else { (0, 12) };
    let series = (12..=15).map(|minor| (0, minor)).chain((0..=u64::from(newest.minor)).map(|minor| (1, minor)));
    let series = series.filter(move |series| *series >= first);
    series.flat_map(|(major, minor)| (0..=LAST_PATCH).map(move |patch| Version::new(major, minor, patch)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_form_selects_a_minor_version() {
        for (text, required, expected) in [
            ("v1.5.7", "", Some((1, 5))),
            ("1.9.0-rc1", "", Some((1, 9))),
            ("1.5", ">= 1.5.3", Some((1, 5))),
            ("1", "< 1.8", Some((1, 7))),
            ("latest:^1.5", "", Some((1, 5))),
            ("latest:^1\\.3\\.[0-9]\\+$", "", Some((1, 3))),
            ("latest:^0.13", ">= 1.0", Some((0, 13))),
            ("min:^1", "", Some((1, 0))),
            ("min-required", ">= 1.3.2, < 2", Some((1, 3))),
            (">= 1.2, < 1.7", "", Some((1, 6))),
            ("min-required", "", None),
            ("latest", "", None),
            ("latest-allowed", "< 1.8", None),
            ("latest:(", "", None),
            ("latest:^7", "", None),
            ("ref:main", "", None),
        ] {
            let required = VersionRange::parse_module_constraint(required).unwrap();
            let version = VersionRequest::parse(text).resolve(Dialect::NEWEST_TERRAFORM, &required);
            assert_eq!(version.map(|it| (it.major, it.minor)), expected, "{text}");
        }
    }
}
