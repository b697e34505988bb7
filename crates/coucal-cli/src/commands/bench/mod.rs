//! `coucal bench`.

mod chart;
mod results;
mod tables;
mod trial;
mod workload;

use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::ValueHint;
use coucal::{Backend, Key};
use encoding_rs_io::DecodeReaderBytesBuilder;
use sysinfo::{CpuRefreshKind, RefreshKind, System};

use crate::{numbers, report};
use results::{Results, Trial};
use workload::Workload;

/// A table that fits in the L2 cache of any recent CPU, and one that does not.
const DEFAULT_SIZES: [usize; 2] = [100_000, 4_000_000];

/// Compare this CPU's backends, and check that they agree
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  coucal bench
  coucal bench --items 100k,4M --fpr 1%,0.01% --chart backends.svg
  coucal bench --batch 1,8,32,1024
  coucal bench --keys /usr/share/dict/words --json > here.json
  coucal bench --compare here.json there.json")]
pub struct Args {
    /// Use the lines of this file as keys, in place of integers
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    keys: Option<PathBuf>,
    /// How many keys to use, or a list such as 100k,4M [default: 100k,4M, or the whole file]
    #[arg(long, value_name = "N", value_parser = numbers::counts, allow_negative_numbers = true)]
    items: Option<numbers::List<usize>>,
    /// The false-positive rate, or a list such as 1%,0.01%
    #[arg(long, value_name = "P", default_value = "0.1%", value_delimiter = ',', value_parser = numbers::rate)]
    fpr: Vec<f64>,
    /// Also time lookups in calls of this many keys, or a list such as 1,8,32,1024
    #[arg(long, value_name = "N", value_parser = numbers::counts, allow_negative_numbers = true)]
    batch: Option<numbers::List<usize>>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Draw the batch lookup times into this SVG file
    #[arg(long, value_name = "FILE.svg", value_hint = ValueHint::FilePath)]
    chart: Option<PathBuf>,
    /// Measure nothing, and set two files made with --json side by side
    #[arg(long, num_args = 2, value_names = ["A.json", "B.json"], exclusive = true, value_hint = ValueHint::FilePath)]
    compare: Option<Vec<PathBuf>>,
}

impl Args {
    fn call_lengths(&self) -> &[usize] {
        self.batch.as_ref().map_or(&[], |list| &list.0)
    }
}

fn cpu() -> String {
    let system = System::new_with_specifics(RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing()));
    format!("{} ({})", system.cpus().first().map_or("", |cpu| cpu.brand().trim()), std::env::consts::ARCH)
}

fn read_results(path: &Path) -> Result<Results> {
    let file = File::open(path).with_context(|| format!("cannot read {}", path.display()))?;
    // PowerShell saves a command's output with a byte-order mark, or as UTF-16.
    let text = BufReader::new(DecodeReaderBytesBuilder::new().strip_bom(true).build(file));
    serde_json::from_reader(text)
        .with_context(|| format!("{} is not the output of coucal bench --json", path.display()))
}

fn at_each_rate<K: Key>(args: &Args, workload: &Workload<K>) -> Result<Vec<Trial>> {
    args.fpr.iter().map(|&rate| trial::run(workload, rate, args.call_lengths())).collect()
}

pub fn run(args: &Args) -> Result<()> {
    if let Some([first, second]) = args.compare.as_deref() {
        return tables::print_comparison(&read_results(first)?, &read_results(second)?);
    }
    let default_sizes = if args.keys.is_some() { &[usize::MAX][..] } else { &DEFAULT_SIZES };
    let sizes = args.items.as_ref().map_or(default_sizes, |list| &list.0);
    ensure!(!sizes.contains(&0), "--items must be at least 1");
    ensure!(!args.call_lengths().contains(&0), "--batch must be at least 1");
    args.chart.as_deref().map(report::check_chart_path).transpose()?;
    if cfg!(debug_assertions) {
        report::note("This is a debug build, so its times mean little. Use cargo run --release.");
    }
    let mut trials = Vec::new();
    for &items in sizes {
        trials.extend(match &args.keys {
            Some(path) => at_each_rate(args, &Workload::lines(path, items)?)?,
            None => at_each_rate(args, &Workload::integers(items)?)?,
        });
    }
    let (cpu, detected_backend, hash) = (cpu(), Backend::detect().to_string(), "XXH3-64".to_owned());
    let results =
        Results { cpu, detected_backend, hash, false_positive_rate: args.fpr[0], trials, backends_agree: true };
    if args.json {
        report::print_json(&results)?
    } else {
        tables::print(&results)?
    }
    let Some(path) = &args.chart else { return Ok(()) };
    chart::draw(path, &results).with_context(|| format!("cannot write the chart {}", path.display()))
}
