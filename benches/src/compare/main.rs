//! Measures coucal beside other filters and tools. `docs/performance.md` describes the method.

mod alternatives;
mod chart;
mod command_line;
mod contestants;
#[allow(unsafe_code)]
mod entrants;
mod expiring;
mod growth;
mod hashing;
#[allow(unsafe_code)]
mod hot_path;
mod lines;
mod paths;
mod peers;
mod release;
mod repeats;
mod shapes;
mod short;
#[allow(unsafe_code)]
mod split_block;
mod threads;
mod windows;

use std::path::PathBuf;

use clap::Parser;
use coucal_benches::report;

/// Measures coucal beside other filters and tools.
#[derive(Parser)]
enum Comparison {
    /// Lookups and inserts of integers, beside other filters and the memory floor
    Peers {
        /// Numbers of keys
        #[arg(long, value_delimiter = ',', default_value = "120000,1000000,62000000")]
        sizes: Vec<usize>,
        /// Draw SVG charts into this folder
        #[arg(long)]
        charts: Option<PathBuf>,
        /// Only the detected backend and the strongest rivals, which takes much less time
        #[arg(long)]
        few: bool,
    },
    /// Lookups of words and URLs, beside the same filters
    Strings {
        /// A word list
        #[arg(long, default_value = "/usr/share/dict/american-english-insane")]
        words: PathBuf,
    },
    /// One key for each request, and calls of a few keys, in large filters of every kind and beside other filters
    HotPath {
        /// The number of keys
        #[arg(long, default_value = "62000000")]
        size: usize,
        /// Only the filters whose names contain this
        #[arg(long, default_value = "")]
        only: String,
        /// Draw an SVG chart into this file
        #[arg(long)]
        chart: Option<PathBuf>,
    },
    /// Calls of a few keys beside single calls, and one key in many filters, all in the cache
    Short,
    /// Other rates, layouts, key types and forms of batch, each beside the default
    Paths,
    /// Both layouts of BlockedFilter beside CuckooFilter, with removals and inserts at capacity
    Lines {
        /// Numbers of keys
        #[arg(long, value_delimiter = ',', default_value = "120000,62000000")]
        sizes: Vec<std::num::NonZero<usize>>,
    },
    /// Merging, beside inserting the keys again
    Merging,
    /// This code beside the last release, which is built from the repository's history
    Release {
        /// Only the jobs whose titles contain this
        #[arg(default_value = "")]
        only: String,
    },
    /// Inserts of keys that repeat, beside distinct keys
    Repeats,
    /// Lookups of text in a filter that ignores case, beside a plain one
    IgnoreCase,
    /// build_from beside insert_many, with 62M keys
    Building,
    /// GrowingFilter's size, rate and longest insert from 1,000 to 100M keys
    Growth,
    /// GrowingFilter's lookups at 10M keys, beside a fixed filter's
    Grown,
    /// The same at 100M keys
    GrownLarge,
    /// Changes to a ConcurrentGrowingFilter of up to 320M keys while a snapshot is alive
    Snapshot,
    /// GrowingFilter's size and longest insert under other settings and loads
    GrowthSettings,
    /// ExpiringFilter beside other ways to forget keys
    Expiring {
        /// Keys a window
        #[arg(long, value_delimiter = ',', default_value = "120000,10000000")]
        sizes: Vec<usize>,
    },
    /// ConcurrentGrowingFilter's writers and reader
    GrowingThreads,
    /// ConcurrentFilter, alone and beside a writer
    Threads,
    /// BloomFilter beside fastbloom
    Bloom,
    /// CuckooMap beside HashMap
    Map,
    /// What slots, candidates and fingerprint width do to load, rate and insert time
    Shapes,
    /// The command line beside other ways to drop repeats. Needs GNU time, gawk, huniq and runiq
    CommandLine {
        /// The binary to measure
        #[arg(long, default_value = "target/release/coucal")]
        coucal: PathBuf,
        /// An older binary to measure beside it
        #[arg(long)]
        release: Option<PathBuf>,
    },
}

fn main() -> anyhow::Result<()> {
    let comparison = Comparison::parse();
    println!("CPU: {}. Detected backend: {}. Hash: XXH3-64.", report::cpu(), coucal::Backend::detect());
    match comparison {
        Comparison::Peers { sizes, charts, few } => peers::integers(&sizes, charts.as_deref(), few)?,
        Comparison::Strings { words } => peers::strings(&words)?,
        Comparison::HotPath { size, only, chart } => hot_path::run(size, &only, chart.as_deref())?,
        Comparison::Short => short::run()?,
        Comparison::Paths => paths::in_cache(),
        Comparison::Lines { sizes } => sizes.into_iter().for_each(|size| lines::run(size.get())),
        Comparison::Merging => paths::merging(),
        Comparison::Release { only } => release::run(&only)?,
        Comparison::Repeats => repeats::run()?,
        Comparison::IgnoreCase => paths::ignoring_case(),
        Comparison::Building => paths::building(),
        Comparison::Growth => growth::sizes()?,
        Comparison::Grown => growth::speed()?,
        Comparison::GrownLarge => growth::large()?,
        Comparison::GrowthSettings => growth::settings()?,
        Comparison::Snapshot => growth::snapshot()?,
        Comparison::Expiring { sizes } => {
            sizes.into_iter().try_for_each(|size| expiring::run(size, size <= 1_000_000))?
        }
        Comparison::GrowingThreads => threads::growing()?,
        Comparison::Threads => threads::run()?,
        Comparison::Bloom => alternatives::bloom()?,
        Comparison::Map => alternatives::map(),
        Comparison::Shapes => shapes::run()?,
        Comparison::CommandLine { coucal, release } => command_line::run(&coucal, release.as_deref())?,
    }
    Ok(())
}
