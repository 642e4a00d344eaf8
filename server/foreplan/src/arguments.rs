//! The command-line arguments. Scripts depend on these names, so new ones may be added but none may change.

use std::path::PathBuf;

use clap::{ArgMatches, Args, FromArgMatches, Parser, Subcommand, ValueEnum};
use foreplan_analysis::Assignment;
use foreplan_rules::Severity;

/// Find Terraform, OpenTofu and Terragrunt errors before you plan or apply. Needs no credentials, state or `init`
#[derive(Parser)]
#[command(name = "foreplan", bin_name = "foreplan", version)]
pub struct CommandLine {
    #[command(subcommand)]
    pub command: CliCommand,
}

#[derive(Subcommand)]
pub enum CliCommand {
    /// Find problems that would make a plan or an apply fail, or replace resources unnecessarily
    #[command(
        after_help = "Exit status:\n  0  There are no warnings or errors\n  1  There is a warning or an error\n  \
                            2  The command could not run"
    )]
    Check(CheckArguments),
    /// Show which inputs of a module must be known at plan time
    #[command(after_help = "Exit status:\n  0  Success\n  1  --check found a change that could break callers\n  \
                            2  The command could not run")]
    Contract(ContractArguments),
    /// Show which resources your edits would create, update, replace or destroy
    #[command(after_help = "Exit status:\n  0  Success\n  1  The condition of --fail-on is met\n  \
                            2  The command could not run")]
    Diff(DiffArguments),
    /// Evaluate expressions as the first plan would, and show why a value is not known until apply
    #[command(after_help = "Exit status:\n  0  Success\n  1  An expression has an error\n  \
                            2  The command could not run")]
    Eval(EvalArguments),
    /// Show the findings that explain a Terraform error on standard input, or why a saved plan replaces resources
    #[command(
        after_help = "Exit status:\n  0  A finding matches the error, or the plan was explained\n  1  No finding matches the error\n  \
                            2  The command could not run"
    )]
    Explain(ExplainArguments),
    /// Download remote modules to Foreplan's cache, so that they can be checked
    #[command(after_help = "Exit status:\n  0  All modules are available\n  1  A module could not be downloaded\n  \
                            2  The command could not run")]
    Fetch(FetchArguments),
    /// Format files as `terraform fmt` does, and list the files that changed
    #[command(after_help = "Exit status:\n  0  Success\n  1  --check or --diff found a file that is not formatted\n  \
                            2  A file has a syntax error, or the command could not run")]
    Fmt(FmtArguments),
    /// List the root modules, with their environments and where each comes from
    Roots(RootsArguments),
    /// List all rules, or show the documentation of one rule
    Rule {
        /// The rule to show, such as `unknown-count`
        id: Option<String>,
    },
    /// List or add provider schemas
    #[command(subcommand)]
    Schema(SchemaArguments),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Run the language server for an editor, over standard input and output
    Server {
        /// Has no effect. It is accepted because some editors always pass it
        #[arg(long)]
        stdio: bool,
    },
}

#[derive(Args)]
pub struct CheckArguments {
    /// Folders to search for modules. If you pass a file, its whole module is checked
    #[arg(value_name = "PATH", default_value = ".")]
    pub paths: Vec<PathBuf>,
    /// The output format for findings
    #[arg(long, value_name = "FORMAT", default_value = "full")]
    pub output_format: OutputFormat,
    /// Show and fix only findings of this severity or higher. This does not change the exit status
    #[arg(long, value_name = "SEVERITY", default_value = "warning")]
    pub min_severity: Threshold,
    /// Apply safe fixes, which do not change your infrastructure
    #[arg(long)]
    pub fix: bool,
    /// Print the fixes as a diff instead of applying them. Exits with 1 if there are any
    #[arg(long, conflicts_with = "output_format")]
    pub diff: bool,
    /// With --fix or --diff, also include fixes that may change your infrastructure
    #[arg(long)]
    pub unsafe_fixes: bool,
    /// Treat the findings recorded in FILE as hints. Overrides the baseline in foreplan.toml
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// Report only the findings that a git revision does not have. `main...` is where your branch left `main`
    #[arg(long, value_name = "REVISION", conflicts_with_all = ["fix", "diff", "write_baseline"])]
    pub since: Option<String>,
    /// Report only what the apply of a saved plan will hit. FILE is the output of `terraform show -json PLANFILE`, or `-`
    /// for standard input. PATH is then the root module of that plan
    #[arg(long, value_name = "FILE")]
    #[arg(conflicts_with_all = ["fix", "diff", "baseline", "write_baseline", "since", "provider_version", "fetch"])]
    pub plan: Option<PathBuf>,
    /// Check against this version of a provider, as in aws=6 or hashicorp/aws=6.1.0. Repeat it for several providers
    #[arg(long, value_name = "PROVIDER=VERSION")]
    pub provider_version: Vec<String>,
    /// Record the current warnings and errors in FILE as a baseline, and exit with 0
    #[arg(long, value_name = "FILE", conflicts_with_all = ["baseline", "diff", "output_format"])]
    pub write_baseline: Option<PathBuf>,
    /// Download missing remote modules before checking, as `foreplan fetch` does
    #[arg(long)]
    pub fetch: bool,
    #[command(flatten)]
    pub inputs: Inputs,
}

#[derive(Args)]
pub struct ExplainArguments {
    /// Folders to search for modules. With --plan: the root module of the plan, and the addresses to explain
    #[arg(value_name = "PATH|ADDRESS", default_value = ".")]
    pub paths: Vec<PathBuf>,
    /// Explain the replacements, destructions and delayed reads of a saved plan. FILE is the output of `terraform show
    /// -json PLANFILE`, or `-` for standard input
    #[arg(long, value_name = "FILE")]
    pub plan: Option<PathBuf>,
    /// The output format
    #[arg(long, value_name = "FORMAT", default_value = "full")]
    pub output_format: ExplainFormat,
    #[command(flatten)]
    pub inputs: Inputs,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ExplainFormat {
    /// Each finding with the source lines that lead to it. With --plan, the same as `text`
    Full,
    /// One line per finding
    Concise,
    /// JSON, for scripts
    Json,
    /// Annotations for GitHub Actions
    Github,
    /// A GitLab Code Quality report
    Gitlab,
    /// SARIF 2.1.0
    Sarif,
    /// With --plan: each root cause with its results
    Text,
    /// With --plan: Markdown for a pull request comment
    Markdown,
}

impl ExplainFormat {
    /// None if it is only for a plan.
    pub fn for_findings(self) -> Option<OutputFormat> {
        OutputFormat::from_str(self.to_possible_value()?.get_name(), false).ok()
    }
}

#[derive(Args)]
pub struct ContractArguments {
    /// The folder of the module
    #[arg(default_value = ".")]
    pub folder: PathBuf,
    /// The output format for the contract
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    pub output_format: ContractFormat,
    /// Fail if the module would break callers that worked with the contract in FILE. Create FILE with `--output-format
    /// json`
    #[arg(long, value_name = "FILE", conflicts_with = "output_format")]
    pub check: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ContractFormat {
    /// Plain text
    Text,
    /// A Markdown table for a README
    Markdown,
    /// JSON, for scripts and for a later --check
    Json,
}

#[derive(Args)]
pub struct DiffArguments {
    /// The git revision to compare with, which is assumed to be applied (default: HEAD). Use `main...` for the commit
    /// where your branch left `main`
    pub revision: Option<String>,
    /// Folders to search for root modules (default: the current folder)
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Compare PATH with the copy in FOLDER instead of a git revision
    #[arg(long, value_name = "FOLDER")]
    pub base: Option<PathBuf>,
    /// The output format for the changes
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    pub output_format: DiffFormat,
    /// Exit with 1 if the edits destroy or replace a resource
    #[arg(long, value_name = "WHAT")]
    pub fail_on: Option<FailOn>,
    /// Add `moved` blocks for renamed resources, and then compare
    #[arg(long)]
    pub fix: bool,
    /// Download missing remote modules for both versions before comparing
    #[arg(long)]
    pub fetch: bool,
    #[command(flatten)]
    pub inputs: Inputs,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum DiffFormat {
    /// Text that resembles a Terraform plan
    Text,
    /// JSON, for scripts
    Json,
    /// Markdown for a pull request comment
    Markdown,
    /// Annotations for GitHub Actions
    Github,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum FailOn {
    /// Fail if a resource will or may be destroyed or replaced, or if part of the edits could not be compared
    Destroy,
    /// Fail only if a resource will certainly be destroyed or replaced
    CertainDestroy,
}

#[derive(Args)]
pub struct FetchArguments {
    /// Folders to search for modules. If you pass a file, its whole module is used
    #[arg(value_name = "PATH", default_value = ".")]
    pub paths: Vec<PathBuf>,
    /// Also update cached modules, to get newer allowed versions and new commits on branches
    #[arg(long)]
    pub upgrade: bool,
    /// The time limit for each HTTP request and each git command
    #[arg(long, value_name = "SECONDS", default_value_t = crate::download::DEFAULT_TIMEOUT)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=86_400))]
    pub timeout: u64,
    #[command(flatten)]
    pub inputs: Inputs,
}

#[derive(Args)]
pub struct RootsArguments {
    /// Folders to search for root modules
    #[arg(value_name = "PATH", default_value = ".")]
    pub paths: Vec<PathBuf>,
    /// The output format for the list
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    pub output_format: ListFormat,
    #[command(flatten)]
    pub inputs: Inputs,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ListFormat {
    /// Plain text
    Text,
    /// JSON, for scripts
    Json,
}

#[derive(Args)]
pub struct FmtArguments {
    /// Files to format, or folders to search for them
    #[arg(value_name = "PATH", default_value = ".")]
    pub paths: Vec<PathBuf>,
    /// List the files that are not formatted, without changing them
    #[arg(long)]
    pub check: bool,
    /// Print the changes as a diff instead of applying them
    #[arg(long)]
    pub diff: bool,
}

#[derive(Args)]
pub struct EvalArguments {
    /// The expressions to evaluate. If there are none, they are read from standard input, one per line. Put `--` before
    /// an expression that starts with `-`
    #[arg(value_name = "EXPR")]
    pub expressions: Vec<String>,
    /// The folder of the root module in which to evaluate the expressions
    #[arg(long, default_value = ".")]
    pub dir: PathBuf,
    /// Print one line of JSON for each expression
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub inputs: Inputs,
}

#[derive(Subcommand)]
pub enum SchemaArguments {
    /// List the providers and versions that Foreplan has a schema for
    List,
    /// Learn the providers that your configuration uses. This downloads them if necessary, and runs them
    Add(AddSchemaArguments),
    /// Download the provider documentation that the editor shows in hover and completion
    Docs(SchemaDocsArguments),
    /// The process in which `add` runs a provider
    #[command(hide = true)]
    Worker,
}

#[derive(Args)]
#[command(after_help = "The pages come from OpenTofu's registry. To use a mirror, set FOREPLAN_DOCS_URL.")]
pub struct SchemaDocsArguments {
    /// Folders to search for modules. Only the pages of the types that they use are downloaded
    #[arg(value_name = "PATH", default_value = ".")]
    pub paths: Vec<PathBuf>,
    /// The time limit for each HTTP request
    #[arg(long, value_name = "SECONDS", default_value_t = crate::download::DEFAULT_TIMEOUT)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=86_400))]
    pub timeout: u64,
}

#[derive(Args)]
pub struct AddSchemaArguments {
    /// Folders to search for root modules [default: --dir]. Or a file with the output of `terraform providers schema
    /// -json`, or - for standard input
    #[arg(value_name = "PATH", conflicts_with = "run")]
    pub paths: Vec<PathBuf>,
    /// Add only this provider. With a version, add that version instead of the one in use. Can be repeated
    #[arg(long, value_name = "SOURCE[=VERSION]", value_parser = provider)]
    pub provider: Vec<(String, Option<semver::Version>)>,
    /// Save the results in .foreplan/schemas at the top of the repository, so that you can commit them
    #[arg(long)]
    pub project: bool,
    /// The time limit for probing each provider. The next run continues where this one stopped
    #[arg(long, value_name = "SECONDS", default_value_t = crate::learn::DEFAULT_TIME_LIMIT)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=86_400))]
    pub time_limit: u64,
    /// Run providers even if Linux does not allow a network namespace. Only proxy settings then keep them offline
    #[arg(long)]
    pub allow_no_namespace: bool,
    /// Get only the schemas, by running PROGRAM (default: terraform) in --dir. This starts the providers installed there
    #[arg(long, value_name = "PROGRAM", num_args = 0..=1, default_missing_value = "terraform")]
    pub run: Option<String>,
    /// The folder to use if no other is given. For JSON and --run, provider versions are read from its lock file
    #[arg(long, default_value = ".")]
    pub dir: PathBuf,
}

fn provider(argument: &str) -> Result<(String, Option<semver::Version>), &'static str> {
    let (source, version) = argument.split_once('=').map_or((argument, None), |(source, it)| (source, Some(it)));
    let version = version.map(str::parse).transpose();
    Ok((source.into(), version.map_err(|_| "the version must have three numbers, such as 1.2.0")?))
}

#[derive(Clone, Copy, ValueEnum)]
pub enum OutputFormat {
    /// Each finding with the source lines that lead to it
    Full,
    /// One line per finding
    Concise,
    /// JSON, for scripts
    Json,
    /// Annotations for GitHub Actions
    Github,
    /// A GitLab Code Quality report
    Gitlab,
    /// SARIF 2.1.0
    Sarif,
}

impl OutputFormat {
    /// Whether it is for people to read.
    pub fn is_text(self) -> bool {
        matches!(self, OutputFormat::Full | OutputFormat::Concise | OutputFormat::Github)
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Threshold {
    Hint,
    Warning,
    Error,
}

impl From<Threshold> for Severity {
    fn from(threshold: Threshold) -> Self {
        match threshold {
            Threshold::Hint => Severity::Hint,
            Threshold::Warning => Severity::Warning,
            Threshold::Error => Severity::Error,
        }
    }
}

/// The flags that say what the root modules are run with.
#[derive(Args, Default)]
pub struct Inputs {
    #[command(flatten)]
    pub variables: Variables,
    /// Use only this environment, and skip the root modules that have only other ones
    #[arg(long, value_name = "NAME")]
    pub environment: Option<String>,
    /// Set `terraform.workspace`, as TF_WORKSPACE does
    #[arg(long, value_name = "NAME")]
    pub workspace: Option<String>,
}

/// `--var` and `--var-file` in the order given, because the later one wins. The derive macro would lose that order.
#[derive(Default)]
pub struct Variables(pub Vec<Assignment>);

#[derive(Args)]
struct VariableFlags {
    /// Set a variable in every root module. Can be repeated
    #[arg(long, value_name = "NAME=VALUE")]
    var: Vec<String>,
    /// Read variables for every root module from FILE. Can be repeated
    #[arg(long, value_name = "FILE")]
    var_file: Vec<PathBuf>,
}

/// Parses `--var`. This is not a clap value parser, whose error would print an argument that may be a secret.
fn variable(argument: &str) -> Result<Assignment, clap::Error> {
    let malformed = || clap::Error::raw(clap::error::ErrorKind::InvalidValue, "invalid `--var`: expected NAME=VALUE");
    let (name, text) = argument.split_once('=').filter(|(name, _)| !name.is_empty()).ok_or_else(malformed)?;
    Ok(Assignment::Variable { name: name.into(), text: text.into() })
}

impl Args for Variables {
    fn augment_args(command: clap::Command) -> clap::Command {
        VariableFlags::augment_args(command)
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        VariableFlags::augment_args_for_update(command)
    }
}

impl FromArgMatches for Variables {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let flags = VariableFlags::from_arg_matches(matches)?;
        let places = |id: &str| matches.indices_of(id).into_iter().flatten();
        let files = flags.var_file.into_iter().map(Assignment::File);
        let variables = flags.var.iter().map(|it| variable(it)).collect::<Result<Vec<Assignment>, _>>()?;
        let mut all: Vec<_> = places("var").zip(variables).chain(places("var_file").zip(files)).collect();
        all.sort_by_key(|(place, _)| *place);
        Ok(Self(all.into_iter().map(|(_, assignment)| assignment).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|variables| *self = variables)
    }
}
