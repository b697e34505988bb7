//! The `coucal` command line.

mod commands;
mod exact;
mod filter;
mod input;
mod lock;
mod mapped;
mod numbers;
mod output;
mod report;
mod store;

use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::{CommandFactory, Parser};

use coucal::Backend;

use commands::{bench, build, dedup, info, merge, patch, plan, query, update};

/// Build, query and update cuckoo filters: small sets that can delete and never lose a key.
#[derive(Parser)]
#[command(
    name = "coucal",
    version,
    after_help = "\
Examples:
  coucal build blocked.txt -o blocked.coucal
  coucal query blocked.coucal urls.txt
  tail -f access.log | coucal dedup --field 1
  coucal plan --items 200M --fpr 0.1% --deletes
  coucal bench

Every error exits with status 2."
)]
enum Command {
    Build(build::Args),
    Query(query::Args),
    Dedup(dedup::Args),
    Add(update::AddArgs),
    Remove(update::RemoveArgs),
    Update(update::UpdateArgs),
    Diff(patch::DiffArgs),
    Apply(patch::ApplyArgs),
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

/// The library ignores a `COUCAL_BACKEND` that it cannot use, which would spoil a comparison unnoticed.
fn check_backend_variable() -> Result<()> {
    let Some(name) = std::env::var_os("COUCAL_BACKEND").filter(|name| !name.is_empty()) else { return Ok(()) };
    let backend: Backend = name.to_string_lossy().parse().with_context(|| format!("COUCAL_BACKEND is {name:?}"))?;
    let available: Vec<String> = Backend::available().map(|backend| backend.to_string()).collect();
    let (is_available, names) = (available.contains(&backend.to_string()), available.join(", "));
    ensure!(is_available, "COUCAL_BACKEND is {backend}, but this CPU runs only {names}");
    Ok(())
}

fn run(command: Command) -> Result<ExitCode> {
    check_backend_variable()?;
    match command {
        Command::Query(args) => return query::run(&args),
        Command::Build(args) => build::run(&args),
        Command::Add(args) => update::add(&args),
        Command::Remove(args) => update::remove(&args),
        Command::Update(args) => update::update(&args),
        Command::Dedup(args) => dedup::run(&args),
        Command::Diff(args) => patch::diff(&args),
        Command::Apply(args) => patch::apply(&args),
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
