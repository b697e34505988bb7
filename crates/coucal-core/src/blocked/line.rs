//! The 64 bytes of a line: 31 slots and then 16 flags, each a little-endian `u16`.

/// One cache line of the table.
pub type Line = [u8; 64];

/// The slots in a line.
pub const LINE_SLOTS: u32 = 31;

/// One bit for each slot.
pub const SLOT_BITS: u32 = (1 << LINE_SLOTS) - 1;

/// The bit of a slot that marks a guest. The other 15 are the fingerprint, and a slot of zero is empty.
pub const GUEST: u16 = 1 << 15;

#[inline(always)]
pub(super) fn slot(line: &Line, index: u32) -> u16 {
    u16::from_le_bytes(line.as_chunks().0[index as usize % 32])
}

#[inline(always)]
pub(super) fn set_slot(line: &mut Line, index: u32, value: u16) {
    line.as_chunks_mut().0[index as usize % 32] = value.to_le_bytes();
}

/// Bit `c` is set if the line has guests of class `c` away.
#[inline(always)]
pub fn flags(line: &Line) -> u16 {
    slot(line, LINE_SLOTS)
}

#[inline(always)]
pub(super) fn set_flag(line: &mut Line, class: u32, is_set: bool) {
    set_slot(line, LINE_SLOTS, flags(line) & !(1 << class) | u16::from(is_set) << class);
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
