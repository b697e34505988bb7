//! What a bucket layout must provide.

use crate::bits::{Bits, BitsMut};
use crate::geometry::Fingerprints;
use crate::mapping::{Home, Mapping};

/// One way to store buckets as bits.
pub trait Codec: Copy {
    /// Whether it serves the default layout at the usual rates, and so gets specialised code.
    const IS_DEFAULT: bool = false;

    /// Where keys go.
    fn mapping(&self) -> Mapping;

    /// Slots per bucket.
    #[inline(always)]
    fn slots(&self) -> usize {
        4
    }

    /// The position of a bucket's first bit.
    fn position(&self, bucket: u32) -> u64;

    /// Starts loading a bucket.
    #[inline(always)]
    fn prefetch<B: Bits + ?Sized>(&self, bits: &B, bucket: u32) {
        bits.prefetch_range(self.position(bucket), self.position(1));
    }

    /// Decodes a bucket.
    fn read<B: Bits + ?Sized>(&self, bits: &B, bucket: u32) -> Fingerprints;

    /// Changes one slot that holds `old`, which the bucket must have, to `new`.
    fn replace<B: BitsMut + ?Sized>(&self, bits: &mut B, bucket: u32, old: u32, new: u32);

    /// Stores a key in the first free slot of its candidate with the most [`room`](Self::room), and says whether any had some.
    #[inline(always)]
    fn place<B: BitsMut + ?Sized>(&self, bits: &mut B, home: Home) -> bool {
        crate::engine::place(*self, bits, home)
    }

    /// Writes a whole bucket that is empty. There is one element for each slot, and zero leaves it empty.
    #[inline(always)]
    fn fill<B: BitsMut + ?Sized>(&self, bits: &mut B, bucket: u32, fingerprints: &[u32]) {
        fingerprints.iter().filter(|&&new| new != 0).for_each(|&new| self.replace(bits, bucket, 0, new));
    }

    /// Writes all buckets of a table that is empty and has four slots in each.
    #[inline(always)]
    fn fill_all(&self, table: &mut [u8], buckets: &[[u32; 4]]) {
        (0..).zip(buckets).for_each(|(bucket, fingerprints)| self.fill(table, bucket, fingerprints));
    }

    /// What [`read`](Self::read) gives for a full bucket of four slots that was filled with these.
    #[inline(always)]
    fn in_stored_order(&self, fingerprints: [u32; 4]) -> Fingerprints {
        let bucket = &mut [0u8; 24][..];
        self.fill(bucket, 0, &fingerprints);
        self.read(bucket, 0)
    }

    /// How many slots of a bucket hold `fingerprint`.
    #[inline(always)]
    fn count<B: Bits + ?Sized>(&self, bits: &B, bucket: u32, fingerprint: u32) -> u32 {
        let slots = self.read(bits, bucket);
        slots[..self.slots()].iter().map(|&slot| u32::from(slot == fingerprint)).sum()
    }

    /// Whether any slot of a bucket holds `fingerprint`.
    #[inline(always)]
    fn holds<B: Bits + ?Sized>(&self, bits: &B, bucket: u32, fingerprint: u32) -> bool {
        self.count(bits, bucket, fingerprint) != 0
    }

    /// Zero for a full bucket. Of two buckets, an insert takes the one with the larger value.
    #[inline(always)]
    fn room<B: Bits + ?Sized>(&self, bits: &B, bucket: u32) -> u64 {
        self.count(bits, bucket, 0).into()
    }
}
