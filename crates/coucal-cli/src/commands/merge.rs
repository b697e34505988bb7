//! `coucal merge`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::ValueHint;
use coucal::Filter;

use crate::lock::Lock;
use crate::{filter, report, store};

/// Join filters that were built with the same settings
#[derive(clap::Args)]
#[command(after_help = "\
A key in two filters is held twice. Build shards with --capacity set to the combined total, and
all other settings the same. Growing filters merge up to 16M keys in all, or their --grow-to.

Example:
  coucal build a.txt -o a.coucal --capacity 2M
  coucal build b.txt -o b.coucal --capacity 2M
  coucal merge a.coucal b.coucal -o all.coucal")]
pub struct Args {
    /// The filter files
    #[arg(required = true, value_name = "FILTER", value_hint = ValueHint::FilePath)]
    filters: Vec<PathBuf>,
    /// The filter file to write, which may be one of the others
    #[arg(short, long, value_name = "FILTER", value_hint = ValueHint::FilePath)]
    output: PathBuf,
}

pub fn run(args: &Args) -> Result<()> {
    store::check_replaceable(&args.output)?;
    let lock = Lock::take(&args.output)?;
    let progress = report::progress("merging", Some(args.filters.len() as u64));
    let mut merged = store::load(&args.filters[0], None)?;
    for path in &args.filters[1..] {
        progress.inc(1);
        let other = store::load(path, None)?;
        let failed = || format!("cannot merge {} into {}", path.display(), args.filters[0].display());
        merged.merge(&other).with_context(failed)?;
    }
    drop(progress);
    ensure!(
        !filter::is_overfull(&merged),
        "together the filters hold {}, too many for their capacity of {} to keep its rate; \
         build shards, each with --capacity set to the combined total",
        report::keys(merged.len()),
        report::number(merged.capacity())
    );
    lock.save(&merged, "merged")
}
