//! Sequences of operations on a fixed-size filter: every backend, both layouts and the model.

use coucal::{Backend, ConcurrentFilter, CuckooFilter, InsertError, Key};

use crate::input::{Input, Keys, with_keys};
use crate::model::Model;
use crate::reference::Geometry;

const MOST_STEPS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Verb {
    Insert,
    InsertUnique,
    Remove,
    Look,
    Reload,
    Snapshot,
    MergeSnapshot,
    Clear,
}

/// What a step returned.
#[derive(Debug, Default, PartialEq, Eq)]
struct Outcome {
    /// Keys stored or removed.
    changed: usize,
    refusal: Option<InsertError>,
    /// For each key of the step, once it is over.
    found: Vec<bool>,
    counts: Vec<usize>,
}

/// Runs a step with batch calls. A macro, since the filter types share method names but no trait.
macro_rules! in_batches {
    ($filter:expr, $verb:expr, $keys:expr) => {
        with_keys!($keys, |keys| {
            let (changed, refusal) = match $verb {
                Verb::Insert => $filter
                    .insert_many(keys)
                    .map_or_else(|error| (error.inserted, Some(error.cause)), |()| (keys.len(), None)),
                Verb::InsertUnique => {
                    let mut stored = 0;
                    let refusal = keys
                        .iter()
                        .find_map(|key| $filter.insert_unique(key).map(|new| stored += usize::from(new)).err());
                    (stored, refusal)
                }
                Verb::Remove => ($filter.remove_many(keys), None),
                _ => (0, None),
            };
            // Wrong from the start for present and absent keys alike, so that a skipped answer shows.
            let counts: Vec<usize> = keys.iter().map(|key| $filter.count(key)).collect();
            let mut found: Vec<bool> = counts.iter().map(|&count| count == 0).collect();
            $filter.contains_many(keys, &mut found);
            Outcome { changed, refusal, found, counts }
        })
    };
}

/// Filters of one geometry that must stay identical.
struct Replicas {
    model: Model,
    /// Takes keys one at a time, under the model's eye.
    single: CuckooFilter,
    batched: Vec<CuckooFilter>,
    concurrent: Option<ConcurrentFilter>,
    snapshot: (CuckooFilter, Model),
}

impl Replicas {
    fn new(geometry: Geometry, seed: u64) -> Self {
        let single = CuckooFilter::from_bytes(&geometry.empty_file(seed)).expect("the reference's file opens");
        let on_backend = |backend: Backend| {
            let mut filter = single.clone();
            filter.set_backend(backend).expect("an available backend");
            let standard = (geometry.slots, geometry.sides) == (4, 2);
            assert_eq!(filter.backend(), if standard { backend } else { Backend::Scalar });
            filter
        };
        Self {
            model: Model::new(geometry),
            batched: Backend::available().map(on_backend).collect(),
            concurrent: (!geometry.semi_sorted).then(|| single.clone().into()),
            snapshot: (single.clone(), Model::new(geometry)),
            single,
        }
    }

    fn one_by_one<K: Key>(&mut self, verb: Verb, keys: &[K], hashes: &[u64]) -> Outcome {
        let Self { model, single, .. } = self;
        let mut outcome = Outcome::default();
        for (key, &hash) in keys.iter().zip(hashes) {
            let present = model.count(hash) > 0;
            let stored = match verb {
                Verb::Insert => single.insert(key).map(|()| true),
                Verb::InsertUnique => single.insert_unique(key).inspect(|&stored| assert_eq!(stored, !present)),
                Verb::Remove => {
                    assert_eq!(single.remove(key), model.remove(hash));
                    outcome.changed += usize::from(present);
                    continue;
                }
                _ => break,
            };
            match stored {
                Ok(false) => {}
                Ok(true) => {
                    model.insert(hash);
                    outcome.changed += 1;
                }
                Err(cause) => {
                    // The model's check shows that no entry was lost; a second try, that none moved.
                    let before = single.to_bytes();
                    model.check_refusal(&before, hash, cause);
                    assert_eq!(single.insert(key), Err(cause));
                    assert!(single.to_bytes() == before, "a refusal changed the table");
                    outcome.refusal = Some(cause);
                    break;
                }
            }
        }
        outcome.counts = hashes.iter().map(|&hash| model.count(hash)).collect();
        outcome.found = keys.iter().map(|key| single.contains(key)).collect();
        assert!(
            outcome.found.iter().zip(&outcome.counts).all(|(&found, &count)| found == (count > 0)),
            "single lookup"
        );
        outcome
    }

    /// The steps that act on a filter as a whole. It says whether a merge was refused.
    fn as_a_whole(&mut self, verb: Verb) -> bool {
        match verb {
            Verb::Reload => self.single = CuckooFilter::from_bytes(&self.single.to_bytes()).expect("it reopens"),
            Verb::Snapshot => self.snapshot = (self.single.clone(), self.model.clone()),
            Verb::Clear => {
                self.batched.iter_mut().chain([&mut self.single]).for_each(CuckooFilter::clear);
                self.concurrent.iter().for_each(ConcurrentFilter::clear);
                self.model.clear();
            }
            Verb::MergeSnapshot => {
                let (other, before) = (&self.snapshot.0, self.single.to_bytes());
                let merged = self.single.merge(other);
                self.batched.iter_mut().for_each(|filter| assert_eq!(filter.merge(other), merged));
                self.concurrent = self.concurrent.take().map(|shared| {
                    let mut filter = CuckooFilter::from(shared);
                    assert_eq!(filter.merge(other), merged);
                    filter.into()
                });
                match merged {
                    Ok(()) => self.model.merge(&self.snapshot.1),
                    Err(_) => assert!(self.single.to_bytes() == before, "a refused merge changed the table"),
                }
                return merged.is_err();
            }
            _ => {}
        }
        false
    }

    fn step(&mut self, verb: Verb, keys: &Keys) -> (Outcome, bool) {
        let merge_refused = self.as_a_whole(verb);
        let hashes = keys.hashes(self.single.seed());
        let expected = with_keys!(keys, |keys| self.one_by_one(verb, keys, &hashes));
        let file = self.single.to_bytes();
        self.model.check_file(&file);
        for filter in &mut self.batched {
            assert_eq!(in_batches!(filter, verb, keys), expected, "{verb:?} on {}", filter.backend());
            assert!(filter.to_bytes() == file, "{verb:?} left other bytes on {}", filter.backend());
        }
        if let Some(filter) = &self.concurrent {
            assert_eq!(in_batches!(filter, verb, keys), expected, "{verb:?} on the concurrent filter");
            assert!(filter.to_bytes() == file, "{verb:?} left other bytes in the concurrent filter");
        }
        let refused = merge_refused || expected.refusal.is_some();
        (expected, refused)
    }
}

/// Replays a configuration and a sequence of operations.
pub fn operations(data: &[u8]) {
    use Verb::*;
    let mut input = Input::new(data);
    let (geometry, seed) = (input.geometry(), input.word());
    let mut replicas = Replicas::new(geometry, seed);
    let mut other_layout =
        (geometry.slots == 4).then(|| Replicas::new(Geometry { semi_sorted: !geometry.semi_sorted, ..geometry }, seed));
    for _ in 0..MOST_STEPS {
        if input.is_empty() {
            break;
        }
        let rare = input.pick(&[Look, Reload, Snapshot, Snapshot, MergeSnapshot, MergeSnapshot, Clear]);
        let (verb, keys) =
            (input.pick(&[Insert, Insert, Insert, InsertUnique, Remove, Remove, Look, rare]), input.keys());
        let (outcome, refused) = replicas.step(verb, &keys);
        other_layout.take_if(|other| {
            let (other_outcome, other_refused) = other.step(verb, &keys);
            assert!(refused || other_refused || outcome == other_outcome, "the layouts disagree on {verb:?}");
            refused || other_refused
        });
    }
    let mut packed = Model::new(Geometry { semi_sorted: false, ..geometry });
    packed.merge(&replicas.model);
    packed.check_file(&ConcurrentFilter::from(replicas.single).to_bytes());
}
