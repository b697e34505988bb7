//! How full the buckets on side 1 are, in little enough memory to stay in the cache.

use coucal_core::memory::prefetch;

pub(super) const GROUPS_PER_BYTE: usize = 4;

/// Two bits for each group: how many entries its bucket on side 1 has after the first. Telling one entry from none
/// would hardly improve a choice between buckets. Groups past the end of the bytes have level 0.
#[derive(Clone, Copy)]
pub(super) struct Levels<B>(pub(super) B);

/// The byte that has a group's level, and the level's first bit in it.
#[inline(always)]
fn position(group: u32) -> (usize, usize) {
    (group as usize / GROUPS_PER_BYTE, group as usize % GROUPS_PER_BYTE * 2)
}

impl<B: AsRef<[u8]>> Levels<B> {
    #[inline(always)]
    pub(super) fn get(&self, group: u32) -> u8 {
        let (byte, bit) = position(group);
        self.0.as_ref().get(byte).map_or(0, |levels| levels >> bit & 3)
    }

    #[inline(always)]
    pub(super) fn prefetch(&self, group: u32) {
        self.0.as_ref().get(position(group).0).inspect(|&levels| prefetch(levels));
    }
}

impl Levels<&mut [u8]> {
    /// Counts an entry that took one of a bucket's `free` slots.
    #[inline(always)]
    pub(super) fn add_entry(&mut self, group: u32, free: u32) {
        let (byte, bit) = position(group);
        self.0[byte] += u8::from(free < 4) << bit;
    }
}
