//! A cuckoo table whose entries expire. Time is counted in *ticks*.
//!
//! A slot is a fingerprint above the low four bits of the tick at which it expires. An expired slot is free, and never
//! matches. Four bits come round again, so each *block* of groups has a *stamp*: a full tick, from which all of its slots
//! expire within the next 16. Before a write could break that, the block is *swept*: its expired slots are cleared, and
//! it gets a new stamp. Lookups change nothing.

mod batch;
mod updates;

use core::hint::select_unpredictable;

pub use batch::AHEAD;
pub use updates::{Found, TimedTable};

use crate::bits::{Bits, low_mask};
use crate::geometry::{Geometry, Layout, Shape};
use crate::mapping::Mapping;

/// The bits of a slot that hold its expiry.
pub const TICK_BITS: u32 = 4;

/// An entry expires at most this many ticks after the one in which it is written.
pub const MOST_TICKS: u64 = 13;

/// Stamps are multiples of this, so a block is swept at its first write in each *round* of so many ticks. An entry
/// then expires at most 2 + 13 ticks after its stamp.
const ROUND_TICKS: u64 = 3;

const BLOCK_GROUPS: u32 = 32;

/// The widths that a fingerprint can have. Two slots must fit in one load, which those of 31 bits do not.
pub fn fingerprint_widths() -> impl Iterator<Item = u32> {
    (8..=28).filter(|bits| bits + TICK_BITS != 31)
}

/// The stamp that a block gets when it is written at this tick.
#[inline(always)]
pub fn round_of(now: u64) -> u64 {
    now - now % ROUND_TICKS
}

#[inline(always)]
fn block_of(bucket: u32) -> u64 {
    (bucket / (2 * BLOCK_GROUPS)).into()
}

/// Tells which slots are live: those that expire in the `span` ticks after `now`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Liveness {
    /// Added to a slot's tick, it leaves in the low four bits how many further ticks the slot lives.
    pub to_ticks_left: u64,
    /// Added to that, it carries into bit 4 if the slot has expired.
    pub to_expired: u64,
}

impl Liveness {
    /// `span` is at most 16.
    #[inline(always)]
    pub fn new(now: u64, span: u64) -> Self {
        Self { to_ticks_left: !now & 15, to_expired: 16 - span }
    }
}

/// The dimensions of a table. Its bytes are a packed cuckoo table of slots, and then a stamp for each block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimedShape {
    mapping: Mapping,
    /// That of a slot.
    width: u32,
    /// The lowest bit of each slot of a pair.
    low: u64,
    stamps_at: u64,
}

/// A bucket's two pairs of slots, and in each pair bit 4 of the slots that have expired.
#[derive(Clone, Copy)]
struct Bucket {
    number: u32,
    pairs: [u64; 2],
    expired: [u64; 2],
}

/// Joins the flags of two pairs. Those of the second move up by one.
#[inline(always)]
fn joined([first, second]: [u64; 2]) -> u64 {
    first | second << 1
}

impl TimedShape {
    /// A table of this many groups, with fingerprints of one of the [`fingerprint_widths`].
    pub fn new(bits: u32, groups: u64) -> Option<Self> {
        let width = fingerprint_widths().find(|&each| each == bits)? + TICK_BITS;
        let slots = Geometry::new(Shape::standard(Layout::Packed), width, groups)?;
        let mapping = Mapping { fingerprint_mask: low_mask(bits) as u32, ..slots.mapping() };
        Some(Self { mapping, width, low: 1 | 1 << width, stamps_at: slots.table_bytes() })
    }

    /// The width of a fingerprint.
    #[inline(always)]
    pub fn bits(&self) -> u32 {
        self.width - TICK_BITS
    }

    /// The constant lets the compiler unroll loops over the sides.
    #[inline(always)]
    fn mapping(&self) -> Mapping {
        Mapping { sides: 2, ..self.mapping }
    }

    /// How many groups of eight slots there are.
    pub fn groups(&self) -> u64 {
        self.mapping.groups.into()
    }

    /// How many stamps there are.
    pub fn blocks(&self) -> u64 {
        self.groups().div_ceil(BLOCK_GROUPS.into())
    }

    /// The size of the slots and the stamps.
    pub fn table_bytes(&self) -> u64 {
        self.stamps_at + 8 * self.blocks()
    }

    /// The slots, as a table of the standard shape.
    pub fn slot_geometry(&self) -> Geometry {
        Geometry::new(Shape::standard(Layout::Packed), self.width, self.groups()).expect("it was checked")
    }

    /// A block's stamp.
    #[inline(always)]
    pub fn stamp(&self, table: &[u8], block: u64) -> u64 {
        table.read(8 * self.stamps_at + 64 * block)
    }

    #[inline(always)]
    fn position(&self, bucket: u32) -> u64 {
        u64::from(bucket) * u64::from(4 * self.width)
    }

    /// What is live at `now` in a bucket's block.
    #[inline(always)]
    fn liveness(&self, table: &[u8], bucket: u32, now: u64) -> Liveness {
        let age = now.saturating_sub(self.stamp(table, block_of(bucket)));
        Liveness::new(now, 15 - age.min(15))
    }

    #[inline(always)]
    fn expired_in(&self, pair: u64, liveness: Liveness) -> u64 {
        let ticks = 15 * self.low;
        let ticks_left = ((pair & ticks) + liveness.to_ticks_left * self.low) & ticks;
        (ticks_left + liveness.to_expired * self.low) & self.low << TICK_BITS
    }

    #[inline(always)]
    fn bucket(&self, table: &[u8], number: u32, liveness: Liveness) -> Bucket {
        let start = self.position(number);
        let pairs = [table.read(start), table.read(start + u64::from(2 * self.width))];
        Bucket { number, pairs, expired: [self.expired_in(pairs[0], liveness), self.expired_in(pairs[1], liveness)] }
    }

    #[inline(always)]
    fn bucket_at(&self, table: &[u8], number: u32, now: u64) -> Bucket {
        self.bucket(table, number, self.liveness(table, number, now))
    }

    /// The [`joined`] flags of the live slots that have this fingerprint. Only the lowest can be trusted.
    #[inline(always)]
    fn matches(&self, bucket: Bucket, fingerprint: u32) -> u64 {
        let repeated = |fingerprint: u32| (u64::from(fingerprint) << TICK_BITS) * self.low;
        let in_pair = |pair: usize| {
            let differences = (bucket.pairs[pair] ^ repeated(fingerprint)) & repeated(self.mapping.fingerprint_mask)
                | bucket.expired[pair];
            (differences.wrapping_sub(self.low) & !differences) >> (self.bits() - 1) & self.low << TICK_BITS
        };
        joined([in_pair(0), in_pair(1)])
    }

    /// The slot that has the lowest of some [`joined`] flags.
    #[inline(always)]
    fn flagged_slot(&self, bucket: u32, flags: u64) -> Place {
        let flag = flags.trailing_zeros() - TICK_BITS;
        let in_pair = select_unpredictable(flag >= self.width, self.width, 0);
        Place { bucket, start: self.position(bucket) + u64::from(in_pair + (flag - in_pair) * 2 * self.width) }
    }

    #[inline(always)]
    fn slot(&self, table: &[u8], start: u64) -> u64 {
        table.read(start) & low_mask(self.width)
    }

    /// Whether a key has a live entry. `liveness` stands in for the stamps, if it is right for every block.
    #[inline(always)]
    pub fn contains(&self, table: &[u8], hash: u64, now: u64, liveness: Option<Liveness>) -> bool {
        let home = self.mapping.home(hash);
        let side = |side| {
            let number = self.mapping().bucket(home, side);
            let liveness = liveness.unwrap_or_else(|| self.liveness(table, number, now));
            self.matches(self.bucket(table, number, liveness), home.fingerprint)
        };
        side(0) | side(1) != 0
    }

    /// Starts loading a key's buckets and their stamps.
    #[inline(always)]
    pub fn prefetch(&self, table: &[u8], hash: u64) {
        let home = self.mapping.home(hash);
        self.prefetch_bucket(table, self.mapping().bucket(home, 0));
        self.prefetch_bucket(table, self.mapping().bucket(home, 1));
    }

    #[inline(always)]
    fn prefetch_bucket(&self, table: &[u8], bucket: u32) {
        table.prefetch_range(self.position(bucket), u64::from(2 * self.width + 63));
        Bits::prefetch(table, 8 * self.stamps_at + 64 * block_of(bucket));
    }

    #[inline(always)]
    fn fingerprints(&self, [first, second]: [u64; 2]) -> [u32; 4] {
        let of = |slot: u64| (slot >> TICK_BITS) as u32 & self.mapping.fingerprint_mask;
        [of(first), of(first >> self.width), of(second), of(second >> self.width)]
    }

    /// For each entry that is live at `now`, a hash that has its tag, and its expiry.
    pub fn entries(self, table: &[u8], now: u64) -> impl Iterator<Item = (u64, u64)> {
        (0..2 * self.groups()).flat_map(move |number| {
            let Bucket { number, expired, .. } = self.bucket_at(table, number as u32, now);
            let is_live = move |&slot: &u32| expired[slot as usize / 2] >> (slot % 2 * self.width + TICK_BITS) & 1 == 0;
            (0..4).filter(is_live).map(move |slot| {
                let slot = self.slot(table, self.position(number) + u64::from(slot * self.width));
                let home = self.mapping.home_of_entry(number, (slot >> TICK_BITS) as u32);
                (self.mapping.hash_of(home), expiry_of(slot, now))
            })
        })
    }
}

/// The full tick at which a live slot expires.
#[inline(always)]
fn expiry_of(slot: u64, now: u64) -> u64 {
    now + 1 + (slot.wrapping_add(!now) & 15)
}

/// Where a slot is.
#[derive(Clone, Copy)]
pub struct Place {
    bucket: u32,
    /// Its first bit.
    start: u64,
}
