//! The few messages of the plugin protocol that probing needs. Versions 5 and 6 number these fields alike.

use prost::Message;

#[derive(Message)]
pub struct Empty {}

#[derive(Message)]
pub struct Encoded {
    #[prost(bytes, tag = "1")]
    pub msgpack: Vec<u8>,
}

#[derive(Message)]
pub struct Configure {
    #[prost(string, tag = "1")]
    pub terraform_version: String,
    #[prost(message, tag = "2")]
    pub config: Option<Encoded>,
}

#[derive(Message)]
pub struct Validate {
    #[prost(string, tag = "1")]
    pub resource: String,
    #[prost(message, tag = "2")]
    pub config: Option<Encoded>,
    #[prost(message, tag = "3")]
    pub capabilities: Option<Capabilities>,
}

#[derive(Message)]
pub struct Capabilities {
    #[prost(bool, tag = "2")]
    pub write_only: bool,
}

/// The answer to both `Configure` and `Validate`.
#[derive(Message)]
pub struct ValidateResponse {
    #[prost(message, repeated, tag = "1")]
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Message)]
pub struct PlanChange {
    #[prost(string, tag = "1")]
    pub resource: String,
    #[prost(message, tag = "2")]
    pub prior: Option<Encoded>,
    #[prost(message, tag = "3")]
    pub proposed: Option<Encoded>,
    #[prost(message, tag = "4")]
    pub config: Option<Encoded>,
}

#[derive(Message)]
pub struct PlanChangeResponse {
    #[prost(message, tag = "1")]
    pub state: Option<Encoded>,
    #[prost(message, repeated, tag = "2")]
    pub requires_replace: Vec<Path>,
    #[prost(message, repeated, tag = "4")]
    pub diagnostics: Vec<Diagnostic>,
    #[prost(bool, tag = "5")]
    pub legacy: bool,
}

pub const SEVERITY_ERROR: i32 = 1;

#[derive(Message)]
pub struct Diagnostic {
    #[prost(int32, tag = "1")]
    pub severity: i32,
    #[prost(string, tag = "2")]
    pub summary: String,
    #[prost(string, tag = "3")]
    pub detail: String,
    #[prost(message, tag = "4")]
    pub path: Option<Path>,
}

#[derive(Message)]
pub struct Path {
    #[prost(message, repeated, tag = "1")]
    pub steps: Vec<PathStep>,
}

#[derive(Message)]
pub struct PathStep {
    #[prost(string, optional, tag = "1")]
    pub attribute: Option<String>,
    #[prost(string, optional, tag = "2")]
    pub key: Option<String>,
    #[prost(uint64, optional, tag = "3")]
    pub index: Option<u64>,
}

#[derive(Message)]
pub struct ApplyChange {
    #[prost(string, tag = "1")]
    pub resource: String,
    #[prost(message, tag = "2")]
    pub prior: Option<Encoded>,
    #[prost(message, tag = "3")]
    pub planned: Option<Encoded>,
    #[prost(message, tag = "4")]
    pub config: Option<Encoded>,
}

#[derive(Message)]
pub struct AppliedChange {
    #[prost(message, tag = "1")]
    pub state: Option<Encoded>,
    #[prost(message, repeated, tag = "3")]
    pub diagnostics: Vec<Diagnostic>,
}
