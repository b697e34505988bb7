//! Choosing which of a home's keys stay on side 0: the four whose buckets on side 1 are fullest.
//!
//! The number of keys in a home is unpredictable, so no branch depends on it.

use core::hint::select_unpredictable;

use coucal_core::mapping::Mapping;
use coucal_core::walks::Unplaced;

use super::levels::Levels;

/// Keys whose levels are loaded together, so that the loads overlap.
const BLOCK: usize = 256;

/// The lowest bit of each 16-bit field of [`Candidates::ranking`].
const NEWEST: u64 = 0x0001_0001_0001_0001;

/// The last 16 keys of a home, of which it keeps four.
#[derive(Clone, Copy, Default)]
struct Candidates {
    /// The position of the home's last key in the block.
    last: usize,
    /// A 16-bit field for each level, the fullest lowest. Its bit `i` is set if the key at `last - i` has that level.
    ranking: u64,
}

/// Some keys in the order of their homes.
pub(super) struct Block {
    keys: usize,
    groups: [u32; BLOCK],
    /// Each key's entry on side 1. The fingerprint is zero once its home has kept it, and in the spare one at the end.
    entries: [Unplaced; BLOCK + 1],
    homes: usize,
    candidates: [Candidates; BLOCK],
}

impl Block {
    pub(super) fn new() -> Self {
        let (entries, candidates) = ([Unplaced::default(); BLOCK + 1], [Candidates::default(); BLOCK]);
        Self { keys: 0, groups: [0; BLOCK], entries, homes: 0, candidates }
    }

    /// Takes the first keys off `hashes`, which are sorted and not empty. It stops at the end of a home if it can.
    #[inline(always)]
    pub(super) fn take_from(&mut self, hashes: &mut &[u64], mapping: Mapping, levels: Levels<&[u8]>) {
        let keys = hashes.len().min(BLOCK);
        for (at, &hash) in hashes[..keys].iter().enumerate() {
            let home = mapping.home(hash);
            let away = mapping.group(home, 1);
            levels.prefetch(away);
            self.groups[at] = home.group;
            self.entries[at] = Unplaced { bucket: 2 * away + 1, fingerprint: home.fingerprint };
        }

        let (mut home, mut group, mut ranking) = (0, self.groups[0], 0);
        for at in 0..keys {
            let level = levels.get(self.entries[at].bucket / 2);
            let is_first = self.groups[at] != core::mem::replace(&mut group, self.groups[at]);
            home += usize::from(is_first);
            ranking = select_unpredictable(is_first, 0, ranking << 1 & !NEWEST) | 1 << (16 * (3 - level));
            self.candidates[home % BLOCK] = Candidates { last: at, ranking };
        }

        self.homes = if keys < hashes.len() { home.max(1) } else { home + 1 };
        self.keys = self.candidates[self.homes - 1].last + 1;
        *hashes = &hashes[self.keys..];
    }

    #[inline(always)]
    pub(super) fn homes(&self) -> usize {
        self.homes
    }

    /// The group of the block's home number `home`.
    #[inline(always)]
    pub(super) fn group(&self, home: usize) -> u32 {
        self.groups[self.candidates[home].last % BLOCK]
    }

    /// Takes out the fingerprints that a home keeps. They are followed by zeros if it has fewer than four.
    #[inline(always)]
    pub(super) fn take_kept(&mut self, home: usize) -> [u32; 4] {
        let Candidates { last, mut ranking } = self.candidates[home];
        let mut kept = [0; 4];
        for slot in &mut kept {
            let best = last.wrapping_sub(ranking.trailing_zeros() as usize % 16) % BLOCK;
            *slot = core::mem::take(&mut self.entries[select_unpredictable(ranking == 0, BLOCK, best)].fingerprint);
            ranking &= ranking.wrapping_sub(1);
        }
        kept
    }

    /// The entries that no home kept. Call it last.
    #[inline(always)]
    pub(super) fn leaving(&mut self) -> &[Unplaced] {
        let mut count = 0;
        for at in 0..self.keys.min(BLOCK) {
            let entry = self.entries[at];
            self.entries[count % BLOCK] = entry;
            count += usize::from(entry.fingerprint != 0);
        }
        &self.entries[..count]
    }
}
