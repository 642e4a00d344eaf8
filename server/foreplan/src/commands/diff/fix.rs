//! `foreplan diff --fix`.

use anyhow::ensure;

use super::compare;
use crate::arguments;
use crate::disk::real_path;
use crate::terminal::{WorkingFolder, counted, note};

/// One root at a time, since several may share the module that gets the blocks.
pub fn run(options: &arguments::Diff, here: &WorkingFolder) -> anyhow::Result<()> {
    let mut written = 0;
    for root in compare(options, here, |versions| versions.diff().with_renames)? {
        let Some(repair) = compare(options, here, |versions| versions.comparison.repair(&root))? else { continue };
        let sources = || repair.fix.edits.iter().map(|edit| &edit.location.source);
        let is_text = sources().all(|source| !source.has_undecoded(foreplan_syntax::Span::new(0, source.text.len())));
        ensure!(
            is_text,
            "nothing was written in {}: a file that would get a `moved` block is not UTF-8",
            here.relative(&root)
        );
        if crate::fix::is_applicable(&repair.fix, true) {
            let files: Vec<_> = repair
                .fix
                .applied()
                .into_iter()
                .map(|(path, text)| (real_path(&path), sources().find(|it| *it.path == path), text))
                .collect();
            let files = files.iter().map(|(path, old, text)| crate::write::Replacement {
                path,
                expected: old.map(|it| it.text.as_bytes()),
                content: text.as_bytes(),
            });
            crate::write::all(&files.collect::<Vec<_>>())?;
            note(&format!("{}: {}.", here.relative(&root), repair.fix.title));
            written += 1;
        }
    }
    note(&format!("Wrote `moved` blocks for {}.", counted(written, "root")));
    Ok(())
}
