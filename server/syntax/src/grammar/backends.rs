//! The settings inside a `terraform` block that the main table leaves open.

use super::Contents::Open;
use super::Entry;
use super::builder::*;

/// Each backend with its required and its common optional arguments. Any of them may come from `-backend-config`.
pub static BACKENDS: &[Entry] = &[
    block("azurerm", &[], Open, "Stores the state as a blob in Azure Storage.").with(&[
        setting("storage_account_name", "The storage account that has the container.").required(),
        setting("container_name", "The container that holds the state.").required(),
        setting("key", "The name of the blob that holds the state.").required(),
        setting("client_id", "The client ID of the service principal or managed identity to sign in as."),
        setting("environment", "The Azure cloud to use, such as `public` or `china`."),
        setting("resource_group_name", "The resource group of the storage account."),
        setting("subscription_id", "The subscription that has the storage account."),
        setting("tenant_id", "The Microsoft Entra tenant to sign in to."),
        setting("use_azuread_auth", "If true, uses Microsoft Entra ID instead of an access key for the storage."),
        setting("use_cli", "If true, signs in with the account of the Azure CLI."),
        setting("use_msi", "If true, signs in with a managed identity."),
        setting("use_oidc", "If true, signs in with an OpenID Connect token."),
    ]),
    block("consul", &[], Open, "Stores the state in the key-value store of Consul.").with(&[
        setting("path", "The key that holds the state.").required(),
        setting("address", "The host and port of the Consul agent."),
        setting("datacenter", "The datacenter to use, instead of that of the agent."),
        setting("gzip", "If true, compresses the state."),
        setting("lock", "If false, does not lock the state."),
        setting("scheme", "The protocol for the agent: `http` or `https`."),
    ]),
    block("cos", &[], Open, "Stores the state in Tencent Cloud Object Storage.")
        .with(&[BUCKET, ACL, ENCRYPT, FILE_NAME, PREFIX, REGION]),
    block("gcs", &[], Open, "Stores the state in Google Cloud Storage.").with(&[
        BUCKET,
        setting("credentials", "The path of a JSON file with the credentials."),
        setting("impersonate_service_account", "The service account to act as."),
        setting("kms_encryption_key", "The Cloud KMS key that encrypts the state."),
        PREFIX,
    ]),
    block("http", &[], Open, "Stores the state on an HTTP server.").with(&[
        setting("address", "The URL at which the state is read and written.").required(),
        setting("lock_address", "The URL that locks the state. Without it, the state is not locked."),
        setting("lock_method", "The HTTP method that locks the state. The default is `LOCK`."),
        setting("retry_max", "How many times to repeat a request that failed."),
        setting("unlock_address", "The URL that unlocks the state."),
        setting("unlock_method", "The HTTP method that unlocks the state. The default is `UNLOCK`."),
        setting("update_method", "The HTTP method that writes the state. The default is `POST`."),
        setting("username", "The user name for basic authentication."),
    ]),
    block("kubernetes", &[], Open, "Stores the state in a Kubernetes secret.").with(&[
        setting("secret_suffix", "The last part of the name of the secret.").required(),
        setting("config_context", "The context to use from the kubeconfig file."),
        setting("config_path", "The path of the kubeconfig file."),
        setting("in_cluster_config", "If true, signs in with the service account of the pod."),
        setting("labels", "Labels to add to the secret and to its lease."),
        setting("namespace", "The namespace of the secret and of its lease."),
    ]),
    block("local", &[], Open, "Stores the state in a file on this machine.").with(&[
        setting("path", "The path of the state file of the default workspace."),
        setting("workspace_dir", "The folder for the states of the other workspaces."),
    ]),
    block("oss", &[], Open, "Stores the state in Alibaba Cloud Object Storage Service.").with(&[
        BUCKET,
        ACL,
        ENCRYPT,
        FILE_NAME,
        PREFIX,
        REGION,
        setting("tablestore_endpoint", "The endpoint of the Tablestore instance that locks the state."),
        setting("tablestore_table", "The Tablestore table that locks the state."),
    ]),
    block("pg", &[], Open, "Stores the state in a PostgreSQL database.").with(&[
        setting("conn_str", "The connection string of the database."),
        setting("schema_name", "The database schema that holds the states."),
    ]),
    block("remote", &[], Open, "Stores the state in HCP Terraform or a similar service.").with(&[
        setting("organization", "The organization that has the workspaces.").required(),
        setting("hostname", "The host name of the service."),
        block("workspaces", &[], Open, "Selects the remote workspaces to use.").with(&[
            setting("name", "The name of a single workspace."),
            setting("prefix", "The start of the names of several workspaces."),
        ]),
    ]),
    block("s3", &[], Open, "Stores the state in Amazon S3.").with(&[
        BUCKET,
        setting("key", "The path of the state file in the bucket.").required(),
        REGION.required(),
        ACL,
        setting("allowed_account_ids", "The only AWS accounts that may be used."),
        setting("assume_role", "The IAM role to assume, as an object with `role_arn`."),
        setting("dynamodb_table", "The DynamoDB table that locks the state. `use_lockfile` is the newer way."),
        ENCRYPT,
        setting("endpoints", "Other addresses for the AWS services, such as `s3`."),
        setting("kms_key_id", "The KMS key that encrypts the state."),
        setting("profile", "The profile to use from the AWS configuration files."),
        setting("use_lockfile", "If true, locks the state with a file in the bucket."),
        setting("use_path_style", "If true, puts the bucket in the path of each URL instead of the host name."),
        setting("workspace_key_prefix", "The folder for the states of the other workspaces. The default is `env:`."),
    ]),
];

const BUCKET: Entry = setting("bucket", "The bucket that holds the state.").required();
const ACL: Entry = setting("acl", "The access control list to apply to the state file.");
const ENCRYPT: Entry = setting("encrypt", "If true, the storage service encrypts the state file.");
const FILE_NAME: Entry = setting("key", "The name of the state file.");
const PREFIX: Entry = setting("prefix", "The folder in the bucket that holds the state.");
const REGION: Entry = setting("region", "The region of the bucket.");

/// The keys of an entry in `required_providers`.
pub static PROVIDER_REQUIREMENT: &[Entry] = &[
    setting("source", "The registry address of the provider, such as `hashicorp/aws`."),
    setting("version", "The versions of the provider that may be installed."),
    setting("configuration_aliases", "The further provider configurations that a caller must pass."),
];

/// The contents of OpenTofu's `encryption` block.
pub static ENCRYPTION_SETTINGS: Entry = block("", &[], Open, "").with(&[
    block("key_provider", &["type", "name"], Open, "Declares a source of encryption keys.").repeatable(),
    block("method", &["type", "name"], Open, "Declares an encryption algorithm and its keys.")
        .repeatable()
        .with(&[setting("keys", "The key provider that supplies the keys.")]),
    block("state", &[], Open, "Says how the state is encrypted.").with(ENCRYPTED_FILE),
    block("plan", &[], Open, "Says how saved plans are encrypted.").with(ENCRYPTED_FILE),
    block("remote_state_data_sources", &[], Open, "Says how `terraform_remote_state` decrypts other states.").with(&[
        block("default", &[], Open, "Applies to each data source that has no block of its own.").with(&[METHOD]),
        block("remote_state_data_source", &["name"], Open, "Applies to one data source.").repeatable().with(&[METHOD]),
    ]),
]);

const METHOD: Entry = setting("method", "The encryption method to use.");
const ENCRYPTED_FILE: &[Entry] = &[
    METHOD,
    setting("enforced", "If true, the file is never written without encryption."),
    block("fallback", &[], Open, "Gives an older method to try when the file is read.").with(&[METHOD]),
];
