//! Insert, remove and look up, written once for every layout and kind of memory.

use crate::bits::{Bits, BitsMut};
use crate::codec::{Codec, Coded};
use crate::error::InsertError;
use crate::eviction::{evict, roomiest};
use crate::mapping::Home;

/// Stores one more copy of a key. A refusal changes nothing.
#[inline(always)]
pub fn insert<B: BitsMut + ?Sized>(codec: impl Codec, bits: &mut B, hash: u64) -> Result<(), InsertError> {
    let home = codec.mapping().home(hash);
    let bucket = match roomiest(&Coded { codec, bits }, home) {
        Some(bucket) => bucket,
        None => make_room(codec, bits, hash)?,
    };
    codec.replace(bits, bucket, 0, home.fingerprint);
    Ok(())
}

#[inline(never)]
fn make_room<B: BitsMut + ?Sized>(codec: impl Codec, bits: &mut B, hash: u64) -> Result<u32, InsertError> {
    let home = codec.mapping().home(hash);
    let only_copies = |bucket| codec.count(bits, bucket, home.fingerprint) as usize == codec.slots();
    if codec.holds(bits, codec.mapping().bucket(home, 0), home.fingerprint)
        && codec.mapping().candidates(home).all(only_copies)
    {
        return Err(InsertError::TooManyCopies);
    }
    evict(&mut Coded { codec, bits }, home).ok_or(InsertError::Full)
}

/// Removes one copy of a key, from its first candidate that has one, and says whether it did.
#[inline(always)]
pub fn remove<B: BitsMut + ?Sized>(codec: impl Codec, bits: &mut B, hash: u64) -> bool {
    let mapping = codec.mapping();
    let home = mapping.home(hash);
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
#[inline(always)]
pub fn contains<B: Bits + ?Sized>(codec: impl Codec, bits: &B, hash: u64) -> bool {
    let home = codec.mapping().home(hash);
    let holds = |bucket| codec.holds(bits, bucket, home.fingerprint);
    codec.mapping().candidates(home).fold(false, |found, bucket| found | holds(bucket))
}

/// How many slots of a key's candidates hold its fingerprint.
#[inline]
pub fn count<B: Bits + ?Sized>(codec: impl Codec, bits: &B, hash: u64) -> u32 {
    let home = codec.mapping().home(hash);
    codec.mapping().candidates(home).map(|bucket| codec.count(bits, bucket, home.fingerprint)).sum()
}

/// Starts loading a key's candidates.
#[inline(always)]
pub fn prefetch<B: Bits + ?Sized>(codec: impl Codec, bits: &B, hash: u64) {
    for bucket in codec.mapping().candidates(codec.mapping().home(hash)) {
        bits.prefetch(codec.position(bucket));
    }
}

/// The homes of the entries in a bucket.
#[inline]
pub fn entries<C: Codec, B: Bits + ?Sized>(codec: C, bits: &B, bucket: u32) -> impl Iterator<Item = Home> + use<C, B> {
    let occupied = codec.read(bits, bucket).into_iter().filter(|&fingerprint| fingerprint != 0);
    occupied.map(move |fingerprint| codec.mapping().home_of_entry(bucket, fingerprint))
}
