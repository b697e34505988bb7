//! What slots, candidates and fingerprint width do as a table fills.

use anyhow::Result;
use coucal::CuckooFilter;
use coucal_benches::id;
use coucal_benches::report;
use coucal_timing::Stopwatch;

const CAPACITY: usize = 4_000_000;
/// Inserts timed at each load.
const SAMPLE: u64 = 10_000;

pub fn run() -> Result<()> {
    let mut rows = Vec::new();
    for (candidates, slots, bits) in [(2, 4, 8), (2, 4, 13), (2, 4, 16), (2, 2, 13), (2, 8, 13), (4, 2, 13), (4, 4, 13)]
    {
        let builder = CuckooFilter::builder().capacity(CAPACITY).candidates(candidates).slots_per_bucket(slots);
        let mut filter = builder.fingerprint_bits(bits).build()?;
        let (mut next, mut rate, mut full_load) = (0, 0.0, 0.0);
        let [quarter, three_quarters, most, full] = [0.25, 0.75, 0.9, 1.0].map(|share| {
            let end = (share * CAPACITY as f64) as u64;
            (next..end - SAMPLE).for_each(|number| filter.insert(id(number)).unwrap());
            let mut watch = Stopwatch::default();
            watch.time(SAMPLE as usize, || (end - SAMPLE..end).for_each(|number| filter.insert(id(number)).unwrap()));
            rate = (1 << 40..).take(CAPACITY).filter(|&number| filter.contains(id(number))).count() as f64
                / CAPACITY as f64;
            (next, full_load) = (end, filter.load_factor());
            format!("{:.0}", watch.nanoseconds())
        });
        while filter.insert(id(next)).is_ok() {
            next += 1;
        }
        rows.push([
            format!("{candidates} x {slots}"),
            bits.to_string(),
            format!("{:.2}", 8.0 * filter.size_in_bytes() as f64 / CAPACITY as f64),
            report::percent(rate),
            format!("{:.1}%", 100.0 * full_load),
            format!("{:.1}%", 100.0 * filter.load_factor()),
            quarter,
            three_quarters,
            most,
            full,
        ]);
    }
    let header = [
        "candidates x slots",
        "bits",
        "bits/key",
        "measured rate",
        "load at capacity",
        "first refusal",
        "insert ns at 25%",
        "at 75%",
        "at 90%",
        "at capacity",
    ];
    report::table("Capacity 4M, u64 keys, single inserts", header, rows);
    Ok(())
}
