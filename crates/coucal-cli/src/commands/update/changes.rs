//! Adding and removing lists in memory, and what to say when that cannot or should not be done.

use std::path::Path;

use anyhow::{Result, bail, ensure};
use coucal::{AnyFilter, DEFAULT_SEED, Filter, FilterMut, KeyType, Prehashed};

use crate::filter::{self, STEP};
use crate::report;

/// A shorter removal list is taken on trust.
const LONG_LIST: usize = 100;

/// The flags of `build` that repeat a filter's settings, with room for twice `keys` and never less than now.
fn rebuild_flags(filter: &AnyFilter, keys: usize) -> String {
    let layout = filter.details().layout.map(|layout| format!(" --layout {layout}")).unwrap_or_default();
    let shape = format!("--kind {}{layout}", filter.kind());
    let key_type = match filter.key_type() {
        KeyType::TextIgnoreCase => "--ignore-case".to_owned(),
        key_type => format!("--key-type {key_type}"),
    };
    let seed = match filter.seed() {
        DEFAULT_SEED => "",
        0 => " --seed 0",
        _may_be_secret => " --seed SEED",
    };
    let capacity = keys.saturating_mul(2).max(filter.capacity());
    format!("--capacity {capacity} --fpr {} {shape} {key_type}{seed}", filter.false_positive_rate())
}

/// Adds all the keys, and says so. After an error, the filter must not be saved.
pub fn add(path: &Path, filter: &mut AnyFilter, mut keys: Vec<Prehashed>, unique: bool) -> Result<String> {
    let (held, listed) = (filter.len(), keys.len());
    if unique {
        // All are looked up first, so that one new key cannot make another seem present.
        let mut seems_present = vec![false; listed];
        filter.contains_many(&keys, &mut seems_present);
        let mut seems_present = seems_present.into_iter();
        keys.retain(|_| seems_present.next() == Some(false));
    }
    let (added, wanted) = (report::keys(keys.len()), held.saturating_add(keys.len()));
    let problem = match filter::insert_all(filter, &keys) {
        Ok(()) if !filter::is_overfull(filter) && unique => {
            return Ok(format!("added {added}, {} seemed present", report::number(listed - keys.len())));
        }
        Ok(()) if !filter::is_overfull(filter) => return Ok(format!("added {added}")),
        Err(cause) if filter.kind().can_grow() => format!("cannot grow: {}", filter::growth_problem(cause)),
        _ => format!(
            "is too full to add {added}: it holds {} and its capacity is {}",
            report::number(held),
            report::number(filter.capacity())
        ),
    };
    bail!(
        "{} {problem}. The file is unchanged.\nRebuild it with room, from a list of all its keys, old and new:\n  \
         coucal build KEYS -o FILTER {}\nA cuckoo filter built with --growing makes its own room.",
        path.display(),
        rebuild_flags(filter, wanted)
    )
}

/// Removes one copy of each key, and says how many were there.
pub fn remove(path: &Path, filter: &mut AnyFilter, keys: &[Prehashed], force: bool) -> Result<String> {
    let by_chance = keys.len() as f64 * filter.expected_false_positive_rate();
    let progress = report::progress("removing", Some(keys.len().div_ceil(STEP) as u64));
    let removed: usize = progress.wrap_iter(keys.chunks(STEP)).map(|keys| filter.remove_many(keys)).sum();
    // False positives are a Poisson count. Five standard deviations take in nearly every such count.
    let is_within_chance = removed as f64 <= by_chance + 5.0 * by_chance.sqrt();
    ensure!(
        force || keys.len() < LONG_LIST || removed == 0 || removed == keys.len() || !is_within_chance,
        "only {} of the {} to remove seem to be in {}, and false positives alone would match about {by_chance:.0}. \
         Was this list removed already, or never added? Removing it would lose other keys, so the file is unchanged. \
         --force removes it anyway",
        report::number(removed),
        report::keys(keys.len()),
        path.display()
    );
    Ok(format!("removed {}, {} absent", report::keys(removed), report::number(keys.len() - removed)))
}
