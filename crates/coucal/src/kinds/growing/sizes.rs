//! How large a segment is made, and when it is rebuilt.
//!
//! Sizes depend only on what is saved, so replicas that apply the same operations stay identical.

use coucal_core::geometry::MAX_BITS;
use coucal_core::mapping::scale;
use coucal_simd::hash::of_word;

use super::contents::Fill;
use super::hash_space::HashSpace;
use super::placement::{MAX_DEPTH, Placement, Span};

/// A segment that fills is split once it has this many entries, which bounds the time of a rebuild.
/// The number is saved with a filter.
pub(super) const SPLIT_ENTRIES: u64 = 32_000;

/// The loads between which a segment stays while it grows, in percent.
#[derive(Clone, Copy)]
struct Loads {
    /// The least load after growing.
    grown: u64,
    /// The load at which it is rebuilt. Inserts slow down beyond it.
    full: u64,
}

/// The highest load after growing at the usual pace.
const SNUG_PERCENT: u64 = 84;

/// The load of a segment whose entries are known in advance.
const FITTED_PERCENT: u64 = 88;

/// Under the memory limit's pressure, segments are rebuilt at the first of these loads, and filled to the second.
const TIGHT_PERCENT: u64 = 92;
pub(super) const CRAMMED_PERCENT: u64 = 96;

/// The loads that a merge or a patch tries in turn, to stay within the memory limit. The last ones are beyond what
/// inserts reach, and a segment that cannot be filled so far stays as it is.
pub(super) const TIGHT_LOADS: [u64; 8] = [84, 88, TIGHT_PERCENT, 94, 95, CRAMMED_PERCENT, 97, 98];

/// Removals shrink a segment that falls below the first of these loads to the second. Both are far enough from the
/// loads of growth that a count which goes up and down causes few rebuilds.
const SPARSE_PERCENT: u64 = 52;
const SHRUNK_PERCENT: u64 = 76;

/// The least groups in a segment. Smaller tables fill badly.
const LEAST_GROUPS: u64 = 8;

/// How much a full segment grows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Pace {
    Usual,
    /// As little as it can, since the memory limit is near.
    Tight,
}

/// A small layer has the widest entries, and is quick to rebuild. Once a layer has left the CPU's cache, each move of an
/// entry waits for memory, so it grows in emptier segments. These depths mean about half a million keys, and two million.
fn loads(span: Span) -> Loads {
    match span.depth {
        ..5 => Loads { grown: 74, full: 93 },
        5..7 => Loads { grown: 63, full: 90 },
        7.. => Loads { grown: 58, full: 88 },
    }
}

pub(super) fn groups_at(percent: u64, entries: u64) -> u64 {
    (entries * 100).div_ceil(8 * percent).max(LEAST_GROUPS)
}

/// The entries at which a segment is rebuilt larger.
pub(super) fn limit(placement: &Placement) -> u64 {
    placement.geometry.slots() * loads(placement.span).full / 100
}

/// The fewest groups that are sure to hold these entries. A small table needs more to spare.
pub(super) fn tight_groups(fill: Fill) -> u64 {
    groups_at(TIGHT_PERCENT, fill.weight() + 8)
}

pub(super) fn shrunk_groups(fill: Fill) -> u64 {
    groups_at(SHRUNK_PERCENT, fill.weight())
}

/// Whether a segment is emptier than growth ever leaves one.
#[inline(always)]
pub(super) fn is_sparse(placement: &Placement, fill: Fill) -> bool {
    fill.weight() * 100 < placement.geometry.slots() * SPARSE_PERCENT && placement.geometry.groups() > LEAST_GROUPS
}

/// The groups of a span that has filled up.
///
/// All segments of a layer fill at the same pace. If they grew in step, memory would jump. So a span
/// that is new gets a share of the usual growth that depends on its start, which staggers them from then on.
pub(super) fn grown_groups(span: Span, fill: Fill, pace: Pace, is_new_span: bool) -> u64 {
    if pace == Pace::Tight {
        return tight_groups(fill);
    }
    // A segment that is filled by repeats never needs more than two slots for each of its tags.
    let doubled = Fill { entries: 2 * fill.distinct, ..fill };
    let least = groups_at(SNUG_PERCENT, fill.weight());
    let usual = groups_at(loads(span).grown, fill.weight()).min(groups_at(FITTED_PERCENT, doubled.weight())).max(least);
    if is_new_span { least + scale(of_word(span.start, span.depth.into()), usual - least + 1) } else { usual }
}

/// The size of a segment of at least `groups` groups, or zero if there can be none.
pub(super) fn table_bytes(hash_space: &HashSpace, span: Span, groups: u64) -> u64 {
    Placement::at_least(hash_space, span, groups).map_or(0, |placement| placement.geometry.table_bytes())
}

/// The least depth at which `entries` make segments of at most `most` entries.
pub(super) fn depth_for(entries: u64, most: u64) -> u32 {
    entries.div_ceil(most).next_power_of_two().trailing_zeros().min(MAX_DEPTH)
}

/// The depth and the groups of each segment of a layer that holds `entries` with little to spare.
pub(super) fn fitted_dimensions(hash_space: &HashSpace, entries: u64) -> (u32, u64) {
    // With very wide fingerprints even an empty layer has many groups, and is split for their sake.
    let depth = depth_for(entries.max(8 * Placement::least_groups(hash_space, 0, MAX_BITS)), SPLIT_ENTRIES);
    (depth, groups_at(FITTED_PERCENT, (entries >> depth) + 8))
}

/// The size of a new layer's tables.
pub(super) fn empty_layer_bytes(hash_space: &HashSpace) -> u64 {
    let (depth, groups) = fitted_dimensions(hash_space, 0);
    table_bytes(hash_space, Span::nth(depth, 0), groups) << depth
}
