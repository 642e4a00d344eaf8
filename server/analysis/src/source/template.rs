//! Files that `templatefile` reads. They can have any name, and their text is not an HCL body.

use std::path::Path;
use std::sync::Arc;

use foreplan_syntax::{File, MAX_BYTES};

use super::{Reader, Source};

impl Reader<'_> {
    /// The text of a template, with an empty tree. None if it cannot be read, is too large, or is not UTF-8.
    pub fn template(&self, path: &Path) -> Option<Arc<Source>> {
        let bytes = self.bytes(path).ok().filter(|bytes| bytes.len() <= MAX_BYTES)?;
        let text = str::from_utf8(&bytes).ok()?.into();
        let empty = Source::parse(self.store.id(path), path.into(), Ok(Arc::default()), None);
        Some(Arc::new(Source { text, tree: File::default(), ..empty }))
    }
}
