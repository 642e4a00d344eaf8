//! The server's log, which goes to standard error. Editors keep that where the user can read it.

use std::sync::OnceLock;

use serde::Deserialize;
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::prelude::*;
use tracing_subscriber::{Registry, fmt, reload};

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LogLevel {
    Error,
    #[default]
    Warning,
    Info,
    Debug,
    Trace,
}

/// The first call starts the log.
pub fn set_level(level: LogLevel) {
    static FILTER: OnceLock<reload::Handle<Targets, Registry>> = OnceLock::new();
    let handle = FILTER.get_or_init(|| {
        let (filter, handle) = reload::Layer::new(Targets::new());
        let _ = tracing_subscriber::registry().with(filter).with(fmt::layer().with_writer(std::io::stderr)).try_init();
        handle
    });
    let level = match level {
        LogLevel::Error => LevelFilter::ERROR,
        LogLevel::Warning => LevelFilter::WARN,
        LogLevel::Info => LevelFilter::INFO,
        LogLevel::Debug => LevelFilter::DEBUG,
        LogLevel::Trace => LevelFilter::TRACE,
    };
    // At its lower levels the protocol's library logs whole messages, which hold the user's files and their secrets.
    let _ = handle.reload(Targets::new().with_target("foreplan", level).with_default(level.min(LevelFilter::WARN)));
}
