use coucal::{Backend, BuildError, CuckooFilter, FilterMut, InsertError, Key, Layout, Prehashed};
use coucal::{BlockedFilter, BloomFilter, ConcurrentFilter, CountingBloomFilter, GrowingFilter};

use crate::{fixed_builders, found};

/// Offers twice the capacity, and gives the keys that were accepted.
fn overfill<F: FilterMut>(filter: &mut F, to_bytes: fn(&F) -> Vec<u8>) -> Vec<u64> {
    let (mut accepted, mut bytes) = (Vec::new(), None);
    for key in 0..20_000u64 {
        match filter.insert(key) {
            Ok(()) => {
                accepted.push(key);
                bytes = (key >= 10_000).then(|| to_bytes(filter));
            }
            Err(cause) => {
                assert!(cause == InsertError::Full && key >= 10_000);
                assert!(key % 16 != 0 || bytes.as_ref().is_none_or(|bytes| *bytes == to_bytes(filter)));
            }
        }
    }
    assert!(accepted.len() < 12_000 && filter.len() == accepted.len());
    assert!(bytes == Some(to_bytes(filter)));
    assert_eq!(found(filter, &accepted), accepted.len());
    accepted
}

#[test]
fn refusals_lose_no_key_and_change_no_byte() {
    for layout in crate::LAYOUTS {
        let mut filter = CuckooFilter::builder().capacity(10_000).layout(layout).build().unwrap();
        let accepted = overfill(&mut filter, CuckooFilter::to_bytes);
        for backend in Backend::available() {
            filter.set_backend(backend).unwrap();
            assert_eq!(found(&filter, &accepted), accepted.len());
        }
    }
    overfill(&mut BlockedFilter::new(10_000, 0.001).unwrap(), BlockedFilter::to_bytes);
    overfill(&mut ConcurrentFilter::new(10_000, 0.001).unwrap(), ConcurrentFilter::to_bytes);
}

#[test]
fn for_a_handful_of_keys_the_rate_is_an_average_over_seeds() {
    let wrong = |seed: u64| {
        let mut filter = CuckooFilter::builder().capacity(2).false_positive_rate(0.01).seed(seed).build().unwrap();
        filter.insert_many(&[0u64, 1]).unwrap();
        found(&filter, 2..2002u64)
    };
    assert!((0..100).map(wrong).sum::<usize>() as f64 / 200_000.0 < 0.0105);
}

#[test]
fn sharding_by_the_usual_seeds_keeps_the_rate() {
    let rate_when_sharded_with = |seed: u64| {
        let mut shard = (0u64..).filter(move |key| key.stable_hash(seed) % 16 == 0);
        let mut filter = CuckooFilter::new(10_000, 0.001).unwrap();
        shard.by_ref().take(10_000).for_each(|key| filter.insert(key).unwrap());
        found(&filter, shard.take(20_000)) as f64 / 20_000.0
    };
    assert!(rate_when_sharded_with(coucal::DEFAULT_SEED) > 0.01);
    assert!([0, 1, 42].into_iter().all(|seed| rate_when_sharded_with(seed) < 0.002));
}

#[test]
fn every_setting_of_the_builder_can_be_read_back() {
    let filter =
        CuckooFilter::builder().capacity(50).slots_per_bucket(8).candidates(4).fingerprint_bits(9).build().unwrap();
    let (loaded, shared) =
        (CuckooFilter::from_bytes(&filter.to_bytes()).unwrap(), ConcurrentFilter::from(filter.clone()));
    assert_eq!((filter.slots_per_bucket(), filter.candidates(), filter.fingerprint_bits()), (8, 4, 9));
    assert_eq!(
        [(loaded.slots_per_bucket(), loaded.candidates()), (shared.slots_per_bucket(), shared.candidates())],
        [(8, 4); 2]
    );
    let growing =
        GrowingFilter::from_bytes(&GrowingFilter::builder().capacity(5).grow_to(900).build().unwrap().to_bytes())
            .unwrap();
    assert_eq!((growing.initial_capacity(), growing.grow_to()), (5, Some(900)));
}

#[test]
fn removing_one_of_two_colliding_keys_keeps_the_other() {
    for builder in fixed_builders() {
        let mut filter = builder.capacity(100).false_positive_rate(0.03).build().unwrap();
        filter.insert(0u64).unwrap();
        let twin = (1u64..).find(|key| filter.contains(key)).unwrap();
        filter.insert(twin).unwrap();
        assert!(filter.remove(0u64));
        assert_eq!((found(&filter, [twin]), filter.count(twin)), (1, 1));
    }
}

#[test]
fn one_insert_counts_once_in_the_smallest_filter() {
    for (builder, key) in fixed_builders().flat_map(|builder| (0..50u64).map(move |key| (builder.clone(), key))) {
        let mut filter = builder.capacity(0).build().unwrap();
        assert!(filter.is_empty() && !filter.contains(key) && !filter.remove(key));
        filter.insert(key).unwrap();
        assert_eq!((filter.count(key), filter.len()), (1, 1));
    }
}

#[test]
fn impossible_arguments_get_errors_that_name_them() {
    let constructors: [fn(usize, f64) -> Option<BuildError>; 7] = [
        |capacity, rate| BlockedFilter::new(capacity, rate).err(),
        |capacity, rate| coucal::ConcurrentGrowingFilter::new(capacity, rate).err(),
        |capacity, rate| CuckooFilter::new(capacity, rate).err(),
        |capacity, rate| GrowingFilter::new(capacity, rate).err(),
        |capacity, rate| ConcurrentFilter::new(capacity, rate).err(),
        |capacity, rate| BloomFilter::new(capacity, rate).err(),
        |capacity, rate| CountingBloomFilter::new(capacity, rate).err(),
    ];
    for new in constructors {
        assert_eq!(new(0, 0.01), None);
        for rate in [0.0, 1.0, -0.5, f64::NAN, f64::INFINITY, 1e-300] {
            assert!(new(100, rate).unwrap().to_string().contains("false-positive rate"), "{rate}");
        }
        assert!(new(usize::MAX, 0.001).unwrap().to_string().contains("capacity"));
    }
    let builder = || CuckooFilter::builder().capacity(10);
    for (builder, name) in [
        (CuckooFilter::builder(), "capacity"),
        (builder().fingerprint_bits(3), "fingerprint bits"),
        (builder().fingerprint_bits(33), "fingerprint bits"),
        (builder().slots_per_bucket(3), "slots per bucket"),
        (builder().candidates(3), "candidates"),
        (builder().layout(Layout::SemiSorted).slots_per_bucket(8), "semi-sorted"),
    ] {
        assert!(builder.build().unwrap_err().to_string().contains(name), "{name}");
    }
}

#[test]
fn a_rate_that_is_too_low_names_the_lowest_and_that_one_works() {
    let error = CuckooFilter::new(1000, 1e-11).unwrap_err();
    let BuildError::RateTooLow { lowest, .. } = error else { panic!("{error}") };
    assert!(error.to_string().contains("2e-9"));
    let mut filter = CuckooFilter::new(100_000, lowest).unwrap();
    (0..100_000).for_each(|key| filter.insert(key).unwrap());
    assert_eq!((filter.fingerprint_bits(), found(&filter, 0..200_000)), (32, 100_000));
}

#[test]
fn every_width_finds_keys_in_the_first_and_last_buckets() {
    for (builder, bits) in fixed_builders().flat_map(|builder| (4..=32).map(move |bits| (builder.clone(), bits))) {
        let mut filter = builder.capacity(300).fingerprint_bits(bits).build().unwrap();
        let edges = (0..4).flat_map(|low| [Prehashed(low), Prehashed(u64::MAX - low)]);
        edges.clone().for_each(|key| filter.insert(key).unwrap());
        (0..292).for_each(|key| filter.insert(key).unwrap());
        assert_eq!((found(&filter, edges.clone().cycle().take(80)), found(&filter, 0..292)), (80, 292), "{bits} bits");
        assert!(edges.into_iter().all(|key| filter.remove(key)) && (0..292).all(|key| filter.remove(key)));
        assert_eq!(found(&filter, 0..292), 0);
    }
}

#[test]
fn a_power_of_two_is_no_cliff() {
    let bits =
        |capacity: usize| CuckooFilter::new(capacity, 0.001).unwrap().size_in_bytes() as f64 * 8.0 / capacity as f64;
    assert!((bits(1_048_577) - bits(1_048_576)).abs() < 0.001 && (bits(1_048_577) - bits(700_000)).abs() < 0.01);
}

#[test]
fn rarer_shapes_say_that_they_run_on_the_scalar_backend() {
    let builder = || CuckooFilter::builder().capacity(100);
    assert_eq!(builder().slots_per_bucket(8).build().unwrap().backend(), Backend::Scalar);
    assert_eq!(builder().candidates(4).build().unwrap().backend(), Backend::Scalar);
    assert_eq!(builder().fingerprint_bits(32).build().unwrap().backend(), Backend::detect());
}

#[test]
#[should_panic(expected = "3 keys but room for 2 answers")]
fn a_batch_needs_one_answer_for_each_key() {
    CuckooFilter::new(10, 0.01).unwrap().contains_many(&[1, 2, 3], &mut [false; 2]);
}

#[test]
fn every_type_can_be_sent_and_shared() {
    fn check<T: Send + Sync + std::fmt::Debug>(filter: T, name: &str) {
        assert!(format!("{filter:?}").starts_with(name));
    }
    let filter = CuckooFilter::new(10, 0.01).unwrap();
    check(ConcurrentFilter::from(filter.clone()), "ConcurrentFilter");
    check(coucal::AnyView::new(filter.to_bytes()).unwrap(), "AnyView");
    check(filter, "CuckooFilter");
    check(BlockedFilter::new(10, 0.01).unwrap(), "BlockedFilter");
    check(coucal::ConcurrentGrowingFilter::new(10, 0.01).unwrap(), "ConcurrentGrowingFilter");
    check(GrowingFilter::new(10, 0.01).unwrap(), "GrowingFilter");
    check(BloomFilter::new(10, 0.01).unwrap(), "BloomFilter");
    check(CountingBloomFilter::new(10, 0.01).unwrap(), "CountingBloomFilter");
    check(coucal::CuckooMap::<u8, u8>::new(), "{}");
}
