//! What the filters do. These tests are quick enough to run under emulation on other CPU families.

mod bloom;
mod fixed;
mod growing;
mod keys;
mod map;
mod merging;
mod saving;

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
macro_rules! found {
    ($filter:expr, $keys:expr) => {{
        let keys: Vec<_> = $keys.into_iter().collect();
        let mut found = vec![false; keys.len()];
        $filter.contains_many(&keys, &mut found);
        assert!(keys.iter().zip(&found).all(|(key, &found)| $filter.contains(key) == found));
        found.into_iter().filter(|&found| found).count()
    }};
}
use found;
