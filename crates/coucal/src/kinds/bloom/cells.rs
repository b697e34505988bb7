//! What both Bloom filters are: an array of cells, one bit or four bits wide, and the lookups in it.

use coucal_core::mapping::scale;
use coucal_core::memory::{Words, prefetch, stays_in_cache};
use coucal_simd::batch::Batch;

use super::sizing::Dimensions;
use crate::format::PayloadIndex;

/// Keys of a batch that are probed together.
const CHUNK: usize = 256;

/// From this many keys on, the passes are faster even in a large table.
const FEW_KEYS: usize = 80;

/// The state that gives a key's next probe. Unlike double hashing, a full-period generator does
/// not put probes on a line, which would raise the error rate of small filters.
#[inline(always)]
fn step(state: u64) -> u64 {
    state.wrapping_mul(0xD134_2543_DE82_EF95).wrapping_add(0x9E37_79B9_7F4A_7C15)
}

/// The memory that cells are read from: a filter's own, or the bytes of a file.
pub(crate) trait CellMemory {
    fn words(&self) -> &[[u8; 8]];
}

impl CellMemory for Words {
    #[inline(always)]
    fn words(&self) -> &[[u8; 8]] {
        bytemuck::cast_slice(&self.0)
    }
}

impl CellMemory for &[u8] {
    #[inline(always)]
    fn words(&self) -> &[[u8; 8]] {
        self.as_chunks().0
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Cells<const BITS: u32, M = Words> {
    pub(super) memory: M,
    pub(super) size: Dimensions,
}

impl<const BITS: u32, M> Cells<BITS, M> {
    /// The highest value of a cell.
    pub(super) const FULL: u8 = (1 << BITS) - 1;

    /// The same cells in a saved payload.
    fn over<'a>(&self, payload: &'a [u8]) -> Cells<BITS, &'a [u8]> {
        Cells { memory: &payload[..self.size.table_bytes(BITS) as usize], size: self.size }
    }

    /// The byte and the shift of the cell that a probe's state picks.
    #[inline(always)]
    fn locate(cells: u64, state: u64) -> (usize, u32) {
        let bit = scale(state, cells) * u64::from(BITS);
        ((bit / 8) as usize, bit as u32 % 8)
    }

    /// The byte and the shift of each of a key's cells.
    #[inline(always)]
    pub(super) fn probes(&self, mut state: u64) -> impl Iterator<Item = (usize, u32)> + use<BITS, M> {
        let cells = self.size.cells;
        (0..self.size.probes).map(move |_| {
            let next = step(state);
            Self::locate(cells, core::mem::replace(&mut state, next))
        })
    }
}

/// How many cells of a word are not zero.
#[inline(always)]
pub(super) fn in_use<const BITS: u32>(word: u64) -> u64 {
    let folded = (0..BITS).fold(0, |any, bit| any | word >> bit);
    (folded & (u64::MAX / ((1 << BITS) - 1))).count_ones().into()
}

impl<const BITS: u32, M: CellMemory> Cells<BITS, M> {
    #[inline(always)]
    fn is_set(&self, state: u64) -> bool {
        let bit = scale(state, self.size.cells) * u64::from(BITS);
        u64::from_le_bytes(self.memory.words()[(bit / 64) as usize]) >> (bit % 64) & u64::from(Self::FULL) != 0
    }

    /// How many cells are not zero.
    pub(super) fn in_use(&self) -> u64 {
        self.memory.words().iter().map(|&word| in_use::<BITS>(u64::from_le_bytes(word))).sum()
    }

    /// Checks two probes for each branch. An absent key rarely passes both, so the branch is easier to predict.
    #[inline(always)]
    pub(super) fn contains(&self, mut state: u64) -> bool {
        for _ in 0..self.size.probes / 2 {
            if !(self.is_set(state) & self.is_set(step(state))) {
                return false;
            }
            state = step(step(state));
        }
        self.size.probes.is_multiple_of(2) || self.is_set(state)
    }

    #[inline(always)]
    pub(super) fn prefetch(&self, hash: u64) {
        self.probes(hash)
            .for_each(|(byte, _)| prefetch(self.memory.words().as_flattened().as_ptr().wrapping_add(byte)));
    }

    /// Makes one pass for each probe, over the keys that have passed so far. No pass branches on a cell.
    pub(super) fn contains_many(&self, batch: &Batch<'_>, found: &mut [bool]) {
        let bytes = self.memory.words().as_flattened();
        // A few keys would wait for memory once in each pass, so all of their probes are prefetched at once.
        if found.len() < FEW_KEYS && !stays_in_cache(bytes.len()) {
            let buffer = &mut [0; FEW_KEYS];
            let hashes = batch.prefetched(0, buffer, true, |hash| self.prefetch(hash));
            return found.iter_mut().zip(hashes).for_each(|(found, &hash)| *found = self.contains(hash));
        }
        let (mut states, mut positions) = ([0; CHUNK], [0u8; CHUNK]);
        for (start, found) in (0..).step_by(CHUNK).zip(found.chunks_mut(CHUNK)) {
            let mut open = batch.hashes(start, &mut states).len();
            (0..=u8::MAX).zip(&mut positions[..open]).for_each(|(position, slot)| *slot = position);
            for _ in 0..self.size.probes {
                if !stays_in_cache(bytes.len()) {
                    for &state in &states[..open] {
                        prefetch(bytes.as_ptr().wrapping_add(Self::locate(self.size.cells, state).0));
                    }
                }
                let mut kept = 0;
                for at in 0..open.min(CHUNK) {
                    let state = states[at];
                    (states[kept % CHUNK], positions[kept % CHUNK]) = (step(state), positions[at]);
                    kept += usize::from(self.is_set(state));
                }
                open = kept;
            }
            found.fill(false);
            positions[..open].iter().for_each(|&position| found[usize::from(position)] = true);
        }
    }
}

impl<const BITS: u32> PayloadIndex for Cells<BITS, ()> {
    fn contains_in(&self, payload: &[u8], hash: u64) -> bool {
        self.over(payload).contains(hash)
    }

    fn contains_many_in(&self, payload: &[u8], batch: &Batch<'_>, found: &mut [bool]) {
        self.over(payload).contains_many(batch, found);
    }

    fn load_and_rate(&self, payload: &[u8]) -> (f64, f64) {
        self.size.load_and_rate(self.over(payload).in_use())
    }

    fn prefetch_in(&self, payload: &[u8], hash: u64) {
        self.over(payload).prefetch(hash);
    }
}
