//! Path patterns as in `.gitignore`: one without a slash matches at any depth, and a folder matches all its contents.

use std::path::Path;

use globset::{Glob, GlobBuilder, GlobSet};
use toml::Spanned;

#[derive(Default)]
pub struct Patterns(GlobSet);

pub fn glob(pattern: &str) -> Result<Glob, globset::Error> {
    let trimmed = pattern.trim_end_matches("/**").trim_end_matches('/');
    let anchored = match trimmed.strip_prefix("./").or(trimmed.strip_prefix('/')) {
        Some(inside) => inside.to_owned(),
        None if trimmed == "." => String::new(),
        None if pattern.trim_end_matches('/').contains('/') => trimmed.to_owned(),
        None => format!("**/{trimmed}"),
    };
    GlobBuilder::new(&anchored).literal_separator(true).build()
}

impl Patterns {
    pub fn new(patterns: &[Spanned<String>]) -> Patterns {
        Patterns(GlobSet::new(patterns.iter().filter_map(|pattern| glob(pattern.get_ref()).ok())).unwrap_or_default())
    }

    pub fn matches(&self, base: &Path, path: &Path) -> bool {
        !self.0.is_empty()
            && path.strip_prefix(base).is_ok_and(|inside| inside.ancestors().any(|part| self.0.is_match(part)))
    }
}
