//! The blocked table, in which a bucket is one cache line.
//!
//! A key lives in its *home* line if it can. If not, it lives as a *guest* in one other line, whose
//! distance from home depends only on the key's *class*, which is part of its fingerprint. So all
//! guests of one class in a line come from one home. Each line has a flag for each class, which is set
//! exactly while that class has guests away. A lookup reads a second line only if its flag is set.
//!
//! In the semi-sorted layout only some keys can leave, so now and then one finds no slot. It is a *spill*: it
//! lives in the table's counts alone, and its home has one more flag, which is set exactly while it has spills.
//!
//! A line has flags only while it is full: a removal that frees a slot brings a spill or a guest home.

mod codec;
mod mapping;
mod memory;
mod packed;
mod search;
mod shape;
mod updates;

pub use codec::{Entry, Line, LineCodec, SPILL_FLAG};
pub use mapping::LineMapping;
pub use memory::Lines;
pub use packed::{FINGERPRINT_MASK, LineScan, PackedLines, SLOT_BITS, ScalarLineScan};
pub use shape::{HEADER_START, LineShape, SORTED_CLASSES};
pub use updates::TableMut;

use crate::mapping::Home;

/// Says whether a tag, given as its number, has a count.
pub trait Counted {
    /// Whether it has.
    fn has(&self, number: u64) -> bool;
}

impl Counted for crate::counts::Counts {
    fn has(&self, number: u64) -> bool {
        self.get(number) != 0
    }
}

/// A blocked table to read. A [`Home`]'s `group` is its line.
#[derive(Clone, Copy)]
pub struct Table<'a, C> {
    /// The layout of the lines.
    pub codec: C,
    /// Where keys go.
    pub mapping: &'a LineMapping,
    /// As many as the mapping says.
    pub lines: &'a [Line],
}

impl<'a, C: LineCodec> Table<'a, C> {
    /// A hash's home line and fingerprint.
    #[inline(always)]
    pub fn home(self, hash: u64) -> Home {
        Home { group: self.mapping.home_line(hash), fingerprint: self.codec.fingerprint(hash) }
    }

    /// One line.
    #[inline(always)]
    pub fn line(self, line: u32) -> &'a Line {
        &self.lines[line as usize]
    }

    /// The line in which a key would be a guest, if it can leave.
    #[inline(always)]
    pub fn other_line(self, home: Home) -> u32 {
        self.mapping.destination(home.group, self.codec.class(home.fingerprint), false)
    }

    /// The other line, if the home says that it may have the key.
    #[inline(always)]
    fn flagged_line(self, home: Home) -> Option<u32> {
        let class = self.codec.class(home.fingerprint);
        (class < C::CLASSES && self.codec.flags(self.line(home.group)) >> class & 1 != 0).then(|| self.other_line(home))
    }

    #[inline(always)]
    fn has_spills(self, line: u32) -> bool {
        C::SPILLS && self.codec.flags(self.line(line)) >> SPILL_FLAG != 0
    }

    /// Whether a key is a guest or a spill.
    #[cfg_attr(optimised, inline(always))]
    pub fn is_away(self, home: Home, counts: &dyn Counted) -> bool {
        if let Some(line) = self.flagged_line(home)
            && self.codec.holds(self.line(line), Entry::guest(home.fingerprint))
        {
            return true;
        }
        self.has_spills(home.group) && counts.has(home.number())
    }

    /// Whether the table has a key.
    #[cfg_attr(optimised, inline(always))]
    pub fn contains(self, home: Home, counts: &dyn Counted) -> bool {
        let (at_home, may_be_away) = self.codec.look_at_home(self.line(home.group), home.fingerprint);
        if may_be_away { self.is_away(home, counts) } else { at_home }
    }

    /// How many slots hold a key.
    #[cfg_attr(optimised, inline(always))]
    pub fn slots_held(self, home: Home) -> u32 {
        let away = match self.flagged_line(home) {
            Some(line) => self.codec.copies(self.line(line), Entry::guest(home.fingerprint)),
            None => 0,
        };
        self.codec.copies(self.line(home.group), Entry::resident(home.fingerprint)) + away
    }

    /// The tag of each slot in use.
    pub fn tags(self) -> impl Iterator<Item = Home> {
        let entries = move |line| self.codec.entries(self.line(line)).map(move |(_, entry)| self.home_of(line, entry));
        (0..self.mapping.lines()).flat_map(entries).filter(move |home| self.mapping.has_tag(home.number()))
    }

    /// The home of an entry of a line.
    #[inline(always)]
    fn home_of(self, line: u32, Entry { fingerprint, is_guest }: Entry) -> Home {
        let group = if is_guest { self.mapping.destination(line, self.codec.class(fingerprint), true) } else { line };
        Home { group, fingerprint }
    }
}
