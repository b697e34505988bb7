//! `coucal info`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::ValueHint;
use coucal::front_end::ListFlags;
use coucal::{AnyFilter, Filter, KeyType};
use serde::Serialize;

use super::dedup::memory::load_to_read;
use crate::exact::ExactSet;
use crate::{filter, report, store};

/// Check a filter file and describe it
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  coucal info blocked.coucal\n  coucal info blocked.coucal --json")]
pub struct Args {
    /// The filter file
    #[arg(value_hint = ValueHint::FilePath)]
    filter: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// Scripts read these names. A field that does not apply to the kind is null.
#[derive(Default, Serialize)]
struct Info {
    kind: String,
    layout: Option<String>,
    key_type: String,
    /// For a filter with no key type, the forms of key that it was given.
    given: Option<String>,
    /// Whether blanks around keys and comments were dropped from its lists.
    tidied_lines: bool,
    skipped_keys: bool,
    seed: Option<u64>,
    keys: usize,
    capacity: usize,
    room: Option<usize>,
    size_in_bytes: u64,
    bits_per_key: Option<f64>,
    load_factor: f64,
    false_positive_rate: f64,
    expected_false_positive_rate: f64,
    fingerprint_bits: Option<u32>,
    layers: Option<usize>,
    grow_to: Option<usize>,
    window_seconds: Option<f64>,
    /// Equal in the filters that one patch applies to.
    digest: Option<String>,
}

fn of_exact_state(set: &ExactSet) -> Info {
    Info {
        kind: "exact".to_owned(),
        key_type: set.digester.key_type.to_string(),
        keys: set.table.len(),
        capacity: set.table.slots(),
        size_in_bytes: set.table.size_in_bytes(),
        load_factor: set.table.len() as f64 / set.table.slots() as f64,
        window_seconds: set.window.map(|window| window.length().as_secs_f64()),
        ..Info::default()
    }
}

fn of_filter(filter: &AnyFilter, window: Option<Duration>) -> Info {
    let details = filter.details();
    Info {
        kind: filter.kind().to_string(),
        layout: details.layout.map(|layout| layout.to_string()),
        key_type: filter.key_type().to_string(),
        given: (filter.key_type() == KeyType::Text).then(|| filter.given().to_string()),
        tidied_lines: filter.list_flags().has(ListFlags::TIDIED),
        skipped_keys: filter.list_flags().has(ListFlags::SKIPPED_KEYS),
        seed: Some(filter.seed()),
        keys: filter.len(),
        capacity: filter.capacity(),
        room: filter::room(filter),
        size_in_bytes: filter.size_in_bytes() as u64,
        bits_per_key: (filter.len() > 0).then(|| report::bits_per_key(filter.size_in_bytes() as u64, filter.len())),
        load_factor: filter.load_factor(),
        false_positive_rate: filter.false_positive_rate(),
        expected_false_positive_rate: filter.expected_false_positive_rate(),
        fingerprint_bits: details.fingerprint_bits,
        layers: details.layers,
        grow_to: details.grow_to,
        window_seconds: window.or(details.window).map(|window| window.as_secs_f64()),
        digest: filter.digest().ok().map(|digest| format!("{digest:032x}")),
    }
}

pub fn run(args: &Args) -> Result<()> {
    let info = match store::is_exact_state(&args.filter) {
        true => of_exact_state(&ExactSet::load(&args.filter)?),
        false => load_to_read(&args.filter, None).map(|(filter, window)| of_filter(&filter, window))?,
    };
    if args.json {
        return report::print_json(&info);
    }
    let rows: [(&str, Option<String>); 20] = [
        ("kind", Some(info.kind)),
        ("layout", info.layout),
        ("key type", Some(info.key_type)),
        ("was given", info.given),
        ("lines", Some(if info.tidied_lines { "trimmed, without comments" } else { "exact" }.to_owned())),
        ("skipped keys", info.skipped_keys.then(|| "yes, so it refuses removals".to_owned())),
        ("seed", info.seed.map(|seed| seed.to_string())),
        ("keys", Some(report::number(info.keys))),
        ("capacity", Some(report::number(info.capacity))),
        ("room to add", info.room.map(report::number)),
        ("size", Some(report::bytes(info.size_in_bytes))),
        ("bits per key", info.bits_per_key.map(|bits| format!("{bits:.2}"))),
        ("load", Some(report::percent(info.load_factor))),
        ("promised rate", Some(report::percent(info.false_positive_rate))),
        ("expected rate now", Some(report::percent(info.expected_false_positive_rate))),
        ("fingerprint bits", info.fingerprint_bits.map(|bits| bits.to_string())),
        ("layers", info.layers.map(|layers| layers.to_string())),
        ("planned to grow to", info.grow_to.map(report::number)),
        ("window", info.window_seconds.map(|seconds| report::duration(Duration::from_secs_f64(seconds)))),
        ("digest", info.digest),
    ];
    rows.into_iter().filter_map(|(name, value)| Some(format!("{name:<18} {}", value?))).try_for_each(report::print)
}
