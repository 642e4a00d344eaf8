//! Keeps a provider away from the user's credentials and from the network.

mod environment;
#[cfg(target_os = "linux")]
mod namespace;
mod refusing_cloud;

pub use environment::Environment;
#[cfg(target_os = "linux")]
pub use namespace::leave_network;
pub use refusing_cloud::{RefusingCloud, ZERO_UUID};

/// Other systems have no namespaces. There, only the proxies of the [`Environment`] keep a provider from the network.
#[cfg(not(target_os = "linux"))]
pub fn leave_network() -> std::io::Result<()> {
    Ok(())
}
