//! `foreplan check` against bare parsing and `tflint --recursive`.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};

use crate::process::{Cost, median};
use crate::programs::Programs;

pub fn run(programs: &Programs, folders: &[PathBuf]) -> anyhow::Result<()> {
    println!("| folder | lines | CPU | wall | cores used | memory | parsing alone | tflint's CPU |");
    println!("| --- | ---: | ---: | ---: | ---: | ---: | ---: | ---: |");
    for folder in folders {
        let folder = folder.canonicalize().with_context(|| format!("cannot find {}", folder.display()))?;
        let (mut checks, mut parses, mut lints) = (Vec::new(), Vec::new(), Vec::new());
        // In turns, so that a slow spell of the machine falls on all alike.
        for _ in 0..programs.runs {
            parses.push(Parsed::all_in(&folder)?);
            checks.push(once(programs, &folder)?);
            if let Some(mut tflint) = programs.tflint(&folder, "--recursive") {
                // It exits with 1 after the whole run if it could not load one of the folders.
                lints.push(Cost::of(&mut tflint, &[0, 1, 2])?);
            }
        }
        let Cost { cpu_seconds: cpu, wall_seconds: wall, peak_megabytes: memory } = Cost::median(&checks);
        let parsing = median(parses.iter().map(|parsed| parsed.time.as_secs_f64()));
        let tflint = match Cost::median(&lints).cpu_seconds {
            _ if lints.is_empty() => "not run".to_owned(),
            theirs => format!("{theirs:.1} s ({:.0} times ours)", theirs / cpu),
        };
        println!(
            "| {} | {} | {cpu:.2} s | {wall:.2} s | {:.1} | {memory:.0} MB | {parsing:.3} s (we take {:.1} times) | {tflint} |",
            folder.file_name().unwrap_or_default().display(),
            parses[0].lines,
            cpu / wall,
            cpu / parsing,
        );
    }
    Ok(())
}

pub fn once(programs: &Programs, folder: &Path) -> anyhow::Result<Cost> {
    Cost::of(&mut programs.foreplan(folder, &["check"]), &[0, 1])
}

#[derive(Default)]
struct Parsed {
    lines: usize,
    /// On one thread, without finding or reading the files.
    time: Duration,
}

impl Parsed {
    fn all_in(folder: &Path) -> anyhow::Result<Parsed> {
        let mut parsed = Parsed::default();
        for entry in ignore::Walk::new(folder) {
            let path = entry?.into_path();
            if path.is_file() && path.extension().is_some_and(|extension| extension == "tf" || extension == "tofu") {
                let bytes = fs::read(&path)?;
                let (text, start) = (String::from_utf8_lossy(&bytes), Instant::now());
                drop(std::hint::black_box(hcl::edit::parser::parse_body(&text)));
                parsed.time += start.elapsed();
                parsed.lines += text.lines().count();
            }
        }
        ensure!(parsed.lines > 0, "{} holds no Terraform files", folder.display());
        Ok(parsed)
    }
}
