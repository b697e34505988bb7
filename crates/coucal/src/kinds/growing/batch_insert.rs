//! Batch inserts, which leave the same bytes as single ones and skip most of their lookups.

use coucal_simd::batch::Batch;

use super::contents::Slot;
use super::layer::Layer;
use super::layers::Growing;
use crate::error::{BatchError, batch_error};
use crate::table::{Lookups, Updates};

/// Keys of a batch whose buckets are fetched together before they are changed.
const CHUNK: usize = 512;

/// A set of positions that keeps only their top bits, so it may mistake one for another.
struct SeenPositions([u64; 512]);

impl Default for SeenPositions {
    fn default() -> Self {
        Self([0; _])
    }
}

impl SeenPositions {
    /// Adds a position, and says whether it seemed to be there already.
    #[inline(always)]
    fn add(&mut self, position: u64) -> bool {
        let (word, bit) = (&mut self.0[(position >> 55) as usize], 1 << ((position >> 49) % 64));
        core::mem::replace(word, *word | bit) & bit != 0
    }
}

impl Layer {
    /// Stores keys that are sure to be new, and says how many. It stops at one that may not be, or that needs a rebuild.
    #[inline(always)]
    fn add_while_new(&mut self, hashes: &[u64], were_present: &[bool], seen: &mut SeenPositions) -> usize {
        let (tags, find, segments, mut stored) =
            (self.hash_space.tags, self.directory.finder(), self.segments.as_mut_slice(), 0);
        for (&hash, &was_present) in hashes.iter().zip(were_present) {
            let tag = tags.tag(hash);
            let segment = &mut segments[find(tag.position)];
            if seen.add(tag.position) | was_present
                || !segment.take_slot(segment.placement.mapping().home(&tags, tag), Slot::usual(true))
            {
                break;
            }
            stored += 1;
        }
        self.totals.distinct += stored as u64;
        stored
    }
}

impl Growing {
    /// Inserts a batch. With `stored`, it leaves out the keys that seem present, and marks the others there.
    ///
    /// Each chunk is first looked up, which also brings its buckets into the cache. A key that was absent then is
    /// still absent unless an earlier key of the chunk had its tag, so most keys go straight into a slot.
    pub(super) fn insert_batch(&mut self, batch: Batch<'_>, mut stored: Option<&mut [bool]>) -> Result<(), BatchError> {
        let (mut buffer, mut were_present) = ([0; CHUNK], [false; CHUNK]);
        for start in (0..batch.len()).step_by(CHUNK) {
            let hashes = self.backend.hashes(&batch, start, &mut buffer);
            self.contains_many(&Batch::Hashes(hashes), &mut were_present[..hashes.len()]);
            // The quick way needs one layer with room for the whole chunk.
            let room = self.room().ok().flatten().filter(|&(_, room)| room >= hashes.len() as u64);
            let (target, mut at) = (room.map(|(layer, _)| layer), 0);
            let mut seen = SeenPositions::default();
            while at < hashes.len() {
                if let Some(layer) = target.map(|index| &mut self.layers[index]) {
                    let (hashes, were_present, seen) = (&hashes[at..], &were_present[at..], &mut seen);
                    let added = self.backend.run_scalar(
                        #[inline(always)]
                        || layer.add_while_new(hashes, were_present, seen),
                    );
                    if let Some(stored) = &mut stored {
                        stored[start + at..][..added].fill(true);
                    }
                    (at, self.len) = (at + added, self.len.saturating_add(added as u64));
                }
                if let Some(&hash) = hashes.get(at) {
                    match &mut stored {
                        Some(stored) => self.insert_unique(hash).map(|is_new| stored[start + at] = is_new),
                        None => self.insert(hash),
                    }
                    .map_err(|cause| batch_error((start + at, cause)))?;
                    at += 1;
                }
            }
        }
        Ok(())
    }
}
