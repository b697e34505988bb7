//! `coucal diff` and `coucal apply`.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use clap::ValueHint;
use coucal::PatchError;
use coucal::front_end::PATCH_MAGIC;

use crate::lock::Lock;
use crate::{input, report, store};

/// Write the patch that turns one filter into another with the same settings
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  coucal build today.txt -o today.coucal --like yesterday.coucal
  coucal diff yesterday.coucal today.coucal -o today.patch")]
pub struct DiffArgs {
    /// The filter that the patch will apply to
    #[arg(value_hint = ValueHint::FilePath)]
    old: PathBuf,
    /// The filter whose contents it will leave
    #[arg(value_hint = ValueHint::FilePath)]
    new: PathBuf,
    /// The patch file to write
    #[arg(short, long, value_name = "PATCH", value_hint = ValueHint::FilePath)]
    output: PathBuf,
}

/// Apply a patch to a filter file, in one step or not at all
#[derive(clap::Args)]
#[command(after_help = "\
A patch that is applied twice, out of order or to the wrong filter is refused.

Example:
  coucal apply blocked.coucal today.patch")]
pub struct ApplyArgs {
    /// The filter file, which is replaced in one step
    #[arg(value_hint = ValueHint::FilePath)]
    filter: PathBuf,
    /// The patch, or - for standard input
    #[arg(value_hint = ValueHint::FilePath)]
    patch: PathBuf,
}

pub fn diff(args: &DiffArgs) -> Result<()> {
    store::check_holds_only(&args.output, &PATCH_MAGIC, "patch")?;
    let (old, new) = (store::load(&args.old, None)?, store::load(&args.new, None)?);
    let patch = old.diff(&new).map_err(|error| match error {
        PatchError::Mismatch { .. } => anyhow!("{error}; build the new one with --like {}", args.old.display()),
        error => error.into(),
    })?;
    Lock::take(&args.output)?.write_with(&|mut file| file.write_all(&patch))?;
    report::note(format_args!("{}: a patch of {}", args.output.display(), report::bytes(patch.len() as u64)));
    Ok(())
}

pub fn apply(args: &ApplyArgs) -> Result<()> {
    store::header(&args.filter, Some(&args.patch))?;
    let mut patch = Vec::new();
    let read = match input::named_file(&args.patch) {
        Some(path) => File::open(path).and_then(|mut file| file.read_to_end(&mut patch)),
        None => io::stdin().read_to_end(&mut patch),
    };
    read.with_context(|| format!("cannot read the patch {}", args.patch.display()))?;
    let (lock, mut filter) = (Lock::take(&args.filter)?, store::load(&args.filter, None)?);
    let failed = || format!("cannot apply {}, so {} is unchanged", args.patch.display(), args.filter.display());
    filter.apply(&patch).with_context(failed)?;
    lock.save(&filter, "patched")
}
