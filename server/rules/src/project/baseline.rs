//! The findings that a team has accepted, identified in a way that survives moved lines and reformatting.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use foreplan_analysis::{FileKind, SecretText, UNDECODED, relative_path};
use serde::{Deserialize, Serialize};

use crate::finding::{Finding, Severity};

const VERSION: u64 = 1;

/// How many findings each name stands for.
#[derive(Debug, Clone, Default)]
pub struct Baseline(BTreeMap<Identity, usize>);

/// What a finding is about, apart from its place in a file.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Identity {
    /// The root's folder for a finding that affects a resource, else the module's.
    pub folder: String,
    pub rule: String,
    /// The affected resource's address, or else the marked text with its secrets masked and without white space. In a
    /// variable file, the file's name.
    pub subject: String,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u64,
    findings: Vec<BaselineEntry>,
}

#[derive(Serialize, Deserialize)]
struct BaselineEntry {
    #[serde(flatten)]
    identity: Identity,
    count: usize,
}

impl Finding {
    /// One for each affected resource, so that an old cause with a new effect is reported. Folders are relative to `base`.
    pub fn identities(&self, base: &Path, secrets: &SecretText) -> Vec<Identity> {
        let mut identities = self.identities_by_text(base, secrets);
        // Its text may be a secret, and the file is often not committed where the baseline is.
        if self.address.is_none() && FileKind::of(self.anchor().path()) != FileKind::Configuration {
            let name = self.anchor().path().file_name().unwrap_or_default().to_string_lossy();
            identities.iter_mut().for_each(|identity| identity.subject = name.to_string());
        }
        identities
    }

    fn identities_by_text(&self, base: &Path, secrets: &SecretText) -> Vec<Identity> {
        let identity = |folder: &Path, subject| Identity {
            folder: relative_path(base, folder).into(),
            rule: self.rule.into(),
            subject,
        };
        match &self.address {
            Some(_) => self.affected().map(|resource| identity(&self.root, resource.clone())).collect(),
            None => {
                // The format spells a byte that is not UTF-8 as `?`.
                let text = secrets.masked(self.anchor()).replace(UNDECODED, "?");
                let text = text.chars().filter(|character| !character.is_whitespace()).take(200);
                vec![identity(self.anchor().path().parent().unwrap_or(&self.root), text.collect())]
            }
        }
    }
}

impl Baseline {
    /// An error completes the phrase "the baseline cannot be used:".
    pub fn parse(bytes: &[u8]) -> Result<Baseline, String> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u64,
        }
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let invalid = |error| format!("it is not a baseline file ({error})");
        let Versioned { version } = serde_json::from_slice(bytes).map_err(invalid)?;
        if version != VERSION {
            return Err(format!("it has format version {version}, and this release reads version {VERSION}"));
        }
        let stored: Stored = serde_json::from_slice(bytes).map_err(invalid)?;
        Ok(Baseline(stored.findings.into_iter().map(|entry| (entry.identity, entry.count)).collect()))
    }

    /// Sorted, with one finding a line, so that it merges well.
    pub fn to_json(&self) -> String {
        let line = |(identity, count): (&Identity, &usize)| {
            serde_json::to_string(&BaselineEntry { identity: identity.clone(), count: *count }).ok()
        };
        let lines: Vec<String> = self.0.iter().filter_map(line).map(|line| format!("\n    {line}")).collect();
        format!("{{\n  \"version\": {VERSION},\n  \"findings\": [{}\n  ]\n}}\n", lines.join(","))
    }

    /// Puts these warnings and errors in place of all that it held about the `checked` folders, and counts them.
    /// `base` is the folder of the baseline's file.
    pub fn record<'a>(
        &mut self,
        base: &Path,
        checked: &[PathBuf],
        findings: impl IntoIterator<Item = &'a Finding>,
        secrets: &SecretText,
    ) -> usize {
        self.0.retain(|identity, _| {
            !checked.iter().any(|top| path_clean::clean(base.join(&identity.folder)).starts_with(top))
        });
        let serious: Vec<&Finding> = findings.into_iter().filter(|it| it.severity > Severity::Hint).collect();
        self.0.extend(Baseline::of(base, serious.iter().copied(), secrets).0);
        serious.len()
    }

    pub(crate) fn of<'a>(base: &Path, findings: impl Iterator<Item = &'a Finding>, secrets: &SecretText) -> Baseline {
        let mut counts = BTreeMap::new();
        findings.flat_map(|it| it.identities(base, secrets)).for_each(|it| *counts.entry(it).or_default() += 1);
        Baseline(counts)
    }

    /// Whether the baseline has the finding for all affected resources. Each entry matches up to its count.
    pub(crate) fn take(&mut self, base: &Path, finding: &Finding, secrets: &SecretText) -> bool {
        // A baseline written by 0.1.0 holds the text as it is, including secrets and the text of variable files.
        self.take_all(&finding.identities_by_text(base, &SecretText::default()))
            || self.take_all(&finding.identities(base, secrets))
    }

    fn take_all(&mut self, identities: &[Identity]) -> bool {
        let holds_all = identities.iter().all(|identity| self.0.get(identity).is_some_and(|count| *count > 0));
        for identity in identities.iter().filter(|_| holds_all) {
            self.0.entry(identity.clone()).and_modify(|count| *count = count.saturating_sub(1));
        }
        holds_all
    }
}
