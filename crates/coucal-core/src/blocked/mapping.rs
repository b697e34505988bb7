//! The size of a blocked table, and which lines a key may use. Saved files depend on the second.

use super::packed::{FINGERPRINT_MASK, LINE_SLOTS};
use super::shape::LineShape;
use crate::counts::Counts;
use crate::error::SizingError;
use crate::geometry::Layout;
use crate::mapping::{Home, Mapping, scale};
use crate::sizing::{RATE_MARGIN, check_rate, collision_chance};

const MOST_LINES: u64 = 1 << 31;

/// The keys in a packed line at capacity, which is 94% of its slots. Fuller lines send more lookups to a second line.
const KEYS_PER_PACKED_LINE: f64 = 29.15;

/// Packed fingerprints have one width, so a lower rate needs emptier lines. At this one they are half empty.
const LOWEST_PACKED_RATE: f64 = 0.0005;

/// Below this, one comparison covers too few remainders.
const LOWEST_SORTED_RATE: f64 = 1e-6;

/// The arithmetic that places keys in a table of 2 to 2^31 lines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LineMapping {
    lines: u32,
    /// For each class, from 1 to `lines - 1`. Class 0 goes to the next line, so all lines are connected.
    distances: [u32; 16],
    shape: Option<LineShape>,
}

impl LineMapping {
    /// The mapping for a number of lines, if that is in range. With no shape they are packed.
    pub fn new(lines: u64, shape: Option<LineShape>) -> Option<Self> {
        let lines = (2..=MOST_LINES).contains(&lines).then_some(lines as u32)?;
        let spread = Mapping { groups: lines - 1, sides: 2, fingerprint_mask: FINGERPRINT_MASK };
        Some(Self { lines, distances: core::array::from_fn(|class| 1 + spread.distance(class as u32, 1)), shape })
    }

    /// The smallest table for `capacity` keys at `rate`. With no layout, it is packed if that can reach the rate.
    ///
    /// It has one line to spare, which is all the slack that a small table needs: a key may use two of
    /// its few lines, so keys cannot be confined to a part of it.
    pub fn for_rate(capacity: u64, rate: f64, layout: Option<Layout>) -> Result<Self, SizingError> {
        let (shape, keys_per_line) = if layout.map_or(rate >= LOWEST_PACKED_RATE, |layout| layout == Layout::Packed) {
            check_rate(rate, LOWEST_PACKED_RATE)?;
            (None, KEYS_PER_PACKED_LINE.min(rate * RATE_MARGIN / packed_collision_chance(1.0)))
        } else {
            check_rate(rate, LOWEST_SORTED_RATE)?;
            let (shape, keys_per_line) = LineShape::for_rate(rate * RATE_MARGIN);
            (Some(shape), keys_per_line)
        };
        let lines = (libm::ceil(capacity as f64 / keys_per_line) as u64).saturating_add(1).max(2);
        let largest = ((MOST_LINES - 1) as f64 * keys_per_line) as u64;
        Self::new(lines, shape).ok_or(SizingError::CapacityTooLarge { capacity, largest })
    }

    /// The number of lines.
    #[inline(always)]
    pub fn lines(&self) -> u32 {
        self.lines
    }

    /// The shape of the lines, if they are semi-sorted.
    #[inline(always)]
    pub fn shape(&self) -> Option<LineShape> {
        self.shape
    }

    /// The layout of the lines.
    pub fn layout(&self) -> Layout {
        if self.shape.is_some() { Layout::SemiSorted } else { Layout::Packed }
    }

    /// The slots of one line.
    pub fn line_slots(&self) -> u32 {
        self.shape.map_or(LINE_SLOTS, LineShape::slots)
    }

    /// The number of slots.
    pub fn slots(&self) -> u64 {
        u64::from(self.lines) * u64::from(self.line_slots())
    }

    /// The size of the table.
    pub fn table_bytes(&self) -> u64 {
        64 * u64::from(self.lines)
    }

    /// The chance that two keys have one tag.
    fn collision_chance(&self) -> f64 {
        let lines = f64::from(self.lines);
        self.shape.map_or(packed_collision_chance(lines), |shape| 1.0 / (lines * f64::from(shape.fingerprints())))
    }

    /// The false-positive rate with this many distinct keys.
    pub fn expected_rate(&self, keys: u64) -> f64 {
        -libm::expm1(-(keys as f64) * self.collision_chance())
    }

    /// The most tags that keep `rate`. The last free slots take too long to find, so they are left out.
    pub fn most_tags(&self, rate: f64) -> u64 {
        ((rate / self.collision_chance()) as u64).min(self.slots() - self.slots() / 100)
    }

    /// No key has a larger one.
    pub fn largest_fingerprint(&self) -> u32 {
        self.shape.map_or(FINGERPRINT_MASK, |shape| shape.fingerprints() - 1)
    }

    /// Empty counts for this table's tags.
    pub fn counts(&self) -> Counts {
        Counts::new(u64::from(self.lines - 1) << 32 | u64::from(self.largest_fingerprint()))
    }

    /// Whether a count's number is the tag of some key.
    pub fn has_tag(&self, number: u64) -> bool {
        let least_fingerprint = u32::from(self.shape.is_none());
        number >> 32 < self.lines.into() && (least_fingerprint..=self.largest_fingerprint()).contains(&(number as u32))
    }

    /// A hash's home line.
    #[inline(always)]
    pub fn home_line(&self, hash: u64) -> u32 {
        scale(hash, self.lines.into()) as u32
    }

    /// Some hash that has a tag. The middle of a line's hashes is over 2^32 from its ends, so the low half is free.
    pub fn hash_of(&self, Home { group, fingerprint }: Home) -> u64 {
        let middle = ((u128::from(2 * u64::from(group) + 1) << 63) / u128::from(self.lines)) as u64;
        let fingerprint = u64::from(fingerprint);
        middle >> 32 << 32
            | self.shape.map_or(fingerprint, |shape| (fingerprint << 32).div_ceil(shape.fingerprints().into()))
    }

    /// The line that an entry of `line` can move to: a resident's other line, or a guest's home.
    #[inline(always)]
    pub fn destination(&self, line: u32, class: u32, is_guest: bool) -> u32 {
        let distance = self.distances[class as usize % 16];
        let unwrapped = line + if is_guest { self.lines - distance } else { distance };
        unwrapped.min(unwrapped.wrapping_sub(self.lines))
    }
}

fn packed_collision_chance(lines: f64) -> f64 {
    collision_chance(FINGERPRINT_MASK.count_ones(), lines)
}
