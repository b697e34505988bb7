//! A fixed-size table as a multiset of tags, for patches.

use alloc::vec::Vec;

use coucal_core::error::OutOfMemory;
use coucal_core::mapping::Home;

use super::Cuckoo;
use crate::error::{InsertError, PatchError};
use crate::patch::{HoldsTags, TagSpace};
use crate::table::Updates;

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

    fn copy_with(&self, _layers: &[TagSpace], _added_tags: u64) -> Result<Self, PatchError> {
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
