//! Making a filter of any kind, and what the commands need to know of one.

use anyhow::{Result, bail};
use coucal::{AnyFilter, BlockedFilter, BloomFilter, CountingBloomFilter, CuckooFilter, GrowingFilter};
use coucal::{Estimate, Filter, FilterKind, FilterMut, InsertError, Layout, Prehashed};

use crate::input::KeyParser;
use crate::report;

/// Keys between two updates of a progress bar.
pub const STEP: usize = 1 << 16;

/// Everything that a new filter needs.
#[derive(Clone, Copy)]
pub struct Settings {
    pub kind: FilterKind,
    pub layout: Layout,
    pub capacity: usize,
    /// A growing filter's `grow_to`, or zero.
    pub grow_to: usize,
    pub rate: f64,
    pub parser: KeyParser,
}

/// Evaluates `$body` with `$builder` bound to the builder for some settings. The builders share no trait.
macro_rules! with_builder {
    ($settings:expr, |$builder:ident| $body:expr) => {{
        let Settings { kind, layout, capacity, grow_to, rate, parser: KeyParser { key_type, seed } } = $settings;
        macro_rules! finish {
            ($start:expr) => {{
                let $builder = $start.capacity(capacity).false_positive_rate(rate).seed(seed).key_type(key_type);
                Ok($body)
            }};
        }
        match kind {
            FilterKind::Cuckoo => finish!(CuckooFilter::builder().layout(layout)),
            FilterKind::Growing => finish!(GrowingFilter::builder().layout(layout).grow_to(grow_to)),
            FilterKind::Blocked => finish!(BlockedFilter::builder()),
            FilterKind::Bloom => finish!(BloomFilter::builder()),
            FilterKind::CountingBloom => finish!(CountingBloomFilter::builder()),
            unknown => bail!("this program cannot build a {unknown} filter"),
        }
    }};
}

impl Settings {
    pub fn build(self) -> Result<AnyFilter> {
        with_builder!(self, |builder| builder.build()?.into())
    }

    /// Builds a fixed cuckoo filter from distinct hashes in rising order, on all cores.
    pub fn build_cuckoo_from(self, keys: &[Prehashed]) -> Result<AnyFilter> {
        let builder =
            CuckooFilter::builder().layout(self.layout).capacity(self.capacity).false_positive_rate(self.rate);
        let builder = builder.seed(self.parser.seed).key_type(self.parser.key_type);
        Ok(builder.threads(rayon::current_num_threads()).build_from(keys)?.into())
    }

    pub fn estimate(self) -> Result<Estimate> {
        with_builder!(self, |builder| builder.estimate()?)
    }
}

/// The layout, if the filter is of a kind that has a choice of them.
pub fn layout(filter: &AnyFilter) -> Option<Layout> {
    match filter {
        AnyFilter::Cuckoo(filter) => Some(filter.layout()),
        AnyFilter::Growing(filter) => Some(filter.layout()),
        _has_no_choice => None,
    }
}

/// How many more keys are promised to fit. A growing filter has no such number.
pub fn room(filter: &AnyFilter) -> Option<usize> {
    (filter.kind() != FilterKind::Growing).then(|| filter.capacity().saturating_sub(filter.len()))
}

/// Whether a filter holds so many keys that it no longer keeps its rate.
pub fn is_overfull(filter: &AnyFilter) -> bool {
    room(filter) == Some(0)
        && filter.len() > filter.capacity()
        && filter.expected_false_positive_rate() > filter.false_positive_rate()
}

/// Inserts keys, with a progress bar.
pub fn insert_all(filter: &mut AnyFilter, keys: &[Prehashed]) -> Result<(), InsertError> {
    let progress = report::progress("inserting", Some(keys.len() as u64));
    keys.chunks(STEP)
        .try_for_each(|keys| filter.insert_many(keys).map(|()| progress.inc(keys.len() as u64)))
        .map_err(|error| error.cause)
}

/// Why a growing filter refused a key, in terms of the command line.
pub fn growth_problem(cause: InsertError) -> String {
    match cause {
        InsertError::OutOfMemory => cause.to_string(),
        _ => "its fingerprints are too short to keep this rate at a larger size; build it with --grow-to, \
              a larger --capacity or a higher --fpr"
            .to_owned(),
    }
}

/// One line on what a filter holds, its size, its rate and its room.
pub fn summary(filter: &AnyFilter) -> String {
    let room = match room(filter) {
        Some(room) => format!("room to add {}", report::keys(room)),
        None => "grows as keys are added".to_owned(),
    };
    let (size, rate) = (report::bytes(filter.size_in_bytes() as u64), report::percent(filter.false_positive_rate()));
    format!("{} in {size}, false-positive rate at most {rate}, {room}", report::keys(filter.len()))
}
