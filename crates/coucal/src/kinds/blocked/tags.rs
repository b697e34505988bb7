//! A blocked table as a multiset of tags, for patches.

use alloc::vec::Vec;

use coucal_core::blocked::{LineCodec, Table};
use coucal_core::error::OutOfMemory;
use coucal_core::mapping::Home;
use coucal_simd::blocked::LineJob;

use super::Blocked;
use crate::error::{InsertError, PatchError};
use crate::patch::{HoldsTags, TagSpace};
use crate::table::Updates;

/// Hands over the tag of each slot in use.
struct EntriesJob<'a>(&'a Blocked, &'a mut dyn FnMut(Home));

impl LineJob for EntriesJob<'_> {
    type Output = ();

    fn run<C: LineCodec>(self, codec: C) {
        Table { codec, mapping: self.0.mapping(), lines: self.0.lines.get() }.tags().for_each(self.1);
    }
}

impl HoldsTags for Blocked {
    fn tag_spaces(&self) -> Vec<TagSpace> {
        let fingerprints = u64::from(self.mapping().largest_fingerprint()) + 1;
        alloc::vec![TagSpace { homes: self.mapping().lines().into(), fingerprints, ceiling: 0 }]
    }

    fn each_tag(&self, _layer: usize, mut take: impl FnMut(Home, u64)) -> Result<(), OutOfMemory> {
        self.counts.iter().for_each(|(number, copies)| take(Home::numbered(number), copies));
        self.scanner.run_on_baseline(EntriesJob(self, &mut |tag| take(tag, 1)));
        Ok(())
    }

    fn copy_with(&self, _layers: &[TagSpace], _added_tags: u64) -> Result<Self, PatchError> {
        Ok(self.try_clone()?)
    }

    fn remove_copies(&mut self, _layer: usize, tag: Home, copies: u64) -> bool {
        let (hash, counted) = (self.mapping().hash_of(tag), self.counts.take_spare(tag.number(), copies));
        self.len = self.len.saturating_sub(counted);
        (counted..copies).all(|_| self.remove(hash))
    }

    fn add_copies(&mut self, _layer: usize, tag: Home, copies: u64) -> Result<(), InsertError> {
        if !self.mapping().has_tag(tag.number()) {
            return Err(InsertError::Full);
        }
        self.insert(self.mapping().hash_of(tag))?;
        if copies > 1 {
            self.counts.add(tag.number(), copies - 1)?;
            self.len += copies - 1;
        }
        Ok(())
    }
}
