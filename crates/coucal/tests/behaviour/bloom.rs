use coucal::{BloomFilter, CountingBloomFilter, MergeError};

use crate::found;

#[test]
fn a_saturated_counter_stays() {
    let mut filter = CountingBloomFilter::new(100, 0.01).unwrap();
    filter.insert_many(&["again"; 40]);
    assert_eq!(filter.count("again"), 15);
    assert_eq!(filter.remove_many(&["again"; 39]), 39);
    assert_eq!(found(&filter, ["again"]), 1);
}

#[test]
fn removing_an_absent_key_changes_nothing() {
    let mut filter = CountingBloomFilter::new(1000, 0.01).unwrap();
    (0..1000).for_each(|key| filter.insert(key));
    let (before, absent) = (filter.to_bytes(), (1000..3000).filter(|key| !filter.contains(key)).collect::<Vec<_>>());
    assert_eq!(filter.remove_many(&absent), 0);
    assert!(filter.to_bytes() == before);
    assert!((0..500).all(|key| filter.remove(key)));
    assert_eq!(found(&filter, 500..1000), 500);
    assert!(found(&filter, 0..500) < 10);
}

#[test]
fn a_union_has_the_bytes_of_one_filter_with_all_the_keys() {
    macro_rules! check {
        ($type:ident) => {
            let keys: Vec<u64> = (0..3000).chain([9; 20]).collect();
            let [mut ours, mut theirs, mut all] = [(); 3].map(|()| $type::new(3000, 0.01).unwrap());
            ours.insert_many(&keys[..1000]);
            theirs.insert_many(&keys[1000..]);
            keys.iter().for_each(|key| all.insert(key));
            ours.merge(&theirs).unwrap();
            assert!(ours.to_bytes() == all.to_bytes());
            let error = ours.merge(&$type::new(4000, 0.01).unwrap()).unwrap_err();
            assert!(matches!(error, MergeError::Mismatch { field: "cells", .. }) && ours.to_bytes() == all.to_bytes());
        };
    }
    check!(BloomFilter);
    check!(CountingBloomFilter);
}

#[test]
fn an_intersection_keeps_the_common_keys() {
    let [mut ours, mut theirs] = [(); 2].map(|()| BloomFilter::new(2000, 0.01).unwrap());
    (0..2000).for_each(|key| ours.insert(key));
    (1000..3000).for_each(|key| theirs.insert(key));
    ours.intersect(&theirs).unwrap();
    assert_eq!(found(&ours, 1000..2000), 1000);
    assert!(found(&ours, (0..1000).chain(2000..3000)) < 40);
}

#[test]
fn the_expected_rate_shows_counters_that_repeats_have_stuck() {
    let mut filter = CountingBloomFilter::new(1000, 0.01).unwrap();
    let copies = |key: u64| if key.is_multiple_of(20) { 15 } else { 1 };
    for key in 0..20_000u64 {
        filter.extend(std::iter::repeat_n(key, copies(key)));
        key.checked_sub(1000).into_iter().for_each(|old| _ = filter.remove_many(&vec![old; copies(old)]));
    }
    let measured = found(&filter, 1_000_000..1_020_000) as f64 / 20_000.0;
    assert!(measured > 0.05 && (filter.expected_false_positive_rate() / measured - 1.0).abs() < 0.1);
}
