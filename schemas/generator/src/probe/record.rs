//! What was observed of one resource type, and the journal that lets a run resume.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use anyhow::Result;
use foreplan_schemas::Sdk;
use serde::{Deserialize, Serialize};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Record {
    pub resource: String,
    pub sdk: Sdk,
    /// By path, what create plans held there when it was left out.
    pub unset: BTreeMap<String, Unset>,
    /// By the path of the argument that changed.
    pub changes: BTreeMap<String, Changes>,
    /// Why an argument has no answer, for whoever improves the guesses.
    pub refusals: BTreeMap<String, String>,
    pub calls: usize,
    pub crashes: usize,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Unset {
    /// No more than two, which is enough to show that it varies.
    pub seen: Vec<Planned>,
    /// Seen with the first samples of the required arguments, and with others.
    pub under_first: bool,
    pub under_second: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Planned {
    Unknown,
    PartlyUnknown,
    Json(String),
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Changes {
    pub known: BTreeSet<Outcome>,
    pub unknown: BTreeSet<Outcome>,
    /// What every update in place to a known value turned unknown. `None` if there was no such update.
    pub unsettles: Option<BTreeSet<String>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Outcome {
    /// The plan keeps the old value.
    Ignored,
    Updates,
    /// Only because another argument, which was left out, changes with it.
    ReplacesThroughAnother,
    Replaces,
}

impl Record {
    /// Whether a change to a known value has shown in a plan.
    pub fn answers(&self, path: &str) -> bool {
        self.changes.get(path).is_some_and(|changes| changes.known.iter().any(|outcome| *outcome != Outcome::Ignored))
    }

    /// Whether the changes so far have had different outcomes.
    pub fn doubts(&self, path: &str) -> bool {
        self.changes.get(path).is_some_and(|changes| changes.known.union(&changes.unknown).count() > 1)
    }
}

/// One record a line.
pub struct Journal {
    file: File,
    pub records: BTreeMap<String, Record>,
}

impl Journal {
    /// A last line that an interruption cut short is dropped.
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::options().create(true).append(true).open(path)?;
        let bytes = fs::read(path)?;
        let whole = bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1);
        file.set_len(whole as u64)?;
        let records = serde_json::Deserializer::from_slice(&bytes[..whole]).into_iter::<Record>();
        let records = records.map(|record| record.map(|record| (record.resource.clone(), record)));
        Ok(Self { file, records: records.collect::<Result<_, _>>()? })
    }

    pub fn add(&mut self, record: Record) -> Result<()> {
        self.file.write_all(format!("{}\n", serde_json::to_string(&record)?).as_bytes())?;
        self.records.insert(record.resource.clone(), record);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_interrupted_journal_resumes_after_its_last_whole_record() {
        let path = std::env::temp_dir().join(format!("foreplan-journal-{}", std::process::id()));
        let record = |name: &str| Record { resource: name.to_owned(), ..Record::default() };
        let mut journal = Journal::open(&path).unwrap();
        journal.add(record("first")).unwrap();
        journal.file.write_all(br#"{"resource":"cut sh"#).unwrap();
        Journal::open(&path).unwrap().add(record("second")).unwrap();
        let names: Vec<String> = Journal::open(&path).unwrap().records.into_keys().collect();
        fs::remove_file(path).unwrap();
        assert_eq!(names, ["first", "second"]);
    }
}
