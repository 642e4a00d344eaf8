//! The `foreplan` command: the checker, the language server, and all access to the disk.

mod arguments;
mod base;
mod cache;
mod commands;
mod discover;
mod disk;
mod download;
mod environment;
mod fix;
mod output;
mod schema_cache;
mod server;
mod terminal;
mod write;

use std::process::ExitCode;
use std::thread;

use clap::{CommandFactory, Parser};

use arguments::{Arguments, Command};

const COULD_NOT_RUN: u8 = 2;

// Evaluation makes millions of small values, on which the system's allocator spent a quarter of the time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs the command that this process's arguments name.
pub fn main() -> ExitCode {
    let command = Arguments::parse().command;
    let failure = match analysis_thread().spawn(|| run(command)).map(thread::JoinHandle::join) {
        Ok(Ok(Ok(status))) => return status,
        Ok(Ok(Err(error))) => format!("{error:#}"),
        Ok(Err(_)) => "Foreplan crashed. This is a bug in Foreplan. Please report it.".into(),
        Err(error) => format!("cannot start a thread: {error}"),
    };
    terminal::note(&format!("error: {failure}"));
    ExitCode::from(COULD_NOT_RUN)
}

fn run(command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Check(options) => commands::check::run(&options),
        Command::Contract(options) => commands::contract::run(&options),
        Command::Diff(options) => commands::diff::run(&options),
        Command::Eval(options) => commands::eval::run(&options),
        Command::Explain(options) => commands::explain::run(&options),
        Command::Fetch(options) => commands::fetch::run(&options),
        Command::Fmt(options) => commands::fmt::run(&options),
        Command::Rule { id } => commands::rule::run(id.as_deref()),
        Command::Schema(action) => commands::schema::run(&action),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "foreplan", &mut script);
            terminal::print(|output| output.write_all(&script)).map(|()| ExitCode::SUCCESS)
        }
        Command::Server { stdio: _ } => server::run(),
    }
}

/// Evaluation recurses as deep as the configuration's references go.
fn analysis_thread() -> thread::Builder {
    thread::Builder::new().name("analysis".into()).stack_size(foreplan_analysis::STACK_SIZE)
}
