//! What the commands need to know of a filter of any kind.

use coucal::front_end::ListFlags;
use coucal::{AnyFilter, DEFAULT_SEED, Filter, FilterKind, FilterMut, InsertError, KeyType, Prehashed};

use crate::report;

/// Keys between two updates of a progress bar.
pub const STEP: usize = 1 << 16;

pub fn sizes_itself(kind: FilterKind) -> bool {
    kind.can_grow() || kind.expires()
}

/// How many more keys are promised to fit. A filter that sizes itself has no such number.
pub fn room(filter: &AnyFilter) -> Option<usize> {
    (!sizes_itself(filter.kind())).then(|| filter.capacity().saturating_sub(filter.len()))
}

/// Whether a filter holds so many keys that it no longer keeps its rate.
pub fn is_overfull(filter: &AnyFilter) -> bool {
    let is_past_capacity = room(filter).is_some() && filter.len() > filter.capacity();
    is_past_capacity && filter.expected_false_positive_rate() > filter.false_positive_rate()
}

/// Inserts keys, with a progress bar.
pub fn insert_all(filter: &mut AnyFilter, keys: &[Prehashed]) -> Result<(), InsertError> {
    let progress = report::progress("inserting", Some(keys.len() as u64));
    let insert = |keys: &[Prehashed]| filter.insert_many(keys).map(|()| progress.inc(keys.len() as u64));
    keys.chunks(STEP).try_for_each(insert).map_err(|error| error.cause)
}

/// Why a growing filter refused a key, in terms of the command line.
pub fn cannot_grow(cause: InsertError) -> anyhow::Error {
    let too_short = "its fingerprints are too short to keep this rate at a larger size; build it with --grow-to, \
                     a larger --capacity or a higher --fpr";
    let why = if cause == InsertError::OutOfMemory { &cause.to_string() } else { too_short };
    anyhow::anyhow!("the filter cannot grow further: {why}")
}

/// The flags of `build` that repeat a filter's settings, with room for twice `keys` and never less than now.
pub fn rebuild_flags(filter: &AnyFilter, keys: usize) -> String {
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
    let lines = if filter.list_flags().has(ListFlags::TIDIED) { "" } else { " --lines" };
    let capacity = keys.saturating_mul(2).max(filter.capacity());
    format!("--capacity {capacity} --fpr {} {shape} {key_type}{seed}{lines}", filter.false_positive_rate())
}

/// One line on what a filter holds, its size, its rate and its room.
pub fn summary(filter: &AnyFilter) -> String {
    let room = room(filter).map(|room| format!("room to add {}", report::keys(room)));
    let room = room.as_deref().unwrap_or("grows as keys are added");
    let (size, rate) = (report::bytes(filter.size_in_bytes() as u64), report::percent(filter.false_positive_rate()));
    format!("{} in {size}, false-positive rate at most {rate}, {room}", report::keys(filter.len()))
}
