//! Semi-sorted buckets that fit in one word, searched without being decoded.

use coucal_core::bits::{Bits, BitsMut, Fields, low_mask};
use coucal_core::codec::Codec;
use coucal_core::geometry::{Fingerprints, Geometry, Layout, Shape};
use coucal_core::mapping::Mapping;

use crate::bucket::{CODE_BITS, sorted};
use crate::pattern::{self, DISTANCES, MAX_STRIDE, MIN_STRIDE};

/// The codec for semi-sorted buckets of the standard shape and 8 to 17 bits. It writes the same bits as
/// [`SemiSorted`](crate::SemiSorted). It is compiled for the one width `BITS`, or for any if that is 0.
#[derive(Clone, Copy, Debug)]
pub struct SemiSortedWord<const BITS: u32> {
    groups: u32,
    remainder_bits: u32,
    remainders: Fields,
}

impl<const BITS: u32> SemiSortedWord<BITS> {
    /// The codec for `geometry`, if its buckets are of this kind.
    #[inline]
    pub fn new(geometry: Geometry) -> Option<Self> {
        let (remainder_bits, is_standard) =
            (geometry.bits() - 4, geometry.shape() == Shape::standard(Layout::SemiSorted));
        let fits = (MIN_STRIDE..=MAX_STRIDE).contains(&remainder_bits) && (BITS == 0 || BITS == geometry.bits());
        (is_standard && fits).then(|| Self {
            groups: geometry.mapping().groups,
            remainder_bits,
            remainders: Fields::new(remainder_bits),
        })
    }

    /// The width of a remainder.
    #[inline(always)]
    fn width(&self) -> u32 {
        if BITS == 0 { self.remainder_bits } else { BITS - 4 }
    }

    #[inline(always)]
    fn fields(&self) -> Fields {
        if BITS == 0 { self.remainders } else { Fields::new(BITS - 4) }
    }

    /// The pattern's four distances, in fields as wide as the remainders.
    #[inline(always)]
    fn distances(&self, bucket: u64) -> u64 {
        DISTANCES[((self.width() - MIN_STRIDE) as usize).min(DISTANCES.len() - 1)][usize::from(bucket as u8)]
    }

    /// Four fields, each of which is zero exactly where its slot holds `fingerprint`.
    #[inline(always)]
    fn differences(&self, bucket: u64, fingerprint: u32) -> u64 {
        let (low, distance) = (self.fields().low, u64::from(fingerprint).wrapping_sub(bucket >> 8) & 15);
        (bucket >> CODE_BITS ^ (u64::from(fingerprint >> 4) * low)) | ((distance * low) ^ self.distances(bucket))
    }

    /// The slots as sort keys, with the nibble above the remainder.
    #[inline(always)]
    fn sort_keys(&self, bucket: u64) -> [u32; 4] {
        let (width, low) = (self.width(), self.fields().low);
        // A sum of up to 30 would carry out of a field of four bits, so the base is added to each slot alone there.
        let (nibbles, base) = if width > 4 {
            (self.distances(bucket) + (bucket >> 8 & 15) * low, 0)
        } else {
            (self.distances(bucket), bucket >> 8)
        };
        let key = |shift: u32| {
            ((nibbles >> shift).wrapping_add(base) & 15) << 16 | bucket >> (CODE_BITS + shift) & low_mask(width)
        };
        [key(0), key(width), key(2 * width), key(3 * width)].map(|key| key as u32)
    }

    /// The bucket that has these sort keys, in any order.
    #[inline(always)]
    fn encode(&self, keys: [u32; 4]) -> u64 {
        let (keys, width) = (sorted(keys), self.width());
        let (code, first) = pattern::encode(keys.map(|key| key >> 16));
        let remainder = |slot: u32| u64::from(keys[slot as usize] as u16) << (slot * width);
        let in_order = remainder(0) | remainder(1) | remainder(2) | remainder(3);
        u64::from(code) | self.turned(in_order, first as u32 * width) << CODE_BITS
    }

    /// Four fields, turned round so that the one at bit `first` comes first.
    #[inline(always)]
    fn turned(&self, fields: u64, first: u32) -> u64 {
        (fields >> first | fields << (4 * self.width() - first)) & low_mask(4 * self.width())
    }

    /// The bucket with one copy of `fingerprint` taken out. Its slots stay in order, so there is nothing to sort.
    /// A remainder must have at least five bits.
    #[inline(always)]
    fn without(&self, bucket: u64, fingerprint: u32) -> u64 {
        let (width, low) = (self.width(), self.fields().low);
        // The slots go round the clock from the base. The least of them is the first that has passed 15.
        let sums = self.distances(bucket) + (bucket >> 8 & 15) * low;
        let least = (sums >> 4 & low | 1 << (4 * width)).trailing_zeros();
        let nibbles = self.turned(sums & (15 * low), least);
        let remainders = self.turned(bucket >> CODE_BITS & low_mask(4 * width), least);

        let differences =
            nibbles ^ (u64::from(fingerprint & 15) * low) | remainders ^ (u64::from(fingerprint >> 4) * low);
        let flags = self.fields().first_zero(differences);
        debug_assert!(flags != 0);
        // The slots below the one that goes move up, and leave an empty one first.
        let moving = flags ^ flags.wrapping_sub(1);
        let [nibbles, remainders] = [nibbles, remainders].map(|fields| fields ^ (fields ^ fields << width) & moving);

        let nibble = |bit: u32| (nibbles >> bit) as u32 & 15;
        let (pattern, first) = pattern::find([0, nibble(width), nibble(2 * width), nibble(3 * width)]);
        u64::from(nibble(first as u32 * width) << 8 | pattern)
            | self.turned(remainders, first as u32 * width) << CODE_BITS
    }

    #[inline(always)]
    fn bucket_mask(&self) -> u64 {
        u64::MAX >> (64 - CODE_BITS - 4 * self.width())
    }
}

/// The codec of each width, for lookups in tables whose widths vary. Its number of groups is of no use.
static BY_WIDTH: [SemiSortedWord<0>; (MAX_STRIDE - MIN_STRIDE + 1) as usize] = {
    let (mut all, mut at) =
        ([SemiSortedWord { groups: 1, remainder_bits: 0, remainders: Fields::new(MIN_STRIDE) }; _], 0);
    while at < all.len() {
        let remainder_bits = MIN_STRIDE + at as u32;
        all[at] = SemiSortedWord { groups: 1, remainder_bits, remainders: Fields::new(remainder_bits) };
        at += 1;
    }
    all
};

/// Whether either of two buckets holds a fingerprint of `bits` bits, if such buckets fit in a word.
/// `buckets` reads the word at the start of each.
#[inline(always)]
pub fn either_holds(bits: u32, buckets: impl FnOnce() -> [u64; 2], fingerprint: u32) -> Option<bool> {
    let codec = BY_WIDTH.get(bits.wrapping_sub(4 + MIN_STRIDE) as usize)?;
    let [first, second] = buckets();
    let zeros = |bucket| codec.remainders.first_zero(codec.differences(bucket, fingerprint));
    Some(zeros(first) | zeros(second) != 0)
}

#[inline(always)]
fn sort_key(fingerprint: u32) -> u32 {
    (fingerprint & 15) << 16 | fingerprint >> 4
}

impl<const BITS: u32> Codec for SemiSortedWord<BITS> {
    #[inline(always)]
    fn mapping(&self) -> Mapping {
        Mapping { groups: self.groups, sides: 2, fingerprint_mask: low_mask(self.width() + 4) as u32 }
    }

    #[inline(always)]
    fn position(&self, bucket: u32) -> u64 {
        u64::from(bucket) * u64::from(CODE_BITS + 4 * self.width())
    }

    #[inline(always)]
    fn read<B: Bits + ?Sized>(&self, bits: &B, bucket: u32) -> Fingerprints {
        let [a, b, c, d] = self.sort_keys(bits.read(self.position(bucket))).map(|key| (key & 0xffff) << 4 | key >> 16);
        [a, b, c, d, 0, 0, 0, 0]
    }

    #[inline(always)]
    fn replace<B: BitsMut + ?Sized>(&self, bits: &mut B, bucket: u32, old: u32, new: u32) {
        let before = bits.read(self.position(bucket));
        if new == 0 && self.width() > 4 {
            return bits.flip(self.position(bucket), before & self.bucket_mask() ^ self.without(before, old));
        }
        // XOR takes one copy of the old key out of a sum of all four, and the order of the rest does not matter.
        let ([a, b, c, d], old) = (self.sort_keys(before), sort_key(old));
        debug_assert!([a, b, c, d].contains(&old));
        let second = core::hint::select_unpredictable(a == old, d, a);
        let third = core::hint::select_unpredictable((b == old) & (a != old), d, b);
        let after = self.encode([sort_key(new), second, third, a ^ b ^ c ^ d ^ old ^ second ^ third]);
        bits.flip(self.position(bucket), before & self.bucket_mask() ^ after);
    }

    #[inline(always)]
    fn fill<B: BitsMut + ?Sized>(&self, bits: &mut B, bucket: u32, fingerprints: &[u32]) {
        bits.flip(self.position(bucket), self.encode(core::array::from_fn(|slot| sort_key(fingerprints[slot]))));
    }

    #[inline(always)]
    fn holds<B: Bits + ?Sized>(&self, bits: &B, bucket: u32, fingerprint: u32) -> bool {
        self.fields().first_zero(self.differences(bits.read(self.position(bucket)), fingerprint)) != 0
    }

    #[inline(always)]
    fn count<B: Bits + ?Sized>(&self, bits: &B, bucket: u32, fingerprint: u32) -> u32 {
        self.fields().count_zeros(self.differences(bits.read(self.position(bucket)), fingerprint), self.width())
    }
}
