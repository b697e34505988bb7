//! Sequences of operations on a growing filter: every backend, and the exact multiset of keys.

use std::collections::BTreeMap;

use coucal::{Backend, GrowingFilter, InsertError, Layout, Prehashed};

use crate::input::{Input, Keys, with_keys};
use crate::reference;

const MOST_STEPS: usize = 24;

/// Copies held, by hash.
type Held = BTreeMap<u64, usize>;

struct Replicas {
    held: Held,
    /// Takes keys one at a time.
    single: GrowingFilter,
    batched: Vec<GrowingFilter>,
}

impl Replicas {
    fn all(&mut self) -> impl Iterator<Item = &mut GrowingFilter> {
        self.batched.iter_mut().chain([&mut self.single])
    }

    fn insert(&mut self, keys: &Keys) {
        let mut refusal: Option<(usize, InsertError)> = None;
        for (position, hash) in keys.hashes(self.single.seed()).into_iter().enumerate() {
            if let Err(cause) = self.single.insert(Prehashed(hash)) {
                let before = self.single.to_bytes();
                assert_eq!(self.single.insert(Prehashed(hash)), Err(cause));
                assert!(self.single.to_bytes() == before, "a refusal changed the filter");
                refusal = Some((position, cause));
                break;
            }
            *self.held.entry(hash).or_default() += 1;
        }
        for filter in &mut self.batched {
            let outcome = with_keys!(keys, |keys| filter.insert_many(keys));
            assert_eq!(outcome.err().map(|error| (error.inserted, error.cause)), refusal);
        }
    }

    /// Removes a copy of each key that has one. Removing others may lose keys, by design.
    fn remove(&mut self, hashes: Vec<u64>) {
        let mut has_copy =
            |hash: &u64| self.held.get_mut(hash).map(|copies| std::mem::replace(copies, copies.saturating_sub(1)));
        let keys: Vec<Prehashed> = hashes.into_iter().filter(|hash| has_copy(hash) > Some(0)).map(Prehashed).collect();
        self.held.retain(|_, copies| *copies > 0);
        assert!(keys.iter().all(|key| self.single.remove(key)), "a held key could not be removed");
        self.batched.iter_mut().for_each(|filter| assert_eq!(filter.remove_many(&keys), keys.len()));
    }

    fn merge(&mut self, other: &GrowingFilter, its_keys: &Held) {
        let before = self.single.to_bytes();
        let merged = self.single.merge(other);
        self.batched.iter_mut().for_each(|filter| assert_eq!(filter.merge(other), merged));
        match merged {
            Ok(()) => its_keys.iter().for_each(|(&hash, copies)| *self.held.entry(hash).or_default() += copies),
            Err(_) => assert!(self.single.to_bytes() == before, "a refused merge changed the filter"),
        }
    }

    fn check(&self, probes: &Keys) {
        let (single, file) = (&self.single, self.single.to_bytes());
        assert_eq!(single.len(), self.held.values().sum());
        assert!(self.held.iter().all(|(&hash, &copies)| single.count(Prehashed(hash)) >= copies), "a copy was lost");
        assert!(single.size_in_bytes() <= single.memory_limit().unwrap_or(usize::MAX));
        assert!(single.layers() <= single.max_layers());
        assert!(single.expected_false_positive_rate() <= single.false_positive_rate());

        let counts: Vec<u64> =
            probes.hashes(single.seed()).into_iter().map(|hash| reference::count(&file, hash)).collect();
        let expected: Vec<bool> = counts.iter().map(|&count| count > 0).collect();
        with_keys!(probes, |keys| {
            assert!(keys.iter().zip(&counts).all(|(key, &count)| single.count(key) as u64 == count), "count");
            assert!(keys.iter().zip(&expected).all(|(key, &found)| single.contains(key) == found), "single lookup");
            for filter in &self.batched {
                let mut found: Vec<bool> = expected.iter().map(|found| !found).collect();
                filter.contains_many(keys, &mut found);
                assert_eq!(found, expected, "batch lookup on {}", filter.backend());
                assert!(filter.to_bytes() == file, "other bytes on {}", filter.backend());
            }
        });
    }
}

/// Replays a configuration and a sequence of operations.
pub fn growth(data: &[u8]) {
    let mut input = Input::new(data);
    // High rates make collisions between layers common, and those are what can lose a key.
    let mut builder = GrowingFilter::builder()
        .capacity(input.pick(&[0, 1, 10, 60, 250]))
        .false_positive_rate(input.pick(&[0.9, 0.5, 0.5, 0.1, 0.001, 1e-5, 3e-8]))
        .layout(input.pick(&[Layout::Packed, Layout::SemiSorted]))
        .max_layers(input.pick(&[32, 32, 32, 1, 3]))
        .seed(input.word());
    if input.below(4) == 3 {
        builder = builder.memory_limit(2048 + 16 * input.below(256));
    }
    let single = builder.build().expect("the settings are in range");
    let on_backend = |backend: Backend| {
        let mut filter = single.clone();
        filter.set_backend(backend).expect("an available backend");
        filter
    };
    let mut snapshot = (single.clone(), Held::new());
    let mut replicas = Replicas { held: Held::new(), batched: Backend::available().map(on_backend).collect(), single };

    for _ in 0..MOST_STEPS {
        if input.is_empty() {
            break;
        }
        let (verb, keys) = (input.below(32), input.keys());
        match verb {
            0..=15 => replicas.insert(&keys),
            16..=19 => replicas.remove(keys.hashes(replicas.single.seed())),
            20..=23 => replicas.remove(replicas.held.keys().copied().step_by(verb - 19).collect()),
            24..=26 => {
                let before = replicas.single.size_in_bytes();
                replicas.all().for_each(GrowingFilter::shrink_to_fit);
                assert!(replicas.single.size_in_bytes() <= before);
            }
            27 => replicas.single = GrowingFilter::from_bytes(&replicas.single.to_bytes()).expect("it reopens"),
            28 => snapshot = (replicas.single.clone(), replicas.held.clone()),
            29 | 30 => replicas.merge(&snapshot.0, &snapshot.1),
            _ => {
                replicas.all().for_each(GrowingFilter::clear);
                replicas.held.clear();
            }
        }
        replicas.check(&keys);
    }
    for (&hash, &copies) in replicas.held.iter().filter(|&(_, &copies)| copies < 10_000) {
        assert!((0..copies).all(|_| replicas.single.remove(Prehashed(hash))), "a held key could not be removed");
    }
}
