//! Makes the bundled provider data from real provider binaries.

mod catalog;
mod schema;

use std::path::Path;

fn main() -> anyhow::Result<()> {
    let selectors: Vec<String> = std::env::args().skip(1).collect();
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    for release in catalog::select(&selectors)? {
        let scratch = package.join(format!("../../target/generator/{}-{}", release.name, release.version));
        let provider = schema::read(&release, &scratch)?;
        std::fs::write(release.file_in(&package.join("../data")), provider.as_bytes())?;
        println!("{release}: {} bytes", provider.as_bytes().len());
    }
    Ok(())
}
