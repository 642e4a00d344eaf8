//! Lists the files to embed: `data/NAMESPACE_NAME_VERSION.bin` and `quirks/NAMESPACE_NAME.toml`.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    list_data()?;
    list_quirks()
}

fn list_quirks() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=quirks");
    let mut rows = Vec::new();
    for entry in fs::read_dir("quirks")? {
        let file = entry?.file_name().to_string_lossy().into_owned();
        let Some(stem) = file.strip_suffix(".toml") else { continue };
        let (namespace, name) =
            stem.split_once('_').ok_or(format!("quirks/{file} is not named NAMESPACE_NAME.toml"))?;
        let text = format!(r#"include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/quirks/{file}"))"#);
        rows.push(format!(r#"("{namespace}/{name}", {text})"#));
    }
    write_list("quirks.rs", rows)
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
