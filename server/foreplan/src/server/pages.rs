//! The rules' pages as files in the cache, so that a link to one needs no connection.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex, PoisonError};

use crate::commands::rule::page;

/// Writes a rule's page and returns its path. None if it cannot be written.
pub fn of(id: &str) -> Option<PathBuf> {
    static WRITTEN: LazyLock<Mutex<HashMap<&str, Option<PathBuf>>>> = LazyLock::new(Mutex::default);
    let rule = foreplan_rules::rule(id)?;
    let write = || {
        let folder = crate::cache::rule_pages()?;
        let path = folder.join(format!("{id}.md"));
        std::fs::create_dir_all(folder).and_then(|()| std::fs::write(&path, page(rule))).ok().map(|()| path)
    };
    WRITTEN.lock().unwrap_or_else(PoisonError::into_inner).entry(rule.id).or_insert_with(write).clone()
}
