use coucal::{GrowingFilter, InsertError, Key, Prehashed};

use crate::{found, growing_builders};

#[test]
fn removing_half_of_the_keys_loses_none_of_the_rest() {
    for layout in crate::LAYOUTS {
        let mut filter = GrowingFilter::builder()
            .capacity(1000)
            .grow_to(0)
            .false_positive_rate(0.01)
            .layout(layout)
            .build()
            .unwrap();
        (0..200_000).for_each(|key| filter.insert(key).unwrap());
        assert!((0..200_000).step_by(2).all(|key| filter.remove(key)));
        for backend in coucal::Backend::available() {
            filter.set_backend(backend).unwrap();
            assert_eq!(found(&filter, (1..200_000).step_by(2)), 100_000);
        }
    }
}

#[test]
fn repeats_of_one_key_are_counted_in_constant_space() {
    for builder in growing_builders() {
        let mut filter = builder.capacity(10).build().unwrap();
        let empty = filter.size_in_bytes();
        for copies in [100, 100_000] {
            (0..copies).for_each(|_| filter.insert("again").unwrap());
            assert_eq!((filter.count("again"), filter.len(), filter.layers()), (copies, copies, 1));
            assert!(filter.size_in_bytes() < empty + 100 && filter.size_in_bytes() < 1000);
            assert!((0..copies).all(|_| filter.remove("again")));
            assert!(!filter.contains("again") && filter.size_in_bytes() == empty);
        }
    }
}

#[test]
fn on_a_zipf_stream_the_size_follows_the_distinct_keys() {
    let size_after = |draws: u64| {
        let mut filter = GrowingFilter::new(100, 0.001).unwrap();
        let rank = |draw: u64| 5000f64.powf(draw.stable_hash(0) as f64 / u64::MAX as f64) as u64;
        (0..draws).for_each(|draw| filter.insert(rank(draw)).unwrap());
        filter.size_in_bytes()
    };
    // Nearly all 5,000 keys have come, several times, by the first count.
    let (early, late) = (size_after(200_000), size_after(800_000));
    assert!(late < early * 5 / 4 && late < 5000 * 48, "{early} and then {late} bytes");
}

#[test]
fn churn_at_a_steady_count_does_not_make_it_grow() {
    let mut filter = GrowingFilter::builder().capacity(100).grow_to(0).build().unwrap();
    (0..6000).for_each(|key| filter.insert(key).unwrap());
    let layers = filter.layers();
    for key in 6000..300_000 {
        assert!(filter.remove(key - 6000));
        filter.insert(key).unwrap();
    }
    assert_eq!((filter.layers(), found(&filter, 294_000..300_000)), (layers, 6000));
}

#[test]
fn shrinking_returns_memory_and_keeps_the_keys_and_the_rate() {
    for builder in growing_builders() {
        let mut filter = builder.capacity(500).false_positive_rate(0.01).build().unwrap();
        (0..50_000).for_each(|key| filter.insert(key).unwrap());
        let grown = filter.size_in_bytes();
        assert!((0..50_000).filter(|key| key % 25 != 0).all(|key| filter.remove(key)));
        filter.shrink_to_fit();
        assert!(filter.size_in_bytes() < grown / 10);
        assert_eq!(found(&filter, (0..50_000).step_by(25)), 2000);
        assert!(found(&filter, 50_000..100_000) <= 500);
    }
}

#[test]
fn a_memory_limit_refuses_cleanly_and_can_be_lifted() {
    let mut filter = GrowingFilter::builder().capacity(100).memory_limit(20_000).build().unwrap();
    let error = filter.insert_many(&(0..50_000).collect::<Vec<u64>>()).unwrap_err();
    let (next, bytes) = (error.inserted as u64, filter.to_bytes());
    assert_eq!((error.cause, filter.insert(next)), (InsertError::MemoryLimit, Err(InsertError::MemoryLimit)));
    assert!(filter.to_bytes() == bytes && filter.size_in_bytes() <= 20_000);

    let mut reopened = GrowingFilter::from_bytes(&bytes).unwrap();
    assert_eq!(reopened.insert(next), Err(InsertError::MemoryLimit));
    reopened.set_memory_limit(None);
    reopened.insert(next).unwrap();
    assert_eq!(found(&reopened, 0..=next), error.inserted + 1);
    assert!(GrowingFilter::builder().capacity(100_000).memory_limit(20_000).build().is_err());
}

#[test]
fn it_grows_at_every_rate_and_memory_follows_the_keys() {
    for (rate, most_bytes) in [(0.9, 4), (0.6, 4), (1e-6, 8), (1e-7, 20), (1e-8, 100), (4e-9, 250)] {
        for builder in [GrowingFilter::builder(), GrowingFilter::builder().grow_to(0)] {
            let mut filter = builder.capacity(1).false_positive_rate(rate).build().unwrap();
            assert!(filter.size_in_bytes() < 5000);
            filter.insert_many(&Vec::from_iter(0..30_000u64)).unwrap();
            assert!(filter.expected_false_positive_rate() <= rate && found(&filter, 0..30_000) == 30_000);
            assert!(filter.grow_to().is_none() || filter.size_in_bytes() < 30_000 * most_bytes, "{filter:?}");
        }
    }
}

#[test]
fn a_filter_that_once_passed_its_capacity_takes_it_again_under_its_limit() {
    for builder in [GrowingFilter::builder(), GrowingFilter::builder().grow_to(0)] {
        let mut filter = builder.capacity(10_000).memory_limit(25_000).build().unwrap();
        let keys = Vec::from_iter(0..11_000u64);
        filter.insert_many(&keys).unwrap();
        assert_eq!((filter.remove_many(&keys), filter.layers()), (11_000, 1));
        filter.insert_many(&Vec::from_iter(20_000..30_000u64)).unwrap();
    }
}

#[test]
fn at_its_memory_limit_a_filter_is_nearly_full() {
    let mut filter = GrowingFilter::builder().capacity(100).memory_limit(300_000).build().unwrap();
    filter.insert_many(&Vec::from_iter(0..200_000u64)).unwrap_err();
    assert!(filter.load_factor() > 0.9 && filter.size_in_bytes() > 290_000, "{filter:?}");
}

#[test]
fn memory_that_tables_do_not_need_goes_to_counts_under_a_limit() {
    let mut filter = GrowingFilter::builder().capacity(100).grow_to(50_000).build().unwrap();
    filter.insert_many(&Vec::from_iter(0..20_000u64)).unwrap();
    filter.remove_many(&Vec::from_iter(17_000..20_000u64));
    filter.set_memory_limit(Some(filter.size_in_bytes()));
    (0..200u64).for_each(|key| filter.insert_many(&[key; 3]).unwrap());
}

#[test]
fn keys_chosen_to_collide_cannot_double_the_memory_at_will() {
    let mut filter = GrowingFilter::new(100, 0.001).unwrap();
    let accepted: Vec<_> = (1..3000).map(Prehashed).filter(|key| filter.insert(key).is_ok()).collect();
    assert!(filter.size_in_bytes() < 1 << 20, "{} bytes", filter.size_in_bytes());
    assert_eq!(found(&filter, &accepted), accepted.len());
}

#[test]
fn repeats_use_none_of_the_capacity() {
    for layout in crate::LAYOUTS {
        let mut filter = GrowingFilter::builder().capacity(100_000).max_keys(100_000).layout(layout).build().unwrap();
        let (keys, as_built) = ((0..100_000).collect::<Vec<u64>>(), filter.size_in_bytes());
        filter.insert_many(&keys).unwrap();
        assert_eq!(filter.size_in_bytes(), as_built);
        filter.insert_many(&keys).unwrap();
        assert!(
            filter.len() == 200_000 && filter.to_bytes().len() * 2 <= as_built * 5,
            "{} of {as_built}",
            filter.to_bytes().len()
        );
    }
}

#[test]
fn sorted_hashes_fit_as_shuffled_ones_do() {
    let mut hashes: Vec<Prehashed> = (0..150_000u64).map(|key| Prehashed(key.stable_hash(0))).collect();
    let [mut shuffled, mut sorted] = [(); 2].map(|()| GrowingFilter::new(1000, 0.001).unwrap());
    shuffled.insert_many(&hashes).unwrap();
    hashes.sort_unstable();
    sorted.insert_many(&hashes).unwrap();
    assert!(sorted.size_in_bytes() < shuffled.size_in_bytes() * 5 / 4 && found(&sorted, &hashes) == hashes.len());
}

#[test]
fn memory_follows_the_keys_down_even_with_repeats() {
    let mut filter = GrowingFilter::builder().capacity(1024).seed(2).build().unwrap();
    let copies = |key: &u64| if key.is_multiple_of(10) { vec![*key; 2] } else { vec![*key] };
    (0..10_240).for_each(|key| filter.insert_many(&copies(&key)).unwrap());
    let grown = filter.size_in_bytes();
    (0..10_240).filter(|key| key % 10 != 5).for_each(|key| assert!(filter.remove_many(&copies(&key)) > 0));
    filter.shrink_to_fit();
    assert!(filter.size_in_bytes() < grown / 4 && found(&filter, (5..10_240).step_by(10)) == 1024);
}

#[test]
fn segments_join_as_a_large_filter_empties() {
    let mut filter = GrowingFilter::builder().capacity(10).grow_to(1_000_000).build().unwrap();
    let keys: Vec<u64> = (0..200_000).collect();
    filter.insert_many(&keys).unwrap();
    for kept in [100_000, 5000, 10] {
        filter.remove_many(&keys[kept..filter.len()]);
        assert!(filter.size_in_bytes() < 5 * kept + 500 && found(&filter, &keys[..kept]) == kept, "{filter:?}");
    }
}

#[test]
fn a_few_keys_past_the_capacity_take_a_little_memory() {
    let mut filter = GrowingFilter::builder().capacity(300_000).grow_to(300_000).build().unwrap();
    let as_built = filter.size_in_bytes();
    filter.insert_many(&(0..303_000).collect::<Vec<u64>>()).unwrap();
    assert!(filter.layers() == 2 && filter.size_in_bytes() < as_built * 103 / 100);
    // New keys go to the room that removals leave in the first layer, so churn does not fill the second.
    for key in 0..100_000u64 {
        assert!(filter.remove(key) && filter.insert(key + 303_000).is_ok());
    }
    assert!(filter.size_in_bytes() < as_built * 103 / 100);
}

#[test]
fn the_capacity_fits_under_a_memory_limit_of_the_size_as_built() {
    for (capacity, rate) in [(1_000_000, 0.03), (20_000, 0.3), (50, 0.001)] {
        let builder = GrowingFilter::builder().capacity(capacity).false_positive_rate(rate);
        let as_built = builder.estimate().unwrap().size_in_bytes as usize;
        builder.memory_limit(as_built).build().unwrap().insert_many(&(0..capacity).collect::<Vec<_>>()).unwrap();
    }
}

#[test]
fn max_keys_bounds_the_distinct_keys_and_can_be_lifted() {
    let mut filter = GrowingFilter::builder().capacity(10_000).max_keys(70_000).build().unwrap();
    let error = filter.insert_many(&(0..100_000).collect::<Vec<u64>>()).unwrap_err();
    assert!(error.cause == InsertError::Full && (70_000..70_100).contains(&error.inserted), "{error}");
    filter.insert(7).unwrap();
    filter.set_max_keys(None);
    filter.insert(error.inserted).unwrap();
}

#[test]
#[cfg(target_pointer_width = "32")]
fn a_capacity_past_the_address_space_is_refused_as_a_whole() {
    let builder = GrowingFilter::builder().capacity(usize::MAX);
    let whole = builder.estimate().unwrap().size_in_bytes;
    assert!(matches!(builder.build(), Err(coucal::BuildError::OutOfMemory { bytes }) if bytes > whole / 2));
}

#[test]
fn an_empty_layer_stays_while_the_next_insert_would_make_it_again() {
    let mut filter = GrowingFilter::builder().capacity(3000).grow_to(0).build().unwrap();
    let starter = (0..).find(|&key: &u64| filter.insert(key).is_ok() && filter.layers() == 2).unwrap();
    let shared = coucal::ConcurrentGrowingFilter::from(filter.clone());
    assert!(filter.remove(starter) && shared.remove(starter) && (filter.layers(), shared.layers()) == (2, 2));
    assert!((0..starter / 2).all(|key| filter.remove(key) && shared.remove(key)));
    assert_eq!((filter.layers(), shared.layers()), (1, 1));
}
