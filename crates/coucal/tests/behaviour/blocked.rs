use coucal::{AnyView, Backend, BlockedFilter, InsertError, MergeError, Prehashed};

use crate::found;

#[test]
fn every_backend_leaves_the_same_bytes_in_batches_and_one_at_a_time() {
    // Large enough for the batches that prefetch.
    let keys: Vec<u64> = (0..250_000).collect();
    let mut singly = BlockedFilter::new(keys.len(), 0.001).unwrap();
    keys.iter().for_each(|key| singly.insert(key).unwrap());
    assert!(keys[..20_000].iter().all(|key| singly.remove(key)));
    for backend in Backend::available() {
        let mut filter = BlockedFilter::builder().capacity(keys.len()).backend(backend).build().unwrap();
        filter.insert_many(&keys).unwrap();
        assert_eq!((filter.remove_many(&keys[..20_000]), filter.backend()), (20_000, backend));
        assert!(filter == singly && found(&filter, &keys[20_000..]) == 230_000 && found(&filter, &keys[..20_000]) < 40);
    }
}

#[test]
fn a_key_has_any_number_of_copies_at_home_or_away() {
    for others in [0, 28, 31] {
        let mut filter = BlockedFilter::new(100, 0.001).unwrap();
        (0..others).for_each(|n| filter.insert(Prehashed(16 * n + 17)).unwrap());
        filter.insert_many(&[Prehashed(16); 20]).unwrap();
        assert_eq!(filter.count(Prehashed(16)), 20);
        assert_eq!((filter.remove_many(&[Prehashed(16); 30]), filter.len() as u64), (20, others));
    }
}

#[test]
fn a_rate_that_it_cannot_meet_points_to_the_cuckoo_filter() {
    assert!(BlockedFilter::new(1000, 0.0001).unwrap_err().to_string().contains("use a CuckooFilter"));
    let mut filter = BlockedFilter::new(20_000, 0.0005).unwrap();
    (0..20_000).for_each(|key| filter.insert(key).unwrap());
    assert!(filter.expected_false_positive_rate() <= 0.0005 && found(&filter, 20_000..220_000) < 130);
}

#[test]
fn shards_merge_and_a_refused_merge_changes_nothing() {
    let mut shards = [(); 2].map(|()| BlockedFilter::new(9000, 0.001).unwrap());
    (0..9000).for_each(|key: usize| shards[key % 2].insert(key).unwrap());
    let [mut all, other] = shards;
    all.merge(&other).unwrap();
    let before = all.clone();
    let other = BlockedFilter::builder().capacity(9000).build_from(&Vec::from_iter(9000..13_000)).unwrap();
    assert_eq!(all.merge(&other), Err(MergeError::Refused(InsertError::Full)));
    assert!(all == before && (0..9000).all(|key| all.remove(key)) && all.load_factor() == 0.0);
    assert!(all.to_bytes()[96..].iter().all(|&byte| byte == 0));
}

#[test]
fn a_view_survives_flags_that_have_no_guest() {
    let mut filter = BlockedFilter::new(500, 0.001).unwrap();
    (0..300).for_each(|key| filter.insert(key).unwrap());
    let mut bytes = filter.to_bytes();
    bytes[128..].chunks_mut(64).for_each(|line| line[62..].fill(0xff));
    assert_eq!(found(&AnyView::new_unverified(&bytes).unwrap(), 0..2000), found(&filter, 0..2000));
}
