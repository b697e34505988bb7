//! XXH3-64 of short keys, in forms that are faster than the general function and give exactly its values.

use core::hint::select_unpredictable;

use xxhash_rust::const_xxh3::const_custom_default_secret;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::ascii::{self, Lowering};
use crate::lanes::Lanes;

/// Bytes 8 to 15 of XXH3's default secret, XORed with bytes 16 to 23.
const SECRET: u64 = 0x1cad_21f7_2c81_017c ^ 0xdb97_9083_e96d_d4de;
/// The same for bytes 24 to 39, and for bytes 40 to 55.
const SECRET_24_TO_39: u64 = 0x1f67_b3b7_a4a4_4072 ^ 0x78e5_c0cc_4ee6_79cb;
const SECRET_40_TO_55: u64 = 0x2172_ffcc_7dd0_5a82 ^ 0x8e24_43f7_7446_08b8;
const AVALANCHE_PRIME: u64 = 0x1656_6791_9E37_79F9;
const LENGTH_PRIME: u64 = 0x9E37_79B1_85EB_CA87;
const PRIME: u64 = 0x9FB2_1C65_1E98_DF25;

/// The hash of a number's 8 little-endian bytes.
#[inline(always)]
pub fn of_word(word: u64, seed: u64) -> u64 {
    of_words(word, seed)
}

/// [`of_word`] in each lane.
#[inline(always)]
pub(crate) fn of_words<V: Lanes>(words: V, seed: u64) -> V {
    finish(begin(words, seed_mask(seed)))
}

/// The hash of 9 to 16 bytes, given the first 8 and the last 8.
#[inline(always)]
fn of_two_words<V: Lanes>(first: V, last: V, length: usize, seed: u64) -> V {
    let low = first.xor(V::splat(SECRET_24_TO_39.wrapping_add(seed)));
    let high = last.xor(V::splat(SECRET_40_TO_55.wrapping_sub(seed)));
    let sum = V::splat(length as u64).add(low.swap_bytes()).add(high).add(low.mul_folded(high));
    avalanche(sum)
}

#[inline(always)]
fn avalanche<V: Lanes>(sum: V) -> V {
    let mixed = sum.xor(sum.shr(37)).mul64(AVALANCHE_PRIME);
    mixed.xor(mixed.shr(32))
}

/// The hash of 17 to 128 bytes of ASCII in lower case, or `None` for any other bytes.
///
/// Hashing a lowered copy is several times slower, since loads must wait for the stores that they straddle.
#[inline(always)]
pub fn of_lower_case(bytes: &[u8], seed: u64) -> Option<u64> {
    const WHOLE_SECRET: [u8; 192] = const_custom_default_secret(0);
    let length = bytes.len();
    if !(17..=128).contains(&length) {
        return None;
    }
    let (mut sum, mut lowering) = ((length as u64).wrapping_mul(LENGTH_PRIME), Lowering::default());
    for pair in (0..4).take_while(|pair| 32 * pair < length) {
        let pieces = [bytes[16 * pair..].first_chunk()?, bytes[..length - 16 * pair].last_chunk()?];
        for (piece, secret) in pieces.into_iter().zip(&WHOLE_SECRET.as_chunks().0[2 * pair..]) {
            let ([low, high], [low_secret, high_secret]) = (lowering.lower(*piece), ascii::words(*secret));
            sum = sum.add((low ^ low_secret.wrapping_add(seed)).mul_folded(high ^ high_secret.wrapping_sub(seed)));
        }
    }
    lowering.saw_only_ascii().then(|| avalanche(sum))
}

/// The hashes of the first keys of a slice, one in each lane.
#[inline(always)]
pub(crate) fn of_double_words<V: Lanes>(keys: &[[u8; 16]], seed: u64) -> V {
    let words: &[[u8; 8]] = keys[..V::COUNT].as_flattened().as_chunks().0;
    let first = V::from_fn(|lane| u64::from_le_bytes(words[2 * lane]));
    let last = V::from_fn(|lane| u64::from_le_bytes(words[2 * lane + 1]));
    of_two_words(first, last, 16, seed)
}

/// The hash of bytes whose length the compiler knows.
#[inline(always)]
pub fn of_fixed_bytes(bytes: &[u8], seed: u64) -> u64 {
    match (bytes.first_chunk(), bytes.last_chunk()) {
        (Some(&first), Some(&last)) if (9..=16).contains(&bytes.len()) => {
            of_two_words(u64::from_le_bytes(first), u64::from_le_bytes(last), bytes.len(), seed)
        }
        _ => xxh3_64_with_seed(bytes, seed),
    }
}

/// The hash of bytes of any length.
///
/// XXH3 has one formula for 4 to 8 bytes and another for 9 to 16. Words and names fall on either side at
/// random, and computing both costs less than mispredicting a branch between them.
#[inline(always)]
pub fn of_bytes(bytes: &[u8], seed: u64) -> u64 {
    match short_words(bytes) {
        Some(words) => of_short_words(words, bytes.len(), seed),
        None => xxh3_64_with_seed(bytes, seed),
    }
}

/// The first and the last 8 of 4 to 16 bytes. Of fewer than 8, both words are the first 4 and then the last 4.
#[inline(always)]
pub fn short_words(bytes: &[u8]) -> Option<[u64; 2]> {
    let length = bytes.len();
    if !(4..=16).contains(&length) {
        return None;
    }
    // In this form the compiler sees that every load is in bounds.
    let four = |four: Option<&[u8; 4]>| four.map_or(0, |&four| u64::from(u32::from_le_bytes(four)));
    let word = |end: &[u8]| four(end.first_chunk()) | four(end.last_chunk()) << 32;
    Some([word(&bytes[..length.min(8)]), word(&bytes[length - length.min(8)..])])
}

/// The hash of the bytes that have these [`short_words`].
#[inline(always)]
pub fn of_short_words([first, last]: [u64; 2], length: usize, seed: u64) -> u64 {
    let long = of_two_words(first, last, length, seed);
    let short = finish_length(begin(first, seed_mask(seed)), length as u64);
    select_unpredictable(length > 8, long, short)
}

/// What a seed contributes to the hash of an 8-byte key.
#[inline(always)]
pub(crate) fn seed_mask(seed: u64) -> u64 {
    SECRET.wrapping_sub(seed ^ u64::from((seed as u32).swap_bytes()) << 32)
}

#[inline(always)]
fn rotate_left<V: Lanes>(value: V, bits: u32) -> V {
    value.shl(bits).or(value.shr(64 - bits))
}

/// The first half of the hash. The halves run as separate loops, whose shorter dependency chains
/// let the CPU overlap more keys.
#[inline(always)]
pub(crate) fn begin<V: Lanes>(keys: V, seed_mask: u64) -> V {
    let keyed = rotate_left(keys, 32).xor(V::splat(seed_mask));
    keyed.xor(rotate_left(keyed, 49)).xor(rotate_left(keyed, 24)).mul64(PRIME)
}

/// The second half of the hash.
#[inline(always)]
pub(crate) fn finish<V: Lanes>(begun: V) -> V {
    finish_length(begun, 8)
}

#[inline(always)]
fn finish_length<V: Lanes>(begun: V, length: u64) -> V {
    let mixed = begun.xor(begun.shr(35).add(V::splat(length))).mul64(PRIME);
    mixed.xor(mixed.shr(28))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_is_xxh3() {
        for i in 0..1000u64 {
            let (word, seed) = (of_word(i, 1) >> (i % 64), of_word(i, 2) >> (i % 61));
            assert_eq!(of_word(word, seed), xxh3_64_with_seed(&word.to_le_bytes(), seed));
            let words = [word, of_word(i, 3), of_word(i, 4)].map(u64::to_le_bytes);
            for bytes in (0..=24).map(|length| &words.as_flattened()[..length]) {
                assert_eq!([of_bytes(bytes, seed), of_fixed_bytes(bytes, seed)], [xxh3_64_with_seed(bytes, seed); 2]);
            }
        }
    }
}
