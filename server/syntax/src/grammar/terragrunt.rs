//! The blocks and attributes of Terragrunt's files. Completion leaves out what Terragrunt 1.0 rejects, and experiments.

use super::Contents::{AnyArguments, Closed, Open};
use super::Entry;
use super::builder::*;

/// The file of a unit, or a file that a unit includes.
pub static TERRAGRUNT_UNIT: Entry = block("", &[], Closed, "").with(&[
    block("catalog", &[], Closed, "Lists the modules that `terragrunt catalog` and `scaffold` offer.").with(&[
        setting("urls", "The repositories that have the modules.").required(),
        setting("default_template", "The template for a module that has none of its own."),
        setting("no_hooks", "If true, the hooks of a template do not run."),
        setting("no_shell", "If true, a template cannot run shell commands."),
    ]),
    block("dependencies", &[], Closed, "Lists units that run before this one, without reading their outputs.")
        .with(&[setting("paths", "The folders of those units.").required()]),
    DEPENDENCY,
    block("engine", &[], Closed, "Runs the commands through a plugin (experimental).").rare().with(&[
        setting("source", "The path or address of the plugin.").required(),
        setting("meta", "Settings to pass to the plugin."),
        setting("type", "How Terragrunt communicates with the plugin."),
        setting("version", "The version of the plugin to download."),
    ]),
    ERRORS,
    block("exclude", &[], Closed, "Leaves the unit out of some commands.").with(&[
        setting("if", "The unit is left out only if this is true.").required(),
        setting("actions", "The commands that leave it out, or `all` or `all_except_output`.").required(),
        setting("exclude_dependencies", "If true, its dependencies are left out too."),
        setting("no_run", "If true, the unit does not run even if a command is run on it directly."),
    ]),
    block("feature", NAME, Closed, "Declares a flag that `--feature` can set, to be read as `feature.NAME.value`.")
        .repeatable()
        .with(&[setting("default", "The value to use if the flag is not set.").required()]),
    GENERATE,
    block("include", NAME, Closed, "Merges another Terragrunt file into this one.").repeatable().with(&[
        INCLUDED_PATH,
        setting("expose", "If true, this file can read the included one as `include.NAME`."),
        setting("merge_strategy", "How the files are merged: `shallow`, which is the default, `deep` or `no_merge`."),
    ]),
    LOCALS,
    REMOTE_STATE,
    TERRAFORM,
    setting("download_dir", "The folder to download the module into, instead of `.terragrunt-cache`."),
    setting("iam_assume_role_duration", "How many seconds the session of `iam_role` lasts."),
    setting("iam_assume_role_session_name", "The name of the session of `iam_role`."),
    setting("iam_role", "The AWS role to assume before running a command."),
    setting("iam_web_identity_token", "An OpenID Connect token, or its path, to assume `iam_role` with."),
    setting("inputs", "The values of the module's variables, which are passed as `TF_VAR_` variables."),
    setting("prevent_destroy", "If true, Terragrunt refuses to destroy the unit."),
    setting("terraform_binary", "The program to run, such as `tofu` or `terraform`."),
    setting("terraform_version_constraint", "The versions of Terraform or OpenTofu that may run the unit."),
    setting("terragrunt_version_constraint", "The versions of Terragrunt that may run the unit."),
    setting("retry_max_attempts", "How many times a command is tried. Terragrunt 1.0 needs `errors` instead.").rare(),
    setting("retry_sleep_interval_sec", "The pause between tries. Terragrunt 1.0 needs `errors` instead.").rare(),
    setting("retryable_errors", "The errors that cause a retry. Terragrunt 1.0 needs `errors` instead.").rare(),
    setting("skip", "If true, the unit does not run. Terragrunt 1.0 needs `exclude` instead.").rare(),
]);

/// `terragrunt.stack.hcl`.
pub static TERRAGRUNT_STACK: Entry = block("", &[], Closed, "").with(&[
    block("include", NAME, Closed, "Adds the units and stacks of another file.")
        .repeatable()
        .rare()
        .with(&[INCLUDED_PATH]),
    LOCALS,
    block("stack", NAME, Closed, "Generates another stack inside this one.").repeatable().with(COMPONENT),
    block("unit", NAME, Closed, "Generates a unit of this stack.").repeatable().with(COMPONENT),
]);

const NAME: &[&str] = &["name"];
const LOCALS: Entry = block("locals", &[], AnyArguments, "Gives names to values, to be read as `local.NAME`.");
const INCLUDED_PATH: Entry = setting("path", "The path of the file to include.").required();
const MUTABLE: Entry = setting("mutable", "If true, the files are copies that can be edited.").rare();
const UPDATE_SOURCE: Entry =
    setting("update_source_with_cas", "If true, a relative `source` is rewritten to point into the content store.")
        .rare();
const EXPANSION: Entry = block("expansion", &[], Closed, "Makes several instances of the block.").rare().with(&[
    setting("count", "The number of instances."),
    setting("for_each", "A collection with one instance for each element."),
]);

const COMPONENT: &[Entry] = &[
    setting("source", "The local path or URL of the files to copy.").required(),
    setting("path", "The folder to generate, inside `.terragrunt-stack`.").required(),
    setting("no_dot_terragrunt_stack", "If true, the folder is generated next to this file."),
    setting("no_validation", "If true, Terragrunt does not validate the generated folder."),
    setting("values", "The values that the generated files can read as `values.NAME`."),
    setting("enabled", "If false, nothing is generated.").rare(),
    block("autoinclude", &[], Open, "Holds configuration to merge into the generated files.").rare(),
    EXPANSION,
    MUTABLE,
    UPDATE_SOURCE,
];

const DEPENDENCY: Entry =
    block("dependency", NAME, Closed, "Runs another unit first, and reads its outputs.").repeatable().with(&[
        setting("config_path", "The folder of the other unit.").required(),
        setting("enabled", "If false, the dependency is ignored."),
        setting("mock_outputs", "The outputs to use while the other unit has none."),
        setting("mock_outputs_allowed_terraform_commands", "The only commands that may use `mock_outputs`."),
        setting(
            "mock_outputs_merge_strategy_with_state",
            "How `mock_outputs` fills in missing outputs: `no_merge`, `shallow` or `deep_map_only`.",
        ),
        setting("mock_outputs_merge_with_state", "The older form of `mock_outputs_merge_strategy_with_state`.").rare(),
        setting("skip_outputs", "If true, the real outputs are never read."),
        EXPANSION,
    ]);

const ERRORS: Entry = block("errors", &[], Closed, "Says which errors to retry or to ignore.").with(&[
    block("ignore", NAME, Closed, "Continues despite some errors.").repeatable().with(&[
        setting("ignorable_errors", "Regular expressions for the errors. One that starts with `!` is an exception.")
            .required(),
        setting("message", "A warning to print when an error is ignored."),
        setting("signals", "Values to write to `error-signals.json` when an error is ignored."),
    ]),
    block("retry", NAME, Closed, "Runs the command again after some errors.").repeatable().with(&[
        setting("retryable_errors", "Regular expressions for the errors.").required(),
        setting("max_attempts", "How many times to try the command.").required(),
        setting("sleep_interval_sec", "How many seconds to wait between tries.").required(),
    ]),
]);

const GENERATE: Entry =
    block("generate", NAME, Closed, "Writes a file into the module before it runs.").repeatable().with(&[
        setting("path", "The path of the file, relative to the module.").required(),
        setting("if_exists", "What to do if it exists: `overwrite`, `overwrite_terragrunt`, `skip` or `error`.")
            .required(),
        setting("contents", "The text of the file.").required(),
        setting("comment_prefix", "How the comment that marks the file as generated starts. The default is `#`."),
        setting("disable", "If true, the file is not written."),
        setting("disable_signature", "If true, the file gets no comment that marks it as generated."),
        setting("hcl_fmt", "If false, the file is not formatted.").rare(),
        setting(
            "if_disabled",
            "What to do with the file if `disable` is true: `remove`, `remove_terragrunt` or `skip`.",
        ),
        MUTABLE,
    ]);

const REMOTE_STATE: Entry = block("remote_state", &[], Closed, "Says where the state of the unit is stored.").with(&[
    setting("backend", "The type of the backend, such as `s3`.").required(),
    setting("config", "The arguments of the backend.").required(),
    setting("disable_dependency_optimization", "If true, other units read the outputs in the slower, complete way."),
    setting("disable_init", "If true, Terragrunt does not create or change the storage of the backend."),
    setting("encryption", "The settings for OpenTofu's encryption of the state and of plans."),
    setting("generate", "Writes the backend to a file, given as an object with `path` and `if_exists`."),
]);

const TERRAFORM: Entry = block("terraform", &[], Closed, "Says which module the unit runs, and how.").with(&[
    setting("source", "The local path or URL of the module.").required(),
    setting("copy_terraform_lock_file", "If false, the lock file is not copied back to the unit."),
    setting("exclude_from_copy", "Patterns for files that are not copied to the working folder."),
    setting("include_in_copy", "Patterns for hidden files that are also copied to the working folder."),
    setting("version", "The versions of a registry module that may be installed (experimental).").rare(),
    MUTABLE,
    UPDATE_SOURCE,
    block("extra_arguments", NAME, Closed, "Adds arguments or environment variables to some commands.")
        .repeatable()
        .with(&[
            COMMANDS,
            setting("arguments", "The command-line arguments to add."),
            setting("env_vars", "The environment variables to set."),
            setting("optional_var_files", "Variable files to pass if they exist."),
            setting("required_var_files", "Variable files to pass, which must exist."),
        ]),
    block("before_hook", NAME, Closed, "Runs a program before some commands.").repeatable().with(HOOK),
    block("after_hook", NAME, Closed, "Runs a program after some commands.").repeatable().with(HOOK),
    block("error_hook", NAME, Closed, "Runs a program when a command fails.").repeatable().with(&[
        COMMANDS,
        EXECUTE,
        setting("on_errors", "Regular expressions for the errors that run the hook.").required(),
        SUPPRESS_STDOUT,
        WORKING_DIR,
    ]),
]);

const COMMANDS: Entry = setting("commands", "The commands that it applies to, such as `plan` and `apply`.").required();
const EXECUTE: Entry = setting("execute", "The program to run, followed by its arguments.").required();
const SUPPRESS_STDOUT: Entry = setting("suppress_stdout", "If true, the output of the program is not printed.");
const WORKING_DIR: Entry = setting("working_dir", "The folder to run the program in.");
const HOOK: &[Entry] = &[
    COMMANDS,
    EXECUTE,
    setting("if", "The hook runs only if this is true."),
    setting("run_on_error", "If true, the hook runs even after an earlier error."),
    SUPPRESS_STDOUT,
    WORKING_DIR,
];
