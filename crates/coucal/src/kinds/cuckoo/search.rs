//! Lookups in a cuckoo table, wherever its bytes are kept.

use coucal_core::codec::Codec;
use coucal_core::engine;
use coucal_core::geometry::Geometry;
use coucal_simd::batch::Batch;
use coucal_simd::{Scanner, SupportedBackend};

use crate::table::codecs::{AnyCodec, with_codec};

/// Searches tables of one geometry: with a vector scan for the standard shape, and otherwise with the scalar engine.
#[derive(Clone, Copy)]
pub(crate) struct Searcher {
    pub(crate) scanner: Scanner,
    pub(crate) codec: AnyCodec,
    pub(crate) geometry: Geometry,
}

impl Searcher {
    pub(crate) fn new(geometry: Geometry, backend: SupportedBackend) -> Self {
        Self { scanner: Scanner::new(geometry, backend), codec: AnyCodec::new(geometry), geometry }
    }

    pub(crate) fn set_backend(&mut self, backend: SupportedBackend) {
        self.scanner = Scanner::new(self.geometry, backend);
    }

    #[inline(always)]
    pub(crate) fn contains(&self, bytes: &[u8], hash: u64) -> bool {
        self.scanner.contains_common(bytes, hash).unwrap_or_else(|| self.contains_rare(bytes, hash))
    }

    #[inline(never)]
    #[cold]
    fn contains_rare(&self, bytes: &[u8], hash: u64) -> bool {
        self.scanner.contains_rare(bytes, hash).unwrap_or_else(|| self.contains_on_engine(bytes, hash))
    }

    #[inline]
    pub(crate) fn contains_many(&self, bytes: &[u8], batch: &Batch<'_>, found: &mut [bool]) {
        if self.scanner.contains_many(bytes, batch, found).is_none() {
            self.contains_many_on_engine(bytes, batch, found);
        }
    }

    fn contains_many_on_engine(&self, bytes: &[u8], batch: &Batch<'_>, mut found: &mut [bool]) {
        let answer = |found: &mut &mut [bool], at: usize, hash| found[at] = self.contains_on_engine(bytes, hash);
        batch.each(&mut found, bytes.len(), |_, hash| self.prefetch(bytes, hash), answer);
    }

    #[inline(never)]
    fn contains_on_engine(&self, bytes: &[u8], hash: u64) -> bool {
        with_codec!(self.codec, |codec| engine::contains(codec, bytes, codec.mapping().home(hash)))
    }

    #[inline(always)]
    pub(crate) fn prefetch(&self, bytes: &[u8], hash: u64) {
        self.scanner.prefetch(bytes, hash).unwrap_or_else(|| self.prefetch_on_engine(bytes, hash));
    }

    #[inline(never)]
    fn prefetch_on_engine(&self, bytes: &[u8], hash: u64) {
        with_codec!(self.codec, |codec| engine::prefetch(codec, bytes, codec.mapping().home(hash)));
    }

    /// How many slots hold the hash's fingerprint.
    pub(crate) fn count(&self, bytes: &[u8], hash: u64) -> u64 {
        with_codec!(self.codec, |codec| engine::count(codec, bytes, codec.mapping().home(hash))).into()
    }
}
