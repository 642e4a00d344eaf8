//! What a run learnt, and what is still missing, in sentences.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::PathBuf;

use foreplan_prober::learn::{Learnt, TypeName, unprobed};
use foreplan_schemas::{Mode, Provider, Sdk};

use crate::terminal::{counted, listed};

pub struct Outcome {
    folder: PathBuf,
    learnt: usize,
    unchanged: usize,
    /// What was learnt of each provider, and what is missing.
    pub notes: Vec<String>,
    /// One for each provider that gave no schema.
    pub failures: Vec<String>,
}

impl Outcome {
    pub(super) fn new(folder: PathBuf) -> Outcome {
        Outcome { folder, learnt: 0, unchanged: 0, notes: Vec::new(), failures: Vec::new() }
    }

    pub fn summary(&self) -> String {
        let saved = if self.learnt > 0 { format!(", saved in {}", self.folder.display()) } else { String::new() };
        let others = [("Already up to date", self.unchanged), ("Failed", self.failures.len())];
        let others = others.iter().filter(|(_, count)| *count > 0).map(|(label, count)| format!(" {label}: {count}."));
        format!("Added {}{saved}.{}", counted(self.learnt, "provider"), others.collect::<String>())
    }

    pub(super) fn fail(&mut self, name: &str, reason: &dyn Display) {
        self.failures.push(format!("Could not add {name}: {reason:#}."));
    }

    pub(super) fn add_unchanged(&mut self, name: &str, provider: &Provider, types: &BTreeSet<TypeName>) {
        self.unchanged += 1;
        self.add_gaps(name, provider, types, None);
    }

    pub(super) fn add_learnt(&mut self, name: &str, learnt: &Learnt, types: &BTreeSet<TypeName>) {
        let Learnt { provider, unconfigured, interrupted } = learnt;
        self.learnt += 1;
        let is_probed = |(mode, name): &&TypeName| provider.details(*mode, name).is_some_and(|it| it.probed.is_some());
        self.notes.push(match types.iter().filter(is_probed).count() {
            0 => format!("{name}: added the schema."),
            count => format!("{name}: added the schema, and probed {} in use.", counted(count, "type")),
        });
        let remaining: Vec<&str> = unprobed(provider, types).iter().map(|(_, name)| name.as_str()).collect();
        if let Some(reason) = interrupted.as_ref().filter(|_| !remaining.is_empty()) {
            let remaining = listed(&remaining);
            self.notes.push(format!("{name}: did not probe {remaining}, because {reason}. The next run tries again."));
        }
        self.add_gaps(name, provider, types, unconfigured.as_deref());
    }

    /// Names the types that were probed with less than a full result. `unconfigured` is as in [`Learnt`].
    fn add_gaps(&mut self, name: &str, provider: &Provider, types: &BTreeSet<TypeName>, unconfigured: Option<&str>) {
        let (mut unplanned, mut partial) = (Vec::new(), Vec::new());
        for (mode, name) in types {
            let Some(probed) = provider.details(*mode, name).and_then(|it| it.probed.as_ref()) else { continue };
            if *mode == Mode::Managed && provider.resource(*mode, name).is_some_and(|it| it.sdk == Sdk::NotProbed) {
                unplanned.push(name.as_str());
            } else if probed.is_partial {
                partial.push(name.as_str());
            }
        }
        if !unplanned.is_empty() {
            let reason = unconfigured.and_then(|it| it.lines().next()).map(|it| it.trim_end_matches(['.', ':', ' ']));
            let (types, reason) = (listed(&unplanned), reason.unwrap_or("it refused, crashed or hung on each plan"));
            self.notes
                .push(format!("{name}: could not find out what forces replacement in {types}, because {reason}."));
        }
        if !partial.is_empty() {
            self.notes
                .push(format!("{name}: probed {} only in part, because it answers too slowly.", listed(&partial)));
        }
    }
}
