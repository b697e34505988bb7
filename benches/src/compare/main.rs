//! Measures coucal beside other filters and tools. `docs/performance.md` describes the method.

mod alternatives;
mod chart;
mod command_line;
#[allow(unsafe_code)]
mod entrants;
mod growth;
mod hashing;
mod peers;
mod report;
mod shapes;
mod threads;
mod timing;

use std::path::PathBuf;

use clap::Parser;

/// Measures coucal beside other filters and tools.
#[derive(Parser)]
enum Comparison {
    /// Lookups and inserts of integers, beside six other filters and the memory floor
    Peers {
        /// Numbers of keys
        #[arg(long, value_delimiter = ',', default_value = "120000,1000000,62000000")]
        sizes: Vec<usize>,
        /// Draw SVG charts into this folder
        #[arg(long)]
        charts: Option<PathBuf>,
        /// Leave out the other filters, for a quick look at coucal's own speed
        #[arg(long)]
        alone: bool,
    },
    /// Lookups of words and URLs, beside the same filters
    Strings {
        /// A word list
        #[arg(long, default_value = "/usr/share/dict/american-english-insane")]
        words: PathBuf,
    },
    /// Short batches beside single calls
    Short,
    /// GrowingFilter's size, rate and speed from 1,000 to 10M keys
    Growth,
    /// ConcurrentFilter, alone and beside a writer
    Threads,
    /// BloomFilter beside fastbloom
    Bloom,
    /// CuckooMap beside HashMap
    Map,
    /// What slots, candidates and fingerprint width do to load, rate and insert time
    Shapes,
    /// The command line beside grep -Fxf. Needs GNU time
    CommandLine {
        /// The binary to measure
        #[arg(long, default_value = "target/release/coucal")]
        coucal: PathBuf,
    },
}

fn main() -> anyhow::Result<()> {
    let comparison = Comparison::parse();
    println!("CPU: {}. Detected backend: {}. Hash: XXH3-64.", report::cpu(), coucal::Backend::detect());
    match comparison {
        Comparison::Peers { sizes, charts, alone } => peers::integers(&sizes, charts.as_deref(), alone)?,
        Comparison::Strings { words } => peers::strings(&words)?,
        Comparison::Short => peers::short_batches()?,
        Comparison::Growth => growth::run()?,
        Comparison::Threads => threads::run()?,
        Comparison::Bloom => alternatives::bloom()?,
        Comparison::Map => alternatives::map(),
        Comparison::Shapes => shapes::run()?,
        Comparison::CommandLine { coucal } => command_line::run(&coucal)?,
    }
    Ok(())
}
