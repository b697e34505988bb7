//! Shrinking and merging: entries are placed afresh, each in its own layer or an older one.

use alloc::vec;

use coucal_core::engine;
use coucal_core::mapping::scale;
use coucal_core::terms::check_same;
use coucal_simd::with_codec;

use super::layer::{Layer, numbered_home};
use super::layers::Layers;
use crate::cuckoo::Fixed;
use crate::{InsertError, MergeError};

/// Every number below `count` once, in an order whose every prefix is spread evenly.
///
/// In table order, the entries that fill an older layer would all have homes at one end of it.
fn scattered(count: u64) -> impl Iterator<Item = u32> {
    let coprime = |&step: &u64| {
        let (mut a, mut b) = (count, step);
        while b != 0 {
            (a, b) = (b, a % b);
        }
        a == 1
    };
    // Steps of the golden ratio leave the smallest gaps.
    let step = (scale(0x9E37_79B9_7F4A_7C15, count)..count).find(coprime).unwrap_or(1);
    (0..count).map(move |i| (i * step % count) as u32)
}

impl Layers {
    pub(super) fn shrink_to_fit(&mut self) {
        if self.layers.len() > 1
            && let Ok(repacked) = self.repacked(&[self])
            && repacked.size_in_bytes() < self.size_in_bytes()
        {
            *self = repacked;
        }
    }

    pub(super) fn merge(&mut self, other: &Self) -> Result<(), MergeError> {
        self.terms.check_same_keys(&other.terms)?;
        check_same("false-positive rate", self.terms.rate, other.terms.rate)?;
        for (ours, theirs) in self.layers.iter().zip(&other.layers) {
            Fixed::check_same_geometry(ours.table.geometry(), theirs.table.geometry())?;
        }
        *self = self.repacked(&[self, other])?;
        Ok(())
    }

    /// A filter with these settings and the keys of all `sources`, whose layers match.
    fn repacked(&self, sources: &[&Self]) -> Result<Self, InsertError> {
        let mut first = Layer::empty(self.first().geometry(), self.layers[0].capacity)?;
        first.table.use_backend_of(self.first());
        let len = sources.iter().fold(0, |len, source| source.len.saturating_add(len));
        let mut repacked = Self { layers: vec![first], len, ..*self };
        // Oldest first, so that the new filter never has a layer finer than the entries in hand.
        for index in 0..sources.iter().map(|source| source.layers.len()).max().unwrap_or(0) {
            for source in sources.iter().filter(|source| index < source.layers.len()) {
                repacked.absorb(&source.layers[..=index])?;
            }
        }
        Ok(repacked)
    }

    /// Takes in the last of `layers`, and grows in their image if it must.
    fn absorb(&mut self, layers: &[Layer]) -> Result<(), InsertError> {
        let source = &layers[layers.len() - 1];
        let (geometry, mapping) = (source.table.geometry(), source.table.geometry().mapping());
        with_codec!(geometry, |codec| {
            for bucket in scattered(geometry.buckets()) {
                for hash in engine::entries(codec, source.table.bytes(), bucket).map(|home| mapping.hash_of(home)) {
                    if !self.place(hash)? {
                        let next = layers.get(self.layers.len()).filter(|_| self.layers.len() < self.max_layers.into());
                        let next = next.ok_or(InsertError::Full)?;
                        self.place_in_new_layer(hash, next.table.geometry(), next.capacity)?;
                    }
                }
            }
        });
        for (&number, &copies) in &source.repeats {
            let hash = mapping.hash_of(numbered_home(number));
            if let Some(index) = self.layers.iter().rposition(|layer| layer.table.contains(hash)) {
                self.count_repeats(index, hash, copies)?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn scattering_visits_every_bucket_once() {
        for count in (2..400).step_by(2) {
            let mut order: alloc::vec::Vec<_> = super::scattered(count).collect();
            order.sort_unstable();
            assert!(order.into_iter().eq(0..count as u32));
        }
    }
}
