//! Compares Foreplan with the real engines on generated input.

mod configurations;
mod edits;
mod expressions;
mod mistakes;
mod plans;
mod terraform;

/// A number from the environment, for a run that is longer than the usual one.
fn setting(name: &str, default: usize) -> usize {
    std::env::var(name).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}
