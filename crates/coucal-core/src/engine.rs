//! Insert, remove and look up, written once for every layout and kind of memory.

use crate::bits::{Bits, BitsMut};
use crate::codec::Codec;
use crate::error::NoRoom;
use crate::eviction::{Relocate, evict, roomiest};
use crate::geometry::Fingerprints;
use crate::mapping::{Home, Mapping};

/// Gives a key one more slot. [`repeats::insert`](crate::repeats::insert) also counts copies. A refusal changes nothing.
#[cfg_attr(optimised, inline(always))]
pub fn insert<B: BitsMut + ?Sized>(codec: impl Codec, bits: &mut B, home: Home) -> Result<(), NoRoom> {
    if codec.place(bits, home) { Ok(()) } else { insert_by_moving(&{ codec }, bits, home) }
}

/// Stores a key in its candidate with the most room, and says whether any had some.
#[cfg_attr(optimised, inline(always))]
pub(crate) fn place<B: BitsMut + ?Sized>(codec: impl Codec, bits: &mut B, home: Home) -> bool {
    let Some(bucket) = roomiest(&EncodedTable { codec, bits }, home) else { return false };
    codec.replace(bits, bucket, 0, home.fingerprint);
    true
}

#[inline(never)]
fn insert_by_moving<B: BitsMut + ?Sized>(&codec: &impl Codec, bits: &mut B, home: Home) -> Result<(), NoRoom> {
    if has_only_copies(codec, bits, home) {
        return Err(NoRoom::TooManyCopies);
    }
    let bucket = evict(&mut EncodedTable { codec, bits }, home).ok_or(NoRoom::Full)?;
    codec.replace(bits, bucket, 0, home.fingerprint);
    Ok(())
}

/// Whether every slot of a key's candidates holds its fingerprint, so that nothing can move.
#[cfg_attr(optimised, inline(always))]
fn has_only_copies<B: Bits + ?Sized>(codec: impl Codec, bits: &B, home: Home) -> bool {
    let only_copies = |bucket| codec.count(bits, bucket, home.fingerprint) as usize == codec.slots();
    codec.holds(bits, codec.mapping().bucket(home, 0), home.fingerprint)
        && codec.mapping().candidates(home).all(only_copies)
}

/// Removes one copy of a key, from its first candidate that has one, and says whether it did.
#[cfg_attr(optimised, inline(always))]
pub fn remove<B: BitsMut + ?Sized>(codec: impl Codec, bits: &mut B, home: Home) -> bool {
    let mapping = codec.mapping();
    let (mut found, mut bucket) = (false, 0);
    for side in (0..mapping.sides).rev() {
        let candidate = mapping.bucket(home, side);
        let holds = codec.holds(bits, candidate, home.fingerprint);
        bucket = core::hint::select_unpredictable(holds, candidate, bucket);
        found |= holds;
    }
    if found {
        bits.before_clearing(home.fingerprint);
        codec.replace(bits, bucket, home.fingerprint, 0);
    }
    found
}

/// Whether a key's fingerprint is in any of its candidates. Every backend must agree with this.
#[cfg_attr(optimised, inline(always))]
pub fn contains<B: Bits + ?Sized>(codec: impl Codec, bits: &B, home: Home) -> bool {
    let (mapping, mut found) = (codec.mapping(), false);
    for side in 0..mapping.sides {
        found |= codec.holds(bits, mapping.bucket(home, side), home.fingerprint);
    }
    found
}

/// How many slots of a key's candidates hold its fingerprint.
#[inline]
pub fn count<B: Bits + ?Sized>(codec: impl Codec, bits: &B, home: Home) -> u32 {
    codec.mapping().candidates(home).map(|bucket| codec.count(bits, bucket, home.fingerprint)).sum()
}

/// Starts loading a key's candidates.
#[cfg_attr(optimised, inline(always))]
pub fn prefetch<B: Bits + ?Sized>(codec: impl Codec, bits: &B, home: Home) {
    for side in 0..codec.mapping().sides {
        codec.prefetch(bits, codec.mapping().bucket(home, side));
    }
}

/// The homes of the entries in a bucket.
#[inline]
pub fn entries<C: Codec, B: Bits + ?Sized>(codec: C, bits: &B, bucket: u32) -> impl Iterator<Item = Home> + use<C, B> {
    let occupied = codec.read(bits, bucket).into_iter().take(codec.slots()).filter(|&fingerprint| fingerprint != 0);
    occupied.map(move |fingerprint| codec.mapping().home_of_entry(bucket, fingerprint))
}

/// A table's bits together with the codec that reads them, which is what eviction works on.
pub(crate) struct EncodedTable<'a, C, B: ?Sized> {
    pub(crate) codec: C,
    pub(crate) bits: &'a mut B,
}

impl<C: Codec, B: BitsMut + ?Sized> Relocate for EncodedTable<'_, C, B> {
    #[cfg_attr(optimised, inline(always))]
    fn mapping(&self) -> Mapping {
        self.codec.mapping()
    }

    #[cfg_attr(optimised, inline(always))]
    fn slots(&self) -> usize {
        self.codec.slots()
    }

    #[cfg_attr(optimised, inline(always))]
    fn read(&self, bucket: u32) -> Fingerprints {
        self.codec.read(self.bits, bucket)
    }

    #[cfg_attr(optimised, inline(always))]
    fn room(&self, bucket: u32) -> u64 {
        self.codec.room(self.bits, bucket)
    }

    #[cfg_attr(optimised, inline(always))]
    fn has_room(&self, bucket: u32) -> bool {
        self.codec.holds(self.bits, bucket, 0)
    }

    /// Copies before it clears, so that the entry is in the table at every moment.
    #[cfg_attr(optimised, inline(always))]
    fn relocate(&mut self, from: u32, to: u32, fingerprint: u32) {
        self.codec.replace(self.bits, to, 0, fingerprint);
        self.bits.before_clearing(fingerprint);
        self.codec.replace(self.bits, from, fingerprint, 0);
    }
}
