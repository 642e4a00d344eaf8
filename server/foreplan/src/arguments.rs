//! The command line. Its names are relied on by scripts, so they may be added to but never changed.

use std::path::PathBuf;

use clap::{ArgMatches, Args, FromArgMatches, Parser, Subcommand, ValueEnum};
use foreplan_analysis::Assignment;
use foreplan_rules::Severity;

/// Predicts what a Terraform or OpenTofu apply will get wrong, with no credentials, state or `init`.
#[derive(Parser)]
#[command(name = "foreplan", bin_name = "foreplan", version)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Report what will go wrong in the modules under each folder
    #[command(after_help = "Exits with 0 if there is no warning or error, 1 if there is, and 2 if it could not run.")]
    Check(Check),
    /// Say which inputs of a module a caller may pass before they are known
    #[command(after_help = "Exits with 0, with 1 if --check finds a stricter demand, and with 2 if it could not run.")]
    Contract(Contract),
    /// Say what the plan of an edit would create, update and destroy
    #[command(after_help = "Exits with 0, with 1 if --fail-on says so, and with 2 if it could not run.")]
    Diff(Diff),
    /// Show what a plan from empty state knows of each expression, and why
    Eval(Eval),
    /// Show the findings behind the errors of Terraform's that are pasted to standard input
    #[command(after_help = "Exits with 0 if there is such a finding, 1 if there is none, and 2 if it could not run.")]
    Explain(Explain),
    /// Download the remote modules that the roots under each folder call
    #[command(after_help = "Exits with 0 if all are at hand, 1 if one is not, and 2 if it could not run.")]
    Fetch(Fetch),
    /// Format the files under each folder as `terraform fmt` does, and name those that change
    #[command(after_help = "Exits with 0, with 1 if --check or --diff finds a change, and with 2 if a file is broken.")]
    Fmt(Fmt),
    /// List the rules, or explain one
    Rule {
        /// The rule to explain
        id: Option<String>,
    },
    /// Work with provider schemas
    #[command(subcommand)]
    Schema(Schema),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
    /// Run the language server on standard input and output
    Server {
        /// Accepted for editors that pass it; there is no other transport
        #[arg(long)]
        stdio: bool,
    },
}

#[derive(Args)]
pub struct Check {
    /// Folders to search for modules. A file stands for its module
    #[arg(value_name = "PATH", default_value = ".")]
    pub paths: Vec<PathBuf>,
    /// How to print findings
    #[arg(long, value_name = "FORMAT", default_value = "full")]
    pub output_format: OutputFormat,
    /// The least severe findings to show and to fix
    #[arg(long, value_name = "SEVERITY", default_value = "warning")]
    pub min_severity: Threshold,
    /// Apply the fixes that cannot change what gets built
    #[arg(long)]
    pub fix: bool,
    /// Show the fixes as a diff, and change nothing. Exits with 1 if there are any
    #[arg(long, conflicts_with = "output_format")]
    pub diff: bool,
    /// With --fix or --diff, also apply the fixes that can
    #[arg(long)]
    pub unsafe_fixes: bool,
    /// Show the findings that this baseline holds as hints, in place of the one that foreplan.toml names
    #[arg(long, value_name = "FILE")]
    pub baseline: Option<PathBuf>,
    /// Record the warnings and errors in a baseline, and exit with 0
    #[arg(long, value_name = "FILE", conflicts_with_all = ["baseline", "diff", "output_format"])]
    pub write_baseline: Option<PathBuf>,
    /// Download the remote modules that are missing first, as `foreplan fetch` does
    #[arg(long)]
    pub fetch: bool,
    #[command(flatten)]
    pub variables: Variables,
}

#[derive(Args)]
pub struct Explain {
    /// Folders to search for modules
    #[arg(value_name = "PATH", default_value = ".")]
    pub paths: Vec<PathBuf>,
    /// How to print findings
    #[arg(long, value_name = "FORMAT", default_value = "full")]
    pub output_format: OutputFormat,
    #[command(flatten)]
    pub variables: Variables,
}

#[derive(Args)]
pub struct Contract {
    /// The module
    #[arg(default_value = ".")]
    pub folder: PathBuf,
    /// How to print the contract
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    pub output_format: ContractFormat,
    /// Fail if an input that may be unknown in this contract, recorded as JSON, no longer may
    #[arg(long, value_name = "FILE", conflicts_with = "output_format")]
    pub check: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ContractFormat {
    Text,
    /// A table for a README
    Markdown,
    /// Also what --check reads
    Json,
}

#[derive(Args)]
pub struct Diff {
    /// The git revision that is applied; by default HEAD. `main...` is where HEAD left main
    pub revision: Option<String>,
    /// Folders to search for roots; by default the working folder
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Compare with another copy of PATH, in place of a revision
    #[arg(long, value_name = "FOLDER")]
    pub base: Option<PathBuf>,
    /// How to print the changes
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    pub output_format: DiffFormat,
    /// Exit with 1 if the edit destroys something
    #[arg(long, value_name = "WHAT")]
    pub fail_on: Option<FailOn>,
    /// First write the `moved` blocks that keep what is only renamed
    #[arg(long)]
    pub fix: bool,
    /// Download the remote modules of both versions that are missing, first
    #[arg(long)]
    pub fetch: bool,
    #[command(flatten)]
    pub variables: Variables,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum DiffFormat {
    /// Like a plan
    Text,
    Json,
    /// For a pull request
    Markdown,
    /// Annotations for GitHub Actions
    Github,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum FailOn {
    /// If something is or may be deleted or replaced, or if the edit reaches something that could not be compared
    Destroy,
    /// Only if something is certain to be deleted or replaced
    CertainDestroy,
}

#[derive(Args)]
pub struct Fetch {
    /// Folders to search for modules. A file stands for its module
    #[arg(value_name = "PATH", default_value = ".")]
    pub paths: Vec<PathBuf>,
    /// Ask again for those in the cache, for newer versions and for branches that have moved
    #[arg(long)]
    pub upgrade: bool,
    /// How long one request, or one run of git, may take
    #[arg(long, value_name = "SECONDS", default_value_t = crate::download::USUAL_TIMEOUT)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..=86_400))]
    pub timeout: u64,
    #[command(flatten)]
    pub variables: Variables,
}

#[derive(Args)]
pub struct Fmt {
    /// Files, and folders to search
    #[arg(value_name = "PATH", default_value = ".")]
    pub paths: Vec<PathBuf>,
    /// Name the files that are not formatted, and change nothing
    #[arg(long)]
    pub check: bool,
    /// Show the changes as a diff, and change nothing
    #[arg(long)]
    pub diff: bool,
}

#[derive(Args)]
pub struct Eval {
    /// Expressions; without any, one a line is read from standard input. Put `--` before one that starts with `-`
    #[arg(value_name = "EXPR")]
    pub expressions: Vec<String>,
    /// The root module to evaluate in
    #[arg(long, default_value = ".")]
    pub dir: PathBuf,
    /// Print one line of JSON for each expression
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub variables: Variables,
}

#[derive(Subcommand)]
pub enum Schema {
    /// List the providers and versions that Foreplan has a schema for
    List,
    /// Keep the schemas of the providers that `init` has installed
    Add(AddSchema),
}

#[derive(Args)]
pub struct AddSchema {
    /// The output of `terraform providers schema -json`. Without it, or input on a pipe, the engine is run in --dir
    #[arg(conflicts_with = "run")]
    pub file: Option<PathBuf>,
    /// Run this program in --dir, which starts the providers installed there
    #[arg(long, value_name = "PROGRAM", num_args = 0..=1, default_missing_value = "terraform")]
    pub run: Option<String>,
    /// The initialized root module, whose lock file tells the versions
    #[arg(long, default_value = ".")]
    pub dir: PathBuf,
    /// Add only this provider, as this version
    #[arg(long, value_name = "SOURCE=VERSION", value_parser = provider)]
    pub provider: Vec<(String, semver::Version)>,
}

fn provider(argument: &str) -> Result<(String, semver::Version), &'static str> {
    let (source, version) = argument.split_once('=').ok_or("expected SOURCE=VERSION, such as acme/widget=1.2.0")?;
    Ok((source.into(), version.parse().map_err(|_| "the version must have three numbers, such as 1.2.0")?))
}

#[derive(Clone, Copy, ValueEnum)]
pub enum OutputFormat {
    /// With source excerpts along the trail
    Full,
    /// One line a finding
    Concise,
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

/// `--var` and `--var-file` in the order given, since the later one wins. The derive would keep them apart.
pub struct Variables(pub Vec<Assignment>);

#[derive(Args)]
struct VariableFlags {
    /// Set a variable of each root module
    #[arg(long, value_name = "NAME=VALUE")]
    var: Vec<String>,
    /// Read variables of each root module from a file
    #[arg(long, value_name = "FILE")]
    var_file: Vec<PathBuf>,
}

/// Not a value parser, whose error would repeat an argument that may be a secret.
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
