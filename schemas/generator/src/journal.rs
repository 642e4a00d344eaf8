//! A journal from which a long run can resume. Each line is one named record.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use anyhow::Result;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub struct Journal<T> {
    file: File,
    pub records: BTreeMap<String, T>,
}

impl<T: Serialize + DeserializeOwned> Journal<T> {
    /// A last line that an interruption cut short is dropped. Of two records under one name, the later counts.
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::options().create(true).append(true).open(path)?;
        let bytes = fs::read(path)?;
        let whole = bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1);
        file.set_len(whole as u64)?;
        let records = serde_json::Deserializer::from_slice(&bytes[..whole]).into_iter::<(String, T)>();
        Ok(Self { file, records: records.collect::<Result<_, _>>()? })
    }

    pub fn add(&mut self, name: &str, record: T) -> Result<()> {
        self.file.write_all(format!("{}\n", serde_json::to_string(&(name, &record))?).as_bytes())?;
        self.records.insert(name.to_owned(), record);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_interrupted_journal_resumes_after_its_last_whole_record() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("journal");
        let mut journal = Journal::open(&path).unwrap();
        journal.add("first", 1).unwrap();
        journal.file.write_all(br#"["cut sh"#).unwrap();
        Journal::open(&path).unwrap().add("second", 2).unwrap();
        let records: Vec<(String, u8)> = Journal::open(&path).unwrap().records.into_iter().collect();
        assert_eq!(records, [("first".into(), 1), ("second".into(), 2)]);
    }
}
