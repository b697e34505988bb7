//! A layer's *hash space*: how much of a key's hash the layer keeps, which decides the keys that it can tell apart.
//!
//! The hash is cut down to a *tag*: the home group and the fingerprint that the key would have in a fixed-size table of
//! this `geometry`. No such table is allocated. A layer is an exact multiset of tags, however it stores them, so its
//! false-positive rate depends only on how many distinct tags it holds. Its *ceiling* is the most that it may hold
//! within its share of the rate.

use coucal_core::geometry::{Geometry, MAX_BITS};
use coucal_core::sizing;
use coucal_core::tags::TagMapping;

use super::settings::GrowthSettings;

/// There are at most 2^31 groups, and in a version 1 file they double with each layer.
pub(crate) const MOST_LAYERS: u8 = 32;

/// A later layer has at least this many times the groups of the one before, if fingerprints allow.
const GROWTH_FACTOR: u64 = 32;

/// A later layer has at least this many groups, which is over a million keys, if fingerprints allow.
const LEAST_GROUPS: u64 = 140_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct HashSpace {
    pub(crate) geometry: Geometry,
    pub(crate) ceiling: u64,
    pub(super) tags: TagMapping,
}

impl HashSpace {
    pub(crate) fn new(geometry: Geometry, ceiling: u64) -> Self {
        Self { geometry, ceiling, tags: TagMapping::new(geometry) }
    }

    /// The hash space with the highest ceiling that keeps `rate`.
    pub(crate) fn at_rate(geometry: Geometry, rate: f64) -> Self {
        Self::new(geometry, sizing::capacity_of(geometry, rate))
    }

    /// An empty table of counts for this layer's tags.
    pub(super) fn counts(&self) -> coucal_core::counts::Counts {
        self.geometry.mapping().counts()
    }

    /// A bound on any ceiling. Only a merge takes one past the geometry's slots.
    pub(super) fn highest_ceiling(geometry: Geometry) -> u64 {
        4 * geometry.slots()
    }

    /// The part of the rate that each distinct tag uses.
    pub(super) fn share_of_a_tag(&self) -> f64 {
        sizing::collision_chance(self.geometry.bits(), self.geometry.groups() as f64)
    }

    /// The part of the rate that this layer uses at its ceiling.
    pub(super) fn share(&self) -> f64 {
        self.ceiling as f64 * self.share_of_a_tag()
    }

    /// The hash space of the layer after `layers`, if there can be one.
    ///
    /// It usually gets half of the rate that they leave. At a low rate, fingerprints are near their 32 bits, so layers
    /// grow by small factors and many are needed. The rate is then shared evenly among all that may follow.
    pub(super) fn following(layers: &[Self], settings: &GrowthSettings) -> Option<Self> {
        let last = layers.last().filter(|_| layers.len() < MOST_LAYERS.into())?.geometry;
        let spare = settings.params.rate - layers.iter().map(Self::share).sum::<f64>();
        let most_factor = last.shape().max_groups() / last.groups();
        let wanted_factor = GROWTH_FACTOR.max(LEAST_GROUPS.div_ceil(last.groups()).next_power_of_two());
        // Storage with fewer groups than its hash space needs wider fingerprints, and those stop at 32 bits.
        // So the factor is kept low enough for the empty layer to be at most `jump` times the size of the last.
        let layer = |bits: u32, share: f64, jump: u64| {
            let factor = wanted_factor.min(jump << (MAX_BITS - bits)).min(most_factor);
            Some(Self::at_rate(Geometry::new(last.shape(), bits, last.groups() * factor)?, share))
        };
        let widths = || last.bits()..MAX_BITS;

        let bits = widths().find(|&bits| sizing::fills_at(bits, spare / 2.0)).unwrap_or(MAX_BITS);
        // A filter of version 1 or 2 must go on as it did then, for a replayed log to find what it found before.
        let halves = settings.grow_to.is_none() || 2 << (MAX_BITS - bits) >= GROWTH_FACTOR;
        let halving = layer(bits, spare / 2.0, 2).filter(|next| halves && next.ceiling >= next.geometry.slots() / 4);
        halving.or_else(|| {
            let share = spare / f64::from(most_factor.ilog2() / 2 + 2);
            let fills = |next: &Self| next.ceiling >= next.geometry.slots() / 4 * 3;
            let narrowest = widths().filter_map(|bits| layer(bits, share, 4)).find(fills);
            narrowest.or_else(|| layer(MAX_BITS, share, 4).filter(|next| next.ceiling != 0))
        })
    }

    /// Whether keys with the same tag here have the same tag in `coarser` too.
    pub(crate) fn nests_in(&self, coarser: &Self) -> bool {
        self.geometry.groups().is_multiple_of(coarser.geometry.groups())
            && self.geometry.bits() >= coarser.geometry.bits()
    }
}
