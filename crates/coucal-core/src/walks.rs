//! Placing many entries in a table that is nearly full, by random walks that run side by side.
//!
//! A walk puts its entry into a bucket in the place of another, and carries that one on. Each walk takes
//! one step in turn, so every bucket is prefetched long before it is read. Unlike an insert, a walk that
//! fails has already moved entries and loses one. So this is only for a table that is thrown away on failure.

use crate::codec::Codec;
use crate::error::{NoRoom, OutOfMemory};
use crate::mapping::{Home, scale};
use crate::memory::{Words, prefetch, stays_in_cache};

/// Walks under way at once. The memory system serves about this many loads at a time.
const WALKS: usize = 32;

/// How many walks ahead the room map is prefetched. That walk's bucket has arrived by then.
const MAP_AHEAD: usize = 10;

/// Steps after which a walk gives way to the breadth-first search.
const MOST_STEPS: u32 = 300;

/// An entry that has no slot, and one of its candidate buckets.
#[derive(Clone, Copy, Debug, Default)]
pub struct Unplaced {
    /// The bucket to try first.
    pub bucket: u32,
    /// Never zero.
    pub fingerprint: u32,
}

/// One bit for each bucket, which is set if it may have a free slot.
pub struct RoomMap(Words);

impl RoomMap {
    /// Reads every bucket of a table.
    #[inline]
    pub fn new(codec: impl Codec, table: &[u8]) -> Result<Self, OutOfMemory> {
        let buckets = u64::from(codec.mapping().groups) * u64::from(codec.mapping().sides);
        let mut map = Words::zeroed(8 * buckets.div_ceil(64))?;
        for (first, word) in (0..buckets).step_by(64).zip(&mut map.0) {
            let has_room = |bucket: u64| u64::from(codec.holds(table, bucket as u32, 0));
            *word = (first..buckets.min(first + 64)).rfold(0, |word, bucket| word << 1 | has_room(bucket));
        }
        Ok(Self(map))
    }

    #[cfg_attr(optimised, inline(always))]
    fn may_have_room(&self, bucket: u32) -> bool {
        self.0.0[bucket as usize / 64] >> (bucket % 64) & 1 != 0
    }

    /// Starts loading the bits that a step at `bucket` reads, if the map is too large to stay in cache.
    #[cfg_attr(optimised, inline(always))]
    fn prefetch_around(&self, codec: impl Codec, table: &[u8], bucket: u32) {
        if !stays_in_cache(self.0.bytes().len()) {
            let load = |bucket: u32| prefetch(self.0.0.as_ptr().wrapping_add(bucket as usize / 64));
            load(bucket);
            for &resident in &codec.read(table, bucket)[..codec.slots()] {
                load(codec.mapping().alternate(bucket, resident, 1));
            }
        }
    }

    #[cfg_attr(optimised, inline(always))]
    fn mark_full_if(&mut self, is_full: bool, bucket: u32) {
        self.0.0[bucket as usize / 64] &= !(u64::from(is_full) << (bucket % 64));
    }
}

/// Takes one step, and gives the entry that is still to be placed, if any. `random` picks the entry to move.
#[cfg_attr(optimised, inline(always))]
fn step(codec: impl Codec, table: &mut [u8], rooms: &mut RoomMap, entry: Unplaced, random: u64) -> Option<Unplaced> {
    let Unplaced { bucket, fingerprint } = entry;
    // The two outcomes share one call of `replace`, whose code is long.
    let next = if codec.holds(table, bucket, 0) {
        None
    } else {
        rooms.mark_full_if(true, bucket);
        let (mapping, residents) = (codec.mapping(), codec.read(table, bucket));
        let turn = 1 + scale(random << 8, u64::from(mapping.sides - 1)) as u32;
        let onward = |fingerprint| Unplaced { bucket: mapping.alternate(bucket, fingerprint, turn), fingerprint };
        // An entry whose next bucket has room ends the walk, so any such entry beats the random one.
        let mut next = onward(residents[scale(random, codec.slots() as u64) as usize]);
        for candidate in residents[..codec.slots()].iter().map(|&resident| onward(resident)) {
            next = core::hint::select_unpredictable(rooms.may_have_room(candidate.bucket), candidate, next);
        }
        Some(next)
    };
    codec.replace(table, bucket, next.map_or(0, |next| next.fingerprint), fingerprint);
    rooms.mark_full_if(next.is_none() && !codec.holds(table, bucket, 0), bucket);
    next
}

type Insert<'a> = dyn Fn(&mut [u8], Home) -> Result<(), NoRoom> + 'a;

/// Gives each entry a slot. The result depends only on the table and on the order of the entries.
///
/// `insert` is an ordinary insert, for the rare walk that goes on too long.
#[inline]
pub fn place_all(
    codec: impl Codec,
    table: &mut [u8],
    mut rooms: RoomMap,
    mut entries: impl Iterator<Item = Unplaced>,
    insert: &Insert<'_>,
) -> Result<(), NoRoom> {
    let mut walks: [Option<(Unplaced, u32)>; WALKS] = core::array::from_fn(|_| entries.next().map(|entry| (entry, 0)));
    let mut random = 0u64;
    while walks.iter().any(Option::is_some) {
        for at in 0..WALKS {
            if let Some((later, _)) = walks[(at + MAP_AHEAD) % WALKS] {
                rooms.prefetch_around(codec, table, later.bucket);
            }
            let walk = &mut walks[at];
            let Some((entry, steps)) = *walk else { continue };
            random = random.wrapping_mul(0xD134_2543_DE82_EF95).wrapping_add(0x9E37_79B9_7F4A_7C15);
            let carried = if steps < MOST_STEPS {
                step(codec, table, &mut rooms, entry, random)
            } else {
                insert(table, codec.mapping().home_of_entry(entry.bucket, entry.fingerprint))?;
                None
            };
            *walk = carried.map(|entry| (entry, steps + 1)).or_else(|| entries.next().map(|entry| (entry, 0)));
            walk.inspect(|(entry, _)| codec.prefetch(table, entry.bucket));
        }
    }
    Ok(())
}
