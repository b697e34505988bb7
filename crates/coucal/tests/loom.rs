//! Interleavings of a reader and a writer, on the real code. `ci/threads` builds this with `--cfg loom`.
#![cfg(loom)]

use coucal::{ConcurrentFilter, ConcurrentGrowingFilter, CuckooFilter, GrowingFilter, Key, Prehashed};
use loom::sync::Arc;

/// The slot that holds a key's entry, in a saved table whose slots have `width` bits and end with the key's low `bits`.
fn slot_in(table: &[u8], width: usize, bits: usize, key: Prehashed) -> usize {
    let bit = |at: usize| u64::from(table[at / 8] >> (at % 8) & 1);
    (0..).find(|slot| (0..bits).all(|at| bit(slot * width + at) == key.0 >> at & 1)).unwrap()
}

fn slot_of(filter: &CuckooFilter, key: Prehashed) -> usize {
    let bits = filter.fingerprint_bits() as usize;
    slot_in(&filter.to_bytes()[96..], bits, bits, key)
}

/// The same, in a growing filter of one segment. The offsets and the width are those of `docs/format.md`.
fn slot_in_segment(filter: &GrowingFilter, key: Prehashed) -> usize {
    let file = filter.to_bytes();
    let [groups, bits, its_groups] =
        [120, 136, 148].map(|at| u32::from_le_bytes(file[at..at + 4].try_into().unwrap()) as usize);
    let extra = (0..).find(|extra| its_groups << (extra + 16) >= groups * 65537).unwrap();
    slot_in(&file[168..], bits + extra, bits, key)
}

/// A crowded filter, a key in it, and a key whose insert moves the first between two slots that `is_wanted` accepts.
fn about_to_move(bits: u32, is_wanted: impl Fn(usize, usize) -> bool) -> (CuckooFilter, Prehashed, Prehashed) {
    for seed in 0.. {
        let key = |n: u64| Prehashed(n.stable_hash(seed) << 16 | n);
        let mut filter = CuckooFilter::builder().capacity(1).fingerprint_bits(bits).build().unwrap();
        for next in 1.. {
            let before = filter.clone();
            if filter.insert(key(next)).is_err() {
                break;
            }
            let moves = (1..next).map(key).map(|old| (old, slot_of(&before, old), slot_of(&filter, old)));
            if let Some((moved, ..)) = { moves }.find(|&(_, from, to)| from != to && is_wanted(from, to)) {
                return (before, moved, key(next));
            }
        }
    }
    unreachable!()
}

/// Something that a thread does to the filter.
trait Role<S>: Fn(&S) + Copy + Send + Sync + 'static {}
impl<S, F: Fn(&S) + Copy + Send + Sync + 'static> Role<S> for F {}

/// The search for a free slot needs more stack than loom gives by default.
fn spawn<S: Send + Sync + 'static>(filter: Arc<S>, role: impl Role<S>) -> loom::thread::JoinHandle<()> {
    loom::thread::Builder::new().stack_size(1 << 17).spawn(move || role(&filter)).unwrap()
}

/// Explores every schedule with up to `preemptions` forced switches, and every stale read that the memory model allows.
fn race<P, S>(start: P, preemptions: usize, write: impl Role<S>, read: impl Role<S>)
where
    P: Clone + Send + Sync + 'static,
    S: From<P> + Send + Sync + 'static,
{
    let mut model = loom::model::Builder::new();
    (model.max_branches, model.preemption_bound) = (100_000, Some(preemptions));
    model.check(move || {
        let filter = Arc::new(S::from(start.clone()));
        // The writer is spawned first. Loom remembers only the last access to each word, so it would
        // not reorder an earlier reader's load with a store that follows the writer's own load.
        let threads = [spawn(Arc::clone(&filter), write), spawn(filter, read)];
        threads.into_iter().for_each(|thread| thread.join().unwrap());
    });
}

#[test]
fn a_key_is_found_while_it_moves_in_either_direction() {
    for from in 0..2 {
        let (filter, moved, newcomer) = about_to_move(16, |slot, _| slot / 4 % 2 == from);
        race(
            filter,
            2,
            move |filter: &ConcurrentFilter| filter.insert(newcomer).unwrap(),
            move |filter: &ConcurrentFilter| assert!(filter.contains(moved), "a key was missed"),
        );
    }
}

#[test]
fn a_key_is_counted_while_it_moves() {
    let (filter, moved, newcomer) = about_to_move(16, |slot, _| slot / 4 % 2 == 1);
    race(
        filter,
        1,
        move |filter: &ConcurrentFilter| filter.insert(newcomer).unwrap(),
        move |filter: &ConcurrentFilter| assert!(filter.count(moved) > 0, "a key was missed"),
    );
}

#[test]
fn a_key_is_found_while_its_twin_comes_and_goes() {
    let mut filter = CuckooFilter::new(1, 0.001).unwrap();
    filter.insert_many(&["twin"; 2]).unwrap();
    // The copy that is left lies on side 1. The writer adds one on side 0 and takes that one away.
    assert!(filter.remove("twin"));
    let write = |filter: &ConcurrentFilter| assert!(filter.insert("twin").is_ok() && filter.remove("twin"));
    race(filter, 3, write, |filter: &ConcurrentFilter| assert!(filter.contains("twin"), "a key was missed"));
}

#[test]
fn a_key_is_found_while_it_leaves_or_enters_a_slot_that_straddles_two_words() {
    for end in 0..2 {
        let (filter, moved, newcomer) = about_to_move(13, |from, to| [from, to][end] * 13 % 64 > 64 - 13);
        race(
            filter,
            2,
            move |filter: &ConcurrentFilter| filter.insert(newcomer).unwrap(),
            move |filter: &ConcurrentFilter| assert!(filter.contains(moved), "a key was missed"),
        );
    }
}

/// A growing filter that holds the keys from 0 up, and the next key, whose insert makes it grow in the way given.
fn about_to_grow(
    builder: coucal::GrowingBuilder,
    grows: impl Fn(&GrowingFilter, &GrowingFilter) -> bool,
) -> (GrowingFilter, u64) {
    let mut filter = builder.build().unwrap();
    let mut grown_by = |key: u64| {
        let before = filter.clone();
        filter.insert(key).unwrap();
        grows(&before, &filter).then_some((before, key))
    };
    (0..).find_map(&mut grown_by).unwrap()
}

#[test]
fn a_key_is_found_while_its_segment_is_rebuilt_or_a_layer_is_added() {
    let builder = || GrowingFilter::builder().capacity(1);
    let rebuilt =
        about_to_grow(builder().grow_to(1000), |before, after| after.size_in_bytes() > before.size_in_bytes());
    for (filter, newcomer) in [rebuilt, about_to_grow(builder().grow_to(0), |_, after| after.layers() > 1)] {
        race(
            filter,
            1,
            move |filter: &ConcurrentGrowingFilter| {
                assert!(filter.insert(newcomer).is_ok() && filter.contains(newcomer))
            },
            |filter: &ConcurrentGrowingFilter| assert!(filter.contains(0u64), "a key was missed"),
        );
    }
}

#[test]
fn of_two_threads_that_insert_one_new_key_only_one_stores_it() {
    let insert = |filter: &ConcurrentGrowingFilter| {
        filter.insert_unique("new").unwrap();
        assert_eq!(filter.count("new"), 1);
    };
    let builder = || GrowingFilter::builder().capacity(1).grow_to(0);
    race(builder().build().unwrap(), 2, insert, insert);

    // With room for one key in the first of two layers, the threads would choose different layers.
    let (mut layered, next) = about_to_grow(builder(), |_, after| after.layers() > 1);
    assert!(layered.insert(next).is_ok() && layered.remove(0u64));
    race(layered, 1, insert, insert);
}

#[test]
fn what_one_writer_changes_while_another_rebuilds_the_segment_is_kept() {
    let builder = GrowingFilter::builder().capacity(1).grow_to(1000);
    let (start, newcomer) = about_to_grow(builder, |before, after| after.size_in_bytes() > before.size_in_bytes());
    for other in [newcomer, newcomer + 1] {
        let (start, mut model) = (start.clone(), loom::model::Builder::new());
        model.preemption_bound = Some(1);
        model.max_branches = 100_000;
        model.check(move || {
            let filter = Arc::new(ConcurrentGrowingFilter::from(start.clone()));
            let rebuilder =
                spawn(filter.clone(), move |filter: &ConcurrentGrowingFilter| filter.insert(newcomer).unwrap());
            let changer = spawn(filter.clone(), move |filter: &ConcurrentGrowingFilter| {
                assert!(filter.remove(0u64) && filter.insert_many(&[other, 1, 1]).is_ok());
            });
            rebuilder.join().unwrap();
            changer.join().unwrap();
            let twice = usize::from(other == newcomer);
            assert_eq!([0, 1, newcomer, other].map(|key| filter.count(key)), [0, 3, 1 + twice, 1 + twice]);
        });
    }
}

#[test]
fn a_key_is_found_while_it_moves_within_a_segment() {
    let with_seed = |seed: u64| {
        let (mut filter, key) = (GrowingFilter::builder().capacity(1).grow_to(1000).build().unwrap(), |n: u64| {
            Prehashed(n.stable_hash(seed) << 16 | n)
        });
        (1..=200).find_map(|next| {
            let before = filter.clone();
            filter.insert(key(next)).unwrap();
            // A reader looks at side 0 first, so it is a move from side 1 that it could miss.
            let leaves_side_1 =
                |&old: &Prehashed| [&before, &filter].map(|each| slot_in_segment(each, old) / 4 % 2) == [1, 0];
            let moved = (1..next)
                .map(key)
                .find(|old| before.size_in_bytes() == filter.size_in_bytes() && leaves_side_1(old))?;
            Some((before, moved, key(next)))
        })
    };
    let (filter, moved, newcomer) = (0..100).find_map(with_seed).unwrap();
    race(
        filter,
        2,
        move |filter: &ConcurrentGrowingFilter| filter.insert(newcomer).unwrap(),
        move |filter: &ConcurrentGrowingFilter| assert!(filter.contains(moved), "a key was missed in its segment"),
    );
}
