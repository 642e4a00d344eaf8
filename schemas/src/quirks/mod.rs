//! Hand-written facts about provider behaviour that appears only in a real apply or under certain conditions.
//! docs/contributing/quirks.md describes the format.

mod computed;
mod range;
mod relations;

use std::collections::BTreeMap;
use std::sync::OnceLock;

use semver::Version;
use serde::Deserialize;
use smol_str::SmolStr;

use crate::{Mode, Sdk};
pub use computed::{Computed, PolicyDocument};
pub use range::{VersionRange, parse_version};
pub use relations::{Connection, LivePlan, Overlap, Side};

/// The source of each provider that has quirks, and the text of its file.
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/quirks.rs"));

/// Each file is parsed when its provider is first used.
static PARSED: [OnceLock<File>; FILES.len()] = [const { OnceLock::new() }; FILES.len()];

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    sdk: Option<SdkVersions>,
    import: Vec<Import>,
    quirk: Vec<Quirk>,
    overlap: Vec<Overlap>,
    connection: Option<Connection>,
    live_plan: Vec<LivePlan>,
    computed: Vec<Computed>,
    policy_document: Option<PolicyDocument>,
    /// By resource type, and by the path of the argument.
    usual_values: BTreeMap<SmolStr, BTreeMap<SmolStr, Vec<SmolStr>>>,
    /// By resource type, and by the name of the old argument.
    replacements: BTreeMap<SmolStr, BTreeMap<SmolStr, String>>,
}

/// For a provider that moved all its resources to the new SDK in one release.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SdkVersions {
    legacy: VersionRange,
    framework: VersionRange,
}

/// Resources whose import reads nothing but the id.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Import {
    resources: Vec<SmolStr>,
    leaves_unset: Vec<SmolStr>,
}

fn file(source: &str) -> Option<&'static File> {
    let ((_, text), file) = FILES.iter().zip(&PARSED).find(|((name, _), _)| *name == source)?;
    Some(file.get_or_init(|| toml::from_str(text).expect("a test parses each embedded quirks file")))
}

/// The quirks of a provider such as `hashicorp/aws`, for all its versions.
pub fn of(source: &str) -> &'static [Quirk] {
    file(source).map_or(&[], |file| &file.quirk)
}

pub fn overlaps(source: &str) -> &'static [Overlap] {
    file(source).map_or(&[], |file| &file.overlap)
}

pub fn connection(source: &str) -> Option<&'static Connection> {
    file(source)?.connection.as_ref()
}

pub fn live_plans(source: &str) -> &'static [LivePlan] {
    file(source).map_or(&[], |file| &file.live_plan)
}

/// The formulas for the computed attributes of the types of a provider.
pub fn computed(source: &str) -> &'static [Computed] {
    file(source).map_or(&[], |file| &file.computed)
}

pub fn computed_for(source: &str, mode: Mode, kind: &str) -> Option<&'static Computed> {
    computed(source).iter().find(|computed| computed.types(mode).iter().any(|name| name == kind))
}

/// Returns the entry if the type is a data source that builds an IAM policy.
pub fn policy_document(source: &str, mode: Mode, kind: &str) -> Option<&'static PolicyDocument> {
    file(source)?.policy_document.as_ref().filter(|it| mode == Mode::Data && it.data_source == kind)
}

/// The values to suggest for an argument that the provider does not validate. Other values may be valid too.
pub fn usual_values(source: &str, resource: &str, path: &str) -> &'static [SmolStr] {
    file(source).and_then(|file| file.usual_values.get(resource)?.get(path)).map_or(&[], Vec::as_slice)
}

/// What to write in place of an old top-level argument. `VALUE` stands for its expression.
pub fn replacement(source: &str, resource: &str, argument: &str) -> Option<&'static str> {
    file(source)?.replacements.get(resource)?.get(argument).map(String::as_str)
}

/// The SDK of all the resources in a version of a provider, where that was measured.
pub fn sdk_of(source: &str, version: &Version) -> Option<Sdk> {
    let SdkVersions { legacy, framework } = file(source)?.sdk.as_ref()?;
    legacy.allows(version).then_some(Sdk::Legacy).or(framework.allows(version).then_some(Sdk::Framework))
}

/// The arguments that are null after an import, so that setting one is a change. None if a service is asked for them.
pub fn unset_after_import(source: &str, resource: &str) -> Option<&'static [SmolStr]> {
    let import = file(source)?.import.iter().find(|import| import.resources.iter().any(|name| name == resource))?;
    Some(&import.leaves_unset)
}

/// The providers that have quirks.
pub fn sources() -> impl Iterator<Item = &'static str> {
    FILES.iter().map(|(source, ..)| *source)
}

/// A fault or an oddity of a provider that probing cannot find, with the case that proves it.
#[derive(Debug, Deserialize)]
pub struct Quirk {
    pub id: SmolStr,
    /// With none, the quirk holds for every resource type that has what its mechanism names.
    #[serde(default)]
    pub resources: Vec<SmolStr>,
    #[serde(default)]
    pub versions: VersionRange,
    pub report: Option<String>,
    /// The folder under tests/cases that proves it. Empty if it was only read, in `report`.
    #[serde(default)]
    pub case: String,
    /// Why the hazard is only worth a hint, if it is.
    pub hint_because: Option<String>,
    /// The quirk holds only if all of these do.
    #[serde(default)]
    pub when: Vec<Test>,
    /// The quirk does not hold if all of these do.
    #[serde(default)]
    pub unless: Vec<Test>,
    #[serde(flatten)]
    pub mechanism: Mechanism,
}

/// A condition on an argument. It is true if the argument matches any of the given alternatives.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Test {
    /// A path through nested blocks, with dots.
    pub argument: SmolStr,
    pub set: Option<bool>,
    #[serde(default)]
    pub one_of: Vec<String>,
    pub contains: Option<String>,
    /// Resource types whose computed attributes match.
    #[serde(default)]
    pub from: Vec<SmolStr>,
}

/// The kind of provider behaviour that a quirk describes. Rules match on this, and never on a resource type.
#[derive(Debug, Deserialize)]
#[serde(tag = "mechanism", rename_all = "kebab-case", deny_unknown_fields)]
pub enum Mechanism {
    /// A change of these arguments replaces the resource; the others are updated in place.
    Replaces { arguments: Vec<SmolStr> },
    /// What a create plans for the attribute: an expression over `self` and `unknown`.
    PlannedAtCreate { attribute: SmolStr, value: String },
    /// The attribute is a copy of the argument that is unknown whenever the argument changes.
    Mirror { attribute: SmolStr, argument: SmolStr },
    /// Once applied, the attribute equals the argument, which the plan knows sooner.
    SameAs { attribute: SmolStr, argument: SmolStr },
    /// An update in place gives the attribute a new, unknown value: one of `after`, or else any but `except`.
    Recomputed {
        attribute: SmolStr,
        #[serde(default)]
        after: Vec<SmolStr>,
        #[serde(default)]
        except: Vec<SmolStr>,
    },
    /// Elements of the set that hold an unknown are planned as one. `block` takes the same elements safely.
    CollapsingSet { argument: SmolStr, block: SmolStr },
    /// `merged` is planned from the provider's `defaults` while `argument` holds an unknown.
    EarlyTagMerge { argument: SmolStr, defaults: SmolStr, merged: SmolStr },
    /// `merged` is planned from `argument` while the provider's `defaults` hold an unknown.
    UnknownDefaultTags { argument: SmolStr, defaults: SmolStr, merged: SmolStr },
    /// A change of `inputs` changes the attribute, but the plan keeps its old value.
    Stale {
        attribute: SmolStr,
        inputs: Vec<SmolStr>,
        /// A replacing argument that, when it is made from the inputs, makes each change a replacement.
        identity: Option<SmolStr>,
        /// For each input, the function that gives a stand-in for the attribute.
        #[serde(default)]
        digests: BTreeMap<SmolStr, SmolStr>,
    },
    /// A new value of the argument replaces the resource, but an unknown one is planned as an update.
    LateReplacement { argument: SmolStr },
    /// On update, the attribute is planned from arguments that are read as empty while they are unknown.
    DerivedFromUnknown { attribute: SmolStr, arguments: Vec<SmolStr> },
    /// The plan mishandles the argument or block when it goes from absent or empty to unknown.
    DroppedChange { argument: SmolStr, outcome: Symptom },
    /// On update, an unknown in the set block makes its unset fields flip between null and empty.
    UnknownInSetBlock { block: SmolStr },
    /// The block looks like those that fail on an unknown, but an apply has shown that it does not.
    SoundSetBlock { block: SmolStr },
    /// The resource writes the file at this path. `digests` maps a file function to the attribute that stands for it.
    WritesFile {
        argument: SmolStr,
        #[serde(default)]
        digests: BTreeMap<SmolStr, SmolStr>,
    },
    /// A resource of type `by` whose `link` names this one changes the attribute, and has the new value as `instead`.
    ChangedByOther { attribute: SmolStr, by: SmolStr, link: SmolStr, instead: Option<SmolStr> },
}

/// The effect for the user when a change is omitted from the plan.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Symptom {
    InconsistentPlan,
    NeverSettles,
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_replacement_turns_a_removed_argument_into_one_of_the_newest_release() {
        for source in super::sources() {
            for (resource, arguments) in &super::file(source).unwrap().replacements {
                let history = crate::history_of(source).unwrap();
                let has = |name: &str, release| history.has(crate::Mode::Managed, resource, &[name], release);
                for (old, text) in arguments {
                    let (new, newest) = (text.split(' ').next().unwrap(), history.releases().last().unwrap());
                    let is_removed = !has(old, newest) && history.releases().iter().any(|it| has(old, it));
                    assert!(is_removed && has(new, newest), "{resource}.{old}");
                }
            }
        }
    }

    #[test]
    fn usual_values_name_arguments_of_the_newest_release() {
        for source in super::sources() {
            for (resource, arguments) in &super::file(source).unwrap().usual_values {
                let history = crate::history_of(source).unwrap();
                for path in arguments.keys() {
                    let (names, newest) = (Vec::from_iter(path.split('.')), history.releases().last().unwrap());
                    assert!(history.has(crate::Mode::Managed, resource, &names, newest), "{resource}.{path}");
                }
            }
        }
    }
}
