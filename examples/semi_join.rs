//! A semi-join on Arrow columns: the orders whose customer is in a chosen set.
//!
//! The filter throws most rows away before the exact lookup sees them.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use arrow_array::{Array, Int64Array};
use coucal::{CuckooFilter, Filter};

const BATCH_ROWS: usize = 8192;

fn main() -> Result<()> {
    let customers = Int64Array::from_iter_values((0..100_000).map(|n| n * 100));
    let orders = Int64Array::from_iter((0..2_000_000).map(|n: i64| (n % 50 != 7).then_some(n * 7919 % 10_000_000)));

    let filter = CuckooFilter::builder().false_positive_rate(0.001).build_from(customers.values())?;
    let exact: HashSet<i64> = customers.values().iter().copied().collect();

    let (mut rows, mut candidates, mut joined) = (Vec::new(), 0, 0);
    for start in (0..orders.len()).step_by(BATCH_ROWS) {
        let batch = orders.slice(start, BATCH_ROWS.min(orders.len() - start));
        rows.clear();
        filter.select(batch.values(), &mut rows);
        // A null's slot holds some value too, so nulls are dropped afterwards.
        rows.retain(|&row| batch.is_valid(row as usize));
        candidates += rows.len();
        joined += rows.iter().filter(|&&row| exact.contains(&batch.value(row as usize))).count();
    }

    println!("{} orders, {candidates} passed the filter, {joined} joined", orders.len());
    ensure!(
        joined == orders.iter().flatten().filter(|customer| exact.contains(customer)).count(),
        "the join lost rows"
    );
    Ok(())
}
