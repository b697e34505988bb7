//! The model of a growing filter: for each layer, a hash space, a ceiling and a multiset of tags.

use coucal::{AnyFilter, Filter, InsertError};

use super::{Copies, Model};
use crate::reference::{Geometry, Tag, growing, number};

#[derive(Debug, PartialEq)]
struct Layer {
    hash_space: Geometry,
    ceiling: u64,
    tags: Copies<Tag>,
}

#[derive(Default)]
pub(crate) struct GrowingModel {
    /// Oldest first.
    layers: Vec<Layer>,
}

/// A file's layers. Every tag in a layer is that of some key that is held, so asking for those finds them all.
fn read_layers(held: &Copies<u64>, file: &[u8]) -> Vec<Layer> {
    let read = |layer: &growing::Layer<'_>| {
        let counts = held.0.keys().map(|&hash| (layer.hash_space.tag(hash), layer.count(hash) as usize));
        let tags = Copies(counts.filter(|&(_, copies)| copies != 0).collect());
        assert_eq!(
            layer.segments.iter().map(|segment| segment.distinct).sum::<u64>(),
            tags.0.len() as u64,
            "distinct tags"
        );
        assert!(tags.0.len() as u64 <= layer.ceiling, "a layer is over its ceiling");
        Layer { hash_space: layer.hash_space, ceiling: layer.ceiling, tags }
    };
    let mut layers = growing::layers(file).iter().map(read).collect();
    drop_empty_layers(&mut layers);
    layers
}

/// How long it keeps newest layers that are empty is the filter's choice, so the model leaves them out.
fn drop_empty_layers(layers: &mut Vec<Layer>) {
    layers.truncate(layers.iter().rposition(|layer| !layer.tags.0.is_empty()).unwrap_or(0) + 1);
}

impl Model for GrowingModel {
    fn count(&self, hash: u64) -> usize {
        self.layers.iter().map(|layer| layer.tags.count(layer.hash_space.tag(hash))).sum()
    }

    fn insert(&mut self, hash: u64, filter: &AnyFilter) {
        let holder = self.layers.iter().rposition(|layer| layer.tags.count(layer.hash_space.tag(hash)) != 0);
        let index = holder.or_else(|| self.layers.iter().position(|layer| (layer.tags.0.len() as u64) < layer.ceiling));
        if index.is_none() {
            let file = filter.to_bytes();
            let (new, last) =
                (&growing::layers(&file)[self.layers.len()], &self.layers[self.layers.len() - 1].hash_space);
            assert!(
                new.hash_space.groups % last.groups == 0 && new.hash_space.bits >= last.bits,
                "a new layer does not nest"
            );
            self.layers.push(Layer { hash_space: new.hash_space, ceiling: new.ceiling, tags: Copies::default() });
        }
        let index = index.unwrap_or(self.layers.len() - 1);
        let Layer { hash_space, tags, .. } = &mut self.layers[index];
        tags.add(hash_space.tag(hash), 1);
    }

    fn remove(&mut self, hash: u64) -> bool {
        let holder = self.layers.iter_mut().rposition(|layer| layer.tags.remove(layer.hash_space.tag(hash)));
        drop_empty_layers(&mut self.layers);
        holder.is_some()
    }

    fn allows_any_removal(&self) -> bool {
        false
    }

    /// Which of the older layers takes a tag is the filter's choice. No copy may be lost or made up, though.
    fn follow(&mut self, held: &Copies<u64>, file: &[u8]) {
        self.layers = read_layers(held, file);
        let mut drained = Self { layers: read_layers(held, file) };
        assert!(held.0.iter().all(|(&hash, &copies)| (0..copies).all(|_| drained.remove(hash))), "a copy was lost");
        assert!(drained.layers.iter().all(|layer| layer.tags.0.is_empty()), "a copy was made up");
    }

    fn check_file(&self, held: &Copies<u64>, file: &[u8]) {
        assert!(read_layers(held, file) == self.layers, "the layers do not hold what the model does");
        assert_eq!(number(file, 56), held.total() as u64, "len");
    }

    fn check_refusal(&self, filter: &AnyFilter, hash: u64, cause: InsertError) {
        let AnyFilter::Growing(growing) = filter else { unreachable!("this is the model of a growing filter") };
        let has_room = self.layers.iter().any(|layer| (layer.tags.0.len() as u64) < layer.ceiling);
        let distinct: usize = self.layers.iter().map(|layer| layer.tags.0.len()).sum();
        match cause {
            InsertError::MemoryLimit => assert!(growing.memory_limit().is_some()),
            InsertError::Full => {
                assert!(
                    self.count(hash) == 0 && (!has_room || growing.max_keys().is_some_and(|most| distinct >= most)),
                    "{}",
                    filter.len()
                )
            }
            other => panic!("a growing filter refused with {other:?}"),
        }
    }
}
