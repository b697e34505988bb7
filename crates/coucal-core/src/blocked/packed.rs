//! The packed layout of a line: 31 slots and then 16 flags, each a little-endian `u16`.

use core::marker::PhantomData;

use super::codec::{Entry, Line, LineCodec};

/// The slots in a line.
pub(super) const LINE_SLOTS: u32 = 31;

/// One bit for each slot.
pub const SLOT_BITS: u32 = (1 << LINE_SLOTS) - 1;

/// The bit of a slot that marks a guest. The other 15 are the fingerprint, and a slot of zero is empty.
const GUEST: u16 = 1 << 15;

/// The bits of a hash that make its fingerprint. The low four are its class.
pub const FINGERPRINT_MASK: u32 = GUEST as u32 - 1;

/// The bits of a slot that decide where it can move.
const ROUTE: u16 = GUEST | 15;

#[inline(always)]
fn slot(line: &Line, index: u32) -> u16 {
    u16::from_le_bytes(line.as_chunks().0[index as usize % 32])
}

#[inline(always)]
fn set_slot(line: &mut Line, index: u32, value: u16) {
    line.as_chunks_mut().0[index as usize % 32] = value.to_le_bytes();
}

#[inline(always)]
fn encode(entry: Entry) -> u16 {
    entry.fingerprint as u16 | if entry.is_guest { GUEST } else { 0 }
}

#[inline(always)]
fn decode(slot: u16) -> Entry {
    Entry { fingerprint: (slot & !GUEST).into(), is_guest: slot & GUEST != 0 }
}

#[inline(always)]
fn first(slots: u32) -> Option<u32> {
    (slots != 0).then(|| slots.trailing_zeros())
}

/// Compares all slots of a line at once. Backends implement it with vectors.
pub trait LineScan {
    /// Bit `i` is set if slot `i`, ANDed with `mask`, equals `value`. Bit 31 is clear.
    fn matching(line: &Line, value: u16, mask: u16) -> u32;

    /// Whether any slot equals `value`.
    #[inline(always)]
    fn holds(line: &Line, value: u16) -> bool {
        Self::matching(line, value, u16::MAX) != 0
    }

    /// Writes a slot. Wide vectors rewrite the whole line: later loads may have to wait until the address of a write
    /// is known, and the line's is known long before the slot's.
    #[inline(always)]
    fn write(line: &mut Line, index: u32, value: u16) {
        set_slot(line, index, value);
    }
}

/// The scan that every backend must agree with.
pub struct ScalarLineScan;

impl LineScan for ScalarLineScan {
    #[inline]
    fn matching(line: &Line, value: u16, mask: u16) -> u32 {
        (0..LINE_SLOTS).fold(0, |found, index| found | u32::from(slot(line, index) & mask == value) << index)
    }

    #[inline]
    fn holds(line: &Line, value: u16) -> bool {
        (0..LINE_SLOTS).fold(false, |found, index| found | (slot(line, index) == value))
    }
}

/// Packed lines, scanned by `S`.
pub struct PackedLines<S>(PhantomData<S>);

impl<S> Default for PackedLines<S> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<S> Clone for PackedLines<S> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<S> Copy for PackedLines<S> {}

impl<S: LineScan> LineCodec for PackedLines<S> {
    const CLASSES: u32 = 16;
    /// As in a cuckoo table of the standard shape.
    const MOST_COPIES: u32 = 8;
    type Portable = PackedLines<ScalarLineScan>;

    #[inline(always)]
    fn portable(self) -> Self::Portable {
        PackedLines::default()
    }

    #[inline(always)]
    fn fingerprint(self, hash: u64) -> u32 {
        (hash as u32 & FINGERPRINT_MASK).max(1)
    }

    #[inline(always)]
    fn class(self, fingerprint: u32) -> u32 {
        fingerprint % 16
    }

    #[inline(always)]
    fn flags_of(self, fingerprint: u32) -> u16 {
        1 << self.class(fingerprint)
    }

    #[inline(always)]
    fn flags(self, line: &Line) -> u16 {
        slot(line, LINE_SLOTS)
    }

    #[inline(always)]
    fn set_flags(self, line: &mut Line, flags: u16) {
        set_slot(line, LINE_SLOTS, flags);
    }

    #[cfg_attr(optimised, inline(always))]
    fn is_full(self, line: &Line) -> bool {
        !S::holds(line, 0)
    }

    #[cfg_attr(optimised, inline(always))]
    fn holds(self, line: &Line, entry: Entry) -> bool {
        S::holds(line, encode(entry))
    }

    #[cfg_attr(optimised, inline(always))]
    fn find(self, line: &Line, entry: Entry) -> Option<u32> {
        first(S::matching(line, encode(entry), u16::MAX))
    }

    #[cfg_attr(optimised, inline(always))]
    fn copies(self, line: &Line, entry: Entry) -> u32 {
        S::matching(line, encode(entry), u16::MAX).count_ones()
    }

    /// Class 0 looks like an empty slot, so residents are only asked for in a full line.
    #[cfg_attr(optimised, inline(always))]
    fn first_of_class(self, line: &Line, class: u32, is_guest: bool) -> Option<(u32, Entry)> {
        let index = first(S::matching(line, encode(Entry { fingerprint: class, is_guest }), ROUTE))?;
        Some((index, decode(slot(line, index))))
    }

    #[inline(always)]
    fn resident_classes(self, _line: &Line) -> u32 {
        0xffff
    }

    fn routes(self, line: &Line) -> impl Iterator<Item = (u32, bool)> {
        let mut seen = 0u32;
        let routes = self.entries(line).map(move |(_, entry)| (self.class(entry.fingerprint), entry.is_guest));
        routes.filter(move |&(class, is_guest)| {
            let route = 1 << (class + 16 * u32::from(is_guest));
            let seen_before = seen;
            seen |= route;
            seen != seen_before
        })
    }

    fn entries(self, line: &Line) -> impl Iterator<Item = (u32, Entry)> {
        (0..LINE_SLOTS).filter(|&index| slot(line, index) != 0).map(|index| (index, decode(slot(line, index))))
    }

    #[cfg_attr(optimised, inline(always))]
    fn add(self, line: &mut Line, entry: Entry) {
        S::write(line, S::matching(line, 0, u16::MAX).trailing_zeros(), encode(entry));
    }

    #[cfg_attr(optimised, inline(always))]
    fn add_if_uncrowded(self, line: &mut Line, fingerprint: u32) -> bool {
        let free = S::matching(line, 0, u16::MAX);
        let is_added = free != 0 && !S::holds(line, fingerprint as u16);
        if is_added {
            S::write(line, free.trailing_zeros(), fingerprint as u16);
        }
        is_added
    }

    #[cfg_attr(optimised, inline(always))]
    fn take(self, line: &mut Line, index: u32, entry: Entry) -> bool {
        let others_remain = S::matching(line, encode(entry) & ROUTE, ROUTE) != 1 << index;
        S::write(line, index, 0);
        others_remain
    }
}
