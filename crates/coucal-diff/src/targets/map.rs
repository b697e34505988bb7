//! `CuckooMap` against `HashMap`, with good and bad hashers, and with every drop counted.

use std::collections::{HashMap, hash_map};
use std::hash::{BuildHasher, Hasher};
use std::rc::Rc;

use coucal::CuckooMap;
use coucal::map::Entry;

use crate::input::{Input, mix};

/// A hasher with only so many different outputs.
#[derive(Clone, Copy)]
struct Coarse {
    outputs: u64,
    state: u64,
}

impl Hasher for Coarse {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.state = mix(byte.into(), self.state));
    }

    fn finish(&self) -> u64 {
        mix(self.state % self.outputs, 0)
    }
}

impl BuildHasher for Coarse {
    type Hasher = Self;

    fn build_hasher(&self) -> Self {
        *self
    }
}

/// A value that shares a count of how many are alive.
type Tracked = (u64, Rc<()>);

fn sorted<'a>(entries: impl Iterator<Item = (&'a u16, &'a u64)>) -> Vec<(u16, u64)> {
    let mut entries: Vec<(u16, u64)> = entries.map(|(&key, &value)| (key, value)).collect();
    entries.sort_unstable();
    entries
}

fn through_entry(map: &mut CuckooMap<u16, Tracked, Coarse>, model: &mut HashMap<u16, u64>, key: u16, value: Tracked) {
    match (map.entry(key), model.entry(key)) {
        (Entry::Occupied(ours), hash_map::Entry::Occupied(theirs)) if value.0.is_multiple_of(2) => {
            assert_eq!(ours.remove().0, theirs.remove());
        }
        (Entry::Occupied(mut ours), hash_map::Entry::Occupied(mut theirs)) => {
            assert_eq!(theirs.insert(value.0), ours.insert(value).0);
        }
        (Entry::Vacant(ours), hash_map::Entry::Vacant(theirs)) => {
            assert_eq!(*theirs.insert(value.0), ours.insert(value).0)
        }
        _ => panic!("the maps disagree on whether {key} is present"),
    }
}

/// Replays a sequence of operations on both maps.
pub fn map(data: &[u8]) {
    let mut input = Input::new(data);
    let hasher = Coarse { outputs: input.pick(&[u64::MAX, u64::MAX, u64::MAX, 200, 7, 1]), state: input.word() };
    let builder = CuckooMap::builder().capacity(input.pick(&[0, 1, 30, 500])).candidates(input.pick(&[2, 4]));
    let mut map: CuckooMap<u16, Tracked, Coarse> = builder.hasher(hasher).build().expect("in range");
    let (mut model, alive) = (HashMap::<u16, u64>::new(), Rc::new(()));
    for step in 0..32 {
        let first = 4 * input.below(128) as u16;
        let keys = first..first + input.batch_length().min(130) as u16;
        let tracked = |key: u16| (step + u64::from(key), Rc::clone(&alive));
        match input.below(24) {
            0..=7 => keys.clone().for_each(|key| {
                assert_eq!(map.insert(key, tracked(key)).map(|old| old.0), model.insert(key, tracked(key).0));
            }),
            8..=10 => keys.clone().for_each(|key| assert_eq!(map.remove(&key).map(|old| old.0), model.remove(&key))),
            11..=13 => keys.clone().for_each(|key| through_entry(&mut map, &mut model, key, tracked(key))),
            14 | 15 => {
                map.extend(keys.clone().map(|key| (key, tracked(key))));
                model.extend(keys.clone().map(|key| (key, tracked(key).0)));
            }
            16 => {
                map.retain(|key, value| (u64::from(*key) ^ value.0) % 3 != 0);
                model.retain(|key, value| (u64::from(*key) ^ *value) % 3 != 0);
            }
            17 => {
                map.values_mut().for_each(|value| value.0 += 1);
                model.values_mut().for_each(|value| *value += 1);
            }
            18 => map.shrink_to_fit(),
            19 => map.reserve(keys.len()),
            20 => map = map.clone(),
            21 => assert_eq!(map.clone().into_iter().take(keys.len()).count(), keys.len().min(model.len())),
            22 => {
                // A drain that is dropped early still empties the map.
                assert!(map.drain().take(keys.len()).all(|(key, value)| model[&key] == value.0));
                model.clear();
            }
            _ => {
                map.clear();
                model.clear();
            }
        }
        assert!(keys.into_iter().all(|key| map.get(&key).map(|value| &value.0) == model.get(&key)));
        assert_eq!((map.len(), map.iter().len()), (model.len(), model.len()));
        assert_eq!(sorted(map.iter().map(|(key, value)| (key, &value.0))), sorted(model.iter()));
        assert_eq!(Rc::strong_count(&alive), 1 + model.len(), "a value was leaked or dropped");
        assert!(map.size_in_bytes() < 1 << 20, "the map grows without need");
        if input.is_empty() {
            break;
        }
    }
    assert!(model.keys().all(|key| map.contains_key(key)));
    drop(map);
    assert_eq!(Rc::strong_count(&alive), 1);
}
