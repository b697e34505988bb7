//! From hashes to bucket addresses, and loads from them with no bounds checks.
//!
//! This is `Mapping` for the standard shape, in lanes. A group is a whole number of bytes, so
//! every bucket on one side starts at the same bit of a byte.

use coucal_core::bits::{Fields, low_mask};
use coucal_core::geometry::{Geometry, Layout};
use coucal_core::mapping::{SALTS, SPREAD};

use crate::lanes::Lanes;

/// What a scan needs to know of a geometry, worked out once.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Plan {
    groups: u32,
    group_bytes: u32,
    fingerprint_mask: u32,
    pub(crate) bucket_bits: u32,
    /// Bits of a whole fingerprint, or of a remainder in the semi-sorted layout.
    pub(crate) width: u32,
    /// Four fields of that width, where they fit in a word.
    pub(crate) fields: Fields,
}

impl Plan {
    /// For a shape that is not standard the plan is harmless but meaningless.
    pub(crate) fn new(geometry: Geometry) -> Self {
        let width = geometry.bits() - if geometry.shape().layout() == Layout::SemiSorted { 4 } else { 0 };
        Self {
            groups: geometry.groups() as u32,
            group_bytes: 2 * geometry.bucket_bits() / 8,
            fingerprint_mask: low_mask(geometry.bits()) as u32,
            bucket_bits: geometry.bucket_bits(),
            width,
            fields: Fields::new(width.clamp(1, 16)),
        }
    }
}

/// A table's bytes together with its plan.
#[derive(Clone, Copy)]
pub(crate) struct Buckets<'a> {
    pub(crate) plan: Plan,
    bytes: &'a [u8],
}

impl<'a> Buckets<'a> {
    /// # Safety
    /// `bytes` must be as long as the table of the geometry that `plan` was made from.
    #[inline(always)]
    pub(crate) unsafe fn new(plan: Plan, bytes: &'a [u8]) -> Self {
        Self { plan, bytes }
    }

    pub(crate) fn size_in_bytes(&self) -> usize {
        self.bytes.len()
    }

    /// Room for `N` located keys. Until they are located, all point at the first group.
    #[inline(always)]
    pub(crate) fn spots<const N: usize>(&self) -> Spots<'_, N> {
        Spots { buckets: self, fingerprints: [0; N], offsets: [[0; N]; 2] }
    }
}

/// The fingerprints and groups of `N` keys.
pub(crate) struct Spots<'a, const N: usize> {
    buckets: &'a Buckets<'a>,
    fingerprints: [u64; N],
    /// For each side, byte offsets of groups of `buckets`. Only `locate` writes them.
    offsets: [[u64; N]; 2],
}

impl<const N: usize> Spots<'_, N> {
    /// Locates a vector of keys as numbers `at` and up.
    #[inline(always)]
    pub(crate) fn locate<V: Lanes>(&mut self, at: usize, hashes: V) {
        let plan = &self.buckets.plan;
        let constant = |value: u32| V::splat(value.into());
        let fingerprints = hashes.and(constant(plan.fingerprint_mask)).at_least_one();
        let home = hashes.scale(constant(plan.groups));
        let spread = fingerprints.mul32(constant(SPREAD));
        let distance = spread.mul32(spread.xor(constant(SALTS[0]))).mul32(constant(plan.groups)).shr(32);
        let away = home.add(distance).wrap(constant(plan.groups));
        fingerprints.store(&mut self.fingerprints[at..]);
        home.mul32(constant(plan.group_bytes)).store(&mut self.offsets[0][at..]);
        away.mul32(constant(plan.group_bytes)).store(&mut self.offsets[1][at..]);
    }

    #[inline(always)]
    pub(crate) fn plan(&self) -> &Plan {
        &self.buckets.plan
    }

    #[inline(always)]
    pub(crate) fn fingerprints<V: Lanes>(&self, at: usize) -> V {
        V::load(&self.fingerprints[at..])
    }

    /// Starts loading both buckets of key `at`.
    #[inline(always)]
    pub(crate) fn prefetch(&self, at: usize) {
        for side in 0..2 {
            let offset = self.offsets[side][at] as usize + side * self.plan().bucket_bits as usize / 8;
            coucal_core::memory::prefetch(self.buckets.bytes.as_ptr().wrapping_add(offset));
        }
    }

    /// For each of a vector of keys, `map` of the 8 bytes that hold bit `bit` of its bucket on
    /// `side`. Those bytes are still to be shifted right by the second value.
    #[inline(always)]
    pub(crate) fn load<V: Lanes>(&self, at: usize, side: usize, bit: u32, map: impl Fn(u64, u32) -> u64) -> (V, u32) {
        let bucket_bits = self.plan().bucket_bits;
        let start = side as u32 * bucket_bits + bit.min(bucket_bits);
        let offsets = &self.offsets[side][at..at + V::COUNT];
        let base = self.buckets.bytes.as_ptr().wrapping_add(start as usize / 8);
        let words = V::from_fn(
            #[inline(always)]
            |lane| {
                debug_assert!(offsets[lane] as usize + start as usize / 8 + 8 <= self.buckets.bytes.len());
                // SAFETY: `scale` and `wrap` give group numbers below `groups`, and `start` is at
                // most the end of the group. A table has 8 bytes to spare after its last group.
                let bytes = unsafe { base.add(offsets[lane] as usize).cast::<[u8; 8]>().read() };
                map(u64::from_le_bytes(bytes), start % 8)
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
