//! Guesses, from a provider's words, which check refused a value, and picks the values that would refute the guess.

use std::sync::LazyLock;

use foreplan_schemas::validation::{Check, Format, NameFlaw};
use regex_lite::Regex;
use smol_str::SmolStr;

use super::samples::matching;
use crate::planning::pattern;

/// A plain name, which most arguments that take one accept.
pub const PLAIN: &str = "sample";
const MAX_LENGTH: f64 = 5_000.0;
/// A message with more numbers than this lists them, and names no bound.
const MAX_BOUNDS: usize = 8;
/// A list without quotes has to be tried whole, since a value may hold a space.
const MAX_UNQUOTED_VALUES: usize = 60;

/// Words that suggest a format, and a value that has it.
const FORMATS: [(Format, &[&str], &[&str]); 19] = [
    (Format::Arn, &["invalid arn", "valid arn", "as an arn"], &["arn:aws:iam::123456789012:role/sample"]),
    (
        Format::AzureId,
        &["parsing ", "resource id", " id "],
        &["/subscriptions/11111111-1111-4111-8111-111111111111/resourceGroups/sample"],
    ),
    (Format::Base64, &["base64", "base-64"], &["c2FtcGxl"]),
    (Format::Cidr, &["cidr"], &["10.1.0.0/16", "2001:db8::/56", "10.1.2.3/16"]),
    (Format::CidrNetwork, &["cidr", "network value"], &["10.1.0.0/16", "2001:db8::/56", "10.1.2.3/16"]),
    (Format::IpAddress, &["ipv4", "ipv6", "valid ip", "ip address"], &["10.1.2.3", "2001:db8::1"]),
    (Format::Json, &["json"], &[r#"{"Version":"2012-10-17","Statement":[]}"#, r#"{"a":[1,]}"#, "a: 1"]),
    (Format::Timestamp, &["rfc3339", "rfc 3339"], &["2090-01-01T00:00:00Z", "2090-01-01"]),
    (Format::Url, &[" url", " uri"], &["https://sample.invalid/sample", "/sample"]),
    (Format::Uuid, &["uuid", "guid"], &["11111111-1111-4111-8111-111111111111"]),
    (Format::AwsAccountId, &["look like aws account id", "valid aws account id"], &["123456789012", "1234"]),
    (Format::AwsRegion, &["look like aws region", "valid aws region"], &["us-east-1", "us-east-1a", "aws-global"]),
    (Format::DailyWindow, &["\"hh24:mi-hh24:mi\""], &["03:00-04:30", "23:00-24:00", "03:00 - 04:30"]),
    (Format::WeeklyWindow, &["ddd:hh24:mi-ddd:hh24:mi"], &["mon:03:00-mon:04:30", "monday:03:00-monday:04:30"]),
    (
        Format::Duration,
        &["time: unknown unit", "time: invalid duration", "go time duration"],
        &["1h", "30s", "300", "1d", "1w", "1y", "PT1H", "-1"],
    ),
    (Format::IsoDuration, &["'p' period mark"], &["PT1H", "P1D", "PT5M", "01:00:00"]),
    (Format::Email, &["valid email address"], &["sample@example.com"]),
    (Format::IamMember, &["iam members must have"], &["user:sample@example.com", "allUsers", "sample@example.com"]),
    (Format::Integer, &["strconv.parseint"], &["1", "100", "3600", "1.5", "0x10", "10%"]),
];

/// Tried on every string that a guess is made for, to show a form that its message does not speak of.
pub fn other_forms() -> Vec<String> {
    let forms = [PLAIN, "*", "123456789012", "sample.example.com", "10.1.2.3", "10.1.0.0/16", "sam/ple", "SAMPLE"];
    let long_arn = format!("arn:aws:kms:us-east-1:123456789012:key/{}", "a".repeat(300));
    forms.map(str::to_owned).into_iter().chain([long_arn]).collect()
}

/// The checks that would refuse `value` in these words, the strictest first.
pub fn guesses(message: &str, value: &str, is_number: bool) -> Vec<Check> {
    let mut checks = if let Some((values, _)) = allowed_values(message) {
        [false, true].map(|ignore_case| Check::OneOf { values: values.clone(), ignore_case }).to_vec()
    } else {
        let words = if value.len() > 5 { message.replace(value, "") } else { message.to_owned() };
        if is_number { bounds(&words, value) } else { of_string(&words) }
    };
    checks.retain(|check| !check.passes(value));
    checks
}

fn bounds(message: &str, value: &str) -> Vec<Check> {
    let ports = message.contains("port number").then_some([0.0, 1.0, 65535.0]).into_iter().flatten();
    let bounds = numbers(message).into_iter().chain(ports).filter(|number| value.parse() != Ok(*number));
    bounds.flat_map(|bound| [Check::AtLeast(bound), Check::AtMost(bound)]).collect()
}

fn of_string(message: &str) -> Vec<Check> {
    let lower = message.to_lowercase();
    let says = |words: &[&str]| words.iter().any(|word| lower.contains(word));
    if says(&["to be an empty string", r#"one of: [""]"#]) {
        return vec![Check::Empty];
    }
    if let Some(pattern) = quoted_pattern(message).or_else(|| prefix_pattern(message)) {
        return vec![Check::Pattern(pattern)];
    }
    let mut checks: Vec<Check> =
        FORMATS.iter().filter(|(_, words, _)| says(words)).map(|(format, ..)| Check::Format(*format)).collect();
    if says(&["length", "characters", "longer", "chars"]) {
        let lengths =
            numbers(message).into_iter().filter(|number| (1.0..MAX_LENGTH).contains(number) && number.fract() == 0.0);
        checks
            .extend(lengths.flat_map(|length| [Check::MinLength(length as usize), Check::MaxLength(length as usize)]));
    }
    if says(&["empty", "blank"]) {
        checks.push(Check::MinLength(1));
    }
    if is_about_characters(message) {
        checks.extend(NameFlaw::ALL.map(Check::Without));
    }
    checks
}

pub fn is_about_characters(message: &str) -> bool {
    let says = |word: &&str| message.contains(word);
    ["alphanumeric", "letter", "lowercase", "hyphen", "underscore"].iter().any(says)
        && allowed_values(message).is_none()
}

/// Whether a message objects to the number of elements in a collection.
pub fn is_about_count(message: &str) -> bool {
    let says = |words: &str| message.contains(words);
    says("item maximum")
        || says("item minimum")
        || says("contain at ") && says(" elements")
        || says("a maximum of") && !says("characters")
}

/// In order, with whether they were quoted.
fn allowed_values(message: &str) -> Option<(Vec<SmolStr>, bool)> {
    let list = ["one of", "Valid Values", "Valid values are"]
        .iter()
        .find_map(|words| message.split_once(words)?.1.trim_start_matches([':', ' ']).strip_prefix('['))?;
    let is_quoted = list.starts_with('"');
    let mut values: Vec<SmolStr> = if is_quoted {
        let list = list.split_once("\"]")?.0;
        list.split('"').skip(1).step_by(2).map(|value| value.trim_matches('\\').into()).collect()
    } else {
        list.split_once(']')?.0.split(' ').map(SmolStr::from).collect()
    };
    // Whether the empty string passes is asked of every argument.
    values.retain(|value| !value.trim().is_empty());
    values.sort();
    values.dedup();
    (!values.is_empty() && (is_quoted || values.len() <= MAX_UNQUOTED_VALUES)).then_some((values, is_quoted))
}

fn quoted_pattern(message: &str) -> Option<String> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"(?:regexp?|regular expression|restrictions|pattern)[ :(]*(?:("(?:[^"\\]|\\.)*")|'(.*)', got)"#)
    });
    let found = PATTERN.captures(message)?;
    let text = found.get(2).map(|plain| plain.as_str().to_owned()).or_else(|| serde_json::from_str(&found[1]).ok())?;
    Regex::new(&text).is_ok().then_some(text)
}

/// Only a message that ends with the prefix counts, because a longer one may name alternatives.
fn prefix_pattern(message: &str) -> Option<String> {
    static PREFIX: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"\(must (?:begin|start) with '?([^\s']+?)'?\): $|to have prefix (\S+), got"));
    let prefix = PREFIX.captures(message)?.iter().skip(1).flatten().next()?.as_str();
    Some(format!("^{}", regex_lite::escape(prefix)))
}

fn numbers(message: &str) -> Vec<f64> {
    static NUMBER: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?:^|[ (\[=<>])(-?\d+(?:\.\d+)?)\b|\d-(\d+)\b|\band (\d+)"));
    let found =
        NUMBER.captures_iter(message).filter_map(|found| found.iter().skip(1).flatten().next()?.as_str().parse().ok());
    let mut numbers: Vec<f64> = found.collect();
    numbers.sort_by(f64::total_cmp);
    numbers.dedup();
    if numbers.len() > MAX_BOUNDS { Vec::new() } else { numbers }
}

/// Values that the provider must accept for the guess to stand.
pub fn inside(check: &Check, message: &str) -> Vec<String> {
    match check {
        Check::OneOf { values, .. } if allowed_values(message).is_some_and(|(_, is_quoted)| is_quoted) => {
            [values.first(), values.last()].into_iter().flatten().map(SmolStr::to_string).collect()
        }
        Check::OneOf { values, .. } => values.iter().map(SmolStr::to_string).collect(),
        Check::AtLeast(bound) | Check::AtMost(bound) => vec![bound.to_string()],
        Check::MinLength(1) => Vec::new(),
        Check::MinLength(length) | Check::MaxLength(length) => vec!["a".repeat(*length)],
        Check::Without(_) => vec![PLAIN.to_owned()],
        _ => Vec::new(),
    }
}

/// Values near the edge of a check. The first is the one that a later release is most likely to accept.
pub fn nearby(check: &Check) -> Vec<String> {
    let texts = |texts: &[&str]| texts.iter().map(|text| (*text).to_owned()).collect();
    match check {
        Check::OneOf { values, .. } => {
            let swap = |c: char| if c.is_lowercase() { c.to_ascii_uppercase() } else { c.to_ascii_lowercase() };
            let lettered = values.iter().find(|value| value.contains(|c: char| c.is_ascii_alphabetic()));
            lettered.map(|value| value.chars().map(swap).collect()).into_iter().collect()
        }
        Check::AtLeast(bound) => {
            // Only a fraction shows that `0.9999` is the upper end of a range that excludes zero.
            let fraction = (bound.fract() != 0.0).then_some(bound / 2.0);
            let numbers = [bound - 1.0, (bound / 2.0).floor(), 0.0, -1.0].into_iter().chain(fraction);
            numbers.map(|number| number.to_string()).collect()
        }
        Check::AtMost(bound) => [bound + 1.0, bound * 2.0].map(|number| number.to_string()).to_vec(),
        Check::MinLength(length) => vec!["a".repeat(length - 1)],
        Check::MaxLength(length) => vec!["a".repeat(length + 1)],
        Check::Format(format) => {
            FORMATS.iter().filter(|(known, ..)| known == format).flat_map(|(.., samples)| texts(samples)).collect()
        }
        Check::Pattern(pattern) => {
            let mut values: Vec<String> = texts(&["sam_ple", "sam-ple", "samPle", "1sample", "1", FORMATS[0].2[0]]);
            let [short, long] = [1, 8].map(|repeats| matching(pattern, repeats));
            values.extend(long.iter().flat_map(|long| [long.to_uppercase(), format!("{long}{PLAIN}")]));
            values.extend(short.into_iter().chain(long));
            values
        }
        Check::Without(NameFlaw::Capital) => texts(&["samPle", "Sample"]),
        Check::Without(NameFlaw::Dot) => texts(&["sam.ple"]),
        Check::Without(NameFlaw::DoubleHyphen) => texts(&["sam--ple"]),
        Check::Without(NameFlaw::Hyphen) => texts(&["sam-ple", FORMATS[9].2[0]]),
        Check::Without(NameFlaw::LeadingDigit) => texts(&["1sample", FORMATS[9].2[0]]),
        Check::Without(NameFlaw::Space) => texts(&["sam ple"]),
        Check::Without(NameFlaw::TrailingHyphen) => texts(&["sample-"]),
        Check::Without(NameFlaw::Underscore) => texts(&["sam_ple"]),
        _ => Vec::new(),
    }
}

/// Azure's errors show an id that would do.
pub fn example(message: &str) -> Option<String> {
    let after = message.split_once("that matched")?.1;
    Some(after[after.find('/')?..].split_whitespace().next()?.to_owned())
}
