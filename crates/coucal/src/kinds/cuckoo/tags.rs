//! A fixed-size table as a multiset of tags, for patches.

use alloc::vec::Vec;

use coucal_core::codec::Codec;
use coucal_core::error::OutOfMemory;
use coucal_core::geometry::MAX_SLOTS;
use coucal_core::mapping::Home;

use super::Cuckoo;
use super::codecs::with_codec;
use crate::kinds::state::Updates;
use crate::patch::{HoldsTags, TagSpace};
use crate::{InsertError, PatchError};

/// Entries that are gathered at a time.
const BLOCK: usize = 256;

impl Cuckoo {
    pub(super) fn try_clone(&self) -> Result<Self, OutOfMemory> {
        Ok(Self { table: self.table.try_clone()?, counts: self.counts.try_clone()?, ..*self })
    }

    /// Hands over the tag of each slot in use, a block at a time, until that fails.
    pub(super) fn try_each_entry<E>(&self, take: &mut dyn FnMut(&[Home]) -> Result<(), E>) -> Result<(), E> {
        let (geometry, mapping) = (self.table.geometry(), self.table.geometry().mapping());
        let (mut tags, mut count) = ([Home { group: 0, fingerprint: 0 }; BLOCK + MAX_SLOTS], 0);
        with_codec!(self.searcher.codec, |codec| for bucket in (0..geometry.buckets()).map(|bucket| bucket as u32) {
            // An empty slot is written too, and then written over, which needs no branch.
            for &fingerprint in &codec.read(self.table.bytes(), bucket)[..codec.slots()] {
                tags[count] = mapping.home_of_entry(bucket, fingerprint);
                count += usize::from(fingerprint != 0);
            }
            if count >= BLOCK {
                take(&tags[..core::mem::take(&mut count)])?;
            }
        });
        take(&tags[..count])
    }
}

impl HoldsTags for Cuckoo {
    fn tag_spaces(&self) -> Vec<TagSpace> {
        let geometry = self.table.geometry();
        alloc::vec![TagSpace { homes: geometry.groups(), fingerprints: 1 << geometry.bits(), ceiling: 0 }]
    }

    fn each_tag(&self, _layer: usize, mut take: impl FnMut(Home, u64)) -> Result<(), OutOfMemory> {
        self.counts.iter().for_each(|(number, copies)| take(Home::numbered(number), copies));
        self.try_each_entry(&mut |tags| {
            tags.iter().for_each(|&tag| take(tag, 1));
            Ok(())
        })
    }

    fn copy_with(&self, _layers: &[TagSpace]) -> Result<Self, PatchError> {
        Ok(self.try_clone()?)
    }

    fn remove_copies(&mut self, _layer: usize, tag: Home, copies: u64) -> bool {
        let (hash, counted) =
            (self.table.geometry().mapping().hash_of(tag), self.counts.take_spare(tag.number(), copies));
        self.len = self.len.saturating_sub(counted);
        (counted..copies).all(|_| self.remove(hash))
    }

    fn add_copies(&mut self, _layer: usize, tag: Home, copies: u64) -> Result<(), InsertError> {
        let mapping = self.table.geometry().mapping();
        self.insert(mapping.hash_of(tag))?;
        if copies > 1 {
            self.counts.add(mapping.home(mapping.hash_of(tag)).number(), copies - 1)?;
            self.len += copies - 1;
        }
        Ok(())
    }
}
