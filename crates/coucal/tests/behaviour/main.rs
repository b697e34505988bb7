//! What the filters do. These tests are quick enough to run under emulation on other CPU families.

mod any_kind;
mod batches;
mod blocked;
mod bloom;
mod bulk;
mod fixed;
mod growing;
mod growing_files;
mod keys;
mod map;
mod merging;
mod saving;

use coucal::{AnyFilter, BloomFilter, CountingBloomFilter, Filter, KeyHasher};
use coucal::{Backend, CuckooBuilder, CuckooFilter, GrowingBuilder, GrowingFilter, Layout};

const LAYOUTS: [Layout; 2] = [Layout::Packed, Layout::SemiSorted];

fn variants() -> impl Iterator<Item = (Layout, Backend)> {
    LAYOUTS.into_iter().flat_map(|layout| Backend::available().map(move |backend| (layout, backend)))
}

/// A builder for each layout on each backend.
fn fixed_builders() -> impl Iterator<Item = CuckooBuilder> {
    variants().map(|(layout, backend)| CuckooFilter::builder().layout(layout).backend(backend))
}

fn growing_builders() -> impl Iterator<Item = GrowingBuilder> {
    variants().map(|(layout, backend)| GrowingFilter::builder().layout(layout).backend(backend))
}

/// How many of the keys a filter finds. Single and batch lookups must agree on each.
#[track_caller]
fn found<H: KeyHasher<K> + for<'a> KeyHasher<&'a K>, K>(
    filter: &impl Filter<H>,
    keys: impl IntoIterator<Item = K>,
) -> usize {
    let keys: Vec<K> = keys.into_iter().collect();
    let mut found = vec![false; keys.len()];
    filter.contains_many::<K>(&keys, &mut found);
    assert!(keys.iter().zip(&found).all(|(key, &found)| filter.contains::<&K>(key) == found));
    found.into_iter().filter(|&found| found).count()
}

/// An empty filter of each kind that `AnyFilter` holds, in each layout.
fn every_kind(capacity: usize, rate: f64) -> Vec<AnyFilter> {
    let mut filters = vec![
        BloomFilter::new(capacity, rate).unwrap().into(),
        CountingBloomFilter::new(capacity, rate).unwrap().into(),
    ];
    filters.push(coucal::BlockedFilter::new(capacity, rate).unwrap().into());
    for layout in LAYOUTS {
        filters.push(
            CuckooFilter::builder().capacity(capacity).false_positive_rate(rate).layout(layout).build().unwrap().into(),
        );
        filters.push(
            GrowingFilter::builder()
                .capacity(capacity / 10)
                .false_positive_rate(rate)
                .layout(layout)
                .build()
                .unwrap()
                .into(),
        );
    }
    filters
}
