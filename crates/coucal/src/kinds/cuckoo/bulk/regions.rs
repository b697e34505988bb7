//! The pass that places most keys of a bulk build, in a table of the standard shape.
//!
//! Each home keeps four of its keys on side 0. It sends the others to side 1, and [picks](super::choice) those whose
//! buckets there are emptiest, going by their [`Levels`].
//!
//! The table is cut into *regions*, which threads work on side by side, and the work into *rounds*. In a
//! round, each region first places a slice of its homes while the levels stand still, and then takes in
//! what was sent to it. Regions and rounds depend only on the table, so threads cannot change the result.

use alloc::vec::Vec;

use coucal_core::codec::Codec;
use coucal_core::error::OutOfMemory;
use coucal_core::memory::{Words, try_extend};
use coucal_core::walks::Unplaced;

use super::Threads;
use super::choice::Block;
use super::levels::{GROUPS_PER_BYTE, Levels};

/// With more rounds the levels are fresher, and fewer keys are sent to full buckets.
const ROUNDS: u64 = 32;

/// In these first rounds nearly every bucket on side 1 has room, so reading the levels would be time wasted.
const BLIND_ROUNDS: u64 = ROUNDS / 4;

const MOST_REGIONS: u64 = 32;
const LEAST_REGION_GROUPS: u64 = 1 << 14;

/// How many entries ahead a bucket on side 1 is prefetched.
const AHEAD: usize = 24;

/// Where the keys of a group, or else of later ones, start among sorted hashes.
#[inline(always)]
fn first_key_of(codec: impl Codec, hashes: &[u64], group: u64) -> usize {
    hashes.partition_point(|&hash| u64::from(codec.mapping().home(hash).group) < group)
}

/// A region's part of the table.
struct Region<'a> {
    bytes: &'a mut [u8],
    first_group: u32,
    /// A bucket is written as a whole word, so the last few groups cannot be without touching the next region.
    writable_groups: u32,
    /// The hashes whose homes are here, and that no round has taken yet.
    hashes: &'a [u64],
    left_over: Vec<Unplaced>,
    outcome: Result<(), OutOfMemory>,
}

impl Region<'_> {
    /// The number of a group within this region, if it can be written here.
    #[inline(always)]
    fn local(&self, group: u32) -> Option<u32> {
        Some(group - self.first_group).filter(|&local| local < self.writable_groups)
    }

    /// Writes a home's bucket on side 0. Zero leaves a slot empty.
    #[inline(always)]
    fn keep(&mut self, codec: impl Codec, group: u32, fingerprints: [u32; 4]) -> Result<(), OutOfMemory> {
        if let Some(local) = self.local(group) {
            codec.fill(self.bytes, 2 * local, &fingerprints);
            return Ok(());
        }
        let mut entries = fingerprints.into_iter().filter(|&fingerprint| fingerprint != 0);
        entries
            .try_for_each(|fingerprint| try_extend(&mut self.left_over, &[Unplaced { bucket: 2 * group, fingerprint }]))
    }

    /// Places the keys of the homes before `end_group`, and puts those that leave into the outbox of their region.
    #[inline(always)]
    fn place_homes(
        &mut self,
        codec: impl Codec,
        block: &mut Block,
        end_group: u64,
        levels: Levels<&[u8]>,
        outboxes: &mut [Vec<Unplaced>],
        region_bits: u32,
    ) -> Result<(), OutOfMemory> {
        let count = first_key_of(codec, self.hashes, end_group);
        let (mut hashes, mut last_written) = (self.hashes.split_off(..count).unwrap_or_default(), None);
        while !hashes.is_empty() {
            block.take_from(&mut hashes, codec.mapping(), levels);
            for home in 0..block.homes() {
                let group = block.group(home);
                // A home with more keys than a block holds comes up again.
                if last_written.replace(group) != Some(group) {
                    self.keep(codec, group, block.take_kept(home))?;
                }
            }
            for &entry in block.leaving() {
                try_extend(&mut outboxes[(entry.bucket >> 1 >> region_bits) as usize], &[entry])?;
            }
        }
        Ok(())
    }

    /// Stores entries that were sent to this region's side 1. `levels` has the region's own.
    #[inline(always)]
    fn take_in(
        &mut self,
        codec: impl Codec,
        entries: &[Unplaced],
        mut levels: Levels<&mut [u8]>,
    ) -> Result<(), OutOfMemory> {
        for (at, &entry) in entries.iter().enumerate() {
            if let Some(later) = entries.get(at + AHEAD) {
                codec.prefetch(self.bytes, later.bucket - 2 * self.first_group);
                levels.prefetch(later.bucket / 2 - self.first_group);
            }
            let local = self.local(entry.bucket / 2);
            match local.map(|local| (local, codec.count(self.bytes, 2 * local + 1, 0))) {
                Some((local, free @ 1..)) => {
                    codec.replace(self.bytes, 2 * local + 1, 0, entry.fingerprint);
                    levels.add_entry(local, free);
                }
                _ => try_extend(&mut self.left_over, &[entry])?,
            }
        }
        Ok(())
    }
}

/// Places most of the sorted `hashes` in an empty table, and gives the entries that are left over.
pub(super) fn place_most<C: Codec + Sync>(
    codec: C,
    mut table: &mut [u8],
    mut hashes: &[u64],
    threads: Threads,
) -> Result<Vec<Vec<Unplaced>>, OutOfMemory> {
    let (groups, group_bytes) = (u64::from(codec.mapping().groups), codec.position(2) / 8);
    let region_groups = groups.div_ceil(MOST_REGIONS).max(LEAST_REGION_GROUPS).next_power_of_two();
    let region = |first: u64| {
        let length = if first + region_groups < groups { (region_groups * group_bytes) as usize } else { table.len() };
        let (bytes, writable_groups) =
            (table.split_off_mut(..length).unwrap_or_default(), ((length as u64 - 8) / group_bytes) as u32);
        let hashes = hashes.split_off(..first_key_of(codec, hashes, first + region_groups)).unwrap_or_default();
        Region { bytes, first_group: first as u32, writable_groups, hashes, left_over: Vec::new(), outcome: Ok(()) }
    };
    let mut regions: Vec<Region<'_>> = (0..groups).step_by(region_groups as usize).map(region).collect();
    let mut outboxes = alloc::vec![alloc::vec![Vec::new(); regions.len()]; regions.len()];
    let mut levels = Words::zeroed(groups.div_ceil(GROUPS_PER_BYTE as u64).next_multiple_of(8))?;
    let mut blocks = Vec::from_iter(regions.iter().map(|_| Block::new()));

    for round in 0..ROUNDS {
        let known = Levels(if round < BLIND_ROUNDS { &[] } else { levels.bytes() });
        threads.each(regions.iter_mut().zip(&mut outboxes).zip(&mut blocks), |((region, outboxes), block)| {
            let (first, length) =
                (u64::from(region.first_group), region_groups.min(groups - u64::from(region.first_group)));
            let end_group = first + length * (round + 1) / ROUNDS;
            outboxes.iter_mut().for_each(Vec::clear);
            let placed = region.place_homes(codec, block, end_group, known, outboxes, region_groups.trailing_zeros());
            region.outcome = region.outcome.and(placed);
        });
        let tasks =
            regions.iter_mut().zip(levels.bytes_mut().chunks_mut(region_groups as usize / GROUPS_PER_BYTE)).enumerate();
        threads.each(tasks, |(index, (region, levels))| {
            let taken = outboxes.iter().try_for_each(|from| region.take_in(codec, &from[index], Levels(levels)));
            region.outcome = region.outcome.and(taken);
        });
    }
    regions.into_iter().map(|region| region.outcome.map(|()| region.left_over)).collect()
}
