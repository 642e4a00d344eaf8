//! The file servers that Foreplan may contact.
//!
//! Windows sends the user's credentials to any server that a path such as `\\host\share` names. A path from a repository
//! may therefore lead only to a server that the user has named too.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Component, Path, Prefix};
use std::sync::LazyLock;

use parking_lot::RwLock;

/// A variable such as `TF_DATA_DIR` is the user's choice too.
static TRUSTED: LazyLock<RwLock<BTreeSet<OsString>>> =
    LazyLock::new(|| RwLock::new(std::env::vars_os().filter_map(|(_, value)| server_of(value.as_ref())).collect()));

/// Records that the user has named a path.
pub fn trust(path: &Path) {
    if let Some(server) = server_of(path) {
        TRUSTED.write().insert(server);
    }
}

pub fn may_access(path: &Path) -> bool {
    server_of(path).is_none_or(|server| TRUSTED.read().contains(&server))
}

/// A device name counts as a server, because a path such as `\\.\UNC\host` leads to one.
fn server_of(path: &Path) -> Option<OsString> {
    let Component::Prefix(prefix) = path.components().next()? else { return None };
    match prefix.kind() {
        Prefix::Disk(_) | Prefix::VerbatimDisk(_) => None,
        Prefix::UNC(name, _) | Prefix::VerbatimUNC(name, _) | Prefix::Verbatim(name) | Prefix::DeviceNS(name) => {
            Some(name.to_ascii_lowercase())
        }
    }
}
