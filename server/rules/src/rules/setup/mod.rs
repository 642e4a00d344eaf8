//! Foreplan's own settings and comments.

pub mod invalid_settings;
pub mod undeployed_environment;
pub mod unused_suppression;
