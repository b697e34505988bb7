//! [`TagMapping`], in lanes.

use coucal_core::tags::{GOLDEN_RATIO, TagMapping};

use crate::lanes::Lanes;

/// [`TagMapping::rotation`].
#[inline(always)]
pub(super) fn rotation<V: Lanes>(layer: &TagMapping, fingerprints: V) -> V {
    let (spread, groups) = (fingerprints.mul32_by_64(GOLDEN_RATIO), V::splat(layer.mapping.groups.into()));
    spread.shr(32).mul32(groups).add(spread.mul32(groups).shr(32))
}

/// The positions of rotated homes and their fractions, of which only the low 32 bits count.
#[inline(always)]
pub(super) fn position<V: Lanes>(layer: &TagMapping, homes: V, fractions: V) -> V {
    let of_fractions = fractions.mul32(V::splat(layer.step >> 32)).add(fractions.mul32(V::splat(layer.step)).shr(32));
    homes.mul32_by_64(layer.step).add(of_fractions)
}

/// The keys' positions, and their fingerprints with the rotated home above them.
#[inline(always)]
pub(super) fn tags<V: Lanes>(layer: &TagMapping, hashes: V) -> (V, V) {
    let groups = V::splat(layer.mapping.groups.into());
    let fingerprints = hashes.and(V::splat(layer.mapping.fingerprint_mask.into())).at_least_one();
    let rotation = rotation(layer, fingerprints);
    let homes = hashes.scale(groups).add(rotation.shr(32)).wrap(groups);
    (position(layer, homes, rotation), homes.shl(layer.bits).or(fingerprints))
}
