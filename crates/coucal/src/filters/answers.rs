//! Turning a batch's answers into bits and positions, eight at a time and with no branch on an answer.

use alloc::vec::Vec;

use coucal_simd::SupportedBackend;

/// Answers whose positions are gathered on the stack at a time.
const PIECE: usize = 1024;

/// For each byte, the positions of its set bits, and how many there are.
static SET_BITS: ([[u8; 8]; 256], [u8; 256]) = {
    let (mut positions, mut counts, mut at) = ([[0; 8]; 256], [0; 256], 0);
    while at < 256 * 8 {
        let (byte, bit) = (at / 8, at % 8);
        if byte >> bit & 1 == 1 {
            positions[byte][counts[byte] as usize] = bit as u8;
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

/// Appends `first + i` for each answer `i` that is true.
pub(super) fn append_positions(answers: &[[bool; 8]], first: u32, rows: &mut Vec<u32>) {
    SupportedBackend::detect().run_scalar(
        #[inline(always)]
        || {
            let (mut starts, mut scratch) = ([first; 8], [0; PIECE + 8]);
            for answers in answers.chunks(PIECE / 8) {
                let mut count = 0;
                for &eight in answers {
                    let byte = usize::from(pack(eight));
                    // All eight are written. Those past the count are overwritten next time.
                    for (at, row) in scratch[count % PIECE..][..8].iter_mut().enumerate() {
                        *row = starts[at].wrapping_add(SET_BITS.0[byte][at].into());
                        starts[at] = starts[at].wrapping_add(8);
                    }
                    count += usize::from(SET_BITS.1[byte]);
                }
                rows.extend_from_slice(&scratch[..count]);
            }
        },
    );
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
