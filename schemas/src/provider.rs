//! One version of one provider, decoded a resource type at a time.

use std::borrow::{Borrow, Cow};
use std::collections::BTreeMap;
use std::fmt;
use std::sync::OnceLock;

use semver::Version;
use smol_str::SmolStr;

use crate::store::{self, Body, Table};
use crate::{Block, Details, Error, Mode, Resource, terraform_json};

/// The schema and the probed facts of one version of a provider. Each resource type is decoded on first use.
pub struct Provider {
    source: String,
    version: Version,
    table: Table<(Resource, Details)>,
    configuration: OnceLock<Block>,
    was_latest: OnceLock<bool>,
}

/// Two are equal only if they are the same object, since comparing their content would decode all of it.
impl PartialEq for Provider {
    fn eq(&self, other: &Provider) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Provider {}

impl Provider {
    /// A provider made of these parts. `source` is shortened as [`Self::source`] describes.
    pub fn new(
        source: &str,
        version: Version,
        configuration: &Block,
        resources: BTreeMap<(Mode, SmolStr), Resource>,
    ) -> Self {
        let types = resources.into_iter().map(|(key, resource)| (key, (resource, Details::default())));
        Self::with_details(source, version, configuration, false, types)
    }

    /// `types` must be sorted by mode and name. See [`Self::was_latest`] for `is_latest`.
    pub fn with_details(
        source: &str,
        version: Version,
        configuration: &Block,
        is_latest: bool,
        types: impl Iterator<Item = ((Mode, SmolStr), impl Borrow<(Resource, Details)>)>,
    ) -> Self {
        let source = terraform_json::short_source(source);
        let types = types.map(|(key, ty)| (key, store::encode(ty.borrow())));
        let file = store::write(&source, &version, &(configuration, is_latest), types);
        Self::unopened(source, version, Cow::Owned(file))
    }

    /// Reads one provider from the output of `terraform providers schema -json`, which does not include versions.
    /// Descriptions are kept. `source` may omit the public registry's host.
    pub fn from_terraform_json(json: &[u8], source: &str, version: Version) -> Result<Self, Error> {
        let schema = terraform_json::read(json, source)?;
        Ok(Self::with_details(source, version, &schema.configuration, false, schema.types.into_iter()))
    }

    /// The same provider with some of its types replaced.
    pub fn with_types(self, replacements: &BTreeMap<(Mode, SmolStr), (Resource, Details)>) -> Self {
        if replacements.is_empty() {
            return self;
        }
        let types = self.table.keys().filter_map(|(mode, name)| {
            let key = (mode, SmolStr::from(name));
            let ty = replacements.get(&key).or_else(|| self.table.get(mode, name))?;
            Some((key, ty))
        });
        Self::with_details(&self.source, self.version.clone(), self.configuration(), self.was_latest(), types)
    }

    /// The same provider with the types that were probed in an earlier file of its version.
    pub fn with_probed_types_of(self, earlier: &Provider) -> Self {
        let types = earlier.table.keys().filter_map(|(mode, name)| {
            let ty = earlier.table.get(mode, name).filter(|(_, details)| details.probed.is_some())?;
            Some(((mode, name.into()), ty.clone()))
        });
        self.with_types(&types.collect())
    }

    /// Opens what [`Self::as_bytes`] gave, in this release or an earlier one.
    pub fn from_bytes(bytes: Vec<u8>) -> Result<Self, Error> {
        store::verify(&bytes)?;
        let body = Body::of(&bytes)?;
        let (source, version) = (body.source.to_owned(), body.version.parse().map_err(|_| Error::Damaged)?);
        Ok(Self::unopened(source, version, Cow::Owned(bytes)))
    }

    /// The stored form, with its format version and a checksum. Equal contents give equal bytes.
    pub fn as_bytes(&self) -> &[u8] {
        &self.table.file
    }

    pub(crate) fn unopened(source: String, version: Version, file: Cow<'static, [u8]>) -> Self {
        Self { source, version, table: Table::new(file), configuration: OnceLock::new(), was_latest: OnceLock::new() }
    }

    /// In lower case, and without the host of a public registry: `hashicorp/aws`, `example.com/acme/widget`.
    /// The built-in provider is `builtin/terraform`.
    pub fn source(&self) -> &str {
        &self.source
    }

    pub fn version(&self) -> &Version {
        &self.version
    }

    /// The schema of the `provider` block.
    pub fn configuration(&self) -> &Block {
        self.configuration.get_or_init(|| self.table.configuration())
    }

    /// Whether it was added as the newest release of its provider, and not only as the newest that a constraint allows.
    pub fn was_latest(&self) -> bool {
        *self.was_latest.get_or_init(|| self.table.configuration::<(Block, bool)>().1)
    }

    pub fn resource(&self, mode: Mode, name: &str) -> Option<&Resource> {
        self.table.get(mode, name).map(|(resource, _)| resource)
    }

    pub fn details(&self, mode: Mode, name: &str) -> Option<&Details> {
        self.table.get(mode, name).map(|(_, details)| details)
    }

    /// In sorted order.
    pub fn names(&self, mode: Mode) -> impl Iterator<Item = &str> {
        self.table.keys().filter(move |key| key.0 == mode).map(|(_, name)| name)
    }
}

impl fmt::Debug for Provider {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Provider({} {})", self.source, self.version)
    }
}
