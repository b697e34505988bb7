//! Moving tags between layers. An entry has lost its key, so it can only go to a layer that is no finer than its own.

use alloc::vec::Vec;

use coucal_core::geometry::Geometry;

use super::hash_space::{HashSpace, MOST_LAYERS};
use super::layer::Layer;
use super::layers::Growing;
use super::policy::{self, Place};
use super::tag_list::TagList;
use super::{resize, shrink};
use crate::error::{InsertError, MergeError, check_same};
use crate::table::{Lookups, scattered};

/// The part of the rate that a merged filter's layers may be given. The rest is for layers that follow.
const MERGED_SHARE: f64 = 63.0 / 64.0;

fn greatest_common_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

/// For layers that are sorted from coarse to fine, the finest geometries that they nest in, and that nest in each other.
fn nested_geometries(layers: &[&Layer]) -> Vec<Geometry> {
    let mut geometries = Vec::from_iter(layers.iter().map(|layer| layer.hash_space.geometry));
    for at in (1..geometries.len()).rev() {
        let (coarse, fine) = (geometries[at - 1], geometries[at]);
        let (bits, groups) = (coarse.bits().min(fine.bits()), greatest_common_divisor(coarse.groups(), fine.groups()));
        geometries[at - 1] = Geometry::new(coarse.shape(), bits, groups).expect("it is no larger than either");
    }
    geometries
}

impl Growing {
    /// Layers of one geometry become one layer, and the others stay side by side. So the order makes no difference.
    pub(super) fn merged(&self, other: &Self) -> Result<Self, MergeError> {
        check_same("false-positive rate", self.settings.params.rate, other.settings.params.rate)?;
        let [ours, theirs] = [self, other].map(|table| table.settings.first.geometry);
        check_same("layout", ours.shape().layout(), theirs.shape().layout())?;
        let coarser = if theirs.groups() < ours.groups() { other } else { self };
        let keys = self.distinct().saturating_add(other.distinct());
        let too_coarse =
            MergeError::GrowTo { keys: keys.max(self.settings.first.ceiling).max(other.settings.first.ceiling) };
        if ours.groups().max(theirs.groups()) % coarser.settings.first.geometry.groups() != 0 {
            return Err(too_coarse);
        }

        let mut sources = Vec::from_iter(self.layers.iter().chain(&other.layers));
        sources.sort_by_key(|layer| (layer.hash_space.geometry.groups(), layer.hash_space.geometry.bits()));
        let mut merged = Self { layers: Vec::new(), len: self.len.saturating_add(other.len), ..*self };
        merged.settings.memory_limit = None;
        for (&source, geometry) in sources.iter().zip(nested_geometries(&sources)) {
            merged.add_as_last_layer(source, geometry)?;
        }
        if merged.distinct() > self.settings.key_bound() {
            return Err(MergeError::Refused(InsertError::Full));
        }
        let is_as_before =
            merged.layers.iter().map(|layer| layer.hash_space).eq(self.layers.iter().map(|layer| layer.hash_space))
                && merged.layers.iter().all(|layer| layer.totals.distinct <= layer.hash_space.ceiling);
        if !is_as_before && !merged.share_out_the_rate() {
            return Err(too_coarse);
        }

        merged.settings = self.settings.with_first(merged.layers[0].hash_space, coarser.settings.grow_to);
        Ok(merged.fit_limit(self.size_in_bytes()).map(|()| merged)?)
    }

    /// Packs a table that was filled with no regard to its memory limit. It may stay as large as it was `before` that.
    pub(super) fn fit_limit(&mut self, before: u64) -> Result<(), InsertError> {
        let settings = self.settings;
        let fits = shrink::tighten_until(self, |size| settings.check_growth(before, size).is_ok());
        fits.then_some(()).ok_or(InsertError::MemoryLimit)
    }

    /// Adds the tags of `source` to the last layer, after starting one of this geometry if that has another.
    fn add_as_last_layer(&mut self, source: &Layer, geometry: Geometry) -> Result<(), InsertError> {
        if self.layers.last().is_none_or(|last| last.hash_space.geometry != geometry) {
            if source.hash_space.geometry == geometry {
                self.layers.push(source.try_clone()?);
                return Ok(());
            }
            let hash_space = HashSpace::new(geometry, 0);
            self.layers.push(Layer::new(hash_space, resize::fitted(&hash_space, source.totals.distinct)?));
        }
        let last = self.layers.len() - 1;
        self.absorb(source, |_, _| Some(last))
    }

    /// Sets ceilings that allow for the tags that are held, and that keep the rate. It says whether there are any.
    fn share_out_the_rate(&mut self) -> bool {
        let share_of = |layer: &Layer, tags: u64| tags as f64 * layer.hash_space.share_of_a_tag();
        let used: f64 = self.layers.iter().map(|layer| share_of(layer, layer.totals.distinct)).sum();
        let wanted: f64 = self.layers.iter().map(|layer| share_of(layer, layer.room())).sum();
        let spare = self.settings.params.rate * MERGED_SHARE - used;
        // If not all of their room can stay, the layers keep equal parts of it, and leave half for later ones.
        let kept = if wanted <= spare { 1.0 } else { spare / 2.0 / wanted };
        for layer in &mut self.layers {
            layer.hash_space.ceiling = layer.totals.distinct + (layer.room() as f64 * kept) as u64;
        }
        let is_possible =
            |layer: &Layer| layer.hash_space.ceiling <= HashSpace::highest_ceiling(layer.hash_space.geometry);
        spare >= 0.0 && self.layers.len() <= MOST_LAYERS.into() && self.layers.iter().all(is_possible)
    }

    /// The filter with the tags of its newest layer moved into older ones, if they fit and that is no larger.
    /// A lookup then has one layer fewer to read.
    pub(super) fn without_newest_layer(&self) -> Option<Self> {
        let (newest, older) = self.layers.split_last()?;
        if older.is_empty() || newest.totals.distinct > older.iter().map(Layer::room).sum() {
            return None;
        }
        let mut folded = Self { layers: older.iter().map(Layer::try_clone).collect::<Result<_, _>>().ok()?, ..*self };
        let layer_for = |table: &Self, hash| {
            let holder = policy::holder(table.layers.iter().enumerate(), hash);
            holder.or_else(|| table.layers.iter().position(|layer| layer.room() != 0))
        };
        folded.absorb(newest, layer_for).ok()?;
        (folded.size_in_bytes() <= self.size_in_bytes()).then_some(folded)
    }

    /// Adds every copy that `source` holds. `layer_for` chooses a layer for a hash, among those that `source` nests in.
    fn absorb(&mut self, source: &Layer, layer_for: impl Fn(&Self, u64) -> Option<usize>) -> Result<(), InsertError> {
        let (hash_space, backend) = (&source.hash_space, self.backend);
        let mut add = |tag, copies| {
            let hash = hash_space.tags.hash_of(tag);
            let mut place = self.place(layer_for(self, hash).ok_or(InsertError::Full)?, hash);
            if place.slots_held() == 0 { place.add_slot(true) } else { place.add_repeats(copies) }
        };
        let segments: Vec<_> = source.segments().collect();
        for segment in scattered(segments.len()).map(|at| segments[at]) {
            let tags = TagList::of(hash_space, backend, &[segment])?;
            scattered(tags.len()).try_for_each(|at| add(tags.get(at), 1))?;
            segment
                .contents
                .counts
                .iter()
                .try_for_each(|(number, copies)| add(hash_space.tags.numbered_tag(number), copies))?;
        }
        Ok(())
    }
}
