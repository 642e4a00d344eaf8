//! Any configuration is checked and its fixes are tried, and after an edit the findings are those of a fresh check.
//!
//! A line `---` separates the root from a module in `./child`.

#![no_main]

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foreplan_analysis::{MemoryFiles, Settings};
use foreplan_rules::Checker;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let files = Arc::new(MemoryFiles::default());
    let (folders, paths) = ([PathBuf::from("/w")], ["/w/main.tf", "/w/child/main.tf"].map(Path::new));
    let mut edited = Checker::new(files.clone(), Settings::default());
    edited.set_open(vec![paths[0].into()]);
    let mut check_with = |text: &str| {
        let (root, child) = text.split_once("\n---\n").unwrap_or((text, ""));
        for (path, text) in paths.into_iter().zip([root, child]) {
            files.write(path, text);
            edited.store_mut().changed(path);
        }
        edited.check(&folders).findings
    };

    let mut lines: Vec<&str> = text.split('\n').collect();
    lines.remove(text.len() % lines.len());
    check_with(&lines.join("\n"));
    let mut findings = check_with(text);
    assert_eq!(findings, Checker::new(files.clone(), Settings::default()).check(&folders).findings);
    edited.prove(&mut findings);
});
