//! Keeps a provider away from the user's credentials and from the network.

mod environment;
mod refusing_cloud;

pub use environment::{CLOSED_PORT_URL, Environment};
pub use refusing_cloud::{RefusingCloud, ZERO_UUID};
