//! What the filters do. These tests are quick enough to run under emulation on other CPU families.

/// Evaluates `$body` on the filter inside an `AnyFilter`, if it is of a kind that can remove keys.
macro_rules! if_removable {
    ($any:expr, |$filter:ident| $body:expr) => {
        match $any {
            coucal::AnyFilter::Cuckoo($filter) => Some($body),
            coucal::AnyFilter::Growing($filter) => Some($body),
            coucal::AnyFilter::Blocked($filter) => Some($body),
            coucal::AnyFilter::CountingBloom($filter) => Some($body),
            _ => None,
        }
    };
}

mod any_kind;
mod batches;
mod blocked;
mod bloom;
mod bulk;
mod expiring;
mod fixed;
mod growing;
mod growing_files;
mod guard;
mod key_types;
mod keys;
mod map;
mod merging;
mod patches;
mod repeats;
mod saving;

use coucal::{AnyBuilder, AnyFilter, Filter, FilterKind, KeyHasher};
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

/// A builder that lacks only the capacity. For an expiring filter, time stands still.
fn builder_of(kind: FilterKind) -> AnyBuilder {
    AnyBuilder::new(kind)
        .window(kind.expires().then_some(std::time::Duration::from_secs(600)))
        .manual_clock(kind.expires())
}

/// A builder for each kind in each of its layouts. One that grows starts at a tenth of the capacity.
fn every_builder(capacity: usize) -> impl Iterator<Item = AnyBuilder> {
    FilterKind::ALL.iter().flat_map(move |&kind| {
        let layouts = kind.layouts().iter().copied().map(Some).chain(kind.layouts().is_empty().then_some(None));
        let capacity = if kind.can_grow() { capacity / 10 } else { capacity };
        layouts.map(move |layout| builder_of(kind).layout(layout).capacity(capacity))
    })
}

fn every_kind(capacity: usize, rate: f64) -> Vec<AnyFilter> {
    every_builder(capacity).map(|builder| builder.false_positive_rate(rate).build().unwrap()).collect()
}

fn count(filter: &AnyFilter, key: impl coucal::Key) -> usize {
    if_removable!(filter, |filter| filter.count(key)).expect("the kind counts")
}
