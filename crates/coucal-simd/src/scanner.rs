//! Lookups in a cuckoo table of the standard shape: the choice of scan, and the length check that
//! its unchecked loads rely on.

use core::marker::PhantomData;

use coucal_core::geometry::{Encoding, Geometry};
use coucal_core::memory::stays_in_cache;
use coucal_core::timed::{Liveness, TimedShape};

use crate::backend::{Backend, SupportedBackend};
use crate::batch::{BLOCK, Batch};
use crate::lanes::{Job, Lanes, MAX_LANES};
use crate::locate::{ScannedTable, locate, prefetch_bucket};
use crate::params::ScanParams;
use crate::scan::{PackedPairsScan, PackedWordScan, Scan, SemiSortedWordScan, SlotwiseScan, TimedScan};
use crate::{cpu, pairs, pipeline};

/// Which scan serves a geometry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kernel {
    PackedWord,
    PackedPairs,
    PackedSlotwise,
    SemiSortedWord,
    SemiSortedSlotwise,
}

/// Searches tables of one geometry. Each call is given the table's bytes, and any bytes are safe to search.
#[derive(Clone, Copy)]
pub struct Scanner {
    params: ScanParams,
    table_bytes: usize,
    /// `table_bytes` if the kernel is `PackedWord`, and otherwise a length that no slice has.
    /// One comparison then checks both the kernel and the length.
    packed_word_bytes: usize,
    /// The same for [`Kernel::SemiSortedWord`].
    semi_sorted_word_bytes: usize,
    /// `None` for the shapes that are not standard, which have no vector scan.
    kernel: Option<Kernel>,
    bits: u32,
    backend: SupportedBackend,
    /// The backend for batches of a block or more.
    long_batch_backend: SupportedBackend,
}

impl Scanner {
    /// The scanner for a geometry.
    pub fn new(geometry: Geometry, backend: SupportedBackend) -> Self {
        let kernel = geometry.shape().is_standard().then(|| match geometry.shape().encoding() {
            Encoding::Packed if geometry.bits() <= 16 => Kernel::PackedWord,
            Encoding::Packed if geometry.bits() <= pairs::MAX_WIDTH => Kernel::PackedPairs,
            Encoding::Packed => Kernel::PackedSlotwise,
            Encoding::SemiSorted if (8..=17).contains(&geometry.bits()) => Kernel::SemiSortedWord,
            Encoding::SemiSorted => Kernel::SemiSortedSlotwise,
        });
        let table_bytes = usize::try_from(geometry.table_bytes()).unwrap_or(usize::MAX);
        // Where memory takes the time, 512-bit instructions gain nothing, and they slow some CPUs down.
        let too_large = backend.backend() == Backend::Avx512 && table_bytes > cpu::largest_avx512_table();
        Self {
            params: ScanParams::new(geometry),
            table_bytes,
            packed_word_bytes: if kernel == Some(Kernel::PackedWord) { table_bytes } else { usize::MAX },
            semi_sorted_word_bytes: if kernel == Some(Kernel::SemiSortedWord) { table_bytes } else { usize::MAX },
            kernel,
            bits: geometry.bits(),
            backend,
            long_batch_backend: if too_large { backend.at_most_256_bits() } else { backend },
        }
    }

    /// The backend that was asked for.
    pub fn chosen_backend(&self) -> SupportedBackend {
        self.backend
    }

    /// The backend that batches really run on.
    pub fn backend(&self) -> Backend {
        self.kernel.map_or(Backend::Scalar, |_| self.backend.backend())
    }

    #[inline(always)]
    fn table<'a>(&self, bytes: &'a [u8]) -> ScannedTable<'a> {
        assert!(bytes.len() == self.table_bytes, "the table does not have the length of its geometry");
        // SAFETY: the length was just checked. Callers have a kernel, so the shape is standard.
        unsafe { ScannedTable::new(self.params, bytes) }
    }

    /// Looks up one hash, inline and with no dispatch on the backend, if the buckets are of a common kind.
    ///
    /// If there is no answer, call [`contains_rare`](Self::contains_rare).
    #[inline(always)]
    pub fn contains_common(&self, bytes: &[u8], hash: u64) -> Option<bool> {
        // A zero fingerprint must become 1. Leaving that case out saves a step for every other key.
        if hash & u64::from(self.params.fingerprint_mask) == 0 {
            None
        } else if bytes.len() == self.packed_word_bytes {
            // SAFETY: the length is the geometry's, and the shape is standard.
            Some(pipeline::contains::<PackedWordScan>(unsafe { ScannedTable::new(self.params, bytes) }, hash))
        } else if bytes.len() == self.semi_sorted_word_bytes {
            // SAFETY: as above.
            Some(pipeline::contains::<SemiSortedWordScan<0>>(unsafe { ScannedTable::new(self.params, bytes) }, hash))
        } else if self.kernel == Some(Kernel::PackedPairs) {
            Some(pipeline::contains::<PackedPairsScan>(self.table(bytes), hash))
        } else {
            None
        }
    }

    /// Looks up one hash. There is no answer if the shape is not standard.
    pub fn contains_rare(&self, bytes: &[u8], hash: u64) -> Option<bool> {
        let contains = match self.kernel? {
            Kernel::PackedWord => pipeline::contains::<PackedWordScan>,
            Kernel::PackedPairs => pipeline::contains::<PackedPairsScan>,
            Kernel::PackedSlotwise => pipeline::contains::<SlotwiseScan<false>>,
            Kernel::SemiSortedWord => pipeline::contains::<SemiSortedWordScan<0>>,
            Kernel::SemiSortedSlotwise => pipeline::contains::<SlotwiseScan<true>>,
        };
        Some(contains(self.table(bytes), hash))
    }

    /// Starts loading a hash's buckets. It does nothing if the shape is not standard.
    #[inline(always)]
    pub fn prefetch(&self, bytes: &[u8], hash: u64) -> Option<()> {
        let (_, [home, away]) = self.kernel.map(|_| locate(self.params, hash))?;
        prefetch_bucket(&self.params, bytes, home, 0);
        prefetch_bucket(&self.params, bytes, away, 1);
        Some(())
    }

    /// Hashes and prefetches the keys from `start` on, which are fewer than a block.
    #[inline(never)]
    fn prefetch_rest<'a>(&self, bytes: &[u8], batch: &Batch<'_>, start: usize, buffer: &'a mut [u64]) -> Batch<'a> {
        Batch::Hashes(batch.prefetched(start, buffer, true, |hash| _ = self.prefetch(bytes, hash)))
    }

    /// Looks up a batch, with one element of `found` for each key. It does nothing if the shape is not standard.
    #[must_use]
    pub fn contains_many(&self, bytes: &[u8], batch: &Batch<'_>, found: &mut [bool]) -> Option<()> {
        match self.kernel? {
            Kernel::PackedWord => self.run::<PackedWordScan>(bytes, batch, found),
            Kernel::PackedPairs => self.run::<PackedPairsScan>(bytes, batch, found),
            Kernel::PackedSlotwise => self.run::<SlotwiseScan<false>>(bytes, batch, found),
            // The width for the default rate has code of its own.
            Kernel::SemiSortedWord if self.bits == 13 => self.run::<SemiSortedWordScan<13>>(bytes, batch, found),
            Kernel::SemiSortedWord => self.run::<SemiSortedWordScan<0>>(bytes, batch, found),
            Kernel::SemiSortedSlotwise => self.run::<SlotwiseScan<true>>(bytes, batch, found),
        }
        Some(())
    }

    #[inline(always)]
    fn run<S: Scan>(&self, bytes: &[u8], batch: &Batch<'_>, found: &mut [bool]) {
        let (table, scan, (blocks, rest)) = (self.table(bytes), PhantomData::<S>, found.as_chunks_mut());
        // Most of a block is padded to a whole one. The default scan has vector code for part of a block, so it pads
        // only if the table is out of the cache.
        if blocks.is_empty() && rest.len() >= BLOCK / 4 * 3 && !(S::IS_DEFAULT && stays_in_cache(self.table_bytes)) {
            let (mut hashes, mut blocks) = ([0; BLOCK], [[false; BLOCK]]);
            self.backend.hashes(batch, 0, &mut hashes);
            self.long_batch_backend.run(BlocksJob {
                table: &table,
                batch: &Batch::Hashes(&hashes),
                blocks: &mut blocks,
                scan,
            });
            return rest.copy_from_slice(&blocks[0][..rest.len()]);
        }
        let (mut buffer, prefetched);
        let (mut start, mut rest_of_batch) = (blocks.len() * BLOCK, batch);
        // The last keys are prefetched first, so that their buckets arrive while the blocks are looked up.
        if !rest.is_empty() && !stays_in_cache(self.table_bytes) {
            buffer = [0; BLOCK];
            prefetched = self.prefetch_rest(bytes, batch, start, &mut buffer);
            (start, rest_of_batch) = (0, &prefetched);
        }
        if !blocks.is_empty() {
            self.long_batch_backend.run(BlocksJob { table: &table, batch, blocks, scan });
        }
        let batch = rest_of_batch;
        if S::IS_DEFAULT && rest.len() >= MAX_LANES {
            self.backend.run_on_at_most_256_bits(FewJob { table: &table, batch, start, found: rest, scan });
        } else if !rest.is_empty() {
            pipeline::one_by_one::<S>(table, batch, start, rest);
        }
    }
}

#[cfg(feature = "expiring")]
impl SupportedBackend {
    /// Looks up a batch in a timed table, taking `liveness` for right in every block.
    pub fn scan_timed(
        self,
        shape: TimedShape,
        table: &[u8],
        liveness: Liveness,
        batch: &Batch<'_>,
        found: &mut [bool],
    ) {
        let scanner =
            Scanner { params: ScanParams::of_timed(shape, liveness), ..Scanner::new(shape.slot_geometry(), self) };
        scanner.run::<TimedScan>(&table[..scanner.table_bytes], batch, found);
    }
}

/// The lookups of a batch's whole blocks.
struct BlocksJob<'a, S> {
    table: &'a ScannedTable<'a>,
    batch: &'a Batch<'a>,
    blocks: &'a mut [[bool; BLOCK]],
    scan: PhantomData<S>,
}

impl<S: Scan> Job for BlocksJob<'_, S> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes>(self) {
        pipeline::contains_blocks::<V, S>(*self.table, *self.batch, self.blocks);
    }
}

/// The lookups of the keys after those, which skip the pipeline's set-up.
struct FewJob<'a, S> {
    table: &'a ScannedTable<'a>,
    batch: &'a Batch<'a>,
    start: usize,
    found: &'a mut [bool],
    scan: PhantomData<S>,
}

impl<S: Scan> Job for FewJob<'_, S> {
    type Output = ();

    #[inline(always)]
    fn run<V: Lanes>(self) {
        pipeline::contains_few::<V, S>(*self.table, *self.batch, self.start, self.found);
    }
}
