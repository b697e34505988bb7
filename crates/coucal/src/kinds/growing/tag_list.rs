//! The tags of a segment that is being rebuilt: read out of one table, and stored in another.

use alloc::vec::Vec;

use coucal_core::codec::Codec;
use coucal_core::error::OutOfMemory;
use coucal_core::mapping::Home;
use coucal_core::memory::zeros;
use coucal_core::tags::Tag;
use coucal_core::unencoded::UnencodedTable;
use coucal_simd::SupportedBackend;

use super::hash_space::HashSpace;
use super::segment::Segment;
use crate::error::InsertError;
use crate::table::codecs::with_codec;

/// Tags that are converted at a time.
const CHUNK: usize = 256;

/// Bits for each tag in the set that finds tags with two slots. With more, fewer others have to be looked up.
const SET_BITS_PER_TAG: usize = 16;

/// Tags of one layer, with one element for each slot that they have.
pub(super) struct TagList<'a> {
    pub(super) hash_space: &'a HashSpace,
    backend: SupportedBackend,
    numbers: Vec<u64>,
    positions: Vec<u64>,
}

impl<'a> TagList<'a> {
    /// The tags of some segments, with room for one more.
    pub(super) fn of(
        hash_space: &'a HashSpace,
        backend: SupportedBackend,
        segments: &[&Segment],
    ) -> Result<Self, OutOfMemory> {
        let slots = segments.iter().map(|segment| segment.placement.geometry.slots() as usize).sum::<usize>();
        let (mut numbers, mut positions, mut end) = (zeros(slots + 1)?, zeros(slots + 1)?, 0);
        for Segment { placement, table, codec, .. } in segments {
            let (start, entries) = (end, numbers.as_mut_slice());
            with_codec!(*codec, |codec| for bucket in 0..placement.geometry.buckets() {
                // An empty slot is written too, and then written over, which needs no branch.
                for &fingerprint in &codec.read(table.bytes(), bucket as u32)[..4] {
                    entries[end] = bucket << 32 | u64::from(fingerprint);
                    end += usize::from(fingerprint != 0);
                }
            });
            let (numbers, positions) = (&mut numbers[start..end], &mut positions[start..end]);
            backend.entries_to_tags(hash_space.tags, placement.mapping(), placement.span.start, numbers, positions);
        }
        numbers.truncate(end);
        positions.truncate(end);
        Ok(Self { hash_space, backend, numbers, positions })
    }

    pub(super) fn len(&self) -> usize {
        self.numbers.len()
    }

    pub(super) fn get(&self, at: usize) -> Tag {
        let number = self.numbers[at];
        Tag { rotated_home: (number >> 32) as u32, fingerprint: number as u32, position: self.positions[at] }
    }

    pub(super) fn push(&mut self, tag: Tag) {
        self.numbers.push(tag.number());
        self.positions.push(tag.position);
    }

    /// Keeps the tags whose positions pass a test, and gives the others. There is no branch on the test.
    pub(super) fn split_off(&mut self, stays: impl Fn(u64) -> bool) -> Result<Self, OutOfMemory> {
        let leaving = self.positions.iter().filter(|&&position| !stays(position)).count();
        let (mut numbers, mut positions, mut kept) = (zeros(leaving + 1)?, zeros(leaving + 1)?, 0);
        for at in 0..self.len() {
            let (number, position) = (self.numbers[at], self.positions[at]);
            (self.numbers[kept], self.positions[kept]) = (number, position);
            (numbers[at - kept], positions[at - kept]) = (number, position);
            kept += usize::from(stays(position));
        }
        for (list, length) in
            [(&mut self.numbers, kept), (&mut self.positions, kept), (&mut numbers, leaving), (&mut positions, leaving)]
        {
            list.truncate(length);
        }
        Ok(Self { numbers, positions, ..*self })
    }

    /// Stores the tags in an empty segment.
    pub(super) fn fill(&self, segment: &mut Segment) -> Result<(), InsertError> {
        let (mut homes, mut others, mapping) = ([0; CHUNK], [0; CHUNK], segment.placement.mapping());
        with_codec!(segment.codec, |codec| {
            let mut unencoded = UnencodedTable::new(codec)?;
            for (numbers, positions) in self.numbers.chunks(CHUNK).zip(self.positions.chunks(CHUNK)) {
                let (homes, others) = (&mut homes[..numbers.len()], &mut others[..numbers.len()]);
                homes.copy_from_slice(numbers);
                others.copy_from_slice(positions);
                self.backend.tags_to_homes(self.hash_space.tags, mapping, homes, others);
                unencoded.insert_all(homes.iter().zip(&*others).map(|(&home, &other)| {
                    (Home { group: (home >> 32) as u32, fingerprint: home as u32 }, other as u32)
                }))?;
            }
            unencoded.encode(segment.table.bytes_mut());
        });
        Ok(())
    }

    /// How many different tags there are. `segment` must hold just these.
    pub(super) fn count_distinct(&self, segment: &Segment) -> Result<u32, OutOfMemory> {
        // A second copy always finds its bit set, and few other tags do.
        let mut seen: Vec<u64> = zeros((self.len() * SET_BITS_PER_TAG / 64).next_power_of_two())?;
        let (last_word, mut doubled) = (seen.len() - 1, Vec::new());
        for (at, &position) in self.positions.iter().enumerate() {
            let bit = (position << segment.placement.span.depth >> 40) as usize;
            let word = &mut seen[(bit / 64) & last_word];
            if core::mem::replace(word, *word | 1 << (bit % 64)) >> (bit % 64) & 1 != 0
                && segment.slots_held(segment.placement.home(self.hash_space, self.get(at))) > 1
            {
                doubled.push(self.numbers[at]);
            }
        }
        doubled.sort_unstable();
        doubled.dedup();
        Ok((self.len() - doubled.len()) as u32)
    }
}
