//! XXH3-64 of short keys, in forms that are faster than the general function and give exactly its values.

use crate::lanes::Lanes;

/// Bytes 8 to 15 of XXH3's default secret, XORed with bytes 16 to 23.
const SECRET: u64 = 0x1cad_21f7_2c81_017c ^ 0xdb97_9083_e96d_d4de;
const PRIME: u64 = 0x9FB2_1C65_1E98_DF25;

/// The hash of a number's 8 little-endian bytes.
#[inline(always)]
pub fn of_word(word: u64, seed: u64) -> u64 {
    xxhash_rust::xxh3::xxh3_64_with_seed(&word.to_le_bytes(), seed)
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
    let mixed = begun.xor(begun.shr(35).add(V::splat(8))).mul64(PRIME);
    mixed.xor(mixed.shr(28))
}

#[cfg(test)]
mod tests {
    use super::of_word;

    #[test]
    fn the_lane_hash_is_xxh3() {
        for i in 0..1000u64 {
            let (key, seed) = (of_word(i, 1) >> (i % 64), of_word(i, 2) >> (i % 61));
            assert_eq!(super::finish(super::begin(key, super::seed_mask(seed))), of_word(key, seed));
        }
    }
}
