//! The promises of capacity, rate and size, at sizes large enough to show them.

use coucal::{
    BlockedFilter, BloomFilter, ConcurrentFilter, CountingBloomFilter, CuckooFilter, Filter, GrowingFilter, Key, Layout,
};

const LAYOUTS: [Layout; 2] = [Layout::Packed, Layout::SemiSorted];

fn run(first: u64, count: usize) -> Vec<u64> {
    (first..).take(count).collect()
}

fn share_found<K: Key>(filter: &impl Filter, keys: &[K]) -> f64 {
    let mut found = vec![false; keys.len()];
    filter.contains_many(keys, &mut found);
    found.iter().filter(|&&found| found).count() as f64 / found.len() as f64
}

/// The rate plus four standard deviations of a sample.
fn with_sampling_error(rate: f64, sample: usize) -> f64 {
    rate + 4.0 * (rate / sample as f64).sqrt()
}

#[test]
fn a_hundred_thousand_fills_meet_no_refusal() {
    for capacity in 1..=5000 {
        let builder = CuckooFilter::builder().capacity(capacity).false_positive_rate([0.001, 0.03, 0.01][capacity % 3]);
        let mut filter =
            builder.layout(LAYOUTS[usize::from(capacity % 10 == 0)]).seed(capacity as u64).build().unwrap();
        for fill in 0..20 {
            filter.clear();
            filter
                .insert_many(&run(fill << 32, capacity))
                .unwrap_or_else(|error| panic!("capacity {capacity}: {error}"));
        }
    }
}

#[test]
fn the_capacity_fits_in_every_shape_and_width() {
    for (slots, candidates) in [(2, 2), (4, 2), (8, 2), (2, 4), (4, 4), (8, 4)] {
        for (bits, capacity) in
            [4, 5, 6, 8, 12, 32].into_iter().flat_map(|bits| [9, 100, 3000, 300_000].map(|n| (bits, n)))
        {
            let builder = CuckooFilter::builder().capacity(capacity).fingerprint_bits(bits);
            let mut filter = builder.slots_per_bucket(slots).candidates(candidates).build().unwrap();
            for fill in 0..(100_000 / capacity).clamp(1, 1000) as u64 {
                filter.clear();
                let outcome = filter.insert_many(&run(fill << 32, capacity));
                assert_eq!(outcome, Ok(()), "{candidates} x {slots}, {bits} bits, capacity {capacity}");
            }
            let rate = share_found(&filter, &run(1 << 60, 100_000));
            assert!(capacity < 3000 || rate <= with_sampling_error(filter.false_positive_rate(), 100_000));
        }
    }
}

#[test]
fn every_key_of_a_full_filter_can_be_replaced_fifty_times() {
    for (layout, capacity, rate) in [(0, 50, 0.001), (1, 2000, 0.001), (0, 100_000, 0.001), (1, 60_000, 0.03)] {
        let builder = CuckooFilter::builder().capacity(capacity).false_positive_rate(rate);
        let mut filter = builder.layout(LAYOUTS[layout]).build().unwrap();
        filter.insert_many(&run(0, capacity)).unwrap();
        for old in 0..50 * capacity {
            assert!(filter.remove(old));
            filter.insert(old + capacity).unwrap();
        }
        assert_eq!(share_found(&filter, &run(50 * capacity as u64, capacity)), 1.0);
    }
}

#[test]
fn a_million_buckets_fill_to_97_percent_and_with_four_candidates_past_99() {
    for (candidates, least) in [(2, 0.97), (4, 0.99)] {
        let mut filter = CuckooFilter::builder().capacity(3_900_000).candidates(candidates).build().unwrap();
        filter.insert_many(&run(0, 4_200_000)).unwrap_err();
        assert!(filter.load_factor() > least, "{}", filter.load_factor());
    }
}

#[test]
fn sizes_and_measured_rates_meet_the_table() {
    let absent = run(1 << 40, 8_000_000);
    for (rate, limits) in [(0.03, [8.45, 7.4]), (0.01, [10.45, 9.4]), (0.001, [13.55, 12.5])] {
        for ((layout, limit), capacity) in
            LAYOUTS.into_iter().zip(limits).flat_map(|row| [(row, 100_000), (row, 1_048_577)])
        {
            let mut filter =
                CuckooFilter::builder().capacity(capacity).false_positive_rate(rate).layout(layout).build().unwrap();
            filter.insert_many(&run(0, capacity)).unwrap();
            let (bits, measured) =
                (filter.size_in_bytes() as f64 * 8.0 / capacity as f64, share_found(&filter, &absent));
            assert!(bits <= limit && measured <= rate, "{layout}, {capacity} keys at {rate}: {bits} bits, {measured}");
        }
    }
    let (plain, shared) = (CuckooFilter::new(100_000, 0.03).unwrap(), ConcurrentFilter::new(100_000, 0.03).unwrap());
    assert!(shared.size_in_bytes() as f64 <= 1.02 * plain.size_in_bytes() as f64);
}

#[test]
fn regular_keys_get_the_promised_rate() {
    fn check<K: Key>(key: impl Fn(u64) -> K) {
        let keys: Vec<K> = (0..1_200_000).map(key).collect();
        let (held, absent) = keys.split_at(200_000);
        let limit = with_sampling_error(0.001, absent.len());
        for layout in LAYOUTS {
            let mut filter = CuckooFilter::builder().capacity(held.len()).layout(layout).build().unwrap();
            filter.insert_many(held).unwrap();
            assert!(share_found(&filter, absent) <= limit);
        }
        let (mut growing, mut bloom) =
            (GrowingFilter::new(1000, 0.001).unwrap(), BloomFilter::new(held.len(), 0.001).unwrap());
        growing.insert_many(held).unwrap();
        bloom.insert_many(held);
        assert!(share_found(&growing, absent) <= limit && share_found(&bloom, absent) <= limit);
    }
    check(|n| n);
    check(|n| n << 32);
    check(|n| format!("https://example.com/{}/page/{}", n / 1000, char::from_u32(0x4e00 + n as u32 % 1000).unwrap()));
}

#[test]
fn a_growing_filter_keeps_its_rate_and_size_from_a_thousand_keys_to_ten_million() {
    let (mut filter, absent) = (GrowingFilter::new(1000, 0.001).unwrap(), run(1 << 40, 1_000_000));
    let bits = |filter: &GrowingFilter| filter.size_in_bytes() as f64 * 8.0 / filter.len() as f64;
    let mut next_rate_check = 1000;
    while filter.len() < 10_000_000 {
        filter.insert_many(&run(filter.len() as u64, (filter.len() / 50).clamp(1, 10_000_000 - filter.len()))).unwrap();
        assert!(filter.len() < 100_000 || bits(&filter) <= 28.0, "{} bits at {} keys", bits(&filter), filter.len());
        assert!(filter.expected_false_positive_rate() <= 0.001 && filter.capacity() + 100 >= filter.len());
        if filter.len() >= next_rate_check {
            assert!(share_found(&filter, &absent) <= 0.001, "at {} keys", filter.len());
            next_rate_check = (3 * next_rate_check).min(10_000_000);
        }
    }
    assert_eq!(share_found(&filter, &run(0, 10_000_000)), 1.0);
}

#[test]
fn bloom_filters_meet_their_rate_from_capacity_one_up() {
    for (rate, capacity) in
        [0.1, 0.01, 0.001].into_iter().flat_map(|rate| [1, 2, 3, 7, 20, 100, 1000, 100_000].map(|n| (rate, n)))
    {
        // A small filter's rate depends on its keys, so this is the mean over many.
        let (fills, mut sums) = ((20_000 / capacity).clamp(1, 200), [0.0; 2]);
        let (keys, absent) = (run(0, capacity), run(1 << 40, 400_000 / fills));
        for seed in 0..fills as u64 {
            let mut plain =
                BloomFilter::builder().capacity(capacity).false_positive_rate(rate).seed(seed).build().unwrap();
            let mut counting =
                CountingBloomFilter::builder().capacity(capacity).false_positive_rate(rate).seed(seed).build().unwrap();
            plain.insert_many(&keys);
            counting.insert_many(&keys);
            assert_eq!((share_found(&plain, &keys), share_found(&counting, &keys)), (1.0, 1.0));
            sums = [sums[0] + share_found(&plain, &absent), sums[1] + share_found(&counting, &absent)];
        }
        assert!(
            sums.iter().all(|sum| sum / fills as f64 <= with_sampling_error(rate, 400_000)),
            "{capacity} at {rate}"
        );
    }
}

#[test]
fn a_hundred_thousand_blocked_fills_meet_no_refusal() {
    let capacities = (1..=990).chain((1..=10).map(|thousands| 1000 * thousands));
    for (capacity, layout) in capacities.flat_map(|capacity| LAYOUTS.map(|layout| (capacity, layout))) {
        let rate = if layout == Layout::Packed { 0.001 } else { [0.001, 0.01, 1e-4, 1e-6][capacity % 4] };
        let builder = BlockedFilter::builder().capacity(capacity).layout(layout).false_positive_rate(rate);
        let mut filter = builder.seed(capacity as u64).build().unwrap();
        for fill in 0..100 {
            filter.clear();
            filter
                .insert_many(&run(fill << 32, capacity))
                .unwrap_or_else(|error| panic!("capacity {capacity}: {error}"));
        }
    }
}

#[test]
fn churn_leaves_a_blocked_filter_with_the_rate_and_the_flags_of_a_fresh_one() {
    let flagged_share = |filter: &BlockedFilter| {
        let file = filter.to_bytes();
        let counts = u64::from_le_bytes(file[64..72].try_into().unwrap()) as usize;
        let lines = file[128..file.len() - 16 * counts].chunks(64);
        let at = if filter.layout() == Layout::Packed { 62 } else { 0 };
        let flags: u32 = lines.map(|line| line[at].count_ones() + line[at + 1].count_ones()).sum();
        f64::from(flags) / (filter.size_in_bytes() / 4) as f64
    };
    let layouts = [(Layout::Packed, 17.6), (Layout::SemiSorted, 13.4)];
    for (capacity, (layout, bits)) in [1, 58, 900, 120_000].into_iter().flat_map(|n| layouts.map(|layout| (n, layout)))
    {
        let mut filter = BlockedFilter::builder().capacity(capacity).layout(layout).build().unwrap();
        filter.insert_many(&run(0, capacity)).unwrap();
        let fresh = flagged_share(&filter);
        for old in 0..50 * capacity {
            assert!(filter.remove(old));
            filter.insert(old + capacity).unwrap();
        }
        assert_eq!(share_found(&filter, &run(50 * capacity as u64, capacity)), 1.0);
        if capacity == 120_000 {
            assert!(flagged_share(&filter) < 1.2 * fresh && share_found(&filter, &run(1 << 40, 2_000_000)) <= 0.001);
            assert!(filter.size_in_bytes() as f64 * 8.0 <= bits * capacity as f64);
        }
    }
}

#[test]
fn semi_sorted_lines_keep_every_rate_in_little_more_than_a_cuckoo_filter_takes() {
    let (keys, absent) = (run(0, 100_000), run(1 << 40, 2_000_000));
    for rate in (0..=16).map(|step| (0.01 / 10f64.powf(f64::from(step) / 4.0)).max(1e-6)) {
        let builder = BlockedFilter::builder().capacity(keys.len()).layout(Layout::SemiSorted);
        let mut filter = builder.false_positive_rate(rate).build().unwrap();
        filter.insert_many(&keys).unwrap();
        assert!(share_found(&filter, &keys) == 1.0 && filter.expected_false_positive_rate() <= rate);
        assert!(share_found(&filter, &absent) <= with_sampling_error(rate, absent.len()), "{rate}");
        let cuckoo = CuckooFilter::builder().capacity(keys.len()).false_positive_rate(rate).estimate().unwrap();
        assert!((filter.size_in_bytes() as f64) < 1.15 * cuckoo.size_in_bytes as f64, "{rate}: {filter:?}");
    }
}
