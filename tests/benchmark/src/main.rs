//! Measures Foreplan's time and memory. It needs Linux, and prints Markdown tables.

mod check;
mod commands;
mod editor;
mod edits;
mod generate;
mod plan;
mod process;
mod programs;
mod revisions;
mod scaling;
mod server;
mod shapes;
mod typing;

use std::path::PathBuf;

use clap::{Parser, Subcommand};

use programs::Programs;

// Foreplan's own, so that it earns nothing against bare parsing by its allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Measures Foreplan's time and memory
#[derive(Parser)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// The `foreplan` to measure, in place of a release build of this checkout
    #[arg(long, global = true)]
    binary: Option<PathBuf>,
    /// Measure tflint too, installed from conda-forge and cut off from the network
    #[arg(long, global = true)]
    tflint: bool,
    /// How many runs each median is taken from
    #[arg(long, global = true, default_value_t = 5, value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
}

#[derive(Subcommand)]
enum Command {
    /// `foreplan check` on each folder, against only parsing it with hcl-rs
    Check {
        #[arg(required = true)]
        folders: Vec<PathBuf>,
    },
    /// Each command that reads a workspace, against `check`. The workspace must be a git repository
    Commands {
        workspace: PathBuf,
        /// The folder for the commands that take one module, relative to the workspace
        #[arg(default_value = ".")]
        module: String,
    },
    /// `check --plan` and `explain --plan`, against parsing the plan and checking its root
    Plan { root: PathBuf, plan: PathBuf },
    /// The language server, while a file of a workspace is edited. Nothing is saved
    Server {
        workspace: PathBuf,
        /// The file to edit, relative to the workspace
        #[arg(default_value = "main.tf")]
        file: PathBuf,
        /// How many edits of each kind Foreplan gets
        #[arg(long, default_value_t = 200, value_parser = clap::value_parser!(u32).range(10..))]
        edits: u32,
    },
    /// Each request of the language server, while a line of a file is typed key by key. Nothing is saved
    Typing {
        workspace: PathBuf,
        /// The file to edit, relative to the workspace
        #[arg(default_value = "main.tf")]
        file: PathBuf,
        /// Measure only the requests whose names contain one of these comma-separated texts
        #[arg(long, value_delimiter = ',', default_value = "/")]
        only: Vec<String>,
    },
    /// `check`, `diff` and `fmt` on generated workspaces, each at two sizes. Fails if ten times the size costs over twenty times as much
    Scaling {
        /// Measure only the shapes whose description contains this text
        #[arg(default_value = "")]
        only: String,
    },
    /// Writes a workspace into a new folder
    Generate {
        folder: PathBuf,
        #[command(flatten)]
        size: generate::Size,
    },
}

fn main() -> anyhow::Result<()> {
    let Arguments { command, binary, tflint, runs } = Arguments::parse();
    let programs = || Programs::find(binary, tflint, runs.into());
    match command {
        Command::Check { folders } => check::run(&programs()?, &folders),
        Command::Commands { workspace, module } => commands::run(&programs()?, &workspace, &module),
        Command::Typing { workspace, file, only } => typing::run(&programs()?, &workspace, &file, &only),
        Command::Plan { root, plan } => plan::run(&programs()?, &root, &plan),
        Command::Server { workspace, file, edits } => server::run(&programs()?, &workspace, &file, edits as usize),
        Command::Scaling { only } => scaling::run(&programs()?, &only),
        Command::Generate { folder, size } => generate::write(&folder, size),
    }
}
