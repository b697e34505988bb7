//! The `coucal` command line.

mod commands;
mod filter;
mod keys;
mod lines;
mod numbers;
mod report;
mod store;

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};

use commands::{bench, build, info, merge, plan, query, update};

/// Build, query and update cuckoo filters: small sets that can delete and never lose a key.
#[derive(Parser)]
#[command(
    name = "coucal",
    version,
    after_help = "\
Examples:
  coucal build blocked.txt -o blocked.coucal
  coucal query blocked.coucal urls.txt
  coucal plan --items 200M --fpr 0.1% --deletes
  coucal bench

Every error exits with status 2."
)]
enum Command {
    Build(build::Args),
    Query(query::Args),
    /// Add keys to a filter file
    #[command(after_help = update::ADD_HELP)]
    Add(update::Args),
    /// Remove keys that were added to a filter file. Removing others can lose keys
    #[command(after_help = update::REMOVE_HELP)]
    Remove(update::Args),
    Merge(merge::Args),
    Info(info::Args),
    Plan(plan::Args),
    Bench(bench::Args),
    /// Print a completion script for a shell
    #[command(after_help = "Example:\n  coucal completions bash > ~/.local/share/bash-completion/completions/coucal")]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

fn completions(shell: clap_complete::Shell) -> Result<()> {
    // The generator panics when a write fails, as on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Command::command(), "coucal", &mut script);
    Ok(io::stdout().write_all(&script)?)
}

fn run(command: Command) -> Result<ExitCode> {
    match command {
        Command::Query(args) => return query::run(&args),
        Command::Build(args) => build::run(&args),
        Command::Add(args) => update::add(&args),
        Command::Remove(args) => update::remove(&args),
        Command::Merge(args) => merge::run(&args),
        Command::Info(args) => info::run(&args),
        Command::Plan(args) => plan::run(&args),
        Command::Bench(args) => bench::run(&args),
        Command::Completions { shell } => completions(shell),
    }
    .map(|()| ExitCode::SUCCESS)
}

fn main() -> ExitCode {
    run(Command::parse()).unwrap_or_else(|error| {
        if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        report::note(format_args!("coucal: {error:#}"));
        ExitCode::from(2)
    })
}
