//! `coucal add` and `coucal remove`.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use clap::ValueHint;
use coucal::{AnyFilter, FileHeader, Filter, FilterKind, FilterMut, InsertError, Prehashed};

use crate::filter::{self, STEP};
use crate::keys::KeyParser;
use crate::lines::Lines;
use crate::report;
use crate::store::{self, Lock};

pub const ADD_HELP: &str = "\
All the keys go in, or none. A repeated line counts once, but a key from an earlier run gets a
second copy, and each copy needs its own remove.

Examples:
  coucal add blocked.coucal new.txt
  echo evil.example | coucal add blocked.coucal";

pub const REMOVE_HELP: &str = "\
Only remove keys that you added. A key that was never added may be a false positive, and removing
it takes out the entry of another key, which is then no longer found. The filter cannot tell.

Examples:
  coucal remove blocked.coucal pardoned.txt
  echo good.example | coucal remove blocked.coucal";

#[derive(clap::Args)]
pub struct Args {
    /// The filter file, which is replaced in one step
    #[arg(value_hint = ValueHint::FilePath)]
    filter: PathBuf,
    /// One key a line. Absent or - means standard input
    #[arg(value_hint = ValueHint::FilePath)]
    keys: Option<PathBuf>,
}

impl Args {
    /// Reads the keys and only then locks and loads the filter, so that a slow pipe holds up no other run.
    fn begin(&self, header: FileHeader) -> Result<(Vec<Prehashed>, Lock<'_>, AnyFilter)> {
        let parser = KeyParser { key_type: header.key_type(), seed: header.seed() };
        let keys = parser.distinct(Lines::open(self.keys.as_deref())?)?;
        let (lock, filter) = (Lock::take(&self.filter)?, store::load(&self.filter, None)?);
        let same = KeyParser::of(&filter) == parser && filter.kind() == header.kind();
        ensure!(
            same,
            "{} was rebuilt with other settings while the keys were read; run this again",
            self.filter.display()
        );
        Ok((keys, lock, filter))
    }
}

/// The flags of `build` that repeat a filter's settings, with room for twice `keys`.
fn rebuild_flags(filter: &AnyFilter, keys: usize) -> String {
    let kind = filter.kind();
    let shape = match filter::layout(filter) {
        Some(layout) if kind == FilterKind::Growing => format!("--growing --layout {layout}"),
        Some(layout) => format!("--layout {layout}"),
        None => format!("--kind {kind}"),
    };
    let seed = if filter.seed() == 0 { "" } else { " --seed SEED" };
    format!(
        "--capacity {} --fpr {} {shape} --key-type {}{seed}",
        keys.saturating_mul(2),
        filter.false_positive_rate(),
        filter.key_type()
    )
}

pub fn add(args: &Args) -> Result<()> {
    let (keys, lock, mut filter) = args.begin(store::header(&args.filter, args.keys.as_deref())?)?;
    let (name, held) = (args.filter.display(), filter.len());
    let problem = match filter::insert_all(&mut filter, &keys) {
        Ok(()) if !filter::is_overfull(&filter) => {
            return lock.save(&filter, &format!("added {}", report::keys(keys.len())));
        }
        Ok(()) | Err(InsertError::Full) => format!(
            "is too full to add {}: it holds {} and its capacity is {}",
            report::keys(keys.len()),
            report::number(held),
            report::number(filter.capacity())
        ),
        Err(InsertError::TooManyCopies) => {
            "holds too many copies of one of these keys, since each add stores another".to_owned()
        }
        Err(cause) => format!("cannot grow: {cause}"),
    };
    bail!(
        "{name} {problem}. The file is unchanged.\nRebuild it with room, from a list of all its keys, old and new:\n  \
         coucal build KEYS -o FILTER {}\nA cuckoo filter built with --growing makes its own room.",
        rebuild_flags(&filter, held.saturating_add(keys.len()))
    )
}

pub fn remove(args: &Args) -> Result<()> {
    let header = store::header(&args.filter, args.keys.as_deref())?;
    ensure!(
        header.kind() != FilterKind::Bloom,
        "{} is a Bloom filter, which cannot remove keys: they share bits, so clearing one key's bits would lose \
         others. Rebuild it without those keys, or with --kind cuckoo or --kind counting-bloom, which can remove",
        args.filter.display()
    );
    let (keys, lock, mut filter) = args.begin(header)?;
    let progress = report::progress("removing", Some(keys.len().div_ceil(STEP) as u64));
    let removed: usize = progress.wrap_iter(keys.chunks(STEP)).map(|keys| filter.remove_many(keys)).sum();
    if let AnyFilter::Growing(growing) = &mut filter
        && growing.load_factor() < 0.25
    {
        growing.shrink_to_fit();
    }
    lock.save(&filter, &format!("removed {}, {} absent", report::keys(removed), report::number(keys.len() - removed)))
}
