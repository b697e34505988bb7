//! Finding memory for an insert that the memory limit has refused, by rebuilding other segments tighter.

use alloc::vec::Vec;

use super::hash_space::HashSpace;
use super::placement::Placement;
use super::resize::{self, Growth};
use super::shrink::{Segments, smaller};
use super::sizes::{self, Pace};
use super::totals::Usage;
use crate::error::InsertError;

/// How many segments of each layer are asked for memory. Keys spread evenly, so if none of these has any to spare,
/// few others have. Asking all would make refusals slow.
const SEGMENTS_ASKED: usize = 64;

/// What an insert lacked the memory for.
#[derive(Clone, Copy)]
pub(super) enum Need {
    Layer,
    NewTag { layer: usize },
    Repeat { layer: usize, slots_held: u32 },
}

/// A segment that can give up memory, by being rebuilt with fewer groups.
struct Donor {
    layer: usize,
    old: Placement,
    groups: u64,
    saved_bytes: u64,
}

/// The donors near a key, with the one that has the most last. In `spared_layer`, the key's own segment is left out.
fn donors(table: &impl Segments, hash: u64, spared_layer: Option<usize>) -> Vec<Donor> {
    let (mut donors, (settings, _)) = (Vec::new(), table.settings_and_backend());
    for (layer, hash_space) in table.hash_spaces().enumerate() {
        let outlines = table.outlines(layer, hash_space.tags.tag(hash).position);
        for (placement, fill) in outlines.take(SEGMENTS_ASKED).skip((spared_layer == Some(layer)).into()) {
            let groups = sizes::tight_groups(fill).max(settings.least_groups(layer, placement.span));
            // A smaller gain is not worth a rebuild.
            if 32 * groups < 31 * placement.geometry.groups() {
                let tight = sizes::table_bytes(&hash_space, placement.span, groups);
                let saved_bytes = placement.geometry.table_bytes().saturating_sub(tight);
                donors.push(Donor { layer, old: placement, groups, saved_bytes });
            }
        }
    }
    donors.sort_by_key(|donor| donor.saved_bytes);
    donors
}

fn on_offer(donors: &[Donor]) -> u64 {
    donors.iter().map(|donor| donor.saved_bytes).sum()
}

/// The bytes that must be freed before the usage may become `wanted`.
fn shortfall(table: &impl Segments, wanted: Usage) -> u64 {
    let settings = table.settings_and_backend().0;
    let allowed = settings.memory_limit.unwrap_or(u64::MAX);
    wanted.size_in_bytes().saturating_sub(allowed)
}

/// Tightens donors until they have given up this many bytes, or changes nothing.
fn free(table: &mut impl Segments, mut donors: Vec<Donor>, mut bytes: u64) -> Option<()> {
    if bytes > on_offer(&donors) {
        return None;
    }
    let mut tightened = Vec::new();
    while bytes != 0 {
        let Donor { layer, old, groups, .. } = donors.pop()?;
        if let Some(new) = smaller(table, layer, &[old], old.span, groups) {
            bytes = bytes.saturating_sub(old.geometry.table_bytes() - new.table_bytes());
            tightened.push((layer, new));
        }
    }
    tightened.into_iter().for_each(|(layer, new)| table.put(layer, new));
    Some(())
}

/// Frees the memory for the tight growth of a key's segment.
fn free_for_slot(table: &mut impl Segments, layer: usize, hash: u64, is_new: bool) -> Option<()> {
    let ((settings, backend), (hash_space, segments)) = (table.settings_and_backend(), table.layer(layer)?);
    let (tag, split_entries) = (hash_space.tags.tag(hash), settings.split_entries);
    let growth = Growth { hash_space: &hash_space, split_entries, segments, tag, is_new, pace: Pace::Tight };
    let (full, fill) = table.outline(layer, tag.position);
    let (expected, donors) = (growth.expected_bytes(&full, fill), donors(table, hash, Some(layer)));
    if shortfall(table, table.usage().with_more(expected, 0)) > on_offer(&donors) {
        return None;
    }
    // Only the rebuild tells its exact size, and nothing may change unless the insert is then sure to succeed.
    let grown = growth.run(table.segment(layer, tag.position).ok()?.as_ref(), backend).ok()?;
    let wanted = table.usage().with_more(expected.max(resize::added_bytes(&grown, &full)), 0);
    free(table, donors, shortfall(table, wanted))
}

/// Tightens other segments until the memory limit allows an insert that it refused, or changes nothing.
#[cold]
pub(super) fn make_room(table: &mut impl Segments, hash: u64, need: Need) -> Result<(), InsertError> {
    let (more_bytes, more_counts) = match need {
        Need::NewTag { layer } => return free_for_slot(table, layer, hash, true).ok_or(InsertError::MemoryLimit),
        Need::Repeat { layer, slots_held: 1 } if free_for_slot(table, layer, hash, false).is_some() => return Ok(()),
        Need::Repeat { .. } => (0, 1),
        Need::Layer => {
            let next = HashSpace::following(&Vec::from_iter(table.hash_spaces()), table.settings_and_backend().0);
            (sizes::empty_layer_bytes(&next.ok_or(InsertError::Full)?), 0)
        }
    };
    let (donors, wanted) = (donors(table, hash, None), table.usage().with_more(more_bytes, more_counts));
    free(table, donors, shortfall(table, wanted)).ok_or(InsertError::MemoryLimit)
}
