//! Replaying steps on filters that must stay identical: one that takes keys one at a time under the
//! model's eye, and one that takes them in batches.

use coucal::{AnyFilter, AnyView, Backend, BatchError, ConcurrentFilter, ConcurrentGrowingFilter};
use coucal::{Filter, FilterMut, InsertError, Key, Layout, Prehashed, Remove};

use crate::keys::{KeyRun, KeyVisitor};
use crate::models::{Copies, Model};
use crate::spellings;
use crate::steps::{Step, Verb, Via};

/// A run ends once its steps have had this many keys, so that long inputs cannot make the fuzzer slow.
const MOST_KEYS: usize = 1500;

/// Evaluates `$body` on the filter inside an `AnyFilter`, which is of a kind that has a model.
macro_rules! on_own_type {
    ($any:expr, |$filter:ident| $body:expr) => {
        match $any {
            AnyFilter::Cuckoo($filter) => $body,
            AnyFilter::Growing($filter) => $body,
            AnyFilter::Blocked($filter) => $body,
            other => unreachable!("there is no model of a {} filter", other.kind()),
        }
    };
}

/// The keys of a step.
pub(crate) trait KeySource {
    fn key_count(&self) -> usize;
    fn apply(&self, replicas: &mut Replicas, verb: Verb, via: Via);
}

impl KeySource for KeyRun {
    fn key_count(&self) -> usize {
        self.length
    }

    fn apply(&self, replicas: &mut Replicas, verb: Verb, via: Via) {
        let (seed, key_type) = (replicas.seed(), replicas.single.key_type());
        self.visit(seed, key_type, (&mut *replicas, verb, via));
        if let Some(text) = spellings::invalid(key_type, self.length) {
            replicas.check_invalid(text);
        }
    }
}

impl KeyVisitor for (&mut Replicas, Verb, Via) {
    fn visit<K: Key>(self, keys: &[K], hashes: &[u64]) {
        self.0.apply(self.1, self.2, keys, hashes);
    }
}

/// What a step's changes returned.
#[derive(Debug, Default, PartialEq, Eq)]
struct Outcome {
    /// Keys stored or removed.
    changed: usize,
    /// The position of the key that was refused, and why.
    refusal: Option<(usize, InsertError)>,
}

fn change_in_batch<K: Key>(filter: &mut impl Remove, verb: Verb, via: Via, keys: &[K]) -> Outcome {
    let refusal = |outcome: Result<(), BatchError>| outcome.err().map(|error| (error.inserted, error.cause));
    match verb {
        Verb::Insert => {
            let refusal =
                refusal(if via == Via::OtherForms { filter.insert_iter(keys) } else { filter.insert_many(keys) });
            Outcome { changed: refusal.map_or(keys.len(), |(position, _)| position), refusal }
        }
        Verb::InsertUnique => {
            let mut stored = vec![false; keys.len()];
            let refusal = refusal(filter.insert_unique_many(keys, &mut stored));
            Outcome { changed: stored.into_iter().filter(|&stored| stored).count(), refusal }
        }
        Verb::Remove if via == Via::OtherForms => Outcome { changed: filter.remove_iter(keys), refusal: None },
        Verb::Remove => Outcome { changed: filter.remove_many(keys), refusal: None },
        Verb::Look => Outcome::default(),
    }
}

/// Checks a batch lookup. The answers start out wrong, so that one that is skipped shows.
pub(crate) fn check_batch<K: Key>(filter: &impl Filter, keys: &[K], expected: &[bool], what: impl std::fmt::Display) {
    let mut found: Vec<bool> = expected.iter().map(|found| !found).collect();
    filter.contains_many(keys, &mut found);
    assert!(found == expected, "batch lookup on {what}");
}

fn check_other_forms<K: Key>(filter: &AnyFilter, keys: &[K], expected: &[bool]) {
    let (mut rows, mut bitmap) = (Vec::new(), vec![0xff; keys.len().div_ceil(8)]);
    filter.select(keys, &mut rows);
    filter.contains_bitmap(keys, &mut bitmap);
    assert!(rows.into_iter().eq((0..keys.len() as u32).filter(|&row| expected[row as usize])), "select");
    assert!(
        (0..8 * bitmap.len()).all(|at| (bitmap[at / 8] >> (at % 8) & 1 == 1) == (expected.get(at) == Some(&true))),
        "bitmap"
    );
    assert!(filter.contains_iter(keys).eq(expected.iter().copied()), "contains_iter");
}

fn set_backend(filter: &mut AnyFilter, backend: Backend) {
    filter.set_backend(backend).expect("an available backend");
}

/// A copy for threads to share, if the filter is a growing one with the layout that they use.
fn shared_growing(filter: &AnyFilter) -> Option<ConcurrentGrowingFilter> {
    match filter {
        AnyFilter::Growing(plain) if plain.layout() == Layout::Packed => Some(plain.clone().into()),
        _ => None,
    }
}

pub(crate) struct Replicas {
    model: Box<dyn Model>,
    /// The hashes that are in the filter. Removing a false positive takes out the key that it collides with.
    held: Copies<u64>,
    single: AnyFilter,
    batched: AnyFilter,
    snapshot: (AnyFilter, Copies<u64>),
    /// Those that run different code on this filter. Each looks up every batch, and they take turns at writing.
    backends: Vec<Backend>,
    writes: usize,
}

impl Replicas {
    pub(crate) fn new(empty_file: &[u8], mut model: Box<dyn Model>) -> Self {
        let mut single = AnyFilter::from_bytes(empty_file).expect("the empty file opens");
        set_backend(&mut single, Backend::Scalar);
        model.follow(&Copies::default(), empty_file);
        let mut backends: Vec<Backend> = Backend::available().collect();
        if matches!(&single, AnyFilter::Cuckoo(filter) if (filter.slots_per_bucket(), filter.candidates()) != (4, 2)) {
            // Other shapes have no vector scan, so only the narrowest and the widest backend differ.
            backends.drain(1..backends.len().max(2) - 1);
        }
        Self {
            backends,
            model,
            held: Copies::default(),
            batched: single.clone(),
            snapshot: (single.clone(), Copies::default()),
            single,
            writes: 0,
        }
    }

    pub(crate) fn seed(&self) -> u64 {
        self.single.seed()
    }

    /// Text that is not of the key type is absent, and cannot be inserted or removed.
    fn check_invalid(&mut self, text: &str) {
        let (len, filter) = (self.batched.len(), &mut self.batched);
        assert!(matches!(filter.insert(text), Err(InsertError::InvalidKey(_))), "{text:?} was inserted");
        assert!(filter.insert_many(&[text]).is_err() && filter.insert_unique(text).is_err());
        check_batch(filter, &[text], &[false], "text that does not parse");
        assert!(
            !filter.contains(text)
                && filter.remove(text) == Ok(false)
                && filter.remove_many(&[text]) == Ok(0)
                && filter.len() == len
        );
    }

    fn remove_one(&mut self, key: impl Key, hash: u64) -> bool {
        let is_false_positive = self.held.count(hash) == 0 && self.model.count(hash) != 0;
        let before: Vec<(u64, usize)> = self
            .held
            .0
            .keys()
            .take(if is_false_positive { usize::MAX } else { 0 })
            .map(|&held| (held, self.model.count(held)))
            .collect();
        let removed = self.model.remove(hash);
        assert_eq!(self.single.remove(key), Ok(removed), "remove");
        let victim = before.into_iter().find(|&(held, copies)| self.model.count(held) < copies);
        self.held.remove(victim.map_or(hash, |(held, _)| held));
        removed
    }

    fn change_one_by_one<K: Key>(&mut self, verb: Verb, keys: &[K], hashes: &[u64]) -> Outcome {
        let mut outcome = Outcome::default();
        for (position, (key, &hash)) in keys.iter().zip(hashes).enumerate() {
            let stored = match verb {
                Verb::Insert => self.single.insert(key).map(|()| true),
                Verb::InsertUnique => {
                    self.single.insert_unique(key).inspect(|&stored| assert_eq!(stored, self.model.count(hash) == 0))
                }
                Verb::Remove => {
                    outcome.changed += usize::from(self.remove_one(key, hash));
                    continue;
                }
                Verb::Look => break,
            };
            match stored {
                Ok(false) => {}
                Ok(true) => {
                    self.model.insert(hash, &self.single);
                    self.held.add(hash, 1);
                    outcome.changed += 1;
                }
                Err(cause) => {
                    // The batched filter has not had this step yet, so it can be brought to just before the refusal.
                    let mut before = self.batched.clone();
                    assert_eq!(
                        on_own_type!(&mut before, |filter| change_in_batch(
                            filter,
                            verb,
                            Via::Slices,
                            &keys[..position]
                        ))
                        .refusal,
                        None
                    );
                    assert!(self.single == before, "a refusal changed the filter");
                    self.model.check_refusal(&self.single, hash, cause);
                    return Outcome { refusal: Some((position, cause)), ..outcome };
                }
            }
        }
        outcome
    }

    /// Changes the batched filter, and checks the lookups of a shared one while it is one.
    fn change_batched<K: Key>(
        &mut self,
        verb: Verb,
        via: Via,
        keys: &[K],
        counts: &[usize],
        expected: &[bool],
    ) -> Outcome {
        self.writes += 1;
        set_backend(&mut self.batched, self.backends[(self.writes + keys.len()) % self.backends.len()]);
        let outcome;
        match &mut self.batched {
            AnyFilter::Cuckoo(plain) if via == Via::SharedFilter && plain.layout() == Layout::Packed => {
                let shared = ConcurrentFilter::from(plain.clone());
                outcome = change_in_batch(&mut &shared, verb, via, keys);
                check_batch(&shared, keys, expected, "the shared filter");
                assert!(
                    keys.iter().zip(counts).all(|(key, &count)| shared.count(key) == count),
                    "count in the shared filter"
                );
                *plain = shared.into();
            }
            AnyFilter::Growing(plain) if via == Via::SharedFilter && plain.layout() == Layout::Packed => {
                let shared = ConcurrentGrowingFilter::from(plain.clone());
                // With a snapshot alive, writers copy each segment before they change it.
                let _snapshot = keys.len().is_multiple_of(2).then(|| shared.snapshot());
                outcome = change_in_batch(&mut &shared, verb, via, keys);
                check_batch(&shared, keys, expected, "the shared filter");
                assert!(
                    keys.iter().zip(counts).all(|(key, &count)| shared.count(key) == count),
                    "count in the shared filter"
                );
                *plain = shared.into();
            }
            filter => outcome = on_own_type!(filter, |filter| change_in_batch(filter, verb, via, keys)),
        }
        outcome
    }

    pub(crate) fn apply<K: Key>(&mut self, verb: Verb, via: Via, keys: &[K], hashes: &[u64]) {
        if verb == Verb::Remove && !self.model.allows_any_removal() {
            return self.remove_held(via, hashes.iter().copied());
        }
        self.apply_as_given(verb, via, keys, hashes);
    }

    /// Removes a copy of each key that has one.
    fn remove_held(&mut self, via: Via, hashes: impl Iterator<Item = u64>) {
        let mut taken = Copies::default();
        let hashes: Vec<u64> = hashes
            .filter(|&hash| (taken.count(hash) < self.held.count(hash)).then(|| taken.add(hash, 1)).is_some())
            .collect();
        self.apply_as_given(Verb::Remove, via, &hashes.iter().copied().map(Prehashed).collect::<Vec<_>>(), &hashes);
    }

    fn apply_as_given<K: Key>(&mut self, verb: Verb, via: Via, keys: &[K], hashes: &[u64]) {
        let outcome = self.change_one_by_one(verb, keys, hashes);
        let counts: Vec<usize> = hashes.iter().map(|&hash| self.model.count(hash)).collect();
        let expected: Vec<bool> = counts.iter().map(|&count| count > 0).collect();
        for ((key, &hash), &copies) in keys.iter().zip(hashes).zip(&counts) {
            assert_eq!(
                (self.single.contains(key), on_own_type!(&self.single, |filter| filter.count(Prehashed(hash)))),
                (copies > 0, copies),
                "single lookup"
            );
        }
        assert_eq!(self.change_batched(verb, via, keys, &counts, &expected), outcome, "{verb:?} in a batch");
        assert!(verb == Verb::Look || self.batched == self.single, "{verb:?} in a batch left other bytes");
        for &backend in &self.backends {
            set_backend(&mut self.batched, backend);
            check_batch(&self.batched, keys, &expected, backend);
        }
        match via {
            Via::OtherForms => check_other_forms(&self.batched, keys, &expected),
            Via::View => {
                check_batch(&AnyView::new(self.batched.to_bytes()).expect("it opens"), keys, &expected, "a view")
            }
            Via::Slices | Via::SharedFilter => {}
        }
    }

    /// Changes both filters as a whole, and checks the result against the keys that they must hold.
    /// At every other write, a growing filter's shared form must come to the same bytes through `change_shared`.
    fn change_whole(&mut self, change: impl Fn(&mut AnyFilter), change_shared: impl FnOnce(&ConcurrentGrowingFilter)) {
        self.model.check_file(&self.held, &self.single.to_bytes());
        let shared = self.writes.is_multiple_of(2).then(|| shared_growing(&self.single)).flatten();
        change(&mut self.single);
        change(&mut self.batched);
        assert!(self.batched == self.single, "the same change left other bytes");
        if let Some(shared) = shared {
            change_shared(&shared);
            assert!(shared.to_bytes() == self.single.to_bytes(), "the change left other bytes in a shared filter");
        }
    }

    fn merge_snapshot(&mut self) {
        let (before, (other, its_keys)) = (self.single.clone(), self.snapshot.clone());
        let is_accepted = std::cell::Cell::new(false);
        self.change_whole(
            |filter| is_accepted.set(filter.merge(&other).is_ok()),
            |shared| {
                assert_eq!(shared.merge(&shared_growing(&other).expect("the same kind")).is_ok(), is_accepted.get())
            },
        );
        assert!(is_accepted.get() || self.single == before, "a refused merge changed the filter");
        if let (AnyFilter::Cuckoo(ours), AnyFilter::Cuckoo(theirs)) = (before.clone(), other) {
            let (shared, len) = (ConcurrentFilter::from(ours), before.len());
            let added = shared.merge(&theirs.into()).map_or(0, |()| its_keys.total());
            assert!(
                shared.len() == len + added
                    && its_keys.0.keys().all(|&hash| added == 0 || shared.contains(Prehashed(hash)))
            );
        }
        its_keys.0.into_iter().filter(|_| is_accepted.get()).for_each(|(hash, copies)| self.held.add(hash, copies));
    }

    fn step(&mut self, step: &Step<impl KeySource>) {
        match step {
            Step::Keys(verb, via, keys) => return keys.apply(self, *verb, *via),
            Step::RemoveEvery(stride) => {
                let hashes: Vec<u64> = self.held.0.keys().copied().step_by(*stride).collect();
                return self.remove_held(Via::Slices, hashes.into_iter());
            }
            Step::Reload => return self.batched = AnyFilter::from_bytes(&self.batched.to_bytes()).expect("it reopens"),
            Step::Snapshot => return self.snapshot = (self.single.clone(), self.held.clone()),
            Step::MergeSnapshot => self.merge_snapshot(),
            Step::Shrink => {
                if !self.single.kind().can_grow() {
                    return;
                }
                let before = self.single.size_in_bytes();
                self.change_whole(AnyFilter::shrink_to_fit, ConcurrentGrowingFilter::shrink_to_fit);
                assert!(self.single.size_in_bytes() <= before, "shrinking made the filter larger");
            }
            Step::Clear => {
                self.change_whole(FilterMut::clear, ConcurrentGrowingFilter::clear);
                self.held = Copies::default();
            }
        }
        self.model.follow(&self.held, &self.single.to_bytes());
    }
}

/// Replays steps, and gives the filter and the hashes that it then holds.
pub(crate) fn replay(mut replicas: Replicas, steps: &[Step<impl KeySource>]) -> (AnyFilter, Copies<u64>) {
    let mut keys_seen = 0;
    for step in steps {
        keys_seen +=
            if let Step::Keys(_, _, keys) = step { keys.key_count() + 4 } else { replicas.single.len() / 2 + 20 };
        if keys_seen > MOST_KEYS {
            break;
        }
        replicas.step(step);
        if let AnyFilter::Growing(filter) = &replicas.single {
            assert!(filter.size_in_bytes() <= filter.memory_limit().unwrap_or(usize::MAX));
            assert!(filter.expected_false_positive_rate() <= filter.false_positive_rate());
        }
    }
    replicas.model.check_file(&replicas.held, &replicas.single.to_bytes());
    (replicas.single, replicas.held)
}
