//! Lists the files to embed: `data/NAMESPACE_NAME_VERSION.bin`, `data/NAMESPACE_NAME.history`,
//! `faults/NAMESPACE_NAME.jsonl`, `limits/NAMESPACE_NAME.tsv`, and `NAMESPACE_NAME.toml` in the other folders.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    list_data()?;
    list_by_provider("cloud", ".toml", "include_str", "cloud.rs")?;
    list_by_provider("data", ".history", "include_bytes", "histories.rs")?;
    list_by_provider("conditions", ".toml", "include_str", "conditions.rs")?;
    list_by_provider("drift", ".toml", "include_str", "drift.rs")?;
    list_by_provider("faults", ".jsonl", "include_str", "faults.rs")?;
    list_by_provider("refusals", ".toml", "include_str", "refusals.rs")?;
    list_by_provider("limits", ".tsv", "include_str", "limits.rs")?;
    list_by_provider("members", ".toml", "include_str", "members.rs")?;
    list_by_provider("quirks", ".toml", "include_str", "quirks.rs")
}

fn list_by_provider(folder: &str, ending: &str, include: &str, list: &str) -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={folder}");
    let mut rows = Vec::new();
    for entry in fs::read_dir(folder)? {
        let file = entry?.file_name().to_string_lossy().into_owned();
        let Some(stem) = file.strip_suffix(ending) else { continue };
        let (namespace, name) =
            stem.split_once('_').ok_or(format!("{folder}/{file} is not named NAMESPACE_NAME{ending}"))?;
        let content = format!(r#"{include}!(concat!(env!("CARGO_MANIFEST_DIR"), "/{folder}/{file}"))"#);
        rows.push(format!(r#"("{namespace}/{name}", {content})"#));
    }
    write_list(list, rows)
}

fn list_data() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=data");
    let mut rows = Vec::new();
    for entry in fs::read_dir("data")? {
        let file = entry?.file_name().to_string_lossy().into_owned();
        let Some(stem) = file.strip_suffix(".bin") else { continue };
        let [namespace, name, version] = stem.split('_').collect::<Vec<_>>()[..] else {
            return Err(format!("data/{file} is not named NAMESPACE_NAME_VERSION.bin").into());
        };
        let bytes = format!(r#"include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/data/{file}"))"#);
        rows.push(format!(r#"("{namespace}/{name}", "{version}", {bytes})"#));
    }
    write_list("files.rs", rows)
}

fn write_list(name: &str, mut rows: Vec<String>) -> Result<(), Box<dyn Error>> {
    rows.sort();
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join(name), format!("&[{}]", rows.join(",\n")))?)
}
