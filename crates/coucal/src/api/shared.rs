//! The methods of the filters that threads share. All of them take `&self`.

use coucal_core::error::OutOfMemory;

use super::FilterOf;
use super::access::{Access, Plain, State};
use super::parts::{PartsMut, Token};
use crate::format::Save;
use crate::key::Labels;
use crate::kinds::kind::{Shareable, SharedTable};
use crate::kinds::state::Updates;
use crate::{BatchError, FilterMut, InsertError, KeyHasher, MergeError};

/// The state of a filter that changes through `&self`.
pub type Shared<K> = State<K, Concurrent>;

/// Changes need only `&self`.
#[derive(Debug)]
pub enum Concurrent {}

impl<K: Shareable> Access<K> for Concurrent {
    type Table = K::Shared;
    const PREFIX: &str = "Concurrent";

    fn adopt(table: K) -> Result<K::Shared, OutOfMemory> {
        SharedTable::new(table)
    }

    fn duplicate(table: &K::Shared) -> K::Shared {
        table.to_plain().and_then(SharedTable::new).expect("there is memory for a copy")
    }

    fn saved<R>(table: &K::Shared, work: impl FnOnce(&dyn Save) -> R) -> R {
        table.saved(work)
    }

    #[inline(always)]
    fn update<R>(table: &mut K::Shared, work: impl FnOnce(&mut dyn Updates) -> R) -> R {
        table.update(work)
    }
}

impl<T: Shareable, H> FilterOf<Shared<T>, H> {
    /// Stores one more copy of a key. Once it has returned, every thread finds the key.
    ///
    /// # Errors
    /// If there is no room for it, or it is text that is not of the filter's key type. The filter is then unchanged.
    #[inline]
    pub fn insert<K>(mut self: &Self, key: K) -> Result<(), InsertError>
    where
        H: KeyHasher<K>,
    {
        FilterMut::insert(&mut self, key)
    }

    /// [`FilterMut::insert_unique`], in one atomic step: of the threads that insert one new key, exactly one stores it.
    ///
    /// # Errors
    /// Those of [`insert`](FilterMut::insert).
    #[inline]
    pub fn insert_unique<K>(mut self: &Self, key: K) -> Result<bool, InsertError>
    where
        H: KeyHasher<K>,
    {
        FilterMut::insert_unique(&mut self, key)
    }

    /// Equivalent to inserting each key in order, but faster.
    ///
    /// # Errors
    /// At the first key that is refused. The error says how many went in.
    pub fn insert_many<K>(mut self: &Self, keys: &[K]) -> Result<(), BatchError>
    where
        H: KeyHasher<K>,
    {
        FilterMut::insert_many(&mut self, keys)
    }

    /// Removes one copy of a key that you inserted, as [`FilterMut::remove`] does.
    #[inline]
    pub fn remove<K>(mut self: &Self, key: K) -> bool
    where
        H: KeyHasher<K>,
    {
        FilterMut::remove(&mut self, key)
    }

    /// Removes one copy of each key, and says how many were removed.
    pub fn remove_many<K>(mut self: &Self, keys: &[K]) -> usize
    where
        H: KeyHasher<K>,
    {
        FilterMut::remove_many(&mut self, keys)
    }

    /// Removes every key. A lookup during the call may or may not find its key.
    pub fn clear(mut self: &Self) {
        FilterMut::clear(&mut self);
    }
}

impl<K: Shareable> FilterOf<Shared<K>> {
    /// Adds a copy of every key in `other`, or changes nothing. It needs memory for copies of both filters.
    /// Writers wait meanwhile, and readers go on.
    ///
    /// # Errors
    /// If the filters differ in their settings, or the keys do not fit.
    pub fn merge(&self, other: &Self) -> Result<(), MergeError> {
        // The other filter's locks are released first, so two filters that merge each other cannot deadlock.
        self.labels.merge(&other.labels, || self.state.table.merge(&other.state.table.to_plain()?))
    }
}

/// Packed tables are taken over in place. Semi-sorted ones are copied into the packed layout, and this panics if
/// there is no memory for that.
impl<K: Shareable, H> From<FilterOf<Plain<K>, H>> for FilterOf<Shared<K>, H> {
    fn from(FilterOf { state, labels, hasher }: FilterOf<Plain<K>, H>) -> Self {
        Self::from_table(state.table, labels, hasher).expect("there is memory for a packed table")
    }
}

/// A growing filter's tables are copied, since a snapshot may still hold them. This panics if there is no memory for that.
impl<K: Shareable, H> From<FilterOf<Shared<K>, H>> for FilterOf<Plain<K>, H> {
    fn from(FilterOf { state, labels, hasher }: FilterOf<Shared<K>, H>) -> Self {
        Self { state: State::new(state.table.into_plain().expect("there is memory for a copy")), labels, hasher }
    }
}

/// A shared reference can change the filter too.
impl<K: Shareable, H> FilterMut<H> for &FilterOf<Shared<K>, H> {}

impl<K: Shareable, H> PartsMut<H> for &FilterOf<Shared<K>, H> {
    #[inline(always)]
    fn update<R>(&mut self, _: Token, work: impl FnOnce(&mut dyn Updates, &Labels, &H) -> R) -> R {
        self.state.table.update(|table| work(table, &self.labels, &self.hasher))
    }
}
