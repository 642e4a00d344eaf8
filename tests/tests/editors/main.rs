//! Real editors, driven through the configuration in `editors/`. Each test installs its editor from conda-forge.
//!
//! Run with `cargo test -p foreplan-tests --test editors`.

mod neovim;
