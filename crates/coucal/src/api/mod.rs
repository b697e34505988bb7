//! The one struct behind every filter, its builder, and the traits and errors that go with them.
//!
//! The work of each operation is written once, in [`Filter`] and [`FilterMut`]. The struct's own methods call those,
//! so that users need no import, and so that each alias has only the methods of its kind.

pub(crate) mod access;
mod answers;
pub(crate) mod any;
mod builder;
pub(crate) mod error;
mod filter;
mod filter_mut;
mod iter;
mod lookups;
pub(crate) mod parts;
mod patches;
mod pieces;
mod saving;
#[cfg(all(feature = "std", target_has_atomic = "64"))]
mod shared;
mod updates;
mod view;

use core::fmt;

pub use builder::BuilderOf;
pub use filter::Filter;
pub use filter_mut::FilterMut;
pub use pieces::PieceLoader;
pub use view::AnyView;

use self::access::{Access, Kept, State};
use self::parts::{Parts, PartsMut, Token};
use crate::key::Labels;
use crate::kinds::kind::Kind;
use crate::kinds::state::{Lookups, Updates};
use crate::{BuildError, Stable};

/// A filter with the state `S` and the hasher `H`. Use it through an alias, such as
/// [`CuckooFilter`](crate::CuckooFilter), whose page lists just the methods that it has.
#[derive(Clone)]
pub struct FilterOf<S, H = Stable> {
    pub(crate) state: S,
    pub(crate) labels: Labels,
    hasher: H,
}

/// The state of a [`FilterOf`], which is a table or a view of one.
pub trait HasTable {
    type Table: Lookups;

    fn table(&self) -> &Self::Table;

    /// Writes the name of the alias.
    fn name(f: &mut fmt::Formatter<'_>) -> fmt::Result;
}

impl<K: Kind, A: Access<K>, const CAN_REMOVE: bool> FilterOf<State<K, A, Kept<CAN_REMOVE>>> {
    /// An empty filter for `capacity` keys at this false-positive rate. A growing filter takes that many before it
    /// first grows.
    ///
    /// # Errors
    /// If this kind of filter cannot meet the rate, or the capacity is too large for it or for memory.
    pub fn new(capacity: usize, false_positive_rate: f64) -> Result<Self, BuildError> {
        Self::builder().capacity(capacity).false_positive_rate(false_positive_rate).build()
    }
}

impl<K: Kind, A: Access<K>, R> FilterOf<State<K, A, R>> {
    /// Starts a filter with more settings.
    pub fn builder() -> BuilderOf<State<K, A, R>> {
        BuilderOf::default()
    }
}

impl<K: Kind, A: Access<K>, R, H> FilterOf<State<K, A, R>, H> {
    /// The hasher.
    pub fn hasher(&self) -> &H {
        &self.hasher
    }

    pub(crate) fn from_table(table: K, labels: Labels, hasher: H) -> Result<Self, coucal_core::error::OutOfMemory> {
        Ok(Self { state: State::new(A::adopt(table)?), labels, hasher })
    }
}

/// Leaves out the table, and the seed, which may be secret.
impl<S: HasTable, H> fmt::Debug for FilterOf<S, H> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        S::name(f)?;
        f.debug_struct("")
            .field("len", &self.len())
            .field("capacity", &self.capacity())
            .field("false_positive_rate", &self.false_positive_rate())
            .field("size_in_bytes", &self.size_in_bytes())
            .finish_non_exhaustive()
    }
}

impl<S: HasTable, H> Filter<H> for FilterOf<S, H> {}

impl<S: HasTable, H> Parts<H> for FilterOf<S, H> {
    #[inline(always)]
    fn parts(&self, _: Token) -> (&(impl Lookups + ?Sized), &Labels, &H) {
        (self.state.table(), &self.labels, &self.hasher)
    }
}

impl<K: Kind, A: Access<K>, R, H> FilterMut<H> for FilterOf<State<K, A, R>, H> {
    fn can_remove(&self) -> bool {
        K::INFO.removes
    }
}

impl<K: Kind, A: Access<K>, R, H> PartsMut<H> for FilterOf<State<K, A, R>, H> {
    #[inline(always)]
    fn update<T>(&mut self, _: Token, work: impl FnOnce(&mut dyn Updates, &Labels, &H) -> T) -> T {
        A::update(&mut self.state.table, |table| work(table, &self.labels, &self.hasher))
    }
}
