//! The arguments, blocks and keywords that Terraform itself defines.

use foreplan_syntax::grammar::{self, Entry};

use super::statements::{argument, block};
use super::{Completion, CompletionKind, Rank};
use crate::Document;
use crate::hover::describe_entry;

impl Document<'_> {
    /// Returns the items that the engine version allows inside nested blocks of these kinds, outermost first.
    pub(super) fn language_items(&self, kinds: &[&str]) -> Vec<Completion> {
        let item = |entry: &Entry| {
            let item = if entry.is_block() {
                let required: Vec<&str> = entry.arguments().filter(|it| it.is_required).map(|it| it.name).collect();
                block(&[&[entry.name], entry.labels].concat().join(" "), &required)
            } else {
                argument(entry.name, entry.is_required)
            };
            let rank = if entry.is_required { Rank::First } else { Rank::Last };
            Completion { documentation: Some(describe_entry(entry)), ..item.ranked(rank) }
        };
        grammar::entries_at(kinds).into_iter().filter(|entry| self.suggests(entry)).map(item).collect()
    }

    /// Returns the keywords that an argument accepts. None if it does not take keywords.
    pub(super) fn keywords(&self, kinds: &[&str], argument: &str) -> Option<Vec<Completion>> {
        let keywords = grammar::block_at(kinds)?.argument(argument)?.entries;
        let item = |entry: &Entry| Completion {
            documentation: Some(describe_entry(entry)),
            ..Completion::new(entry.name, CompletionKind::Keyword)
        };
        (!keywords.is_empty()).then(|| keywords.iter().filter(|entry| self.suggests(entry)).map(item).collect())
    }

    fn suggests(&self, entry: &Entry) -> bool {
        entry.is_suggested && self.root().dialect.has(entry.since)
    }
}

/// Each backend with its required and its common optional arguments. Any of them may come from `-backend-config`.
pub const BACKENDS: [(&str, &[&str], &[&str]); 11] = [
    (
        "azurerm",
        &["storage_account_name", "container_name", "key"],
        &[
            "client_id",
            "environment",
            "resource_group_name",
            "subscription_id",
            "tenant_id",
            "use_azuread_auth",
            "use_cli",
            "use_msi",
            "use_oidc",
        ],
    ),
    ("consul", &["path"], &["address", "datacenter", "gzip", "lock", "scheme"]),
    ("cos", &["bucket"], &["acl", "encrypt", "key", "prefix", "region"]),
    ("gcs", &["bucket"], &["credentials", "impersonate_service_account", "kms_encryption_key", "prefix"]),
    (
        "http",
        &["address"],
        &["lock_address", "lock_method", "retry_max", "unlock_address", "unlock_method", "update_method", "username"],
    ),
    ("kubernetes", &["secret_suffix"], &["config_context", "config_path", "in_cluster_config", "labels", "namespace"]),
    ("local", &[], &["path", "workspace_dir"]),
    ("oss", &["bucket"], &["acl", "encrypt", "key", "prefix", "region", "tablestore_endpoint", "tablestore_table"]),
    ("pg", &[], &["conn_str", "schema_name"]),
    ("remote", &["organization"], &["hostname"]),
    (
        "s3",
        &["bucket", "key", "region"],
        &[
            "acl",
            "allowed_account_ids",
            "assume_role",
            "dynamodb_table",
            "encrypt",
            "endpoints",
            "kms_key_id",
            "profile",
            "use_lockfile",
            "use_path_style",
            "workspace_key_prefix",
        ],
    ),
];
