//! What both Bloom filters are: an array of saturating cells, one bit or four bits wide.

use coucal_core::batch::{Batch, PREFETCH_ABOVE_BYTES};
use coucal_core::error::{BuildError, MergeError};
use coucal_core::format::{FilterKind, Header, LoadError, Reader};
use coucal_core::mapping::scale;
use coucal_core::memory::{Words, prefetch};
use coucal_core::terms::{Terms, check_same};

use crate::sizing::{Dimensions, MAX_CELLS, MAX_PROBES};

/// Keys of a batch that are probed together.
const CHUNK: usize = 256;

/// The state that gives a key's next probe. Unlike double hashing, a full-period generator does
/// not put probes on a line, which would raise the error rate of small filters.
#[inline(always)]
fn step(state: u64) -> u64 {
    state.wrapping_mul(0xD134_2543_DE82_EF95).wrapping_add(0x9E37_79B9_7F4A_7C15)
}

#[derive(Clone)]
pub(crate) struct Cells<const BITS: u32> {
    pub(crate) memory: Words,
    pub(crate) size: Dimensions,
    pub(crate) terms: Terms,
    pub(crate) len: u64,
}

impl<const BITS: u32> Cells<BITS> {
    /// A cell that reaches this value stays there.
    pub(crate) const FULL: u8 = (1 << BITS) - 1;

    pub(crate) fn new(terms: Terms) -> Result<Self, BuildError> {
        let size = Dimensions::new(terms.capacity, terms.rate)?;
        Ok(Self { memory: Words::zeroed(size.table_bytes(BITS))?, size, terms, len: 0 })
    }

    /// The byte and the shift of the cell that a probe's state picks.
    #[inline(always)]
    fn locate(cells: u64, state: u64) -> (usize, u32) {
        let bit = scale(state, cells) * u64::from(BITS);
        ((bit / 8) as usize, bit as u32 % 8)
    }

    #[inline(always)]
    fn probes(&self, mut state: u64) -> impl Iterator<Item = (usize, u32)> + use<BITS> {
        let cells = self.size.cells;
        (0..self.size.probes).map(move |_| {
            let next = step(state);
            Self::locate(cells, core::mem::replace(&mut state, next))
        })
    }

    #[inline(always)]
    fn get(&self, (byte, shift): (usize, u32)) -> u8 {
        self.memory.bytes()[byte] >> shift & Self::FULL
    }

    /// The values of a key's cells.
    #[inline(always)]
    pub(crate) fn values(&self, hash: u64) -> impl Iterator<Item = u8> {
        self.probes(hash).map(|cell| self.get(cell))
    }

    /// Changes each of a key's cells.
    #[inline(always)]
    pub(crate) fn update(&mut self, hash: u64, change: impl Fn(u8) -> u8) {
        for (byte, shift) in self.probes(hash) {
            let old = self.get((byte, shift));
            self.memory.bytes_mut()[byte] ^= (old ^ change(old)) << shift;
        }
    }

    #[inline]
    pub(crate) fn insert(&mut self, hash: u64) {
        self.update(hash, |cell| (cell + 1).min(Self::FULL));
        self.len = self.len.saturating_add(1);
    }

    /// Calls `apply` on each hash of a batch, with its cells fetched ahead.
    #[inline(always)]
    pub(crate) fn each(&mut self, batch: Batch<'_>, mut apply: impl FnMut(&mut Self, u64)) {
        let fetch = |cells: &Self, hash| {
            cells.probes(hash).for_each(|(byte, _)| prefetch(cells.memory.bytes().as_ptr().wrapping_add(byte)));
        };
        let bytes = self.memory.bytes().len();
        batch.each(self, bytes, fetch, |cells, _, hash| apply(cells, hash));
    }

    #[inline(always)]
    fn is_set(&self, state: u64) -> bool {
        let bit = scale(state, self.size.cells) * u64::from(BITS);
        u64::from_le(self.memory.0[(bit / 64) as usize]) >> (bit % 64) & u64::from(Self::FULL) != 0
    }

    /// Probes go in pairs: an absent key rarely passes one, so it costs fewer wrong branches.
    #[inline(always)]
    pub(crate) fn contains(&self, mut state: u64) -> bool {
        for _ in 0..self.size.probes / 2 {
            if !(self.is_set(state) & self.is_set(step(state))) {
                return false;
            }
            state = step(step(state));
        }
        self.size.probes.is_multiple_of(2) || self.is_set(state)
    }

    /// Makes one pass for each probe, over the keys that have passed so far. No pass branches on a cell.
    pub(crate) fn contains_many(&self, batch: Batch<'_>, found: &mut [bool]) {
        let (mut states, mut positions) = ([0; CHUNK], [0u8; CHUNK]);
        for (start, found) in (0..).step_by(CHUNK).zip(found.chunks_mut(CHUNK)) {
            let mut open = batch.hashes(start, &mut states).len();
            (0..=u8::MAX).zip(&mut positions[..open]).for_each(|(position, slot)| *slot = position);
            for _ in 0..self.size.probes {
                if self.memory.bytes().len() > PREFETCH_ABOVE_BYTES {
                    for &state in &states[..open] {
                        prefetch(self.memory.bytes().as_ptr().wrapping_add(Self::locate(self.size.cells, state).0));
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

    /// The share of cells that are not zero.
    pub(crate) fn load_factor(&self) -> f64 {
        let in_use = |&word: &u64| {
            let folded = (0..BITS).fold(0, |any, bit| any | word >> bit);
            u64::from((folded & (u64::MAX / u64::from(Self::FULL))).count_ones())
        };
        self.memory.0.iter().map(in_use).sum::<u64>() as f64 / self.size.cells as f64
    }

    /// Sets each byte from its own value and the other filter's, if the filters match.
    pub(crate) fn combine(&mut self, other: &Self, join: impl Fn(u8, u8) -> u8) -> Result<(), MergeError> {
        self.terms.check_same_keys(&other.terms)?;
        check_same("probes", self.size.probes, other.size.probes)?;
        check_same("cells", self.size.cells, other.size.cells)?;
        for (ours, &theirs) in self.memory.bytes_mut().iter_mut().zip(other.memory.bytes()) {
            *ours = join(*ours, theirs);
        }
        Ok(())
    }

    pub(crate) fn header(&self, kind: FilterKind) -> Header {
        let parameters = [self.size.probes as u8, 0, 0, 0, 0, 0, 0, 0];
        Header { kind, terms: self.terms, len: self.len, parameters, size: self.size.cells, memory_limit: 0 }
    }

    pub(crate) fn read(header: &Header, payload: &mut Reader<'_>) -> Result<Self, LoadError> {
        let size = Dimensions { cells: header.size, probes: header.parameters[0].into() };
        if !((1..=MAX_PROBES).contains(&size.probes)
            && (64..=MAX_CELLS).contains(&size.cells)
            && size.cells.is_multiple_of(64))
        {
            return Err(LoadError::Damaged("its geometry is impossible"));
        }
        Ok(Self { memory: payload.table(size.table_bytes(BITS))?, size, terms: header.terms, len: header.len })
    }
}

/// Writes the public methods that both filters have, for a type whose field `cells` is [`Cells`].
macro_rules! bloom_methods {
    ($filter:ident, $kind:ident) => {
        const _: () = {
            use coucal_core::error::BuildError;
            use coucal_core::format::{FilterKind, Header, Load, LoadError, Reader, Save};
            use coucal_core::hasher::{Hashing, Stable};
            use coucal_core::key::Key;
            use coucal_core::terms::to_usize;
            use $crate::BloomBuilder;
            use $crate::cells::Cells;

            impl $filter {
                /// An empty filter for `capacity` distinct keys at this false-positive rate.
                ///
                /// # Errors
                /// If the rate is not from 1e-15 up to 1, or the capacity is too large for it or for memory.
                pub fn new(capacity: usize, false_positive_rate: f64) -> Result<Self, BuildError> {
                    Self::builder().capacity(capacity).false_positive_rate(false_positive_rate).build()
                }

                /// Starts a filter with more settings.
                pub fn builder() -> BloomBuilder<Self> {
                    BloomBuilder::default()
                }

                /// Adds a key. It cannot fail: past the capacity, the false-positive rate rises instead.
                #[inline]
                pub fn insert<K: Key>(&mut self, key: K) {
                    self.cells.insert(key.stable_hash(self.seed()));
                }

                /// Adds a key unless it seems to be present, and says whether it was added.
                /// A false positive is not added, so it must never be removed.
                #[inline]
                pub fn insert_unique<K: Key>(&mut self, key: K) -> bool {
                    let hash = key.stable_hash(self.seed());
                    (!self.cells.contains(hash)).then(|| self.cells.insert(hash)).is_some()
                }

                /// Adds keys. It leaves the same bytes as [`insert`](Self::insert) on each.
                pub fn insert_many<K: Key>(&mut self, keys: &[K]) {
                    Stable.with_batch(keys, self.seed(), |batch| self.cells.each(batch, Cells::insert));
                }

                /// Whether a key may be present. `false` is certain; `true` is wrong at the false-positive rate.
                #[inline]
                pub fn contains<K: Key>(&self, key: K) -> bool {
                    self.cells.contains(key.stable_hash(self.seed()))
                }

                /// Sets `found[i]` to whether `keys[i]` may be present. It allocates nothing.
                ///
                /// # Panics
                /// If the two slices differ in length.
                #[track_caller]
                pub fn contains_many<K: Key>(&self, keys: &[K], found: &mut [bool]) {
                    coucal_core::batch::check_answers(keys.len(), found.len());
                    Stable.with_batch(keys, self.seed(), |batch| self.cells.contains_many(batch, found));
                }

                coucal_core::terms_getters!(cells.terms);

                /// How many keys the filter holds, counting copies.
                pub fn len(&self) -> usize {
                    to_usize(self.cells.len)
                }

                /// How many distinct keys fit within the promised rate.
                pub fn capacity(&self) -> usize {
                    to_usize(self.cells.terms.capacity)
                }

                /// The share of cells in use, about a half at capacity. It reads the whole table.
                pub fn load_factor(&self) -> f64 {
                    self.cells.load_factor()
                }

                /// The false-positive rate to expect at the present fill. It reads the whole table.
                pub fn expected_false_positive_rate(&self) -> f64 {
                    libm::pow(self.load_factor(), self.cells.size.probes.into())
                }

                /// The size of the table. A saved file is 96 bytes larger.
                pub fn size_in_bytes(&self) -> usize {
                    self.cells.memory.bytes().len()
                }

                /// Removes every key and keeps the memory.
                pub fn clear(&mut self) {
                    self.cells.memory.0.fill(0);
                    self.cells.len = 0;
                }
            }

            impl BloomBuilder<$filter> {
                /// Makes the empty filter.
                ///
                /// # Errors
                /// If a setting is missing or out of range, or the memory cannot be had.
                pub fn build(self) -> Result<$filter, BuildError> {
                    Ok($filter { cells: Cells::new(self.request.terms()?)? })
                }
            }

            impl core::fmt::Debug for $filter {
                fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                    coucal_core::debug_filter!(self, f, $filter)
                }
            }

            #[doc(hidden)]
            impl Save for $filter {
                fn header(&self) -> Header {
                    self.cells.header(Self::KIND)
                }

                fn payload<E>(&self, sink: &mut impl FnMut(&[u8]) -> Result<(), E>) -> Result<(), E> {
                    sink(self.cells.memory.bytes())
                }
            }

            #[doc(hidden)]
            impl Load for $filter {
                const KIND: FilterKind = FilterKind::$kind;

                fn read(header: &Header, payload: &mut Reader<'_>) -> Result<Self, LoadError> {
                    Cells::read(header, payload).map(|cells| Self { cells })
                }
            }
        };

        coucal_core::saving_methods!($filter, save: |filter| filter, load: $filter);
    };
}

pub(crate) use bloom_methods;
