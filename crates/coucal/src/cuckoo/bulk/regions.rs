//! The pass that places most keys of a bulk build, in a table of the standard shape.
//!
//! Each home keeps four of its keys on side 0. It sends the others to side 1, and picks those whose
//! buckets there are emptiest, going by a small array of counts.
//!
//! The table is cut into *regions*, which threads work on side by side, and the work into *rounds*. In a
//! round, each region first places a slice of its homes while the counts stand still, and then takes in
//! what was sent to it. Regions and rounds depend only on the table, so threads cannot change the result.

use alloc::vec::Vec;

use coucal_core::codec::Codec;
use coucal_core::mapping::Home;
use coucal_core::memory::Words;
use coucal_core::walks::Unplaced;

use super::{Threads, try_extend};
use crate::InsertError;

/// With more rounds the counts are fresher, and fewer keys are sent to full buckets.
const ROUNDS: u64 = 32;
const MOST_REGIONS: u64 = 32;
const LEAST_REGION_GROUPS: u64 = 1 << 14;

/// Keys whose counts are loaded together, so that the loads overlap.
const BLOCK: usize = 256;

/// How many entries ahead a bucket on side 1 is prefetched.
const AHEAD: usize = 24;

/// A region's part of the table.
struct Region<'a> {
    bytes: &'a mut [u8],
    first_group: u32,
    /// A bucket is written as a whole word, so the last few groups cannot be without touching the next region.
    writable_groups: u32,
    left_over: Vec<Unplaced>,
    outcome: Result<(), InsertError>,
}

impl Region<'_> {
    /// The number of a group within this region, if it can be written here.
    #[inline(always)]
    fn local(&self, group: u32) -> Option<u32> {
        Some(group - self.first_group).filter(|&local| local < self.writable_groups)
    }

    /// Writes a home's bucket on side 0. `kept` has a fingerprint, or zero, in the low half of each number.
    #[inline(always)]
    fn keep(&mut self, codec: impl Codec, group: u32, kept: [u64; 4]) -> Result<(), InsertError> {
        let fingerprints = kept.map(|entry| entry as u32);
        if let Some(local) = self.local(group) {
            codec.fill(self.bytes, 2 * local, &fingerprints);
            return Ok(());
        }
        let mut entries = fingerprints.into_iter().filter(|&fingerprint| fingerprint != 0);
        entries
            .try_for_each(|fingerprint| try_extend(&mut self.left_over, &[Unplaced { bucket: 2 * group, fingerprint }]))
    }

    /// Places the keys of some whole homes, and puts those that leave into the outbox of their region.
    #[inline(always)]
    fn place_homes(
        &mut self,
        codec: impl Codec,
        hashes: &[u64],
        fills: &[u8],
        outboxes: &mut [Vec<Unplaced>],
        region_bits: u32,
    ) -> Result<(), InsertError> {
        let mapping = codec.mapping();
        let Some(mut group) = hashes.first().map(|&hash| mapping.home(hash).group) else { return Ok(()) };
        // The four keys of this home whose other buckets are fullest, in falling order.
        let (mut kept, mut ranked, mut leaving) =
            ([0u64; 4], [(0, 0); BLOCK], [Home { group: 0, fingerprint: 0 }; BLOCK]);
        for block in hashes.chunks(BLOCK) {
            for (slot, home) in ranked.iter_mut().zip(block.iter().map(|&hash| mapping.home(hash))) {
                *slot =
                    (home.group, u64::from(fills[mapping.group(home, 1) as usize]) << 32 | u64::from(home.fingerprint));
            }
            let mut left = 0;
            for &(home_group, mut entry) in &ranked[..block.len()] {
                if home_group != group {
                    self.keep(codec, core::mem::replace(&mut group, home_group), core::mem::take(&mut kept))?;
                }
                for slot in &mut kept {
                    (*slot, entry) = (entry.max(*slot), entry.min(*slot));
                }
                leaving[left % BLOCK] = Home { group, fingerprint: entry as u32 };
                left += usize::from(entry != 0);
            }
            for &home in &leaving[..left] {
                let away = mapping.group(home, 1);
                try_extend(
                    &mut outboxes[(away >> region_bits) as usize],
                    &[Unplaced { bucket: 2 * away + 1, fingerprint: home.fingerprint }],
                )?;
            }
        }
        self.keep(codec, group, kept)
    }

    /// Stores entries that were sent to this region's side 1. `fills` has the region's own counts.
    #[inline(always)]
    fn take_in(&mut self, codec: impl Codec, entries: &[Unplaced], fills: &mut [u8]) -> Result<(), InsertError> {
        for (at, &entry) in entries.iter().enumerate() {
            if let Some(later) = entries.get(at + AHEAD) {
                codec.prefetch(self.bytes, later.bucket - 2 * self.first_group);
            }
            match self.local(entry.bucket / 2).filter(|&local| fills[local as usize] < 4) {
                Some(local) => {
                    codec.replace(self.bytes, 2 * local + 1, 0, entry.fingerprint);
                    fills[local as usize] += 1;
                }
                None => try_extend(&mut self.left_over, &[entry])?,
            }
        }
        Ok(())
    }
}

/// Places most of the sorted `hashes` in an empty table, and gives the entries that are left over.
pub(super) fn place_most<C: Codec + Sync>(
    codec: C,
    mut table: &mut [u8],
    hashes: &[u64],
    threads: Threads,
) -> Result<Vec<Vec<Unplaced>>, InsertError> {
    let (groups, group_bytes) = (u64::from(codec.mapping().groups), codec.position(2) / 8);
    let region_groups = groups.div_ceil(MOST_REGIONS).max(LEAST_REGION_GROUPS).next_power_of_two();
    let region = |first: u64| {
        let length = if first + region_groups < groups { (region_groups * group_bytes) as usize } else { table.len() };
        let (bytes, writable_groups) =
            (table.split_off_mut(..length).unwrap_or_default(), ((length as u64 - 8) / group_bytes) as u32);
        Region { bytes, first_group: first as u32, writable_groups, left_over: Vec::new(), outcome: Ok(()) }
    };
    let mut regions: Vec<Region<'_>> = (0..groups).step_by(region_groups as usize).map(region).collect();
    let mut outboxes = alloc::vec![alloc::vec![Vec::new(); regions.len()]; regions.len()];
    let mut fills = Words::zeroed(groups.next_multiple_of(8))?;
    let first_key_of = |group: u64| hashes.partition_point(|&hash| u64::from(codec.mapping().home(hash).group) < group);

    for round in 0..ROUNDS {
        threads.each(regions.iter_mut().zip(&mut outboxes), |(region, outboxes)| {
            let (first, length) =
                (u64::from(region.first_group), region_groups.min(groups - u64::from(region.first_group)));
            let [start, end] = [round, round + 1].map(|round| first_key_of(first + length * round / ROUNDS));
            outboxes.iter_mut().for_each(Vec::clear);
            let placed =
                region.place_homes(codec, &hashes[start..end], fills.bytes(), outboxes, region_groups.trailing_zeros());
            region.outcome = region.outcome.and(placed);
        });
        let tasks = regions.iter_mut().zip(fills.bytes_mut().chunks_mut(region_groups as usize)).enumerate();
        threads.each(tasks, |(index, (region, fills))| {
            let taken = outboxes.iter().try_for_each(|from| region.take_in(codec, &from[index], fills));
            region.outcome = region.outcome.and(taken);
        });
    }
    regions.into_iter().map(|region| region.outcome.map(|()| region.left_over)).collect()
}
