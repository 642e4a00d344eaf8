//! The `foreplan` command: the checker, the language server, and all access to the disk.

mod arguments;
mod base;
mod cache;
mod commands;
mod discover;
mod disk;
mod download;
mod environment;
mod file_servers;
mod fix;
mod learn;
mod output;
mod provider_docs;
mod saved_plan;
mod schema_cache;
mod server;
mod terminal;
mod write;

use std::process::ExitCode;
use std::thread;

use clap::{CommandFactory, Parser};

use arguments::{CliCommand, CommandLine, SchemaArguments};
pub use disk::Disk;

const COULD_NOT_RUN: u8 = 2;

// Evaluation makes millions of small values, on which the system's allocator spent a quarter of the time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs the command that this process's arguments name.
pub fn main() -> ExitCode {
    let command = CommandLine::parse().command;
    let result = match command {
        // Only a process with a single thread can leave the network.
        CliCommand::Schema(SchemaArguments::Worker) => Ok(Ok(run(command))),
        _ => analysis_thread().spawn(|| run(command)).map(thread::JoinHandle::join),
    };
    let failure = match result {
        Ok(Ok(Ok(status))) => return status,
        Ok(Ok(Err(error))) => format!("{error:#}"),
        Ok(Err(_)) => "Foreplan crashed. This is a bug in Foreplan. Please report it.".into(),
        Err(error) => format!("cannot start a thread: {error}"),
    };
    terminal::note(&format!("error: {failure}"));
    ExitCode::from(COULD_NOT_RUN)
}

fn run(command: CliCommand) -> anyhow::Result<ExitCode> {
    match command {
        CliCommand::Check(options) => commands::check::run(&options),
        CliCommand::Contract(options) => commands::contract::run(&options),
        CliCommand::Diff(options) => commands::diff::run(&options),
        CliCommand::Eval(options) => commands::eval::run(&options),
        CliCommand::Explain(options) => commands::explain::run(&options),
        CliCommand::Fetch(options) => commands::fetch::run(&options),
        CliCommand::Fmt(options) => commands::fmt::run(&options),
        CliCommand::Roots(options) => commands::roots::run(&options),
        CliCommand::Rule { id } => commands::rule::run(id.as_deref()),
        CliCommand::Schema(action) => commands::schema::run(&action),
        CliCommand::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut CommandLine::command(), "foreplan", &mut script);
            terminal::print(|output| output.write_all(&script)).map(|()| ExitCode::SUCCESS)
        }
        CliCommand::Server { stdio: _ } => server::run(),
    }
}

/// Evaluation recurses as deep as the configuration's references go.
fn analysis_thread() -> thread::Builder {
    thread::Builder::new().name("analysis".into()).stack_size(foreplan_analysis::STACK_SIZE)
}
