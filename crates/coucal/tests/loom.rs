//! Interleavings of a reader and a writer, on the real code. `ci/threads` builds this with `--cfg loom`.
#![cfg(loom)]

use coucal::{ConcurrentFilter, CuckooFilter, Prehashed};
use loom::sync::Arc;

/// The side of the table on which a key's entry lies, read from the saved bytes of a 16-bit filter.
fn side_of(filter: &CuckooFilter, key: Prehashed) -> usize {
    let bytes = filter.to_bytes();
    bytes[96..].as_chunks().0.iter().position(|&slot| u16::from_le_bytes(slot) == key.0 as u16).unwrap() / 4 % 2
}

/// A crowded filter, a key in it, and a key whose insert moves the first from side `from` to the other.
fn about_to_move(from: usize) -> (CuckooFilter, Prehashed, Prehashed) {
    let key = |n: u64| Prehashed(coucal::Key::stable_hash(&n, 0) << 16 | n);
    let mut filter = CuckooFilter::builder().capacity(1).fingerprint_bits(16).build().unwrap();
    for next in 1.. {
        let before = filter.clone();
        filter.insert(key(next)).unwrap();
        if let Some(moved) =
            (1..next).map(key).find(|&old| side_of(&before, old) == from && side_of(&filter, old) != from)
        {
            return (before, moved, key(next));
        }
    }
    unreachable!()
}

/// Something that a thread does to the filter.
trait Role: Fn(&ConcurrentFilter) + Copy + Send + Sync + 'static {}
impl<F: Fn(&ConcurrentFilter) + Copy + Send + Sync + 'static> Role for F {}

/// The search for a free slot needs more stack than loom gives by default.
fn spawn(filter: Arc<ConcurrentFilter>, role: impl Role) -> loom::thread::JoinHandle<()> {
    loom::thread::Builder::new().stack_size(1 << 16).spawn(move || role(&filter)).unwrap()
}

/// Explores every schedule with up to `preemptions` forced switches, and every stale read that the memory model allows.
fn race(start: CuckooFilter, preemptions: usize, write: impl Role, read: impl Role) {
    let mut model = loom::model::Builder::new();
    (model.max_branches, model.preemption_bound) = (100_000, Some(preemptions));
    model.check(move || {
        let filter = Arc::new(ConcurrentFilter::from(start.clone()));
        // The writer is spawned first. Loom remembers only the last access to each word, so it would
        // not reorder an earlier reader's load with a store that follows the writer's own load.
        let threads = [spawn(Arc::clone(&filter), write), spawn(filter, read)];
        threads.into_iter().for_each(|thread| thread.join().unwrap());
    });
}

#[test]
fn a_key_is_found_while_it_moves_in_either_direction() {
    for from in 0..2 {
        let (filter, moved, newcomer) = about_to_move(from);
        race(
            filter,
            2,
            move |filter| filter.insert(newcomer).unwrap(),
            move |filter| assert!(filter.contains(moved), "a key was missed"),
        );
    }
}

#[test]
fn a_key_is_counted_while_it_moves() {
    let (filter, moved, newcomer) = about_to_move(1);
    race(
        filter,
        1,
        move |filter| filter.insert(newcomer).unwrap(),
        move |filter| assert!(filter.count(moved) > 0, "a key was missed"),
    );
}

#[test]
fn a_key_is_found_while_its_twin_comes_and_goes() {
    let mut filter = CuckooFilter::new(1, 0.001).unwrap();
    filter.insert_many(&["twin"; 2]).unwrap();
    // The copy that is left lies on side 1. The writer adds one on side 0 and takes that one away.
    assert!(filter.remove("twin"));
    let write = |filter: &ConcurrentFilter| assert!(filter.insert("twin").is_ok() && filter.remove("twin"));
    race(filter, 3, write, |filter| assert!(filter.contains("twin"), "a key was missed"));
}
