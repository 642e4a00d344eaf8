//! Finds out how a provider plans, by asking it for plans.

pub mod bench;
mod conditions;
pub mod draft;
mod facts;
mod guess;
pub mod member;
mod record;
pub mod repair;
pub mod state;
pub mod sweep;
#[cfg(test)]
mod tests;

pub use facts::annotate;
pub use guess::pattern;
pub use record::Record;
