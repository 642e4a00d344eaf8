//! `foreplan server`, driven over its standard streams.

mod code_actions;
mod diagnostics;
mod disk;
mod lifecycle;
mod sync;
