//! Prefetching the buckets that inserts into a large, nearly full table are about to search.
//!
//! A search waits for memory at each step. *Scouts* run the searches of many keys side by side and only read, so
//! their waits overlap. The inserts then find those buckets in the cache, and do just what they would have done.

use crate::codec::Codec;
use crate::mapping::Home;

/// The most keys that are scouted for at once.
pub const KEYS: usize = 64;

/// The buckets that a scout may reach. Few searches get further.
const QUEUE: usize = 64;

/// The buckets that a scout expands in a round: a key's two candidates at first.
const STEP: usize = 2;

/// The buckets of one key's [search](crate::eviction), in the order in which it reads them.
type Queue = [u32; QUEUE];

/// Working memory for [`scout`](Self::scout).
pub struct Scouts([Queue; KEYS]);

impl Default for Scouts {
    fn default() -> Self {
        Self([[0; QUEUE]; KEYS])
    }
}

impl Scouts {
    /// Loads what the inserts of up to [`KEYS`] keys will read, in a table of the standard shape.
    /// Their candidates should have been prefetched.
    #[inline(always)]
    pub fn scout(&mut self, codec: impl Codec, table: &[u8], homes: impl Iterator<Item = Home>) {
        let (mapping, mut active, mut count) = (codec.mapping(), [0u8; KEYS], 0);
        for (queue, home) in self.0.iter_mut().zip(homes) {
            queue[..2].copy_from_slice(&[mapping.bucket(home, 0), mapping.bucket(home, 1)]);
            (active[count], count) = (count as u8, count + 1);
        }
        // In each round, the buckets in `newest` have been prefetched. If all are full, those at `next` are expanded.
        let (mut newest, mut next) = (0..2, 0);
        while count != 0 && newest.end + 4 * STEP <= QUEUE {
            for at in 0..core::mem::take(&mut count) {
                let (key, mut has_room) = (active[at], false);
                for &bucket in &self.0[usize::from(key)][newest.clone()] {
                    has_room |= codec.holds(table, bucket, 0);
                }
                (active[count], count) = (key, count + usize::from(!has_room));
            }
            for &key in &active[..count] {
                let queue = &mut self.0[usize::from(key)];
                for step in 0..STEP {
                    let bucket = queue[next + step];
                    for (slot, &fingerprint) in codec.read(table, bucket)[..4].iter().enumerate() {
                        let child = mapping.alternate(bucket, fingerprint, 1);
                        codec.prefetch(table, child);
                        queue[newest.end + 4 * step + slot] = child;
                    }
                }
            }
            (newest, next) = (newest.end..newest.end + 4 * STEP, next + STEP);
        }
    }
}
