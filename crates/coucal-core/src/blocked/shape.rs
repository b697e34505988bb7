//! The dimensions of a semi-sorted line, and those that suit a rate.
//!
//! A fingerprint is a *quotient* and a *remainder*. A line's slots hold only remainders, in order of quotient. From
//! its lowest bit, a line has 16 flags, a *header*, any spare bits, and the slots. For each quotient the header has a
//! 0, and then a 1 for each of its keys; a last 0 ends it. So a line of zeros is empty.
//!
//! The first 15 quotients are the classes. Guests of class `c` lie under a quotient of their own, `quotients + c`.

use super::codec::Line;

/// The quotients whose keys can leave their homes.
pub const SORTED_CLASSES: u32 = 15;

/// The bit of a line at which the header starts.
pub const HEADER_START: u32 = 16;

/// The bits that a load of 8 bytes is sure to have, from any bit of its first byte on.
const LOADED_BITS: u32 = 57;

/// One load then has both ends of a quotient's run, wherever they are.
const MOST_SLOTS: u32 = LOADED_BITS - 2;

/// With the guests' quotients, that is fewer than the bits of a word.
const MOST_QUOTIENTS: u32 = 48;

const REMAINDER_BITS: core::ops::RangeInclusive<u32> = 7..=20;

/// The dimensions of a semi-sorted line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LineShape {
    bits: u32,
    slots: u32,
    quotients: u32,
}

impl LineShape {
    /// The shape with remainders of `bits` bits, if a line has room for it. The header must end by bit 128.
    pub fn new(bits: u32, slots: u32, quotients: u32) -> Option<Self> {
        let shape = Self { bits, slots, quotients };
        let is_in_range = REMAINDER_BITS.contains(&bits)
            && (16..=MOST_SLOTS).contains(&slots)
            && (SORTED_CLASSES + 1..=MOST_QUOTIENTS).contains(&quotients);
        (is_in_range && shape.header_end() <= 128 && shape.header_end() + slots * bits <= 512).then_some(shape)
    }

    /// The shape whose lines hold the most keys at `rate`, and that number. Of equals, it has the most quotients.
    pub(super) fn for_rate(rate: f64) -> (Self, f64) {
        let mut best = (Self { bits: 0, slots: 0, quotients: 0 }, 0.0);
        for (bits, slots) in REMAINDER_BITS.flat_map(|bits| (16..=MOST_SLOTS).map(move |slots| (bits, slots))) {
            for shape in (0..=MOST_QUOTIENTS).rev().filter_map(|quotients| Self::new(bits, slots, quotients)) {
                let keys = shape.most_keys().min(rate * f64::from(shape.fingerprints()));
                best = if keys > best.1 { (shape, keys) } else { best };
            }
        }
        best
    }

    /// The most keys that lines should hold on average.
    fn most_keys(self) -> f64 {
        let (slots, quotients) = (f64::from(self.slots), f64::from(self.quotients));
        // Fuller lines send more lookups to a second line.
        let by_flags = (0.96 * slots).min(slots - 1.6);
        // The keys that cannot leave must fit with three standard deviations to spare, or too many spill.
        let deviation = (libm::sqrt(9.0 + 4.0 * slots) - 3.0) / 2.0;
        let by_spills = deviation * deviation * quotients / (quotients - f64::from(SORTED_CLASSES));
        // A run must seldom be longer than one comparison covers.
        let by_runs = quotients * f64::from(self.compared_at_once()) / 4.0;
        by_flags.min(by_spills).min(by_runs)
    }

    /// The bits of a remainder.
    #[inline(always)]
    pub fn bits(self) -> u32 {
        self.bits
    }

    /// The slots of a line.
    #[inline(always)]
    pub fn slots(self) -> u32 {
        self.slots
    }

    /// The quotients that a key may have.
    #[inline(always)]
    pub fn quotients(self) -> u32 {
        self.quotients
    }

    /// The fingerprints that a key may have.
    #[inline(always)]
    pub fn fingerprints(self) -> u32 {
        self.quotients << self.bits
    }

    /// How many remainders one load is sure to hold.
    pub fn compared_at_once(self) -> u32 {
        LOADED_BITS / self.bits
    }

    /// The bit of a line at which a slot starts.
    #[inline(always)]
    pub fn slot_start(self, index: u32) -> u32 {
        512 - self.slots.saturating_sub(index) * self.bits
    }

    fn header_end(self) -> u32 {
        HEADER_START + self.quotients + SORTED_CLASSES + 1 + self.slots
    }

    /// The header's bits among the first 128 of a line.
    pub fn header_mask(self) -> u128 {
        u128::MAX >> (128 - self.header_end()) & u128::MAX << HEADER_START
    }

    /// Whether a line's header has no more keys than slots, and each of them under some quotient.
    pub fn is_sound(self, line: &Line) -> bool {
        let header = (u128::from_le_bytes(line.as_chunks().0[0]) & self.header_mask()) >> HEADER_START;
        let keys = header.count_ones();
        keys <= self.slots && header & 1 == 0 && header >> (self.quotients + SORTED_CLASSES + keys) == 0
    }
}
