//! Joining growing filters. An entry has lost its key, so it can only go to a layer that is no finer than its own.

use alloc::vec::Vec;

use super::identity::Identity;
use super::layer::Layer;
use super::layers::Growing;
use super::policy::{self, Place};
use super::resize;
use super::tag_list::TagList;
use crate::kinds::cuckoo::merge::check_same_geometry;
use crate::kinds::params::check_same;
use crate::kinds::state::Lookups;
use crate::{InsertError, MergeError};

impl Growing {
    pub(super) fn merged(&self, other: &Self) -> Result<Self, MergeError> {
        check_same("false-positive rate", self.settings.params.rate, other.settings.params.rate)?;
        check_same_geometry(self.settings.first.geometry, other.settings.first.geometry)?;

        // Layers from a version 1 file differ from new ones. If theirs do not fit into ours, ours may fit into theirs.
        let mut merged = self.joined(self.try_clone()?, other).or_else(|cause| {
            let other_way_round = || self.joined(other.try_clone()?, self);
            let with_higher_ceilings = |_| self.joined(self.with_room_for_leftovers_of(other)?, other);
            other_way_round().or_else(with_higher_ceilings).map_err(|_| cause)
        })?;
        self.settings.check_growth(self.size_in_bytes(), merged.size_in_bytes())?;
        merged.settings = self.settings.with_first(merged.layers[0].identity);
        Ok(Self { len: self.len.saturating_add(other.len), ..merged })
    }

    /// A copy whose ceilings also allow for what is left in the older layers of `other`.
    ///
    /// A new key that matches an old layer is stored there, so churn never quite empties one. The higher
    /// ceilings are paid for with the part of the rate that no layer has been given yet.
    fn with_room_for_leftovers_of(&self, other: &Self) -> Result<Self, InsertError> {
        let mut raised = self.try_clone()?;
        for (ours, theirs) in raised.layers.iter_mut().zip(&other.layers[..other.layers.len() - 1]) {
            let needed = ours.totals.distinct.saturating_add(theirs.totals.distinct);
            let highest = Identity::highest_ceiling(ours.identity.geometry);
            ours.identity.ceiling = ours.identity.ceiling.max(needed.min(highest));
        }
        Ok(raised)
    }

    /// `base` with the tags of `added`, within this filter's limit on keys.
    fn joined(&self, base: Self, added: &Self) -> Result<Self, InsertError> {
        let mut joined = Self { layers: base.layers, ..*self };
        joined.settings.memory_limit = None;
        // Where our layers are the first few of theirs, we may go on as they did.
        let theirs: Vec<Identity> = added.layers.iter().map(|layer| layer.identity).collect();
        let same_start =
            joined.layers.iter().zip(&theirs).all(|(ours, theirs)| ours.identity.geometry == theirs.geometry);
        // Oldest first, since those entries have the fewest layers to choose from.
        added.layers.iter().try_for_each(|layer| joined.absorb(layer, if same_start { &theirs } else { &[] }))?;
        if joined.distinct() > self.settings.key_bound() {
            joined.shrink();
        }
        let fits = joined.distinct() <= self.settings.key_bound();
        let promised: f64 = joined.layers.iter().map(|layer| layer.identity.share()).sum();
        let is_unchanged =
            joined.layers.iter().map(|layer| layer.identity).eq(self.layers.iter().map(|layer| layer.identity));
        (fits && (is_unchanged || promised <= self.settings.params.rate)).then_some(joined).ok_or(InsertError::Full)
    }

    /// Adds every copy that `source` holds. `plan` has the identities of any layers that may be added.
    pub(super) fn absorb(&mut self, source: &Layer, plan: &[Identity]) -> Result<(), InsertError> {
        let identity = &source.identity;
        let holder = |table: &Self, hash| {
            policy::holder(
                table.layers.iter().enumerate().filter(|(_, layer)| identity.nests_in(&layer.identity)),
                hash,
            )
        };
        let segments: Vec<_> = source.segments().collect();
        for segment in scattered(segments.len()).map(|at| segments[at]) {
            let tags = TagList::of(identity, self.backend, core::slice::from_ref(segment))?;
            for hash in scattered(tags.len()).map(|at| identity.tags.hash_of(tags.get(at))) {
                match holder(self, hash) {
                    Some(index) => self.place(index, hash).add_repeats(1)?,
                    None => self.add_entry(hash, identity, plan)?,
                }
            }
            for (number, copies) in segment.contents.counts.iter() {
                let hash = identity.tags.hash_of(identity.tags.numbered_tag(number));
                holder(self, hash).map_or(Ok(()), |index| self.place(index, hash).add_repeats(copies))?;
            }
        }
        Ok(())
    }

    /// Stores a tag of `source` in the newest layer that has room and that `source` nests in.
    fn add_entry(&mut self, hash: u64, source: &Identity, plan: &[Identity]) -> Result<(), InsertError> {
        loop {
            if let Some(index) =
                self.layers.iter().rposition(|layer| layer.has_room() && source.nests_in(&layer.identity))
            {
                return self.place(index, hash).add_slot(true);
            }
            let next = plan.get(self.layers.len()).filter(|next| source.nests_in(next)).ok_or(InsertError::Full)?;
            self.layers.push(Layer::new(*next, resize::fitted(next, 0)?));
        }
    }
}

/// The numbers below `count`, in an order whose every prefix is spread evenly over them.
///
/// In table order, tags would fill one end of a segment while the rest is empty, and it would grow without need.
fn scattered(count: usize) -> impl Iterator<Item = usize> {
    let bits = count.next_power_of_two().trailing_zeros();
    (0..1usize << bits).map(move |at| at.reverse_bits().unbounded_shr(usize::BITS - bits)).filter(move |&at| at < count)
}
