//! The contract for scripts, and for a later `--check`. Fields may be added, but never renamed or removed.

use std::io::{self, Write};
use std::path::Path;

use anyhow::Context as _;
use foreplan_analysis::Module;
use foreplan_analysis::contract::InputVerdict;
use foreplan_rules::{InputTerms, Term, Terms};
use serde::{Deserialize, Deserializer, Serialize};

use crate::output::json::{Location, Step, location, trail};
use crate::terminal::{self, WorkingFolder};

const VERSION: u32 = 1;

#[derive(Serialize)]
struct JsonContract<'a> {
    version: u32,
    inputs: Vec<JsonInput<'a>>,
    outputs: Vec<&'a str>,
    depends_on: JsonDependsOn<'a>,
}

#[derive(Serialize)]
struct JsonInput<'a> {
    name: &'a str,
    required: bool,
    r#type: Option<String>,
    whole: &'a str,
    leaves: &'a str,
    location: Option<Location>,
    trail: Vec<Step<'a>>,
}

#[derive(Serialize)]
struct JsonDependsOn<'a> {
    verdict: &'a str,
    location: Option<Location>,
    trail: Vec<Step<'a>>,
}

pub fn write(terms: &Terms, module: &Module, here: &WorkingFolder, output: &mut dyn Write) -> io::Result<()> {
    let place = |term: &Term| term.location.as_ref().map(|it| location(it, here));
    let inputs = terms.inputs.iter().map(|input| {
        let InputTerms { name, whole, leaves, .. } = input;
        let strictest = input.demands().first().copied().unwrap_or(whole);
        let (location, trail) = (place(strictest), trail(&strictest.trail, here));
        let (required, r#type) = (module.requires(name), module.variable_constraint(name).map(|it| it.to_string()));
        JsonInput {
            name,
            required,
            r#type,
            whole: whole.verdict.name(),
            leaves: leaves.verdict.name(),
            location,
            trail,
        }
    });
    let term = &terms.depends_on;
    let depends_on =
        JsonDependsOn { verdict: term.verdict.name(), location: place(term), trail: trail(&term.trail, here) };
    let outputs = module.outputs.keys().map(|name| name.as_str()).collect();
    let contract = JsonContract { version: VERSION, inputs: inputs.collect(), outputs, depends_on };
    writeln!(output, "{}", terminal::json(&contract)?)
}

/// The verdicts of a contract that was written earlier.
#[derive(Deserialize)]
pub struct RecordedContract {
    version: u32,
    pub inputs: Vec<RecordedInput>,
    #[serde(default)]
    pub outputs: Vec<String>,
    depends_on: RecordedCall,
}

#[derive(Deserialize)]
pub struct RecordedInput {
    pub name: String,
    pub required: Option<bool>,
    pub r#type: Option<String>,
    #[serde(deserialize_with = "verdict")]
    whole: InputVerdict,
    #[serde(deserialize_with = "verdict")]
    leaves: InputVerdict,
}

#[derive(Deserialize)]
struct RecordedCall {
    #[serde(deserialize_with = "verdict")]
    verdict: InputVerdict,
}

fn verdict<'de, D: Deserializer<'de>>(deserializer: D) -> Result<InputVerdict, D::Error> {
    let name = String::deserialize(deserializer)?;
    let verdict = InputVerdict::ALL.into_iter().find(|verdict| verdict.name() == name);
    verdict.ok_or_else(|| serde::de::Error::custom(format!("`{name}` is not a valid verdict")))
}

pub fn read(path: &Path) -> anyhow::Result<RecordedContract> {
    let bytes = crate::disk::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let text = String::from_utf8(bytes).with_context(|| format!("{} is not UTF-8", path.display()))?;
    let recorded: RecordedContract = serde_json::from_str(text.trim_start_matches('\u{feff}')).with_context(|| {
        format!("{} is not a contract file; create one with `foreplan contract --output-format json`", path.display())
    })?;
    let version = recorded.version;
    anyhow::ensure!(
        version == VERSION,
        "{} has format version {version}, which this version of Foreplan cannot read",
        path.display()
    );
    Ok(recorded)
}

/// A requirement that the recorded contract did not have.
pub struct Stricter<'a> {
    /// An input, or `depends_on`.
    pub name: &'a str,
    pub before: InputVerdict,
    pub now: &'a Term,
}

impl RecordedContract {
    /// Lists the requirements that became stricter. An `unseen` verdict promises nothing and proves nothing, so it is
    /// skipped.
    pub fn outdated_by<'a>(&self, terms: &'a Terms) -> Vec<Stricter<'a>> {
        let stricter = |name: &'a str, before: InputVerdict, now: &'a Term| {
            let is_stricter = before != InputVerdict::Unseen && now.verdict > before.max(InputVerdict::Unseen);
            is_stricter.then_some(Stricter { name, before, now })
        };
        let inputs = terms.inputs.iter().filter_map(|now| {
            let before = self.inputs.iter().find(|before| before.name == now.name)?;
            stricter(&now.name, before.leaves, &now.leaves).or_else(|| stricter(&now.name, before.whole, &now.whole))
        });
        inputs.chain(stricter("depends_on", self.depends_on.verdict, &terms.depends_on)).collect()
    }
}
