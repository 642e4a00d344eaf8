//! The signatures that the evaluator has no table of. A parameter with `?` is optional.

/// The name, the parameters, the type of the result and the description.
pub const TERRAGRUNT_FUNCTIONS: &[(&str, &[&str], &str, &str)] = &[
    (
        "constraint_check",
        &["version: string", "constraint: string"],
        "bool",
        "Whether a version meets a constraint such as `>= 1.2`.",
    ),
    (
        "deep_merge",
        &["...maps: any"],
        "any",
        "Merges maps and the maps inside them, and joins their lists (experimental).",
    ),
    (
        "find_in_parent_folders",
        &["name: string", "fallback?: string"],
        "string",
        "The absolute path of the nearest file with this name in the folders above the unit.",
    ),
    ("get_aws_account_alias", &[], "string", "The alias of the AWS account of the current credentials."),
    ("get_aws_account_id", &[], "string", "The ID of the AWS account of the current credentials."),
    ("get_aws_caller_identity_arn", &[], "string", "The ARN of the AWS identity of the current credentials."),
    ("get_aws_caller_identity_user_id", &[], "string", "The user ID of the AWS identity of the current credentials."),
    (
        "get_default_retryable_errors",
        &[],
        "list(string)",
        "Terragrunt's own patterns for temporary errors, to use in a `retry` block.",
    ),
    (
        "get_env",
        &["name: string", "default?: string"],
        "string",
        "The value of an environment variable. Without a default, the variable must be set.",
    ),
    (
        "get_original_terragrunt_dir",
        &[],
        "string",
        "The folder of the unit that is run, even in a file that `read_terragrunt_config` reads.",
    ),
    (
        "get_parent_terragrunt_dir",
        &["include?: string"],
        "string",
        "The absolute path of the folder of the included file.",
    ),
    ("get_path_from_repo_root", &[], "string", "The path from the top of the git repository to the unit."),
    ("get_path_to_repo_root", &[], "string", "The path from the unit to the top of the git repository."),
    ("get_platform", &[], "string", "The operating system, such as `linux`, `darwin` or `windows`."),
    ("get_repo_root", &[], "string", "The absolute path of the top of the git repository."),
    ("get_terraform_cli_args", &[], "list(string)", "The command-line arguments of the command that is run."),
    ("get_terraform_command", &[], "string", "The command that is run, such as `plan`."),
    ("get_terraform_commands_that_need_input", &[], "list(string)", "The commands that accept `-input`."),
    ("get_terraform_commands_that_need_locking", &[], "list(string)", "The commands that accept `-lock-timeout`."),
    ("get_terraform_commands_that_need_parallelism", &[], "list(string)", "The commands that accept `-parallelism`."),
    ("get_terraform_commands_that_need_vars", &[], "list(string)", "The commands that accept `-var` and `-var-file`."),
    ("get_terragrunt_dir", &[], "string", "The absolute path of the folder of the unit."),
    ("get_terragrunt_source_cli_flag", &[], "string", "The value of `--source`, or an empty string."),
    ("get_working_dir", &[], "string", "The absolute path of the folder in which Terraform or OpenTofu runs."),
    (
        "mark_as_read",
        &["path: string"],
        "string",
        "Records that the unit reads a file, so that a filter can select the unit by it.",
    ),
    (
        "mark_glob_as_read",
        &["pattern: string"],
        "list(string)",
        "Records that the unit reads the files that match a pattern.",
    ),
    (
        "path_relative_from_include",
        &["include?: string"],
        "string",
        "The path from the unit to the folder of the included file.",
    ),
    (
        "path_relative_to_include",
        &["include?: string"],
        "string",
        "The path from the folder of the included file to the unit.",
    ),
    (
        "read_terragrunt_config",
        &["path: string", "default?: any"],
        "any",
        "Evaluates another Terragrunt file, and returns its blocks and attributes as an object.",
    ),
    ("read_tfvars_file", &["path: string"], "string", "The variables of a `.tfvars` or `.tfvars.json` file, as JSON."),
    ("run_cmd", &["command: string", "...arguments: string"], "string", "Runs a program, and returns what it prints."),
    ("sops_decrypt_file", &["path: string"], "string", "The contents of a file that is encrypted with SOPS."),
];

/// The name, the parameters and the description.
pub const TYPE_CONSTRUCTORS: &[(&str, &[&str], &str)] = &[
    ("list", &["element_type"], "A sequence of values that all have one type."),
    ("map", &["element_type"], "Values of one type, each with a string as its key."),
    ("object", &["{ name = type, ... }"], "A fixed set of attributes, each with its own type."),
    (
        "optional",
        &["type", "default?"],
        "An attribute of an object that may be left out. It then has the default, or null.",
    ),
    ("set", &["element_type"], "Distinct values of one type, without an order."),
    ("tuple", &["[type, ...]"], "A sequence of a fixed length, with its own type for each element."),
];
