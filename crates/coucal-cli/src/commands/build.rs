//! `coucal build`.

use std::path::PathBuf;

use anyhow::{Result, anyhow, bail, ensure};
use clap::{ValueEnum, ValueHint};
use coucal::{AnyFilter, FilterKind, Layout, Prehashed};

use crate::filter::{self, Settings};
use crate::input::{KeyParser, KeyTypeName, Lists, Order, ReadOptions};
use crate::lock::Lock;
use crate::{numbers, report, store};

#[derive(Clone, Copy, ValueEnum)]
enum KindName {
    /// Deletes, and is smaller than a Bloom filter at low rates
    Cuckoo,
    /// Deletes, and reads one cache line a lookup: 30% larger, and faster when too large for the CPU's cache
    Blocked,
    /// Cannot delete; smaller than a cuckoo filter at most rates above 1.1%
    Bloom,
    /// Deletes, at four times the size of a Bloom filter
    CountingBloom,
}

#[derive(Clone, Copy, ValueEnum)]
enum LayoutName {
    /// The default, and the faster
    Packed,
    /// One bit a key smaller
    SemiSorted,
}

/// Build a filter file from a list of keys
#[derive(clap::Args)]
#[command(after_help = "\
Text keys are exact unless an option says otherwise. Line ends, byte-order marks and empty lines
are not keys, and a repeated key counts once. Lists may be compressed with gzip, bzip2, xz or zstd.

Examples:
  coucal build blocked.txt -o blocked.coucal
  coucal build ids.txt -o ids.coucal --key-type u64 --fpr 0.01% --capacity 5M
  coucal build hosts.gz -o hosts.coucal --field 2 --comments --ignore-case --headroom 20%
  coucal build users.csv -o emails.coucal --csv --field email --growing")]
pub struct Args {
    /// Lists of keys. None, or -, means standard input
    #[arg(value_hint = ValueHint::FilePath)]
    keys: Vec<PathBuf>,
    /// The filter file to write
    #[arg(short, long, value_name = "FILTER", value_hint = ValueHint::FilePath)]
    output: PathBuf,
    /// The false-positive rate, as 0.001, 1e-3 or 0.1%
    #[arg(long, value_name = "P", default_value = "0.1%", value_parser = numbers::rate, allow_negative_numbers = true)]
    fpr: f64,
    /// How many keys must fit, as 5M or 5,000,000 [default: the keys given, and a few more]
    #[arg(long, value_name = "N", value_parser = numbers::count, allow_negative_numbers = true)]
    capacity: Option<usize>,
    /// Leave room for this many more keys than the lists have, as 20%
    #[arg(long, value_name = "PERCENT", value_parser = numbers::headroom, conflicts_with = "capacity")]
    headroom: Option<f64>,
    /// Fail, and keep the old file, if the lists have fewer distinct keys than this
    #[arg(long, value_name = "N", value_parser = numbers::count)]
    min_keys: Option<usize>,
    /// The kind of filter
    #[arg(long, default_value = "cuckoo")]
    kind: KindName,
    /// Make a cuckoo filter that grows as keys are added
    #[arg(long)]
    growing: bool,
    /// Make a growing filter that is at its smallest and fastest up to this many keys. It can grow past that
    #[arg(long, value_name = "N", value_parser = numbers::count)]
    grow_to: Option<usize>,
    /// How a cuckoo filter stores its entries
    #[arg(long)]
    layout: Option<LayoutName>,
    /// The seed of the hash. Keep it secret if others choose the keys
    #[arg(long, value_name = "S", default_value = "0", value_parser = numbers::seed)]
    seed: u64,
    /// What a key is. It is saved in the file, and the other commands follow it
    #[arg(long, default_value = "text")]
    key_type: KeyTypeName,
    /// Treat text keys that differ only in case as one. This is saved in the file too
    #[arg(long)]
    ignore_case: bool,
    #[command(flatten)]
    reading: ReadOptions,
}

impl Args {
    fn settings(&self, capacity: usize) -> Result<Settings> {
        let grows = self.growing || self.grow_to.is_some();
        let kind = match self.kind {
            KindName::Cuckoo if grows => FilterKind::Growing,
            KindName::Cuckoo => FilterKind::Cuckoo,
            _ if grows => bail!("--growing and --grow-to are for --kind cuckoo; a Bloom or blocked filter cannot grow"),
            _ if self.layout.is_some() => {
                bail!("--layout is for --kind cuckoo; a Bloom or blocked filter has only one")
            }
            KindName::Blocked => FilterKind::Blocked,
            KindName::Bloom => FilterKind::Bloom,
            KindName::CountingBloom => FilterKind::CountingBloom,
        };
        let layout = if let Some(LayoutName::SemiSorted) = self.layout { Layout::SemiSorted } else { Layout::Packed };
        let parser = KeyParser { key_type: self.key_type.key_type(self.ignore_case), seed: self.seed };
        Ok(Settings { kind, layout, capacity, grow_to: self.grow_to.unwrap_or(0), rate: self.fpr, parser })
    }

    fn capacity_for(&self, keys: usize) -> usize {
        let room = self.headroom.map_or((keys / 1000).max(100), |share| (keys as f64 * share).ceil() as usize);
        // Shards with one --grow-to must have the same settings to merge, whatever each one holds.
        self.capacity.or(self.grow_to.map(|most| most.min(1000))).unwrap_or(keys.saturating_add(room))
    }

    /// An empty or short list is what a download that failed leaves.
    fn check_enough(&self, keys: usize) -> Result<()> {
        let (name, least) = (self.output.display(), self.min_keys.unwrap_or(0));
        ensure!(
            keys >= least,
            "the list has {}, fewer than --min-keys {least}; {name} is unchanged",
            report::keys(keys)
        );
        if keys == 0 && self.capacity.is_none() && self.min_keys.is_none() {
            let outcome = if self.output.exists() { "is replaced by" } else { "will be" };
            report::note(format_args!(
                "warning: the list has no keys, so {name} {outcome} an empty filter; --min-keys 1 makes this an error"
            ));
        }
        Ok(())
    }
}

fn build(settings: Settings, keys: &[Prehashed]) -> Result<AnyFilter> {
    if settings.kind == FilterKind::Cuckoo {
        return settings.build_cuckoo_from(keys);
    }
    let mut filter = settings.build()?;
    filter::insert_all(&mut filter, keys).map_err(|cause| match settings.kind {
        FilterKind::Growing => anyhow!("the filter cannot grow further: {}", filter::growth_problem(cause)),
        _ => anyhow!(cause).context("the keys collide under this seed; choose another --seed"),
    })?;
    Ok(filter)
}

pub fn run(args: &Args) -> Result<()> {
    // Wrong settings and paths are refused before a long list is read. The table's pages are never touched.
    let settings = args.settings(args.capacity_for(0))?;
    let Settings { kind, parser, .. } = settings.build().map(|_| settings)?;
    store::check_apart(&args.output, &args.keys)?;
    store::check_replaceable(&args.output)?;

    let lists = Lists { paths: &args.keys, options: &args.reading, parser, shows_progress: true };
    let keys = lists.distinct(if kind == FilterKind::Cuckoo { Order::Rising } else { Order::Scattered })?;
    args.check_enough(keys.len())?;
    let capacity = args.capacity_for(keys.len());
    ensure!(
        kind == FilterKind::Growing || keys.len() <= capacity,
        "the list has {} distinct keys, more than --capacity {capacity}; raise it, leave it out, or add --growing",
        report::number(keys.len())
    );
    let filter = build(args.settings(capacity)?, &keys)?;
    drop(keys);
    Lock::take(&args.output)?.save(&filter, "built")
}
