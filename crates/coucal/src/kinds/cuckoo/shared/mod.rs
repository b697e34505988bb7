//! The cuckoo table that threads share: its lock, its lookups and its file.

mod updates;

use core::ops::ControlFlow;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use coucal_core::codec::Codec;
use coucal_core::counts::Counts;
use coucal_core::engine;
use coucal_core::error::OutOfMemory;
use coucal_core::geometry::Geometry;
use coucal_core::memory::Words;
use coucal_core::memory::stays_in_cache;
use coucal_core::packed::Packed;
use coucal_core::table::Table;
use coucal_simd::batch::Batch;
use coucal_simd::{AlignedScan, SupportedBackend};

use super::Cuckoo;
use super::state::load_and_rate;
use crate::error::MergeError;
use crate::filter_kind::FilterKind;
use crate::format::{HeaderFields, Save, Sink, counts};
use crate::kinds::Storage;
use crate::sync::locks::{AtomicU64, Mutex, MutexGuard, lock};
use crate::sync::memory::SharedBits;
use crate::sync::packing::into_packed;
use crate::table::codecs::{PackedCodec, with_packed_codec};
use crate::table::{FilterParams, Lookups, Updates};

/// The bit of `count_bytes`, an even number, that is set while a writer may be moving a copy from a slot to the counts.
const COUNTING: u64 = 1;

/// What writers change, kept off the cache lines that every lookup reads.
#[repr(align(128))]
struct WriterState {
    lock: Mutex<Counts>,
    len: AtomicU64,
    /// The size and the sum of the counts, for readers.
    count_bytes: AtomicU64,
    counted_copies: AtomicU64,
}

pub struct SharedCuckoo {
    bits: SharedBits,
    params: FilterParams,
    /// Always packed: rewriting a semi-sorted bucket moves entries that a reader may be looking for.
    geometry: Geometry,
    codec: PackedCodec,
    scan: AlignedScan,
    writer: WriterState,
}

fn plain(geometry: Geometry, words: Words, counts: Counts, params: FilterParams, len: u64) -> Cuckoo {
    let table = Table::new(geometry, words).expect("the table keeps its length");
    Cuckoo::new(table, counts, params, len, SupportedBackend::detect())
}

impl Storage for SharedCuckoo {
    type Plain = Cuckoo;

    fn from_plain(Cuckoo { table, counts, params, len, .. }: Cuckoo) -> Result<Self, OutOfMemory> {
        let table = into_packed(table)?;
        let geometry = table.geometry();
        let [len, count_bytes, counted_copies] = [len, counts.size_in_bytes(), counts.copies()].map(AtomicU64::new);
        Ok(Self {
            bits: SharedBits::new(table.into_words()),
            params,
            geometry,
            codec: PackedCodec::new(geometry),
            scan: AlignedScan::new(geometry),
            writer: WriterState { lock: Mutex::new(counts), len, count_bytes, counted_copies },
        })
    }

    fn saved<R>(&self, work: impl FnOnce(&dyn Save) -> R) -> R {
        work(&self.pause())
    }

    #[inline(always)]
    fn update<R>(&mut self, work: impl FnOnce(&mut dyn Updates) -> R) -> R {
        work(&mut &*self)
    }
}

/// The copy is of one instant.
impl Clone for SharedCuckoo {
    fn clone(&self) -> Self {
        self.pause().copy().and_then(Self::from_plain).expect("there is memory for a copy")
    }
}

impl SharedCuckoo {
    pub(crate) fn into_plain(self) -> Result<Cuckoo, OutOfMemory> {
        let (len, counts) = (self.len(), core::mem::replace(&mut *self.pause().counts, Counts::new(0)));
        Ok(plain(self.geometry, self.bits.into_words(), counts, self.params, len))
    }

    /// The other table's lock is released first, so two tables that merge each other cannot deadlock.
    pub(crate) fn merge(&self, other: &Self) -> Result<(), MergeError> {
        let other = other.pause().copy()?;
        self.pause().merge(&other)
    }

    pub(crate) fn geometry(&self) -> Geometry {
        self.geometry
    }

    /// Keeps other writers out. Only a caller's hasher or stream can panic under the lock, and they run
    /// between whole operations, so a poisoned lock still guards a sound table.
    fn pause(&self) -> Paused<'_> {
        Paused { filter: self, counts: lock(&self.writer.lock) }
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

    /// It takes the lock only if the table has counts, or a writer moves the key's entries meanwhile.
    pub(crate) fn count(&self, hash: u64) -> u64 {
        let (codec, home) = (Packed(self.geometry), self.geometry.mapping().home(hash));
        let slots = || u64::from(engine::count(codec, &self.bits, home));
        match self.bits.watch(home.fingerprint, slots) {
            (count, true) if self.writer.count_bytes.load(Acquire) == 0 => count,
            _ => {
                let paused = self.pause();
                paused.counts.get(home.number()).saturating_add(slots())
            }
        }
    }
}

impl Lookups for SharedCuckoo {
    fn params(&self) -> &FilterParams {
        &self.params
    }

    fn len(&self) -> u64 {
        self.writer.len.load(Relaxed)
    }

    fn size_in_bytes(&self) -> u64 {
        self.bits.size_in_bytes() as u64 + (self.writer.count_bytes.load(Relaxed) & !COUNTING)
    }

    fn load_and_rate(&self) -> (f64, f64) {
        load_and_rate(self.geometry, self.len().saturating_sub(self.writer.counted_copies.load(Relaxed)))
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

    #[inline(always)]
    fn prefetch(&self, hash: u64) {
        with_packed_codec!(self.codec, |codec| engine::prefetch(codec, &self.bits, codec.mapping().home(hash)));
    }

    #[inline(always)]
    fn is_faster_key_by_key(&self) -> bool {
        stays_in_cache(self.bits.size_in_bytes())
    }
}

/// The filter with the writers' lock held. Readers go on.
struct Paused<'a> {
    filter: &'a SharedCuckoo,
    counts: MutexGuard<'a, Counts>,
}

impl Paused<'_> {
    fn set_len(&mut self, len: u64) {
        self.filter.writer.len.store(len, Relaxed);
    }

    /// Runs a change that may touch the counts. A reader that sees a slot that it has cleared also sees that there are counts.
    fn counting<R>(&mut self, change: impl FnOnce(&mut Counts) -> R) -> R {
        let writer = &self.filter.writer;
        writer.count_bytes.store(self.counts.size_in_bytes() | COUNTING, Release);
        let outcome = change(&mut self.counts);
        writer.count_bytes.store(self.counts.size_in_bytes(), Release);
        writer.counted_copies.store(self.counts.copies(), Relaxed);
        outcome
    }

    fn copy(&self) -> Result<Cuckoo, OutOfMemory> {
        let filter = self.filter;
        Ok(plain(filter.geometry, filter.bits.to_words()?, self.counts.try_clone()?, filter.params, filter.len()))
    }
}

impl Save for Paused<'_> {
    fn header_fields(&self) -> HeaderFields {
        let fields = HeaderFields::new(FilterKind::Cuckoo, self.filter.params, self.filter.len());
        fields.with_geometry(self.filter.geometry).with_counts(&self.counts)
    }

    fn payload(&self, sink: Sink<'_>) -> ControlFlow<()> {
        self.filter.bits.pieces(sink)?;
        counts::write(&self.counts, sink)
    }
}
