//! `CuckooMap` against `HashMap`, with good and bad hashers, and with every drop counted.

use std::collections::{HashMap, hash_map};
use std::hash::{BuildHasher, Hasher};
use std::rc::Rc;

use arbitrary::{Arbitrary, Unstructured};
use coucal::CuckooMap;
use coucal::map::Entry;

use super::{Target, until_the_end};
use crate::keys::{batch_length, mix, pick};

/// A hasher with only so many different outputs.
#[derive(Clone, Copy)]
struct Coarse {
    outputs: u64,
    state: u64,
}

impl Hasher for Coarse {
    fn write(&mut self, bytes: &[u8]) {
        self.state = bytes.iter().fold(self.state, |state, &byte| state.rotate_left(8) ^ u64::from(byte));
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

#[derive(Clone, Copy, Debug)]
enum Verb {
    Insert,
    ModifyOrInsert,
    Remove,
    ThroughEntry,
    Extend,
    Retain,
    ChangeValues,
    Shrink,
    Reserve,
    Clone,
    IntoIter,
    Drain,
    Clear,
}

#[derive(Debug)]
struct Step(Verb, std::ops::Range<u16>);

impl Arbitrary<'_> for Step {
    fn arbitrary(bytes: &mut Unstructured<'_>) -> arbitrary::Result<Self> {
        use Verb::*;
        let rare = pick(bytes, &[Retain, ChangeValues, Shrink, Reserve, Clone, IntoIter, Drain, Clear])?;
        let (verb, first) = (
            pick(bytes, &[Insert, Insert, ModifyOrInsert, Remove, ThroughEntry, Extend, rare, rare])?,
            2 * u16::from(u8::arbitrary(bytes)?),
        );
        Ok(Self(verb, first..first + batch_length(bytes)?.min(130) as u16))
    }
}

/// A sequence of operations on both maps.
#[derive(Arbitrary, Debug)]
pub struct Map {
    #[arbitrary(with = |bytes: &mut Unstructured<'_>| pick(bytes, &[u64::MAX, u64::MAX, u64::MAX, 200, 7, 1]))]
    distinct_hashes: u64,
    seed: u32,
    #[arbitrary(with = |bytes: &mut Unstructured<'_>| pick(bytes, &[0, 1, 30, 500]))]
    capacity: usize,
    four_candidates: bool,
    #[arbitrary(with = until_the_end)]
    steps: Vec<Step>,
}

impl Target for Map {
    fn check(&self) {
        let hasher = Coarse { outputs: self.distinct_hashes, state: self.seed.into() };
        let builder = CuckooMap::builder().capacity(self.capacity).candidates(if self.four_candidates { 4 } else { 2 });
        let mut map: CuckooMap<u16, Tracked, Coarse> = builder.hasher(hasher).build().expect("in range");
        let (mut model, alive) = (HashMap::<u16, u64>::new(), Rc::new(()));
        for (step, Step(verb, keys)) in (0..64).zip(&self.steps) {
            let tracked = |key: u16| (step + u64::from(key), Rc::clone(&alive));
            match verb {
                Verb::Insert => keys.clone().for_each(|key| {
                    assert_eq!(map.insert(key, tracked(key)).map(|old| old.0), model.insert(key, tracked(key).0));
                }),
                Verb::Remove => {
                    keys.clone().for_each(|key| assert_eq!(map.remove(&key).map(|old| old.0), model.remove(&key)))
                }
                Verb::ModifyOrInsert => keys.clone().for_each(|key| {
                    let ours = map.entry(key).and_modify(|value| value.0 += 1).or_insert(tracked(key)).0;
                    assert_eq!(ours, *model.entry(key).and_modify(|value| *value += 1).or_insert(tracked(key).0));
                }),
                Verb::ThroughEntry => {
                    keys.clone().for_each(|key| through_entry(&mut map, &mut model, key, tracked(key)))
                }
                Verb::Extend => {
                    map.extend(keys.clone().map(|key| (key, tracked(key))));
                    model.extend(keys.clone().map(|key| (key, tracked(key).0)));
                }
                Verb::Retain => {
                    map.retain(|key, value| (u64::from(*key) ^ value.0) % 3 != 0);
                    model.retain(|key, value| (u64::from(*key) ^ *value) % 3 != 0);
                }
                Verb::ChangeValues => {
                    map.values_mut().for_each(|value| value.0 += 1);
                    model.values_mut().for_each(|value| *value += 1);
                    map.iter_mut().for_each(|(&key, value)| value.0 += u64::from(key));
                    model.iter_mut().for_each(|(&key, value)| *value += u64::from(key));
                    assert_eq!(
                        map.get_mut(&keys.start).map(|value| std::mem::take(&mut value.0)),
                        model.get_mut(&keys.start).map(std::mem::take)
                    );
                }
                Verb::Shrink => map.shrink_to_fit(),
                Verb::Reserve => map.reserve(keys.len()),
                Verb::Clone => map = map.clone(),
                Verb::IntoIter => {
                    assert_eq!(map.clone().into_iter().take(keys.len()).count(), keys.len().min(model.len()))
                }
                Verb::Drain => {
                    // A drain that is dropped early still empties the map.
                    assert!(map.drain().take(keys.len()).all(|(key, value)| model[&key] == value.0));
                    model.clear();
                }
                Verb::Clear => {
                    map.clear();
                    model.clear();
                }
            }
            assert!(keys.clone().all(|key| map.get(&key).map(|value| &value.0) == model.get(&key)));
            assert_eq!((map.len(), map.iter().len()), (model.len(), model.len()));
            assert_eq!(Rc::strong_count(&alive), 1 + model.len(), "a value was leaked or dropped");
            assert!(map.size_in_bytes() < 1 << 20, "the map grows without need");
        }
        assert_eq!(sorted(map.iter().map(|(key, value)| (key, &value.0))), sorted(model.iter()));
        assert!(model.keys().all(|key| map.contains_key(key)));
        assert!(map.keys().zip(map.values()).eq(&map) && map.clone() == map);
        drop(map);
        assert_eq!(Rc::strong_count(&alive), 1);
    }
}
