//! The arguments and blocks that Terraform itself defines.

#[derive(Default)]
pub struct Vocabulary {
    pub required: &'static [&'static str],
    pub optional: &'static [&'static str],
    /// Each with its labels, as in `resource type name`.
    pub blocks: &'static [&'static str],
}

/// `kinds` are those of the enclosing blocks, the outermost first.
pub fn vocabulary(kinds: &[&str]) -> Vocabulary {
    const REPEATED: &[&str] = &["count", "for_each", "depends_on", "provider"];
    const CONDITION: &[&str] = &["condition", "error_message"];
    let (required, optional, blocks): (&[&str], &[&str], &[&str]) = match kinds {
        [] => (
            &[],
            &[],
            &[
                "resource type name",
                "data type name",
                "ephemeral type name",
                "action type name",
                "variable name",
                "output name",
                "locals",
                "module name",
                "provider name",
                "terraform",
                "moved",
                "import",
                "removed",
                "check name",
            ],
        ),
        ["resource"] => (&[], REPEATED, &["lifecycle", "provisioner type", "connection"]),
        ["data" | "ephemeral"] => (&[], REPEATED, &["lifecycle"]),
        ["module"] => (
            &["source"],
            &["version", "count", "for_each", "depends_on", "providers", "ignore_nested_deprecations"],
            &[],
        ),
        ["action"] => (&[], &["count", "for_each", "provider"], &["config"]),
        ["variable"] => (
            &[],
            &["type", "default", "description", "sensitive", "nullable", "ephemeral", "const", "deprecated"],
            &["validation"],
        ),
        ["output"] => (
            &["value"],
            &["type", "description", "sensitive", "ephemeral", "deprecated", "depends_on"],
            &["precondition"],
        ),
        ["provider"] => (&[], &["alias"], &[]),
        ["terraform"] => (&[], &["required_version"], &["required_providers", "backend type", "cloud"]),
        ["terraform", "cloud"] => (&[], &["organization", "hostname", "token"], &["workspaces"]),
        ["terraform", "cloud", "workspaces"] => (&[], &["name", "project", "tags"], &[]),
        ["moved"] => (&["from", "to"], &[], &[]),
        ["import"] => (&["to"], &["id", "identity", "for_each", "provider"], &[]),
        ["removed"] => (&["from"], &[], &["lifecycle", "provisioner type"]),
        ["removed", "lifecycle"] => (&[], &["destroy"], &[]),
        ["check"] => (&[], &[], &["assert", "data type name"]),
        ["resource", "lifecycle"] => (
            &[],
            &["create_before_destroy", "prevent_destroy", "ignore_changes", "replace_triggered_by", "destroy"],
            &["precondition", "postcondition", "action_trigger"],
        ),
        ["resource", "lifecycle", "action_trigger"] => (&["events", "actions"], &["condition", "on_failure"], &[]),
        ["data" | "ephemeral", "lifecycle"] => (&[], &[], &["precondition", "postcondition"]),
        [_, "provisioner"] => (&[], &["when", "on_failure"], &["connection"]),
        [.., "lifecycle" | "output", "precondition" | "postcondition"] => (CONDITION, &[], &[]),
        ["variable", "validation"] | ["check", "assert"] => (CONDITION, &[], &[]),
        [.., "dynamic"] => (&["for_each"], &["iterator"], &["content"]),
        _ => return Vocabulary::default(),
    };
    Vocabulary { required, optional, blocks }
}

/// Each backend with the arguments that it needs, and the usual others. Any may be left to `-backend-config`.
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
