//! Reports the edited files that an expression names, or may name, and that could not be read for it.

use std::path::{Path, PathBuf};

use foreplan_analysis::{FileKind, FilePattern, Location, Root};

use crate::Uncompared;
use crate::edits::Edits;
use crate::obstacles::REVIEW;

pub(crate) fn unread(
    edits: &Edits,
    root: &Root,
    pattern: &FilePattern,
    place: &Location,
) -> Vec<(PathBuf, Uncompared)> {
    let files = edits.matching(pattern).map(|(file, _)| file);
    let likely = files.filter(|file| !matches!(pattern, FilePattern::Anywhere(_)) || is_suggested(root, file, place));
    likely.map(|file| (file.into(), report(root, file, pattern, place))).collect()
}

/// Whether an undetermined path is likely to name a file: the root mentions the file's name, or decodes its format.
fn is_suggested(root: &Root, file: &Path, place: &Location) -> bool {
    let decoder = match file.extension().and_then(|extension| extension.to_str()) {
        Some("json") => Some("jsondecode"),
        Some("yaml" | "yml") => Some("yamldecode"),
        Some("csv") => Some("csvdecode"),
        _ if FileKind::of(file) == FileKind::Template => Some("templatefile"),
        _ => None,
    };
    let around = place.source.attribute_at(place.span.start).map_or("", |attribute| place.source.slice(attribute.span));
    let name = format!("{}\"", file.file_name().unwrap_or_default().display());
    decoder.is_some_and(|decoder| around.contains(decoder)) || root.sources().any(|source| source.text.contains(&name))
}

fn report(root: &Root, file: &Path, pattern: &FilePattern, place: &Location) -> Uncompared {
    let (file, place) = (root.name_of(file), place.as_written());
    let at = format!("{}:{}", root.name_of(place.path()), place.start().line);
    let advice = match root.unit {
        Some(_) => REVIEW,
        None => {
            "If the path depends on a variable, set it with `--var` or `--var-file`. Otherwise, review the \
             output of `terraform plan`."
        }
    };
    let message = match pattern {
        FilePattern::Exact(_) => format!(
            "{file} changed, and {at} passes it to a program, a decryption function or a module that Foreplan \
             cannot evaluate. {REVIEW}"
        ),
        // The path that is read by default may be made from a secret.
        FilePattern::Similar(_) => format!(
            "{file} changed. With the default values, {at} reads another file. With other values, it might read this \
             one. {advice}"
        ),
        FilePattern::Anywhere(_) | FilePattern::Wildcard { .. } => {
            format!(
                "{file} changed, and {at} may read it. The path there cannot be determined from the \
                 configuration. {advice}"
            )
        }
    };
    Uncompared::new(root.folder(), Some(&place), "a changed file could not be evaluated", message)
}
