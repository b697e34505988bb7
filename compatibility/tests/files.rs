//! Files and merges of the last release, at sizes that the golden files do not reach.

use coucal::{AnyView, Filter};

const LAYOUTS: [(released::Layout, coucal::Layout); 2] =
    [(released::Layout::Packed, coucal::Layout::Packed), (released::Layout::SemiSorted, coucal::Layout::SemiSorted)];

/// Every tenth key comes twice, and every hundredth five times.
fn with_repeats(keys: std::ops::Range<u64>) -> Vec<u64> {
    keys.flat_map(|key| vec![key; if key % 100 == 0 { 5 } else { 1 + usize::from(key % 10 == 0) }]).collect()
}

#[test]
fn large_growing_files_open_with_every_count_and_go_on_growing_and_deleting() {
    for ((layout, _), (capacity, rate)) in
        LAYOUTS.into_iter().cycle().zip([(1000, 0.001), (100, 0.05), (300_000, 0.001), (10, 1e-6)])
    {
        let mut old = released::GrowingFilter::builder()
            .capacity(capacity)
            .false_positive_rate(rate)
            .layout(layout)
            .build()
            .unwrap();
        old.insert_many(&with_repeats(0..400_000)).unwrap();
        old.remove_many(&with_repeats(0..50_000));
        let file = old.to_bytes();

        let (mut new, view) = (coucal::GrowingFilter::from_bytes(&file).unwrap(), AnyView::new(&file).unwrap());
        assert_eq!((new.len(), new.layers()), (old.len(), old.layers()));
        assert!((0..500_000u64).all(|key| new.count(key) == old.count(key) && view.contains(key) == old.contains(key)));
        assert!(new.size_in_bytes() < old.size_in_bytes() * 5 / 4, "{new:?} from {old:?}");

        new.insert_many(&with_repeats(400_000..1_200_000)).unwrap();
        let (mut new, held) =
            (coucal::GrowingFilter::from_bytes(&new.to_bytes()).unwrap(), with_repeats(50_000..1_200_000));
        assert!(
            new.expected_false_positive_rate() <= rate
                && new.remove_many(&held) == held.len()
                && new.load_factor() == 0.0
        );
    }
}

#[test]
fn fixed_and_bloom_filters_have_the_bytes_that_the_release_gave_them() {
    let keys: Vec<u64> = (0..30_000).collect();
    for ((old_layout, layout), bits) in
        LAYOUTS.into_iter().flat_map(|layouts| (4..=32).map(move |bits| (layouts, bits)))
    {
        let mut old = released::CuckooFilter::builder()
            .capacity(keys.len())
            .layout(old_layout)
            .fingerprint_bits(bits)
            .build()
            .unwrap();
        let mut new =
            coucal::CuckooFilter::builder().capacity(keys.len()).layout(layout).fingerprint_bits(bits).build().unwrap();
        assert!(
            old.insert_many(&keys).is_ok()
                && old.remove_many(&keys[..9000]) == 9000
                && old.insert_many(&keys[..9000]).is_ok()
        );
        assert!(
            new.insert_many(&keys).is_ok()
                && new.remove_many(&keys[..9000]) == 9000
                && new.insert_many(&keys[..9000]).is_ok()
        );
        assert!(old.to_bytes() == new.to_bytes(), "{layout}, {bits} bits");
    }
    let (mut old, mut new) =
        (released::BloomFilter::new(keys.len(), 0.01).unwrap(), coucal::BloomFilter::new(keys.len(), 0.01).unwrap());
    old.insert_many(&keys);
    new.insert_many(&keys);
    assert!(old.to_bytes() == new.to_bytes());
}

#[test]
fn the_release_opens_a_bulk_build_and_calls_the_new_files_newer() {
    let bulk = coucal::CuckooFilter::builder().build_from(&(0..9000).collect::<Vec<u64>>()).unwrap();
    let mut old = released::CuckooFilter::from_bytes(&bulk.to_bytes()).unwrap();
    assert!((0..9000u64).all(|key| old.remove(key)));
    let hex = coucal::CuckooFilter::builder().capacity(9).key_type(coucal::KeyType::Hex).build().unwrap();
    for file in [
        coucal::GrowingFilter::new(9, 0.01).unwrap().to_bytes(),
        coucal::BlockedFilter::new(9, 0.01).unwrap().to_bytes(),
        hex.to_bytes(),
    ] {
        assert!(matches!(released::CuckooFilter::from_bytes(&file), Err(released::LoadError::Newer { .. })));
    }
}

#[test]
fn every_merge_of_growing_filters_that_the_release_accepts_still_works() {
    // A shard is given some keys, and then loses the first of them.
    let shards = [(0, 0), (300, 0), (700, 0), (5000, 0), (5000, 900), (5000, 4800), (40_000, 39_000), (40_000, 15_000)];
    let mut accepted = 0;
    for (ours, theirs) in shards.into_iter().flat_map(|ours| shards.map(|theirs| (ours, theirs))) {
        let [(old, new), (other_old, other_new)] = [(0, ours), (1 << 40, theirs)].map(|(first, (given, lost))| {
            let keys: Vec<u64> = (first..first + given).collect();
            let (mut old, mut new) =
                (released::GrowingFilter::new(1000, 0.001).unwrap(), coucal::GrowingFilter::new(1000, 0.001).unwrap());
            assert!(old.insert_many(&keys).is_ok() && old.remove_many(&keys[..lost]) == lost);
            assert!(new.insert_many(&keys).is_ok() && new.remove_many(&keys[..lost]) == lost);
            (old, new)
        });
        if old.clone().merge(&other_old).is_err() {
            continue;
        }
        accepted += 1;
        let opened = |filter: &released::GrowingFilter| coucal::GrowingFilter::from_bytes(&filter.to_bytes()).unwrap();
        for (mut merged, other) in [(new, other_new), (opened(&old), opened(&other_old))] {
            merged.merge(&other).unwrap_or_else(|error| panic!("{ours:?} and {theirs:?}: {error}"));
            let mut held = (ours.1 as u64..ours.0).chain((theirs.1 as u64..theirs.0).map(|key| key + (1 << 40)));
            assert!(held.all(|key| merged.remove(key)) && merged.is_empty());
        }
    }
    assert!(accepted > 30, "{accepted}");
}
