//! A filter or a view of whichever kind a file holds.

mod saving;
mod view;

pub use view::AnyView;

use crate::format::{Load, Reader, Save};
use crate::params::check_same;
use crate::state::{Lookups, Parts, PartsMut, Token, Updates};
use crate::{BlockedFilter, BloomFilter, CountingBloomFilter, CuckooFilter, GrowingFilter};
use crate::{FileHeader, Filter, FilterKind, FilterMut, LoadError, MergeError, Stable};

/// A filter of whichever kind a file holds. Use it through [`Filter`] and [`FilterMut`], or match on it.
///
/// ```
/// use coucal::{AnyFilter, BloomFilter, Filter, FilterKind, FilterMut};
///
/// let mut any = AnyFilter::from_bytes(&BloomFilter::new(1000, 0.01)?.to_bytes())?;
/// any.insert("coucal")?;
/// assert!(any.contains("coucal") && any.kind() == FilterKind::Bloom);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AnyFilter {
    /// A [`CuckooFilter`].
    Cuckoo(CuckooFilter),
    /// A [`GrowingFilter`].
    Growing(GrowingFilter),
    /// A [`BloomFilter`].
    Bloom(BloomFilter),
    /// A [`CountingBloomFilter`].
    CountingBloom(CountingBloomFilter),
    /// A [`BlockedFilter`].
    Blocked(BlockedFilter),
}

impl AnyFilter {
    /// The kind of filter.
    pub fn kind(&self) -> FilterKind {
        match self {
            Self::Cuckoo(_) => FilterKind::Cuckoo,
            Self::Growing(_) => FilterKind::Growing,
            Self::Bloom(_) => FilterKind::Bloom,
            Self::CountingBloom(_) => FilterKind::CountingBloom,
            Self::Blocked(_) => FilterKind::Blocked,
        }
    }

    /// Adds a copy of every key in `other`, as the `merge` of this kind of filter does.
    ///
    /// # Errors
    /// If the filters differ in kind or settings, or the keys do not fit. Nothing changes then.
    pub fn merge(&mut self, other: &Self) -> Result<(), MergeError> {
        match (self, other) {
            (Self::Cuckoo(ours), Self::Cuckoo(theirs)) => ours.merge(theirs),
            (Self::Growing(ours), Self::Growing(theirs)) => ours.merge(theirs),
            (Self::Bloom(ours), Self::Bloom(theirs)) => ours.merge(theirs),
            (Self::CountingBloom(ours), Self::CountingBloom(theirs)) => ours.merge(theirs),
            (Self::Blocked(ours), Self::Blocked(theirs)) => ours.merge(theirs),
            (
                ours
                @ (Self::Cuckoo(_) | Self::Growing(_) | Self::Bloom(_) | Self::CountingBloom(_) | Self::Blocked(_)),
                theirs,
            ) => check_same("kind", ours.kind(), theirs.kind()),
        }
    }

    fn saved_state(&self) -> &dyn Save {
        match self {
            Self::Cuckoo(filter) => &filter.state,
            Self::Growing(filter) => &filter.state,
            Self::Bloom(filter) => &filter.state,
            Self::CountingBloom(filter) => &filter.state,
            Self::Blocked(filter) => &filter.state,
        }
    }
}

impl Load for AnyFilter {
    fn read(header: &FileHeader, payload: &mut Reader<'_>) -> Result<Self, LoadError> {
        Ok(match header.kind() {
            FilterKind::Cuckoo => CuckooFilter::opened(Load::read(header, payload)?).into(),
            FilterKind::Growing => GrowingFilter::opened(Load::read(header, payload)?).into(),
            FilterKind::Bloom => BloomFilter::opened(Load::read(header, payload)?).into(),
            FilterKind::CountingBloom => CountingBloomFilter::opened(Load::read(header, payload)?).into(),
            FilterKind::Blocked => BlockedFilter::opened(Load::read(header, payload)?).into(),
        })
    }
}

impl From<CuckooFilter> for AnyFilter {
    fn from(filter: CuckooFilter) -> Self {
        Self::Cuckoo(filter)
    }
}

impl From<GrowingFilter> for AnyFilter {
    fn from(filter: GrowingFilter) -> Self {
        Self::Growing(filter)
    }
}

impl From<BloomFilter> for AnyFilter {
    fn from(filter: BloomFilter) -> Self {
        Self::Bloom(filter)
    }
}

impl From<CountingBloomFilter> for AnyFilter {
    fn from(filter: CountingBloomFilter) -> Self {
        Self::CountingBloom(filter)
    }
}

impl From<BlockedFilter> for AnyFilter {
    fn from(filter: BlockedFilter) -> Self {
        Self::Blocked(filter)
    }
}

impl Filter for AnyFilter {}

impl Parts<Stable> for AnyFilter {
    #[inline]
    fn parts(&self, _: Token) -> (&(impl Lookups + ?Sized), &Stable) {
        let state: &dyn Lookups = match self {
            Self::Cuckoo(filter) => &filter.state,
            Self::Growing(filter) => &filter.state,
            Self::Bloom(filter) => &filter.state,
            Self::CountingBloom(filter) => &filter.state,
            Self::Blocked(filter) => &filter.state,
        };
        (state, &Stable)
    }
}

impl FilterMut for AnyFilter {
    fn can_remove(&self) -> bool {
        match self {
            Self::Cuckoo(filter) => filter.can_remove(),
            Self::Growing(filter) => filter.can_remove(),
            Self::Bloom(filter) => filter.can_remove(),
            Self::CountingBloom(filter) => filter.can_remove(),
            Self::Blocked(filter) => filter.can_remove(),
        }
    }
}

impl PartsMut<Stable> for AnyFilter {
    #[inline]
    fn update<R>(&mut self, _: Token, work: impl FnOnce(&mut dyn Updates, &Stable) -> R) -> R {
        let state: &mut dyn Updates = match self {
            Self::Cuckoo(filter) => &mut filter.state,
            Self::Growing(filter) => &mut filter.state,
            Self::Bloom(filter) => &mut filter.state,
            Self::CountingBloom(filter) => &mut filter.state,
            Self::Blocked(filter) => &mut filter.state,
        };
        work(state, &Stable)
    }
}
