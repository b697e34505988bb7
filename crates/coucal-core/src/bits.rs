//! A table as a little-endian string of bits, in plain or atomic memory.

use crate::memory::prefetch;

/// Memory that buckets are read from.
pub trait Bits {
    /// The bits from position `bit` on. At least the low `64 - bit % 8` of them are valid.
    fn read(&self, bit: u64) -> u64;

    /// Starts loading the memory that holds position `bit`, which need not be in the table.
    fn prefetch(&self, bit: u64);

    /// Starts loading `length` bits from position `bit` on, which may lie in two cache lines.
    #[inline(always)]
    fn prefetch_range(&self, bit: u64, length: u64) {
        self.prefetch(bit);
        // A read takes a whole word, so it may reach further than the bits themselves.
        self.prefetch(bit + length.max(63));
    }

    /// The 16 bytes from number `byte` on. The table must have at least one more after them.
    #[inline(always)]
    fn window(&self, byte: u64) -> u128 {
        u128::from(self.read(8 * byte + 64)) << 64 | u128::from(self.read(8 * byte))
    }

    /// Starts loading a [`window`](Self::window).
    #[inline(always)]
    fn prefetch_window(&self, byte: u64) {
        self.prefetch_range(8 * byte, 127);
    }
}

/// Memory that buckets are written to.
pub trait BitsMut: Bits {
    /// XORs `mask`, which must fit in `64 - bit % 8` bits, into the bits from position `bit` on.
    fn flip(&mut self, bit: u64, mask: u64);

    /// Called before a slot that holds `fingerprint` is emptied, so that memory shared with
    /// readers can warn them.
    #[inline(always)]
    fn before_clearing(&mut self, _fingerprint: u32) {}
}

impl Bits for [u8] {
    #[inline(always)]
    fn read(&self, bit: u64) -> u64 {
        let at = (bit / 8) as usize;
        u64::from_le(bytemuck::pod_read_unaligned(&self[at..at + 8])) >> (bit % 8)
    }

    #[inline(always)]
    fn prefetch(&self, bit: u64) {
        prefetch(self.as_ptr().wrapping_add((bit / 8) as usize));
    }

    #[inline(always)]
    fn window(&self, byte: u64) -> u128 {
        u128::from_le(bytemuck::pod_read_unaligned(&self[byte as usize..byte as usize + 16]))
    }

    #[inline(always)]
    fn prefetch_window(&self, byte: u64) {
        let first = self.as_ptr().wrapping_add(byte as usize);
        prefetch(first);
        prefetch(first.wrapping_add(15));
    }
}

impl BitsMut for [u8] {
    #[inline(always)]
    fn flip(&mut self, bit: u64, mask: u64) {
        let at = (bit / 8) as usize;
        let word = self.read(bit & !7) ^ mask << (bit % 8);
        self[at..at + 8].copy_from_slice(&word.to_le_bytes());
    }
}

/// A word whose low `bits` bits are set, for `bits` below 64.
#[inline(always)]
pub const fn low_mask(bits: u32) -> u64 {
    (1 << bits) - 1
}

/// Four equal fields at the low end of a word, compared all at once.
#[derive(Clone, Copy, Debug)]
pub struct Fields {
    /// The lowest bit of each field. Multiplying by it copies a value into all four.
    pub low: u64,
    /// The highest bit of each field.
    pub high: u64,
}

impl Fields {
    /// Fields of 1 to 16 bits.
    #[inline]
    pub const fn new(width: u32) -> Self {
        let pair = 1 | 1 << width;
        let low = pair | pair << (2 * width);
        Self { low, high: low << (width - 1) }
    }

    /// Non-zero exactly when a field of `word` is zero: only such a field borrows from its top bit.
    ///
    /// The lowest flag is the top bit of the first zero field. Higher flags may be spurious.
    #[inline(always)]
    pub fn first_zero(self, word: u64) -> u64 {
        word.wrapping_sub(self.low) & !word & self.high
    }

    /// How many fields of `word` are zero. They must be `width` bits wide, and at least 3.
    #[inline(always)]
    pub fn count_zeros(self, word: u64, width: u32) -> u32 {
        // Adding ones to all but a field's top bit carries into that bit unless they are all zero.
        let rest = self.high - self.low;
        let zeros = !(((word & rest) + rest) | word) & self.high;
        // The multiply adds all four flags into the top field.
        ((zeros >> (width - 1)).wrapping_mul(self.low) >> (3 * width) & 7) as u32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn zero_fields_are_found_and_counted() {
        for word in 0..1u64 << 16 {
            let plain = (0..4).find(|field| word >> (4 * field) & 15 == 0);
            let flags = Fields::new(4).first_zero(word | 0xa0 << 16);
            assert_eq!((flags != 0).then(|| flags.trailing_zeros() / 4), plain);
            let zeros = (0..4).filter(|field| word >> (4 * field) & 15 == 0).count();
            assert_eq!(Fields::new(4).count_zeros(word | 0xa0 << 16, 4) as usize, zeros);
        }
    }
}
