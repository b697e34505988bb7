use coucal::{AnyFilter, BloomFilter, CountingBloomFilter, Filter, FilterMut, InsertError, MergeError};

use crate::found;
use crate::saving::{golden_file, golden_keys};

#[test]
fn a_counter_that_was_full_in_an_old_file_stays_full_through_changes_merges_and_saves() {
    let mut filter = CountingBloomFilter::from_bytes(&golden_file("v2-counting-bloom-full-counters")).unwrap();
    let mut other = CountingBloomFilter::builder().capacity(510).seed(42).build().unwrap();
    other.insert_many(&["again"; 20]);
    filter.merge(&other).unwrap();
    filter.insert("again");
    let mut filter = CountingBloomFilter::from_bytes(&filter.to_bytes()).unwrap();
    assert_eq!((filter.count("again"), filter.remove_many(&["again"; 60])), (15, 60));
    assert_eq!((found(&filter, ["again"]), found(&filter, golden_keys())), (1, 504));
}

#[test]
fn through_the_trait_a_new_key_that_would_break_the_rate_is_refused_and_a_repeat_never_is() {
    fn check(mut filter: AnyFilter) {
        let error = filter.insert_many(&Vec::from_iter(0..20_000)).unwrap_err();
        assert!(error.cause == InsertError::Full && (1000..1100).contains(&error.inserted), "{error}");
        let before = filter.clone();
        assert!(
            filter.insert(error.inserted).is_err() && filter.insert_unique(error.inserted).is_err() && filter == before
        );
        filter.insert_all(&Vec::from_iter(0..1000)).unwrap();
        assert!(filter.expected_false_positive_rate() <= 0.001 && found(&filter, 100_000..200_000) < 140);
    }
    check(BloomFilter::new(1000, 0.001).unwrap().into());
    check(CountingBloomFilter::new(1000, 0.001).unwrap().into());
}

#[test]
fn the_infallible_insert_goes_past_the_rate_and_reports_it_and_a_merge_does_not() {
    let [mut ours, mut theirs] = [(); 2].map(|()| BloomFilter::new(1000, 0.001).unwrap());
    ours.extend(0..1000);
    theirs.extend(1000..2000);
    let before = ours.clone();
    assert!(ours.merge(&theirs) == Err(MergeError::Refused(InsertError::Full)) && ours == before);
    ours.extend(1000..3000);
    let measured = found(&ours, 100_000..120_000) as f64 / 20_000.0;
    assert!(measured > 0.1 && (ours.expected_false_positive_rate() / measured - 1.0).abs() < 0.1);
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
fn a_sliding_window_with_many_repeats_keeps_the_rate() {
    let mut filter = CountingBloomFilter::new(1000, 0.01).unwrap();
    let copies = |key: u64| if key.is_multiple_of(20) { 15 } else { 1 };
    for key in 0..20_000u64 {
        filter.extend(std::iter::repeat_n(key, copies(key)));
        key.checked_sub(1000).into_iter().for_each(|old| _ = filter.remove_many(&vec![old; copies(old)]));
    }
    let measured = found(&filter, 1_000_000..1_020_000) as f64 / 20_000.0;
    assert!(measured < 0.012 && filter.expected_false_positive_rate() <= 0.01);
}
