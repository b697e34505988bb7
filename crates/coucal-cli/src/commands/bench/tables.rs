//! Results as text: one run's, or two side by side.

use anyhow::{Result, ensure};

use super::results::{Calls, NOISY_SPREAD, Results, Row, Trial};
use crate::report;

fn figure((value, spread): (f64, Option<f64>)) -> String {
    format!("{value:.2}{}", spread.map(|spread| format!(" ±{:>2.0}%", 100.0 * spread)).unwrap_or_default())
}

pub fn title(trial: &Trial) -> String {
    format!("{} ({}) at {}", report::keys(trial.items), trial.keys, report::percent(trial.false_positive_rate))
}

fn warn_if_noisy(trial: &Trial) {
    if trial.too_noisy {
        let (title, limit) = (title(trial), report::percent(NOISY_SPREAD));
        let why = format!("it had under 5 rounds, or a speed-up varied by over {limit}");
        report::note(format!("warning: {title} is too noisy to rank backends: {why}. Run it again on an idle machine"));
    }
}

pub fn print(results: &Results) -> Result<()> {
    let Results { cpu, detected_backend, hash, .. } = results;
    report::print(format_args!("CPU: {cpu}\nDetected backend: {detected_backend}\nHash: {hash}"))?;
    report::print("Times are nanoseconds per key, with half of the lookups present.")?;
    report::print("Each is the median of the rounds, and half of the rounds lie within the ± beside it.")?;
    for trial in &results.trials {
        let (mut by_backend, mut by_layout, mut by_length) = (Vec::new(), Vec::new(), Vec::new());
        for row in &trial.rows {
            let cells = |first: String, second: String| [row.layout.clone(), row.backend.clone(), first, second];
            let speedup = figure((row.speedup_over_scalar, row.speedup_spread));
            by_backend.push(cells(figure(BATCH(row)), speedup));
            let time = |calls: &Calls| figure((calls.lookup_ns, Some(calls.lookup_spread)));
            by_length.extend(row.batches.iter().map(|calls| cells(report::number(calls.keys), time(calls))));
            let [single, insert, remove] = SHARED_OPERATIONS.map(|(_, pick)| figure(pick(row)));
            let (bits, rate) = (format!("{:.2}", row.bits_per_key), report::percent(row.measured_rate));
            let shared = [row.layout.clone(), single, insert, remove, bits, rate];
            by_layout.extend((row.backend == *detected_backend).then_some(shared));
        }
        report::print(format_args!("\n{}, {} rounds", title(trial), trial.rounds))?;
        report::table(2, ["layout", "backend", "batch lookup", "speed-up over scalar"], by_backend)?;
        report::table(1, ["layout", "single lookup", "insert", "remove", "bits per key", "measured rate"], by_layout)?;
        report::table(2, ["layout", "backend", "keys a call", "lookup"], by_length)?;
        warn_if_noisy(trial);
    }
    report::print("\nAll backends gave identical answers and identical bytes.")
}

/// One operation's time and spread.
type Pick = fn(&Row) -> (f64, Option<f64>);

const BATCH: Pick = |row| (row.batch_lookup_ns, row.batch_lookup_spread);

const SHARED_OPERATIONS: [(&str, Pick); 3] = [
    ("single lookup", |row| (row.single_lookup_ns, row.single_lookup_spread)),
    ("insert", |row| (row.insert_ns, row.insert_spread)),
    ("remove", |row| (row.remove_ns, row.remove_spread)),
];

fn side_by_side(layout: &str, operation: &str, rows: [Option<&Row>; 2], pick: Pick) -> [String; 5] {
    let [first, second] = rows.map(|row| row.map(pick));
    let ratio = first.zip(second).map(|((first, first_spread), (second, second_spread))| {
        figure((second / first, first_spread.zip(second_spread).map(|(first, second)| first + second)))
    });
    let [first, second, ratio] = [first.map(figure), second.map(figure), ratio].map(|cell| cell.unwrap_or("-".into()));
    [layout.to_owned(), operation.to_owned(), first, second, ratio]
}

fn find<'a>(trial: &'a Trial, layout: &str, backend: &str) -> Option<&'a Row> {
    trial.rows.iter().find(|row| row.layout == layout && row.backend == backend)
}

/// Prints the trials that two runs have in common. Their backends may differ, as on two kinds of CPU.
pub fn print_comparison(first: &Results, second: &Results) -> Result<()> {
    let partner = |trial: &Trial| second.trials.iter().find(|other| title(other) == title(trial));
    let pairs: Vec<(&Trial, &Trial)> = first.trials.iter().filter_map(|trial| Some((trial, partner(trial)?))).collect();
    ensure!(!pairs.is_empty(), "the two runs have no trial in common; give both the same --items, --fpr and --keys");
    for (name, results) in [("A", first), ("B", second)] {
        let (cpu, backend) = (results.cpu.escape_debug(), results.detected_backend.escape_debug());
        report::print(format_args!("{name}: {cpu}, detected backend {backend}"))?;
    }
    for (ours, theirs) in pairs {
        let mut rows: Vec<&Row> = ours.rows.iter().collect();
        rows.extend(theirs.rows.iter().filter(|row| find(ours, &row.layout, &row.backend).is_none()));
        rows.sort_by_key(|row| &row.layout);
        let mut cells = Vec::new();
        for layout_rows in rows.chunk_by(|one, other| one.layout == other.layout) {
            let layout = &layout_rows[0].layout;
            for Row { backend, .. } in layout_rows {
                let both = [ours, theirs].map(|trial| find(trial, layout, backend));
                cells.push(side_by_side(layout, &format!("batch lookup, {backend}"), both, BATCH));
            }
            let detected =
                [find(ours, layout, &first.detected_backend), find(theirs, layout, &second.detected_backend)];
            cells.push(side_by_side(layout, "batch lookup, detected", detected, BATCH));
            cells.extend(SHARED_OPERATIONS.map(|(operation, pick)| side_by_side(layout, operation, detected, pick)));
        }
        report::print(format_args!("\n{}", title(ours)))?;
        report::table(2, ["layout", "operation", "A, ns", "B, ns", "B over A"], cells)?;
        [ours, theirs].into_iter().for_each(warn_if_noisy);
    }
    Ok(())
}
