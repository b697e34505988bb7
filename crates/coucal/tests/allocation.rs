//! What is allocated, seen through an allocator that can refuse.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use coucal::{AnyView, BloomFilter, BuildError, CuckooFilter, CuckooMap, GrowingFilter, InsertError, LoadError};
use coucal::{ConcurrentFilter, Filter};
use xxhash_rust::xxh3::xxh3_64;

thread_local! {
    static LARGEST_ALLOWED: Cell<usize> = const { Cell::new(usize::MAX) };
    static LARGEST_ASKED: Cell<usize> = const { Cell::new(0) };
}

struct Watched;

// SAFETY: it hands everything to the system's allocator, or refuses.
unsafe impl GlobalAlloc for Watched {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LARGEST_ASKED.set(LARGEST_ASKED.get().max(layout.size()));
        // SAFETY: the caller's.
        if layout.size() > LARGEST_ALLOWED.get() { std::ptr::null_mut() } else { unsafe { System.alloc(layout) } }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Watched = Watched;

/// The result of `work` where no block over `allowed` can be had, and the largest that it asked for.
fn watched<T>(allowed: usize, work: impl FnOnce() -> T) -> (T, usize) {
    LARGEST_ASKED.set(0);
    LARGEST_ALLOWED.set(allowed);
    let result = work();
    LARGEST_ALLOWED.set(usize::MAX);
    (result, LARGEST_ASKED.get())
}

#[test]
fn an_allocation_that_cannot_be_met_is_an_error() {
    let refused =
        |new: fn() -> Option<BuildError>| matches!(watched(1 << 16, new).0, Some(BuildError::OutOfMemory { .. }));
    assert!(refused(|| CuckooFilter::new(1_000_000, 0.001).err()));
    assert!(refused(|| GrowingFilter::new(1_000_000, 0.001).err()));
    assert!(refused(|| BloomFilter::new(1_000_000, 0.001).err()));
    assert!(refused(|| CuckooMap::<u64, u64>::new().try_reserve(1_000_000).err()));

    let mut large = CuckooFilter::new(1_000_000, 0.001).unwrap();
    let (bytes, copy) = (large.to_bytes(), large.clone());
    assert!(matches!(watched(1 << 16, || CuckooFilter::from_bytes(&bytes)).0, Err(LoadError::OutOfMemory { .. })));
    assert!(watched(1 << 16, || large.merge(&copy)).0.is_err());
}

#[test]
fn a_filter_that_cannot_get_memory_to_grow_keeps_its_keys() {
    let (mut filter, keys) = (GrowingFilter::new(100, 0.001).unwrap(), (0..200_000).collect::<Vec<u64>>());
    let error = watched(1 << 16, || filter.insert_many(&keys)).0.unwrap_err();
    assert_eq!((error.cause, filter.len()), (InsertError::OutOfMemory, error.inserted));
    assert!(keys[..error.inserted].iter().all(|key| filter.contains(key)));
}

#[test]
fn a_filter_at_its_memory_limit_refuses_without_trying_a_rebuild() {
    // The larger limits stop a split.
    for limit in (1..=30).map(|step| 2000 + step * step * 200) {
        let mut filter = GrowingFilter::builder().capacity(100).memory_limit(limit).build().unwrap();
        let refused = (0u64..).find(|key| filter.insert(key).is_err()).unwrap();
        let shared = coucal::ConcurrentGrowingFilter::from(filter.clone());
        for (outcome, largest) in
            [watched(usize::MAX, || filter.insert(refused)), watched(usize::MAX, || shared.insert(refused))]
        {
            assert!(outcome == Err(InsertError::MemoryLimit) && largest < 3000, "{limit}: {largest}");
        }
    }
}

#[test]
fn with_no_memory_to_copy_what_a_snapshot_holds_a_removal_keeps_its_key() {
    let shared = coucal::ConcurrentGrowingFilter::new(100_000, 0.001).unwrap();
    shared.insert(7).unwrap();
    let _snapshot = shared.snapshot();
    assert_eq!(watched(1 << 14, || (shared.remove(7), shared.insert(8))).0, (false, Err(InsertError::OutOfMemory)));
    assert!(shared.contains(7) && shared.len() == 1);
    watched(1 << 14, || shared.clear());
    assert!(shared.is_empty() && shared.insert(8).is_ok());
}

#[test]
fn no_path_that_needs_working_memory_aborts_without_it() {
    // The new table of these small entries fits, and the list of their hashes does not.
    let mut map: CuckooMap<u16, ()> = (0..10_000).map(|key| (key, ())).collect();
    assert!(watched(70_000, || map.try_reserve(10_000)).0.is_err() && map.len() == 10_000);

    let semi_sorted = CuckooFilter::builder().capacity(100_000).layout(coucal::Layout::SemiSorted).build().unwrap();
    let bytes = semi_sorted.to_bytes();
    assert!(matches!(
        watched(bytes.len(), || ConcurrentFilter::from_bytes(&bytes)).0,
        Err(LoadError::OutOfMemory { .. })
    ));

    let (mut growing, repeats) =
        (GrowingFilter::new(100_000, 0.001).unwrap(), (0..90_000).map(|key| key / 3).collect::<Vec<u64>>());
    let error = watched(1 << 10, || growing.insert_many(&repeats)).0.unwrap_err();
    assert_eq!((error.cause, growing.len()), (InsertError::OutOfMemory, error.inserted));

    let mut fixed = CuckooFilter::new(90_000, 0.001).unwrap();
    let error = watched(1 << 10, || fixed.insert_many(&repeats)).0.unwrap_err();
    assert_eq!(
        (error.cause, fixed.remove_many(&repeats[..error.inserted])),
        (InsertError::OutOfMemory, error.inserted)
    );
}

#[test]
fn shrinking_with_nothing_to_free_rebuilds_nothing() {
    let mut filter = GrowingFilter::new(1000, 0.001).unwrap();
    filter.insert_many(&(0..300_000).collect::<Vec<u64>>()).unwrap();
    let (before, ((), largest)) = (filter.to_bytes(), watched(usize::MAX, || filter.shrink_to_fit()));
    assert!(largest < 10_000 && filter.to_bytes() == before, "{largest}");
}

#[test]
fn lookups_views_and_fixed_updates_allocate_nothing() {
    let (words, texts) = ((0..5000).collect::<Vec<u64>>(), vec!["text"; 5000]);
    let (mut fixed, mut growing) = (CuckooFilter::new(5000, 0.001).unwrap(), GrowingFilter::new(10, 0.001).unwrap());
    growing.insert_many(&words).unwrap();
    let (bytes, mut found) = (fixed.to_bytes(), vec![false; 5000]);
    let (view, mut rows) = (AnyView::new(&bytes).unwrap(), Vec::with_capacity(5000));
    let folding = CuckooFilter::builder().capacity(10).key_type(coucal::KeyType::TextIgnoreCase).build().unwrap();
    let names = [1, 7, 60, 900].map(|length| "Name".repeat(length)[1..].to_owned());
    let unicode = [1, 900].map(|length| "Straße".repeat(length));
    let work = || {
        fixed.insert_many(&words).unwrap();
        fixed.contains_many(&words, &mut found);
        fixed.contains_many(&texts, &mut found);
        growing.contains_many(&words, &mut found);
        fixed.select(&words, &mut rows);
        growing.contains_bitmap(&texts, &mut [0; 625]);
        assert_eq!(fixed.contains_iter(0..5000u32).filter(|&found| found).count(), 5000);
        view.contains_many(&words, &mut found);
        folding.contains_many(&names, &mut found[..4]);
        folding.contains_many(&unicode, &mut found[..2]);
        folding.contains_many(&["Straße"; 100], &mut found[..100]);
        assert!(!names.iter().any(|name| folding.contains(name)));
        fixed.remove_many(&words)
    };
    assert_eq!(watched(usize::MAX, work), (5000, 0));
}

#[test]
fn writing_to_a_stream_makes_no_copy_of_the_table() {
    let filter = CuckooFilter::new(1_000_000, 0.001).unwrap();
    let (outcome, largest) = watched(usize::MAX, || filter.write_to(std::io::sink()));
    assert!(outcome.is_ok() && largest < 1 << 16);
}

#[test]
fn a_header_that_claims_gigabytes_allocates_next_to_nothing() {
    let mut file = CuckooFilter::builder().capacity(1000).fingerprint_bits(16).build().unwrap().to_bytes();
    let groups = 1u64 << 26;
    file[24..32].copy_from_slice(&groups.to_le_bytes());
    file[72..80].copy_from_slice(&(16 * groups + 8).to_le_bytes());
    let checksum = xxh3_64(&file[..88]);
    file[88..96].copy_from_slice(&checksum.to_le_bytes());
    let (outcomes, largest) =
        watched(usize::MAX, || [CuckooFilter::from_bytes(&file), CuckooFilter::read_from(file.as_slice())]);
    assert!(outcomes.iter().all(|outcome| matches!(outcome, Err(LoadError::Truncated))) && largest < 1 << 20);
}

#[test]
fn building_from_an_iterator_keeps_eight_bytes_of_each_key() {
    let keys = (0..200_000).map(|n| format!("a key that is much longer than its hash: {n}"));
    let (built, largest) = watched(usize::MAX, || CuckooFilter::builder().build_from_iter(keys.clone()));
    assert!(built.unwrap().len() == 200_000 && largest < 200_000 * 87 / 10, "{largest}");
    let refused = watched(1 << 16, || CuckooFilter::builder().build_from_iter(keys)).0;
    assert!(matches!(refused, Err(BuildError::OutOfMemory { .. })));
}

#[test]
fn a_patch_needs_eight_bytes_for_each_key() {
    let [mut old, new] =
        [0, 100_000].map(|first| CuckooFilter::builder().build_from_iter(first..first + 200_000).unwrap());
    let (patch, largest) = watched(usize::MAX, || old.diff(&new).unwrap());
    assert!(largest <= 8 * 200_000, "{largest}");
    let (outcome, largest) = watched(usize::MAX, || old.apply(&patch));
    assert!(outcome.is_ok() && largest <= 8 * 100_000, "{largest}");
}
