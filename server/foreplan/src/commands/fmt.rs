//! `foreplan fmt`.

use std::collections::BTreeSet;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, bail};
use foreplan_analysis::{FileKind, decode, encode_like, is_json};
use foreplan_ide::is_native_terraform;

use crate::arguments::FmtArguments;
use crate::discover::Discovered;
use crate::fix::diff;
use crate::terminal::{self, WorkingFolder};
use crate::write::Replacement;

pub fn run(options: &FmtArguments) -> anyhow::Result<ExitCode> {
    let here = WorkingFolder::current()?;
    let (files, mut problems) = files(&options.paths)?;
    let mut changed = Vec::new();
    for (path, outcome) in files.iter().zip(foreplan_workspace::spread(&files, |path| reformatted(path, &here))) {
        match outcome {
            Ok([old, new]) if old == new => {}
            Ok(versions) => changed.push((path, versions)),
            Err(error) => problems.push(format!("{error:#}")),
        }
    }
    let is_dry_run = options.check || options.diff;
    if !is_dry_run {
        let files = changed.iter().map(|(path, [old, new])| Replacement { path, expected: Some(old), content: new });
        crate::write::all(&files.collect::<Vec<_>>())?;
    }
    let is_terminal = std::io::stdout().is_terminal();
    terminal::print_exactly(|output| {
        changed.iter().try_for_each(|(path, versions)| match options.diff {
            true => diff::write_file(&here.relative(path), versions, output, is_terminal),
            false => writeln!(output, "{}", terminal::printable(&here.relative(path))),
        })
    })?;
    problems.iter().for_each(|problem| terminal::note(&format!("error: {problem}")));
    Ok(match problems.is_empty() {
        true => u8::from(is_dry_run && !changed.is_empty()).into(),
        false => crate::COULD_NOT_RUN.into(),
    })
}

/// Returns the files to format with links resolved, and the errors for folders that could not be searched.
fn files(paths: &[PathBuf]) -> anyhow::Result<(Vec<PathBuf>, Vec<String>)> {
    let (mut files, mut problems) = (BTreeSet::new(), Vec::new());
    for given in paths {
        let real = super::existing(given)?;
        if real.is_dir() {
            let found = Discovered::files_under(&real, &mut problems);
            // Vault, Docker and others have `.hcl` files too.
            let has_units = found.iter().any(|path| FileKind::of(path).marks_unit());
            let is_ours = |path: &PathBuf| is_native_terraform(path) || has_units && is_terragrunt_hcl(path);
            files.extend(found.into_iter().filter(is_ours));
        } else if is_native_terraform(&real) || is_terragrunt_hcl(&real) {
            files.insert(real);
        } else {
            bail!("{} is neither a folder nor a file in Terraform's native syntax", given.display());
        }
    }
    Ok((files.into_iter().collect(), problems))
}

fn is_terragrunt_hcl(path: &Path) -> bool {
    FileKind::of(path).may_be_terragrunt() && !is_json(path)
}

/// Returns the current and the formatted bytes of a file.
fn reformatted(path: &Path, here: &WorkingFolder) -> anyhow::Result<[Vec<u8>; 2]> {
    let name = here.relative(path);
    let old = crate::disk::read(path).with_context(|| format!("cannot read {name}"))?;
    anyhow::ensure!(!old.contains(&0), "{name} is UTF-16 or binary. Save it as UTF-8.");
    anyhow::ensure!(old.len() <= foreplan_syntax::MAX_BYTES, "{name} is too large to format.");
    let text = decode(&old).into_owned();
    match foreplan_ide::formatted(path, &text) {
        Some(new) => {
            let new = encode_like(&old, &new).with_context(|| format!("{name} is not UTF-8. Save it as UTF-8."))?;
            Ok([old, new])
        }
        None => {
            // Any file may contain secrets, so use the parser whose errors quote no values.
            let error = foreplan_syntax::parse_variables(&text).errors.into_iter().next().context(name.clone())?;
            bail!("{name}:{}: {}", text[..error.span.start as usize].matches('\n').count() + 1, error.message)
        }
    }
}
