//! Within a crate, each folder uses only those before it. docs/contributing/architecture.md has the map.

use std::fs;
use std::path::{Path, PathBuf};

fn sources(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { sources(&path) } else { vec![path] }).collect()
}

#[test]
fn no_folder_uses_a_later_one() {
    let folders = ["finding", "wording", "context", "unchecked", "fix", "rules", "project", "auxiliary", "checker"];
    for (index, folder) in folders.iter().enumerate() {
        for file in sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(folder)) {
            let text = fs::read_to_string(&file).unwrap();
            for line in text.lines().filter(|line| !line.trim_start().starts_with("//")) {
                let is_allowed = |path: &str| folders[..=index].iter().any(|it| path.starts_with(&format!("{it}::")));
                assert!(line.split("crate::").skip(1).all(is_allowed), "{}: {line}", file.display());
            }
        }
    }
}
