//! Foreplan's own settings and comments.

pub mod invalid_settings;
pub mod unused_suppression;
