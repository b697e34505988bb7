//! Finding a free slot for a key, by moving other entries if need be.
//!
//! The search is breadth-first and only reads. Entries move once a whole path is known, so a
//! refusal changes nothing, and no random choice can make two tables differ.

use core::hint::select_unpredictable;

use crate::geometry::Fingerprints;
use crate::mapping::{Home, Mapping};

/// Buckets expanded by a first search, whose queue is cheap to set up. Nearly all searches end in it.
const SHORT_SEARCH: usize = 32;

/// Buckets expanded before a key is refused. Each leads to several others, four by default.
/// The queue takes 8 KiB of stack.
pub(crate) const LONG_SEARCH: usize = 2048;

/// The most buckets in a table for which [`may_reach_room`] is cheaper than a failed search.
const SMALL_TABLE: usize = 512;

/// A table whose entries can move between their candidate buckets.
pub trait Relocate {
    /// Where keys go.
    fn mapping(&self) -> Mapping;

    /// Slots per bucket.
    #[inline(always)]
    fn slots(&self) -> usize {
        4
    }

    /// A bucket's fingerprints.
    fn read(&self, bucket: u32) -> Fingerprints;

    /// Zero for a full bucket, and larger for a bucket that should be filled sooner.
    fn room(&self, bucket: u32) -> u64;

    /// Whether [`room`](Self::room) is not zero, which may be quicker to tell.
    #[cfg_attr(optimised, inline(always))]
    fn has_room(&self, bucket: u32) -> bool {
        self.room(bucket) != 0
    }

    /// Moves an entry with this fingerprint into a bucket that has room.
    fn relocate(&mut self, from: u32, to: u32, fingerprint: u32);
}

/// The candidate bucket with the most room, if any has some. Even filling puts off evictions.
#[cfg_attr(optimised, inline(always))]
pub fn roomiest(table: &impl Relocate, home: Home) -> Option<u32> {
    let mut best = (0, 0);
    for bucket in table.mapping().candidates(home) {
        let room = table.room(bucket);
        best = select_unpredictable(room > best.0, (room, bucket), best);
    }
    (best.0 != 0).then_some(best.1)
}

/// Frees a slot in one of a key's candidate buckets, all of which are full, and names that bucket.
#[cfg_attr(optimised, inline(always))]
pub fn evict(table: &mut impl Relocate, home: Home) -> Option<u32> {
    search_near(table, home, SHORT_SEARCH).or_else(|| search_far(table, home))
}

/// The first search of [`evict`], which expands at most this many buckets.
#[cfg_attr(optimised, inline(always))]
pub(crate) fn search_near(table: &mut impl Relocate, home: Home, nodes: usize) -> Option<u32> {
    search::<SHORT_SEARCH>(table, home, nodes)
}

/// Its second search. It is rare, so it is compiled once for all tables.
#[inline(never)]
pub(crate) fn search_far(table: &mut dyn Relocate, home: Home) -> Option<u32> {
    may_reach_room(table, home).then(|| search::<LONG_SEARCH>(table, home, LONG_SEARCH))?
}

/// Whether any chain of moves might end at a free slot. In a small table this is checked exactly, by
/// visiting each bucket once. The search would visit the same few buckets over and over before it gave up.
#[inline(never)]
fn may_reach_room(table: &dyn Relocate, home: Home) -> bool {
    let mapping = table.mapping();
    if u64::from(mapping.groups) * u64::from(mapping.sides) > SMALL_TABLE as u64 {
        return true;
    }
    let (mut seen, mut stack, mut stacked) = ([false; SMALL_TABLE], [0u16; SMALL_TABLE], 0);
    for bucket in mapping.candidates(home) {
        (seen[bucket as usize], stack[stacked], stacked) = (true, bucket as u16, stacked + 1);
    }
    while let Some(top) = stacked.checked_sub(1) {
        let (bucket, slots) = (u32::from(stack[top]), table.read(stack[top].into()));
        stacked = top;
        for &fingerprint in &slots[..table.slots()] {
            if fingerprint == 0 {
                return true;
            }
            for child in (1..mapping.sides).map(|turn| mapping.alternate(bucket, fingerprint, turn)) {
                if !core::mem::replace(&mut seen[child as usize], true) {
                    (stack[stacked], stacked) = (child as u16, stacked + 1);
                }
            }
        }
    }
    false
}

/// The queue is a complete tree in level order, so a node's parent follows from its position.
///
/// No set of visited buckets is kept. The first path found is a shortest one, and a shortest path
/// never passes through a bucket twice.
#[inline(never)]
fn search<const LIMIT: usize>(table: &mut (impl Relocate + ?Sized), home: Home, nodes: usize) -> Option<u32> {
    let mapping = table.mapping();
    let mut queue = [0u32; LIMIT];
    let mut queued = 0;
    for bucket in mapping.candidates(home) {
        queue[queued] = bucket;
        queued += 1;
    }
    for node in 0..nodes.min(LIMIT) {
        let bucket = queue[node];
        let slots = table.read(bucket);
        for &fingerprint in &slots[..table.slots()] {
            for turn in 1..mapping.sides {
                // These loads do not depend on each other, so the CPU overlaps their cache misses.
                let child = mapping.alternate(bucket, fingerprint, turn);
                if table.has_room(child) {
                    table.relocate(bucket, child, fingerprint);
                    return Some(follow_path(table, &queue, node));
                }
                if queued < LIMIT {
                    queue[queued] = child;
                    queued += 1;
                }
            }
        }
    }
    None
}

/// Passes the free slot at `node` up to its root, and names the root's bucket.
#[cfg_attr(optimised, inline(always))]
pub(crate) fn follow_path(table: &mut (impl Relocate + ?Sized), queue: &[u32], mut node: usize) -> u32 {
    let roots = table.mapping().sides as usize;
    let children = table.slots() * (roots - 1);
    while let Some(rank) = node.checked_sub(roots) {
        let parent = rank / children;
        let fingerprint = table.read(queue[parent])[rank % children / (roots - 1)];
        table.relocate(queue[parent], queue[node], fingerprint);
        node = parent;
    }
    queue[node]
}
