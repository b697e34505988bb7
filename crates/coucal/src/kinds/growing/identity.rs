//! A layer's *identity*: the geometry that decides which keys it can tell apart.
//!
//! Under an identity, a key is a *tag*: its home group and its fingerprint. A layer is an exact multiset
//! of tags, however it stores them, so its false-positive rate depends only on how many distinct tags it
//! holds. Its *ceiling* is the most that it may hold within its share of the rate.

use coucal_core::geometry::{Geometry, MAX_BITS};
use coucal_core::sizing;
use coucal_core::tags::TagMapping;

/// There are at most 2^31 groups, and in a version 1 file they double with each layer.
pub(crate) const MOST_LAYERS: u8 = 32;

/// A later layer has at least this many times the groups of the one before, if fingerprints allow.
const GROWTH_FACTOR: u64 = 32;

/// A later layer has at least this many groups, which is over a million keys, if fingerprints allow.
const LEAST_GROUPS: u64 = 140_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Identity {
    pub(crate) geometry: Geometry,
    pub(crate) ceiling: u64,
    pub(super) tags: TagMapping,
}

impl Identity {
    pub(crate) fn new(geometry: Geometry, ceiling: u64) -> Self {
        Self { geometry, ceiling, tags: TagMapping::new(geometry) }
    }

    /// The identity with the highest ceiling that keeps `rate`.
    pub(crate) fn at_rate(geometry: Geometry, rate: f64) -> Self {
        Self::new(geometry, sizing::capacity_of(geometry, rate))
    }

    /// An empty table of counts for this layer's tags.
    pub(super) fn counts(&self) -> coucal_core::counts::Counts {
        self.geometry.mapping().counts()
    }

    /// A bound on any ceiling. Only a merge takes one past the geometry's slots.
    pub(super) fn highest_ceiling(geometry: Geometry) -> u64 {
        2 * geometry.slots()
    }

    /// The part of the rate that this layer uses at its ceiling.
    pub(super) fn share(&self) -> f64 {
        self.ceiling as f64 * sizing::collision_chance(self.geometry.bits(), self.geometry.groups() as f64)
    }

    /// The identity of the layer after `layers`, if there can be one. It gets half of the rate that they leave.
    pub(crate) fn following(layers: &[Self], rate: f64) -> Option<Self> {
        let last = layers.last()?.geometry;
        let share = (rate - layers.iter().map(Self::share).sum::<f64>()) / 2.0;
        let bits = (last.bits()..MAX_BITS).find(|&bits| sizing::fills_at(bits, share)).unwrap_or(MAX_BITS);
        // Storage with fewer groups than its identity needs wider fingerprints, and those stop at 32 bits.
        // So the factor is kept low enough for the empty layer to be at most twice the size of the last.
        let highest_factor = (2u64 << (MAX_BITS - bits)).min(last.shape().max_groups() / last.groups());
        let wanted_factor = GROWTH_FACTOR.max(LEAST_GROUPS.div_ceil(last.groups()).next_power_of_two());
        let geometry = Geometry::new(last.shape(), bits, last.groups() * wanted_factor.min(highest_factor))?;
        // A layer that must stay nearly empty to keep its rate is not worth its memory.
        Some(Self::at_rate(geometry, share)).filter(|next| next.ceiling >= geometry.slots() / 4)
    }

    /// Whether keys with the same tag here have the same tag in `coarser` too.
    pub(crate) fn nests_in(&self, coarser: &Self) -> bool {
        self.geometry.groups().is_multiple_of(coarser.geometry.groups())
            && self.geometry.bits() >= coarser.geometry.bits()
    }
}
