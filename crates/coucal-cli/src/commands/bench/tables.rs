//! Results as text: one run's, or two side by side.

use anyhow::{Result, ensure};

use super::results::{Calls, NOISY_SPREAD, Results, Row, Trial};
use crate::report;

fn figure(value: f64, spread: Option<f64>) -> String {
    format!("{value:.2}{}", spread.map(|spread| format!(" ±{:>2.0}%", 100.0 * spread)).unwrap_or_default())
}

pub fn title(trial: &Trial) -> String {
    format!("{} ({}) at {}", report::keys(trial.items), trial.keys, report::percent(trial.false_positive_rate))
}

fn warn_if_noisy(trial: &Trial) {
    if trial.too_noisy {
        report::note(format_args!(
            "warning: {} is too noisy to rank backends: it had under 5 rounds, or a speed-up varied by over {}. \
             Run it again on an idle machine",
            title(trial),
            report::percent(NOISY_SPREAD)
        ));
    }
}

pub fn print(results: &Results) -> Result<()> {
    let Results { cpu, detected_backend, hash, .. } = results;
    report::print(format_args!("CPU: {cpu}\nDetected backend: {detected_backend}\nHash: {hash}"))?;
    report::print("Times are nanoseconds per key, with half of the lookups present.")?;
    report::print("Each is the median of the rounds, and half of the rounds lie within the ± beside it.")?;
    for trial in &results.trials {
        let by_backend = trial.rows.iter().map(|row| {
            let (time, speedup) = (
                figure(row.batch_lookup_ns, row.batch_lookup_spread),
                figure(row.speedup_over_scalar, row.speedup_spread),
            );
            [row.layout.clone(), row.backend.clone(), time, speedup]
        });
        let by_layout = trial.rows.iter().filter(|row| row.backend == *detected_backend).map(|row| {
            [
                row.layout.clone(),
                figure(row.single_lookup_ns, row.single_lookup_spread),
                figure(row.insert_ns, row.insert_spread),
                figure(row.remove_ns, row.remove_spread),
                format!("{:.2}", row.bits_per_key),
                report::percent(row.measured_rate),
            ]
        });
        report::print(format_args!(
            "\n{}, {} rounds\n\n{}\n\n{}",
            title(trial),
            trial.rounds,
            report::table(2, ["layout", "backend", "batch lookup", "speed-up over scalar"], by_backend),
            report::table(
                1,
                ["layout", "single lookup", "insert", "remove", "bits per key", "measured rate"],
                by_layout
            )
        ))?;
        let by_length = Vec::from_iter(trial.rows.iter().flat_map(|row| {
            let time = |calls: &Calls| figure(calls.lookup_ns, Some(calls.lookup_spread));
            row.batches
                .iter()
                .map(move |calls| [row.layout.clone(), row.backend.clone(), report::number(calls.keys), time(calls)])
        }));
        if !by_length.is_empty() {
            report::print(format_args!(
                "\n{}",
                report::table(2, ["layout", "backend", "keys a call", "lookup"], by_length)
            ))?;
        }
        warn_if_noisy(trial);
    }
    report::print("\nAll backends gave identical answers and identical bytes.")
}

/// One operation's time and spread.
type Pick = fn(&Row) -> (f64, Option<f64>);

const SHARED_OPERATIONS: [(&str, Pick); 3] = [
    ("single lookup", |row| (row.single_lookup_ns, row.single_lookup_spread)),
    ("insert", |row| (row.insert_ns, row.insert_spread)),
    ("remove", |row| (row.remove_ns, row.remove_spread)),
];

fn side_by_side(layout: &str, operation: &str, rows: [Option<&Row>; 2], pick: Pick) -> [String; 5] {
    let [first, second] = rows.map(|row| row.map(pick));
    let ratio = first.zip(second).map(|((first, first_spread), (second, second_spread))| {
        figure(second / first, first_spread.zip(second_spread).map(|(first, second)| first + second))
    });
    let [first, second] = [first, second].map(|time| time.map(|(time, spread)| figure(time, spread)));
    let [first, second, ratio] = [first, second, ratio].map(|cell| cell.unwrap_or_else(|| "-".to_owned()));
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
        report::print(format_args!(
            "{name}: {}, detected backend {}",
            results.cpu.escape_debug(),
            results.detected_backend.escape_debug()
        ))?;
    }
    for (ours, theirs) in pairs {
        let mut rows: Vec<&Row> = ours.rows.iter().collect();
        rows.extend(theirs.rows.iter().filter(|row| find(ours, &row.layout, &row.backend).is_none()));
        rows.sort_by_key(|row| &row.layout);
        let mut cells = Vec::new();
        for layout_rows in rows.chunk_by(|one, other| one.layout == other.layout) {
            let (layout, batch): (&str, Pick) =
                (&layout_rows[0].layout, |row| (row.batch_lookup_ns, row.batch_lookup_spread));
            for Row { backend, .. } in layout_rows {
                let both = [ours, theirs].map(|trial| find(trial, layout, backend));
                cells.push(side_by_side(layout, &format!("batch lookup, {backend}"), both, batch));
            }
            let detected =
                [find(ours, layout, &first.detected_backend), find(theirs, layout, &second.detected_backend)];
            cells.push(side_by_side(layout, "batch lookup, detected", detected, batch));
            cells.extend(SHARED_OPERATIONS.map(|(operation, pick)| side_by_side(layout, operation, detected, pick)));
        }
        let table = report::table(2, ["layout", "operation", "A, ns", "B, ns", "B over A"], cells);
        report::print(format_args!("\n{}\n\n{table}", title(ours)))?;
        [ours, theirs].into_iter().for_each(warn_if_noisy);
    }
    Ok(())
}
