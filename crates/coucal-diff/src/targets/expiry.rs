//! An expiring filter under bursts and jumps of time, against a model that has a clock.
//!
//! Which table takes a key is the filter's choice. So the model keeps every insert, and the file must account for each
//! one that is live, and hold nothing else. The file then predicts every answer, false positives too.

use std::collections::BTreeSet;
use std::time::Duration;

use arbitrary::{Arbitrary, Unstructured};
use coucal::{AnyView, Backend, ExpiringFilter, FilterMut, InsertError, Key};

use super::{Target, until_the_end};
use crate::keys::{edgy_word, pick};
use crate::reference::expiring;
use crate::replicas::check_batch;

/// A run ends once its steps have had this many keys, so that long inputs cannot make the fuzzer slow.
const MOST_KEYS: usize = 2500;

#[derive(Arbitrary, Debug)]
struct Keys {
    first: u8,
    #[arbitrary(with = |bytes: &mut Unstructured<'_>| pick(bytes, &[1, 1, 3, 10, 10, 40, 40, 150, 500]))]
    count: u64,
}

impl Keys {
    fn words(&self) -> Vec<u64> {
        (8 * u64::from(self.first)..).take(self.count as usize).collect()
    }
}

#[derive(Arbitrary, Debug)]
enum Step {
    Insert(Keys),
    InsertUnique(Keys),
    InsertAllOrNone(Keys),
    /// The lifetime is in 200ths of the window, and so may be too long.
    InsertFor(Keys, u8),
    /// By 24ths of the window. Sixteen ticks are 32 of those.
    Wait(#[arbitrary(with = |bytes: &mut Unstructured<'_>| pick(bytes, &[1, 1, 2, 2, 3, 6, 13, 25, 32, 1 << 22]))] u64),
    /// A key in each of this many ticks.
    Trickle(#[arbitrary(with = |bytes: &mut Unstructured<'_>| bytes.int_in_range(1..=18))] u64),
    SetBack,
    Reload,
    Snapshot,
    MergeSnapshot,
}

/// Operations on an expiring filter.
#[derive(Arbitrary, Debug)]
pub struct Expiry {
    #[arbitrary(with = |bytes: &mut Unstructured<'_>| pick(bytes, &[0, 10, 100, 600]))]
    capacity: usize,
    #[arbitrary(with = |bytes: &mut Unstructured<'_>| pick(bytes, &[0.9, 0.1, 0.01, 0.001, 0.001, 1e-5, 1e-6]))]
    rate: f64,
    #[arbitrary(with = |bytes: &mut Unstructured<'_>| pick(bytes, &[1001, 12_000, 600_000_000_000]))]
    window_nanoseconds: u64,
    #[arbitrary(with = |bytes: &mut Unstructured<'_>| pick(bytes, &[None, None, None, Some(0), Some(700), Some(3000)]))]
    spare_memory: Option<usize>,
    #[arbitrary(with = edgy_word)]
    seed: u64,
    #[arbitrary(with = until_the_end)]
    steps: Vec<Step>,
}

#[derive(Clone)]
struct Run {
    single: ExpiringFilter,
    batched: ExpiringFilter,
    now: u64,
    /// Each stored key, and the time until which it must be found.
    stored: BTreeSet<(u64, u64)>,
}

impl Run {
    fn window(&self) -> u64 {
        self.single.window().as_nanos() as u64
    }

    fn advance_to(&mut self, time: u64) {
        self.single.advance_to(Duration::from_nanos(time)).expect("it is in range");
        self.batched.advance_to(Duration::from_nanos(time)).expect("it is in range");
        self.now = self.now.max(time);
    }

    /// Inserts one key at a time, and gives which were stored and why it stopped.
    fn insert_singly(&mut self, keys: &[u64], unique: bool) -> (Vec<bool>, Option<InsertError>) {
        let mut stored = Vec::new();
        for &key in keys {
            let was_present = self.single.contains(key);
            match if unique { self.single.insert_unique(key) } else { self.single.insert(key).map(|()| true) } {
                Ok(is_stored) => stored.push(is_stored),
                Err(cause) => return (stored, Some(cause)),
            }
            assert_eq!(stored.last(), Some(&(!unique || !was_present)), "insert_unique");
            self.stored.extend((!unique || !was_present).then_some((key, self.now + self.window())));
        }
        (stored, None)
    }

    fn insert(&mut self, keys: &[u64], unique: bool) {
        let (expected, refusal) = self.insert_singly(keys, unique);
        assert!(refusal != Some(InsertError::MemoryLimit) || self.single.memory_limit().is_some());
        let mut stored = vec![true; keys.len()];
        let outcome =
            if unique { self.batched.insert_unique_many(keys, &mut stored) } else { self.batched.insert_many(keys) };
        assert_eq!(
            outcome.err().map(|error| (error.inserted, error.cause)),
            refusal.map(|cause| (expected.len(), cause))
        );
        assert!(stored[..expected.len()] == expected, "a batch stored other keys");
        if let Some(&refused) = keys.get(expected.len()) {
            assert!(
                self.single.insert(refused).is_err() && self.single == self.batched,
                "a refusal changed the filter"
            );
        }
    }

    fn insert_for(&mut self, key: u64, lifetime: u64) {
        let [outcome, batched] =
            [&mut self.single, &mut self.batched].map(|filter| filter.insert_for(key, Duration::from_nanos(lifetime)));
        assert!(outcome == batched && (outcome == Err(InsertError::LifetimeTooLong)) == (lifetime > self.window()));
        self.stored.extend(outcome.ok().map(|()| (key, self.now + lifetime)));
    }

    fn merge(&mut self, other: &Self) {
        let [outcome, batched] = [&mut self.single, &mut self.batched].map(|filter| filter.merge(&other.single));
        assert_eq!(outcome, batched);
        self.stored.extend(other.stored.iter().filter(|_| outcome.is_ok()));
    }

    fn check(&mut self, backend: Backend) {
        let (file, seed, window) = (self.single.to_bytes(), self.single.seed(), self.window());
        assert!(self.batched.to_bytes() == file, "batches left other bytes");
        let (tables, tick_length) = (expiring::tables(&file), expiring::tick_length(&file));
        self.stored.retain(|&(_, until)| until + window / 8 >= self.now);
        for &(key, until) in self.stored.iter().filter(|&&(_, until)| until >= self.now) {
            assert!(
                expiring::expiry(&tables, key.stable_hash(seed)) > Some(until / tick_length),
                "key {key} leaves early"
            );
        }
        for table in &tables {
            let ends = BTreeSet::from_iter(
                self.stored.iter().map(|&(key, until)| (table.hash_space.tag(key.stable_hash(seed)), until)),
            );
            for (&tag, expiry) in &table.entries {
                let gone = expiry * tick_length;
                let reason = ends.range((tag, gone.saturating_sub(window / 8))..(tag, gone)).next();
                assert!(reason.is_some(), "an entry stays too long, or has come back");
            }
        }
        assert_eq!(self.single.len(), tables.iter().map(|table| table.entries.len()).sum(), "len");
        assert!(self.single.expected_false_positive_rate() <= self.single.false_positive_rate());
        assert!(self.single.size_in_bytes() <= self.single.memory_limit().unwrap_or(usize::MAX));

        let keys = Vec::from_iter((0..2500u64).step_by(17));
        let expected =
            Vec::from_iter(keys.iter().map(|key| expiring::expiry(&tables, key.stable_hash(seed)).is_some()));
        assert!(keys.iter().map(|key| self.single.contains(key)).eq(expected.iter().copied()), "single lookup");
        self.batched.set_backend(backend).expect("an available backend");
        check_batch(&self.batched, &keys, &expected, backend);
        check_batch(&AnyView::new(&file).expect("it opens"), &keys, &expected, "a view");
    }
}

impl Target for Expiry {
    fn check(&self) {
        let builder = ExpiringFilter::builder().window(Duration::from_nanos(self.window_nanoseconds)).manual_clock();
        let mut filter =
            builder.capacity(self.capacity).false_positive_rate(self.rate).seed(self.seed).build().expect("in range");
        filter.set_memory_limit(self.spare_memory.map(|spare| filter.size_in_bytes() + spare));
        let mut run = Run { batched: filter.clone(), single: filter, now: 0, stored: BTreeSet::new() };
        let (mut snapshot, mut keys_seen, window) = (run.clone(), 0, self.window_nanoseconds);
        for (step, backend) in self.steps.iter().zip(Backend::available().cycle()) {
            match step {
                Step::Insert(keys) => run.insert(&keys.words(), false),
                Step::InsertUnique(keys) => run.insert(&keys.words(), true),
                Step::InsertAllOrNone(keys) => {
                    let [outcome, _] =
                        [&mut run.single, &mut run.batched].map(|filter| filter.insert_all(&keys.words()));
                    run.stored.extend(
                        keys.words().into_iter().filter(|_| outcome.is_ok()).map(|key| (key, run.now + window)),
                    );
                }
                Step::InsertFor(keys, share) => {
                    keys.words().into_iter().for_each(|key| run.insert_for(key, window * u64::from(*share) / 200));
                }
                Step::Wait(parts) => run.advance_to(run.now + window / 24 * parts),
                Step::Trickle(ticks) => (0..*ticks).for_each(|key| {
                    run.advance_to(run.now + window / 12);
                    run.insert(&[17 * key], false);
                }),
                Step::SetBack => run.advance_to(run.now / 2),
                Step::Reload => run.batched = ExpiringFilter::from_bytes(&run.batched.to_bytes()).expect("it reopens"),
                Step::Snapshot => snapshot = run.clone(),
                Step::MergeSnapshot => run.merge(&snapshot),
            }
            run.check(backend);
            keys_seen += 40 + run.single.size_in_bytes() / 100 + run.stored.len() / 10;
            if keys_seen > MOST_KEYS {
                break;
            }
        }
    }
}
