//! Batch inserts, which leave the same bytes as single ones and skip most of their lookups.

use coucal_simd::batch::Batch;

use super::layer::Layer;
use super::layers::Layers;
use crate::error::batch_error;
use crate::state::Lookups;
use crate::{BatchError, InsertError};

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
            (self.identity.tags, self.directory.finder(), self.segments.as_mut_slice(), 0);
        for (&hash, &was_present) in hashes.iter().zip(were_present) {
            let tag = tags.tag(hash);
            let segment = &mut segments[find(tag.position)];
            if seen.add(tag.position) | was_present
                || !segment.take_slot(segment.placement.mapping().home(&tags, tag), true)
            {
                break;
            }
            stored += 1;
        }
        self.totals.distinct += stored as u64;
        stored
    }
}

impl Layers {
    /// The layer that takes all of the next `keys` new keys, if one does.
    fn layer_with_room_for(&self, keys: u64) -> Option<usize> {
        let index = self.layers.iter().rposition(Layer::has_room)?;
        let Layer { identity, totals, .. } = &self.layers[index];
        (totals.distinct + keys <= identity.ceiling && self.distinct() + keys <= self.settings.key_bound())
            .then_some(index)
    }

    /// Inserts a batch, and tells `record` whether each key was stored.
    ///
    /// Each chunk is first looked up, which also brings its buckets into the cache. A key that was absent then is
    /// still absent unless an earlier key of the chunk had its tag, so most keys go straight into a slot.
    #[inline(always)]
    pub(super) fn insert_batch(
        &mut self,
        batch: Batch<'_>,
        insert: fn(&mut Self, u64) -> Result<bool, InsertError>,
        mut record: impl FnMut(usize, bool),
    ) -> Result<(), BatchError> {
        let (mut buffer, mut were_present) = ([0; CHUNK], [false; CHUNK]);
        for start in (0..batch.len()).step_by(CHUNK) {
            let hashes = self.backend.hashes(&batch, start, &mut buffer);
            self.contains_many(&Batch::Hashes(hashes), &mut were_present[..hashes.len()]);
            let (target, mut at) = (self.layer_with_room_for(hashes.len() as u64), 0);
            let mut seen = SeenPositions::default();
            while at < hashes.len() {
                if let Some(layer) = target.map(|index| &mut self.layers[index]) {
                    let (hashes, were_present, seen) = (&hashes[at..], &were_present[at..], &mut seen);
                    let stored = self.backend.run_scalar(
                        #[inline(always)]
                        || layer.add_while_new(hashes, were_present, seen),
                    );
                    (start + at..).take(stored).for_each(|at| record(at, true));
                    (at, self.len) = (at + stored, self.len.saturating_add(stored as u64));
                }
                if let Some(&hash) = hashes.get(at) {
                    record(start + at, insert(self, hash).map_err(|cause| batch_error((start + at, cause)))?);
                    at += 1;
                }
            }
        }
        Ok(())
    }
}
