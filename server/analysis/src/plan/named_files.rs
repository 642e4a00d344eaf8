//! In a plan against a state, tracks edits to the files whose paths are passed to functions, data sources and modules.

use foreplan_syntax::{Expr, ExprKind};
use foreplan_value::{Site, Value};

use super::Argument;
use super::evaluator::Evaluator;
use crate::FilePattern;

/// An argument with one of these words in its name holds a path, whatever its value looks like.
const FILE_WORDS: [&str; 5] = ["dir", "directory", "file", "filename", "files"];
/// With one of these it may be a path on disk, or in a service.
const PATH_WORDS: [&str; 5] = ["path", "paths", "pattern", "program", "source"];

impl Evaluator<'_> {
    /// A fingerprint for each set of edited files that a path may name.
    pub(super) fn edits_of_files(&self, path: &Value, glob: Option<&Value>, site: Site) -> Vec<u64> {
        let Some(state) = self.context.state else { return Vec::new() };
        let (root, prints) = (self.context.root, state.fingerprints());
        let mut patterns = FilePattern::of(prints, path, glob, &[&root.tree.module.folder, &self.module().folder]);
        let overlay = root.unit.as_ref().and_then(|unit| unit.overlay.as_deref());
        patterns.extend(overlay.iter().flat_map(|overlay| FilePattern::of(prints, path, glob, &[overlay])));
        patterns.retain(|pattern| !(state.has_only_json_layout_edits(pattern) && self.is_decoded_file(site)));
        patterns.iter().filter_map(|pattern| state.edits_of(pattern, site)).collect()
    }

    /// Whether the expression at `site` is the inner call of `jsondecode(file(...))`.
    fn is_decoded_file(&self, site: Site) -> bool {
        fn argument_of<'e>(function: &str, expr: &'e Expr) -> Option<&'e Expr> {
            let ExprKind::Call(call) = &expr.kind else { return None };
            call.arguments.first().filter(|_| call.name.text == function)
        }
        let Some(source) = self.context.store.source(site.file) else { return false };
        let mut is_decoded = false;
        source.tree.body.walk_expressions(&mut |expr| {
            let inner = argument_of("jsondecode", expr).filter(|inner| inner.id == site.node);
            is_decoded |= inner.is_some_and(|inner| argument_of("file", inner).is_some());
        });
        is_decoded
    }

    /// Likewise for each string among some arguments that looks like a path.
    pub(super) fn edits_of_files_in(&self, arguments: &[Argument]) -> Vec<u64> {
        let mut edits = Vec::new();
        for Argument { name, value, site, .. } in arguments {
            let has_word = |words: &[&str]| name.split('_').any(|word| words.contains(&word));
            let (is_for_files, is_for_paths) = (has_word(&FILE_WORDS), has_word(&FILE_WORDS) || has_word(&PATH_WORDS));
            let strings = value.items().unwrap_or_else(|| vec![value.clone()]);
            for path in strings.iter().filter(|it| it.as_str().is_some() || it.is_opaque() && is_for_paths) {
                let text = self.prints().map(|prints| prints.constant_parts(path).concat()).unwrap_or_default();
                let has_name = text.contains(char::is_alphanumeric) || is_for_paths && text.contains('.');
                if !(has_name && text.contains(['.', '/']) || is_for_files && path.as_str().is_none_or(|_| has_name)) {
                    continue;
                }
                let glob = path.as_str().and_then(|text| text.split_once('*')?.0.rsplit_once('/'));
                edits.extend(match glob {
                    Some((folder, _)) => self.edits_of_files(&Value::string(folder), Some(path), *site),
                    None if is_for_paths => self.edits_through_links(path, *site),
                    // A default makes other files possible only where the argument is meant for a path.
                    None => self.edits_of_files(&path.kind.clone().into(), None, *site),
                });
            }
        }
        edits
    }

    fn edits_through_links(&self, path: &Value, site: Site) -> Vec<u64> {
        let mut edits = self.edits_of_files(path, None, site);
        let named = path.as_str().map(|text| path_clean::clean(self.context.root.tree.module.folder.join(&**text)));
        let target = named.and_then(|named| self.context.store.reader().resolve(&named).filter(|it| *it != named));
        let state = self.context.state.zip(target);
        edits.extend(state.and_then(|(state, target)| state.edits_of(&FilePattern::Exact(target), site)));
        edits
    }
}
