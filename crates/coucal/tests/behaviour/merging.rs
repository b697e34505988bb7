use coucal::{ConcurrentFilter, CuckooFilter, GrowingFilter, InsertError, KeyType, Layout, MergeError};

use crate::{fixed_builders, found};

#[test]
fn shards_built_for_the_combined_total_join() {
    for builder in fixed_builders() {
        let mut shards = [(); 3].map(|()| builder.clone().capacity(9000).seed(5).build().unwrap());
        (0..9000).for_each(|key: usize| shards[key % 3].insert(key).unwrap());
        let [mut all, second, third] = shards;
        all.merge(&second).and_then(|()| all.merge(&third)).unwrap();
        assert_eq!((all.len(), found(&all, 0..9000)), (9000, 9000));
        assert!((0..9000).all(|key| all.remove(key)));
    }
}

#[test]
fn growing_shards_join_with_their_repeats() {
    let mut shards = [(); 2].map(|()| GrowingFilter::new(6000, 0.001).unwrap());
    (0..5000).chain([7; 50]).for_each(|key: usize| shards[key % 2].insert(key).unwrap());
    let [mut all, other] = shards;
    all.merge(&other).unwrap();
    assert_eq!((all.len(), found(&all, 0..5000), all.count(7)), (5050, 5000, 51));
}

#[test]
fn a_merge_that_does_not_fit_changes_nothing_and_says_how_to_size_shards() {
    let mut shards = [(); 2].map(|()| CuckooFilter::new(10_000, 0.001).unwrap());
    // Fewer keys than slots, so the merge gets a long way before it is refused.
    (0..10_600).for_each(|key: usize| shards[key % 2].insert(key).unwrap());
    let [mut all, other] = shards;
    let before = all.to_bytes();
    let error = all.merge(&other).unwrap_err();
    assert_eq!(error, MergeError::Refused(InsertError::Full));
    assert!(error.to_string().contains("combined total") && all.to_bytes() == before);
}

#[test]
fn a_mismatch_names_the_field() {
    let builder = || CuckooFilter::builder().capacity(100_000);
    for (other, name) in [
        (builder().seed(1), "seed"),
        (builder().key_type(KeyType::Ip), "key type"),
        (builder().layout(Layout::SemiSorted), "layout"),
        (builder().slots_per_bucket(8), "slots per bucket"),
        (builder().candidates(4), "candidates"),
        (builder().false_positive_rate(0.01), "fingerprint bits"),
        (builder().capacity(200_000), "buckets"),
    ] {
        let error = builder().build().unwrap().merge(&other.build().unwrap()).unwrap_err();
        assert!(matches!(error, MergeError::Mismatch { field, .. } if field == name), "{error}");
    }
}

#[test]
fn concurrent_filters_clone_and_merge_and_a_refusal_changes_nothing() {
    let all = ConcurrentFilter::new(3000, 0.001).unwrap();
    let shard = all.clone();
    (0..3000).for_each(|key: usize| [&all, &shard][key % 2].insert(key).unwrap());
    assert!(all != shard);
    all.merge(&shard).unwrap();
    assert_eq!((all.len(), found(&all, 0..3000)), (3000, 3000));

    let (before, crowd) = (all.clone(), ConcurrentFilter::new(3000, 0.001).unwrap());
    crowd.insert_many(&Vec::from_iter(5000..5400)).unwrap();
    assert!(all.merge(&crowd).is_err() && all == before);
}

#[test]
fn growing_filters_of_any_sizes_merge_within_grow_to() {
    let shard = |keys: std::ops::Range<u32>| {
        let mut shard = GrowingFilter::builder().capacity(10).grow_to(100_000).build().unwrap();
        keys.for_each(|key| shard.insert(key).unwrap());
        shard
    };
    let mut all = shard(0..30);
    all.merge(&shard(30..70_000)).and_then(|()| all.merge(&shard(70_000..100_000))).unwrap();
    assert_eq!((all.layers(), all.len(), found(&all, 0..100_000)), (1, 100_000, 100_000));
    assert!(all.size_in_bytes() < 100_000 * 24 / 8);

    let before = all.clone();
    let error = all
        .merge(&{
            let mut twice = shard(200_000..300_000);
            twice.merge(&shard(300_000..360_000)).unwrap();
            twice
        })
        .unwrap_err();
    assert!(matches!(error, MergeError::GrowTo { keys: 250_000.. }) && error.to_string().contains("grow_to"));
    assert!(all == before && (0..100_000).all(|key| all.remove(key)));
}

#[test]
fn what_churn_leaves_in_an_old_layer_does_not_stop_a_merge() {
    let [mut ours, mut churned] = [0..5000u64, 100_000..200_000].map(|keys| {
        let mut filter = GrowingFilter::builder().capacity(1000).grow_to(0).build().unwrap();
        filter.insert_many(&Vec::from_iter(keys)).unwrap();
        filter
    });
    churned.remove_many(&Vec::from_iter(100_000..150_000u64));
    ours.merge(&churned).unwrap();
    let mut reopened = coucal::GrowingFilter::from_bytes(&ours.to_bytes()).unwrap();
    assert!(reopened == ours && reopened.expected_false_positive_rate() <= 0.001);
    assert!((0..5000u64).chain(150_000..200_000).all(|key| reopened.remove(key)) && reopened.is_empty());
}

#[test]
fn default_growing_filters_merge_in_either_order_whatever_their_capacities() {
    for (ours, theirs) in [(0..1000u64, 1000..2000u64), (0..2000, 2000..2001), (0..70_000, 70_000..70_300)] {
        let total = theirs.end;
        let shards = [ours, theirs].map(|keys| GrowingFilter::builder().build_from(&Vec::from_iter(keys)).unwrap());
        for first in 0..2 {
            let mut all = shards[first].clone();
            all.merge(&shards[1 - first]).unwrap();
            assert_eq!((all.layers(), found(&all, 0..total)), (1, total as usize));
        }
    }
}

#[test]
fn a_new_growing_filter_merges_with_one_that_has_the_layers_of_version_2() {
    let builder = || GrowingFilter::builder().capacity(1000).seed(0);
    let (mut old, mut new) = (builder().grow_to(0).build().unwrap(), builder().build().unwrap());
    old.insert_many(&Vec::from_iter(0..5000u64)).unwrap();
    new.insert_many(&Vec::from_iter(5000..50_000u64)).unwrap();
    for (mut all, other) in [(old.clone(), &new), (new.clone(), &old)] {
        all.merge(other).unwrap();
        all.insert_many(&Vec::from_iter(50_000..200_000u64)).unwrap();
        let mut all = GrowingFilter::from_bytes(&all.to_bytes()).unwrap();
        assert!(all.expected_false_positive_rate() <= 0.001 && (0..200_000u64).all(|key| all.remove(key)));
    }
}
