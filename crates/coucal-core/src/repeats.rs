//! Making room in a cuckoo table whose keys repeat.
//!
//! Copies of one tag crowd the same buckets. So when there is no slot for a key, a copy of its tag or of a neighbour's
//! goes into the table's [`Counts`], and gives up its slot. Every counted tag keeps one slot, so lookups never read the counts.
//!
//! Distinct keys share a tag now and then too. Counting those would cost memory and slow removals down, so a table
//! counts a copy only where it has seen more repeats than chance explains, or where it would otherwise refuse a key.

use crate::bits::BitsMut;
use crate::codec::Codec;
use crate::counts::Counts;
use crate::engine::{self, EncodedTable};
use crate::error::NoRoom;
use crate::eviction::{self, LONG_SEARCH, Relocate};
use crate::mapping::{Home, Mapping};

/// Where repeats are common, the buckets that are expanded in search of a free slot before a copy is counted.
/// With fewer, more copies are counted. With more, inserts are slower.
const NEAR_SEARCH: usize = 4;

/// Whether a table has more counts than distinct keys would give it: one for about 8,000 slots.
#[cfg_attr(optimised, inline(always))]
pub fn are_common(mapping: Mapping, counts: &Counts) -> bool {
    counts.tags() > u64::from(mapping.groups >> 10)
}

/// Stores one more copy of a key. A refusal changes nothing.
#[cfg_attr(optimised, inline(always))]
pub fn insert<B: BitsMut + ?Sized>(
    codec: impl Codec,
    bits: &mut B,
    counts: &mut Counts,
    home: Home,
) -> Result<(), NoRoom> {
    // Only a copy of the codec has its address taken, so the caller's stays in registers.
    if codec.place(bits, home) { Ok(()) } else { insert_in_full_buckets(&{ codec }, bits, counts, home) }
}

/// [`insert`], for a key none of whose candidates has room.
#[inline(never)]
pub fn insert_in_full_buckets<B: BitsMut + ?Sized>(
    &codec: &impl Codec,
    bits: &mut B,
    counts: &mut Counts,
    home: Home,
) -> Result<(), NoRoom> {
    let are_common = are_common(codec.mapping(), counts);
    // With no counts yet, the search below comes to the same end, and distinct keys are spared these checks.
    let all_slots = codec.slots() as u32 * codec.mapping().sides;
    if !counts.is_empty() && engine::count(codec, bits, home) >= if are_common { 2 } else { all_slots } {
        return counts.add(home.number(), 1);
    }
    let table = &mut EncodedTable { codec, bits };
    let bucket = match eviction::search_near(table, home, if are_common { NEAR_SEARCH } else { usize::MAX }) {
        Some(bucket) => bucket,
        None => match make_room(table, counts, home, are_common)? {
            Some(bucket) => bucket,
            None => return counts.add(home.number(), 1),
        },
    };
    codec.replace(bits, bucket, 0, home.fingerprint);
    Ok(())
}

/// What [`make_room`] needs of a table. It is rarely called, so it is compiled once for all codecs.
trait Crowded: Relocate {
    fn copies(&self, home: Home) -> u32;
    fn clear_slot(&mut self, bucket: u32, fingerprint: u32);
}

impl<C: Codec, B: BitsMut + ?Sized> Crowded for EncodedTable<'_, C, B> {
    fn copies(&self, home: Home) -> u32 {
        engine::count(self.codec, self.bits, home)
    }

    fn clear_slot(&mut self, bucket: u32, fingerprint: u32) {
        self.bits.before_clearing(fingerprint);
        self.codec.replace(self.bits, bucket, fingerprint, 0);
    }
}

/// Frees a slot in one of a key's candidates and names that bucket, or gives `None` if the key itself is to be counted.
fn make_room(
    table: &mut dyn Crowded,
    counts: &mut Counts,
    home: Home,
    are_common: bool,
) -> Result<Option<u32>, NoRoom> {
    let (mapping, copies) = (table.mapping(), table.copies(home));
    // One pair of equal tags may be chance. Its two entries may both be here, so it takes three to show another.
    let (own_evidence, evidence) = if are_common { (1, 1) } else { (2, 3) };
    if copies >= own_evidence {
        return Ok(None);
    }
    let mut repeat = mapping.candidates(home).flat_map(|bucket| repeats_in(table, bucket)).nth(evidence - 1);
    if repeat.is_none() {
        if let Some(bucket) = eviction::search_far(table, home) {
            return Ok(Some(bucket));
        } else if copies != 0 {
            return Ok(None);
        }
        repeat = nearest_repeat(table, home);
    }
    let (bucket, repeat) = repeat.ok_or(NoRoom::Full)?;
    counts.add(repeat.number(), 1)?;
    table.clear_slot(bucket, repeat.fingerprint);
    if mapping.candidates(home).any(|candidate| candidate == bucket) {
        return Ok(Some(bucket));
    }
    eviction::search_far(table, home).map(Some).ok_or(NoRoom::Full)
}

/// The entries of a full bucket whose tags have another slot too.
fn repeats_in(table: &dyn Crowded, bucket: u32) -> impl Iterator<Item = (u32, Home)> {
    let homes =
        table.read(bucket).into_iter().take(table.slots()).map(move |each| table.mapping().home_of_entry(bucket, each));
    homes.filter(|&home| table.copies(home) > 1).map(move |home| (bucket, home))
}

/// Visits buckets in the order of the search for a free slot, which is then sure to reach the one that this gives.
#[cold]
fn nearest_repeat(table: &dyn Crowded, home: Home) -> Option<(u32, Home)> {
    let (mapping, mut queue, mut queued) = (table.mapping(), [0; LONG_SEARCH], 0);
    // In a small table, a longer search would only visit the same buckets again.
    let limit = (8 * u64::from(mapping.groups) * u64::from(mapping.sides)).min(LONG_SEARCH as u64) as usize;
    for bucket in mapping.candidates(home) {
        (queue[queued], queued) = (bucket, queued + 1);
    }
    for node in 0..limit {
        let bucket = queue[node];
        if let Some(repeat) = repeats_in(table, bucket).next() {
            return Some(repeat);
        }
        for fingerprint in table.read(bucket).into_iter().take(table.slots()) {
            for turn in (1..mapping.sides).take(limit - queued) {
                (queue[queued], queued) = (mapping.alternate(bucket, fingerprint, turn), queued + 1);
            }
        }
    }
    None
}
