//! What a provider's own validation rejects, as probed from its binary.
//!
//! The constraints are incomplete: a value that violates one is rejected, but a value that meets all of them may be
//! rejected too.
//!
//! Added schemas store these types, so a new variant must come last, and an existing one must not change.

use std::cell::RefCell;
use std::collections::HashMap;
use std::net::Ipv6Addr;

use regex_lite::Regex;
use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

/// A path is the names from the resource down, joined by dots. An argument is set unless it is null, and a block if
/// there is one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Constraint {
    /// A string or a number, or each one in a list, a set or a map, passes at least one of the checks.
    Value {
        path: SmolStr,
        any_of: Vec<Check>,
    },
    /// `ConflictsWith`, and one half of `ExactlyOneOf`.
    AtMostOneOf(Vec<SmolStr>),
    /// Holds within each block at `scope`.
    AtLeastOneOf {
        scope: SmolStr,
        paths: Vec<SmolStr>,
    },
    RequiredWith {
        path: SmolStr,
        other: SmolStr,
    },
    /// Each key of a map passes at least one of the checks.
    Key {
        path: SmolStr,
        any_of: Vec<Check>,
    },
    /// The number of elements of a collection, or the number of blocks, passes at least one of the checks.
    Length {
        path: SmolStr,
        any_of: Vec<Check>,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Check {
    OneOf {
        values: Vec<SmolStr>,
        ignore_case: bool,
    },
    AtLeast(f64),
    AtMost(f64),
    MinLength(usize),
    MaxLength(usize),
    Pattern(String),
    Format(Format),
    /// Holds only for plain names, since an argument may take an address of some kind as well.
    Without(NameFlaw),
    Empty,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Format {
    Arn,
    AzureId,
    Base64,
    Cidr,
    /// A range whose host bits are zero.
    CidrNetwork,
    IpAddress,
    Json,
    Timestamp,
    Url,
    Uuid,
    AwsAccountId,
    AwsRegion,
    /// As in `03:00-04:30`.
    DailyWindow,
    /// As in `mon:03:00-mon:04:30`.
    WeeklyWindow,
    /// As in `1h30m`.
    Duration,
    /// As in `PT90M`.
    IsoDuration,
    Email,
    /// A principal of Google Cloud, as in `user:ada@example.com`.
    IamMember,
    Integer,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum NameFlaw {
    Capital,
    Dot,
    DoubleHyphen,
    Hyphen,
    LeadingDigit,
    Space,
    TrailingHyphen,
    Underscore,
}

impl Constraint {
    /// The values that it lists as allowed for an argument.
    pub fn listed_values(&self, argument: &str) -> impl Iterator<Item = &SmolStr> + use<'_> {
        let checks = match self {
            Self::Value { path, any_of } if path == argument => any_of.as_slice(),
            _ => &[],
        };
        checks.iter().flat_map(|check| if let Check::OneOf { values, .. } = check { values.as_slice() } else { &[] })
    }

    /// Also accepts these keywords, if it requires a format or a pattern for the argument.
    pub fn allow_keywords(&mut self, argument: &str, keywords: &[String]) {
        let Self::Value { path, any_of } = self else { return };
        let rejected = keywords.iter().filter(|word| !any_of.iter().any(|check| check.passes(word)));
        let values: Vec<SmolStr> = rejected.map(SmolStr::from).collect();
        if path == argument && any_of.iter().any(Check::describes_form) && !values.is_empty() {
            any_of.push(Check::OneOf { values, ignore_case: false });
        }
    }
}

impl Check {
    /// Whether it requires a format or a pattern. A provider may accept keywords besides, without saying so.
    pub fn describes_form(&self) -> bool {
        matches!(self, Self::Format(_) | Self::Pattern(_))
    }

    /// A number is given as its text. A value passes unless it is certainly invalid.
    pub fn passes(&self, value: &str) -> bool {
        let number = || value.parse::<f64>().ok();
        match self {
            Self::OneOf { values, ignore_case: false } => values.iter().any(|allowed| allowed == value),
            Self::OneOf { values, .. } => values.iter().any(|allowed| allowed.to_lowercase() == value.to_lowercase()),
            Self::AtLeast(least) => number().is_none_or(|number| number >= *least),
            Self::AtMost(most) => number().is_none_or(|number| number <= *most),
            // Some providers count bytes and some count characters.
            Self::MinLength(least) => value.len() >= *least,
            Self::MaxLength(most) => value.chars().count() <= *most,
            Self::Pattern(pattern) => matches(pattern, value),
            Self::Format(format) => format.fits(value),
            Self::Without(flaw) => !flaw.is_in(value),
            Self::Empty => value.is_empty(),
        }
    }
}

/// The patterns are few, and each is compiled once a thread.
pub(crate) fn matches(pattern: &str, value: &str) -> bool {
    thread_local!(static COMPILED: RefCell<HashMap<String, Option<Regex>>> = RefCell::default());
    COMPILED.with_borrow_mut(|compiled| {
        if !compiled.contains_key(pattern) {
            compiled.insert(pattern.to_owned(), Regex::new(pattern).ok());
        }
        // The classes of this engine know no letter beyond ASCII, and Go's may.
        !value.is_ascii() || compiled[pattern].as_ref().is_none_or(|pattern| pattern.is_match(value))
    })
}

impl Format {
    /// As lenient as the most lenient provider.
    fn fits(self, value: &str) -> bool {
        match self {
            Self::Arn => value.starts_with("arn:") && value.matches(':').count() >= 5,
            Self::AzureId => value.contains('/'),
            Self::Base64 => value.chars().all(|c| c.is_ascii_alphanumeric() || "+/=-_\r\n".contains(c)),
            Self::Cidr => cidr(value).is_some(),
            Self::CidrNetwork => cidr(value).is_some_and(|(address, host_bits)| address.trailing_zeros() >= host_bits),
            Self::IpAddress => ip_address(value).is_some(),
            Self::Json => serde_json::from_str::<serde::de::IgnoredAny>(value).is_ok(),
            Self::Timestamp => value.contains(['T', 't']) && value.contains(':') && value.contains('-'),
            Self::Url => value.contains(':'),
            Self::Uuid => value.chars().filter(char::is_ascii_hexdigit).count() >= 32,
            Self::AwsAccountId => matches(r"^\d{12}$", value),
            Self::AwsRegion => matches(r"^[a-z]+(-[a-z]+)+-\d+$", value),
            Self::DailyWindow => matches(r"^([01]?\d|2[0-3]):[0-5]?\d-([01]?\d|2[0-3]):[0-5]?\d$", value),
            Self::WeeklyWindow => {
                let is_time = |it| matches(r"(?i)^(mon|tue|wed|thu|fri|sat|sun):([01]?\d|2[0-3]):[0-5]?\d$", it);
                value.split_once('-').is_some_and(|(start, end)| is_time(start) && is_time(end))
            }
            Self::Duration => matches(r"^[-+]?(0|([\d.]+(ns|us|ms|s|m|h))+)$", value),
            Self::IsoDuration => value.contains(['P', 'p']),
            Self::Email => value.contains('@'),
            Self::IamMember => matches(":|all(Authenticated)?Users|project(Owners|Readers|Writers)", value),
            Self::Integer => matches(r"^[-+]?\d+$", value),
        }
    }
}

/// The address and its width in bits. `Ipv4Addr` would refuse the leading zeros that older providers take.
fn ip_address(text: &str) -> Option<(u128, u32)> {
    if text.contains(':') {
        return text.parse::<Ipv6Addr>().ok().map(|address| (address.into(), 128));
    }
    let octets: Vec<u8> = text.split('.').map(|octet| octet.parse().ok()).collect::<Option<_>>()?;
    Some((u32::from_be_bytes(octets.try_into().ok()?).into(), 32))
}

/// The address and the number of host bits.
fn cidr(text: &str) -> Option<(u128, u32)> {
    let (address, mask) = text.split_once('/')?;
    let (address, width) = ip_address(address)?;
    Some((address, width.checked_sub(mask.parse().ok()?)?))
}

/// Whether the text has none of the characters that make it an address, such as `/` or `:`.
pub fn is_plain_name(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || "-_. ".contains(c))
}

impl NameFlaw {
    pub const ALL: [Self; 8] = [
        Self::Capital,
        Self::Dot,
        Self::DoubleHyphen,
        Self::Hyphen,
        Self::LeadingDigit,
        Self::Space,
        Self::TrailingHyphen,
        Self::Underscore,
    ];

    fn is_in(self, name: &str) -> bool {
        is_plain_name(name)
            && match self {
                Self::Capital => name.contains(|c: char| c.is_ascii_uppercase()),
                Self::Dot => name.contains('.'),
                Self::DoubleHyphen => name.contains("--"),
                Self::Hyphen => name.contains('-'),
                Self::LeadingDigit => name.starts_with(|c: char| c.is_ascii_digit()),
                Self::Space => name.contains(' '),
                Self::TrailingHyphen => name.ends_with('-'),
                Self::Underscore => name.contains('_'),
            }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_is_distinguished_from_a_network() {
        let verdicts = |text| [Format::Cidr, Format::CidrNetwork].map(|format| format.fits(text));
        assert_eq!(verdicts("10.0.0.0/16"), [true, true]);
        assert_eq!(verdicts("0.0.0.0/0"), [true, true]);
        assert_eq!(verdicts("::/0"), [true, true]);
        assert_eq!(verdicts("010.0.0.1/32"), [true, true]);
        assert_eq!(verdicts("10.0.1.0/20"), [true, false]);
        for wrong in ["10.0.0.0", "10.0.0.0/33", "10.0.0/8", "10.0.0.256/32", ""] {
            assert_eq!(verdicts(wrong), [false, false], "{wrong}");
        }
    }

    #[test]
    fn a_length_is_broken_only_if_bytes_and_characters_agree() {
        assert!(Check::MaxLength(2).passes("éé") && !Check::MaxLength(2).passes("abc"));
        assert!(Check::MinLength(3).passes("éé") && !Check::MinLength(3).passes("ab"));
    }

    #[test]
    fn only_a_plain_name_has_flaws() {
        let check = Check::Without(NameFlaw::Underscore);
        assert!(!check.passes("a_b"));
        assert!(check.passes("projects/a_b") && check.passes("a-b"));
    }
}
