//! Which releases of a provider have each type, argument and block, and what their validation rejects.

mod members;
mod releases;
mod successors;
mod writer;

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hasher};
use std::sync::OnceLock;

use semver::Version;
use serde::{Deserialize, Serialize};

use crate::store::{self, StoredType, Table};
use crate::validation::Constraint;
use crate::{Block, Error, Mode};
use members::Members;
use releases::Releases;
pub use writer::Writer;

/// The schemas and validation of all known releases of a provider. Each type is decoded on first use.
pub struct History {
    table: Table<TypeHistory>,
    head: OnceLock<Head>,
    releases: OnceLock<Vec<Release>>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Release {
    pub version: Version,
    number: u16,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Head {
    /// By number.
    releases: Vec<String>,
    configuration: Members,
    /// For each type, in the table's order.
    types: Vec<Releases>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct TypeHistory {
    members: Members,
    deprecated: Releases,
    constraints: Vec<(Constraint, Releases)>,
}

impl StoredType for TypeHistory {
    fn decode(bytes: &[u8]) -> postcard::Result<Self> {
        postcard::from_bytes(bytes)
    }
}

impl History {
    /// Opens what [`Writer::to_bytes`] gave.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self, Error> {
        store::verify(&bytes)?;
        Ok(Self::unopened(Cow::Owned(bytes)))
    }

    pub(crate) fn unopened(file: Cow<'static, [u8]>) -> Self {
        Self { table: Table::new(file), head: OnceLock::new(), releases: OnceLock::new() }
    }

    fn head(&self) -> &Head {
        self.head.get_or_init(|| self.table.configuration())
    }

    /// Oldest first.
    pub fn releases(&self) -> &[Release] {
        self.releases.get_or_init(|| {
            let release = |(number, version): (u16, &String)| Some(Release { version: version.parse().ok()?, number });
            let mut releases: Vec<Release> = (0..).zip(&self.head().releases).filter_map(release).collect();
            releases.sort_by(|a, b| a.version.cmp(&b.version));
            releases
        })
    }

    /// The types of a release, in sorted order.
    pub fn names(&self, mode: Mode, release: &Release) -> impl Iterator<Item = &str> {
        let number = release.number;
        let types = self.table.keys().zip(&self.head().types);
        types.filter(move |(key, releases)| key.0 == mode && releases.contains(number)).map(|((_, name), _)| name)
    }

    /// Whether a release has a type, and the argument or block at `path` within it.
    pub fn has(&self, mode: Mode, name: &str, path: &[&str], release: &Release) -> bool {
        let releases = self.table.position(mode, name).and_then(|position| self.head().types.get(position));
        releases.is_some_and(|releases| releases.contains(release.number))
            && (path.is_empty() || self.table.get(mode, name).is_some_and(|ty| ty.members.has(path, release.number)))
    }

    pub fn block(&self, mode: Mode, name: &str, release: &Release) -> Option<Block> {
        let ty = self.table.get(mode, name).filter(|_| self.has(mode, name, &[], release))?;
        Some(ty.members.block_in(release.number))
    }

    /// Equal for the releases in which a type has the same schema.
    pub fn digest(&self, mode: Mode, name: &str, release: &Release) -> Option<u64> {
        let ty = self.table.get(mode, name).filter(|_| self.has(mode, name, &[], release))?;
        let mut hasher = DefaultHasher::new();
        ty.members.hash_presence(release.number, &mut hasher);
        Some(hasher.finish())
    }

    /// The schema of the `provider` block.
    pub fn configuration(&self, release: &Release) -> Block {
        self.head().configuration.block_in(release.number)
    }

    pub fn configuration_has(&self, path: &[&str], release: &Release) -> bool {
        self.head().configuration.has(path, release.number)
    }

    pub fn is_deprecated(&self, mode: Mode, name: &str, release: &Release) -> bool {
        self.table.get(mode, name).is_some_and(|ty| ty.deprecated.contains(release.number))
    }

    pub fn constraints(&self, mode: Mode, name: &str, release: &Release) -> Vec<&Constraint> {
        let all = self.table.get(mode, name).into_iter().flat_map(|ty| &ty.constraints);
        all.filter(|(_, releases)| releases.contains(release.number)).map(|(constraint, _)| constraint).collect()
    }
}
