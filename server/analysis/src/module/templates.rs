//! The templates, such as `main.tf.jinja`, from which a module gets more files before it is used.

use std::path::Path;
use std::sync::Arc;

use crate::source::{declares_objects, is_sample, rendered_name};
use crate::{FileKind, Omitted, Reader, Source};

/// A template of a configuration file that does not exist yet.
#[derive(Debug)]
pub struct FileTemplate {
    pub source: Arc<Source>,
    /// The name of the file that is made from it.
    pub rendered_name: String,
    /// What that file may declare.
    pub omitted: Omitted,
}

/// The templates in a folder whose files are not among `sources`.
pub(super) fn unrendered(reader: &Reader, folder: &Path, sources: &[Arc<Source>]) -> Vec<FileTemplate> {
    let template = |name: &str| {
        let rendered = rendered_name(name).filter(|it| FileKind::of(Path::new(it)) == FileKind::Configuration)?;
        let exists = sources.iter().any(|source| source.path.ends_with(rendered));
        // A sample is only documentation, unless git ignores the copy that each user makes.
        if exists || is_sample(name) && !reader.is_ignored(&folder.join(rendered), false) {
            return None;
        }
        let source = reader.template(&folder.join(name))?;
        let may_declare = rendered.ends_with(".json") || declares_objects(&source.text);
        let omitted = if may_declare { Omitted::Anything } else { Omitted::Providers };
        Some(FileTemplate { source, rendered_name: rendered.into(), omitted })
    };
    reader.listing(folder).iter().filter_map(|entry| template(&entry.name)).collect()
}
