//! What a kind of filter must say of itself. `docs/architecture.md` has the steps to add one.
//!
//! The items here are `pub` only because public bounds mention them. The module is private, which seals them.

use alloc::boxed::Box;

use coucal_simd::SupportedBackend;
use coucal_simd::batch::Batch;

use super::params::{Estimate, Settings};
use super::state::{Lookups, PayloadIndex, Updates};
use super::threads::Threads;
use crate::format::{Load, Save};
use crate::key::hashing::CHUNK;
use crate::{BuildError, FileHeader, InsertError, Layout, LoadError, MergeError};

/// A kind's names, and what it can do.
pub struct KindInfo {
    /// Its number in a file's header.
    pub(crate) code: u8,
    pub(crate) name: &'static str,
    /// One line for someone who is choosing a kind.
    pub(crate) summary: &'static str,
    pub(crate) removes: bool,
    pub(crate) grows: bool,
    pub(crate) expires: bool,
    /// The layouts to choose from, or none if there is no choice.
    pub(crate) layouts: &'static [Layout],
}

/// What only some kinds can report.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Details {
    pub layout: Option<Layout>,
    pub fingerprint_bits: Option<u32>,
    pub layers: Option<usize>,
    pub buckets: Option<usize>,
    pub grow_to: Option<usize>,
    pub memory_limit: Option<usize>,
    pub window: Option<core::time::Duration>,
    pub has_manual_clock: bool,
}

/// The part of a kind that is used without knowing which kind it is.
pub trait Table: Lookups + Updates + Save {
    fn details(&self) -> Details {
        Details::default()
    }

    /// A kind that has no vector code ignores it.
    fn set_backend(&mut self, _backend: SupportedBackend) {}

    fn shrink_to_fit(&mut self) {}

    /// Stores distinct hashes, which are in rising order, in an empty table that is thrown away on failure.
    ///
    /// In that order, inserts would sweep the table from one end and fill it unevenly. So each batch takes its
    /// hashes from all over the list.
    fn fill(&mut self, sorted: &[u64], _threads: Threads) -> Result<(), InsertError> {
        let (batches, mut buffer) = (sorted.len().div_ceil(CHUNK), [0; CHUNK]);
        (0..batches).try_for_each(|first| {
            let count =
                buffer.iter_mut().zip(sorted[first..].iter().step_by(batches)).map(|(to, from)| *to = *from).count();
            self.insert_many(Batch::Hashes(&buffer[..count])).map_err(|error| error.cause)
        })
    }
}

/// A kind of filter: a table that one thread changes at a time.
pub trait Kind: Table + Load + Clone {
    const INFO: KindInfo;

    fn estimate(settings: &Settings) -> Result<Estimate, BuildError>;

    /// The empty table.
    fn build(settings: &Settings) -> Result<Self, BuildError>;

    /// Reads just enough of a saved payload to search it where it lies.
    fn view(header: &FileHeader, payload: &[u8]) -> Result<Box<dyn PayloadIndex>, LoadError>;

    /// Adds a copy of every hash in `other`, or changes nothing.
    fn merge(&mut self, other: &Self) -> Result<(), MergeError>;
}

/// A kind that also has a form for threads to share.
#[cfg(all(feature = "std", target_has_atomic = "64"))]
pub trait Shareable: Kind {
    type Shared: SharedTable<Self>;
}

/// The form of the kind `K` that threads share. A shared reference to it can change it.
#[cfg(all(feature = "std", target_has_atomic = "64"))]
pub trait SharedTable<K>: Lookups + Sized {
    fn new(plain: K) -> Result<Self, coucal_core::error::OutOfMemory>;

    /// A plain copy of one instant.
    fn to_plain(&self) -> Result<K, coucal_core::error::OutOfMemory>;

    fn into_plain(self) -> Result<K, coucal_core::error::OutOfMemory> {
        self.to_plain()
    }

    /// Runs `work` on the table as it is at one instant.
    fn saved<R>(&self, work: impl FnOnce(&dyn Save) -> R) -> R;

    fn update<R>(&self, work: impl FnOnce(&mut dyn Updates) -> R) -> R;

    /// Adds a copy of every hash in `other`, or changes nothing.
    fn merge(&self, other: &K) -> Result<(), MergeError>;
}
