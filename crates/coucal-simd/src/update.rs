//! Changing a table: the scalar engine, on the table's fastest codec. No backend has its own
//! writes, which is why all of them leave the same bytes.

use alloc::vec;

use coucal_core::batch::{Batch, PREFETCH_ABOVE_BYTES};
use coucal_core::codec::Codec;
use coucal_core::engine;
use coucal_core::error::InsertError;
use coucal_core::memory::Words;
use coucal_core::packed::Packed;

use crate::{Table, with_codec};

impl Table {
    /// Stores one more copy of a hash. A refusal changes nothing.
    pub fn insert(&mut self, hash: u64) -> Result<(), InsertError> {
        with_codec!(self.geometry(), |codec| engine::insert(codec, self.bytes_mut(), hash))
    }

    /// Removes one copy of a hash, and says whether it did.
    pub fn remove(&mut self, hash: u64) -> bool {
        with_codec!(self.geometry(), |codec| engine::remove(codec, self.bytes_mut(), hash))
    }

    /// Starts loading a hash's buckets, if the table is large enough for that to pay.
    #[inline]
    pub fn prefetch(&self, hash: u64) {
        if self.bytes().len() > PREFETCH_ABOVE_BYTES {
            engine::prefetch(Packed(self.geometry()), self.bytes(), hash);
        }
    }

    /// Inserts a batch up to its first refusal, which comes with its position.
    pub fn insert_many(&mut self, batch: Batch<'_>) -> Result<(), (usize, InsertError)> {
        let size = self.bytes().len();
        with_codec!(self.geometry(), |codec| batch.try_each(
            &mut self.bytes_mut(),
            size,
            |bytes, hash| engine::prefetch(codec, *bytes, hash),
            |bytes, _, hash| engine::insert(codec, *bytes, hash),
        ))
    }

    /// Removes one copy of each key of a batch, and says how many there were.
    pub fn remove_many(&mut self, batch: Batch<'_>) -> usize {
        let (mut removed, size) = (0, self.bytes().len());
        with_codec!(self.geometry(), |codec| batch.each(
            &mut self.bytes_mut(),
            size,
            |bytes, hash| engine::prefetch(codec, *bytes, hash),
            |bytes, _, hash| removed += usize::from(engine::remove(codec, *bytes, hash)),
        ));
        removed
    }

    /// The same entries in the same buckets, in the packed layout.
    pub fn into_packed(self) -> Self {
        let geometry = self.geometry().packed();
        if geometry == self.geometry() {
            return self;
        }
        let mut words = Words(vec![0; (geometry.table_bytes() / 8) as usize]);
        with_codec!(self.geometry(), |codec| {
            for bucket in (0..geometry.buckets()).map(|bucket| bucket as u32) {
                for home in engine::entries(codec, self.bytes(), bucket) {
                    Packed(geometry).replace(words.bytes_mut(), bucket, 0, home.fingerprint);
                }
            }
        });
        Self::new(geometry, words).expect("the memory has the geometry's length")
    }
}
