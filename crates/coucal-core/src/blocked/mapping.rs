//! The size of a blocked table, and which lines a key may use. Saved files depend on the second.

use super::line::{GUEST, LINE_SLOTS};
use crate::error::SizingError;
use crate::mapping::{Home, Mapping};
use crate::sizing::{RATE_MARGIN, check_rate, collision_chance};

const FINGERPRINT_BITS: u32 = 15;

/// The bits of a hash that make its fingerprint.
pub const FINGERPRINT_MASK: u32 = (1 << FINGERPRINT_BITS) - 1;

const MOST_LINES: u64 = 1 << 31;

/// The keys in a line at capacity, which is 94% of its slots. Fuller lines send more lookups to a second line.
const KEYS_PER_LINE: f64 = 29.15;

/// Fingerprints have one width, so a lower rate needs emptier lines. At this one they are half empty.
const LOWEST_RATE: f64 = 0.0005;

/// The class of a fingerprint or of a slot.
#[inline(always)]
pub fn class(fingerprint: u32) -> u32 {
    fingerprint % 16
}

/// The arithmetic that places keys in a table of 2 to 2^31 lines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LineMapping {
    lines: u32,
    /// For each class, from 1 to `lines - 1`. Class 0 goes to the next line, so all lines are connected.
    distances: [u32; 16],
}

impl LineMapping {
    /// The mapping for a number of lines, if that is in range.
    pub fn new(lines: u64) -> Option<Self> {
        let lines = (2..=MOST_LINES).contains(&lines).then_some(lines as u32)?;
        let spread = Mapping { groups: lines - 1, sides: 2, fingerprint_mask: FINGERPRINT_MASK };
        Some(Self { lines, distances: core::array::from_fn(|class| 1 + spread.distance(class as u32, 1)) })
    }

    /// The smallest table for `capacity` keys at `rate`.
    ///
    /// It has one line to spare, which is all the slack that a small table needs: a key may use two of
    /// its few lines, so keys cannot be confined to a part of it.
    pub fn for_rate(capacity: u64, rate: f64) -> Result<Self, SizingError> {
        check_rate(rate, LOWEST_RATE)?;
        let keys_per_line = KEYS_PER_LINE.min(rate * RATE_MARGIN / collision_chance(FINGERPRINT_BITS, 1.0));
        let lines = (libm::ceil(capacity as f64 / keys_per_line) as u64).saturating_add(1).max(2);
        let largest = ((MOST_LINES - 1) as f64 * keys_per_line) as u64;
        Self::new(lines).ok_or(SizingError::CapacityTooLarge { capacity, largest })
    }

    /// The number of lines.
    #[inline(always)]
    pub fn lines(&self) -> u32 {
        self.lines
    }

    /// The number of slots.
    pub fn slots(&self) -> u64 {
        u64::from(self.lines) * u64::from(LINE_SLOTS)
    }

    /// The size of the table.
    pub fn table_bytes(&self) -> u64 {
        64 * u64::from(self.lines)
    }

    /// The false-positive rate with this many distinct keys.
    pub fn expected_rate(&self, keys: u64) -> f64 {
        -libm::expm1(-(keys as f64) * collision_chance(FINGERPRINT_BITS, self.lines.into()))
    }

    /// A hash's home line, as the `group`, and its fingerprint.
    #[inline(always)]
    pub fn home(&self, hash: u64) -> Home {
        self.tags().home(hash)
    }

    /// What makes a key's tag: its home line and its fingerprint.
    #[inline(always)]
    pub fn tags(&self) -> Mapping {
        Mapping { groups: self.lines, sides: 2, fingerprint_mask: FINGERPRINT_MASK }
    }

    /// The line in which a key would be a guest.
    #[inline(always)]
    pub fn other_line(&self, home: Home) -> u32 {
        self.destination(home.group, home.fingerprint as u16)
    }

    /// The line that a slot of `line` can move to: a resident's other line, or a guest's home.
    #[inline(always)]
    pub fn destination(&self, line: u32, slot: u16) -> u32 {
        let distance = self.distances[class(slot.into()) as usize];
        let unwrapped = line + if slot & GUEST == 0 { distance } else { self.lines - distance };
        unwrapped.min(unwrapped.wrapping_sub(self.lines))
    }
}
