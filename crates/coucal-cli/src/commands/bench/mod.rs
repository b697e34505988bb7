//! `coucal bench`.

mod trial;
mod workload;

use std::path::PathBuf;

use anyhow::Result;
use clap::ValueHint;
use coucal::Backend;
use serde::Serialize;
use sysinfo::{CpuRefreshKind, RefreshKind, System};

use crate::{numbers, report};
use trial::{RATE, Row, Trial};
use workload::Workload;

/// A table that fits in the L2 cache of any recent CPU, and one that does not.
const DEFAULT_SIZES: [usize; 2] = [100_000, 4_000_000];

/// Compare this CPU's backends, and check that they agree
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  coucal bench\n  coucal bench --items 50M\n  coucal bench --keys /usr/share/dict/words --json"
)]
pub struct Args {
    /// Use the lines of this file as keys, in place of integers
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    keys: Option<PathBuf>,
    /// How many keys to use [default: 100,000 and then 4M, or the whole file]
    #[arg(long, value_name = "N", value_parser = numbers::count, allow_negative_numbers = true)]
    items: Option<usize>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// Scripts read these names.
#[derive(Serialize)]
struct Results {
    cpu: String,
    detected_backend: String,
    hash: &'static str,
    false_positive_rate: f64,
    trials: Vec<Trial>,
    /// A disagreement is an error, so this is true whenever it is printed.
    backends_agree: bool,
}

fn cpu() -> String {
    let system = System::new_with_specifics(RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing()));
    format!("{} ({})", system.cpus().first().map_or("", |cpu| cpu.brand().trim()), std::env::consts::ARCH)
}

fn print(trial: &Trial) -> Result<()> {
    let header = [
        "layout",
        "backend",
        "batch\nlookup",
        "speed-up\nover scalar",
        "single\nlookup",
        "insert",
        "remove",
        "bits\nper key",
        "measured\nrate",
    ];
    let cells = |row: &Row| {
        [
            row.layout.clone(),
            row.backend.clone(),
            format!("{:.2}", row.batch_lookup_ns),
            format!("{:.2}x", row.speedup_over_scalar),
            format!("{:.2}", row.single_lookup_ns),
            format!("{:.1}", row.insert_ns),
            format!("{:.1}", row.remove_ns),
            format!("{:.2}", row.bits_per_key),
            report::percent(row.measured_rate),
        ]
    };
    let title =
        format!("{} ({}), nanoseconds per key, half of the lookups present", report::keys(trial.items), trial.keys);
    report::print(format_args!("\n{title}\n\n{}", report::table(2, header, trial.rows.iter().map(cells))))
}

pub fn run(args: &Args) -> Result<()> {
    anyhow::ensure!(args.items != Some(0), "--items must be at least 1");
    if cfg!(debug_assertions) {
        report::note("This is a debug build, so its times mean little. Use cargo run --release.");
    }
    let trials = match (&args.keys, args.items) {
        (Some(path), most) => vec![trial::run(&Workload::lines(path, most.unwrap_or(usize::MAX))?)?],
        (None, Some(items)) => vec![trial::run(&Workload::integers(items)?)?],
        (None, None) => {
            DEFAULT_SIZES.iter().map(|&items| trial::run(&Workload::integers(items)?)).collect::<Result<_>>()?
        }
    };
    let (cpu, detected_backend) = (cpu(), Backend::detect().to_string());
    let results =
        Results { cpu, detected_backend, hash: "XXH3-64", false_positive_rate: RATE, trials, backends_agree: true };
    if args.json {
        return report::print_json(&results);
    }
    report::print(format_args!("CPU: {}\nDetected backend: {}", results.cpu, results.detected_backend))?;
    report::print(format_args!("Hash: {}. Rate asked for: {}.", results.hash, report::percent(RATE)))?;
    results.trials.iter().try_for_each(print)?;
    report::print("\nBackends differ only in batch lookups; the other operations are shared code.")?;
    report::print("All backends gave identical answers and identical bytes.")
}
