//! Values to try for an argument: first by its name, then by what the provider says against them.

use std::sync::LazyLock;

use regex_lite::Regex;

/// Distinct values of one form, as text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Samples {
    /// Two, or three from a longer list of choices.
    pub values: Vec<String>,
    /// Choices and numbers, where a change may replace in one direction only.
    pub ordered: bool,
}

struct Form {
    /// Endings of the names that suggest it.
    names: &'static [&'static str],
    /// Words of the errors that ask for it, in lower case.
    errors: &'static [&'static str],
    /// `#` stands for the sample's number.
    pattern: &'static str,
}

const PLAIN: &str = "sample#";
const AZURE_GROUP: &str = "/subscriptions/11111111-1111-4111-8111-111111111111/resourceGroups/sample";

const FORMS: &[Form] = &[
    Form { names: &["arn", "arns"], errors: &[" arn"], pattern: "arn:aws:iam::123456789012:role/sample#" },
    Form { names: &["account_id"], errors: &["account id"], pattern: "12345678901#" },
    Form { names: &["tenant_id"], errors: &["uuid", "guid"], pattern: "11111111-1111-4111-8111-11111111111#" },
    Form { names: &["ipv6_cidr_block"], errors: &["ipv6 cidr"], pattern: "2001:db8:#00::/56" },
    Form { names: &["cidr", "cidr_block", "cidr_blocks", "cidr_range"], errors: &["cidr"], pattern: "10.#.0.0/16" },
    Form { names: &[], errors: &["ipv6"], pattern: "2001:db8::#" },
    Form { names: &["_ip", "ip_address"], errors: &["ipv4", "valid ip", "ip address"], pattern: "10.0.0.#" },
    Form {
        names: &["policy_data"],
        errors: &[],
        pattern: r##"{"bindings":[{"role":"roles/r#","members":["allUsers"]}]}"##,
    },
    Form { names: &["policy", "json", "document"], errors: &["json"], pattern: r#"{"Id":"sample#"}"# },
    Form {
        names: &["_at", "_time", "_date", "timestamp", "rfc3339"],
        errors: &["rfc3339"],
        pattern: "209#-01-01T00:00:00Z",
    },
    Form { names: &["base64"], errors: &["base64", "base-64"], pattern: "c2FtcGx#" },
    Form {
        names: &["_pem"],
        errors: &[],
        pattern: "-----BEGIN CERTIFICATE-----\nc2FtcGx#\n-----END CERTIFICATE-----\n",
    },
    Form { names: &["url", "uri"], errors: &[" url", " uri"], pattern: "https://sample#.invalid/sample" },
    Form { names: &["email"], errors: &["email"], pattern: "sample#@sample.invalid" },
    Form { names: &["domain_name", "domain"], errors: &["domain name"], pattern: "sample#.invalid" },
    Form { names: &["region"], errors: &["region"], pattern: "us-west-#" },
    Form { names: &[], errors: &["iso8601", "iso 8601", "start with 'p'"], pattern: "PT#H" },
    Form { names: &["_permission"], errors: &[], pattern: "064#" },
    Form { names: &["duration"], errors: &["duration"], pattern: "#00s" },
];

/// Tried in turn when an error tells nothing.
const LAST_RESORTS: [&str; 3] = ["#", "SAMPLE#", "sample-0123456789abcdef#"];

impl Samples {
    fn of(pattern: &str) -> Self {
        Self { values: ["1", "2"].map(|number| pattern.replace('#', number)).to_vec(), ordered: false }
    }

    fn counting_from(first: f64) -> Self {
        Self { values: vec![first.to_string(), (first + 1.0).to_string()], ordered: true }
    }

    pub fn for_number() -> Self {
        Self::counting_from(1.0)
    }

    pub fn for_name(name: &str) -> Self {
        let form = FORMS.iter().find(|form| form.names.iter().any(|ending| name.ends_with(ending)));
        Self::of(form.map_or(PLAIN, |form| form.pattern))
    }

    /// Better samples, after `message` refused these. `attempt` counts the earlier refusals.
    pub fn repaired(&self, message: &str, is_number: bool, attempt: usize) -> Option<Self> {
        static BOUND: LazyLock<Regex> = LazyLock::new(|| {
            pattern(r"(?:range|between|at least|greater than|shorter than|divisible by)[ (]+(-?\d+(?:\.\d+)?)")
        });
        if let Some(choices) = choices(message).or_else(|| self.azure_id(message)) {
            return Some(choices);
        }
        let message = message.to_lowercase();
        let bound = || BOUND.captures(&message)?[1].parse::<f64>().ok();
        if is_number {
            return bound().map(Self::counting_from);
        }
        let asked_for = FORMS.iter().filter(|form| form.errors.iter().any(|words| message.contains(words)));
        if let Some(samples) = asked_for.map(|form| Self::of(form.pattern)).find(|samples| samples != self) {
            return Some(samples);
        }
        if let Some(length) = bound().filter(|length| *length < 1000.0 && message.contains("length")) {
            return Some(Self::of(&format!("{}#", "a".repeat((length as usize).saturating_sub(1)))));
        }
        LAST_RESORTS.get(attempt).map(|pattern| Self::of(pattern))
    }

    /// Azure's errors either show an example, or name one missing segment at a time.
    fn azure_id(&self, message: &str) -> Option<Self> {
        static EXAMPLE: LazyLock<Regex> = LazyLock::new(|| pattern(r"that matched[^>]*> *(/\S+)"));
        static MISSING: LazyLock<Regex> = LazyLock::new(|| pattern(r"missing the .(\w+). element"));
        if let Some(example) = EXAMPLE.captures(message) {
            return Some(Self::of(&format!("{}#", &example[1])));
        }
        let start = format!("{AZURE_GROUP}/providers/Microsoft.Sample");
        let so_far = self.values.first().filter(|id| id.starts_with(&start)).unwrap_or(&start);
        match MISSING.captures(message) {
            Some(missing) => Some(Self::of(&format!("{so_far}/{}/sample#", &missing[1]))),
            None if message.contains("invalid URI for request") && message.contains(" ID") => {
                Some(Self::of(&format!("{start}#")))
            }
            None => None,
        }
    }
}

fn choices(message: &str) -> Option<Samples> {
    static LIST: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?:be one of|Valid Values|Valid values are):? *\[([^\]]*)\]"));
    let list = LIST.captures(message)?.get(1)?.as_str();
    let words: Vec<&str> = if list.contains('"') { list.split('"').collect() } else { list.split(' ').collect() };
    let words = words.into_iter().map(|word| word.trim_matches([' ', ',', '\\'])).filter(|word| !word.is_empty());
    let mut values: Vec<String> = words.map(str::to_owned).collect();
    // Some lists come in map order. A choice that means "off" is often the same as leaving the argument out.
    values.sort_by_key(|value| (value.ends_with("UNSPECIFIED") || value.eq_ignore_ascii_case("none"), value.clone()));
    values.dedup_by(|a, b| a.eq_ignore_ascii_case(b));
    match values.len() {
        0 => return None,
        // Plans do not validate, so an invalid value still shows what a change would do.
        1 => values.push("2".to_owned()),
        2 => {}
        length => drop(values.drain(2..length - 1)),
    }
    Some(Samples { values, ordered: true })
}

pub fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("patterns are constants")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn repaired(message: &str, is_number: bool) -> Vec<String> {
        Samples::for_name("x").repaired(message, is_number, 0).unwrap().values
    }

    #[test]
    fn choices_are_read_from_each_sdk() {
        assert_eq!(
            repaired(r#"expected x to be one of ["NONE" "EMAIL" "DNS"], got y"#, false),
            ["DNS", "EMAIL", "NONE"]
        );
        assert_eq!(repaired("expected x to be one of [d b a c], got y", false), ["a", "b", "d"]);
        assert_eq!(repaired(r#"Attribute x value must be one of: ["a b" "c"], got: "y""#, false), ["a b", "c"]);
    }

    #[test]
    fn bounds_give_numbers_and_lengths() {
        assert_eq!(repaired("expected x to be in the range (60 - 900), got 1", true), ["60", "61"]);
        assert_eq!(repaired("expected length of x to be in the range (3 - 5), got y", false), ["aa1", "aa2"]);
    }

    #[test]
    fn an_azure_id_grows_a_segment_at_a_time() {
        let first = Samples::for_name("x").repaired("ID was missing the `vaults` element", false, 0).unwrap();
        let second = first.repaired("ID was missing the `keys` element", false, 1).unwrap();
        assert!(second.values[1].ends_with("/vaults/sample1/keys/sample2"), "{second:?}");
    }
}
