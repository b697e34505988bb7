//! A semi-sorted bucket as bits: the code of the four low nibbles, then the four remainders.

use coucal_core::bits::{Bits, BitsMut, low_mask};
use coucal_core::codec::Codec;
use coucal_core::geometry::{Fingerprints, Geometry};
use coucal_core::mapping::Mapping;

use crate::pattern::{self, MAX_STRIDE};

/// The size of the code at the start of a bucket.
pub const CODE_BITS: u32 = 12;

/// The codec for a geometry whose layout is semi-sorted.
///
/// `STANDARD` promises two candidates, which lets the compiler unroll the engine's loops.
#[derive(Clone, Copy, Debug)]
pub struct SemiSorted<const STANDARD: bool>(pub Geometry);

impl<const STANDARD: bool> SemiSorted<STANDARD> {
    #[inline(always)]
    fn remainder_bits(&self) -> u32 {
        self.0.bits() - 4
    }

    /// Where a slot's remainder starts within its bucket.
    #[inline(always)]
    fn remainder_start(&self, slot: usize) -> u32 {
        CODE_BITS + slot as u32 * self.remainder_bits()
    }

    /// A bucket's code and remainders, as they are stored.
    #[inline(always)]
    fn fields<B: Bits + ?Sized>(&self, bits: &B, bucket: u32) -> (u32, [u32; 4]) {
        let (start, width) = (self.position(bucket), self.remainder_bits());
        let word = bits.read(start);
        let remainders = if width <= MAX_STRIDE {
            each_slot(|slot| word >> self.remainder_start(slot))
        } else {
            each_slot(|slot| bits.read(start + u64::from(self.remainder_start(slot))))
        };
        ((word & low_mask(CODE_BITS)) as u32, each_slot(|slot| (remainders[slot] & low_mask(width)) as u32))
    }
}

#[inline(always)]
fn fingerprints(code: u32, remainders: [u32; 4]) -> [u32; 4] {
    let nibbles = pattern::decode(code);
    each_slot(|slot| remainders[slot] << 4 | nibbles[slot])
}

/// A value for each of the four slots. Unlike `array::from_fn`, it is inlined in a build with sanitizers too.
#[inline(always)]
pub(crate) fn each_slot<T>(value: impl Fn(usize) -> T) -> [T; 4] {
    [value(0), value(1), value(2), value(3)]
}

/// Sorts with no branch.
#[inline(always)]
pub(crate) fn sorted(mut keys: [u32; 4]) -> [u32; 4] {
    for (i, j) in [(0, 1), (2, 3), (0, 2), (1, 3), (1, 2)] {
        (keys[i], keys[j]) = (keys[i].min(keys[j]), keys[i].max(keys[j]));
    }
    keys
}

/// The code and remainders of four fingerprints. Their order makes no difference.
#[inline(always)]
fn encode(fingerprints: [u32; 4]) -> (u32, [u32; 4]) {
    // With the nibble on top, one sort orders by nibble and then by remainder.
    let keys = sorted(each_slot(|slot| fingerprints[slot].rotate_right(4)));
    let (code, first) = pattern::encode(each_slot(|slot| keys[slot] >> 28));
    (code, each_slot(|slot| keys[(first + slot) % 4] & 0x0fff_ffff))
}

impl<const STANDARD: bool> Codec for SemiSorted<STANDARD> {
    #[inline(always)]
    fn mapping(&self) -> Mapping {
        let mapping = self.0.mapping();
        if STANDARD { Mapping { sides: 2, ..mapping } } else { mapping }
    }

    #[inline(always)]
    fn position(&self, bucket: u32) -> u64 {
        u64::from(bucket) * u64::from(self.remainder_start(4))
    }

    #[inline(always)]
    fn read<B: Bits + ?Sized>(&self, bits: &B, bucket: u32) -> Fingerprints {
        let (code, remainders) = self.fields(bits, bucket);
        let [a, b, c, d] = fingerprints(code, remainders);
        [a, b, c, d, 0, 0, 0, 0]
    }

    #[inline(always)]
    fn replace<B: BitsMut + ?Sized>(&self, bits: &mut B, bucket: u32, old: u32, new: u32) {
        let (old_code, old_remainders) = self.fields(bits, bucket);
        let mut pending = true;
        let (code, remainders) = encode(fingerprints(old_code, old_remainders).map(|fingerprint| {
            let chosen = pending & (fingerprint == old);
            pending &= !chosen;
            core::hint::select_unpredictable(chosen, new, fingerprint)
        }));
        debug_assert!(!pending);

        let start = self.position(bucket);
        let mut change = u64::from(code ^ old_code);
        for slot in 0..4 {
            let flipped = u64::from(remainders[slot] ^ old_remainders[slot]);
            if self.remainder_bits() <= MAX_STRIDE {
                change |= flipped << self.remainder_start(slot);
            } else {
                bits.flip(start + u64::from(self.remainder_start(slot)), flipped);
            }
        }
        bits.flip(start, change);
    }
}
