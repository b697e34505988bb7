//! Reading a semi-sorted line: finding the *run* of slots that a quotient has, and comparing them at once.
//!
//! A view's lines may hold any bytes. Its answers may then be anything, but no read leaves the line.

use coucal_core::blocked::{HEADER_START, Line, LineShape, SORTED_CLASSES, SPILL_FLAG};

use super::fields::Boundary;
use super::select::Select;

pub(super) const HEADER_BYTE: usize = HEADER_START as usize / 8;

/// The last byte of a line at which a word starts.
pub(super) const LAST_WORD: u32 = 56;

#[inline(always)]
pub(super) fn word_at(line: &Line, byte: usize) -> u64 {
    u64::from_le_bytes(*line[byte..].first_chunk().expect("the word is within the line"))
}

/// The slots of one quotient.
#[derive(Clone, Copy)]
pub(super) struct Run {
    /// At most 64.
    pub(super) first: u32,
    /// One more than the first slot after them.
    pub(super) past_end: u32,
}

impl Run {
    /// A run lies between the header's zero number `quotient` and the next. Each of the header's first `quotient`
    /// bits that is a one leaves one zero to skip in the rest, where the position of a zero is then a slot's index.
    ///
    /// `start` is the header's first word, and `rest` has a one for each zero from its bit `quotient` on.
    #[inline(always)]
    pub(super) fn from_header(select: impl Select, start: u64, rest: u64, quotient: u32) -> Self {
        let ends = select.skip(rest, select.lowest_bits(start, quotient).count_ones());
        Self { first: ends.trailing_zeros(), past_end: (ends & ends.wrapping_sub(1)).trailing_zeros() }
    }

    #[inline(always)]
    pub(super) fn of(select: impl Select, line: &Line, quotient: u32) -> Self {
        let rest = !word_at(line, HEADER_BYTE + quotient as usize / 8 % 8) >> (quotient % 8);
        Self::from_header(select, word_at(line, HEADER_BYTE), rest, quotient)
    }

    #[inline(always)]
    pub(super) fn len(self) -> u32 {
        self.past_end.wrapping_sub(self.first).wrapping_sub(1)
    }
}

/// What comparing runs needs of a [`LineShape`], worked out in advance.
#[derive(Clone, Debug)]
pub(super) struct RunReader {
    pub(super) shape: LineShape,
    pub(super) fingerprints: u64,
    pub(super) header_mask: u128,
    /// The lowest bit of each remainder that is compared at once.
    pub(super) lowest_bits: u64,
    pub(super) compared_at_once: u32,
    remainder_mask: u32,
    /// For each length of a run, the top bit of each of its remainders.
    top_bits: [u64; 9],
    /// For each slot, the byte from which to load it, which is at most [`LAST_WORD`], and its shift in that word.
    bytes: [u8; 65],
    shifts: [u8; 65],
    /// Where each slot starts.
    pub(super) boundaries: [Boundary; 66],
    /// For each quotient, the flag of its class, if it is one, and the flag of spills.
    pub(super) flags: [u16; 64],
    /// Multiplying by this and shifting by 16 divides a bit's position by the width of a remainder.
    reciprocal: u32,
}

impl RunReader {
    pub(super) fn new(shape: LineShape) -> Self {
        let (bits, compared_at_once) = (shape.bits(), shape.compared_at_once());
        let lowest_bits = |length: u32| (0..length.min(compared_at_once)).map(|slot| 1 << (slot * bits)).sum::<u64>();
        let byte = |slot: usize| (shape.slot_start(slot as u32) / 8).min(LAST_WORD);
        Self {
            shape,
            fingerprints: shape.fingerprints().into(),
            header_mask: shape.header_mask(),
            lowest_bits: lowest_bits(compared_at_once),
            compared_at_once,
            remainder_mask: (1 << bits) - 1,
            top_bits: core::array::from_fn(|length| lowest_bits(length as u32) << (bits - 1)),
            bytes: core::array::from_fn(|slot| byte(slot) as u8),
            shifts: core::array::from_fn(|slot| (shape.slot_start(slot as u32) - 8 * byte(slot)) as u8),
            boundaries: core::array::from_fn(|slot| Boundary::new(shape.slot_start(slot as u32))),
            flags: core::array::from_fn(|quotient| 1 << SPILL_FLAG | 1 << quotient.min(SORTED_CLASSES as usize)),
            reciprocal: (1u32 << 16).div_ceil(bits),
        }
    }

    /// The remainders from a slot on.
    #[inline(always)]
    fn window(&self, line: &Line, slot: u32) -> u64 {
        let byte = usize::from(self.bytes[slot as usize]);
        // SAFETY: `new` made each of `bytes` at most `LAST_WORD`, so these 8 bytes are within the line.
        let word = u64::from_le(unsafe { line.as_ptr().add(byte).cast::<u64>().read_unaligned() });
        word.wrapping_shr(self.shifts[slot as usize].into())
    }

    #[inline(always)]
    pub(super) fn remainder_of(&self, fingerprint: u32) -> u32 {
        fingerprint & self.remainder_mask
    }

    #[inline(always)]
    pub(super) fn remainder_at(&self, line: &Line, slot: u32) -> u32 {
        self.remainder_of(self.window(line, slot) as u32)
    }

    /// The slots of a run that hold a remainder, one at a time.
    pub(super) fn matches(&self, line: &Line, run: Run, remainder: u32) -> impl Iterator<Item = u32> {
        let end = run.past_end.saturating_sub(1).min(self.shape.slots());
        (run.first..end).filter(move |&slot| self.remainder_at(line, slot) == remainder)
    }

    #[cold]
    #[inline(never)]
    fn find_in_long_run(&self, line: &Line, run: Run, remainder: u32) -> Option<u32> {
        self.matches(line, run, remainder).next()
    }

    /// The top bit of the first slot of a run that holds a remainder, and perhaps of later ones: a borrow starts
    /// only at a field that is zero. There is no answer for a run that is too long to compare at once.
    #[inline(always)]
    pub(super) fn compare(&self, line: &Line, run: Run, remainder: u32) -> Option<u64> {
        let top_bits = self.top_bits.get(run.len() as usize).filter(|_| run.len() <= self.compared_at_once)?;
        let differences = self.window(line, run.first) ^ (u64::from(remainder) * self.lowest_bits);
        Some(differences.wrapping_sub(self.lowest_bits) & !differences & top_bits)
    }

    #[inline(always)]
    pub(super) fn find(&self, line: &Line, run: Run, remainder: u32) -> Option<u32> {
        match self.compare(line, run, remainder) {
            Some(equal) => (equal != 0).then(|| run.first + ((equal.trailing_zeros() * self.reciprocal) >> 16)),
            None => self.find_in_long_run(line, run, remainder),
        }
    }
}
