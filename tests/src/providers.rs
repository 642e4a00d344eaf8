//! Packages of providers, and a registry and a network mirror on loopback that serve them.
//!
//! ```no_run
//! use foreplan_tests::project::Project;
//! use foreplan_tests::providers::{ProviderPackage, ProviderRegistry};
//!
//! let package = ProviderPackage::of_build("hashicorp/random", "3.9.0");
//! let registry = ProviderRegistry::plain();
//! registry.publish(&package);
//! let project = Project::new(&[(".terraform.lock.hcl", &package.lock_entry())]).with_cache();
//! registry.configure(&project);
//! ```

use std::collections::{BTreeMap, BTreeSet};
use std::env::consts;
use std::fs;
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;
use sha2::{Digest, Sha256};
use zip::write::SimpleFileOptions;

use crate::project::Project;
use crate::server::{Answer, Server};

/// The hosts that [`ProviderRegistry::configure`] sends to the registry. The first is Terraform's default.
pub const PUBLIC_HOSTS: [&str; 2] = ["registry.terraform.io", "registry.opentofu.org"];

/// Such as `linux_amd64`.
pub fn platform() -> String {
    let architecture = consts::ARCH.replace("x86_64", "amd64").replace("aarch64", "arm64");
    format!("{}_{architecture}", consts::OS.replace("macos", "darwin"))
}

/// Runs `install-providers` in a project that has a cache. For integration tests only.
pub fn install_command(project: &Project) -> Command {
    let program = std::env::var_os("CARGO_BIN_EXE_install-providers").expect("run this test with `cargo test`");
    let mut command = project.command_of(program.into());
    // The implied mirrors of this machine must not take part.
    command.env("XDG_DATA_DIRS", project.home());
    command
}

/// One release of a provider, for this platform.
#[derive(Clone)]
pub struct ProviderPackage {
    pub host: String,
    /// `namespace/name`.
    pub source: String,
    pub version: String,
    pub archive: Vec<u8>,
    files: BTreeMap<String, Vec<u8>>,
}

impl ProviderPackage {
    /// A real build, which is installed from conda-forge on first use.
    pub fn of_build(source: &str, version: &str) -> ProviderPackage {
        let binary = foreplan_toolbox::provider(name_in(source), version).unwrap();
        ProviderPackage::new(source, version, fs::read(binary).unwrap())
    }

    /// A package whose executable has this content. Its archive also has a folder, which affects its `h1:` hash.
    pub fn new(source: &str, version: &str, executable: impl Into<Vec<u8>>) -> ProviderPackage {
        let files = BTreeMap::from([
            (format!("terraform-provider-{}_v{version}", name_in(source)), executable.into()),
            ("LICENSE.txt".into(), b"licence".into()),
            ("docs/index.md".into(), b"manual".into()),
        ]);
        // Compression would take minutes for a real provider in a debug build.
        let options = SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        zip.add_directory("docs", options).unwrap();
        for (name, content) in &files {
            zip.start_file(name, options.unix_permissions(0o755)).unwrap();
            zip.write_all(content).unwrap();
        }
        let archive = zip.finish().unwrap().into_inner();
        ProviderPackage { host: PUBLIC_HOSTS[0].into(), source: source.into(), version: version.into(), archive, files }
    }

    pub fn on_host(self, host: &str) -> ProviderPackage {
        ProviderPackage { host: host.into(), ..self }
    }

    pub fn address(&self) -> String {
        format!("{}/{}", self.host, self.source)
    }

    pub fn archive_name(&self) -> String {
        format!("terraform-provider-{}_{}_{}.zip", name_in(&self.source), self.version, platform())
    }

    pub fn sha256(&self) -> String {
        format!("{:x}", Sha256::digest(&self.archive))
    }

    pub fn zh(&self) -> String {
        format!("zh:{}", self.sha256())
    }

    /// The hash of the unpacked files.
    pub fn h1(&self) -> String {
        let line = |(name, content)| format!("{:x}  {name}\n", Sha256::digest(content));
        format!("h1:{}", BASE64_STANDARD.encode(Sha256::digest(self.files.iter().map(line).collect::<String>())))
    }

    /// Its block in a lock file that `init` wrote on this platform.
    pub fn lock_entry(&self) -> String {
        self.lock_entry_with(&[self.h1(), self.zh()])
    }

    pub fn lock_entry_with(&self, hashes: &[String]) -> String {
        format!("provider {:?} {{\n  version = {:?}\n  hashes = {hashes:?}\n}}\n", self.address(), self.version)
    }

    /// Writes the layout of `.terraform/providers`, a plugin cache or an unpacked mirror, and returns its folder.
    pub fn write_unpacked(&self, top: &Path) -> PathBuf {
        let folder = top.join(self.address()).join(&self.version).join(platform());
        fs::create_dir_all(folder.join("docs")).unwrap();
        for (name, content) in &self.files {
            fs::write(folder.join(name), content).unwrap();
            #[cfg(unix)]
            fs::set_permissions(folder.join(name), std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
        }
        folder
    }

    /// Writes the layout of a packed mirror, and returns the path of the archive.
    pub fn write_packed(&self, top: &Path) -> PathBuf {
        let folder = top.join(self.address());
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join(self.archive_name()), &self.archive).unwrap();
        folder.join(self.archive_name())
    }
}

fn name_in(source: &str) -> &str {
    source.rsplit('/').next().unwrap()
}

/// Serves the registry protocol under `/providers/`, and the network mirror protocol under `/mirror/`.
pub struct ProviderRegistry {
    pub server: Server,
    /// By source.
    versions: Mutex<BTreeMap<String, BTreeSet<String>>>,
}

impl ProviderRegistry {
    pub fn plain() -> ProviderRegistry {
        ProviderRegistry::on(Server::plain())
    }

    pub fn on(server: Server) -> ProviderRegistry {
        server.answer("/.well-known/terraform.json", [Answer::of(r#"{"providers.v1": "/providers/"}"#)]);
        ProviderRegistry { server, versions: Mutex::default() }
    }

    pub fn publish(&self, package: &ProviderPackage) {
        let ProviderPackage { source, version, .. } = package;
        let serve = |path: String, page: serde_json::Value| self.server.answer(&path, [Answer::of(page.to_string())]);
        let mut all = self.versions.lock().unwrap();
        let versions = all.entry(source.clone()).or_default();
        versions.insert(version.clone());

        let url = self.serve_archive(package, [Answer::of(package.archive.clone())]);
        let listed: Vec<_> = versions.iter().map(|version| json!({ "version": version })).collect();
        serve(format!("/providers/{source}/versions"), json!({ "versions": listed }));
        let (sha256, filename) = (package.sha256(), package.archive_name());
        let checksums = self.serve_checksums(package, &sha256);
        serve(
            format!("/providers/{source}/{version}/download/{}", platform().replace('_', "/")),
            json!({ "filename": filename, "download_url": url, "shasums_url": checksums, "shasum": sha256 }),
        );

        let listed: BTreeMap<_, _> = versions.iter().map(|version| (version, json!({}))).collect();
        serve(format!("/mirror/{}/index.json", package.address()), json!({ "versions": listed }));
        let archive = json!({ "url": format!("/files/{source}/{filename}"), "hashes": [package.h1()] });
        serve(format!("/mirror/{}/{version}.json", package.address()), json!({ "archives": { platform(): archive } }));
    }

    /// Replaces what a download of the package returns, and gives its URL.
    pub fn serve_archive(&self, package: &ProviderPackage, answers: impl Into<Vec<Answer>>) -> String {
        self.server.answer(&format!("/files/{}/{}", package.source, package.archive_name()), answers)
    }

    /// Replaces the hash of the package in its SHA256SUMS file, and gives the URL of that file.
    pub fn serve_checksums(&self, package: &ProviderPackage, sha256: &str) -> String {
        let text = format!("{:064}  other_platform.zip\n{sha256}  {}\n", 0, package.archive_name());
        self.server.answer(&format!("/files/{}/{}/SHA256SUMS", package.source, package.version), [Answer::of(text)])
    }

    /// Counts the requests for archives since the server's requests were last read.
    pub fn downloads(&self) -> usize {
        self.server.asked().iter().filter(|head| head.contains(".zip HTTP")).count()
    }

    /// The `host` blocks that make this the registry of the [`PUBLIC_HOSTS`].
    pub fn host_blocks(&self) -> String {
        let url = self.server.url("/providers/");
        PUBLIC_HOSTS
            .map(|host| format!("host {host:?} {{\n  services = {{ \"providers.v1\" = {url:?} }}\n}}\n"))
            .concat()
    }

    /// A block for `provider_installation`.
    pub fn mirror_block(&self) -> String {
        format!("network_mirror {{\n  url = {:?}\n}}\n", self.server.url("/mirror/"))
    }

    /// Writes the [`host_blocks`](Self::host_blocks) into the CLI configuration of a project that has a cache.
    pub fn configure(&self, project: &Project) {
        fs::write(project.home().join(".terraformrc"), self.host_blocks()).unwrap();
    }
}
