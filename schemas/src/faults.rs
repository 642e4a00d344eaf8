//! The provider faults that the generator found and confirmed with Terraform. docs/contributing/fault-testing.md
//! describes the method.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use smol_str::SmolStr;

use crate::quirks::VersionRange;

/// The source of each provider that was tested for faults, and its file: one fault a line, sorted by resource type.
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/faults.rs"));

/// Used instead of a resource type, for a fault in every type that has the argument.
pub const EVERY_TYPE: &str = "*";

/// A line is parsed when its type is first used.
struct Line {
    resource: &'static str,
    text: &'static str,
    fault: OnceLock<Fault>,
}

impl Line {
    fn fault(&self) -> &Fault {
        let parse = || serde_json::from_str::<(&str, Fault)>(self.text).expect("a test parses each embedded fault").1;
        self.fault.get_or_init(parse)
    }
}

fn lines(source: &str) -> &'static [Line] {
    static LINES: [OnceLock<Vec<Line>>; FILES.len()] = [const { OnceLock::new() }; FILES.len()];
    let line = |text: &'static str| Line {
        resource: text.split('"').nth(1).unwrap_or_default(),
        text,
        fault: OnceLock::new(),
    };
    let file = FILES.iter().zip(&LINES).find(|((known, _), _)| *known == source);
    file.map_or(&[], |((_, text), lines)| lines.get_or_init(|| text.lines().map(line).collect()))
}

/// The faults of a managed resource type, for all versions of a provider such as `hashicorp/aws`.
pub fn of(source: &str, resource: &str) -> Vec<&'static Fault> {
    let lines = lines(source);
    let named =
        |name| lines[lines.partition_point(|it| it.resource < name)..].iter().take_while(move |it| it.resource == name);
    let faults = named(EVERY_TYPE).chain(named(resource)).map(Line::fault);
    faults.filter(|fault| fault.except.binary_search_by(|it| it.as_str().cmp(resource)).is_err()).collect()
}

/// Every fault, with the source of its provider and its resource type.
pub fn all() -> impl Iterator<Item = (&'static str, &'static str, &'static Fault)> {
    FILES.iter().flat_map(|(source, _)| lines(source).iter().map(|line| (*source, line.resource, line.fault())))
}

/// What a provider does wrong while one argument is unknown.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fault {
    /// A path through nested blocks, with dots.
    pub argument: SmolStr,
    pub symptom: Symptom,
    /// The path of what is planned wrong, for [`Symptom::WrongValue`].
    pub attribute: Option<SmolStr>,
    /// Each with whether every value that was tried had the fault.
    pub on: Vec<(Occasion, Form, bool)>,
    pub versions: VersionRange,
    /// Any one of these avoids it.
    #[serde(default)]
    pub unless: Vec<Condition>,
    /// Something else also prevents the fault, but testing could not identify what.
    #[serde(default)]
    pub is_unexplained: bool,
    /// It needs default tags or labels in the `provider` block.
    #[serde(default)]
    pub has_defaults: bool,
    /// For [`EVERY_TYPE`], the types that did not show it, sorted.
    #[serde(default)]
    pub except: Vec<SmolStr>,
}

/// How an argument changes in the plan in which it is unknown.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Occasion {
    /// The resource is created.
    Create,
    /// It turns out as it was.
    Same,
    Change,
    /// A collection gets one more element.
    Grow,
    /// It was not set.
    Gain,
    /// The block around it was not there.
    GainBlock,
}

/// How much of an argument is unknown.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Form {
    Whole,
    /// One element of a list, a set or a map.
    Element,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Symptom {
    /// The plan holds a value that the apply contradicts.
    WrongValue,
    /// The plan is an update, and the apply needs a replacement.
    LateReplacement,
    /// The plan has no change, so a second apply is needed.
    Dropped,
}

/// A condition on another argument, which is given as a path with dots.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Condition {
    Set(SmolStr),
    Is(SmolStr, SmolStr),
    IsNot(SmolStr, SmolStr),
}

impl Fault {
    /// What happens while the argument is unknown, in the words of Terraform's error where there is one.
    pub fn effect(&self) -> String {
        match (self.symptom, &self.attribute) {
            (Symptom::Dropped, _) => "the change is left out of the plan".into(),
            (_, Some(attribute)) => format!("\"invalid new value for .{attribute}\""),
            (_, None) => "\"changed the planned action\"".into(),
        }
    }

    /// Completes "while it", as in "changes or grows".
    pub fn occasions(&self) -> String {
        let mut occasions: Vec<Occasion> = self.on.iter().map(|(occasion, ..)| *occasion).collect();
        occasions.sort();
        occasions.dedup();
        let words = occasions.into_iter().map(|occasion| match occasion {
            Occasion::Create => "is created",
            Occasion::Same => "stays the same",
            Occasion::Change => "changes",
            Occasion::Grow => "grows",
            Occasion::Gain => "is first set",
            Occasion::GainBlock => "is added together with its block",
        });
        words.collect::<Vec<_>>().join(" or ")
    }
}
