//! `coucal query`.

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::ValueHint;
use coucal::Filter;
use indicatif::ProgressDrawTarget;

use crate::keys::KeyParser;
use crate::lines::Lines;
use crate::{report, store};

/// Print the lines that may be in a filter
#[derive(clap::Args)]
#[command(after_help = "\
A line that is not printed is certainly absent. One that is printed is wrong at the filter's rate.
The status is 0 if a line was selected, 1 if none was, and 2 on an error.

Examples:
  coucal query blocked.coucal urls.txt
  coucal query seen.coucal --invert --count < today.txt
  tail -f access.log | coucal query blocked.coucal")]
pub struct Args {
    /// The filter file
    #[arg(value_hint = ValueHint::FilePath)]
    filter: PathBuf,
    /// One key a line. Absent or - means standard input
    #[arg(value_hint = ValueHint::FilePath)]
    keys: Option<PathBuf>,
    /// Select the lines that are certainly absent
    #[arg(short = 'v', long)]
    invert: bool,
    /// Print only how many lines were selected
    #[arg(short, long)]
    count: bool,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let filter = store::load(&args.filter, args.keys.as_deref())?;
    let mut lines = Lines::open(args.keys.as_deref())?;
    let (list, mut stdout) = (lines.name.clone(), io::stdout().lock());
    if stdout.is_terminal() && !args.count {
        lines.progress.set_draw_target(ProgressDrawTarget::hidden());
    }
    let (mut hashes, mut found, mut output, mut selected) = (Vec::new(), Vec::new(), Vec::new(), 0u64);
    lines.for_each_block(|lines| {
        hashes.clear();
        output.clear();
        // The lines before a bad one are answered, wherever the reads happen to end.
        let all_keys = KeyParser::of(&filter).hash(&list, lines, &mut hashes);
        found.resize(hashes.len(), false);
        filter.contains_many(&hashes, &mut found);
        for (line, _) in lines.iter().zip(&found).filter(|&(_, &found)| found != args.invert) {
            selected += 1;
            if !args.count {
                output.extend_from_slice(line.bytes);
                output.push(b'\n');
            }
        }
        stdout.write_all(&output).and_then(|()| stdout.flush()).context("cannot write the output")?;
        all_keys
    })?;
    if args.count {
        report::print(selected)?;
    }
    Ok(ExitCode::from(u8::from(selected == 0)))
}
