//! Version constraints in Terraform's notation, such as `>= 3.38, < 5`.

use semver::Version;
use serde::Deserialize;

/// All of the bounds must hold. With none, every version is allowed.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "String")]
pub struct VersionRange(Vec<(Operator, Version)>);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Operator {
    Exactly,
    Not,
    Above,
    AtLeast,
    Below,
    AtMost,
}

/// Reads a version of one to three numbers, and also returns how many there were. A pre-release suffix is dropped.
pub fn parse_version(text: &str) -> Option<(Version, usize)> {
    let digits = text.trim().trim_start_matches('v').split(['-', '+']).next()?;
    let numbers: Vec<u64> =
        digits.split('.').map(|part| part.parse::<u32>().ok().map(u64::from)).collect::<Option<_>>()?;
    let number = |index: usize| numbers.get(index).copied().unwrap_or(0);
    (numbers.len() <= 3).then(|| (Version::new(number(0), number(1), number(2)), numbers.len()))
}

impl VersionRange {
    /// Reads the constraint of a provider, where `~> 5` means `~> 5.0`.
    pub fn parse(text: &str) -> Option<VersionRange> {
        Self::parse_with(text, true)
    }

    /// Reads the `version` of a module, or a `required_version`. There, `~> 5` means `>= 5`.
    pub fn parse_module_constraint(text: &str) -> Option<VersionRange> {
        Self::parse_with(text, false)
    }

    fn parse_with(text: &str, limits_lone_major: bool) -> Option<VersionRange> {
        let mut bounds = Vec::new();
        for part in text.split(',').map(str::trim).filter(|part| !part.is_empty()) {
            let (sign, rest) = part.split_at(part.find(|c: char| !"=!<>~".contains(c))?);
            let (version, precision) = parse_version(rest)?;
            let operator = match sign {
                "" | "=" => Operator::Exactly,
                "!=" => Operator::Not,
                ">" => Operator::Above,
                ">=" => Operator::AtLeast,
                "<" => Operator::Below,
                "<=" => Operator::AtMost,
                "~>" if precision == 1 && !limits_lone_major => Operator::AtLeast,
                "~>" => {
                    let end = match precision {
                        3 => Version::new(version.major, version.minor + 1, 0),
                        _ => Version::new(version.major + 1, 0, 0),
                    };
                    bounds.push((Operator::Below, end));
                    Operator::AtLeast
                }
                _ => return None,
            };
            bounds.push((operator, version));
        }
        Some(VersionRange(bounds))
    }

    pub fn allows(&self, version: &Version) -> bool {
        self.0.iter().all(|(operator, bound)| match operator {
            Operator::Exactly => version == bound,
            Operator::Not => version != bound,
            Operator::Above => version > bound,
            Operator::AtLeast => version >= bound,
            Operator::Below => version < bound,
            Operator::AtMost => version <= bound,
        })
    }

    pub fn narrow(&mut self, other: &VersionRange) {
        for bound in &other.0 {
            if !self.0.contains(bound) {
                self.0.push(bound.clone());
            }
        }
    }

    /// The one version that the range names outright.
    pub fn pin(&self) -> Option<&Version> {
        self.0.iter().find(|(operator, _)| *operator == Operator::Exactly).map(|(_, version)| version)
    }

    /// The first version past the range.
    pub fn end(&self) -> Option<&Version> {
        self.0.iter().filter(|(operator, _)| *operator == Operator::Below).map(|(_, version)| version).min()
    }

    /// Whether it allows this version or a later one.
    pub fn reaches(&self, version: &Version) -> bool {
        self.overlaps(&VersionRange(vec![(Operator::AtLeast, version.clone())]))
    }

    /// Whether it allows the first release after `version` that may be incompatible with it.
    pub fn allows_break_after(&self, version: &Version) -> bool {
        self.allows(&match version.major {
            0 => Version::new(0, version.minor.saturating_add(1), 0),
            major => Version::new(major.saturating_add(1), 0, 0),
        })
    }

    /// The allowed versions at and beside each bound. No list of releases is available, so these stand in for one.
    pub fn edges(&self) -> Vec<Version> {
        let beside = |Version { major, minor, patch, .. }: &Version| {
            [
                Some(Version::new(*major, *minor, *patch)),
                Some(Version::new(*major, *minor, patch + 1)),
                Some(Version::new(*major, minor + 1, 0)),
                patch.checked_sub(1).map(|patch| Version::new(*major, *minor, patch)),
                minor.checked_sub(1).map(|minor| Version::new(*major, minor, 0)),
            ]
        };
        let open_above = |version: &Version| {
            self.0.iter().any(|(operator, bound)| {
                matches!(operator, Operator::Above | Operator::Not) && bound.major == version.major && bound < version
            })
        };
        let mut edges = Vec::new();
        for (_, bound) in &self.0 {
            let candidates = beside(bound).into_iter().flatten();
            edges
                .extend(candidates.filter(|version| self.allows(version) && (version <= bound || open_above(version))));
        }
        edges
    }

    pub fn overlaps(&self, other: &VersionRange) -> bool {
        let mut both = self.clone();
        both.narrow(other);
        both.allows(&Version::new(0, 0, 0)) || !both.edges().is_empty()
    }
}

impl TryFrom<String> for VersionRange {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        VersionRange::parse(&text).ok_or_else(|| format!("`{text}` is not a version range"))
    }
}

/// In Terraform's notation, or `all`.
impl std::fmt::Display for VersionRange {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let bound = |(operator, version): &(Operator, Version)| {
            let sign = match operator {
                Operator::Exactly => "=",
                Operator::Not => "!=",
                Operator::Above => ">",
                Operator::AtLeast => ">=",
                Operator::Below => "<",
                Operator::AtMost => "<=",
            };
            format!("{sign} {version}")
        };
        let bounds: Vec<String> = self.0.iter().map(bound).collect();
        formatter.write_str(&if bounds.is_empty() { "all".into() } else { bounds.join(", ") })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn range(text: &str) -> VersionRange {
        VersionRange::parse(text).unwrap()
    }

    #[test]
    fn only_the_last_number_of_a_pessimistic_bound_may_grow() {
        let allows = |text, version| range(text).allows(&Version::parse(version).unwrap());
        assert!(allows("~> 3.0", "3.74.1") && !allows("~> 3.0", "4.0.0"));
        assert!(allows("~>5.49.0", "5.49.7") && !allows("~> 5.49.0", "5.50.0"));
        assert!(allows(">= 1.2, != 1.3.0, < 2", "1.4.0") && !allows(">= 1.2, != 1.3.0, < 2", "1.3.0"));
    }

    #[test]
    fn ranges_overlap_only_where_a_version_fits_both() {
        assert!(range(">= 4.0").overlaps(&range(">= 3.38, < 5")));
        assert!(range("").overlaps(&range("< 5")));
        assert!(!range("~> 5.0").overlaps(&range(">= 3.38, < 5")));
    }

    #[test]
    fn a_range_that_allows_only_later_patches_is_not_empty() {
        for text in
            ["> 1.11.0, < 1.12.0", "~> 1.11.0, != 1.11.0", "~> 1.11.0, != 1.11.0, != 1.11.1", "> 0.15.4, < 0.16"]
        {
            assert!(range(text).overlaps(&range("")), "{text}");
        }
        assert!(!range("> 1.11.0, < 1.11.1").overlaps(&range("")));
    }

    #[test]
    fn a_lone_major_version_is_an_upper_bound_only_for_a_provider() {
        let next = Version::new(6, 0, 0);
        assert!(!range("~> 5").allows(&next));
        assert!(VersionRange::parse_module_constraint("~> 5").unwrap().allows(&next));
        assert!(!VersionRange::parse_module_constraint("~> 5.0").unwrap().allows(&next));
    }

    #[test]
    fn nonsense_is_no_range() {
        for text in ["latest", ">=", "=> 1", "1.2.3.4", "99999999999999999999"] {
            assert_eq!(VersionRange::parse(text), None, "{text}");
        }
    }
}
