//! What a bucket layout must provide, and the table that it makes out of bits.

use crate::bits::{Bits, BitsMut};
use crate::eviction::Buckets;
use crate::geometry::MAX_SLOTS;
use crate::mapping::Mapping;

/// A bucket's fingerprints. Zero is an empty slot; slots past the bucket's size are zero too.
pub type Slots = [u32; MAX_SLOTS];

/// One way to store buckets as bits.
pub trait Codec: Copy {
    /// Where keys go.
    fn mapping(&self) -> Mapping;

    /// Slots per bucket.
    fn slots(&self) -> usize;

    /// The position of a bucket's first bit.
    fn position(&self, bucket: u32) -> u64;

    /// Decodes a bucket.
    fn read<B: Bits + ?Sized>(&self, bits: &B, bucket: u32) -> Slots;

    /// Changes one slot that holds `old`, which the bucket must have, to `new`.
    fn replace<B: BitsMut + ?Sized>(&self, bits: &mut B, bucket: u32, old: u32, new: u32);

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

    /// See [`Buckets::room`].
    #[inline(always)]
    fn room<B: Bits + ?Sized>(&self, bits: &B, bucket: u32) -> u64 {
        self.count(bits, bucket, 0).into()
    }
}

/// Bits seen through a codec.
pub(crate) struct Coded<'a, C, B: ?Sized> {
    pub(crate) codec: C,
    pub(crate) bits: &'a mut B,
}

impl<C: Codec, B: BitsMut + ?Sized> Buckets for Coded<'_, C, B> {
    #[inline(always)]
    fn mapping(&self) -> Mapping {
        self.codec.mapping()
    }

    #[inline(always)]
    fn slots(&self) -> usize {
        self.codec.slots()
    }

    #[inline(always)]
    fn read(&self, bucket: u32) -> Slots {
        self.codec.read(self.bits, bucket)
    }

    #[inline(always)]
    fn room(&self, bucket: u32) -> u64 {
        self.codec.room(self.bits, bucket)
    }

    /// Copies before it clears, so that the entry is in the table at every moment.
    #[inline(always)]
    fn relocate(&mut self, from: u32, to: u32, fingerprint: u32) {
        self.codec.replace(self.bits, to, 0, fingerprint);
        self.bits.before_clearing(fingerprint);
        self.codec.replace(self.bits, from, fingerprint, 0);
    }
}
