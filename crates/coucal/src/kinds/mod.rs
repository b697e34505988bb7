//! One folder for each kind's table. `docs/architecture.md` has the steps to add a kind.

#[cfg(feature = "blocked")]
pub(crate) mod blocked;
#[cfg(feature = "bloom")]
pub(crate) mod bloom;
pub(crate) mod cuckoo;
#[cfg(feature = "expiring")]
pub(crate) mod expiring;
#[cfg(feature = "growing")]
pub(crate) mod growing;

use alloc::boxed::Box;

use coucal_core::error::OutOfMemory;
use coucal_simd::batch::Batch;

#[cfg(feature = "blocked")]
pub(crate) use self::blocked::Blocked;
#[cfg(feature = "bloom")]
pub(crate) use self::bloom::{Bloom, CountingBloom};
pub(crate) use self::cuckoo::Cuckoo;
#[cfg(feature = "expiring")]
pub(crate) use self::expiring::Expiring;
#[cfg(feature = "growing")]
pub(crate) use self::growing::Growing;
use crate::error::{BuildError, InsertError, LoadError, MergeError};
use crate::filter_kind::FilterKind;
use crate::format::{FileHeader, Load, PayloadIndex, Reader, Save};
use crate::key::Labels;
use crate::table::{CHUNK, Estimate, Lookups, Settings, Table, Threads, Updates};

/// The table of one kind of filter.
pub(crate) trait Kind: Table + Save + Load + Clone {
    const KIND: FilterKind;

    fn estimate(settings: &Settings) -> Result<Estimate, BuildError>;

    /// The empty table.
    fn build(settings: &Settings) -> Result<Self, BuildError>;

    /// Reads just enough of a saved payload to search it where it lies.
    fn view(header: &FileHeader, payload: &[u8]) -> Result<Box<dyn PayloadIndex>, LoadError>;

    /// Adds a copy of every hash in `other`, or changes nothing.
    fn merge(&mut self, other: &Self) -> Result<(), MergeError>;

    /// Stores distinct hashes, which are in rising order, in an empty table that is thrown away on failure.
    ///
    /// In that order, inserts would sweep the table from one end and fill it unevenly. So each batch takes its
    /// hashes from all over the list.
    fn fill(&mut self, sorted: &[u64], _threads: Threads) -> Result<(), InsertError> {
        let (batches, mut buffer) = (sorted.len().div_ceil(CHUNK), [0; CHUNK]);
        (0..batches).try_for_each(|first| {
            let count =
                buffer.iter_mut().zip(sorted[first..].iter().step_by(batches)).map(|(to, from)| *to = *from).count();
            self.insert_many(Batch::Hashes(&buffer[..count]), None).map_err(|error| error.cause)
        })
    }
}

/// A table as a filter holds it: a kind's own, or the form of it that threads share.
pub(crate) trait Storage: Lookups + Clone {
    type Plain: Kind;

    fn from_plain(plain: Self::Plain) -> Result<Self, OutOfMemory>;

    /// Runs `work` on the table as it is at one instant.
    fn saved<R>(&self, work: impl FnOnce(&dyn Save) -> R) -> R;

    fn update<R>(&mut self, work: impl FnOnce(&mut dyn Updates) -> R) -> R;

    /// Reads everything after a file's header.
    fn load(header: &FileHeader, payload: &mut Reader<'_>) -> Result<(Self, Labels), LoadError> {
        header.expect_kind(Self::Plain::KIND)?;
        let (table, note) = (Self::Plain::read(header, payload)?, payload.finish(header)?);
        Ok((Self::from_plain(table)?, header.labels(note)))
    }
}

impl<K: Kind> Storage for K {
    type Plain = K;

    fn from_plain(plain: K) -> Result<K, OutOfMemory> {
        Ok(plain)
    }

    fn saved<R>(&self, work: impl FnOnce(&dyn Save) -> R) -> R {
        work(self)
    }

    #[inline(always)]
    fn update<R>(&mut self, work: impl FnOnce(&mut dyn Updates) -> R) -> R {
        work(self)
    }
}
