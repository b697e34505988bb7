//! The 12-bit code for four nibbles: an 8-bit pattern and a 4-bit base.
//!
//! Put the nibbles on a clock face with 16 hours. Up to turning the face there are only 245 ways
//! to place them. A *pattern* lists each nibble's distance from the first, the *base*. Decoding
//! thus needs a table of 256 entries where ranking all 3,876 states would need one 15 times the
//! size, and it stays in L1 cache beside the buckets.

/// How many pattern numbers are in use. The others decode like pattern 0.
pub const PATTERNS: usize = 245;

/// The narrowest field of [`DISTANCES`].
pub const MIN_STRIDE: u32 = 4;
/// The widest field of [`DISTANCES`]: four of them and the code fill a word.
pub const MAX_STRIDE: u32 = 13;

/// Each pattern's four distances, in fields of every width from [`MIN_STRIDE`] to [`MAX_STRIDE`].
///
/// With fields as wide as a bucket's remainders, one comparison checks both parts of all slots.
pub static DISTANCES: [[u64; 256]; (MAX_STRIDE - MIN_STRIDE + 1) as usize] = distance_tables();

/// Each pattern's four distances as nibbles: the narrowest row of [`DISTANCES`], small enough for registers.
pub const NIBBLES: [u16; 256] = {
    let (row, mut nibbles, mut pattern) = (distance_tables::<1>()[0], [0; 256], 0);
    while pattern < 256 {
        nibbles[pattern] = row[pattern] as u16;
        pattern += 1;
    }
    nibbles
};

/// For sorted nibbles, indexed by [`offsets`]: the pattern, and which nibble is its base.
static ENCODING: [(u8, u8); 4096] = tables().1;

/// The distances from nibble `first` to the next three round the clock, as the digits of a number.
/// `None` if the walk would come back to the hour it started at.
const fn offsets(sorted: [usize; 4], first: usize) -> Option<usize> {
    let (mut digits, mut step) = (0, 1);
    while step < 4 {
        let laps = (first + step) / 4;
        let distance = sorted[(first + step) % 4] + 16 * laps - sorted[first];
        if distance == 16 {
            return None;
        }
        digits = digits << 4 | distance;
        step += 1;
    }
    Some(digits)
}

/// Numbers the patterns. Four nibbles have up to four lists of [`offsets`], one for each choice of base.
/// The least is their pattern, and patterns are numbered in rising order.
const fn tables() -> ([usize; 256], [(u8, u8); 4096]) {
    let (mut offsets_of, mut encoding) = ([0; 256], [(0, 0); 4096]);
    let (mut digits, mut patterns) = (0, 0);
    while digits < 4096 {
        let sorted = [0, digits >> 8, digits >> 4 & 15, digits & 15];
        if sorted[1] <= sorted[2] && sorted[2] <= sorted[3] {
            let (mut least, mut base, mut first) = (digits, 0, 1);
            while first < 4 {
                match offsets(sorted, first) {
                    Some(turned) if turned < least => (least, base) = (turned, first),
                    _ => {}
                }
                first += 1;
            }
            if least == digits {
                offsets_of[patterns] = digits;
                encoding[digits] = (patterns as u8, 0);
                patterns += 1;
            } else {
                encoding[digits] = (encoding[least].0, base as u8);
            }
        }
        digits += 1;
    }
    assert!(patterns == PATTERNS);
    (offsets_of, encoding)
}

const fn distance_tables<const STRIDES: usize>() -> [[u64; 256]; STRIDES] {
    let offsets_of = tables().0;
    let mut distance_tables = [[0; 256]; STRIDES];
    let mut i = 0;
    while i < STRIDES * 256 {
        let (stride, digits) = (MIN_STRIDE as usize + i / 256, offsets_of[i % 256] as u64);
        distance_tables[i / 256][i % 256] =
            (digits >> 8) << stride | (digits >> 4 & 15) << (2 * stride) | (digits & 15) << (3 * stride);
        i += 1;
    }
    distance_tables
}

/// The code of four nibbles in rising order, and which of them [`decode`] will put first.
/// The others follow it round the clock.
#[inline(always)]
pub fn encode(sorted: [u32; 4]) -> (u32, usize) {
    let (pattern, first) = find(sorted);
    (sorted[first] << 8 | pattern, first)
}

/// [`encode`] without the base: the low 8 bits of the code, and which nibble comes first.
#[inline(always)]
pub(crate) fn find([a, b, c, d]: [u32; 4]) -> (u32, usize) {
    let (pattern, first) = ENCODING[((b - a) << 8 | (c - a) << 4 | (d - a)) as usize & 4095];
    (pattern.into(), usize::from(first) % 4)
}

/// The four nibbles of a code. Bits above its 12 are ignored.
#[inline(always)]
pub fn decode(code: u32) -> [u32; 4] {
    let distances = DISTANCES[0][code as usize & 255] as u32;
    crate::bucket::each_slot(|slot| ((code >> 8 & 15) + (distances >> (4 * slot))) & 15)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_65536_nibble_tuples_come_back_from_3876_codes() {
        let mut used = [false; 4096];
        for tuple in 0..1u32 << 16 {
            let mut nibbles = [0, 4, 8, 12].map(|shift| tuple >> shift & 15);
            nibbles.sort_unstable();
            let (code, first) = encode(nibbles);
            nibbles.rotate_left(first);
            assert_eq!(decode(code), nibbles);
            used[code as usize] = true;
        }
        assert_eq!(used.iter().filter(|&&used| used).count(), 3876);
    }

    #[test]
    fn zero_bits_are_an_empty_bucket() {
        assert_eq!(encode([0; 4]), (0, 0));
    }
}
