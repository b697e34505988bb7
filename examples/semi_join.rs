//! A semi-join on Arrow columns: the orders whose customer is in a chosen set.
//!
//! The filter throws most rows away before the exact lookup sees them.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use arrow_array::{Array, Int64Array, StringArray};
use coucal::{CuckooFilter, Filter};

const BATCH_ROWS: usize = 8192;

/// Integers lie in one buffer, which the filter reads in place.
fn join_integers(customers: &Int64Array, orders: &Int64Array) -> Result<usize> {
    let filter = CuckooFilter::builder().false_positive_rate(0.001).build_from(customers.values())?;
    let exact: HashSet<i64> = customers.iter().flatten().collect();

    let (mut rows, mut joined) = (Vec::new(), 0);
    for start in (0..orders.len()).step_by(BATCH_ROWS) {
        let batch = orders.slice(start, BATCH_ROWS.min(orders.len() - start));
        rows.clear();
        filter.select(batch.values(), &mut rows);
        // A null's slot holds some value too, so nulls are dropped afterwards.
        let candidates = rows.iter().map(|&row| row as usize).filter(|&row| batch.is_valid(row));
        joined += candidates.filter(|&row| exact.contains(&batch.value(row))).count();
    }
    Ok(joined)
}

/// Strings are not a slice of keys, so they go through an iterator. It is still looked up in batches.
fn join_strings(customers: &StringArray, orders: &StringArray) -> Result<usize> {
    let names: Vec<&str> = customers.iter().flatten().collect();
    let filter = CuckooFilter::builder().false_positive_rate(0.001).build_from(&names)?;
    let exact: HashSet<&str> = names.into_iter().collect();

    let keys = || orders.iter().flatten();
    Ok(keys().zip(filter.contains_iter(keys())).filter(|&(name, may_match)| may_match && exact.contains(name)).count())
}

fn main() -> Result<()> {
    let customers = Int64Array::from_iter_values((0..10_000).map(|n| n * 100));
    let orders = Int64Array::from_iter((0..500_000).map(|n: i64| (n % 49 != 7).then_some(n * 7919 % 1_000_000)));
    let as_names =
        |ids: &Int64Array| StringArray::from_iter(ids.iter().map(|id| id.map(|id| format!("customer {id}"))));

    let joined = [join_integers(&customers, &orders)?, join_strings(&as_names(&customers), &as_names(&orders))?];
    println!("of {} orders, {} joined by number and {} by name", orders.len(), joined[0], joined[1]);
    ensure!(joined == [orders.iter().flatten().filter(|id| id % 100 == 0).count(); 2], "the join lost rows");
    Ok(())
}
