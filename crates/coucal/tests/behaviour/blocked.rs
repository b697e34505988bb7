use coucal::{AnyView, Backend, BlockedBuilder, BlockedFilter, InsertError, Key, Layout, MergeError, Prehashed};

use crate::saving::{golden_file, golden_keys};
use crate::{LAYOUTS, found};

fn builder(layout: Layout, capacity: usize) -> BlockedBuilder {
    BlockedFilter::builder().layout(layout).capacity(capacity)
}

/// Distinct hashes whose home is the first line, and which cannot leave it if it is semi-sorted.
fn crowd(count: u64) -> Vec<Prehashed> {
    (0..count).map(|n| Prehashed((1 << 31) + (n << 23) + n)).collect()
}

#[test]
fn every_backend_leaves_the_same_bytes_in_batches_and_one_at_a_time() {
    // Large enough for the batches that prefetch.
    let keys: Vec<u64> = (0..330_000).collect();
    for layout in LAYOUTS {
        let mut singly = builder(layout, keys.len()).build().unwrap();
        keys.iter().for_each(|key| singly.insert(key).unwrap());
        assert!(keys[..20_000].iter().all(|key| singly.remove(key)));
        for backend in Backend::available() {
            let mut filter = builder(layout, keys.len()).backend(backend).build().unwrap();
            filter.insert_many(&keys).unwrap();
            assert_eq!((filter.remove_many(&keys[..20_000]), filter.backend()), (20_000, backend));
            assert!(filter == singly && found(&filter, &keys[20_000..]) == 310_000);
            assert!(found(&filter, &keys[..20_000]) < 40);
        }
    }
}

#[test]
fn spills_are_found_saved_merged_and_brought_home() {
    let (keys, empty) = (crowd(200), builder(Layout::SemiSorted, 1000).build().unwrap());
    let mut filter = empty.clone();
    filter.insert_many(&keys).unwrap();
    filter.insert_many(&keys[150..]).unwrap();
    assert!(filter.size_in_bytes() >= empty.size_in_bytes() + 1600 && filter.count(keys[199]) == 2);
    assert_eq!(found(&AnyView::new(filter.to_bytes()).unwrap(), crowd(250)), 200);

    let mut merged = empty.clone();
    merged.merge(&BlockedFilter::from_bytes(&filter.to_bytes()).unwrap()).unwrap();
    assert_eq!((merged.len(), merged.remove_many(&keys[150..])), (250, 50));
    for (at, key) in keys.iter().enumerate() {
        assert!(found(&merged, &keys) == 200 - at && merged.remove(key));
    }
    assert!(merged == empty);
}

#[test]
fn past_its_capacity_a_semi_sorted_filter_refuses_new_keys_before_it_breaks_its_rate() {
    for rate in [0.5, 0.001, 0.00075, 1e-6] {
        let mut filter = builder(Layout::SemiSorted, 5000).false_positive_rate(rate).build().unwrap();
        let error = filter.insert_many(&Vec::from_iter(0..10_000)).unwrap_err();
        assert!(error.cause == InsertError::Full && error.inserted >= 5000 && filter.len() == error.inserted);
        assert!(filter.expected_false_positive_rate() <= rate && filter.insert_many(&[7; 100]).is_ok());
    }
}

#[test]
fn a_bulk_build_is_an_ordinary_filter_whatever_the_threads() {
    let keys = Vec::from_iter((0..320_000u64).map(|n| Prehashed(n.stable_hash(1))).chain(crowd(45)));
    for layout in LAYOUTS {
        let builder = builder(layout, keys.len());
        let mut filter = builder.clone().build_from(&keys).unwrap();
        assert!(builder.clone().threads(3).build_from(&keys).unwrap() == filter && filter.len() == keys.len());
        assert!(filter.remove_many(&keys) == keys.len() && filter == builder.build().unwrap());
    }
}

#[test]
fn golden_files_of_semi_sorted_lines_open_whole_and_are_written_again_byte_for_byte() {
    for (name, rate) in [("v3-blocked-semi-sorted", 0.001), ("v3-blocked-semi-sorted-wide", 1e-6)] {
        let mut filter = builder(Layout::SemiSorted, 560).false_positive_rate(rate).seed(42).build().unwrap();
        filter.insert_many(&golden_keys()).unwrap();
        filter.insert_many(&crowd(50)).unwrap();
        let (file, opened) = (golden_file(name), BlockedFilter::from_bytes(&golden_file(name)).unwrap());
        let view = AnyView::new(&file).unwrap();
        assert_eq!((found(&opened, golden_keys()), found(&view, crowd(50)), opened.count("key 7")), (504, 50, 5));
        assert!(filter.to_bytes() == file && opened.to_bytes() == file, "{name}");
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
fn the_rate_chooses_the_layout_and_one_that_neither_meets_points_to_the_cuckoo_filter() {
    assert_eq!([0.0005, 0.0004].map(|rate| BlockedFilter::new(1000, rate).unwrap().layout()), LAYOUTS);
    for refused in [BlockedFilter::new(1000, 1e-7), builder(Layout::Packed, 1000).false_positive_rate(0.0004).build()] {
        assert!(refused.unwrap_err().to_string().contains("use a CuckooFilter"));
    }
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
    let other_layout = builder(Layout::SemiSorted, 9000).build().unwrap();
    assert!(all.merge(&other_layout).unwrap_err().to_string().contains("layout"));
}

#[test]
fn a_view_survives_flags_that_have_no_guest() {
    let mut filter = BlockedFilter::new(500, 0.001).unwrap();
    (0..300).for_each(|key| filter.insert(key).unwrap());
    let mut bytes = filter.to_bytes();
    bytes[128..].chunks_mut(64).for_each(|line| line[62..].fill(0xff));
    assert_eq!(found(&AnyView::new_unverified(&bytes).unwrap(), 0..2000), found(&filter, 0..2000));
}
