//! What both Bloom filters are: an array of saturating cells, one bit or four bits wide.

use core::ops::ControlFlow;

use coucal_core::mapping::scale;
use coucal_core::memory::{PREFETCH_ABOVE_BYTES, Words, prefetch};
use coucal_simd::batch::Batch;

use super::sizing::{Dimensions, MAX_CELLS, MAX_PROBES};
use crate::format::{HeaderFields, IMPOSSIBLE_GEOMETRY, Load, Reader, Save, Sink, WRONG_LENGTH};
use crate::params::FilterParams;
use crate::state::{Lookups, PayloadIndex};
use crate::{BuildError, FileHeader, FilterKind, LoadError};

/// Keys of a batch that are probed together.
const CHUNK: usize = 256;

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

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Cells<const BITS: u32, M = Words> {
    pub(super) memory: M,
    pub(super) size: Dimensions,
    pub(super) params: FilterParams,
    pub(super) len: u64,
}

impl<const BITS: u32, M> Cells<BITS, M> {
    /// A cell that reaches this value stays there.
    pub(super) const FULL: u8 = (1 << BITS) - 1;
    const KIND: FilterKind = if BITS == 1 { FilterKind::Bloom } else { FilterKind::CountingBloom };

    /// The same filter over other memory.
    pub(crate) fn over<N>(&self, memory: N) -> Cells<BITS, N> {
        Cells { memory, size: self.size, params: self.params, len: self.len }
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

impl<const BITS: u32> Cells<BITS, ()> {
    /// The filter that a header describes, without its memory.
    fn described_by(header: &FileHeader) -> Result<Self, LoadError> {
        header.expect_kind(Self::KIND)?;
        let size = Dimensions { cells: header.fields.size.get(), probes: header.fields.layout_or_probes.into() };
        let possible = (1..=MAX_PROBES).contains(&size.probes)
            && (64..=MAX_CELLS).contains(&size.cells)
            && size.cells.is_multiple_of(64);
        possible
            .then_some(Self { memory: (), size, params: header.params, len: header.keys() })
            .ok_or(IMPOSSIBLE_GEOMETRY)
    }

    /// The same, for a view whose payload has this length.
    pub(crate) fn for_view(header: &FileHeader, payload_bytes: usize) -> Result<Self, LoadError> {
        let cells = Self::described_by(header)?;
        if cells.size.table_bytes(BITS) == payload_bytes as u64 { Ok(cells) } else { Err(WRONG_LENGTH) }
    }
}

impl<const BITS: u32> Cells<BITS> {
    pub(super) fn new(params: FilterParams) -> Result<Self, BuildError> {
        let size = Dimensions::new(params.capacity, params.rate)?;
        Ok(Self { memory: Words::zeroed(size.table_bytes(BITS))?, size, params, len: 0 })
    }
}

impl<const BITS: u32, M: CellMemory> Cells<BITS, M> {
    #[inline(always)]
    fn is_set(&self, state: u64) -> bool {
        let bit = scale(state, self.size.cells) * u64::from(BITS);
        u64::from_le_bytes(self.memory.words()[(bit / 64) as usize]) >> (bit % 64) & u64::from(Self::FULL) != 0
    }
}

impl<const BITS: u32, M: CellMemory> Lookups for Cells<BITS, M> {
    #[inline(always)]
    fn params(&self) -> &FilterParams {
        &self.params
    }

    fn len(&self) -> u64 {
        self.len
    }

    fn size_in_bytes(&self) -> u64 {
        self.size.table_bytes(BITS)
    }

    /// The share of cells that are not zero.
    fn load_factor(&self) -> f64 {
        let in_use = |&word: &[u8; 8]| {
            let folded = (0..BITS).fold(0, |any, bit| any | u64::from_le_bytes(word) >> bit);
            u64::from((folded & (u64::MAX / u64::from(Self::FULL))).count_ones())
        };
        self.memory.words().iter().map(in_use).sum::<u64>() as f64 / self.size.cells as f64
    }

    fn expected_rate(&self) -> f64 {
        libm::pow(self.load_factor(), self.size.probes.into())
    }

    /// Checks two probes for each branch. An absent key rarely passes both, so the branch is easier to predict.
    #[inline(always)]
    fn contains(&self, mut state: u64) -> bool {
        for _ in 0..self.size.probes / 2 {
            if !(self.is_set(state) & self.is_set(step(state))) {
                return false;
            }
            state = step(step(state));
        }
        self.size.probes.is_multiple_of(2) || self.is_set(state)
    }

    /// Makes one pass for each probe, over the keys that have passed so far. No pass branches on a cell.
    fn contains_many(&self, batch: &Batch<'_>, found: &mut [bool]) {
        let (mut states, mut positions, bytes) = ([0; CHUNK], [0u8; CHUNK], self.memory.words().as_flattened());
        for (start, found) in (0..).step_by(CHUNK).zip(found.chunks_mut(CHUNK)) {
            let mut open = batch.hashes(start, &mut states).len();
            (0..=u8::MAX).zip(&mut positions[..open]).for_each(|(position, slot)| *slot = position);
            for _ in 0..self.size.probes {
                if bytes.len() > PREFETCH_ABOVE_BYTES {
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
        (self.over(payload).load_factor(), self.over(payload).expected_rate())
    }
}

impl<const BITS: u32> Save for Cells<BITS> {
    fn header_fields(&self) -> HeaderFields {
        let mut fields = HeaderFields::new(Self::KIND, self.params, self.len);
        (fields.layout_or_probes, fields.size) = (self.size.probes as u8, self.size.cells.into());
        fields
    }

    fn payload(&self, sink: Sink<'_>) -> ControlFlow<()> {
        sink(self.memory.bytes())
    }
}

impl<const BITS: u32> Load for Cells<BITS> {
    fn read(header: &FileHeader, payload: &mut Reader<'_>) -> Result<Self, LoadError> {
        let cells = Cells::<BITS, ()>::described_by(header)?;
        Ok(cells.over(payload.table(cells.size.table_bytes(BITS))?))
    }
}
