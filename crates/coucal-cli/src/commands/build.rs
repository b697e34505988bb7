//! `coucal build`.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::{ValueEnum, ValueHint};
use coucal::{FilterKind, KeyType, Layout};

use crate::filter::{self, Settings};
use crate::keys::KeyParser;
use crate::lines::Lines;
use crate::store::{self, Lock};
use crate::{numbers, report};

#[derive(Clone, Copy, ValueEnum)]
enum KindName {
    /// Deletes, and is the fastest
    Cuckoo,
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

#[derive(Clone, Copy, ValueEnum)]
enum KeyTypeName {
    /// A line is its bytes, so a Rust caller finds the line 42 as "42"
    Text,
    /// A line is a decimal number, so a Rust caller finds the line 42 as 42u64
    U64,
    /// A line is an IPv4 or IPv6 address, however it is spelled
    Ip,
}

/// Build a filter file from a list of keys
#[derive(clap::Args)]
#[command(after_help = "\
Keys are exact: nothing is trimmed and case matters. Line ends, byte-order marks and empty lines
are not keys, and a repeated line counts once.

Examples:
  coucal build blocked.txt -o blocked.coucal
  coucal build ids.txt -o ids.coucal --key-type u64 --fpr 0.01% --capacity 5M
  cut -f1 visits.tsv | coucal build -o seen.coucal --growing")]
pub struct Args {
    /// One key a line. Absent or - means standard input
    #[arg(value_hint = ValueHint::FilePath)]
    keys: Option<PathBuf>,
    /// The filter file to write
    #[arg(short, long, value_name = "FILTER", value_hint = ValueHint::FilePath)]
    output: PathBuf,
    /// The false-positive rate, as 0.001, 1e-3 or 0.1%
    #[arg(long, value_name = "P", default_value = "0.1%", value_parser = numbers::rate, allow_negative_numbers = true)]
    fpr: f64,
    /// How many keys must fit, as 5M or 5,000,000 [default: the keys given, and a few more]
    #[arg(long, value_name = "N", value_parser = numbers::count, allow_negative_numbers = true)]
    capacity: Option<usize>,
    /// The kind of filter
    #[arg(long, default_value = "cuckoo")]
    kind: KindName,
    /// Make a cuckoo filter that grows as keys are added
    #[arg(long)]
    growing: bool,
    /// How a cuckoo filter stores its entries
    #[arg(long)]
    layout: Option<LayoutName>,
    /// The seed of the hash. Keep it secret if others choose the keys
    #[arg(long, value_name = "S", default_value = "0", value_parser = numbers::seed)]
    seed: u64,
    /// What a line is. It is saved in the file, and the other commands follow it
    #[arg(long, default_value = "text")]
    key_type: KeyTypeName,
}

impl Args {
    fn settings(&self, capacity: usize) -> Result<Settings> {
        let kind = match self.kind {
            KindName::Cuckoo if self.growing => FilterKind::Growing,
            KindName::Cuckoo => FilterKind::Cuckoo,
            _ if self.growing => bail!("--growing is for cuckoo filters; a Bloom filter cannot grow"),
            _ if self.layout.is_some() => bail!("--layout is for cuckoo filters; a Bloom filter has only one"),
            KindName::Bloom => FilterKind::Bloom,
            KindName::CountingBloom => FilterKind::CountingBloom,
        };
        let layout = if let Some(LayoutName::SemiSorted) = self.layout { Layout::SemiSorted } else { Layout::Packed };
        let key_type = match self.key_type {
            KeyTypeName::Text => KeyType::Text,
            KeyTypeName::U64 => KeyType::U64,
            KeyTypeName::Ip => KeyType::Ip,
        };
        Ok(Settings {
            kind,
            layout,
            capacity,
            grow_to: 0,
            rate: self.fpr,
            parser: KeyParser { key_type, seed: self.seed },
        })
    }
}

pub fn run(args: &Args) -> Result<()> {
    // Wrong settings are refused before a long list is read. The table's pages are never touched.
    let settings = args.settings(args.capacity.unwrap_or(0))?;
    let parser = settings.build().map(|_| settings.parser)?;
    store::check_apart(&args.output, args.keys.as_deref())?;
    store::check_replaceable(&args.output)?;

    let keys = parser.distinct(Lines::open(args.keys.as_deref())?)?;
    let capacity = args.capacity.unwrap_or(keys.len() + (keys.len() / 1000).max(100));
    ensure!(
        args.growing || keys.len() <= capacity,
        "the list has {} distinct keys, more than --capacity {capacity}; raise it, leave it out, or add --growing",
        report::number(keys.len())
    );
    let mut filter = args.settings(capacity)?.build()?;
    filter::insert_all(&mut filter, &keys).context("the keys collide under this seed; choose another --seed")?;
    drop(keys);
    Lock::take(&args.output)?.save(&filter, "built")
}
