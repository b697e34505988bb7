//! What must hold for a growing filter whatever it has been through. The histories are seeded, and longer than the
//! exact model could follow. Each runs on a plain filter and on a shared one, which must come to the same bytes.

use std::collections::VecDeque;

use coucal::{ConcurrentGrowingFilter, GrowingBuilder, GrowingFilter, InsertError, Key, MergeError};

struct Dice(u64);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        self.0 += 1;
        (self.0.stable_hash(7) % bound as u64) as usize
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    fn settings(&mut self) -> GrowingBuilder {
        let builder = GrowingFilter::builder().capacity(self.pick(&[1, 100, 3000]));
        let builder = builder.false_positive_rate(self.pick(&[0.3, 0.001, 0.001, 1e-5]));
        match self.pick(&[None, None, Some(0), Some(5000)]) {
            Some(keys) => builder.grow_to(keys),
            None => builder,
        }
    }
}

struct History {
    plain: GrowingFilter,
    shared: ConcurrentGrowingFilter,
    /// Oldest first, with one element for each copy.
    held: VecDeque<u64>,
    next_key: u64,
}

impl History {
    /// Segments split early, so that a short history has many.
    fn new(filter: &GrowingFilter, first_key: u64) -> Self {
        let mut file = filter.to_bytes();
        coucal_diff::reference::growing::set_split_entries(&mut file, 2000);
        let plain = GrowingFilter::from_bytes(&file).unwrap();
        Self { shared: plain.clone().into(), plain, held: VecDeque::new(), next_key: first_key }
    }

    fn insert(&mut self, key: u64) -> Result<(), InsertError> {
        let outcome = self.plain.insert(key);
        assert_eq!(self.shared.insert(key), outcome);
        outcome.map(|()| self.held.push_back(key))
    }

    fn insert_new(&mut self) -> Result<(), InsertError> {
        self.next_key += 1;
        self.insert(self.next_key)
    }

    fn remove(&mut self, oldest: bool) {
        if let Some(key) = if oldest { self.held.pop_front() } else { self.held.pop_back() } {
            assert!(self.plain.remove(key) && self.shared.remove(key));
        }
    }

    /// Phases of growth, repeats, draining and churn. A refusal ends its phase, and is shown to `refused`.
    fn live(&mut self, dice: &mut Dice, mut refused: impl FnMut(&Self)) {
        for _ in 0..6 {
            let (length, phase) = (dice.pick(&[300, 4000, 20_000]), dice.below(6));
            let mut step = || match phase {
                0 | 1 => self.insert_new(),
                2 if !self.held.is_empty() => self.insert(self.held[dice.below(self.held.len())]),
                2 => Ok(()),
                _ => {
                    self.remove(phase != 3);
                    if phase == 5 { self.insert_new() } else { Ok(()) }
                }
            };
            if let Some(cause) = (0..length).find_map(|_| step().err()) {
                assert_eq!(cause, InsertError::MemoryLimit);
                refused(self);
            }
            assert!(self.plain.to_bytes() == self.shared.to_bytes());
            assert!(self.plain.size_in_bytes() <= self.plain.memory_limit().unwrap_or(usize::MAX));
            assert_eq!(self.plain.size_in_bytes(), self.shared.size_in_bytes());
        }
    }
}

fn each_history(check: impl Fn(&mut Dice)) {
    for case in 0..24 {
        println!("history {case}");
        check(&mut Dice(case << 32));
    }
}

#[test]
fn an_insert_is_refused_only_if_the_keys_need_the_memory() {
    let refusals = std::cell::Cell::new(0);
    each_history(|dice| {
        let mut empty = dice.settings().build().unwrap();
        let spare = dice.pick(&[2000, 15_000, 50_000]);
        empty.set_memory_limit(Some(empty.size_in_bytes() + spare));
        History::new(&empty, 0).live(dice, |history| {
            refusals.set(refusals.get() + 1);
            // A filter with no past does not hold these keys and a quarter more.
            let (mut fresh, keys) = (History::new(&empty, 0).plain, Vec::from(history.held.clone()));
            let more = Vec::from_iter((1 << 40..).take(keys.len() / 4 + 50));
            assert!(fresh.insert_many(&[keys, more].concat()).is_err(), "{:?}", history.plain);
        });
    });
    assert!(refusals.get() > 20);
}

#[test]
fn after_steady_churn_the_memory_depends_on_the_keys_that_are_held() {
    each_history(|dice| {
        let empty = dice.settings().build().unwrap();
        let (mut history, steady) = (History::new(&empty, 0), dice.pick(&[10, 2500, 8000]));
        history.live(dice, |_| unreachable!());
        while !history.held.is_empty() && history.held.len() > steady {
            history.remove(true);
        }
        while history.held.len() < steady {
            history.insert_new().unwrap();
        }
        for _ in 0..3 * steady {
            history.remove(true);
            history.insert_new().unwrap();
        }
        let mut fresh = History::new(&empty, 0).plain;
        fresh.insert_many(history.held.make_contiguous()).unwrap();
        assert!(history.plain.to_bytes() == history.shared.to_bytes() && history.plain.layers() <= fresh.layers());
        assert!(history.plain.size_in_bytes() <= fresh.size_in_bytes() * 3 / 2 + 500, "{:?} {fresh:?}", history.plain);
    });
}

#[test]
fn filters_merge_in_any_order_or_the_error_says_what_to_set() {
    let outcomes = std::cell::Cell::new([0, 0]);
    each_history(|dice| {
        let builder = dice.settings();
        let [first, second] = [0, 1 << 32].map(|first_key| {
            let mut history = History::new(&builder.clone().build().unwrap(), first_key);
            history.live(dice, |_| unreachable!());
            // Some are the work of an earlier merge, which has used up most of the rate.
            let mut more = History::new(&builder.clone().build().unwrap(), first_key + (1 << 31));
            (0..dice.pick(&[0, 4000])).for_each(|_| more.insert_new().unwrap());
            if history.plain.merge(&more.plain).and(history.shared.merge(&more.shared)).is_ok() {
                history.held.extend(more.held);
            }
            history
        });
        let [merged, other_way] = [(&first, &second), (&second, &first)].map(|(ours, theirs)| {
            let (mut merged, shared) = (ours.plain.clone(), ours.shared.clone());
            let outcome = merged.merge(&theirs.plain);
            assert!(shared.merge(&theirs.shared) == outcome && shared.to_bytes() == merged.to_bytes());
            outcome.map(|()| merged)
        });
        assert_eq!(merged.as_ref().err(), other_way.as_ref().err());
        let mut counts = outcomes.get();
        counts[usize::from(merged.is_err())] += 1;
        outcomes.set(counts);
        let mut merged = merged.unwrap_or_else(|error| {
            let MergeError::GrowTo { keys } = error else { panic!("{error}") };
            let [mut ours, theirs] = [&first, &second].map(|history| {
                let mut again = builder.clone().grow_to(keys as usize).build().unwrap();
                again.insert_many(&Vec::from(history.held.clone())).unwrap();
                again
            });
            ours.merge(&theirs).unwrap();
            ours
        });
        merged.insert_many(&Vec::from_iter(1 << 40..(1 << 40) + 20_000u64)).unwrap();
        let mut merged = GrowingFilter::from_bytes(&merged.to_bytes()).unwrap();
        assert!(merged.expected_false_positive_rate() <= merged.false_positive_rate());
        assert!(first.held.iter().chain(&second.held).all(|key| merged.remove(key)) && merged.len() == 20_000);
    });
    assert!(outcomes.get().iter().all(|&count| count > 0), "{outcomes:?}");
}
