//! Running the searches of many inserts side by side, in a table that is large and nearly full.
//!
//! A search for a free slot waits for memory at each step. Here many searches take their steps in turn and only read,
//! so their waits overlap. Each insert then follows the path that was found for it, unless an earlier insert has
//! changed something on the way. That is the path that a single insert would have taken.

use crate::codec::Codec;
use crate::engine::EncodedTable;
use crate::eviction::{Relocate, follow_path};
use crate::mapping::Home;

/// The most keys that are searched for at once.
pub const KEYS: usize = 64;

/// The buckets whose entries a search may try to move. Few searches need more.
const NODES: usize = 16;

/// The buckets that a search has reached once it has tried the entries of `nodes` of them.
const fn reached(nodes: usize) -> usize {
    2 + 4 * nodes
}

/// One key's [search](crate::eviction).
#[derive(Clone, Copy)]
struct Search {
    /// The buckets in the order in which the search reads them.
    queue: [u32; reached(NODES)],
    /// What the first of them held.
    contents: [[u32; 4]; NODES],
    /// Where in the queue the first bucket with room is, or zero if the search has no path.
    goal: usize,
}

/// The searches for a block of keys, in a table of the standard shape.
pub struct InterleavedSearches([Search; KEYS]);

impl Default for InterleavedSearches {
    fn default() -> Self {
        Self([Search { queue: [0; _], contents: [[0; 4]; _], goal: 0 }; KEYS])
    }
}

impl InterleavedSearches {
    /// Finds paths for up to [`KEYS`] keys, whose candidates should have been prefetched.
    #[cfg_attr(optimised, inline(always))]
    pub fn find_paths(&mut self, codec: impl Codec, table: &[u8], homes: impl Iterator<Item = Home>) {
        let (mapping, mut active, mut count) = (codec.mapping(), [0u8; KEYS], 0);
        for ((key, search), home) in (0..).zip(&mut self.0).zip(homes) {
            let [first, second] = [mapping.bucket(home, 0), mapping.bucket(home, 1)];
            (search.queue[0], search.queue[1], search.goal, active[count % KEYS]) = (first, second, 0, key);
            count += usize::from(!codec.holds(table, first, 0) & !codec.holds(table, second, 0));
        }
        for node in 0..NODES {
            for &key in &active[..count] {
                let search = &mut self.0[usize::from(key) % KEYS];
                let bucket = search.queue[node];
                for (slot, &fingerprint) in codec.read(table, bucket)[..4].iter().enumerate() {
                    let child = mapping.alternate(bucket, fingerprint, 1);
                    codec.prefetch(table, child);
                    (search.contents[node][slot], search.queue[reached(node) + slot]) = (fingerprint, child);
                }
            }
            for at in 0..core::mem::take(&mut count) {
                let (key, mut with_room) = (active[at], 0u32);
                let search = &mut self.0[usize::from(key) % KEYS];
                for slot in 0..4 {
                    with_room |= u32::from(codec.holds(table, search.queue[reached(node) + slot], 0)) << slot;
                }
                search.goal = usize::from(with_room != 0) * (reached(node) + with_room.trailing_zeros() as usize);
                (active[count % KEYS], count) = (key, count + usize::from(with_room == 0));
            }
        }
    }

    /// Inserts the key that was number `key` of those searched for. Only inserts that count no copy may have changed the table since.
    ///
    /// If the key has no path that still holds, it says so and changes nothing.
    #[cfg_attr(optimised, inline(always))]
    pub fn insert<C: Codec>(&self, key: usize, codec: C, table: &mut [u8], home: Home) -> bool {
        let Search { queue, contents, goal } = &self.0[key];
        // Inserts leave full buckets full. So the search would take this path if it would reach the same buckets.
        if let Some(rank) = goal.checked_sub(reached(0))
            && codec.holds(table, queue[*goal], 0)
            && (0..=rank / 4).all(|node| codec.read(table, queue[node])[..4] == contents[node])
        {
            let encoded = &mut EncodedTable { codec, bits: &mut *table };
            let last_moved = contents[rank / 4][rank % 4];
            // Moves are long in the other codecs, and a copy of them here would gain nothing in a table that waits for memory.
            let bucket = match C::IS_DEFAULT {
                true => make_moves(encoded, queue, rank, last_moved),
                false => make_moves_by_call(encoded, queue, rank, last_moved),
            };
            codec.replace(table, bucket, 0, home.fingerprint);
            return true;
        }
        false
    }
}

/// Moves `fingerprint` to the bucket of this rank, and then the other entries of its path. It names the first bucket.
#[cfg_attr(optimised, inline(always))]
fn make_moves(table: &mut (impl Relocate + ?Sized), queue: &[u32], rank: usize, fingerprint: u32) -> u32 {
    table.relocate(queue[rank / 4], queue[reached(0) + rank], fingerprint);
    follow_path(table, queue, rank / 4)
}

#[inline(never)]
fn make_moves_by_call(table: &mut dyn Relocate, queue: &[u32], rank: usize, fingerprint: u32) -> u32 {
    make_moves(table, queue, rank, fingerprint)
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    use super::*;
    use crate::engine;
    use crate::geometry::{Geometry, Layout, Shape};
    use crate::packed::PackedWord;

    /// The tables are small, so that keys of one block often get in each other's way.
    #[test]
    fn interleaved_inserts_leave_the_bytes_of_plain_ones_up_to_and_past_a_full_table() {
        for (bits, groups) in [(13, 5), (13, 60), (4, 300), (16, 3000)] {
            let geometry = Geometry::new(Shape::standard(Layout::Packed), bits, groups).unwrap();
            let (codec, mut searches) = (PackedWord::new(geometry).unwrap(), InterleavedSearches::default());
            let [mut plain, mut interleaved] = [(); 2].map(|()| alloc::vec![0u8; geometry.table_bytes() as usize]);
            let home = |key: u64| geometry.mapping().home(xxhash_rust::xxh3::xxh3_64(&key.to_le_bytes()));
            for block in Vec::from_iter((0..geometry.slots() + 100).map(home)).chunks(KEYS) {
                searches.find_paths(codec, &interleaved, block.iter().copied());
                for (key, &home) in block.iter().enumerate() {
                    let stored = searches.insert(key, codec, &mut interleaved, home)
                        || engine::insert(codec, interleaved.as_mut_slice(), home).is_ok();
                    assert_eq!(stored, engine::insert(codec, plain.as_mut_slice(), home).is_ok());
                }
                assert!(plain == interleaved, "{bits} bits, {groups} groups");
            }
        }
    }
}
