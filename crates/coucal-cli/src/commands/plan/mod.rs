//! `coucal plan`.

mod chart;
mod choice;
mod measure;

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::ValueHint;
use serde::Serialize;

use crate::{filter, numbers, report};
use choice::{Choice, Estimate, Need, Recommendation};
use measure::Measurement;

/// Compare Bloom and cuckoo filters for a count and a rate, and recommend one
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  coucal plan --items 200M --fpr 0.1% --deletes --batches
  coucal plan --items 1M --fpr 0.1% --window 10m
  coucal plan --items 10M --fpr 5% --measure
  coucal plan --items 100M --fpr 1% --chart sizes.svg")]
pub struct Args {
    /// How many keys the filter must hold, as 200M, 200,000,000 or 2e8
    #[arg(long, value_name = "N", value_parser = numbers::count, allow_negative_numbers = true)]
    items: usize,
    /// The false-positive rate, as 0.001, 1e-3 or 0.1%
    #[arg(long, value_name = "P", value_parser = numbers::rate, allow_negative_numbers = true)]
    fpr: f64,
    /// Keys will be removed
    #[arg(long)]
    deletes: bool,
    /// Keys will be looked up or inserted many at a time
    #[arg(long)]
    batches: bool,
    /// Keys will come and go while the filter is full. It implies --deletes
    #[arg(long)]
    churn: bool,
    /// Keys should leave by themselves after this long, as 10m. --items is then the keys of one window
    #[arg(long, value_name = "TIME", value_parser = numbers::window, conflicts_with_all = ["deletes", "churn"])]
    window: Option<Duration>,
    /// Really build each filter, one at a time, and measure its size, rate and speed
    #[arg(long)]
    measure: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Draw bits per key against error rate into this SVG file
    #[arg(long, value_name = "FILE.svg", value_hint = ValueHint::FilePath)]
    chart: Option<PathBuf>,
}

/// Scripts read these names.
#[derive(Serialize)]
struct Plan {
    items: usize,
    false_positive_rate: f64,
    deletes: bool,
    filters: Vec<Entry>,
    recommendation: Recommendation,
    remarks: Vec<String>,
}

#[derive(Serialize)]
struct Entry {
    name: &'static str,
    can_delete: bool,
    can_merge: bool,
    can_refuse_insert: bool,
    #[serde(flatten)]
    estimate: Option<Estimate>,
    /// Why there is no estimate.
    unavailable: Option<String>,
    measured: Option<Measurement>,
}

fn print(plan: &Plan) -> Result<()> {
    let deletes = if plan.deletes { "with" } else { "without" };
    let (keys, rate) = (report::keys(plan.items), report::percent(plan.false_positive_rate));
    report::print(format_args!("{keys} at {rate}, {deletes} deletes"))?;

    let (mut estimates, mut measurements) = (Vec::new(), Vec::new());
    for entry in &plan.filters {
        let Some(estimate) = entry.estimate else { continue };
        let [deletes, merges] = [entry.can_delete, entry.can_merge].map(|can| if can { "yes" } else { "no" }.into());
        let (size, bits) = (report::bytes(estimate.size_in_bytes), format!("{:.2}", estimate.bits_per_key));
        let (rate, reads) = (report::percent(estimate.expected_rate), estimate.reads_per_lookup.to_string());
        estimates.push([entry.name.to_owned(), size, bits, rate, reads, deletes, merges]);
        let Some(measured) = entry.measured else { continue };
        let times = [measured.insert_ns, measured.batch_lookup_ns, measured.single_lookup_ns];
        let [insert, batch, single] = times.map(|nanoseconds| format!("{nanoseconds:.1}"));
        let (size, rate) = (report::bytes(measured.size_in_bytes), report::percent(measured.rate));
        measurements.push([entry.name.to_owned(), size, rate, insert, batch, single]);
    }
    let reads = "reads for a\npresent key";
    let header = ["filter", "memory", "bits\nper key", "expected\nrate", reads, "can\ndelete", "can\nmerge"];
    report::table(1, header, estimates)?;
    for entry in &plan.filters {
        entry.unavailable.iter().try_for_each(|why| report::print(format_args!(" {}: {why}", entry.name)))?;
    }
    let header = ["measured", "memory", "rate", "insert ns", "batch lookup ns", "single lookup ns"];
    report::table(1, header, measurements)?;
    let Recommendation { name, reason, rust } = &plan.recommendation;
    report::print(format_args!("\nRecommended: {name}.\n{reason}\n\n    {rust}"))?;
    plan.remarks.iter().try_for_each(|remark| report::print(format_args!("\n{remark}")))
}

pub fn run(args: &Args) -> Result<()> {
    ensure!(args.items > 0, "--items must be at least 1");
    let Args { items, fpr: rate, deletes, batches, churn, window, .. } = *args;
    let need = Need { items, rate, deletes: deletes || churn, batches, churn, window };
    let recommendation = need.recommend()?;
    if let Some(path) = &args.chart {
        report::check_chart_path(path)?;
        chart::draw(path, need).with_context(|| format!("cannot write the chart {}", path.display()))?;
    }
    let entry = |choice: Choice| -> Result<Entry> {
        let estimate = choice.estimate(need);
        Ok(Entry {
            name: choice.name(),
            can_delete: choice.kind().can_remove(),
            can_merge: true,
            can_refuse_insert: !filter::sizes_itself(choice.kind()),
            estimate: estimate.as_ref().ok().copied(),
            unavailable: estimate.as_ref().err().map(|error| error.to_string()),
            measured: (args.measure && estimate.is_ok()).then(|| measure::run(choice, need)).transpose()?,
        })
    };
    let filters = Choice::ALL.into_iter().chain(window.map(|_| Choice::Expiring)).map(entry).collect::<Result<_>>()?;
    let (deletes, remarks) = (need.deletes, need.remarks());
    let plan = Plan { items, false_positive_rate: rate, deletes, filters, recommendation, remarks };
    if args.json { report::print_json(&plan) } else { print(&plan) }
}
