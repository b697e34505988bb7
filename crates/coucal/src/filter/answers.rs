//! Turning a batch's answers into bits and positions, eight at a time and with no branch on an answer.

use alloc::vec::Vec;

use crate::key::hashing::CHUNK;

/// For each byte, the positions of its set bits, and how many there are.
static SET_BITS: ([[u32; 8]; 256], [u8; 256]) = {
    let (mut positions, mut counts, mut at) = ([[0; 8]; 256], [0; 256], 0);
    while at < 256 * 8 {
        let (byte, bit) = (at / 8, at % 8);
        if byte >> bit & 1 == 1 {
            positions[byte][counts[byte] as usize] = bit as u32;
            counts[byte] += 1;
        }
        at += 1;
    }
    (positions, counts)
};

/// Eight answers as the bits of a byte, the first in the lowest bit.
#[inline(always)]
pub(super) fn pack(answers: [bool; 8]) -> u8 {
    // The multiply adds a copy of each answer, shifted so that answer `i` lands on bit `56 + i`.
    (u64::from_le_bytes(answers.map(u8::from)).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8
}

/// Appends `first + i` for each answer `i` that is true. `scratch` is working memory.
pub(super) fn append_positions(answers: &[[bool; 8]], first: u32, scratch: &mut [u32; CHUNK + 8], rows: &mut Vec<u32>) {
    let mut count = 0;
    for (eighth, &eight) in (0u32..).zip(answers) {
        let (byte, start) = (usize::from(pack(eight)), first.wrapping_add(8 * eighth));
        // All eight are written. Those past the count are overwritten next time.
        scratch[count % CHUNK..][..8].copy_from_slice(&SET_BITS.0[byte].map(|bit| start.wrapping_add(bit)));
        count += usize::from(SET_BITS.1[byte]);
    }
    rows.extend_from_slice(&scratch[..count]);
}

#[cfg(test)]
mod tests {
    #[test]
    fn packing_puts_each_answer_in_its_own_bit() {
        for byte in 0..=u8::MAX {
            assert_eq!(super::pack(core::array::from_fn(|bit| byte >> bit & 1 == 1)), byte);
        }
    }
}
