//! The packed layout: fingerprints side by side with no padding. Entries keep their slots.

use core::hint::select_unpredictable;

use crate::bits::{Bits, BitsMut, Fields, low_mask};
use crate::codec::Codec;
use crate::geometry::{Fingerprints, Geometry, Layout, MAX_SLOTS, Shape};
use crate::mapping::{Home, Mapping};

/// Packed buckets of any shape, read a slot at a time.
#[derive(Clone, Copy, Debug)]
pub struct Packed(pub Geometry);

impl Codec for Packed {
    #[inline(always)]
    fn mapping(&self) -> Mapping {
        self.0.mapping()
    }

    #[inline(always)]
    fn slots(&self) -> usize {
        self.0.shape().slots() as usize
    }

    #[inline(always)]
    fn position(&self, bucket: u32) -> u64 {
        u64::from(bucket) * u64::from(self.0.bucket_bits())
    }

    #[inline(always)]
    fn read<B: Bits + ?Sized>(&self, bits: &B, bucket: u32) -> Fingerprints {
        let (start, width) = (self.position(bucket), self.0.bits());
        let mut slots = [0; MAX_SLOTS];
        for (i, slot) in (0..).zip(&mut slots[..self.slots()]) {
            *slot = (bits.read(start + i * u64::from(width)) & low_mask(width)) as u32;
        }
        slots
    }

    #[inline]
    fn replace<B: BitsMut + ?Sized>(&self, bits: &mut B, bucket: u32, old: u32, new: u32) {
        let slot = self.read(bits, bucket).iter().take_while(|&&slot| slot != old).count();
        debug_assert!(slot < self.slots());
        let position = self.position(bucket) + slot as u64 * u64::from(self.0.bits());
        bits.flip(position, (old ^ new).into());
    }
}

/// Writes slots of up to 28 bits from the start of a table on. It never reads the table: a load that overlaps
/// the last store has to wait for it.
fn write_pairs(width: u32, table: &mut [u8], buckets: &[[u32; 4]]) {
    let (mut at, mut pending, mut pending_bits) = (0, 0u64, 0);
    for &[low, high] in buckets.as_flattened().as_chunks().0 {
        pending |= (u64::from(high) << width | u64::from(low)) << pending_bits;
        table[at..at + 8].copy_from_slice(&pending.to_le_bytes());
        let bits = pending_bits + 2 * width;
        (at, pending, pending_bits) = (at + bits as usize / 8, pending >> (bits & !7), bits % 8);
    }
}

/// Packed buckets of the standard shape and up to 16 bits, each read with one 8-byte load.
#[derive(Clone, Copy, Debug)]
pub struct PackedWord {
    groups: u32,
    width: u32,
    fingerprint_mask: u32,
    fields: Fields,
}

impl PackedWord {
    /// The codec for `geometry`, if its buckets are of this kind.
    #[inline]
    pub fn new(geometry: Geometry) -> Option<Self> {
        let (width, mapping) = (geometry.bits(), geometry.mapping());
        (geometry.shape() == Shape::standard(Layout::Packed) && width <= 16).then(|| Self {
            groups: mapping.groups,
            width,
            fingerprint_mask: mapping.fingerprint_mask,
            fields: Fields::new(width),
        })
    }

    /// Flags the first slot that holds `fingerprint`, as [`Fields::first_zero`] does.
    #[inline(always)]
    fn find<B: Bits + ?Sized>(&self, bits: &B, bucket: u32, fingerprint: u32) -> u64 {
        let repeated = u64::from(fingerprint) * self.fields.low;
        self.fields.first_zero(bits.read(self.position(bucket)) ^ repeated)
    }
}

impl Codec for PackedWord {
    const IS_DEFAULT: bool = true;

    #[inline(always)]
    fn mapping(&self) -> Mapping {
        Mapping { groups: self.groups, sides: 2, fingerprint_mask: self.fingerprint_mask }
    }

    #[inline(always)]
    fn position(&self, bucket: u32) -> u64 {
        u64::from(bucket) * u64::from(4 * self.width)
    }

    #[inline(always)]
    fn read<B: Bits + ?Sized>(&self, bits: &B, bucket: u32) -> Fingerprints {
        let mut word = bits.read(self.position(bucket));
        let mut slots = [0; MAX_SLOTS];
        for slot in &mut slots[..4] {
            *slot = word as u32 & self.fingerprint_mask;
            word >>= self.width;
        }
        slots
    }

    #[inline(always)]
    fn replace<B: BitsMut + ?Sized>(&self, bits: &mut B, bucket: u32, old: u32, new: u32) {
        let flags = self.find(bits, bucket, old);
        debug_assert!(flags != 0);
        let slot_start = flags.trailing_zeros() + 1 - self.width;
        bits.flip(self.position(bucket), u64::from(old ^ new) << slot_start);
    }

    #[inline(always)]
    fn fill<B: BitsMut + ?Sized>(&self, bits: &mut B, bucket: u32, fingerprints: &[u32]) {
        bits.flip(
            self.position(bucket),
            fingerprints[..4].iter().rfold(0, |word, &slot| word << self.width | u64::from(slot)),
        );
    }

    #[inline(always)]
    fn fill_all(&self, table: &mut [u8], buckets: &[[u32; 4]]) {
        write_pairs(self.width, table, buckets);
    }

    #[inline(always)]
    fn in_stored_order(&self, [a, b, c, d]: [u32; 4]) -> Fingerprints {
        [a, b, c, d, 0, 0, 0, 0]
    }

    #[inline(always)]
    fn holds<B: Bits + ?Sized>(&self, bits: &B, bucket: u32, fingerprint: u32) -> bool {
        self.find(bits, bucket, fingerprint) != 0
    }

    #[inline(always)]
    fn count<B: Bits + ?Sized>(&self, bits: &B, bucket: u32, fingerprint: u32) -> u32 {
        let repeated = u64::from(fingerprint) * self.fields.low;
        self.fields.count_zeros(bits.read(self.position(bucket)) ^ repeated, self.width)
    }

    /// Returns the flags of the empty slots. Slots fill from the low end, so more of them usually make a larger number.
    #[inline(always)]
    fn room<B: Bits + ?Sized>(&self, bits: &B, bucket: u32) -> u64 {
        self.find(bits, bucket, 0)
    }

    /// Reads each bucket only once.
    #[inline(always)]
    fn place<B: BitsMut + ?Sized>(&self, bits: &mut B, home: Home) -> bool {
        let buckets = [self.mapping().bucket(home, 0), self.mapping().bucket(home, 1)];
        let (first, second) = (self.room(bits, buckets[0]), self.room(bits, buckets[1]));
        let (start, flags) = (
            select_unpredictable(second > first, self.position(buckets[1]), self.position(buckets[0])),
            first.max(second),
        );
        if flags == 0 {
            return false;
        }
        bits.flip(start, u64::from(home.fingerprint) << (flags.trailing_zeros() + 1 - self.width));
        true
    }
}

/// Packed buckets of the standard shape and 17 to 28 bits, each read as two pairs of slots.
///
/// It places entries exactly as [`Packed`] does.
#[derive(Clone, Copy, Debug)]
pub struct PackedPairs {
    groups: u32,
    width: u32,
    fingerprint_mask: u32,
    /// The two fields of a pair.
    fields: Fields,
    /// Multiplying by this brings the top bit of each field to bit 61.
    to_top: u64,
}

impl PackedPairs {
    /// The codec for `geometry`, if its buckets are of this kind.
    #[inline]
    pub fn new(geometry: Geometry) -> Option<Self> {
        let (width, mapping) = (geometry.bits(), geometry.mapping());
        (geometry.shape() == Shape::standard(Layout::Packed) && (17..=28).contains(&width)).then(|| {
            let low = 1 | 1 << width;
            let fields = Fields { low, high: low << (width - 1) };
            Self {
                groups: mapping.groups,
                width,
                fingerprint_mask: mapping.fingerprint_mask,
                fields,
                to_top: low << (62 - 2 * width),
            }
        })
    }

    #[inline(always)]
    fn pairs<B: Bits + ?Sized>(&self, bits: &B, bucket: u32) -> [u64; 2] {
        [bits.read(self.position(bucket)), bits.read(self.position(bucket) + u64::from(2 * self.width))]
    }

    /// For each pair, the top bit of each slot that is empty.
    #[inline(always)]
    fn empty_slots<B: Bits + ?Sized>(&self, bits: &B, bucket: u32) -> [u64; 2] {
        // Adding ones to all but a field's top bit carries into that bit unless they are all zero.
        let (rest, [first, second]) = (self.fields.high - self.fields.low, self.pairs(bits, bucket));
        let empty = |pair: u64| !(((pair & rest) + rest) | pair) & self.fields.high;
        [empty(first), empty(second)]
    }

    /// How many flags [`empty_slots`](Self::empty_slots) has set.
    #[inline(always)]
    fn count_flags(&self, [first, second]: [u64; 2]) -> u64 {
        // The multiply adds the sum for the low slots to that for the high ones, and moves it to the top.
        (first + second).wrapping_mul(self.to_top) >> 61
    }

    /// Each pair with `fingerprint` XORed into both of its slots.
    #[inline(always)]
    fn differences<B: Bits + ?Sized>(&self, bits: &B, bucket: u32, fingerprint: u32) -> [u64; 2] {
        self.pairs(bits, bucket).map(|pair| pair ^ (u64::from(fingerprint) * self.fields.low))
    }
}

impl Codec for PackedPairs {
    #[inline(always)]
    fn mapping(&self) -> Mapping {
        Mapping { groups: self.groups, sides: 2, fingerprint_mask: self.fingerprint_mask }
    }

    #[inline(always)]
    fn position(&self, bucket: u32) -> u64 {
        u64::from(bucket) * u64::from(4 * self.width)
    }

    #[inline(always)]
    fn read<B: Bits + ?Sized>(&self, bits: &B, bucket: u32) -> Fingerprints {
        let [first, second] = self.pairs(bits, bucket);
        let [a, b, c, d] =
            [first, first >> self.width, second, second >> self.width].map(|slot| slot as u32 & self.fingerprint_mask);
        [a, b, c, d, 0, 0, 0, 0]
    }

    #[inline(always)]
    fn replace<B: BitsMut + ?Sized>(&self, bits: &mut B, bucket: u32, old: u32, new: u32) {
        let [first, second] = self.differences(bits, bucket, old).map(|pair| self.fields.first_zero(pair));
        debug_assert!(first | second != 0);
        let (flags, pair_start) = select_unpredictable(first != 0, (first, 0), (second, 2 * self.width));
        let slot_start = pair_start + flags.trailing_zeros() + 1 - self.width;
        bits.flip(self.position(bucket) + u64::from(slot_start), (old ^ new).into());
    }

    #[inline(always)]
    fn fill_all(&self, table: &mut [u8], buckets: &[[u32; 4]]) {
        write_pairs(self.width, table, buckets);
    }

    #[inline(always)]
    fn in_stored_order(&self, [a, b, c, d]: [u32; 4]) -> Fingerprints {
        [a, b, c, d, 0, 0, 0, 0]
    }

    #[inline(always)]
    fn holds<B: Bits + ?Sized>(&self, bits: &B, bucket: u32, fingerprint: u32) -> bool {
        let [first, second] = self.differences(bits, bucket, fingerprint);
        self.fields.first_zero(first) | self.fields.first_zero(second) != 0
    }

    /// The number of empty slots.
    #[inline(always)]
    fn room<B: Bits + ?Sized>(&self, bits: &B, bucket: u32) -> u64 {
        self.count_flags(self.empty_slots(bits, bucket))
    }

    /// Reads each bucket only once.
    #[inline(always)]
    fn place<B: BitsMut + ?Sized>(&self, bits: &mut B, home: Home) -> bool {
        let buckets = [self.mapping().bucket(home, 0), self.mapping().bucket(home, 1)];
        let (first, second) = (self.empty_slots(bits, buckets[0]), self.empty_slots(bits, buckets[1]));
        let (start, [low_pair, high_pair]) = select_unpredictable(
            self.count_flags(second) > self.count_flags(first),
            (self.position(buckets[1]), second),
            (self.position(buckets[0]), first),
        );
        let flags = select_unpredictable(low_pair != 0, low_pair, high_pair);
        if flags == 0 {
            return false;
        }
        let slot_end = select_unpredictable(low_pair != 0, 1, 1 + 2 * self.width) + flags.trailing_zeros();
        bits.flip(start + u64::from(slot_end - self.width), home.fingerprint.into());
        true
    }
}
