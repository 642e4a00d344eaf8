//! Groups the failed trials into faults, and selects one trial to confirm each fault.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result};
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use foreplan_schemas::changes;
use foreplan_schemas::faults::{Form, Occasion};
use semver::Version;
use serde::{Deserialize, Serialize};

use super::hit::{Hit, TypeResults};

#[derive(Clone, Serialize, Deserialize)]
pub struct Candidate {
    pub resource: String,
    pub release: Version,
    /// As in a bundled fault.
    pub on: Vec<(Occasion, Form, bool)>,
    /// If it stands for every type that has the argument: those that did not show it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub except: Option<Vec<String>>,
    #[serde(flatten)]
    pub hit: Hit,
}

impl Candidate {
    /// The same in each release that has the fault.
    pub fn id(&self) -> String {
        format!("{} {}", if self.except.is_some() { "*" } else { &self.resource }, self.kind())
    }

    fn kind(&self) -> String {
        let Hit { argument, symptom, attribute, occasion, has_defaults, .. } = &self.hit;
        let attribute = attribute.as_deref().unwrap_or_default();
        format!("{argument} {symptom:?} {attribute} {} {has_defaults}", *occasion == Occasion::Create)
    }
}

/// `has` tells whether a type has an argument.
pub fn gather(
    release: &Version,
    types: &BTreeMap<String, TypeResults>,
    has: impl Fn(&str, &str) -> bool,
) -> Vec<Candidate> {
    let mut by_kind: BTreeMap<String, BTreeMap<&str, Candidate>> = BTreeMap::new();
    for (resource, results) in types {
        for hit in &results.hits {
            let (release, on, except) = (release.clone(), Vec::new(), None);
            let candidate = Candidate { resource: resource.clone(), release, on, except, hit: hit.clone() };
            let first = by_kind.entry(candidate.kind()).or_default().entry(resource).or_insert(candidate);
            first.on.push((hit.occasion, hit.form, !hit.needs_values));
        }
    }
    let merged = |mut alike: BTreeMap<&str, Candidate>| -> Vec<Candidate> {
        // A provider's own setting is handled by the same code in every type.
        let argument = alike.values().next().map(|it| it.hit.argument.clone()).unwrap_or_default();
        let is_sound = |name: &&String| has(name, &argument) && !alike.contains_key(name.as_str());
        let except: Vec<String> = types.keys().filter(is_sound).cloned().collect();
        match changes::places().any(|place| place == argument) && except.len() < alike.len() {
            true => {
                let shortest =
                    alike.iter().min_by_key(|(_, it)| it.hit.config.to_string().len()).map(|(name, _)| *name);
                let shortest = shortest.and_then(|name| alike.remove(name));
                shortest.map(|it| Candidate { except: Some(except), ..it }).into_iter().collect()
            }
            false => alike.into_values().collect(),
        }
    };
    by_kind.into_values().flat_map(merged).collect()
}

/// One a line, in gzip.
pub fn read(file: &Path) -> Result<Vec<Candidate>> {
    let open = || io::read_to_string(GzDecoder::new(File::open(file)?));
    let text = open().with_context(|| format!("cannot read {}", file.display()))?;
    Ok(text.lines().map(serde_json::from_str).collect::<Result<_, _>>()?)
}

pub fn write(file: &Path, candidates: &[impl Serialize]) -> Result<()> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::best());
    encoder.write_all(super::lines(candidates)?.as_bytes())?;
    crate::write_whole(file, &encoder.finish()?)
}
