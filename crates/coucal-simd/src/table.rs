//! A table's bytes, paired with a geometry that fits them and a backend that this CPU runs.
//!
//! Those two facts are what the unchecked loads and the AVX2 code rely on.

#[cfg(target_feature = "sse2")]
use coucal_core::batch::BLOCK;
use coucal_core::batch::{Batch, check_answers};
use coucal_core::engine;
use coucal_core::error::{BuildError, OutOfMemory};
use coucal_core::geometry::{Geometry, Layout};
use coucal_core::memory::Words;

use crate::backend::Backend;
use crate::locate::Buckets;
use crate::plan::Plan;
use crate::scan::{PackedWord, Scan, SemiSortedWord, Slotwise};
use crate::{pipeline, with_codec};

/// Memory whose length never changes. The trait is sealed, since unchecked loads rely on that.
pub trait Memory: Sealed {
    /// The bytes.
    fn bytes(&self) -> &[u8];
}

pub trait Sealed {}
impl Sealed for Words {}
impl Sealed for &[u8] {}

impl Memory for Words {
    #[inline(always)]
    fn bytes(&self) -> &[u8] {
        self.bytes()
    }
}

impl Memory for &[u8] {
    #[inline(always)]
    fn bytes(&self) -> &[u8] {
        self
    }
}

/// Which scan serves a geometry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kernel {
    PackedWord,
    SemiSortedWord,
    PackedSlotwise,
    SemiSortedSlotwise,
    /// The scalar engine, for shapes that are not standard.
    Engine,
}

/// A cuckoo table that can be searched. Any bytes of the right length are safe to search.
#[derive(Clone, Copy)]
pub struct Table<M = Words> {
    memory: M,
    plan: Plan,
    kernel: Kernel,
    backend: Backend,
    geometry: Geometry,
}

impl<M: Memory> Table<M> {
    /// A table over `memory`, if that has the geometry's length. It uses the fastest backend.
    pub fn new(geometry: Geometry, memory: M) -> Option<Self> {
        let kernel = match (geometry.shape().layout(), geometry.bits()) {
            _ if !geometry.shape().is_standard() => Kernel::Engine,
            (Layout::Packed, ..=16) => Kernel::PackedWord,
            (Layout::Packed, _) => Kernel::PackedSlotwise,
            (_, 8..=17) => Kernel::SemiSortedWord,
            _ => Kernel::SemiSortedSlotwise,
        };
        let fits = memory.bytes().len() as u64 == geometry.table_bytes();
        fits.then(|| Self { memory, plan: Plan::new(geometry), kernel, backend: Backend::detect(), geometry })
    }

    /// The table's dimensions.
    #[inline(always)]
    pub fn geometry(&self) -> Geometry {
        self.geometry
    }

    /// The table's bytes.
    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        self.memory.bytes()
    }

    /// The backend that batches really run on.
    pub fn backend(&self) -> Backend {
        if self.kernel == Kernel::Engine { Backend::Scalar } else { self.backend }
    }

    /// Chooses the backend, if this CPU runs it.
    pub fn set_backend(&mut self, backend: Backend) -> Result<(), BuildError> {
        self.backend = backend.checked()?;
        Ok(())
    }

    /// Chooses the backend that another table was given.
    pub fn use_backend_of(&mut self, other: &Self) {
        self.backend = other.backend;
    }

    #[inline(always)]
    fn buckets(&self) -> Buckets<'_> {
        // SAFETY: `new` checked the length, and no method changes it.
        unsafe { Buckets::new(self.plan, self.bytes()) }
    }

    /// Looks up one hash. The common widths are inlined, with no dispatch on the backend.
    #[inline(always)]
    pub fn contains(&self, hash: u64) -> bool {
        // A zero fingerprint must become 1. Branching on it keeps that step out of every other key's way.
        let usual = hash & u64::from(self.plan.fingerprint_mask) != 0;
        if self.kernel == Kernel::PackedWord && usual {
            pipeline::contains::<PackedWord>(self.buckets(), hash)
        } else if self.kernel == Kernel::SemiSortedWord && usual {
            pipeline::contains::<SemiSortedWord<0>>(self.buckets(), hash)
        } else {
            self.contains_rare(hash)
        }
    }

    #[inline(never)]
    #[cold]
    fn contains_rare(&self, hash: u64) -> bool {
        match self.kernel {
            Kernel::PackedSlotwise => pipeline::contains::<Slotwise<false>>(self.buckets(), hash),
            Kernel::SemiSortedSlotwise => pipeline::contains::<Slotwise<true>>(self.buckets(), hash),
            _ => with_codec!(self.geometry, |codec| engine::contains(codec, self.bytes(), hash)),
        }
    }

    /// How many slots hold the hash's fingerprint.
    pub fn count(&self, hash: u64) -> u32 {
        with_codec!(self.geometry, |codec| engine::count(codec, self.bytes(), hash))
    }

    /// Looks up a batch.
    ///
    /// # Panics
    /// If `found` does not have one element for each key.
    #[inline]
    #[track_caller]
    pub fn contains_many(&self, batch: Batch<'_>, found: &mut [bool]) {
        check_answers(batch.len(), found.len());
        let run = match self.kernel {
            Kernel::PackedWord => packed_word,
            Kernel::SemiSortedWord if self.geometry.bits() == 10 => semi_sorted_10,
            Kernel::SemiSortedWord if self.geometry.bits() == 13 => semi_sorted_13,
            Kernel::SemiSortedWord => semi_sorted_word,
            Kernel::PackedSlotwise => packed_slotwise,
            Kernel::SemiSortedSlotwise => semi_sorted_slotwise,
            Kernel::Engine => return on_engine(self.geometry, self.bytes(), batch, found),
        };
        run(self.backend, &self.buckets(), batch, found);
    }
}

impl Table {
    /// An empty table.
    pub fn zeroed(geometry: Geometry) -> Result<Self, OutOfMemory> {
        let bytes = geometry.table_bytes();
        Self::new(geometry, Words::zeroed(bytes)?).ok_or(OutOfMemory(bytes))
    }

    /// A copy, if there is memory for one.
    pub fn try_clone(&self) -> Result<Self, OutOfMemory> {
        Ok(Self { memory: self.memory.try_clone()?, ..*self })
    }

    /// The table's bytes, to change.
    #[inline(always)]
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        self.memory.bytes_mut()
    }

    /// Gives up the memory.
    pub fn into_words(self) -> Words {
        self.memory
    }
}

/// Names each scan's entry point, so that it is compiled here once and not in every caller's crate.
/// The buckets go by reference: a copy would stall on the stores that have just made them.
macro_rules! entry_points {
    ($($name:ident: $scan:ty,)*) => {$(
        fn $name(backend: Backend, buckets: &Buckets<'_>, batch: Batch<'_>, found: &mut [bool]) {
            on_backend::<$scan>(backend, buckets, batch, found);
        }
    )*};
}

entry_points! {
    packed_word: PackedWord,
    semi_sorted_10: SemiSortedWord<10>,
    semi_sorted_13: SemiSortedWord<13>,
    semi_sorted_word: SemiSortedWord<0>,
    packed_slotwise: Slotwise<false>,
    semi_sorted_slotwise: Slotwise<true>,
}

#[inline(always)]
fn on_backend<S: Scan>(backend: Backend, buckets: &Buckets<'_>, batch: Batch<'_>, found: &mut [bool]) {
    match backend {
        #[cfg(target_feature = "sse2")]
        // SAFETY: the backend is a `Table`'s, which only ever holds one that this CPU runs, and AVX-512 needs AVX2.
        Backend::Avx2 | Backend::Avx512 if found.len() < BLOCK => unsafe {
            crate::lanes::avx2::contains_few::<S>(buckets, batch, found)
        },
        // Where memory takes the time, 512-bit instructions gain nothing, and slow some CPUs.
        #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
        Backend::Avx512 if buckets.size_in_bytes() <= crate::backend::largest_avx512_table() => {
            // SAFETY: as above.
            unsafe { crate::lanes::avx512::contains_many::<S>(buckets, batch, found) }
        }
        #[cfg(target_feature = "sse2")]
        // SAFETY: as above.
        Backend::Avx2 | Backend::Avx512 => unsafe { crate::lanes::avx2::contains_many::<S>(buckets, batch, found) },
        #[cfg(any(
            target_feature = "sse2",
            all(target_arch = "aarch64", target_feature = "neon", target_endian = "little")
        ))]
        Backend::Sse2 | Backend::Neon => on_lanes::<crate::lanes::v128::V128, S>(buckets, batch, found),
        _ => on_lanes::<u64, S>(buckets, batch, found),
    }
}

#[inline(never)]
fn on_lanes<V: crate::lanes::Lanes, S: Scan>(buckets: &Buckets<'_>, batch: Batch<'_>, found: &mut [bool]) {
    pipeline::contains_many::<V, S>(*buckets, batch, found);
}

fn on_engine(geometry: Geometry, bytes: &[u8], batch: Batch<'_>, mut found: &mut [bool]) {
    with_codec!(geometry, |codec| batch.each(
        &mut found,
        bytes.len(),
        |_, hash| engine::prefetch(codec, bytes, hash),
        |found, at, hash| found[at] = engine::contains(codec, bytes, hash),
    ));
}
