//! A concurrent filter without its hasher: its lock, its lookups and its file.

use core::ops::ControlFlow;
use core::sync::atomic::Ordering::Relaxed;

use coucal_core::codec::Codec;
use coucal_core::error::OutOfMemory;
use coucal_core::geometry::Geometry;
use coucal_core::memory::Words;
use coucal_core::packed::Packed;
use coucal_core::table::Table;
use coucal_core::{engine, sizing};
use coucal_simd::batch::Batch;
use coucal_simd::{AlignedScan, SupportedBackend};

use super::memory::SharedBits;
use super::packing::into_packed;
use super::sync::{AtomicU64, Mutex, MutexGuard, lock};
use crate::FilterKind;
use crate::cuckoo::Fixed;
use crate::cuckoo::codecs::{PackedCodec, with_packed_codec};
use crate::format::{HeaderFields, Save, Sink};
use crate::params::FilterParams;
use crate::state::Lookups;

/// What writers change, kept off the cache lines that every lookup reads.
#[repr(align(128))]
struct WriterState {
    lock: Mutex<()>,
    len: AtomicU64,
}

pub(super) struct Shared {
    pub(super) bits: SharedBits,
    params: FilterParams,
    /// Always packed: rewriting a semi-sorted bucket moves entries that a reader may be looking for.
    pub(super) geometry: Geometry,
    pub(super) codec: PackedCodec,
    scan: AlignedScan,
    writer: WriterState,
}

fn fixed(geometry: Geometry, words: Words, params: FilterParams, len: u64) -> Fixed {
    let table = Table::new(geometry, words).expect("the table keeps its length");
    Fixed::new(table, params, len, SupportedBackend::detect())
}

impl Shared {
    pub(super) fn new(Fixed { table, params, len, .. }: Fixed) -> Result<Self, OutOfMemory> {
        let table = into_packed(table)?;
        let geometry = table.geometry();
        Ok(Self {
            bits: SharedBits::new(table.into_words()),
            params,
            geometry,
            codec: PackedCodec::new(geometry),
            scan: AlignedScan::new(geometry),
            writer: WriterState { lock: Mutex::new(()), len: AtomicU64::new(len) },
        })
    }

    pub(super) fn into_fixed(self) -> Fixed {
        let len = self.len();
        fixed(self.geometry, self.bits.into_words(), self.params, len)
    }

    /// Keeps other writers out. Only a caller's hasher or stream can panic under the lock, and they run
    /// between whole operations, so a poisoned lock still guards a sound table.
    pub(super) fn pause(&self) -> Paused<'_> {
        Paused { filter: self, _guard: lock(&self.writer.lock) }
    }

    #[inline(always)]
    pub(super) fn prefetch(&self, hash: u64) {
        with_packed_codec!(self.codec, |codec| engine::prefetch(codec, &self.bits, codec.mapping().home(hash)));
    }

    #[cold]
    fn contains_slowly(&self, hash: u64) -> bool {
        let (codec, home) = (Packed(self.geometry), self.geometry.mapping().home(hash));
        loop {
            let (found, undisturbed) = self.bits.watch(home.fingerprint, || engine::contains(codec, &self.bits, home));
            if found || undisturbed {
                return found;
            }
        }
    }

    pub(super) fn count(&self, hash: u64) -> u64 {
        let (codec, home) = (Packed(self.geometry), self.geometry.mapping().home(hash));
        loop {
            if let (count, true) = self.bits.watch(home.fingerprint, || engine::count(codec, &self.bits, home)) {
                return count.into();
            }
        }
    }
}

impl Lookups for Shared {
    #[inline(always)]
    fn params(&self) -> &FilterParams {
        &self.params
    }

    fn len(&self) -> u64 {
        self.writer.len.load(Relaxed)
    }

    fn size_in_bytes(&self) -> u64 {
        self.bits.size_in_bytes() as u64
    }

    fn load_factor(&self) -> f64 {
        self.len() as f64 / self.geometry.slots() as f64
    }

    fn expected_rate(&self) -> f64 {
        sizing::expected_rate(self.geometry, self.len())
    }

    #[inline(always)]
    fn contains(&self, hash: u64) -> bool {
        // Hits and misses take the same branch, so a mix of them costs no mispredictions.
        let load = |fingerprint, at: [usize; 2]| {
            let pairs = self.bits.pairs();
            let (words, undisturbed) = self.bits.watch(fingerprint, || [pairs(at[0]), pairs(at[1])]);
            undisturbed.then_some(words)
        };
        self.scan.contains(hash, load).unwrap_or_else(|| self.contains_slowly(hash))
    }

    fn contains_many(&self, batch: &Batch<'_>, mut found: &mut [bool]) {
        let bytes = self.bits.size_in_bytes();
        batch.each(&mut found, bytes, |_, hash| self.prefetch(hash), |found, at, hash| found[at] = self.contains(hash));
    }
}

/// The filter with the writers' lock held. Readers go on.
pub(super) struct Paused<'a> {
    pub(super) filter: &'a Shared,
    _guard: MutexGuard<'a, ()>,
}

impl Paused<'_> {
    pub(super) fn set_len(&mut self, len: u64) {
        self.filter.writer.len.store(len, Relaxed);
    }

    pub(super) fn copy(&self) -> Result<Fixed, OutOfMemory> {
        let filter = self.filter;
        Ok(fixed(filter.geometry, filter.bits.to_words()?, filter.params, filter.len()))
    }
}

impl Save for Paused<'_> {
    fn header_fields(&self) -> HeaderFields {
        HeaderFields::new(FilterKind::Cuckoo, self.filter.params, self.filter.len()).with_geometry(self.filter.geometry)
    }

    fn payload(&self, sink: Sink<'_>) -> ControlFlow<()> {
        self.filter.bits.pieces(sink)
    }
}
