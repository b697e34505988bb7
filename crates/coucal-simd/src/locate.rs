//! From hashes to bucket addresses, and loads from them with no bounds checks.
//!
//! This is `Mapping` for the standard shape, in lanes.

use core::mem::MaybeUninit;

use coucal_core::geometry::Encoding;
use coucal_core::mapping::{SALTS, SPREAD};
use coucal_core::memory::prefetch;

use crate::lanes::Lanes;
use crate::params::ScanParams;

/// How many groups past their homes the keys' buckets on side 1 lie.
#[inline(always)]
pub(crate) fn distance<V: Lanes>(fingerprints: V, groups: V) -> V {
    let spread = fingerprints.mul32(V::splat(SPREAD.into()));
    spread.mul32_low(spread.xor(V::splat(SALTS[0].into()))).mul32(groups).shr(32)
}

/// The groups of the keys' buckets on side 1.
#[inline(always)]
pub(crate) fn other_group<V: Lanes>(homes: V, fingerprints: V, groups: V) -> V {
    homes.add(distance(fingerprints, groups)).wrap(groups)
}

/// The keys' fingerprints, and for each side the byte offsets of their groups.
#[inline(always)]
pub(crate) fn locate<V: Lanes>(params: ScanParams, hashes: V) -> (V, [V; 2]) {
    let constant = |value: u32| V::splat(value.into());
    let fingerprints = hashes.and(constant(params.fingerprint_mask)).at_least_one();
    let home = hashes.scale(constant(params.groups));
    let away = other_group(home, fingerprints, constant(params.groups));
    (fingerprints, [home.mul32(constant(params.group_bytes)), away.mul32(constant(params.group_bytes))])
}

/// Starts loading the bucket on `side` of the group at this offset. One bucket in nine ends in a second cache line.
#[inline(always)]
pub(crate) fn prefetch_bucket(params: &ScanParams, table: &[u8], offset: u64, side: usize) {
    let bucket_bytes = params.bucket_bits as usize / 8;
    let first = table.as_ptr().wrapping_add(offset as usize + side * bucket_bytes);
    prefetch(first);
    prefetch(first.wrapping_add(bucket_bytes.max(7)));
}

/// A table's bytes together with the constants for scanning them.
#[derive(Clone, Copy)]
pub(crate) struct ScannedTable<'a> {
    params: ScanParams,
    bytes: &'a [u8],
}

impl<'a> ScannedTable<'a> {
    /// # Safety
    /// `params` must come from a geometry of the standard shape, and `bytes` must be as long as its table.
    #[inline(always)]
    pub(crate) unsafe fn new(params: ScanParams, bytes: &'a [u8]) -> Self {
        Self { params, bytes }
    }

    /// See [`ScanParams::with_constant_width`].
    #[inline(always)]
    pub(crate) fn with_constant_width(self, encoding: Encoding, bits: u32) -> Self {
        Self { params: self.params.with_constant_width(encoding, bits), ..self }
    }

    #[inline(always)]
    pub(crate) fn size_in_bytes(&self) -> usize {
        self.bytes.len()
    }

    /// Room for `N` located keys. Until they are located, all point at the first group.
    #[inline(always)]
    pub(crate) fn located_keys<const N: usize>(self, room: &'a mut MaybeUninit<KeyPositions<N>>) -> LocatedKeys<'a, N> {
        LocatedKeys { buckets: self, located: room.write(KeyPositions { fingerprints: [0; N], offsets: [[0; N]; 2] }) }
    }
}

#[repr(C, packed)]
struct Unaligned(u64);

#[repr(align(64))]
pub(crate) struct KeyPositions<const N: usize> {
    fingerprints: [u64; N],
    /// For each side, byte offsets of groups. Only `locate` writes them.
    offsets: [[u64; N]; 2],
}

/// The fingerprints and groups of `N` keys.
///
/// The arrays are a separate allocation from the constants. The compiler can then see that writing
/// the arrays does not change the constants, and keeps those in registers.
pub(crate) struct LocatedKeys<'a, const N: usize> {
    buckets: ScannedTable<'a>,
    located: &'a mut KeyPositions<N>,
}

impl<const N: usize> LocatedKeys<'_, N> {
    /// Locates a vector of keys as numbers `at` and up.
    #[inline(always)]
    pub(crate) fn locate<V: Lanes>(&mut self, at: usize, hashes: V) {
        let (fingerprints, [home, away]) = locate(self.buckets.params, hashes);
        fingerprints.store(&mut self.located.fingerprints[at..]);
        home.store(&mut self.located.offsets[0][at..]);
        away.store(&mut self.located.offsets[1][at..]);
    }

    #[inline(always)]
    pub(crate) fn params(&self) -> &ScanParams {
        &self.buckets.params
    }

    #[inline(always)]
    pub(crate) fn fingerprints<V: Lanes>(&self, at: usize) -> V {
        V::load(&self.located.fingerprints[at..])
    }

    /// Starts loading both buckets of key `at`.
    #[inline(always)]
    pub(crate) fn prefetch(&self, at: usize) {
        for side in 0..2 {
            prefetch_bucket(self.params(), self.buckets.bytes, self.located.offsets[side][at], side);
        }
    }

    /// For each of a vector of keys, `map` of the 8 bytes that hold bit `bit` of its bucket on
    /// `side`. Those bytes are still to be shifted right by the second value.
    #[inline(always)]
    pub(crate) fn load<V: Lanes>(&self, at: usize, side: usize, bit: u32, map: impl Fn(u64, u32) -> u64) -> (V, u32) {
        let bucket_bits = self.params().bucket_bits;
        let start = side as u32 * bucket_bits + bit.min(bucket_bits);
        let offsets = &self.located.offsets[side][at..at + V::COUNT];
        let base = self.buckets.bytes.as_ptr().wrapping_add(start as usize / 8);
        let words = V::from_fn(
            #[inline(always)]
            |lane| {
                debug_assert!(offsets[lane] as usize + start as usize / 8 + 8 <= self.buckets.bytes.len());
                // SAFETY: by the contract of `Lanes`, `scale` and `wrap` give group numbers below `groups`, and `start` is at
                // most the end of the group. A table has 8 bytes to spare after its last group.
                let Unaligned(word) = unsafe {
                    let word = base.add(offsets[lane] as usize).cast();
                    // Left alone, the compiler turns eight loads into a gather, which is slower.
                    if V::COUNT == 8 { core::ptr::read_volatile(word) } else { core::ptr::read(word) }
                };
                map(u64::from_le(word), start % 8)
            },
        );
        (words, start % 8)
    }

    /// The bits of each key's bucket on `side`, from `bit` on. As in `Bits::read`, up to 7 at the
    /// top may be missing.
    #[inline(always)]
    pub(crate) fn read<V: Lanes>(&self, at: usize, side: usize, bit: u32) -> V {
        let (words, shift) = self.load::<V>(at, side, bit, |word, _| word);
        words.shr(shift)
    }
}
