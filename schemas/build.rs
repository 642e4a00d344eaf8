//! Lists the files under `data/`, named `NAMESPACE_NAME_VERSION.bin`, for `bundle.rs` to embed.

use std::error::Error;
use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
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
    rows.sort();
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("files.rs"), format!("&[{}]", rows.join(",\n")))?)
}
